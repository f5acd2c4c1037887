import pytest
import sacrebleu

from reordernat.evaluation.comparison import SystemComparison, SystemOutput


def test_comparison_scores_known_outputs():
    references = ["a b c d e", "f g h i j"] * 20
    outputs = {
        "baseline": ["a b c d d", "f g h i j"],
        "identical": ["a b c d d", "f g h i j"],
        "worse": ["a a a d e", ""],
        "reordered": ["e d c b a", "f g h i j"],
    }
    systems = [SystemOutput(name, lines * 20) for name, lines in outputs.items()]
    baseline, identical, worse, reordered = SystemComparison(references, references, systems).get_result().systems
    assert baseline.bleu == pytest.approx(sacrebleu.corpus_bleu(outputs["baseline"] * 20, [references]).score)
    assert (baseline.dup, baseline.mis, identical.p_value) == (10, 10, 1)
    assert (worse.dup_relative, worse.mis_relative) == pytest.approx((300, 600))
    assert worse.p_value < 0.01
    assert (reordered.ribes, reordered.mis) == (50, 0)
