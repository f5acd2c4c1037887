import re
from html.parser import HTMLParser
from itertools import combinations

import pytest
from fakes import WordTranslator, create_fake_translator, reverse_words
from hypothesis import strategies
from properties import for_all
from stored_models import STORED_MODELS, TOY_SOURCES, load_stored_model

from reordernat import Translator
from reordernat.translation.tag_projection import AlignmentIndex, select_target_words

FRAGMENTS = strategies.recursive(
    strategies.sampled_from(["word ", "w", " two words ", "<!--c-->", "<img>", "<code>x</code>"]),
    lambda children: strategies.builds(
        lambda name, parts: f"<{name}>{''.join(parts)}</{name}>" if name else "".join(parts),
        strategies.sampled_from(["b", "i", "u", ""]),
        strategies.lists(children, max_size=5),
    ),
)


def parse_html(source):
    """Return the sorted tags and comments of a fragment, which must be well nested, and its text."""
    tags, texts, stack = [], [], []

    class Parser(HTMLParser):
        def handle_starttag(self, tag, attrs):
            tags.append(tag)
            stack.extend([tag] * (tag != "img"))

        def handle_endtag(self, tag):
            assert stack.pop() == tag

        def handle_comment(self, data):
            tags.append(data)

        def handle_data(self, data):
            texts.append(data)

    Parser().feed(source)
    assert not stack
    return sorted(tags), "".join(texts)


@pytest.mark.parametrize(
    ("sources", "excluded", "expected"),
    [
        ("01102", (), range(1, 3)),
        ("1-101", (), range(5)),
        ("10011", (), range(3, 5)),
        ("1111", {1}, range(2, 4)),
        ("02", (), range(0)),
    ],
)
def test_select_target_words_returns_best_run(sources, excluded, expected):
    alignment = AlignmentIndex([None if source == "-" else range(int(source), int(source) + 1) for source in sources])
    assert select_target_words(alignment, range(1, 2), range(len(sources)), excluded) == expected


@for_all(FRAGMENTS, strategies.randoms(use_true_random=True), max_examples=600)
def test_project_tags_keeps_each_tag_once_and_empties_no_element(source, rng):
    def shuffle_words(words):
        """Also drop some plain words."""
        kept = [
            (index, word) for index, word in enumerate(words) if not index or not word.isalpha() or rng.random() < 0.7
        ]
        return [(index, word + "Z") for index, word in rng.sample(kept, len(kept))]

    output = WordTranslator(shuffle_words).translate(source, "html")
    assert parse_html(output)[0] == parse_html(source)[0]
    assert count_empty_elements(output) == count_empty_elements(source)


def count_empty_elements(fragment):
    fragment, total = fragment.replace("<!--c-->", ""), 0
    while (result := re.subn(r"<(\w)>\s*</\1>", "", fragment))[1]:
        fragment, total = result[0], total + result[1]
    return total


@pytest.mark.parametrize(
    ("source", "words", "expected"),
    [
        ("<b>door</b> handle broke", [(1, "Türklinke"), (2, "brach")], "<b>Türklinke</b> brach"),
        ("<b>W</b>ater runs", [(0, "Wasser"), (1, "läuft")], "<b>W</b>asser läuft"),
        ("two <a>dog</a>s", [(0, "zwei"), (1, "Hunde")], "zwei <a>Hund</a>e"),
        ("is 1<b>0</b>0", [(1, "100"), (0, "ist")], "1<b>0</b>0 ist"),
        ("<i>a b c</i> <b>d</b>", [(0, "A"), (3, "D"), (1, "B"), (2, "C")], "A <b>D</b> <i>B C</i>"),
        ("<i>a b <b>c</b></i> d e", [(0, "A"), (1, "B"), (3, "D"), (4, "E"), (2, "C")], "<i>A B D E <b>C</b></i>"),
        ("a <!--1-->b <!--2-->c", [(0, "A"), (2, "C"), (1, "B")], "A <!--1-->C <!--2-->B"),
        ("I saw it.<sup>[1]</sup>", [(0, "Ich"), (2, "es"), (1, "sah.")], "Ich es sah.<sup>[1]</sup>"),
    ],
)
def test_project_tags_gives_each_element_its_own_text(source, words, expected):
    assert WordTranslator(lambda _: words).translate(source, "html") == expected


def test_element_that_keeps_only_punctuation_is_translated_separately():
    def replace_adverb(words):
        return [
            (index, "," if word == "please" and len(words) > 1 else word.upper()) for index, word in enumerate(words)
        ]

    assert WordTranslator(replace_adverb).translate("read <em>please</em> this", "html") == "READ <em>PLEASE</em> THIS"


def test_object_stays_inside_its_element():
    def move_second_word(words):
        return [(index, words[index].upper()) for index in ([0, 2, 3, 1] if len(words) == 4 else range(len(words)))]

    output = WordTranslator(move_second_word).translate("<a>see <code>x</code></a> for more", "html")
    assert output == "<a>SEE <code>x</code></a> FOR MORE"


def test_tag_inside_word_is_not_relocated_as_markdown():
    assert create_fake_translator(reverse_words)[0].translate("a b<br>" * 5 + "a b").count("<br>") == 5


def test_element_whose_words_are_dropped_is_translated_separately():
    def drop_adverb(words):
        return [(index, word.upper()) for index, word in enumerate(words) if word != "here" or len(words) == 1]

    assert WordTranslator(drop_adverb).translate("click <a><b>here</b> </a>now", "html") == (
        "CLICK <a><b>HERE</b></a> NOW"
    )


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("It is 10<sup>3</sup> times bigger.", "10<sup>3</sup>"),
        ("It costs $19<sup>99</sup> today.", "$19<sup>99</sup>"),
        ('See pages <a href="p1">1</a>,<a href="p2">2</a> for more.', '<a href="p2">2</a>'),
        ("He said <b>мы</b> <i>идем</i> today.", "<b>мы</b> <i>идем</i>"),
        ("Das Wasser ist H<sub>2</sub>O.", "H<sub>2</sub>O"),
        ("Es kostet <del>20</del><ins>15</ins> Euro.", "<ins>15</ins>"),
        ("Open www.example.org/<b>docs</b>/a.html now.", "www.example.org/<b>docs</b>/a.html"),
    ],
)
def test_tags_inside_placeholder_keep_their_characters(source, expected):
    translator, _ = create_fake_translator(reverse_words)
    assert expected in translator.translate(source, format="html")


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ([0, 1, 4, 5, 2, 3], "A E **B C**"),  # Its words are elsewhere.
        ([0, 5, 1, 4], "**A E**"),  # They were dropped, and two others are equally near.
        ([2, 0, 5, 1, 4, 3], "**B** A E C"),  # They are far apart.
    ],
)
def test_empty_markdown_delimiters_move_to_their_words(order, expected):
    translator, _ = create_fake_translator(lambda words: [(index, words[index].upper()) for index in order])
    assert translator.translate("a **b c** e") == expected


@pytest.mark.parametrize("name", STORED_MODELS)
@pytest.mark.parametrize(
    "delimiters",
    [("**", "**"), ("*", "*"), ("~~", "~~"), ("**~~", "~~**"), ("~~*", "*~~"), ("![", '](a_(1).png "A b")')],
)
def test_markdown_delimiters_stay_in_order_and_adjacent_to_words(name, delimiters):
    sources = [
        re.sub(r"^(\S+ )(\w+ \w+)", rf"\1{delimiters[0]}\2{delimiters[1]}", source) for source in TOY_SOURCES[:40]
    ]
    opening, closing = map(re.escape, delimiters)
    for target in load_stored_model(name).translate(sources):
        assert re.fullmatch(rf"([a-z., ]* )?{opening}([a-z.,]|[a-z.,][a-z., ]*[a-z.,]){closing}[a-z., ]*", target)


@pytest.mark.parametrize(("opening", "closing"), [("[", "](https://example.org)"), ("**[", "](a.html)**"), ("*", "*")])
def test_markdown_delimiters_enclose_word_with_builtin_model(opening, closing):
    sentences = ["He refused to help me today", "The word was not included in it", "We have new messages today"]
    sources = [
        " ".join([*words[:start], opening + " ".join(words[start:stop]) + closing, *words[stop:]]) + "."
        for words in map(str.split, sentences)
        for start, stop in combinations(range(len(words) + 1), 2)
    ]
    for target in Translator.load().translate(sources):
        assert re.search(r"\w", target.partition(opening)[2].rpartition(closing)[0]), target
