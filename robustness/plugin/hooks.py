"""The entry point. It loads in every pytest run, so it imports next to nothing until asked."""

import pytest

from robustness.plugin.options import add_options


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)
