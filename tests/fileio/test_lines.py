import gzip
import io

import pytest

from reordernat import InputError
from reordernat.fileio.lines import MAX_LINE_LENGTH, read_bytes, read_line_batches, read_lines, read_parallel

TEXT = "é\u2028x\r\n\r\nb\u0085\r\n"


@pytest.mark.parametrize(
    ("data", "encoding"),
    [
        (TEXT.replace("\r", "").encode(), None),
        (f"\ufeff{TEXT[:-2]}".encode(), None),
        (TEXT.encode("utf-16"), "utf-16"),
        (f"\ufeff{TEXT}".encode("utf-16-le"), None),
        (f"\ufeff{TEXT}".encode("utf-16-be"), None),
        (TEXT.encode("utf-32"), "utf-32"),
    ],
)
@pytest.mark.parametrize("filename", ["text", "text.gz"])
def test_read_lines_ignores_encoding_line_endings_and_compression(tmp_path, data, encoding, filename):
    (tmp_path / filename).write_bytes(gzip.compress(data) if filename.endswith("gz") else data)
    assert list(read_lines(tmp_path / filename, encoding)) == ["é\u2028x", "", "b\u0085"]


@pytest.mark.parametrize(
    ("invalid_line", "message"),
    [(b"caf\xe9 x", "not valid UTF-8; set encoding"), (b"a\0b", "UTF-16"), (b"x" * (MAX_LINE_LENGTH + 1), "limit")],
    ids=["latin-1", "nul", "too-long"],
)
def test_read_line_batches_names_invalid_line_and_yields_earlier_lines(invalid_line, message):
    lines = []
    with pytest.raises(InputError, match=f"input, line 100001: .*{message}"):
        for batch in read_line_batches(io.BytesIO("äbc\n".encode() * 100_000 + invalid_line + b"\nmore\n"), "input"):
            lines += batch
    assert lines == ["äbc"] * 100_000


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_read_line_batches_rejects_unknown_encoding(encoding):
    with pytest.raises(InputError, match=f"^encoding='{encoding}'"):
        list(read_line_batches(io.BytesIO(b"a"), "input", encoding))


def test_read_lines_accepts_cr_line_endings(tmp_path):
    (tmp_path / "old").write_bytes(b"one\rtwo\r")
    assert list(read_lines(tmp_path / "old")) == ["one", "two"]


def test_read_bytes_stops_at_limit():
    stream = io.BytesIO(bytes(10_000_000))
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        read_bytes(stream, 1000)
    assert stream.tell() < 1_000_000


def test_read_parallel_reports_both_line_counts(tmp_path):
    (tmp_path / "a").write_text("1\n2\n3\n4\n5\n")
    (tmp_path / "b").write_text("1\n2\n")
    with pytest.raises(InputError, match=r"a has 5, .*b has 2"):
        list(read_parallel(tmp_path / "a", tmp_path / "b"))
