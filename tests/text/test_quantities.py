import pytest

from reordernat.text.placeholders import PlaceholderDetector
from reordernat.text.segmentation import SentenceSegmenter


def substitute_placeholders(line, source_lang, target_lang):
    segmenter = SentenceSegmenter(source_lang, target_lang, PlaceholderDetector(), {"About", "Add"}.__contains__)
    return "".join(span.substitute_placeholders() for span in segmenter.split_line(line))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Pay 1,250.5 or -$1,000.", "Pay 1.250,5 or -$1.000."),
        (
            "About 3.5 people boil it at 99.9 degrees 1.5-2.5 times.",
            "About 3,5 people boil it at 99,9 degrees 1,5-2,5 times.",
        ),
        ("In Germany 2.5 million pay it.", "In Germany 2,5 million pay it."),
        ("She is twenty-three, not two hundred and five.", "She is 23, not 205."),
        ("It was nineteen eighty-four.", "It was 1984."),
        ("Between two hundred and five hundred.", "Between two hundred and five hundred."),
        ("Come at 7:30 pm, 12 a.m. or seven p.m.", "Come at 19:30 Uhr, 0:00 Uhr or 19:00 Uhr."),
        ("Open 9 to 5 P.M. Monday or 11am-1pm.", "Open 9:00 to 17:00 Uhr Monday or 11:00 Uhr-13:00 Uhr."),
        ("Open 7-9 pm.", "Open 19:00-21:00 Uhr."),
    ],
)
def test_english_quantities_take_german_form(line, expected):
    assert substitute_placeholders(line, "en", "de") == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Es stieg um 3,5 auf 1.250,5 Euro.", "Es stieg um 3.5 auf 1,250.5 Euro."),
        ("Sie ist dreiundzwanzig.", "Sie ist 23."),
        ("Zwischen drei und zwanzig.", "Zwischen drei und zwanzig."),
        ("Von 9 bis 17.30 Uhr, oder um halb acht.", "Von 9:00 bis 17:30, oder um 7:30."),
    ],
)
def test_german_quantities_take_english_form(line, expected):
    assert substitute_placeholders(line, "de", "en") == expected


@pytest.mark.parametrize(
    ("line", "source_lang", "target_lang"),
    [
        ("Python 3.12 is old, and so are iOS 17.2 and Ubuntu 20.04, 22.04 or 24.04.", "en", "de"),
        ("2.1 Getting help", "en", "de"),
        ("See section 4.2 from 9.30 to 17.45.", "en", "de"),
        ("Take 1.2.3, 1,2 or 01.02.", "en", "de"),
        ("Run `sleep 7 pm twenty-three`.", "en", "de"),
        ("Öffne 192.168.100.200 in Version 1.100.", "de", "en"),
        ("Pay 1,250.5 at 7 pm.", "en", None),
        ("Pay 1,250.5 at 7 pm.", "en", "art"),
    ],
)
def test_labels_and_unknown_conventions_are_unchanged(line, source_lang, target_lang):
    assert substitute_placeholders(line, source_lang, target_lang) == line
