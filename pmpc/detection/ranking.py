"""From a context to its best hits, explained and with their probabilities."""

from collections.abc import Mapping, Sequence

from pmpc.detection.checking import Checked
from pmpc.detection.explaining import explain_each, explain_grids
from pmpc.detection.hits import Hit, Persona, make_hits
from pmpc.detection.search import Search, Unchecked
from pmpc.detection.text_scorer import TextScorer
from pmpc.scoring.calibration import posterior
from pmpc.scoring.metrics import best

_LOST_IN_CHECKING = 0.1  # In log odds. Calibration is fitted on unchecked scores, which run higher.


def find_hits(
    search: Search,
    context: Sequence[str],
    k: int,
    reranker: TextScorer | None,
    shortlist: int,
    verify: bool,
) -> list[Hit]:
    matcher = search.matcher
    checks = verify and matcher.checks_evidence and not reranker
    typed, said = matcher.tokenizer.read(context, "context")
    found = Checked(search, said) if checks else Unchecked(search, said)
    positions = best(found.scores, max(k, shortlist) if reranker else k)
    personas = {position: search.store.persona(position) for position in positions.tolist()}
    if reranker:
        return rank(reranker, context, personas, k)
    texts = [persona.profiles for persona in personas.values()]
    if matcher.recipe.has_grid:
        explanations = explain_grids(matcher, typed, texts, found.grids(positions))
    else:
        explanations = explain_each(matcher, context, texts)
    probabilities = None
    if matcher.calibration:
        found.scores[positions] = [explanation.score for explanation in explanations]
        ratios = matcher.log_ratios(found.scores, found.queries, found.weights)
        probabilities = posterior(ratios + (_LOST_IN_CHECKING if checks else 0))
    return make_hits(list(personas), list(personas.values()), explanations, probabilities)


def rank(
    matcher: TextScorer, context: Sequence[str], personas: Mapping[int, Persona], k: int
) -> list[Hit]:
    """Scores all of a few personas, given by position, and explains the best. Any model can."""
    positions = sorted(personas)
    scores = matcher.score([context], [personas[position].profiles for position in positions])
    positions = [positions[n] for n in best(scores[0], k)]
    chosen = [personas[position] for position in positions]
    with matcher.cuts_already_reported():
        explanations = explain_each(matcher, context, [persona.profiles for persona in chosen])
    return make_hits(positions, chosen, explanations)
