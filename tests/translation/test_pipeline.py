import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest
from commands import TIMEOUT_SECONDS
from fakes import copy_words, create_fake_translator, uppercase_words
from stored_models import SOURCE, TOY_MODEL, TOY_SOURCES, load_stored_model

from reordernat.translation import pipeline
from reordernat.translation.model import TranslationModel
from reordernat.translation.results import join_targets


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("window_size", [1, 2, 7, 512])
def test_batched_translation_equals_single_translation(window_size, threads, monkeypatch):
    texts = [*TOY_SOURCES[:40], "", " ".join(TOY_SOURCES[:9]), "\n".join(TOY_SOURCES[30:45] * 2), "42", SOURCE]
    expected = list(map(load_stored_model().explain, texts))
    monkeypatch.setattr(pipeline, "WINDOW_SIZE", window_size)
    monkeypatch.setattr(pipeline, "CACHE_SIZE", 2 * window_size)
    assert load_stored_model(threads=threads).explain(texts) == expected


@pytest.mark.parametrize("threads", [1, 2])
def test_repeated_sentence_is_decoded_once_per_call(threads):
    translator, runtime = create_fake_translator(threads=threads)
    assert translator.translate(["the cat", "the dog\nthe cat"] * 600) == ["THE CAT", "THE DOG\nTHE CAT"] * 600
    assert runtime.batches == [["the cat", "the dog"]]
    assert translator.translate("the cat", glossary={"cat": "Kater"}) == "THE Kater"


def test_translate_texts_is_lazy():
    translator, runtime = create_fake_translator()
    model, numbers = TranslationModel.create(translator.directory, runtime), count()
    results = pipeline.translate_texts(model, (f"cat {number}" for number in numbers), thread_count=2)
    assert list(map(join_targets, islice(results, 2))) == ["CAT 0", "CAT 1"]
    assert next(numbers) <= 2 * pipeline.WINDOW_SIZE


@pytest.mark.parametrize("threads", [1, 3])
def test_threads_can_share_translator(threads):
    translator, inputs = load_stored_model(threads=threads), [*TOY_SOURCES, *[TOY_SOURCES] * 8]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(translator.explain, inputs)) == list(map(load_stored_model().explain, inputs))


def test_thread_pool_is_reused_and_bypassed_by_single_sentence():
    def record_thread(words):
        threads.add(threading.current_thread())
        return uppercase_words(words)

    threads = set()
    translator, _ = create_fake_translator(record_thread, threads=5)
    translator.translate(SOURCE)
    assert threads == {threading.current_thread()}
    for _ in range(8):
        translator.translate(TOY_SOURCES)
    assert 1 < len(threads) <= 1 + 5


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_forked_child_can_use_threads():
    script = f"""
import os, signal, reordernat
translator = reordernat.Translator.load({str(TOY_MODEL)!r}, threads=2)
expected = translator.translate({TOY_SOURCES})
if not os.fork():
    signal.alarm({TIMEOUT_SECONDS})
    os._exit(translator.translate({TOY_SOURCES}) != expected)
raise SystemExit(os.wait()[1] != 0)
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", script], check=True)


def test_sentence_whose_words_have_vowel_signs_is_translated_beside_placeholder():
    translator, runtime = create_fake_translator(copy_words, source_lang="hi", source_scripts=["Devanagari"])
    assert translator.translate("मेरे पास {0} किताबें हैं। क्या {1}؟") == "मेरे पास {0} किताबें हैं। क्या {1}؟"
    assert sum(map(len, runtime.batches)) == 2
