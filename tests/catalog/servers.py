"""A real PostgreSQL and a real Bolt server, each on a free port of the loopback address."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

# It has signs that a URL must escape.
PASSWORD = "s3cret/p@ss:w0rd"

BOLT = """
import sys, arcadedb_embedded
folder, password, bolt, http = sys.argv[1:]
plugin = "Bolt:com.arcadedb.bolt.BoltProtocolPlugin"
ports = {"bolt_port": int(bolt), "http_port": int(http)}
config = {"host": "127.0.0.1", "bolt_host": "127.0.0.1", "server_plugins": plugin, **ports}
server = arcadedb_embedded.create_server(folder, root_password=password, config=config)
server.start()
for name in sys.stdin:
    server.create_database(name.strip())
    print("created", flush=True)
server.stop()
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def postgres_programs():
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    return next((Path(own).parent for own in found[::-1] if own), None)


@contextmanager
def postgres_server():
    """Give the port of a new cluster, whose user is `tester`."""
    # PostgreSQL refuses to run as root.
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [postgres_programs() / program, "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "-U",
            "tester",
            "--pwfile=password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        )
        settings = (
            f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off"
        )
        run("pg_ctl", "-o", settings, "-l", "log", "start")
        try:
            yield port
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@contextmanager
def bolt_server(folder):
    """Give a function that makes a database, and gives the arguments of a source for it."""
    port = free_port()
    command = [sys.executable, "-c", BOLT, folder / "bolt", PASSWORD, str(port), str(free_port())]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as process:

        def create(name):
            print(name, file=process.stdin, flush=True)
            assert "created\n" in iter(process.stdout.readline, "")
            return {
                "url": f"bolt://127.0.0.1:{port}",
                "user": "root",
                "password": PASSWORD,
                "database": name,
            }

        try:
            yield create
        finally:
            process.kill()
