"""Fits the weights of a stated fact's probability, and prints them beside those in use."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple
from unittest import mock

import numpy as np
import trust
from measuring import print_header, print_row
from remembering import load

import pmpc
from pmpc.cli.command import Flag, Values, run_command
from pmpc.data.language import NotEnglishError
from pmpc.detection import facts, verdicts

FLAGS = [Flag("beyond", str, "The folder of the other corpora.", "../shared/data/beyond")]
CHATS, CHAT_WEIGHT = 120, 0.1
FALSE_ALARMS = 0.067  # Of the pairs that are not entailed, the share that gets even odds or more.
RIDGE = 0.1


class Case(NamedTuple):
    """A profile that may have been stated."""

    features: np.ndarray  # A row for each sentence that may state it.
    stated: bool
    weight: float


def cases(
    matcher: "pmpc.Matcher", said: Sequence[str], truth: dict[str, bool], weight: float
) -> Iterator[Case]:
    spy = mock.patch.object(facts, "verdict", wraps=verdicts.verdict)
    with spy as judged, suppress(NotEnglishError):  # Dialogue NLI has a line in French.
        matcher.facts(said, list(truth))
    rows = defaultdict(list)
    for call in judged.call_args_list:
        name, probability = verdicts.verdict(*call.args)
        if name == "stated" and probability > 0:
            found = verdicts.features(*call.args)
            rows[call.args[0].profile].append([found[feature] for feature in verdicts.WEIGHTS])
    for profile, stated in truth.items():
        if found_rows := rows[matcher.tokenizer.prepare(profile)]:
            yield Case(np.array(found_rows), stated, weight)


def fit(cases: Sequence[Case]) -> np.ndarray:
    """Newton's method. Each round takes each case's likeliest sentence, as `facts` does."""
    stated, shares = np.array([(case.stated, case.weight) for case in cases]).T
    weights = np.zeros(len(verdicts.WEIGHTS))
    for _ in range(30):
        rows = np.array([case.features[np.argmax(case.features @ weights)] for case in cases])
        chances = 1 / (1 + np.exp(-rows @ weights))
        gradient = rows.T @ (shares * (stated - chances)) - RIDGE * weights
        curvature = rows.T * shares * chances * (1 - chances) @ rows + RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, gradient)
    return weights


def act(values: Values) -> None:
    matcher, of_pairs, of_chats = load("small"), [], []
    pairs = trust.records(values, "nli")[: trust.FACTS_FITTED_ON]
    for pair in pairs:
        truth = {pair["profile"]: pair["label"] == "entailment"}
        of_pairs += cases(matcher, [pair["utterance"]], truth, 1)
    chats = trust.records(values, "revealed_facts")
    for chat, profiles in trust.with_strangers_facts(chats, slice(CHATS)):
        truth = {profile: profile in chat["persona"] for profile in profiles}
        of_chats += cases(matcher, chat["context"], truth, CHAT_WEIGHT)

    weights = fit(of_pairs + of_chats)
    allowed = round(FALSE_ALARMS * sum(pair["label"] != "entailment" for pair in pairs))
    false = sorted(max(case.features @ weights) for case in of_pairs if not case.stated)
    fitted = dict(zip(verdicts.WEIGHTS, weights, strict=True))
    fitted["constant"] -= false[-allowed]
    print_header("Feature", "Fitted", "In use")
    for name, used in verdicts.WEIGHTS.items():
        print_row(name, f"{fitted[name]:.2f}", f"{used:.2f}")


if __name__ == "__main__":
    sys.exit(run_command(__doc__, FLAGS, act, None))
