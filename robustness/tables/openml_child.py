"""Downloads one dataset with the `openml` package. A script: `SERVER ID FOLDER SILENCE_SECONDS`.

It has a process to itself because that package writes to the home folder as it is imported, keeps
its settings in globals and waits for ever. It leaves `reply.json` in the folder.
"""

import functools
import json
import os
import sys
from pathlib import Path
from typing import Any


def download(server: str, openml_id: int, folder: str, silence: float) -> dict[str, Any]:
    homes = ["HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "OPENML_CACHE_DIR"]
    # Only the ARFF copy has a published checksum.
    os.environ.update(dict.fromkeys(homes, folder), OPENML_SKIP_PARQUET="true")
    import openml
    import requests

    session: Any = requests.Session
    session.request = functools.partialmethod(session.request, timeout=silence)
    openml.config.server = f"{server}/api/v1/xml"
    openml.config.set_retry_policy("human", 1)
    try:
        dataset = openml.datasets.get_dataset(
            openml_id,
            download_data=True,
            download_qualities=False,
            download_features_meta_data=False,
        )
    except requests.Timeout:
        return {"error": f"it did not answer for {silence:g} seconds"}
    except requests.RequestException as error:
        return {"error": f"there is no connection ({type(error).__name__})"}
    except openml.exceptions.OpenMLHashException:
        return {"error": "the file does not have the MD5 checksum that OpenML lists"}
    except openml.exceptions.PyOpenMLError as error:
        return {"error": f"it answered {error.message.strip().splitlines()[0][:200]!r}"}
    return {
        "name": dataset.name,
        "file": dataset.data_file,
        "target": dataset.default_target_attribute or "",
        "unused": [dataset.row_id_attribute, *(dataset.ignore_attribute or [])],
    }


if __name__ == "__main__":
    server, openml_id, folder, silence = sys.argv[1:]
    reply = download(server, int(openml_id), folder, float(silence))
    Path(folder, "reply.json").write_text(json.dumps(reply), encoding="utf-8")
