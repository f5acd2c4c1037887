"""What holds for every registered format."""

from pathlib import PurePath

import pytest
from fakes import IDENTITY_TRANSLATOR, UPPERCASE_TRANSLATOR
from sample_documents import SAMPLES

from reordernat import InputError, SettingsError
from reordernat.formats.base import FormatOptions
from reordernat.formats.registry import FORMATS, get_format_name, list_suffixes, load_format

TEXT_FORMATS = [name for name, sample in SAMPLES.items() if isinstance(sample, str)]
BILINGUAL_FORMATS = ("po", "xliff", "xcstrings")  # These fill their empty entries.


def test_every_format_has_sample_and_distinct_suffixes():
    assert SAMPLES.keys() == FORMATS.keys()
    assert len(set(list_suffixes())) == len(list_suffixes())


@pytest.mark.parametrize("name", [name for name in TEXT_FORMATS if name not in BILINGUAL_FORMATS])
def test_identity_translator_changes_nothing(name):
    assert IDENTITY_TRANSLATOR.translate(SAMPLES[name], name) == SAMPLES[name]


@pytest.mark.parametrize("name", FORMATS)
def test_render_does_not_modify_document(name):
    format = load_format(name)
    document = format.parse(SAMPLES[name], FormatOptions("de"))
    before = format.render(document, document.segments)
    assert (
        format.render(document, [segment._replace(text=segment.text.upper()) for segment in document.segments])
        != before
    )
    assert format.render(document, document.segments) == before


@pytest.mark.parametrize("name", TEXT_FORMATS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_output_keeps_encoding_of_byte_order_mark(name, encoding):
    text = "\ufeff" + SAMPLES[name].removeprefix("\ufeff")
    expected = UPPERCASE_TRANSLATOR.translate(text, name).encode(encoding)
    assert UPPERCASE_TRANSLATOR.translate(text.encode(encoding), name) == expected


@pytest.mark.parametrize("name", TEXT_FORMATS)
def test_parse_names_line_of_invalid_byte(name):
    with pytest.raises(InputError, match="line 2: not valid UTF-8"):
        load_format(name).parse(b"a\ncaf\xe9 b", FormatOptions())


@pytest.mark.parametrize(
    ("filename", "expected"), [("a.HTM", "html"), ("a.pot.gz", "po"), ("a.srt", "srt"), ("a.en", "text"), ("a", "text")]
)
def test_get_format_name_uses_suffix(filename, expected):
    assert get_format_name(PurePath(filename)) == expected


def test_load_format_names_unknown_value():
    with pytest.raises(SettingsError, match="format='pdf' must be one of text, html"):
        load_format("pdf")


@pytest.mark.parametrize(("filename", "description"), [("a.PDF", "PDF"), ("a.rst.gz", "reStructuredText")])
def test_get_format_name_rejects_unsupported_structured_file(filename, description):
    with pytest.raises(InputError, match=f"{filename}: {description} files .* are not supported"):
        get_format_name(PurePath(filename))
