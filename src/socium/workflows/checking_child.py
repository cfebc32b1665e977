"""Prints the digests of a check's run, from a process that shares nothing with the check's own."""

import sys
from pathlib import Path

from socium.home.folder import Home
from socium.study_state.versions import Version
from socium.workflows.checking import Trial

if __name__ == "__main__":
    print("", *Trial(Version(Home(Path(sys.argv[1])), sys.argv[2])).digests(), sep="\n")
