import random
import shutil
import subprocess

import polib
import pytest
from fakes import REVERSING_TRANSLATOR, UPPERCASE_TRANSLATOR, WordTranslator, create_fake_translator, reverse_words
from sample_documents import PO
from stored_models import TOY_SOURCES, load_stored_model

from reordernat import InputError

HEADER = PO[: PO.index("\n\n") + 1]


def run_msgfmt(catalog):
    """Return msgfmt's errors. It only warns of the header fields that the samples lack."""
    command = ["msgfmt", "--check", "--use-fuzzy", "-o", "-", "-"]
    result = subprocess.run(command, input=catalog.encode(), capture_output=True)
    errors = [line for line in result.stderr.decode().splitlines() if "warning" not in line]
    return "\n".join(errors) if result.returncode else ""


@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
def test_po_fills_only_untranslated_entries_and_marks_them_fuzzy(line_ending):
    expected = (
        PO.replace("#, python-format", "#, fuzzy, python-format")
        .replace('msgstr[0] ""\nmsgstr[1] ""', 'msgstr[0] "%d CAT"\nmsgstr[1] "%d CATS"')
        .replace("#| msgid", "#, fuzzy\n#| msgid")
        .replace('"sees"\nmsgstr ""', '"sees"\nmsgstr "THE \\"DOG\\" SEES"')
    )
    assert UPPERCASE_TRANSLATOR.translate(PO.replace("\n", line_ending), "po") == expected.replace("\n", line_ending)


def test_po_template_gets_plural_forms_of_target_language():
    template = PO.replace("Language: de", "Language: ").replace(
        "nplurals=2; plural=(n != 1);", "nplurals=INTEGER; plural=EXPRESSION;"
    )
    entry = polib.pofile(UPPERCASE_TRANSLATOR.translate(template, "po", target_lang="pl")).find("%d cat")
    assert entry.msgstr_plural == {0: "%d CAT", 1: "%d CATS", 2: "%d CATS"}


def test_po_entry_stays_untranslated_if_directive_is_lost():
    catalog = polib.pofile(WordTranslator(lambda words: [(0, "x")]).translate(PO, "po"))
    assert catalog.find("%d cat").msgstr_plural == {0: "", 1: ""}
    assert catalog.find('the "dog" sees').msgstr == "x"


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
def test_po_output_passes_msgfmt_check():
    rng = random.Random(0)
    source = PO.replace("Language: de", "Language: art")
    directives = {"c": ["%s", "%d", "%.2f", "%%"], "python": ["%(a)s", "%(b)d"], "python-brace": ["{0}", "{name}"]}
    for index, sentence in enumerate(TOY_SOURCES[:90]):
        flag = rng.choice(list(directives))
        words = [rng.choice(directives[flag]) if rng.random() < 0.3 else word for word in sentence.split()]
        source += f'\n#, {flag}-format\nmsgctxt "{index}"\nmsgid "\\n{" ".join(words)}\\n"\nmsgstr ""\n'
    output = load_stored_model().translate(source, format="po")
    assert all(entry.msgstr or entry.msgstr_plural[1] for entry in polib.pofile(output) if not entry.obsolete)
    assert run_msgfmt(output) == ""


DIRECTIVES = {
    "c": ["%s", "%'d", "% d", "%-*.3lf", "%<PRIu64>", "%m", "%zu", "%%"],
    "objc": ["%@", "%ld"],
    "python": ["%s", "%5d", "%r"],
    "python-brace": ["{0}", "{name.a[1]:>{width}}", "{{"],
    "java": ["{0}", "{1,number,#.##}", "it''s", "'{'", "{2,choice,0#no|1<{2} cats}"],
    "java-printf": ["%s", "%,d", "%n", "%tY"],
    "csharp": ["{0}", "{1,-5:N2}", "}}"],
    "javascript": ["%s", "%j"],
    "scheme": ["~a", "~5d", "~%"],
    "lisp": ["~A", "~10,'0D", "~&", "~{~A~}"],
    "elisp": ["%S", "%d"],
    "ruby": ["%<count>d", "%{name}"],
    "sh": ["$file", "${USER}"],
    "awk": ["%c", "%i"],
    "lua": ["%q", "%d"],
    "object-pascal": ["%0:s", "%1:-5d"],
    "smalltalk": ["%1", "%2"],
    "qt": ["%1", "%L2"],
    "qt-plural": ["%n", "%Ln"],
    "kde": ["%1"],
    "boost": ["%1%", "%|2$5|"],
    "tcl": ["%s", "%hd"],
    "perl": ["%vd", "%s"],
    "perl-brace": ["{name}", "{count}"],
    "php": ["%'*10s", "%b"],
    "gcc-internal": ["%qD", "%<a%>", "%q+T"],
    "gfc-internal": ["%C", "%L"],
    "ycp": ["%1", "%2"],
}


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
@pytest.mark.parametrize("flag", DIRECTIVES)
def test_po_output_passes_msgfmt_check_for_every_format_flag(flag):
    rng = random.Random(flag)
    source = HEADER
    for index in range(30):
        words = [rng.choice(DIRECTIVES[flag] if rng.random() < 0.4 else ["the", "dog", "runs"]) for _ in range(5)]
        singular = " ".join(word for word in words if rng.random() < 0.7) or "dog"
        source += f'\n#, {flag}-format\nmsgctxt "{index}"\nmsgid "{" ".join(words)}"\nmsgstr ""\n'
        source += f'\n#, {flag}-format\nmsgctxt "{index}s"\nmsgid "{singular}"\nmsgid_plural "{" ".join(words)}"\n'
        source += 'msgstr[0] ""\nmsgstr[1] ""\n'
    assert run_msgfmt(source) == ""
    in_order = create_fake_translator()[0].translate(source, format="po")
    assert (in_order.count('msgstr ""'), in_order.count('] ""'), run_msgfmt(in_order)) == (1, 0, "")
    assert run_msgfmt(create_fake_translator(reverse_words)[0].translate(source, format="po")) == ""


@pytest.mark.parametrize(
    ("msgid", "expected"),
    [
        (r"\033[1ma b\x1b[0m c", r"C \033[1mB A\033[0m"),
        (r"a b\a", r"B A\a"),
        (r"\303\274 \"b\" c\\", r"C\\ \"B\" Ü"),
        ("a \\\nb", "B A"),
        ("see :py:func:`a b` and `c <d>`_", "`c <d>`_ AND :py:func:`a b` SEE"),
        ("use B<--force> on I<the file>", "I<FILE THE> ON B<--force> USE"),
        (r"aaaaaaaaaa bbbbbbbbbb\ncccccccccc dddddddddd\n", r"DDDDDDDDDD CCCCCCCCCC\nBBBBBBBBBB AAAAAAAAAA\n"),
        (" a b    c d", " B A    D C"),
        ("translator-credits", ""),
    ],
)
def test_po_keeps_escapes_and_markup(msgid, expected):
    assert REVERSING_TRANSLATOR.translate(f'msgid "{msgid}"\nmsgstr ""\n', "po").endswith(f'msgstr "{expected}"\n')


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            'domain "x"\nmsgid "a" msgstr "" msgid "b" msgstr "c"',
            'domain "x"\n#, fuzzy\nmsgid "a" msgstr "A" msgid "b" msgstr "c"',
        ),
        (
            '#, fuzzy\n#~ msgid "b"\n#~ msgstr "c"\nmsgid "a"\nmsgstr ""',
            '#, fuzzy\n#~ msgid "b"\n#~ msgstr "c"\n#, fuzzy\nmsgid "a"\nmsgstr "A"',
        ),
        (
            'msgid "a"\nmsgid_plural "b"\nmsgstr [0] ""',
            '#, fuzzy\nmsgid "a"\nmsgid_plural "b"\nmsgstr[0] "A"\nmsgstr[1] "B"',
        ),
    ],
)
def test_po_accepts_syntax_that_msgfmt_accepts(source, expected):
    assert UPPERCASE_TRANSLATOR.translate(source, "po") == expected


def test_po_completes_only_header():
    entries = 'msgid "nplurals=INTEGER; charset=CHARSET"\nmsgid_plural "b"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    source = f'msgid ""\nmsgstr ""\n"Language: \\n"\n"Content-Type: text/plain; "\n"charset=CHARSET\\n"\n\n{entries}'
    catalog = polib.pofile(UPPERCASE_TRANSLATOR.translate(source, "po", target_lang="de-AT"))
    assert catalog[0].msgid == "nplurals=INTEGER; charset=CHARSET"
    assert catalog.metadata == {
        "Language": "de_AT",
        "Content-Type": "text/plain; charset=UTF-8",
        "Plural-Forms": "nplurals=2; plural=(n != 1);",
    }


@pytest.mark.parametrize(("word", "encoding"), [("Tür", "ISO-8859-1"), ("„Tür“", "UTF-8")])
def test_po_file_is_read_in_declared_charset(word, encoding):
    source = HEADER.replace("UTF-8", "ISO-8859-1") + '\n# é\nmsgid "a"\nmsgstr ""\n'
    output = WordTranslator(lambda words: [(0, word)]).translate(source.encode("latin-1"), "po")
    assert output == f'{HEADER.replace("UTF-8", encoding)}\n# é\n#, fuzzy\nmsgid "a"\nmsgstr "{word}"\n'.encode(
        encoding
    )


@pytest.mark.parametrize(
    ("charset", "comment", "encoding", "expected_charset"),
    [
        ("ASCII", "", "utf-8", "UTF-8"),
        ("ISO-8859-1", "", "latin-1", "UTF-8"),
        ("CHARSET", "é", "latin-1", "UTF-8"),
        ("ISO-8859-1", "é", "latin-1", "ISO-8859-1"),
    ],
)
def test_po_output_is_in_declared_charset(tmp_path, charset, comment, encoding, expected_charset):
    source = (
        f'# {comment}\nmsgid ""\nmsgstr "Content-Type: text/plain; charset={charset}\\n"\n\nmsgid "dog"\nmsgstr ""\n'
    )
    output = WordTranslator(lambda words: [(0, "Rüde")]).translate(source.encode(encoding), "po", encoding=encoding)
    (path := tmp_path / "messages.po").write_bytes(output)
    catalog = polib.pofile(path)
    assert (catalog.encoding, catalog[0].msgstr) == (expected_charset, "Rüde")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (PO.replace('"unsicher"', '"unsicher'), "line 17"),
        (PO.replace('msgstr "unsicher"', ""), "line 16"),
        ('msgid_plural "a"\nmsgid "b"', "line 1: a msgid must come before"),
        (PO.replace("nplurals=2", "nplurals=0"), "nplurals=0 must be"),
        (PO.replace("(n != 1)", "n%0"), "Plural-Forms is not valid"),
        (PO.replace("(n != 1)", "n"), "less than nplurals=2"),
        (PO.replace("Language: de", "Language: fr"), "for fr.*into de"),
    ],
)
def test_po_rejects_invalid_document(source, message):
    with pytest.raises(InputError, match=message):
        UPPERCASE_TRANSLATOR.translate(source, "po")
