"""What holds for every catalog format, on generated files."""

import gc
import re
import time

import pytest
from fakes import IDENTITY_TRANSLATOR, REVERSING_TRANSLATOR, WordTranslator
from hypothesis import strategies
from properties import for_all
from sample_catalogs import CODECS, translate_catalog

from reordernat import InputError
from reordernat.formats.base import FormatOptions
from reordernat.formats.registry import load_format

PLACEHOLDERS = ["%1$s", "%2$d", "%@", "{name}", "{{user}}", "%{count}", "$NAME$", "$t(a.b)", "<br>", "<0/>"]
SPECIAL_WORDS = ["it's", '"so"', "a\\b", "x&y", "<", "é😀", "key:", "#", "@", "?", "=", "-", "*", "[", ".", "]]>", "no"]
WORDS = strategies.sampled_from(["one", "two", "three", "<b>bold text</b>", "a\nline", *PLACEHOLDERS, *SPECIAL_WORDS])
VALUES = strategies.lists(WORDS, min_size=1, max_size=7).map(" ".join)
MESSAGES = strategies.lists(VALUES, min_size=1, max_size=4).map(
    lambda values: {f"k{i}": v for i, v in enumerate(values)}
)
NEWLINES = strategies.sampled_from(["\n", "\r\n"])


def find_placeholders(text):
    return sorted(re.findall("|".join(map(re.escape, [*PLACEHOLDERS, "<b>", "</b>"])), text))


@pytest.mark.parametrize("name", CODECS)
@for_all(MESSAGES, NEWLINES, max_examples=30)
def test_identity_translator_keeps_bytes(name, messages, newline):
    source = CODECS[name].write(messages).replace("\n", newline).encode()
    output = translate_catalog(source, name, translator=IDENTITY_TRANSLATOR)
    if load_format(name).is_bilingual:  # Each target is its source, and a second pass has nothing to fill.
        assert CODECS[name].read(output.decode()) == messages
        source, output = output, translate_catalog(output, name)
    assert output == source


@pytest.mark.parametrize("name", CODECS)
@for_all(MESSAGES, NEWLINES, max_examples=60)
def test_output_parses_with_same_keys_and_placeholders(name, messages, newline):
    if name == "fluent":  # Its braces are placeables, which test_fluent.py covers.
        messages = {key: re.sub(r"%?\{+\w+\}+|\$t\S+", "word", value) for key, value in messages.items()}
    output = translate_catalog(CODECS[name].write(messages).replace("\n", newline), name)
    assert newline == "\n" or "\n" not in output.replace("\r\n", "")
    translations = CODECS[name].read(output)
    assert list(translations) == list(messages)
    for key, source in messages.items():
        assert find_placeholders(translations[key]) == find_placeholders(source)
        assert sorted("".join(translations[key].split()).upper()) == sorted("".join(source.split()).upper())
        assert "three" not in translations[key]


@pytest.mark.parametrize("name", CODECS)
@pytest.mark.parametrize("target", [*SPECIAL_WORDS, "true", "12", "null", "a: b", "a #b", "' \"", "&amp;", "[a, b]"])
def test_translation_stays_text(name, target):
    translator = WordTranslator(lambda words: [(0, word) for word in target.split()])
    output = translate_catalog(CODECS[name].write({"key": "some text"}), name, translator=translator)
    assert CODECS[name].read(output) == {"key": target}


def measure_cpu_seconds(name, text):
    format, durations = load_format(name), []
    for _ in range(2):
        gc.disable()  # A collection takes time in proportion to everything that the test process has loaded.
        start_time = time.process_time()
        try:
            document = format.parse(text, FormatOptions("ru"))
            format.render(document, [segment._replace(text=segment.text.upper()) for segment in document.segments])
        except InputError:
            pass
        finally:
            gc.enable()
        durations.append(time.process_time() - start_time)
    return min(durations)


def assert_linear_time(name, create_text, size):
    """Eight times the input takes 64 times as long if the time is quadratic."""
    small, large = (measure_cpu_seconds(name, create_text(factor * size)) for factor in (1, 8))
    assert large < 24 * max(small, 0.002)


@pytest.mark.parametrize("name", CODECS)
def test_time_is_linear_in_entry_count(name):
    assert_linear_time(
        name, lambda count: CODECS[name].write({f"k{i}": "one %d <b>two</b>" for i in range(count)}), 120
    )


@pytest.mark.parametrize("name", CODECS)
def test_time_is_linear_in_value_length(name):
    assert_linear_time(name, lambda count: CODECS[name].write({"key": "one %d <b>two</b>\n" * count + "end"}), 150)


@pytest.mark.parametrize(
    "part", ["` ``\n", "{", "{a ", "<a ", "$t(", "%", "|", "'{", "$a", "@:", "yM ", "{n, plural, one {", "<b>"]
)
def test_time_is_linear_in_unclosed_syntax(part):
    assert_linear_time("json", lambda count: CODECS["json"].write({"key": "word " + part * count}), 1000)


@pytest.mark.parametrize(
    ("name", "part"),
    [("json", "/* "), ("json", "["), ("yaml", "["), ("strings", "/* "), ("properties", "\\\n"), ("fluent", "a = {\n")],
)
def test_time_is_linear_in_invalid_file(name, part):
    assert_linear_time(name, lambda count: part * count, 500)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("json", '{\n"a": "b"\n"c": "d"}', "line 3: not valid JSON: expected ',' or '}'"),
        ("json", '{\n"a": "b\n"}', "line 2: not valid JSON: invalid control character"),
        ("json", '{\n"a": "one \\ud800"}', "line 2: an escape is a lone surrogate"),
        ("json", "[" * 5000, "line 1: nested deeper than the limit"),
        ("yaml", "a: b\nc: [d\n", "line [23]: not valid YAML"),
        ("yaml", "a: é\nc: \x07\n", "line 2: not valid YAML"),
        ("yaml", "a: &a [*a]", r"line 1: not valid YAML: \*a is undefined or recursive"),
        ("android", "<resources>\n<string>a</resources>", "line 2: not valid XML: mismatched tag"),
        ("android", "<LinearLayout/>", "XML with the root element <LinearLayout> is not supported"),
        ("xliff", "<a>" * 5000, "line 1: nested deeper than the limit"),
        ("xliff", '<xliff version="2.0" srcLang="en" trgLang="fr"/>', "target language is fr, but the model"),
        ("xcstrings", '{"sourceLanguage": "fr", "strings": {}}', "source language is fr, but the model"),
        ("strings", '"a" = "b";\n"c" = "d"\n', "line 2: not valid in a .strings file"),
        ("strings", b"bplist00\xd1", "a binary property list is not supported"),
        ("properties", "a=b\nc=\\u12", r"line 2: \\u must be followed by four"),
        ("fluent", "a = b\nc = {\n", "line [23]: not valid Fluent"),
        ("fluent", "a = " + "{" * 5000, "nested too deeply"),
    ],
)
def test_invalid_file_is_rejected_with_cause(name, text, message):
    with pytest.raises(InputError, match=message):
        translate_catalog(text, name)


@pytest.mark.parametrize(("name", "root"), [("android", "resources"), ("xliff", "xliff")])
@pytest.mark.parametrize(
    "declarations",
    [
        '<!ENTITY e0 "lol">' + "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9)),
        f'<!ENTITY e9 "{"x" * 100_000}">',
        '<!ENTITY e9 SYSTEM "other.txt">',
    ],
    ids=["exponential", "quadratic", "external"],
)
def test_xml_bomb_is_rejected_at_its_declaration(name, root, declarations):
    with pytest.raises(InputError, match=r"line 1: the entity 'e\d' must be internal"):
        translate_catalog(f"<!DOCTYPE {root} [{declarations}]>\n<{root}>{'&e9;' * 1000}</{root}>", name)


def test_yaml_bomb_is_rejected_without_expansion():
    text = "a0: &a0 [lol]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 10}]\n" for i in range(30))
    with pytest.raises(InputError, match="line 7: aliases expand to more than the limit"):
        translate_catalog(text, "yaml", translator=REVERSING_TRANSLATOR)
