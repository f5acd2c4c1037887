import random
import struct
import tracemalloc

import pytest
from sample_packages import create_archive, create_docx, create_epub, read_archive
from segment_translators import translate_content, uppercase_words

from reordernat import InputError

DOCX = create_docx("<w:p><w:r><w:t>some text</w:t></w:r></w:p>")
ENTITIES = '<!DOCTYPE a [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><a>&b;</a>'


def replace_part(content, name, data):
    return create_archive(read_archive(content) | {name: data})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text", "is binary"),
        (b"", "not a valid docx file"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "password-protected or in an older format"),
        (create_epub(""), r"it has no \[Content_Types\]"),
        (replace_part(DOCX, "word/document.xml", "<a>\n<b></a>"), r"word/document\.xml, line 2: not valid XML"),
        (replace_part(DOCX, "word/document.xml", ENTITIES), "declares XML entities"),
        (replace_part(DOCX, "word/document.xml", ENTITIES.encode("utf-16")), "declares XML entities"),
        (replace_part(DOCX, "word/document.xml", "<a>" * 5000 + "</a>" * 5000), "not valid XML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "content",
)
def test_zip_package_rejects_invalid_content(content, message):
    with pytest.raises(InputError, match=message):
        translate_content(content, "docx", uppercase_words)


def test_zip_package_rejects_bomb_without_decompressing_it():
    bomb = replace_part(DOCX, "word/document.xml", b" " * 20_000_000)
    understated_bomb = bomb.replace(struct.pack("<I", 20_000_000), struct.pack("<I", 1000))
    tracemalloc.start()
    try:
        for content, message in ((bomb, "expands to 20,000"), (understated_bomb, "is corrupt")):
            with pytest.raises(InputError, match=message):
                translate_content(content, "docx", uppercase_words)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("format_name", "content"), [("docx", DOCX), ("epub", create_epub("a"))], ids=["docx", "epub"])
def test_zip_package_reports_corruption_as_input_error(format_name, content):
    rng = random.Random(0)
    error_count = 0
    for _ in range(400):
        corrupt = bytearray(content)
        corrupt[rng.randrange(len(content))] = rng.randrange(256)
        try:
            translate_content(bytes(corrupt), format_name, uppercase_words)
        except InputError:
            error_count += 1
    assert error_count > 100
