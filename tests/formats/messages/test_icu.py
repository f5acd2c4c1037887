import json
import re

import polib
import pytest
from babel import Locale
from fakes import IDENTITY_TRANSLATOR, UPPERCASE_TRANSLATOR, copy_words, create_fake_translator, uppercase_words
from hypothesis import strategies
from properties import for_all
from sample_catalogs import CODECS, PO_CODEC, translate_catalog

from reordernat import InputError

FILES = "you have {n, plural, one {# file} other {# files}}"
FILES_IN_GERMAN = "{n, plural, one {YOU HAVE # FILE} other {YOU HAVE # FILES}}"


def translate_value(value, target_lang="de", translator=UPPERCASE_TRANSLATOR):
    return json.loads(translate_catalog(json.dumps({"key": value}), "json", target_lang, translator))["key"]


def format_message(message, language, arguments, count=None):
    """Evaluate a message without quoting or offsets. Return its text, and what follows the `}` that ends it."""
    output = ""
    while message and message[0] != "}":
        if match := re.match(r"\{(\w+), (plural|select),", message):
            value, branches, message = arguments[match[1]], {}, message[match.end() :]
            while key := re.match(r" (\S+) \{", message):
                branch_count = value if match[2] == "plural" else None
                branches[key[1]], message = format_message(message[key.end() :], language, arguments, branch_count)
            keys = [f"={value}", Locale(language).plural_form(value)] if match[2] == "plural" else [value]
            output += next(branches[key] for key in [*keys, "other"] if key in branches)
            message = message[1:]
        else:
            match = re.match(r"\{(\w+)(?:, number)?\}|.", message)
            output += str(arguments[match[1]] if match[1] else count if match[0] == "#" else match[0])
            message = message[match.end() :]
    return output, message[1:]


def create_patterns(branches):
    plurals = strategies.builds(
        "{{{}, plural,{} one {{# {}}} other {{# {}}}}}".format,
        strategies.sampled_from("mn"),
        strategies.sampled_from(["", " =0 {none}"]),
        branches,
        branches,
    )
    selects = strategies.builds("{{g, select, a {{{}}} other {{{}}}}}".format, branches, branches)
    return strategies.lists(branches | plurals | selects, min_size=1, max_size=2).map(" ".join)


PATTERNS = strategies.recursive(strategies.sampled_from(["red", "a dog", "{g} runs"]), create_patterns, max_leaves=6)


@for_all(PATTERNS, max_examples=100)
def test_expanded_message_formats_to_same_sentences(source):
    assert translate_value(source, translator=IDENTITY_TRANSLATOR) == source
    target = translate_value(source)
    for arguments in ({"m": m, "n": n, "g": g} for m, n in ((0, 1), (1, 2), (2, 0)) for g in "ab"):
        expected, _ = format_message(source, "en", arguments)
        assert format_message(target, "de", arguments)[0].upper() == expected.upper()
    assert "dog" not in target


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("de", "one other"),
        ("ja", "other"),
        ("fr", "one many other"),
        ("pt-BR", "one many other"),
        ("ru", "one few many other"),
        ("ar", "zero one two few many other"),
        ("art", "one other"),
    ],
)
def test_plural_has_categories_of_target_language(language, expected):
    assert re.findall(r"(\w+) \{", translate_value(FILES, language)) == expected.split()


@pytest.mark.parametrize("language", ["fr", "ru", "ar", "ja", "lv", "sl"])
@pytest.mark.parametrize("key", ["one", "=1"])
def test_branch_without_number_is_used_only_for_one(language, key):
    target = translate_value(f"{{n, plural, {key} {{a file}} other {{# files}}}}", language)
    for count in (0, 2, 5, 21, 101):
        assert format_message(target, language, {"n": count})[0] == f"{count} FILES"
    assert language == "ja" or format_message(target, language, {"n": 1})[0] == "A FILE"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{n, plural, =1 {a file} other {# files}}", "{n, plural, =1 {A FILE} other {# FILES}}"),
        ("{n, selectordinal, one {#st day} two {#nd day} other {#th day}}", "{n, selectordinal, other {#TH DAY}}"),
        (
            "there {n, plural, one {is} other {are}} {n, plural, one {a file} other {# files}}",
            "{n, plural, one {THERE IS A FILE} other {THERE ARE # FILES}}",
        ),
        (
            "{n, plural, offset:1 other {# more}} for {g, select, other {them}}",
            "{n, plural, offset:1 "
            + " ".join(
                f"{key} {{{{g, select, other {{{{n, plural, offset:1 other {{#}}}} MORE FOR THEM}}}}}}"
                for key in ("one", "other")
            )
            + "}",
        ),
        ("row # isn''t '{'x'}' {n, select, other {here}}", "{n, select, other {ROW # ISN''T '{'X'}' HERE}}"),
        ("row # {n, plural, =1 {it's} other {are}}", "{n, plural, =1 {ROW '#' IT'S} other {ROW '#' ARE}}"),
        ("<b>{g, select, other {they}}</b> left", "{g, select, other {<b>THEY</b> LEFT}}"),
    ],
)
def test_selector_moves_to_top(source, expected):
    assert translate_value(source) == expected


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{n, plural, one {# file} other # files}", "line 1: not valid ICU MessageFormat at character 24"),
        ("{n, plural, other {# files", "line 1: not valid ICU MessageFormat"),
        ("".join(f"{{n{i}, select, a {{one}} other {{two}}}}" for i in range(25)), "limit of 200 times its length"),
        ("{n, select, other {" * 1000, "limit of 30 selectors"),
    ],
)
def test_invalid_message_is_rejected(source, message):
    with pytest.raises(InputError, match=message):
        translate_value(source)


@pytest.mark.parametrize("name", [name for name in CODECS if name != "fluent"])
def test_catalog_value_is_expanded(name):
    output = translate_catalog(CODECS[name].write({"key": FILES}), name, translator=UPPERCASE_TRANSLATOR)
    assert CODECS[name].read(output) == {"key": FILES_IN_GERMAN}


def test_plain_text_line_is_expanded():
    translator, _ = create_fake_translator(uppercase_words)
    assert translator.translate(FILES) == FILES_IN_GERMAN
    source = f"one\n  {FILES}\r\ntwo {{d, date, short}}\n{{g, select,\n  other {{three}}\n}}"
    expected = f"ONE\n  {FILES_IN_GERMAN}\r\nTWO {{d, date, short}}\n{{g, select, other {{THREE}}}}"
    assert translator.translate(["four", source, "five"]) == ["FOUR", expected, "FIVE"]
    assert translator.explain(FILES).text == FILES_IN_GERMAN
    assert create_fake_translator(copy_words)[0].translate(FILES) == FILES


@pytest.mark.parametrize("flags", ["", "#, icu-message-format\n"])
def test_po_entry_is_expanded(flags):
    source = PO_CODEC.write({"key": FILES}).replace("msgctxt", f"{flags}msgctxt")
    output = create_fake_translator(uppercase_words, target_lang="ru")[0].translate(source, format="po")
    (entry,) = polib.pofile(output)
    assert entry.fuzzy
    assert entry.msgstr == FILES_IN_GERMAN.replace("other", "few {YOU HAVE # FILES} many {YOU HAVE # FILES} other")


@pytest.mark.parametrize(
    ("format", "source", "expected"),
    [
        (
            "html",
            "<p><code>x</code> has {n, plural, one {<b>#</b> file} other {<i>#</i> files}}</p>",
            "<p>{n, plural, one {<code>x</code> HAS <b>#</b> FILE} other {<code>x</code> HAS <i>#</i> FILES}}</p>",
        ),
        ("html", "<b>one</b> at {d, date, short}", "<b>ONE</b> AT {d, date, short}"),
        (
            "markdown",
            "{g, select, a {**one**} other {two}} in all\n",
            "{g, select, a {**ONE** IN ALL} other {TWO IN ALL}}\n",
        ),
        (
            "srt",
            "1\n00:00:01,000 --> 00:00:02,000\nthe {g, select,\nother {<i>big</i> dog}}\n",
            "1\n00:00:01,000 --> 00:00:02,000\n{g, select, other {THE <i>BIG</i> DOG}}\n",
        ),
    ],
)
def test_inline_codes_are_repeated_in_each_branch(format, source, expected):
    output = create_fake_translator(uppercase_words)[0].translate(source, format=format)
    assert (output.split(), output.count("\n")) == (expected.split(), source.count("\n"))
