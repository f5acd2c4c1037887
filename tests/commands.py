"""Running the command line and the server in subprocesses."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

TIMEOUT_SECONDS = 120


def build_command(*arguments):
    return [sys.executable, "-m", "reordernat", *map(str, arguments)]


def run_cli(*arguments, stdin=b""):
    """Run the command, which must succeed, and return its standard output."""
    result = subprocess.run(build_command(*arguments), input=stdin, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


def run_cli_expecting_error(*arguments, stdin=b""):
    """Run the command, which must fail without a traceback, and return its standard error."""
    result = subprocess.run(build_command(*arguments), input=stdin, capture_output=True)
    assert result.returncode == 1
    assert b"Traceback" not in result.stderr, result.stderr.decode()
    return result.stderr.decode()


@contextmanager
def start_server(*arguments, env=None):
    """Yield a server process, with its address as `url`. After the block, `log` is the rest of its output."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "env": os.environ | (env or {})}
    with subprocess.Popen(build_command("serve", "--port", 0, *arguments), **options) as process:
        try:
            first_line = process.stdout.readline()
            assert first_line.startswith("Serving on http://127.0.0.1:"), first_line
            process.url = first_line.split()[-1]
            yield process
        finally:
            process.terminate()
            try:
                process.log = process.communicate(timeout=TIMEOUT_SECONDS)[0]
            finally:
                process.kill()


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"the condition is still false after {TIMEOUT_SECONDS} seconds"
        time.sleep(0.01)
