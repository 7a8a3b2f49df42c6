"""Print pyproject.toml's requirements, for `pip install -r` and then `pip install --no-deps .`.

XGBoost is published twice, as `xgboost` and `xgboost-cpu`, which overwrite each other's files, and
package metadata cannot ask for either. This asks for the one that is installed, and otherwise for
the small one, which has no GPU code and does not exist for macOS.
"""

import argparse
import sys
import tomllib
from importlib.metadata import distributions
from pathlib import Path

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]


def main() -> None:
    extras = PROJECT["optional-dependencies"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--extra", choices=extras, action="append", default=[])
    parser.add_argument("--minimums", action="store_true", help="pin each at its lowest version")
    options = parser.parse_args()
    text = "\n".join(
        [*PROJECT["dependencies"], *(line for name in options.extra for line in extras[name])]
    )
    if sys.platform != "darwin" and not list(distributions(name="xgboost")):
        text = text.replace("xgboost>=", "xgboost-cpu>=")
    if options.minimums:
        # The oldest matplotlib calls pyparsing by names that 3.3 warns about.
        text = text.replace(">=", "==") + "\npyparsing==3.1.1"
    print(text)


if __name__ == "__main__":
    main()
