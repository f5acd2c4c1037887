"""The table of guarantees in docs/translating.md, with each kind of model."""

import random
import re
import unicodedata

import pytest
from fakes import create_fake_translator, reverse_words
from properties import concatenate_samples, for_all
from stored_models import STORED_MODELS, TOY_SOURCES, load_stored_model
from toy_language import LEXICON

PLACEHOLDERS = [
    *("https://example.org/a_(b)?x=1&y=2#z", "www.example.com/path", "first.last+tag@mail.example.org"),
    *("`rm -rf x. Then y`", "👨‍👩‍👧", "🇩🇪", "👍🏽", "1️⃣", "❤️"),
    *("%1$d", "%(name)s", "{0}", "{name}", "{{a.b}}", "{{ a }}"),
    *("Привет мир", "東京タワー", "مرحبا", "हिन्दी", "H2O", "snake_case", "@someone"),
    *("-17", "3½", "10⁶", "2/3", "12:45", "+49", "$8", "75%", "2024-01-31", "1,250.5"),
]
POSITIONAL_PLACEHOLDERS = ["%s", "%d", "%.2f", "{}", "{:>4}"]
OTHER_PARTS = [
    *" .,-()'’“\t\n\r\u2028\u00a0\u0301\ufffcßİﬁ…。",
    *("the", " cat", " SEES", " Dog", "  ", "<b>", "**", " *", "~~", " [", "](a.png)"),
]


@pytest.fixture(scope="module", params=[*STORED_MODELS, "pointer-without-placeholders"])
def any_translator(request):
    if request.param in STORED_MODELS:
        return load_stored_model(request.param)

    def translate_in_reverse(words):
        return [(index, LEXICON.get(word.lower(), "x")) for index, word in reverse_words(words) if word != "THE"]

    return create_fake_translator(translate_in_reverse, supports_placeholders=False, target_lang="art")[0]


def insert_at_random(sentences, placeholders, max_count):
    rng = random.Random(0)
    for sentence in sentences:
        words = sentence.split()
        for placeholder in rng.choices(placeholders, k=rng.choice((1, 2, 3, max_count))):
            words.insert(rng.randrange(len(words)), placeholder)
        yield " ".join(words)


def test_placeholders_and_numbers_are_copied_exactly_once(any_translator):
    sources = list(insert_at_random(TOY_SOURCES[:120], PLACEHOLDERS, 40))
    for source, target in zip(sources, any_translator.translate(sources), strict=True):
        assert list(map(target.count, PLACEHOLDERS)) == list(map(source.count, PLACEHOLDERS)), (source, target)
        assert sorted(re.findall(r"-?\d+", target)) == sorted(re.findall(r"-?\d+", source))


def test_positional_placeholders_keep_source_order(any_translator):
    pattern = "|".join(map(re.escape, POSITIONAL_PLACEHOLDERS))
    sources = list(insert_at_random(TOY_SOURCES[:80], POSITIONAL_PLACEHOLDERS, 30))
    for source, target in zip(sources, any_translator.translate(sources), strict=True):
        assert re.findall(pattern, target) == re.findall(pattern, source)


def test_placeholder_follows_reordering():
    assert load_stored_model().translate("the cat sees the {name} .") == "miro {name} vidas ."
    assert load_stored_model().translate("the big {0} sees the dog .") == "{0} grando bavu vidas ."


@for_all(concatenate_samples([*PLACEHOLDERS, *POSITIONAL_PLACEHOLDERS, *OTHER_PARTS]), max_examples=1000)
def test_explanation_is_consistent_for_any_text(source):
    translation, text = load_stored_model().explain(source), load_stored_model().translate(source)
    assert translation.text == text and text.count("\n") == source.count("\n")
    assert bool(text.strip()) == bool(source.strip())
    assert "".join(link.target.text for link in translation.links) == "".join(text.split())
    assert all(
        source[link.source.start : link.source.end] == link.source.text for link in translation.links if link.source
    )


@pytest.mark.parametrize(
    "text", ["...", " 🎉 ", "12 + 3 = 15", "\t", "—?!", "https://example.org/ {x}", "Привет, мир!"]
)
def test_text_without_words_is_unchanged(any_translator, text):
    assert any_translator.translate(text) == text


def test_line_is_never_emptied_or_split(any_translator):
    for target in any_translator.translate(["the", ".", "🎉", "猫", "\u200b", "a\u2028b", "▁", "<s>", "7" * 500]):
        assert target.strip() and "\n" not in target


def test_sentences_are_translated_separately_and_whitespace_is_kept(any_translator):
    layout = "  {} 🎉 {}\t{} 👍🏽\r\n"
    sources = ["the cat sees the dog .", "the fox helps the king .", "the owl calls the pig ."]
    targets = any_translator.translate(sources)
    assert len({*targets, *sources}) == 6
    assert any_translator.translate(layout.format(*sources)) == layout.format(*targets)


def test_long_sentence_is_translated_to_its_end(any_translator):
    source = " , ".join(["the small cat sees the dog"] * 20) + " , the queen washes the rabbit ."
    assert {"rajna", "kunik"} <= set(any_translator.translate(source).split())


def test_long_paragraph_is_translated_to_its_end():
    source = " ".join(TOY_SOURCES)
    translation = load_stored_model().explain(source)
    assert translation.links[-2].source.start > len(source) - 80
    assert translation.text.count(".") == pytest.approx(source.count("."), rel=0.05)


@pytest.mark.parametrize("name", ["Łódź", "Nguye\u0302\u0303n"])
def test_word_with_unknown_letter_is_copied(name):
    expected = unicodedata.normalize("NFC", f"miro {name} vidas .")
    assert load_stored_model().translate(f"the cat sees the {name} .") == expected


def test_single_word_gives_single_word():
    words = ["cat", "dog", "river", "queen", "sees", "helps", "green"]
    assert load_stored_model().translate(words) == [LEXICON[word] for word in words]


def test_single_word_is_never_repeated_or_dropped(any_translator):
    for target in any_translator.translate(list(LEXICON)):
        assert 0 < len(target.split()) == len(set(target.split()))


def test_casing_and_typography_are_normalized():
    translate = load_stored_model().translate
    expected = translate(TOY_SOURCES)
    assert translate([source.replace(" ", "\u00a0") for source in TOY_SOURCES]) == expected
    uppercase_pairs = zip(translate(map(str.upper, TOY_SOURCES)), expected, strict=True)
    assert sum(uppercase == target.upper() for uppercase, target in uppercase_pairs) > 0.9 * len(expected)
    assert translate("the cat SEES the dog .") == "miro bavu vidas ."
    assert translate("the Small Cat Sees the Dog .") == "miro eta bavu vidas ."
    title = "the Big Sîvüle çmâgü Sees Dog ."
    assert translate(unicodedata.normalize("NFD", title)) == translate(title)
    curly_source = unicodedata.normalize("NFD", "the cat’s “café” sees the dog .")
    assert translate(curly_source) == translate('the cat\'s "café" sees the dog .')


def test_glossary_term_appears_once_for_each_match(any_translator):
    glossary = {"cat": "Felis catus", "old dog": "senex", "river": "Rhein"}
    for source, target in zip(TOY_SOURCES, any_translator.translate(TOY_SOURCES, glossary=glossary), strict=True):
        assert list(map(target.count, glossary.values())) == list(map(source.count, glossary))
