import pytest

from pmpc.detection.verdicts import Match, verdict

DOGS = Match("i walk my two dogs", "i have 2 dogs .", cell=2.0, gap=0.0)


@pytest.mark.parametrize(
    "change",
    [
        {"profile": "i have three dogs ."},
        {"profile": "i have 2 dogs . i fly planes ."},
        {"said": "i never walk dogs"},
        {"gap": 1.0},
    ],
)
def test_a_close_match_that_is_not_entailed_counts_only_if_nothing_tells_against_it(change):
    assert verdict(DOGS, 0.1, 0.05)[1] > 0.5 > verdict(DOGS._replace(**change), 0.1, 0.05)[1]


def test_a_contradiction_is_never_stated_and_is_a_denial_only_with_a_no():
    assert verdict(DOGS._replace(cell=4.0), 0.1, 0.6) == ("stated", 0)
    assert verdict(DOGS._replace(said="i have no dogs"), 0.1, 0.6) == ("denied", 0.6)
