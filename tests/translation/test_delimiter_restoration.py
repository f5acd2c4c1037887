import re
from collections import Counter

import pytest
from fakes import copy_words, create_erratic_translator, create_fake_translator, uppercase_words
from properties import concatenate_samples, for_all
from stored_models import STORED_MODELS, load_stored_model

COPYING_TRANSLATOR = create_fake_translator(copy_words)[0]
ERRATIC_TRANSLATOR = create_erratic_translator()
PARTS = [
    *(" the cat", " sees", " the dog", ",", " . The", " 12", " {0}", " 🎉"),
    *(" (the king)", " [the (old) fox]", ' "the owl helps"', " (4)", " {the pig}", ' ("the queen")'),
]


def is_balanced(text):
    marks = re.sub(r"[^][(){}„“]", "", text)
    while (shorter := re.sub(r"\(\)|\[\]|\{\}|„“", "", marks)) != marks:
        marks = shorter
    return not marks


@pytest.mark.parametrize(
    ("source", "target_lang", "expected"),
    [
        ("He said \"the 'old' dog\" to the boys' cat.", "de", "He said „the ‚old‘ dog“ to the boys' cat."),
        ("Er sagte „der ‚alte‘ Hund“ und »nein«.", "en", "Er sagte “der ‘alte’ Hund” und “nein”."),
        ('He said "no" twice.', "fr-CH", "He said «no» twice."),
        ('He said “no” and "yes".', None, 'He said “no” and "yes".'),
        ('"It rains. We stay," he said.', "de", "„It rains. We stay,“ he said."),
        ('He said: "It rains.', "de", "He said: „It rains."),
        ('we open \'%s\' with mode="a b" or "main.c"', "de", 'we open \'%s\' with mode="a b" or "main.c"'),
        ("The 15\" screen of the '90s.", "de", "The 15\" screen of the '90s."),
        ("The dog { the cat :) are [here.", "de", "The dog { the cat :) are [here."),
    ],
)
def test_quotation_marks_take_target_form_except_around_code(source, target_lang, expected):
    assert create_fake_translator(copy_words, target_lang=target_lang)[0].translate(source) == expected


def test_model_reads_parentheses_and_straight_quotes_and_nothing_invisible():
    translator, runtime = create_fake_translator()
    source = "\u200ethe [big] c\u00adat «sees» the \u200bdog(s)"
    assert translator.translate(source) == "\u200eTHE [BIG] CAT „SEES“ THE DOG(s)"
    assert runtime.batches == [['the (big) cat "sees" the dog']]


def test_pair_that_model_omits_goes_around_its_words():
    def reverse_without_brackets(words):
        return [(index, word.strip("()")) for index, word in uppercase_words(words)][::-1]

    translator = create_fake_translator(reverse_without_brackets)[0]
    assert translator.translate("the cat [sees the dog] today") == "TODAY [DOG THE SEES] CAT THE"


@pytest.mark.parametrize("name", [*STORED_MODELS, "erratic"])
def test_delimiters_are_balanced_and_no_digit_or_symbol_is_generated(name):
    translator = ERRATIC_TRANSLATOR if name == "erratic" else load_stored_model(name)
    quotes = "„“" if name == "erratic" else "“”"

    @for_all(concatenate_samples(PARTS, 8), max_examples=200 if name == "erratic" else 25)
    def check(source):
        target = translator.translate(source).translate(str.maketrans(quotes, "„“"))
        assert is_balanced(target) and not re.search(r"\(\)|\[\]|„“", target), target
        source_counts, target_counts = (
            Counter(re.findall(r'[][(){}"$%\d]', re.sub("[„“]", '"', text))) for text in (source, target)
        )
        assert target_counts == source_counts, target

    check()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("_Open", "_OPEN"),
        ("Save &as...", "SAVE &AS..."),
        ("E_xit the file(s)", "_EXIT THE FILE(s)"),
        ("R&D uses user_name & _init.", "R&D USES user_name & _init."),
    ],
)
def test_affixes_go_on_translation_of_their_word(source, expected):
    assert create_fake_translator()[0].translate(source) == expected


def test_access_key_is_kept_on_glossary_term():
    translator = create_fake_translator()[0]
    assert translator.translate(["O&pen", "_Open it"], glossary={"open": "Öffnen"}) == ["&Öffnen", "_Öffnen IT"]


@pytest.mark.parametrize("separator", ["\\n", " | ", "{% else %}", " <% end %> ", "{{#if a}}"])
def test_no_word_crosses_separator(separator):
    translator = create_fake_translator(lambda words: uppercase_words(words)[::-1])[0]
    assert translator.translate(f"the cat{separator}a dog") == f"CAT THE{separator}DOG A"


def test_any_text_is_explained_consistently():
    parts = [
        *"()[]\"'„“&_ |\u00ad\u200e\u2068",
        "\\n",
        "(s)",
        " cat",
        "Dog",
        " two",
        " 5",
        " pm",
        " inches",
        ". ",
        "%s",
    ]

    @for_all(concatenate_samples(parts), max_examples=500)
    def check(source):
        translation = ERRATIC_TRANSLATOR.explain(source, glossary={"dog": "Hund"})
        assert bool(translation.text.strip()) == bool(source.strip())
        assert "".join(link.target.text for link in translation.links) == "".join(translation.text.split())
        assert all(translation.text.count(mark) == source.count(mark) for mark in ("(", ")", "[", "]", "&", "_", "|"))

    check()
