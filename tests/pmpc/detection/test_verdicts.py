import pytest

from pmpc.detection.judge import Finding
from pmpc.detection.verdicts import Match, verdict

DOGS = Match("i walk my two dogs", "i have 2 dogs .", cell=2.0, gap=0.0)
NEUTRAL = Finding(entailed=0.1, contradicted=0.05, opposed=False, share_a_word=True)


@pytest.mark.parametrize(
    ("match", "finding"),
    [
        (DOGS._replace(profile="i have three dogs ."), NEUTRAL),
        (DOGS._replace(profile="i have 2 dogs . i fly planes ."), NEUTRAL),
        (DOGS._replace(gap=1.0), NEUTRAL),
        (DOGS, NEUTRAL._replace(opposed=True)),
    ],
)
def test_a_close_match_that_is_not_entailed_counts_only_if_nothing_tells_against_it(match, finding):
    assert verdict(DOGS, NEUTRAL)[1] > 0.5 > verdict(match, finding)[1]


def test_a_contradiction_is_never_stated_and_is_a_denial_only_with_a_no():
    contradicted = NEUTRAL._replace(contradicted=0.6)
    assert verdict(DOGS._replace(cell=4.0), contradicted) == ("stated", 0)
    assert verdict(DOGS, contradicted._replace(opposed=True)) == ("denied", 0.6)
