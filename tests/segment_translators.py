"""Stand-in translators that work on segments, and helpers for the tests of formats."""

import gc
import random
import time

import fakes

from reordernat.formats.base import FormatOptions
from reordernat.formats.registry import load_format
from reordernat.translation.documents import translate_segments


def create_translator(map_words):
    """`map_words` is a word mapping, as in `fakes`."""
    return lambda segment: next(translate_segments(fakes.WordTranslator(map_words), [segment]))


uppercase_words = create_translator(fakes.uppercase_words)
reverse_words = create_translator(fakes.reverse_words)


def keep_words(segment):
    return segment


def replace_text(text):
    return lambda segment: segment._replace(text=text, inline_codes=())


def create_random_translator(seed, inserted_words):
    """Return a translator that shuffles and drops words, and inserts some of `inserted_words`."""
    rng = random.Random(seed)

    def translate_words(words):
        targets = [pair for pair in fakes.uppercase_words(words) if not pair[1].isalpha() or rng.random() < 0.9]
        targets += [
            (rng.randrange(len(words)), word) for word in ["NEW", *rng.sample(inserted_words, rng.randrange(3))]
        ]
        return rng.sample(targets, len(targets))

    return create_translator(translate_words)


def translate_content(content, format_name, translate_segment, **options):
    format = load_format(format_name)
    document = format.parse(content, FormatOptions(**{"target_lang": "de", **options}))
    return format.render(document, [translate_segment(segment) for segment in document.segments])


def list_texts(content, format_name, **options):
    document = load_format(format_name).parse(content, FormatOptions(**{"target_lang": "de", **options}))
    return [segment.text for segment in document.segments]


def assert_linear_time(create_content, format_name, count=200, **options):
    """Check that 8 times the input takes well under 64 times the CPU time, as a quadratic algorithm would."""

    def change_case(segment):
        return segment._replace(text=segment.text.swapcase())

    def measure_cpu_time(content):
        gc.collect()
        start_time = time.process_time()
        translate_content(content, format_name, change_case, **options)
        return time.process_time() - start_time

    gc.freeze()
    try:
        contents = create_content(count), create_content(8 * count)
        short_time, long_time = (min(measure_cpu_time(content) for _ in range(2)) for content in contents)
    finally:
        gc.unfreeze()
    assert long_time < 24 * max(short_time, 0.001)
