import pytest

from reordernat import Glossary, InputError
from reordernat.text.placeholders import PlaceholderDetector
from reordernat.text.segmentation import SentenceSegmenter

SEGMENTER = SentenceSegmenter("en", "de", PlaceholderDetector())


def find_target_terms(glossary, line):
    spans = SEGMENTER.split_line(line, glossary)
    return [placeholder.text for span in spans for placeholder in span.placeholders if placeholder.is_term]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("CAT, cats, bobcat, Cat\u00a0 Food", ["cat", "cat food"]),
        ("cat food bowl rack", ["cat", "food bowl rack"]),
        ("us US Us", ["us", "US", "us"]),
        ("NATO nato Nato", ["NATO"]),
        ("can't can’t can cat's we're l'cat re", ["can", "cat", "cat", "re"]),
        ("c\u00adat cat\u00adalog bob\u00adcat", ["cat"]),
        ("Cafe\u0301 cafe 私は東京に", ["café", "東京"]),
        ("Windows 11, Windows 110, C++", ["Windows 11", "C++"]),
        ("`cat` {cat} https://cat.org/cat cat@cat.org", []),
    ],
)
def test_glossary_matches_longest_whole_words_outside_placeholders(line, expected):
    terms = ["cat", "cat food", "food bowl rack", "US", "us", "café", "東京", "Windows 11", "C++"]
    terms += ["NATO", "can", "re"]
    assert find_target_terms(Glossary({term: term for term in terms}), line) == expected


@pytest.mark.parametrize(
    ("filename", "content"),
    [
        ("a.tsv", 'cat\tKatze, "die"\nsource\tQuelle\n'),
        ("a.tsv", '\ufeffSource term\tTarget term\tNote\r\n\r\ncat\tKatze, "die"\tx\r\nsource\tQuelle\r\n'),
        ("a.csv", 'en,de\ncat,"Katze, ""die"""\nsource,Quelle\ncat,"Katze, ""die"""\n'),
        ("a.csv", 'Our terms;\nDeutsch;English\n"Katze, ""die""";cat\nQuelle;source\n;\n'),
    ],
)
def test_load_reads_spreadsheet_exports(tmp_path, filename, content):
    (tmp_path / filename).write_text(content, encoding="utf-8", newline="")
    glossary = Glossary.load(tmp_path / filename, source_lang="en", target_lang="de")
    assert find_target_terms(glossary, "en English cat source term") == ['Katze, "die"', "Quelle"]


@pytest.mark.parametrize(
    ("content", "message"),
    [("cat\tKatze\ndog\tHund\ncat\tKater\n", "line 1 but .* line 3"), ("cat\tKatze\ndog\n", "line 2")],
)
def test_load_names_invalid_lines(tmp_path, content, message):
    (tmp_path / "a.tsv").write_text(content)
    with pytest.raises(InputError, match=message):
        Glossary.load(tmp_path / "a.tsv")
