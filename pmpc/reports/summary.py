"""One run's row beside the paper's."""

from pmpc.data import sample
from pmpc.experiments.results import Results
from pmpc.reports import paper
from pmpc.reports.table import Table

COLLAPSED = "The model collapsed: it ended by giving all candidates the same score."


def run_summary(results: Results) -> Table:
    sizes = results["evaluation"]["candidates"]
    metrics = [name for size in sizes for name in (f"R{size}@1", f"MRR{size}")]

    def row(label: str, figures: dict[str, float]) -> list[str]:
        return [label, *(f"{figures[name]:.1f}" if name in figures else "–" for name in metrics)]

    rows = []
    for split in ("valid", "test"):
        rows.append(row(split, results[split]) if results[split] else [f"{split} (missing)"])
        found = results.get("intervals", {}).get(split, {})
        if any(found.values()):
            cells = ("{:.1f} to {:.1f}".format(*found[n]) if n in found else "–" for n in metrics)
            rows.append(["  95% interval", *cells])
    published = paper.published(results["model"], results["settings"]["recipe"]["aggregation"])
    if published and not _on_other_data(results):
        rows.append(row("test, the paper", {name: mean for name, (mean, _) in published.items()}))

    training = results["training"]
    title = (
        f"{paper.display_name(results['model'])}, {results['recipe']} recipe, "
        f"{results['parameters']:,} parameters, step {training['best_step']} of {training['steps']}"
    )
    notes = data_notes(results)
    notes += [] if training["finished"] else ["Training has not finished."]
    notes += [COLLAPSED] if results["collapsed"] else []
    return Table(title, ["", *metrics], rows, notes)


def data_notes(results: Results) -> list[str]:
    """How the data behind these figures differs from the paper's."""
    evaluation, settings = results["evaluation"], results["settings"]
    if "sample" in (evaluation["dataset"], settings["data"]["dataset"]):
        return [sample.NOTICE]
    if _on_other_data(results):
        return ["These figures are on other data than the paper's."]
    if settings["data"]["dataset"] == "own":
        return ["It was trained on other data than the paper's."]
    notes = []
    examples, personas = settings["train_examples"], settings["data"]["train_personas"]
    if "rewrites" in settings["data"]["checksums"]:
        personas += " and reworded"
    differs = personas != "revised" or abs(examples / paper.EXAMPLES["train"] - 1) > 0.01
    if differs and results["training"]["steps"]:
        notes.append(
            f"The training data differs from the paper's: {examples:,} examples with {personas} "
            f"personas, against {paper.EXAMPLES['train']:,} with revised ones."
        )
        if personas == "revised":  # The official file would have had the paper's size.
            notes[-1] += " It is not the official file, and its revisions may be model-written."
    if (evaluation["eval_personas"], evaluation["distractors"]) != ("revised", "different"):
        notes.append(
            f"Evaluated with {evaluation['eval_personas']} personas and "
            f"{evaluation['distractors']} distractors, unlike the paper."
        )
    return notes


def _on_other_data(results: Results) -> bool:
    """Files in Persona-Chat's format are told from its own by their size."""
    dataset, sizes = results["evaluation"]["dataset"], results.get("examples", {})
    # Its one-sided files have half the examples.
    shares = [size / paper.EXAMPLES[split] for split, size in sizes.items()]
    unlike = any(min(abs(share - 1), abs(share - 0.5)) > 0.01 for share in shares)
    return dataset == "own" or (dataset == "personachat" and unlike)
