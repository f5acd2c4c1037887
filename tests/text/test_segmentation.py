import pytest

from reordernat.text.placeholders import PlaceholderDetector
from reordernat.text.segmentation import SentenceSegmenter


@pytest.mark.parametrize(
    ("language", "line", "expected"),
    [
        (
            "en",
            "Fine. 🎉 See Dr. Smith at a.org/b.C. It costs 3.5. Go",
            ["Fine.", "See Dr. Smith at a.org/b.C.", "It costs 3.5.", "Go"],
        ),
        ("deu", "Er kam am 3. Mai an. Gut.", ["Er kam am 3. Mai an.", "Gut."]),
        ("zh", "你好。我很好！", ["你好。", "我很好！"]),
        ("ja", "こんにちは。元気ですか？", ["こんにちは。", "元気ですか？"]),
    ],
)
def test_split_line_finds_sentences_and_covers_line(language, line, expected):
    spans = SentenceSegmenter(language, "de", PlaceholderDetector()).split_line(line)
    assert [span.text for span in spans if span.is_translatable] == expected
    assert "".join(span.text for span in spans) == line
