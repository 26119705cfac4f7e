"""Where the app's own files and the user's data live."""

import os
from pathlib import Path

from platformdirs import user_data_path

_PACKAGE = Path(__file__).parent
# A wheel carries the app inside the package; a checkout has it beside the package.
APP = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent


def data_folder() -> Path:
    return Path(os.environ.get("TOOLWIRE_HOME") or user_data_path("toolwire", appauthor=False))
