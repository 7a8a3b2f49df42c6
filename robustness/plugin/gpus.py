"""Count GPUs without loading a CUDA library."""

import os
import subprocess


def count_gpus() -> int:
    try:
        listing = subprocess.run(
            ["nvidia-smi", "-L"], capture_output=True, text=True, timeout=30, check=True
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return 0
    installed = sum(line.startswith("GPU ") for line in listing.splitlines())
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return installed
    return min(installed, sum(name.strip() not in ("", "-1") for name in visible.split(",")))
