from pathlib import Path

import pytest

import robustness

# The wheel holds bench/, fixtures/ and reports/ inside the package. This gives a checkout the same
# import names, whether or not anything is installed.
robustness.__path__.append(str(Path(__file__).parent))

pytest_plugins = ["pytester", "robustness.plugin.hooks"]


def pytest_configure(config: pytest.Config) -> None:
    # `pytest .` reaches bench/conftest.py only by collecting, too late for the xdist controller.
    if any(Path(argument).resolve() == config.rootpath for argument in config.args):
        from robustness.plugin.bench import activate

        activate(config)
