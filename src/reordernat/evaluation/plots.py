"""Line plots, as SVG."""

import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from reordernat.evaluation.results import ScoresByLength

Points = Iterable[Sequence[object]]


def _plot_lines(lines: Mapping[str, Points], **axes_settings: Any) -> bytes:
    with matplotlib.rc_context({"text.parse_math": False, "svg.hashsalt": "", "svg.fonttype": "none"}):
        figure = Figure(figsize=(8, 4), layout="constrained")
        axes = figure.subplots()
        for index, points in enumerate(lines.values()):
            axes.plot(*zip(*points, strict=True), marker="osD^v"[index % 5], linestyle="--" if index >= 10 else "-")
        axes.set(**axes_settings)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(axes.get_lines(), list(lines), loc="outside right upper", frameon=False, fontsize="small")
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def plot_bleu(x_label: str, x_values: Sequence[str], scores: Mapping[str, Sequence[float]]) -> bytes:
    lines = {name: zip(x_values, y_values, strict=True) for name, y_values in scores.items()}
    return _plot_lines(lines, xlabel=x_label, ylabel="BLEU")


def plot_bleu_by_length(scores: ScoresByLength) -> bytes:
    return plot_bleu("Words in the source", scores.labels, scores.bleu)


def plot_latency(lines: Mapping[str, Points]) -> bytes:
    return _plot_lines(lines, xlabel="Words in the sentence", ylabel="Median milliseconds", ylim=(0, None))
