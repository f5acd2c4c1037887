import pytest
from fakes import WordTranslator
from sample_catalogs import CODECS, translate_catalog

from reordernat.formats.base import FormatOptions
from reordernat.formats.messages.icu import parse_message


def translate_value(value, **arguments):
    return CODECS["json"].read(translate_catalog(CODECS["json"].write({"key": value}), "json", **arguments))["key"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("%d files in 7 days", ["8 files in 7 days"]),
        ("version 1.%d of {name}", ["version 1.\ufffc of \ufffc"]),
        ("one<br>two <p>three <b>four</b></p>", ["one", "two ", "three four"]),
        ("open <file> with <code>cat</code>", ["open \ufffc with \ufffc"]),
        ("a `<td>` with `[headers]`", ["a \ufffc with \ufffc"]),
        ("{n, plural, other {{n} files}}", ["7 files"]),
        ("%1$s: %2$s", []),
        ("ltr", []),
    ],
)
def test_parse_message_hides_syntax_from_model(value, expected):
    assert [segment.text for segment in parse_message(value, FormatOptions()).segments] == expected


def test_unnumbered_placeholders_keep_order():
    assert translate_value("%s has %d files") == "FILES %s HAS %d"
    assert translate_value("%1$s has %2$d files") == "FILES %2$d HAS %1$s"


@pytest.mark.parametrize("target", ["files", "7 7 files", "7 % files", "7 {files", "7 %s", "7 <b>files"])
def test_translation_that_would_break_placeholders_is_discarded(target):
    translator = WordTranslator(lambda words: [(0, word) for word in target.split()])
    assert translate_value("%d files", translator=translator) == "%d files"


def test_wrapped_line_is_translated_with_next_line():
    lines = translate_value("this line is long enough to have been wrapped\nand it goes on").split("\n")
    assert len(lines) == 2
    assert " ".join(lines) == "ON GOES IT AND WRAPPED BEEN HAVE TO ENOUGH LONG IS LINE THIS"
