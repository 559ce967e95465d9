"""Running the command as a user does."""

import os
import pty
import subprocess
import sys

COMMAND = [sys.executable, "-m", "graphcore"]


def run(line, status=0):
    done = subprocess.run([*COMMAND, *line.split()], capture_output=True, text=True, timeout=240)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def run_on_terminal(line, **environment):
    leader, follower = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, *line.split()],
        stdout=follower,
        stderr=follower,
        env={**os.environ, **environment},
    ):
        os.close(follower)
        screen = b""
        while True:
            try:
                chunk = os.read(leader, 4096)
            except OSError:
                chunk = b""
            if not chunk:
                os.close(leader)
                return screen.decode()
            screen += chunk
