"""The process behind a detached run. Arguments: home, version, "pilot" or "", and cluster or ""."""

import sys
from pathlib import Path

from socium.errors import SociumError
from socium.home.folder import Home
from socium.runner.running import run

if __name__ == "__main__":
    home, ref, pilot, cluster = sys.argv[1:]
    try:
        run(Home(Path(home)), ref, pilot=bool(pilot), cluster=cluster)
    except SociumError as error:
        sys.exit(str(error))
