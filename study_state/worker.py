"""The process behind a detached run. Its arguments are the home, the version, and maybe "pilot"."""

import sys
from pathlib import Path

from socium.errors import SociumError
from socium.home.folder import Home
from socium.study_state.runs import run

if __name__ == "__main__":
    try:
        run(Home(Path(sys.argv[1])), sys.argv[2], pilot="pilot" in sys.argv[3:])
    except SociumError as error:
        sys.exit(str(error))
