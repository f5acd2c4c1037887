"""One self-contained HTML page for a comparison."""

import base64
import math
from importlib import resources
from itertools import compress
from typing import Any

from jinja2 import Template

from reordernat.evaluation.comparison import SystemComparison
from reordernat.evaluation.metrics import mark_duplicate_tokens, mark_missing_tokens
from reordernat.evaluation.plots import plot_bleu_by_length
from reordernat.evaluation.results import ComparisonResult
from reordernat.evaluation.tables import format_cells

_MAX_CASE_STUDIES = 12


def _create_case_study(comparison: SystemComparison, index: int) -> dict[str, Any]:
    source, reference = comparison.sources[index], comparison.references[index]
    reference_tokens, outputs = comparison.tokenize(reference), []
    for system in comparison.systems:
        tokens = comparison.tokenize(system.hypotheses[index])
        outputs.append(
            {
                "name": system.name,
                "pseudo_translation": system.pseudo_translations and system.pseudo_translations[index],
                "tokens": zip(tokens, mark_duplicate_tokens(tokens), strict=True),
                "missing": list(compress(reference_tokens, mark_missing_tokens(reference_tokens, tokens))),
            }
        )
    return {"line": index + 1, "source": source, "reference": reference, "outputs": outputs}


def render_html_report(comparison: SystemComparison, result: ComparisonResult) -> str:
    """The case studies are evenly spaced from the longest source to the shortest, regardless of their scores."""
    assert result.by_length
    order = sorted(range(len(comparison.sources)), key=lambda index: -len(comparison.sources[index]))
    template = (resources.files(__package__) / "report.html").read_text(encoding="utf-8")
    return Template(template, autoescape=True, trim_blocks=True, lstrip_blocks=True).render(
        sentence_count=result.sentence_count,
        table=format_cells(result.systems),
        signatures=result.signatures,
        by_length=result.by_length,
        plot=base64.b64encode(plot_bleu_by_length(result.by_length)).decode(),
        cases=[_create_case_study(comparison, index) for index in order[:: math.ceil(len(order) / _MAX_CASE_STUDIES)]],
    )
