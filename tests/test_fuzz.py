"""Seeded mutations of each kind of file. Each gives valid output or one of our errors, in bounded time and memory."""

import gzip
import random
import re
import time
import tracemalloc
from collections import Counter
from contextlib import suppress
from itertools import groupby

import pytest
from fakes import create_fake_translator, reverse_words
from sample_documents import SAMPLES

from reordernat import Glossary, InputError, ReorderNATError
from reordernat.data.readers import ReaderOptions, read_parallel_corpus
from reordernat.fileio.lines import open_binary, read_bytes
from reordernat.fileio.po import parse_po_catalog
from reordernat.formats.base import FormatOptions
from reordernat.formats.catalogs.base import CatalogFormat
from reordernat.formats.catalogs.entries import iter_leaves
from reordernat.formats.html_tokenizer import NodeKind, iter_nodes
from reordernat.formats.registry import FORMATS, load_format

CORPUS_SAMPLES = {
    "tsv": 'en\tde\nthe cat\t"die ""Katze"""\nthe dog\tder Hund\n',
    "csv": 'id,source,target\r\n1,"the cat, too",Katze\r\n2,the dog,"der\nHund"\r\n',
    "jsonl": '{"translation": {"en": "the cat", "de": "Katze"}}\n{"translation": {"en": "a \\u00e4", "de": "b"}}\n',
    "tmx": '<?xml version="1.0" encoding="UTF-8"?><tmx><header srclang="en"/><body><tu><tuv xml:lang="en"><seg>the '
    '<ph>x</ph>cat</seg></tuv><tuv xml:lang="de"><seg>Katze &amp;</seg></tuv></tu></body></tmx>',
    "po": SAMPLES["po"],
}
INSERTIONS = [
    *(bytes([byte]) for byte in b"\0\r\n\t\"'\\<>&%{}[],;#0\xff"),
    b"\xef\xbb\xbf",
    b"\\ud800",
    b"&#xd800;",
    b"-->",
]


def mutate_bytes(data, rng):
    for _ in range(rng.choice((1, 1, 2, 4))):
        start = rng.randrange(len(data) + 1)
        stop = start + rng.choice((0, 1, 3, 12, 60))
        repetition = data[start:stop] * rng.choice((2, 2, 300))
        data = (
            data[:start] + rng.choice((b"", repetition, rng.choice(INSERTIONS), rng.choice(INSERTIONS))) + data[stop:]
        )
    return data


def run_fuzzer(process_file, sample, path, mutation_count):
    rng, success_count = random.Random(path.name), 0
    tracemalloc.start()
    try:
        for _ in range(mutation_count):
            data, is_gzipped = (
                mutate_bytes(sample if isinstance(sample, bytes) else sample.encode(), rng),
                rng.random() < 0.1,
            )
            mutated_path = path.with_name(path.name + ".gz" * is_gzipped)
            mutated_path.write_bytes(mutate_bytes(gzip.compress(data, mtime=0), rng) if is_gzipped else data)
            start_time = time.process_time()
            with suppress(ReorderNATError):
                process_file(mutated_path)
                success_count += 1
            assert time.process_time() - start_time < 30, data
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()
    assert 0 < success_count < mutation_count


@pytest.mark.parametrize("suffix", CORPUS_SAMPLES)
def test_corpus_reader_survives_mutations(suffix, tmp_path):
    def read_corpus(path):
        for source, target in read_parallel_corpus(path, ReaderOptions()).pairs:
            (source + target).encode()

    run_fuzzer(read_corpus, CORPUS_SAMPLES[suffix], tmp_path / f"a.{suffix}", 400)


@pytest.mark.parametrize("suffix", ["tsv", "csv"])
def test_glossary_reader_survives_mutations(suffix, tmp_path):
    run_fuzzer(Glossary.load, CORPUS_SAMPLES[suffix], tmp_path / f"a.{suffix}", 200)


def describe_structure(name, data):
    """Parse a document, and return what translation must not change."""
    document = load_format(name).parse(data, FormatOptions("de"))
    if name == "po":
        catalog = parse_po_catalog(data.decode("utf-8-sig"))
        return [(entry.msgctxt, entry.msgid, entry.msgid_plural) for entry in catalog.entries]
    if name == "html":
        nodes = iter_nodes(data.decode("utf-8-sig"))
        return Counter((node.kind, node.tag_name) for node in nodes if node.kind is not NodeKind.TEXT)
    if name == "text":
        return [bool(line.strip()) for line in data.split(b"\n")]
    if name in ("srt", "vtt"):  # A cue can gain a line.
        timing = re.compile(rb"(\d\d:)+\d\d[.,]\d{3} --> (\d\d:)+\d\d[.,]\d{3}(\s.*)?")
        lines = (line if timing.fullmatch(line) else bool(line.strip()) for line in data.splitlines())
        return [line for line, _ in groupby(lines)]
    if isinstance(format := load_format(name), CatalogFormat):
        catalog = format.parse_source(data.decode(document.encoding).removeprefix("\ufeff"), FormatOptions("de"))
        return [key for key, _ in iter_leaves(catalog.root)]
    return len(document.segments)


@pytest.mark.parametrize("name", FORMATS)
def test_translation_of_mutated_document_parses_with_same_structure(name, tmp_path):
    translator, _ = create_fake_translator(reverse_words)

    def translate_file(path):
        with open_binary(path) as stream:
            source = read_bytes(stream, 10**6)
        (output,) = translator.translate_documents([source], format=name)
        try:
            assert describe_structure(name, output) == describe_structure(name, source), (source, output)
        except InputError as error:
            pytest.fail(f"the translation of {source!r} does not parse: {error}")

    run_fuzzer(translate_file, SAMPLES[name], tmp_path / f"a.{name}", 200)
