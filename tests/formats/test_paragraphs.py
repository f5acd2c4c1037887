import random
import textwrap

import pytest
from segment_translators import assert_linear_time, keep_words, list_texts, replace_text, translate_content

from reordernat.text.wrapping import get_display_width

MAIL = """From: Bill Baker
Subject: Our meeting

Dear Anna,

I am sorry that I could not
come to the meeting yesterday. I saw
Maria at the station, and a well-
known actor.

> Will you come to the
> meeting tomorrow?
> > An older message.

- Buy some milk and a loaf of
  bread.
- Call the doctor.

Best regards,
Bill Baker
--\x20
12 High Street
London
"""


def test_paragraphs_joins_only_wrapped_lines():
    assert list_texts(MAIL, "paragraphs") == [
        *("From: Bill Baker", "Subject: Our meeting", "Dear Anna,"),
        "I am sorry that I could not come to the meeting yesterday. I saw Maria at the station, and "
        "a well-known actor.",
        *("Will you come to the meeting tomorrow?", "An older message."),
        *("Buy some milk and a loaf of bread.", "Call the doctor."),
        *("Best regards,", "Bill Baker", "12 High Street", "London"),
    ]


@pytest.mark.parametrize("seed", range(5))
def test_paragraphs_recovers_wrapped_text_and_keeps_prefixes(seed):
    rng = random.Random(seed)
    words = ["the", "dog,", "Anna", "runs.", "größe", "information", "I", "42"]
    prefixes = [("", ""), ("    ", ""), ("  ", "  "), ("> ", "> "), (">> ", ">> "), ("- ", "  "), ("> 1. ", ">    ")]
    for _ in range(20):
        width, line_ending = rng.randint(50, 80), rng.choice(["\n", "\r\n"])
        texts = [" ".join(["The", *rng.choices(words, k=rng.randint(20, 60))]) for _ in range(4)]
        indents = rng.choices(prefixes, k=len(texts))
        paragraphs = (
            textwrap.fill(text, width, initial_indent=first, subsequent_indent=rest)
            for text, (first, rest) in zip(texts, indents, strict=True)
        )
        source = "\n\n".join(paragraphs).replace("\n", line_ending)
        assert list_texts(source, "paragraphs") == texts
        assert translate_content(source.encode(), "paragraphs", keep_words) == source.encode()
        target = translate_content(
            source, "paragraphs", lambda segment: segment._replace(text=f"{segment.text} end" * 2)
        )
        assert list_texts(target, "paragraphs") == [f"{text} end" * 2 for text in texts]
        for paragraph, (first, rest) in zip(target.split(line_ending * 2), indents, strict=True):
            first_line, *other_lines = lines = paragraph.split(line_ending)
            assert first_line.startswith(f"{first}The") and all(line.startswith(rest) for line in other_lines)
            assert max(map(len, lines)) <= width


def test_paragraphs_joins_and_wraps_scripts_without_spaces():
    source = "日本語の文章です。" * 3 + "日本\n語の文章です。"
    assert list_texts(source, "paragraphs") == ["日本語の文章です。" * 4]
    lines = translate_content(source, "paragraphs", replace_text("这是一个句子。" * 20)).split("\n")
    assert "".join(lines) == "这是一个句子。" * 20
    assert all(get_display_width(line) <= 58 and line[0] != "。" for line in lines)


def test_paragraphs_does_not_wrap_text_that_was_not_wrapped():
    assert translate_content("One.\n\nTwo.", "paragraphs", replace_text("word " * 30 + "end.")).count("\n") == 2


@pytest.mark.parametrize("unit", ["one two three\n", "One.\n\n", "> ", " ", "a", "語"])
def test_paragraphs_takes_linear_time(unit):
    assert_linear_time(lambda count: f"a b\nc {unit * count}d\ne", "paragraphs", count=1000)
