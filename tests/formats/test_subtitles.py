import pytest
from fakes import REVERSING_TRANSLATOR, UPPERCASE_TRANSLATOR, WordTranslator
from sample_documents import SRT, VTT

from reordernat import InputError


def test_srt_sentence_is_translated_whole_across_cues():
    expected = SRT.replace("this runs\r\nover", "CUES. <b>TWO</b>\r\nOVER").replace("<b>two</b> cues.", "RUNS THIS")
    expected = expected.replace("who?", "WHO?").replace("me now\r\n1999", "1999\r\nNOW ME")
    assert REVERSING_TRANSLATOR.translate(SRT, "srt") == expected


def test_vtt_escapes_translation_and_keeps_voice_tag():
    expected = VTT.replace("a &lt;b&gt; <c.x>c</c> d.", "D. <c.x>C</c> &lt;B&gt; A")
    assert REVERSING_TRANSLATOR.translate(VTT, "vtt") == expected


def test_srt_lines_are_translated_separately_if_one_would_be_empty():
    first_word_translator = WordTranslator(lambda words: [(0, words[0].upper())])
    expected = SRT.replace("this runs\r\nover", "THIS\r\nOVER").replace("<b>two</b> cues.", "<b>TWO</b>")
    expected = expected.replace("who?", "WHO?").replace("me now", "ME")
    assert first_word_translator.translate(SRT, "srt") == expected


def test_srt_tag_is_reopened_on_each_line():
    timing = "1\n00:00:01,000 --> 00:00:02,000\n"
    assert REVERSING_TRANSLATOR.translate(f"{timing}a b c\nd <i>e f g h</i> i", "srt") == (
        f"{timing}I <i>H G</i>\n<i>F E</i> D C B A"
    )


def test_srt_names_character_outside_encoding():
    with pytest.raises(InputError, match="encoding='latin-1' cannot represent 'ł'"):
        WordTranslator(lambda words: [(0, "ł")]).translate(SRT.encode(), "srt", encoding="latin-1")


@pytest.mark.parametrize(
    ("format", "source", "message"),
    [
        ("srt", SRT.replace("00:00:02,100 -->", "00:00:02,1x0 -->"), "line 7"),
        ("srt", "just text\n", "line 1"),
        ("vtt", SRT, "WEBVTT"),
        ("srt", SRT.replace("00:00:02,100 -->", "00:00:02,100"), "line 7"),
    ],
)
def test_subtitles_reject_invalid_document(format, source, message):
    with pytest.raises(InputError, match=message):
        REVERSING_TRANSLATOR.translate(source, format)


def build_file(format, cues):
    mark = "," if format == "srt" else "."
    blocks = (
        f"{index + 1}\n00:00:0{index}{mark}000 --> 00:00:0{index}{mark}900\n{cue}\n\n" for index, cue in enumerate(cues)
    )
    return "WEBVTT\n\n" * (format == "vtt") + "".join(blocks)


@pytest.mark.parametrize(
    ("format", "cues", "expected"),
    [
        ("srt", ["MAN: a b\nOLD MAN #2 (V.O.): c d"], ["MAN: B A\nOLD MAN #2 (V.O.): D C"]),
        ("srt", ["a b\nJürgen: c"], ["B A\nC JÜRGEN:"]),
        ("srt", ["ÄRZTIN: ich wollte--", "sei still"], ["ÄRZTIN: WOLLTE ICH--", "STILL SEI"]),
        ("srt", ["a b—", "c d…", "e f"], ["B A—", "D… C", "F E"]),
        ("srt", ["The old house", "Be quiet"], ["HOUSE OLD THE", "QUIET BE"]),
        ("srt", ["EXIT ONLY", "go away"], ["ONLY EXIT", "AWAY GO"]),
        ("srt", ["ich sehe ein", "Auto hier"], ["HIER AUTO EIN", "SEHE ICH"]),
        ("srt", ["a b", "[c d]", "(e f)"], ["B A", "D] [C", "F) (E"]),
        ("srt", ["♪ a b ♪", "- <i>c d</i>\n<i>- e f</i>"], ["♪ B A ♪", "- <i>D C</i>\n<i>- F E</i>"]),
        ("srt", [r"a {\b1}b c{\b0} d"], [r"D {\b1}C B{\b0} A"]),
        ("srt", [r"a {\c&HFF&}b {\r}c"], [r"{\c&HFF&}C {\r}B A"]),
        ("srt", [r"a b\Nc d<br>e f"], [r"F E\ND C<br>B A"]),
        ("srt", ["a <i>b", "c d"], ["D <i>C", "B A"]),
        ("srt", ["a b.\n\nc d.", "10:30 -> e"], ["B. A\n\nD. C", "E -> 10:30"]),
        ("vtt", ["a <00:00.400>b <00:00.800>c", "d e f"], ["F <00:00.400>E <00:00.800>D", "C B A"]),
        ("vtt", ["<v A>a b</v> <v.loud B>c d</v>"], ["<v A>B A</v> <v.loud B>D C</v>"]),
        ("vtt", ["a <ruby>b<rt>c</rt></ruby> d"], ["D <ruby>B<rt>c</rt></ruby> A"]),
        ("vtt", ["a &#" + "1" * 5000 + ";"], ["\ufffd A"]),
        (
            "vtt",
            [" \na<00:00.500><c> b</c>", "a b\n ", "a b\nc<00:02.500><c> d</c>"],
            [" \nD<00:00.500><c> C</c>", "D C\n ", "D C\nB<00:02.500><c> A</c>"],
        ),
    ],
)
def test_subtitles_keep_speakers_sentences_and_tag_order(format, cues, expected):
    assert REVERSING_TRANSLATOR.translate(build_file(format, cues), format) == build_file(format, expected)


@pytest.mark.parametrize(
    ("cue", "expected"),
    [
        ("w w w w", "{0} {0}\n{0} {0}"),
        ("w w w.\nw", "{0} {0}\n{0}. {0}"),
        ("- <i>w w w w</i>\n- w", "- <i>{0} {0}\n{0} {0}</i>\n- {0}"),
        ("w w w w" + " " * 40, "{0} {0} {0} {0}" + " " * 40),
    ],
)
def test_subtitles_stay_within_line_width_if_source_does(cue, expected):
    word = "Wortwortwortwort"
    translator = WordTranslator(lambda words: [(index, text.replace("w", word)) for index, text in enumerate(words)])
    assert translator.translate(build_file("srt", [cue]), "srt") == build_file("srt", [expected.format(word)])


@pytest.mark.parametrize(
    ("format", "template"),
    [
        ("srt", "1\n00:00:01 --> 00:00:02\n{}\n\n2\n"),
        ("srt", "1\r\r\n00:00:01,000 --> 00:00:02,000\r\r\n{}\r\r\n\x1a"),
        ("srt", "1\n00:00:01,000 --> 00:00:02,000\n{}\x1a"),
        ("vtt", "WEBVTT\r\r00:01.000 --> 00:02.000\r{}\r\n"),
    ],
)
def test_subtitles_accept_files_that_players_accept(format, template):
    assert REVERSING_TRANSLATOR.translate(template.format("a b"), format) == template.format("B A")


def test_vtt_header_gets_target_language():
    source = "WEBVTT\nLanguage: en\n\nNOTE\nLanguage: en\n"
    assert UPPERCASE_TRANSLATOR.translate(source, "vtt") == source.replace("en", "de", 1)


def test_srt_in_legacy_encoding_gets_ascii_quotes():
    output = WordTranslator(lambda words: [(0, "„é…“")]).translate(
        build_file("srt", ["a"]).encode(), "srt", encoding="latin-1"
    )
    assert output == build_file("srt", ['"é..."']).encode("latin-1")
