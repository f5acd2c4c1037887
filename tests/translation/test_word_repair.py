import pytest
from fakes import create_fake_translator


def translate_with_lexicon(source, lexicon, source_lang="en", target_lang="de"):
    """Translate with a model that copies each word, unless `lexicon` has other words for it, or none."""

    def map_words(words):
        return [(index, text) for index, word in enumerate(words) for text in lexicon.get(word, word).split()]

    return create_fake_translator(map_words, source_lang=source_lang, target_lang=target_lang)[0].translate(source)


@pytest.mark.parametrize(
    ("source", "lexicon", "expected"),
    [
        ("it is 15 inches wide", {"inches": "Zentimeter"}, "it is 15 Zoll wide"),
        ("it is 15 inches wide", {"inches": ""}, "it is 15 Zoll wide"),
        ("it is in 15 metres now", {"metres": "Metern"}, "it is in 15 Metern now"),
        ("it goes 60 mph now", {"mph": "Kilometer"}, "it goes 60 mph now"),
        ("it has 5 dollars now", {"dollars": "Euro"}, "it has 5 Dollar now"),
        ("it has 5 percent now", {"percent": "%"}, "it has 5 Prozent now"),
        ("it has £2 billion now", {"billion": "Billionen Dollar"}, "it has £2 Milliarden now"),
        ("it has 5 bucks now", {"bucks": "Dollar"}, "it has 5 Dollar now"),
        ("it has fourteen dogs", {"fourteen": "vierzehn"}, "it has vierzehn dogs"),
        ("it has fourteen dogs", {"fourteen": "14"}, "it has 14 dogs"),
        ("it has fourteen dogs", {"fourteen": "vierzig"}, "it has 14 dogs"),
        ("it has fourteen dogs", {"fourteen": ""}, "it has 14 dogs"),
        ("it has three dogs", {"three": "zwei"}, "it has 3 dogs"),
        ("it has the two dogs", {"two": "beiden"}, "it has the beiden dogs"),
        ("it has some dogs", {"some": "5 manche"}, "it has manche dogs"),
    ],
)
def test_english_quantity_keeps_its_value(source, lexicon, expected):
    assert translate_with_lexicon(source, lexicon) == expected


@pytest.mark.parametrize(
    ("source", "lexicon", "expected"),
    [
        ("es hat 2 Billionen hier", {"Billionen": "billion"}, "es hat 2 trillion hier"),
        ("es hat 2 Mrd hier", {"Mrd": "million"}, "es hat 2 billion hier"),
        ("es ist in 5 Metern hier", {"Metern": "feet"}, "es ist in 5 meters hier"),
        ("es ist in 5 Metern hier", {"Metern": "metres"}, "es ist in 5 metres hier"),
        ("es hat vierzig Hunde", {"vierzig": "fourteen"}, "es hat 40 Hunde"),
        ("es kommt am einundzwanzigsten Tag", {"einundzwanzigsten": "first"}, "es kommt am 21st Tag"),
    ],
)
def test_german_quantity_keeps_its_value(source, lexicon, expected):
    assert translate_with_lexicon(source, lexicon, "de", "en") == expected
