"""Tables 2 and 3: runs' test figures over seeds, beside the paper's."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import NamedTuple

from pmpc.experiments.results import Results
from pmpc.files import replacing
from pmpc.recipes import Recipe
from pmpc.reports import paper
from pmpc.reports.summary import data_notes
from pmpc.reports.table import Table


class Row(NamedTuple):
    """The finished runs of one recipe on one data set, which differ in their seed alone."""

    label: str
    recipe: Recipe
    results: Sequence[Results]

    def measured(self, metric: str) -> tuple[float, float | None] | None:
        """The mean, and the standard deviation if there are several seeds."""
        values = [run["test"][metric] for run in self.results if metric in (run["test"] or ())]
        if not values:
            return None
        return fmean(values), stdev(values) if len(values) > 1 else None

    def published(self, metric: str) -> tuple[float, float] | None:
        if any(run["evaluation"]["dataset"] == "own" for run in self.results):
            return None
        return paper.published(self.recipe.model, self.recipe.aggregation).get(metric)


def comparison_table(title: str, rows: Sequence[Row], metrics: Sequence[str]) -> Table:
    header = ["", "Seeds", *(name for metric in metrics for name in (metric, "paper"))]
    cells = [
        [row.label, str(len(row.results))]
        + [
            cell
            for metric in metrics
            for cell in (_cell(row.measured(metric), "not measured"), _cell(row.published(metric)))
        ]
        for row in rows
    ]
    return Table(title, header, cells, _notes(rows))


def plot_comparison(path: Path, title: str, rows: Sequence[Row], metrics: Sequence[str]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(2 + 3.5 * len(metrics), 2 + 0.35 * len(rows)), layout="constrained")
    panels = figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
    for axes, metric in zip(panels, metrics, strict=True):
        series = (
            ("the paper", Row.published, "0.55", "s", 0.14),
            ("measured", Row.measured, "C0", "o", -0.14),
        )
        for label, figures, color, marker, offset in series:
            points = [(n + offset, *f) for n, row in enumerate(rows) if (f := figures(row, metric))]
            axes.errorbar(
                [mean for _, mean, _ in points],
                [position for position, _, _ in points],
                xerr=[deviation or 0 for _, _, deviation in points],
                fmt=marker,
                color=color,
                label=label,
            )
        axes.set(xlabel=f"Test {metric} (%)", xlim=(0, 100))
        axes.grid(alpha=0.3)
    panels[0].set_yticks(range(len(rows)), [row.label for row in rows])
    panels[0].set_ylim(len(rows) - 0.5, -0.5)
    panels[-1].legend(loc="best")
    figure.suptitle(title, wrap=True)
    figure.supxlabel("\n".join(_notes(rows)), fontsize="small", wrap=True)
    with replacing(path) as draft:
        figure.savefig(draft, dpi=130)


def _cell(figures: tuple[float, float | None] | None, missing: str = "–") -> str:
    if figures is None:
        return missing
    mean, deviation = figures
    return f"{mean:.1f}" if deviation is None else f"{mean:.1f} ± {deviation:.1f}"


def _notes(rows: Sequence[Row]) -> list[str]:
    notes = [note for row in rows for run in row.results for note in data_notes(run)]
    for row in rows:
        if collapsed := sum(run["collapsed"] for run in row.results):
            notes.append(f"{row.label} collapsed in {collapsed} of {len(row.results)} runs.")
        if any(run["test"] is None for run in row.results):
            notes.append("The data has no test split.")
    return list(dict.fromkeys(notes))
