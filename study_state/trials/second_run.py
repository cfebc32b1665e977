"""Prints the digests of a check's run, from a process that shares nothing with the check's own."""

import os
import sys
from pathlib import Path

from socium.home.folder import Home
from socium.study_state.trials.checks import Checker
from socium.study_state.trials.miniature import Miniature
from socium.study_state.versions import Version

if __name__ == "__main__":
    home, key, agents, steps = sys.argv[1:]
    tried = Miniature(Version(Home(Path(home)), key), int(agents), int(steps))
    print("", *Checker(tried).digests(), sep="\n", flush=True)
    os._exit(0)  # A thread that the code left running must not keep it alive.
