"""The structure of a document survives each built-in model, whatever words the model chooses."""

import re
from functools import cache

import pytest

from reordernat import Translator

CUE = "1\n00:00:00.000 --> 00:00:01.900\n{}\n\n"
TEMPLATES = {
    "html": "<p>{}</p>",
    "srt": CUE,
    "vtt": f"WEBVTT\n\n{CUE}",
    "po": 'msgid "{}"\nmsgstr ""\n',
}
CASES = [
    # The format, a pattern for the output, and the source in English and in German.
    ("html", r"10<sup>6</sup>", "There are 10<sup>6</sup> cells.", "Es gibt 10<sup>6</sup> Zellen."),
    ("html", r"H<sub>2</sub>O", "Water is H<sub>2</sub>O and wet.", "Wasser ist H<sub>2</sub>O und nass."),
    ("html", r"\.<sup>\[1\]</sup> \w", "It is old.<sup>[1]</sup> We left.", "Es ist alt.<sup>[1]</sup> Wir gingen."),
    ("html", r"<tt>make all</tt>", "Run <tt>make all</tt> first.", "Starte zuerst <tt>make all</tt>."),
    ("html", r"<%= a\.b %>", "Hello <%= a.b %>, you have mail.", "Hallo <%= a.b %>, du hast Post."),
    ("html", r"<ins>15</ins>", "Now <del>20</del><ins>15</ins> each.", "Jetzt je <del>20</del><ins>15</ins>."),
    ("html", r"<b>\w[^<]*</b>", "I <b>do</b> not know.", "Ich weiß es <b>ja</b> nicht."),
    ("html", r"\w<a>¶</a></p>", "The old house<a>¶</a>", "Das alte Haus<a>¶</a>"),
    ("html", r"<b>-D</b>", "<b>-D</b>, <b>--dir</b> sets a path", "<b>-D</b>, <b>--dir</b> setzt einen Pfad"),
    ("srt", r"\n\[[^\]\d]+\]\n", "[music]", "[Musik]"),
    ("srt", r"b1\}[^{]+\{\\b0", r"She has {\b1}bought{\b0} a car.", r"Sie hat ein Auto {\b1}gekauft{\b0}."),
    ("srt", r"\S\\N\S", r"The dog is here\Nand the cat there.", r"Der Hund ist hier\Nund die Katze dort."),
    ("srt", r"\nTOM: .*\nEVA: ", "TOM: Where is it\nEVA: I sold it", "TOM: Wo ist es\nEVA: Ich habe es verkauft"),
    ("vtt", r"400>.*800>", "She has <00:00.400>bought <00:00.800>a car.", "Sie hat <00:00.400>es <00:00.800>gekauft."),
    ("po", r"msgstr .*:ref:`setup`", "See :ref:`setup` for more.", "Mehr steht unter :ref:`setup`."),
    ("po", r"msgstr .*I<[^<>]+>", "Delete the I<file>.", "Lösche die I<Datei>."),
    ("po", r"msgstr .*\[1m.+\[0m", r"\033[1mError\033[0m: no file", r"\033[1mFehler\033[0m: keine Datei"),
]


@cache
def load_translator(name):
    return Translator.load(name)


@pytest.mark.parametrize(("format", "pattern", "english", "german"), CASES)
def test_builtin_models_keep_markup(format, pattern, english, german):
    for name, source in (("en-de", english), ("de-en", german)):
        assert re.search(pattern, load_translator(name).translate(TEMPLATES[format].format(source), format=format))
