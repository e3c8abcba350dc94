"""The evaluation's figure."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from crag.evaluation.reuse import PARTNERS, Reuse
from crag.evaluation.traits import TraitSignal


def plot(reuse: Sequence[Reuse], traits: Sequence[TraitSignal]) -> Figure:
    panels = 3 if traits else 2
    figure = Figure(figsize=(4.2 * panels, 3.6), layout="constrained")
    axes = figure.subplots(1, panels)
    _plot_reuse(axes[0], reuse, "noun")
    _plot_reuse(axes[1], reuse, "sentence_type")
    axes[0].legend(loc="lower right", frameon=False)
    if traits:
        _plot_traits(axes[2], traits)
    for one in axes:
        one.spines[["top", "right"]].set_visible(False)
    return figure


def _plot_reuse(axes: Axes, reuse: Sequence[Reuse], field: str) -> None:
    for partner, marker in zip(PARTNERS, "os", strict=True):
        rows = [row for row in reuse if row.partner == partner]
        weights = [f"{row.weight:g}" for row in rows]
        shares = [getattr(row, field) for row in rows]
        axes.plot(weights, shares, marker=marker, label=f"{partner} partner")
    axes.set(
        title=f"Replies with the partner's {field.replace('_', ' ')}",
        xlabel="cache weight (steps not to scale)",
        ylim=(0, 1.04),
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", alpha=0.3)


def _plot_traits(axes: Axes, traits: Sequence[TraitSignal]) -> None:
    names = [signal.trait.capitalize() for signal in traits]
    lower, upper = zip(*(signal.auc_interval for signal in traits), strict=True)
    axes.hlines(names, lower, upper, color="black")
    axes.plot([signal.auc for signal in traits], names, "o", color="black")
    axes.axvline(0.5, color="grey", linestyle="--")
    axes.set(
        title="High or Low, on held-out speakers",
        xlabel="AUC and 95% interval (0.5 is chance)",
        ylim=(len(traits) - 0.5, -0.5),
    )
