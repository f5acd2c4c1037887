"""No command damages a file, whatever its input and output are redirected to."""

import bz2
import gzip
import lzma
import os
import signal
import subprocess
import sys
import time
from compression import zstd

import pytest

from reordernat.fileio.atomic import write_text
from reordernat.fileio.lines import MAX_LINE_LENGTH, read_lines
from reordernat.fileio.streams import open_output

COMMAND = [sys.executable, "-m", "reordernat", "translate"]
NUMBER = "1234\n"
"""Every model copies this line."""


def run_shell(script, directory):
    (directory / "a.txt").write_text(NUMBER)
    script = f'translate() {{ "$0" -m reordernat translate "$@"; }}; {script}'
    return subprocess.run(["sh", "-c", script, sys.executable], cwd=directory, capture_output=True, text=True)


@pytest.mark.parametrize("output", ["/dev/stdout", "/dev/fd/3", "-"])
def test_output_to_descriptor_appends_to_redirected_file(tmp_path, output):
    run_shell(f"echo before >log; {{ translate a.txt --output {output} 3>&1; echo after; }} >>log", tmp_path)
    assert (tmp_path / "log").read_text() == f"before\n{NUMBER}after\n"


def test_write_text_to_descriptor_keeps_existing_content(tmp_path):
    (tmp_path / "log").write_text("before\n")
    with (tmp_path / "log").open("a") as log:
        (tmp_path / "link").symlink_to(f"/dev/fd/{log.fileno()}")
        write_text(tmp_path / "link", "report\n")
    assert (tmp_path / "log").read_text() == "before\nreport\n"


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("translate a.txt >>a.txt", "redirected to the input file"),
        ("translate --output /dev/stdout <a.txt >>a.txt", "redirected to the input file"),
        ("translate a.txt >&-", "standard output: it is closed"),
        ("translate <&-", "standard input: it is closed"),
        ("translate a.txt --encoding rot13 --output a.txt", "not a known text encoding"),
    ],
)
def test_invalid_redirection_is_error_and_keeps_input(tmp_path, script, message):
    result = run_shell(script, tmp_path)
    assert result.returncode == 1
    assert result.stderr.startswith("error: ") and message in result.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.txt": NUMBER}


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma), (".zst", zstd)])
def test_output_is_compressed_as_its_suffix_says(tmp_path, suffix, module):
    path = tmp_path / f"a.txt{suffix}"
    with open_output(path) as stream:
        stream.write(b"one\ntwo\n")
    assert module.decompress(path.read_bytes()) == b"one\ntwo\n"
    assert list(read_lines(path)) == ["one", "two"]


def test_output_name_may_have_maximum_length(tmp_path):
    write_text(path := tmp_path / ("🙂" * 63 + ".po"), "a")
    assert list(tmp_path.iterdir()) == [path]


def test_read_only_file_is_not_replaced(tmp_path):
    (path := tmp_path / "a.txt").write_text("old")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match=r"a\.txt'"):
        write_text(path, "new")
    assert path.read_text() == "old"


@pytest.mark.skipif(not os.path.isdir("/proc/self"), reason="needs a directory that even root cannot write")  # noqa: PTH112
def test_error_in_read_only_directory_names_output(tmp_path):
    (tmp_path / "proc").symlink_to("/proc")
    with pytest.raises(OSError, match=r"proc/a\.txt'"):
        write_text(tmp_path / "proc/a.txt", "new")


def test_replaced_file_keeps_mode_and_owner(tmp_path):
    (path := tmp_path / "a.txt").write_text("old")
    owner = (1234, 1234) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(path, *owner)
    os.utime(path, (0, 0))
    path.chmod(0o640)
    write_text(path, "new")
    status = path.stat()
    assert (status.st_mode & 0o777, status.st_uid, status.st_gid) == (0o640, *owner)
    assert status.st_mtime > 0


@pytest.mark.timeout(120)
def test_sigterm_removes_temporary_file(tmp_path):
    with subprocess.Popen([*COMMAND, "--output", tmp_path / "a.txt"], stdin=subprocess.PIPE) as process:
        process.stdin.write(NUMBER.encode())
        process.stdin.flush()
        while not any(path.stat().st_size for path in tmp_path.iterdir()):
            time.sleep(0.02)
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_line_length_limit_excludes_crlf():
    line = b" " * MAX_LINE_LENGTH + b"\r\n"
    assert subprocess.run(COMMAND, input=line, capture_output=True).stdout == line
