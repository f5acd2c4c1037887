"""Every corpus format yields exactly its pairs."""

import csv
import gzip
import io
import json
from xml.sax.saxutils import escape

import polib
import pytest

from reordernat import InputError, SettingsError
from reordernat.data.config import DataConfig
from reordernat.data.corpus import normalize_target
from reordernat.data.readers import ReaderOptions, read_parallel_corpus
from reordernat.text.tokenizer import normalize_source

PAIRS = [
    ('"Go," he said', "„Geh“; sagte er"),
    ('a 5" nail', '"Ein" Nagel'),
    ("one\u2028line & <more>", "eine Zeile"),
    ("no", "nein"),
]


def format_tsv(*rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def format_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


def format_tmx(*languages):
    variant = '<tuv xml:lang="{}"><seg><bpt i="1">&lt;b></bpt><hi>{}</hi><ph>x</ph></seg></tuv>'.format
    units = (
        "".join(variant(code, escape(text)) for code, text in zip(languages, [*pair, "x"], strict=False))
        for pair in PAIRS
    )
    body = "".join(f"<tu>{unit}</tu>" for unit in units)
    return f'<tmx version="1.4"><header srclang="EN-US"/><body>{body}</body></tmx>'


def format_po():
    entries = "".join(
        f'msgid "{polib.escape(source)}"\nmsgstr "{polib.escape(target)}"\n\n' for source, target in PAIRS
    )
    ignored_entries = '#, fuzzy\nmsgid "a"\nmsgstr "b"\n\n#~ msgid "c"\n#~ msgstr "d"\n'
    return f'msgid ""\nmsgstr "Language: de\\n"\n\n{entries}{ignored_entries}'


FILES = [
    ("a.tsv", format_tsv(*PAIRS[:2], [""], ["", ""], *PAIRS[2:]), {}),
    ("a.tsv", format_tsv(["English", "German"], *PAIRS), {}),
    ("a.tsv", format_tsv(["de", "id", "en"], *([b, "7", a] for a, b in PAIRS)), {"source_lang": "en"}),
    ("a.txt", format_tsv(*([str(n), a, b, f"CC-BY 2.0 Attribution: #{n}"] for n, (a, b) in enumerate(PAIRS))), {}),
    ("a.tsv", format_tsv(*([b, a, b] for a, b in PAIRS)), {"columns": "2,3"}),
    ("a.tsv", format_csv([["en", "de"], *PAIRS], "\t"), {}),
    ("a.csv", format_csv(PAIRS), {}),
    (
        "a.csv",
        format_csv([["My corpus"], [], ["target_text", "source_text"], *(pair[::-1] for pair in PAIRS)], ";"),
        {},
    ),
    ("a.csv", format_csv([["q", "note", "a"], *([a, b, b] for a, b in PAIRS)]), {"columns": "q,a"}),
    (
        "a.jsonl",
        "".join(
            json.dumps({"id": 1, "translation": {"de": b, "en": a}}, ensure_ascii=False) + "\n\n" for a, b in PAIRS
        ),
        {"target_lang": "de"},
    ),
    ("a.jsonl", "".join(json.dumps(pair) + "\n" for pair in PAIRS), {}),
    ("a.tmx", format_tmx("en-US", "de-DE"), {}),
    ("a.tmx", format_tmx("en-US", "de-DE", "fr"), {"target_lang": "de"}),
    ("a.po", format_po(), {}),
]


@pytest.mark.parametrize(("name", "content", "options"), FILES, ids=[f"{n}-{file[0]}" for n, file in enumerate(FILES)])
@pytest.mark.parametrize("variant", ["plain", "windows", "gzip"])
def test_read_parallel_corpus_returns_exact_pairs(tmp_path, name, content, options, variant):
    data = ("\ufeff" + content.replace("\n", "\r\n") if variant == "windows" else content).encode()
    path = tmp_path / (f"{name}.gz" if variant == "gzip" else name)
    path.write_bytes(gzip.compress(data) if variant == "gzip" else data)
    assert list(read_parallel_corpus(path, ReaderOptions(**options)).pairs) == PAIRS


def test_data_config_detects_header_languages_and_keeps_multiline_cell_in_one_pair(tmp_path):
    (tmp_path / "a.csv").write_text('English,Deutsch\n"a\nb","c\r\nd"\n')
    data = DataConfig(tmp_path / "a.csv")
    assert data.detect_languages() == {"source_lang": "en", "target_lang": "de"}
    assert [(normalize_source(source), normalize_target(target)) for source, target in data.read_training_rows()] == [
        ("a b", "c d")
    ]


@pytest.mark.parametrize(
    ("name", "content", "error", "message"),
    [
        ("a.tsv", format_tsv(*([a, b, a + b] for a, b in PAIRS)), SettingsError, "set columns"),
        ("a.tsv", format_tsv(["en", "de", "fr"], *([a, b, a + b] for a, b in PAIRS)), SettingsError, "target_lang"),
        ("a.tsv", format_tsv(*PAIRS, ["a", "tab inside", "b"]), InputError, "line 5"),
        ("a.txt", "only one side\n", InputError, "give both"),
        ("a.csv", 'a,b\nc,d\n"never closed,e\nf,g\n', InputError, "line 3"),
        ("a.csv", "a,b\ncaf\udce9,d\n", InputError, "line 2.*encoding"),
        ("a.jsonl", '["a", "b"]\n{"en": \n', InputError, "line 2"),
        ("a.tmx", format_tmx("en-US", "de", "fr"), SettingsError, "target_lang=None"),
        ("a.tmx", format_tmx("en-US", "de")[:-30], InputError, "line 1"),
        ("a.po", 'msgid "a"\nnonsense\n', InputError, "line 2"),
    ],
)
def test_read_parallel_corpus_error_names_line_or_parameter(tmp_path, name, content, error, message):
    (tmp_path / name).write_text(content, encoding="utf-8", errors="surrogateescape")
    with pytest.raises(error, match=message):
        list(read_parallel_corpus(tmp_path / name, ReaderOptions()).pairs)


def build_tmx(*units, srclang="en"):
    variants = ("".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit) for unit in units)
    return f'<tmx><header srclang="{srclang}"/><body>{"".join(f"<tu>{unit}</tu>" for unit in variants)}</body></tmx>'


CHINESE_TMX = build_tmx([("en", "a"), ("zh-CN", "简")], [("en", "b"), ("zh-TW", "繁")])


@pytest.mark.parametrize(
    ("name", "content", "languages", "expected"),
    [
        ("a.jsonl", '{"deu": "Hund", "eng": "dog"}', ("eng", None), [("dog", "Hund")]),
        ("a.jsonl", '{"deu_Latn": "Hund", "eng_Latn": "dog"}', ("en", "de"), [("dog", "Hund")]),
        ("a.jsonl", '{"nds": "Hund", "eng": "dog"}', ("eng", None), [("dog", "Hund")]),
        ("a.tsv", "nds\thsb\nHund\tpos\n", ("hsb", "nds"), [("pos", "Hund")]),
        ("a.tsv", "en\tzho_Hans\tzho_Hant\na\t简\t繁\n", ("en", "zh-TW"), [("a", "繁")]),
        ("a.tsv", "en\tpt-PT\tpt-BR\na\tb\tc\n", ("en", "pt_BR"), [("a", "c")]),
        ("a.tsv", "en\tno\ndog\thund\n", (None, None), [("dog", "hund")]),
        ("a.tsv", "id\ten\nanjing\tdog\n", ("en", None), [("dog", "anjing")]),
        ("a.tsv", '"a\nb"\t"c\n\nd"\ne\tf\n', (None, None), [("a\nb", "c\n\nd"), ("e", "f")]),
        ("a.tsv", '"a\t"b\nc"\td"\n', (None, None), [('"a', '"b'), ('c"', 'd"')]),
        ("a.tmx", CHINESE_TMX, (None, "zh-Hant"), [("a", ""), ("b", "繁")]),
        ("a.tmx", CHINESE_TMX, (None, "zh"), [("a", "简"), ("b", "")]),
        ("a.tmx", build_tmx([("en", "a<ph>br</ph>b<ph/>."), ("de", "c<bpt/>d")]), (None, None), [("a b.", "cd")]),
        (
            "a.po",
            'msgid ""\nmsgstr "Content-Type: text/plain; charset=latin1\\n"\nmsgid "door"\nmsgstr "T\udcfcr"',
            (None, None),
            [("door", "Tür")],
        ),
    ],
)
def test_read_parallel_corpus_selects_languages_and_keeps_cells_whole(tmp_path, name, content, languages, expected):
    (tmp_path / name).write_text(content, encoding="utf-8", errors="surrogateescape")
    assert list(read_parallel_corpus(tmp_path / name, ReaderOptions(*languages)).pairs) == expected


@pytest.mark.parametrize(
    ("name", "content", "target_lang"), [("a.tmx", CHINESE_TMX, None), ("a.tsv", "en\tzh-CN\na\t简\n", "zh-Hant")]
)
def test_read_parallel_corpus_never_substitutes_another_script(tmp_path, name, content, target_lang):
    (tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(SettingsError, match=r"zh-(cn|CN)"):
        read_parallel_corpus(tmp_path / name, ReaderOptions(target_lang=target_lang))
