"""Each parser takes linear time, on seeded repetitions of its own syntax. Only ratios of CPU time are compared."""

import random
import time
from contextlib import suppress

import pytest
from fakes import REVERSING_TRANSLATOR

from reordernat import Glossary, InputError
from reordernat.formats.base import FormatOptions
from reordernat.formats.registry import load_format

SMALL_SIZE, FACTOR = 1_000, 8
MAX_RATIO = 3 * FACTOR
"""Quadratic time would give FACTOR squared."""
NOISE_SECONDS = 0.002
TIMING = "1\n00:00:01.000 --> 00:00:02.000\n"
SUBTITLE_PARTS = [*"\n\r -1A<(.", "1:", "a ", "<i>", "</i>", "{\\", "\\N", "<v a>", "<00:01.500>", "<rt>", TIMING]
TABLE_PARTS = ["\n", "\r", '"', '""', ",", ";", "\t", " ", "a", "#", "en", "a,b\n", "a\tb\n"]
GRAMMARS = {
    # For each parser: templates with a gap, and the fragments that are repeated in it.
    "html": (
        ["a {} b", "<a {}>b", "<a title='{}'>", "<script>{}</script>", "<select><option>{}"],
        [
            *("<", ">", "a", " ", "=", '"', "/", "&", "&#1", "&nbsp;", "1.", "<b>", "</b>", "<p>", "<li>", "<div>"),
            *("<td>", "<!--", "<![CDATA[", "{{", "{%", "<%", "<?", "<svg>", "<x-y>", "<sup>1</sup>", "<a>b</a>"),
            *("<option>", "<meta "),
        ],
    ),
    "srt": ([TIMING + "{}", TIMING + "1: {}b", TIMING + "a.\n\n{}"], SUBTITLE_PARTS),
    "vtt": ([f"WEBVTT\n\n{TIMING}a{{}}b", "WEBVTT\n{}"], SUBTITLE_PARTS),
    "po": (
        ['msgid "a"\nmsgstr ""\n{}', '{}\nmsgid "a"\nmsgstr ""', '#, c-format, java-format\nmsgid "a{}b"\nmsgstr ""'],
        [
            *("\n", " ", "#. a\n", "#, a\n", '"a"\n', "\\n", "\\1", "%", "%(", "%|", "{", "'", ":a", "`", "B<", "a"),
            'msgid "b"\nmsgstr ""\n',
        ],
    ),
    "csv": (["a,b\n{}", '"{}",b'], TABLE_PARTS),
    "tsv": (["a\tb\n{}", '"{}"\tb'], TABLE_PARTS),
}


def parse(name, text, directory):
    if name in ("csv", "tsv"):
        (path := directory / f"terms.{name}").write_bytes(text.encode())
        Glossary.load(path)
    else:
        format = load_format(name)
        document = format.parse(text.encode(), FormatOptions("de", source_lang="en"))
        format.render(document, [segment._replace(text=segment.text.upper()) for segment in document.segments])


def measure_cpu_seconds(name, text, directory):
    start_time = time.process_time()
    with suppress(InputError):
        parse(name, text, directory)
    return time.process_time() - start_time


@pytest.mark.parametrize("name", GRAMMARS)
def test_parser_takes_linear_time(name, tmp_path):
    templates, parts = GRAMMARS[name]
    rng = random.Random(name)
    cases = [(template, part) for template in templates for part in parts]
    cases += [(rng.choice(templates), "".join(rng.choices(parts, k=rng.randint(2, 4)))) for _ in range(25)]

    def is_linear(template, unit):
        texts = (template.replace("{}", unit * (size // len(unit))) for size in (SMALL_SIZE, FACTOR * SMALL_SIZE))
        small_seconds, large_seconds = (measure_cpu_seconds(name, text, tmp_path) for text in texts)
        return large_seconds < MAX_RATIO * small_seconds + NOISE_SECONDS

    # A garbage collection can slow any one measurement, so a case fails only three times in a row.
    assert [case for case in cases if not any(is_linear(*case) for _ in range(3))] == []


@pytest.mark.parametrize(
    "unit", ["a <b>b <i>c</i></b> d ", "<b>a</b>b ", "<a>a <code>b</code></a> c<sup>[1]</sup>&nbsp;"]
)
def test_tag_projection_takes_linear_time(unit):
    def measure_translation_seconds(count):
        start_time = time.process_time()
        REVERSING_TRANSLATOR.translate(unit * count, "html")
        return time.process_time() - start_time

    assert any(
        measure_translation_seconds(FACTOR * 200) < MAX_RATIO * measure_translation_seconds(200) for _ in range(3)
    )
