"""Whether a ready-made matcher's answers can be trusted: contrasts, probabilities and facts.

Every figure comes from `search` or `facts` with their defaults, as users call them. The thresholds
were chosen on each set's first rows, so facts are measured on its last. Ranking takes whole sets,
since on 500 contexts chance alone moves a difference by about 0.8.
"""

import csv
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import detection_sets
import numpy as np
from matplotlib.figure import Figure
from measuring import print_header, print_row
from remembering import load, remember_verdicts

import pmpc
from pmpc.cli.command import Flag, Values, run_command
from pmpc.cli.run_flags import DATA_FLAGS, corpus_from_flags
from pmpc.data.distractors import draw_candidates
from pmpc.data.examples import Split
from pmpc.data.language import NotEnglishError

PARTS = "contrasts,facts,probabilities,ranking"
FLAGS = [
    Flag("beyond", str, "The folder of the other corpora.", "../shared/data/beyond"),
    Flag("matcher", ["small", "base"], "Which to measure.", "small"),
    Flag("parts", list, "What to measure.", PARTS),
    Flag("contexts", int, "How many of a set's last contexts to sample.", 500),
    Flag("plot", str, "Where to save the reliability plot.", "docs/images/reliability.png"),
    *DATA_FLAGS,
]
BINS = 10
FACTS_FITTED_ON = 4000  # Pairs.


def contrasts(matcher: "pmpc.Matcher", values: Values) -> None:
    kinds = "denial", "dislike", "other", "question"
    print_header("Contrasts", "Unchecked", "Checked", *kinds)
    for path in sorted(Path(__file__).with_name("contrasts").glob("*.tsv"), reverse=True):
        rows = list(csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t"))
        right = np.zeros((len(rows), 2))
        for n, row in enumerate(rows):
            index = matcher.index([[row["trap"]], [row["fits"]]])  # A tie goes to the trap.
            right[n] = [index.search([row["said"]], verify=x)[0].position for x in (False, True)]
        by_kind = [right[[row["kind"] == kind for row in rows], 1].mean() for kind in kinds]
        print_row(f"{path.stem} ({len(rows)})", *map(share, [*right.mean(axis=0), *by_kind]))


def facts(matcher: "pmpc.Matcher", values: Values) -> None:
    pairs = records(values, "nli")[FACTS_FITTED_ON:]
    verdicts = np.array([verdict(matcher, pair["utterance"], pair["profile"]) for pair in pairs])
    labels = np.array([pair["label"] for pair in pairs])
    print_header("Dialogue NLI", "Pairs", "Stated", "Denied")
    groups = {label: labels == label for label in np.unique(labels)}
    for label, rows in (groups | {"not entailed": labels != "entailment"}).items():
        found = [(verdicts[rows] == name).mean() for name in ("stated", "denied")]
        print_row(label, f"{rows.sum():,}", *map(share, found))

    chats = records(values, "revealed_facts")
    listed, total = [], 0  # Each one's probability, whether it is theirs, and from that turn.
    for chat, profiles in with_strangers_facts(chats, slice(-values.contexts // 5, None)):
        turns = [chat["context"][turn] for turn in chat["said_in"]]
        own = dict(zip(chat["persona"], turns, strict=True))
        total += len(own)
        listed += [
            (fact.probability, fact.profile in own, fact.utterance in own.get(fact.profile, ""))
            for fact in matcher.facts(chat["context"], profiles)
            if fact.verdict == "stated"
        ]
    print_header(f"{total:,} revealed facts", "Precision", "Recall", "Right turn")
    for least in (0.5, 0.75):
        _, true, right_turn = np.array([row for row in listed if row[0] > least]).T
        figures = true.mean(), true.sum() / total, right_turn.sum() / true.sum()
        print_row(f"Probability over {least:.0%}", *map(share, figures))


def with_strangers_facts(
    chats: Sequence[dict[str, Any]], which: slice
) -> Iterator[tuple[dict[str, Any], list[str]]]:
    """Each of some chats, with its own facts and 50 of the other chats'."""
    rng = np.random.default_rng(0)
    everyones = sorted({fact for chat in chats for fact in chat["persona"]})
    for chat in chats[which]:
        others = [fact for fact in everyones if fact not in chat["persona"]]
        yield chat, [*dict.fromkeys(chat["persona"]), *rng.choice(others, 50, False).tolist()]


def verdict(matcher: "pmpc.Matcher", utterance: str, profile: str) -> str:
    return "".join(fact.verdict for fact in matcher.facts([utterance], [profile]))


def probabilities(matcher: "pmpc.Matcher", values: Values) -> None:
    """Each context is searched twice: with its true persona, and without."""
    figure = Figure(figsize=(5, 4.5), layout="tight")
    axes = figure.add_subplot(xlabel="Probability given", ylabel="Share that came true")
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    print_header("Set", "Personas", "AUC, one fits", "Error, one fits", "Error, best hit")
    for label, split, size in rosters(values):
        tops, present = [], np.arange(2 * len(split.contexts)) % 2 == 0
        candidates = split.candidates[max(split.candidates)]
        for context, row in zip(split.contexts, candidates, strict=True):
            for roster in (row[:size], row[1 : size + 1]):
                tops += matcher.index([split.personas[n] for n in roster]).search(context, k=1)
        fits, chances = np.array([(1 - top.none_of_these, top.probability) for top in tops]).T
        right = present & [top.position == 0 for top in tops]
        auc = (fits[present, None] > fits[~present]).mean()
        errors = calibration_error(fits, present), calibration_error(chances, right)
        print_row(label, f"{size:,}", *(f"{value:.3f}" for value in (auc, *errors)))
        if size >= 10 and "," not in label:
            axes.plot(*binned(chances, right)[:2], marker="o", label=f"{label}, {size:,} personas")
    axes.set_title("Is the best hit the speaker's persona?")
    axes.legend(fontsize=8)
    figure.savefig(values.plot, dpi=110)


def rosters(values: Values) -> Iterator[tuple[str, Split, int]]:
    beyond, corpus = Path(values.beyond), corpus_from_flags(values)
    valid, returning = corpus.valid, detection_sets.read(beyond / "returning_speaker.jsonl")
    lines = (beyond / "small_talk.txt").read_text("utf-8").splitlines()
    few, fewer = (detection_sets.last(valid, values.contexts // n) for n in (1, 2))
    yield "Valid", valid, 10
    yield "Returning speaker", returning, 10
    yield "Valid", few, 3
    yield "Valid, one utterance", detection_sets.with_one_utterance(few), 10
    yield (
        "Valid, plus 500 lines of small talk",
        detection_sets.with_small_talk(fewer, lines, 500),
        10,
    )
    # Valid has only 100 people, so a large roster of it would hold each of them many times.
    strangers = corpus.train.examples[:: len(corpus.train.contexts) // 1200]
    fewest = detection_sets.last(valid, values.contexts // 4)
    large = draw_candidates([*fewest.examples, *strangers], "valid", (1001,), "disjoint")
    yield "Valid", large.first(len(fewest.contexts)), 1000


def binned(chances: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """The mean probability, the share that came true and the count, of each tenth in use."""
    bins = np.minimum(chances * BINS, BINS - 1).astype(int)
    groups = [bins == number for number in np.unique(bins)]
    return np.array([(chances[x].mean(), outcomes[x].mean(), x.sum()) for x in groups]).T


def calibration_error(chances: np.ndarray, outcomes: np.ndarray) -> float:
    given, true, counts = binned(chances, outcomes)
    return float(np.average(abs(given - true), weights=counts))


def ranking(matcher: "pmpc.Matcher", values: Values) -> None:
    print_header("Set", "Contexts", "Unchecked", "Checked", "Change")
    for name, label, split in detection_sets.rows(corpus_from_flags(values), Path(values.beyond)):
        if name == values.matcher:
            recalls = np.array([recall(matcher, split, size) for size in (10, 100)]).T
            cells = [" / ".join(f"{100 * x:.1f}" for x in row) for row in recalls]
            change = " / ".join(f"{100 * x:+.2f}" for x in recalls[1] - recalls[0])
            print_row(label, f"{len(split.contexts):,}", *cells, change)


def recall(matcher: "pmpc.Matcher", split: Split, size: int) -> np.ndarray:
    """Unchecked and checked. The true persona comes last, so it loses a tie."""
    right = []
    for context, row in zip(split.contexts, split.candidates[100], strict=True):
        index = matcher.index([split.personas[n] for n in row[:size][::-1]])
        try:
            tops = [index.search(context, k=1, verify=verify)[0] for verify in (False, True)]
            right.append([top.position == size - 1 for top in tops])
        except NotEnglishError:  # Two synthetic chats are in Spanish.
            right.append([False, False])
    return np.mean(right, axis=0)


def records(values: Values, name: str) -> Sequence[dict[str, Any]]:
    lines = Path(values.beyond, f"{name}.jsonl").read_text("utf-8").splitlines()
    return list(map(json.loads, lines))


def share(value: float) -> str:
    return f"{value:.1%}"


def act(values: Values) -> None:
    matcher = load(values.matcher)
    remember_verdicts()
    for measure in (contrasts, facts, probabilities, ranking):
        if measure.__name__ in values.parts:
            measure(matcher, values)
            print()


if __name__ == "__main__":
    sys.exit(run_command(__doc__, FLAGS, act, None))
