from pathlib import Path

import robustness

# The wheel holds bench/, fixtures/ and reports/ inside the package. This gives a checkout the same
# import names, whether or not anything is installed.
robustness.__path__.append(str(Path(__file__).parent))

pytest_plugins = ["pytester", "robustness.plugin.hooks"]
