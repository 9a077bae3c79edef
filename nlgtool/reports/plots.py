"""Figures, drawn without pyplot so that the host program's own are left alone."""

import io
import warnings
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

Curve = Sequence[tuple[float, Mapping[str, float]]]  # Fractions with their scores.
_SMALL = (4.4, 2.9)
_PLOTTED = ("perplexity", "perplexity_given_tags", "bleu", "missing_rate")


def plot_sweep(curves: Mapping[tuple[str, bool], Curve], split: str, path: Path) -> None:
    """A panel for each measure. A key is a model's name, and whether it was trained from scratch."""
    held = {measure for curve in curves.values() for _, scores in curve for measure in scores}
    measures = [m for m in _PLOTTED if m in held]
    names = list(dict.fromkeys(name for name, _ in curves))
    fractions = sorted({fraction for curve in curves.values() for fraction, _ in curve})
    figure = Figure(figsize=(5 * len(measures), 3.8), dpi=120, layout="constrained")
    panels = figure.subplots(1, len(measures), squeeze=False, sharey="perplexity" in held)[0]
    for axes, measure in zip(panels, measures, strict=True):
        for (name, from_scratch), curve in curves.items():
            points = [(fraction, scores[measure]) for fraction, scores in curve if measure in scores]
            label = _label(f"{name}, from scratch" if from_scratch else name)
            style = f"C{names.index(name) % 10}{'x--' if from_scratch else 'o-'}"
            axes.plot([x for x, _ in points], [y for _, y in points], style, label=label)
        ylabel = f"{split} {measure.replace('_', ' ')}"
        axes.set(xscale="log", xlabel="share of the training data", ylabel=ylabel)
        axes.set_xticks(fractions, [f"{100 * fraction:g}%" for fraction in fractions])
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.grid(alpha=0.3)
    panels[0].legend()
    figure.savefig(path)


def plot_thresholds(curves: Mapping[str, Sequence[tuple[float, float, float]]]) -> bytes:
    """Precision against recall. Each point is a threshold, a recall and a precision."""
    axes = (figure := Figure(figsize=_SMALL, layout="constrained")).subplots()
    all_recalls = [recall for curve in curves.values() for _, recall, _ in curve]
    span = max(all_recalls) - min(all_recalls)
    for number, (name, curve) in enumerate(curves.items()):
        _, recalls, precisions = zip(*curve, strict=True)
        axes.plot(recalls, precisions, "o-", label=_label(name), markersize=4)
        if number:  # Only the first curve has its thresholds shown.
            continue
        last = None
        for threshold, recall, precision in curve:
            if last is None or last - recall > 0.13 * span:  # Points that crowd together share a label.
                label = str(Fraction(threshold))
                axes.annotate(label, (recall, precision), (3, 4), textcoords="offset points", fontsize=8)
                last = recall
    axes.set(xlabel="PARENT recall", ylabel="PARENT precision")
    axes.margins(0.12)
    return _as_svg(figure)


def plot_training(history: Sequence[Mapping[str, Any]]) -> bytes:
    axes = (figure := Figure(figsize=_SMALL, layout="constrained")).subplots()
    steps = [line["step"] for line in history]
    for key, label in (("train_loss", "training"), ("valid_loss", "validation")):
        axes.plot(steps, [line[key] for line in history], "o-", label=label, markersize=4)
    axes.set(xlabel="step", ylabel="loss for each token")
    return _as_svg(figure)


def _label(name: str) -> str:
    """matplotlib reads "$" as the start of a formula, and hides a label that starts with "_"."""
    return " " + "".join(filter(str.isprintable, name[-40:])).replace("$", r"\$")


def _as_svg(figure: Figure) -> bytes:
    """The browser draws the letters, so a script that matplotlib's font lacks does no harm."""
    figure.axes[0].legend(fontsize=9)
    figure.axes[0].grid(alpha=0.3)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "nlgtool"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    return svg.getvalue()
