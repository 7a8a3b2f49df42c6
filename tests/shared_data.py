"""Real data that lies beside the checkout on the project's own machines, and nowhere else."""

from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

needs_shared_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="the real datasets are not in ../shared/data"
)
