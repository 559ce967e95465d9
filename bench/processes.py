"""Child processes, and the peak memory that Linux reports for a process."""

import os
import subprocess
import sys
from pathlib import Path

# The child reports its own peak, since a fork's count starts at its parent's size.
REPORTING = """if True:
    import atexit, pathlib
    from graphcore.cli.main import main
    atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text()))
    main()
"""


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    options = {"env": {**os.environ, **environment}, "capture_output": True, "text": True}
    done = subprocess.run(command, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def _peak(status):
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])


def peak_of_command(*command):
    return _peak(python("-c", REPORTING, *command))


def peak_rise(call):
    """Give the result of a call, and how far it raised this process's resident memory."""
    status = Path("/proc/self/status")
    Path("/proc/self/clear_refs").write_text("5")
    before, result = _peak(status.read_text()), call()
    return result, _peak(status.read_text()) - before
