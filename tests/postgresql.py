"""A real PostgreSQL server for the tests, which listens only on a socket in a folder of its own."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

USER, PASSWORD = "ann", "t0p/s3cret#@?"


@contextmanager
def running_server():
    """Yields the socket's folder."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    assert initdb, "PostgreSQL is not installed. Run `make postgresql`, or put its initdb on the PATH."
    owner = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    # Not under pytest's folder, which only its owner may enter, and whose paths are too long for a socket.
    with tempfile.TemporaryDirectory(prefix="samewise-", dir="/tmp") as folder:

        def call(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            done = subprocess.run(command, cwd=folder, user=owner, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr

        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, Path(folder, "password")) if owner else ():
            shutil.chown(path, owner)
        call(
            "initdb", "-U", USER, "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync"
        )
        settings = f"-k {folder} -p 5432 -c listen_addresses= -c fsync=off -c DateStyle=German -c TimeZone=Asia/Tokyo"
        call("pg_ctl", "start", "--wait", "-l", "log", "-o", settings)
        try:
            yield folder
        finally:
            call("pg_ctl", "stop", "-m", "immediate")
