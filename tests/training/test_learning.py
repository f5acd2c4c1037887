"""Every kind of model learns the generated language."""

import numpy as np
import pytest
from toy_language import LEXICON
from toy_models import STUDENTS, compute_match_ratio

from reordernat import Translator


@pytest.mark.parametrize("beam", [1, 4])
def test_teacher_learns_toy_language(trained_models, test_set, beam):
    translations = Translator.load(trained_models().teacher.path, beam=beam).translate(test_set.sources)
    assert compute_match_ratio(translations, test_set.references) > 0.95


@pytest.mark.parametrize("student", STUDENTS)
def test_student_learns_toy_language(trained_models, test_set, student):
    translations = Translator.load(trained_models(student).model.path).translate(test_set.sources)
    assert compute_match_ratio(translations, test_set.references) > 0.85


@pytest.mark.parametrize("student", ["default", "at", "nat"])
def test_reorderer_learns_true_word_order(trained_models, test_set, student):
    results = Translator.load(trained_models(student).model.path).explain(test_set.sources)
    assert compute_match_ratio([result.pseudo_translation for result in results], test_set.pseudo_translations) > 0.85
    links = [link for result in results for link in result.links]
    assert np.mean([bool(link.source) and LEXICON.get(link.source.text) == link.target.text for link in links]) > 0.95
