from dataclasses import replace

import pytest
from fakes import create_fake_translator

from reordernat.text.lexicon import Lexicon

LEXICON = Lexicon(
    frozenset("we see the in meet now island green Germany Boston U.N. U.S. ich sehe den bei".split()),  # noqa: SIM905
    {"island": "Insel inse", "Boston": "Boston bost"},
)


def translate_with_replacements(source, replacements, source_lang="en", target_lang="de"):
    """Translate with a model that copies each word, unless `replacements` has other words for it, or none."""

    def map_words(words):
        return [(index, text) for index, word in enumerate(words) for text in replacements.get(word, word).split()]

    translator = create_fake_translator(map_words, source_lang=source_lang, target_lang=target_lang)[0]
    translator._model = replace(translator._model, lexicon=LEXICON)
    return translator.translate(source)


@pytest.mark.parametrize(
    ("source", "replacements", "expected"),
    [
        ("we meet in Esitjeni now", {"Esitjeni": "Esititi"}, "we meet in Esitjeni now"),
        ("we meet in Esitjeni now", {"Esitjeni": ""}, "we meet in Esitjeni now"),
        ("we meet in Boston now", {"Boston": "Bastel"}, "we meet in Boston now"),
        ("we meet in the U.K. now", {"U.K.": "USA"}, "we meet in the U.K. now"),
        ("we meet the U.N. now", {"U.N.": "USA"}, "we meet the U.N. now"),
        ("we meet the U.N. now", {"U.N.": "Weltgemeinschaft"}, "we meet the Weltgemeinschaft now"),
        ("we meet in the U.S. now", {"U.S.": "USA"}, "we meet in the USA now"),
        ("we always meet Ms. Green", {"Green": "Grün"}, "we always meet Ms. Green"),
        ("we meet in Germany now", {"Germany": "Deutschland"}, "we meet in Deutschland now"),
        ("we meet in Lithuania now", {"Lithuania": "Litauen"}, "we meet in Litauen now"),
        ("Superstitious we meet now", {"Superstitious": "Abergläubisch"}, "Abergläubisch we meet now"),
        ("we see the island now", {"island": ""}, "we see the Insel now"),
        ("we see the island now", {"island": "", "the": "Hauptinsel"}, "we see Hauptinsel now"),
        ("we see the island now", {"island": "Eiland"}, "we see the Eiland now"),
    ],
)
def test_names_and_content_words_are_kept(source, replacements, expected):
    assert translate_with_replacements(source, replacements) == expected


@pytest.mark.parametrize(
    ("source", "replacements", "expected"),
    [
        ("ich bin bei Esitjeni hier", {"Esitjeni": "Esititi"}, "ich bin bei Esitjeni hier"),
        ("ich sehe den Italiener hier", {"Italiener": "Italian"}, "ich sehe den Italian hier"),
        ("ich sehe Herrn Koch hier", {"Koch": "cook"}, "ich sehe Herrn Koch hier"),
        ("ich sehe ihn nie hier", {"nie": ""}, "ich sehe ihn never hier"),
        ("das ist nicht machbar hier", {"nicht": "", "machbar": "impossible"}, "das ist impossible hier"),
    ],
)
def test_german_names_and_negations_are_kept(source, replacements, expected):
    assert translate_with_replacements(source, replacements, "de", "en") == expected


@pytest.mark.parametrize(
    ("source", "replacements", "expected"),
    [
        ("we never see the dog", {"never": ""}, "we nie see the dog"),
        ("we don't see the dog", {"don't": "tun"}, "we tun see nicht the dog"),
        ("we do not see any dog", {"not": "", "any": "keinen"}, "we do see keinen dog"),
        ("we can't go and won't stay", {"can't": "können", "won't": "nicht"}, "we können go nicht and nicht stay"),
        ("we go unless it rains", {"unless": "wenn"}, "we go außer wenn it rains"),
        ("it is old , isn't it?", {"isn't": "gell"}, "it is old , gell it?"),
    ],
)
def test_english_negations_are_kept(source, replacements, expected):
    assert translate_with_replacements(source, replacements) == expected
