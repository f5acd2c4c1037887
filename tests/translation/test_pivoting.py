"""English to German twice: the result means nothing, but must equal the two steps applied one after the other."""

import re
from dataclasses import replace

import pytest

from reordernat import SettingsError, Translator
from reordernat.inference.factory import create_runtime

TEXTS = ["She has bought a new car. We sold 3 old ones!\n\nThank you.", "", "{count}", "Thank you."]


@pytest.fixture(scope="module")
def translators():
    second = Translator.load()
    manifest = replace(second.directory.manifest, source_lang="nl", target_lang="en")
    directory = replace(second.directory, manifest=manifest)
    return Translator(directory, create_runtime(directory, "cpu")), second


def test_pivot_equals_both_models_in_sequence(translators):
    first, second = translators
    pivot = first.chain(second)
    assert (pivot.source_lang, pivot.target_lang, first.target_lang) == ("nl", "de", "en")
    assert pivot.translate(TEXTS) == second.translate(first.translate(TEXTS)) == list(map(pivot.translate, TEXTS))


def test_pivot_composes_the_links(translators):
    first, second = translators
    first_step = first.explain(TEXTS[0])
    source_words = {link.target: link.source for link in first_step.links}
    expected = [(link.target, source_words.get(link.source)) for link in second.explain(first_step.text).links]
    assert [(link.target, link.source) for link in first.chain(second).explain(TEXTS[0]).links] == expected
    assert sum(source is not None for _, source in expected) > 10


def test_pivot_keeps_terms_and_tags(translators):
    pivot = Translator.chain(*translators)
    with_term, without_term = pivot.translate(["The dog is here.", "Hotel"], glossary={"dog": "yellow window"})
    assert "yellow window" in with_term
    assert without_term == pivot.translate("Hotel")
    assert re.search(r"<b>[^<]*\{name\}[^<]*</b>", pivot.translate("We saw <b>{name}</b> today.", format="html"))


def test_chain_rejects_models_that_do_not_connect(translators):
    first, second = translators
    with pytest.raises(SettingsError, match="source_lang='de' does not match"):
        second.chain(first)
