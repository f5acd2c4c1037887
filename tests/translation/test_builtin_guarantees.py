"""Real sentences through the built-in models. Each pattern is required by a guarantee, whatever the weights are."""

import re
from functools import cache

import pytest

from reordernat import Translator

load_translator = cache(Translator.load)
_NOT_DE, _NOT_EN = (
    r"(?i)\b(nicht|nie|kein|ohne|außer|sei denn)",
    r"(?i)n't|\b(not?|never|cannot|unless|except|without)\b",
)

# An English source with a pattern for its translation, then the same for German.
CASES = [
    (
        "Hello [dear friend], you have mail.",
        r"^[^][\d]*\[[^][\d]+\][^][\d]*$",
        "Hallo [lieber Freund], du hast Post.",
        None,
    ),
    ("[music]", r"^\[[^][\d]+\]$", "[Musik]", None),
    ("The town is old [1].", r"\[1\]", "Die Stadt ist alt [1].", None),
    ("Hello, [X8X]!", r"\[X8X\]", "Hallo, [X8X]!", None),
    ("Copy %1 to %2.", r"(?=.*%1)(?=.*%2)", "Kopiere %1 nach %2.", None),
    ("%Y-%m-%d %H:%M", r"^%Y-%m-%d %H:%M$", "Heute ist der %d.%m.%Y", r"%d\.%m\.%Y"),
    ("Set $HOME to your folder.", r"\$HOME", "Setze $HOME auf deinen Ordner.", None),
    ("Use the --force option.", r"--force", "Nutze die Option --force.", None),
    ("Open main.c and index.php now.", r"(?=.*main\.c)(?=.*index\.php)", "Öffne jetzt main.c und index.php.", None),
    ("First line\\nSecond line", r"\w\\n\w", "Erste Zeile\\nZweite Zeile", None),
    ("I :heart: you.", r":heart:", "Ich :heart: dich.", None),
    ("a) Close the window", r"^a\) ", "a) Schließ das Fenster", None),
    ("_Open", r"^[^_]*_\w[^_]*$", "Ö_ffnen", None),
    ("cannot open '%s'", r"'%s'", "kann '%s' nicht öffnen", None),
    ("Select the file(s) to delete.", r"^[^()]*\w\(s\)[^()]*$", "Wähle die Datei(en) aus.", r"^[^()]*\w\(en\)[^()]*$"),
    (
        'He said "good morning" to me.',
        r"^[^\"]*„[^\"]+“[^\"]*$",
        "Er sagte „guten Morgen“ zu mir.",
        r"^[^\"„]*“[^\"]+”[^\"]*$",
    ),
    ("She is twenty-three years old.", r"\b23\b", "Sie ist dreiundzwanzig Jahre alt.", None),
    ("The train leaves at 7:30 pm.", r"\b19:30", "Der Zug fährt um 19.30 Uhr.", r"\b19:30(?! [ap]\.?m)"),
    (
        "The screen is 15 inches wide.",
        r"(?i)(?=.*15)(?=.*zoll)",
        "Der Schirm ist 15 Zoll breit.",
        r"(?=.*15)(?=.*inch)",
    ),
    (
        "Profit fell to £1.2 billion.",
        r"(?=.*£1,2)(?=.*(Milliard|Mrd))",
        "Es kostet 1,2 Billionen.",
        r"(?=.*1\.2)(?=.*trillion)",
    ),
    ("Python 3.12 is old.", r"3\.12", "Öffne 192.168.100.200 im Browser.", r"192\.168\.100\.200"),
    ("Water boils at 99.9 degrees.", r"99,9", "Wasser kocht bei 99,9 Grad.", r"99\.9"),
    ("Never share your password or PIN with anyone.", _NOT_DE, "Gib dein Passwort niemals weiter.", _NOT_EN),
    ("Don´t open the door.", _NOT_DE, "Öffne die Tür nicht.", _NOT_EN),
    ("Entry is free unless you come late.", _NOT_DE, "Es ist frei, es sei denn, du kommst spät.", _NOT_EN),
    ("Ms. Green is here.", r"\bGreen\b", "Frau Grün ist hier.", r"\bGrün\b"),
]


@pytest.mark.parametrize(
    ("name", "source", "pattern"),
    [
        case
        for english, english_pattern, german, german_pattern in CASES
        for case in (("en-de", english, english_pattern), ("de-en", german, german_pattern or english_pattern))
    ],
)
def test_translation_keeps_facts(name, source, pattern):
    target = load_translator(name).translate(source)
    assert re.search(pattern, target) and not re.search(r"  | \.$", target), target


def test_abbreviated_scale_word_leaves_no_full_stop():
    assert re.search(r"million(?!\.\s)", load_translator("de-en").translate("Das kostet 2,5 Mio. Euro im Jahr."))


@pytest.mark.parametrize(
    ("name", "source"), [("en-de", "\u200eThis is im\u00adportant."), ("de-en", "\u200eDas ist wich\u00adtig.")]
)
def test_invisible_characters_do_not_change_translation(name, source):
    translator = load_translator(name)
    assert translator.translate(source) == "\u200e" + translator.translate(source[1:].replace("\u00ad", ""))
