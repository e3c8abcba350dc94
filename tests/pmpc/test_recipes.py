import json

import pytest

from pmpc.errors import UserError
from pmpc.recipes import Recipe, make_recipe
from tests.conftest import ROOT

RUNS = sorted(ROOT.glob("docs/runs/**/*-released-*/results.json"))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"encoder": "cnn"}, "no model u2p-cnn"),
        ({"framework": "c2p", "encoder": "dual"}, "no model c2p-dual"),
        ({"name": "best"}, "no recipe best"),
        ({"aggregation": "max_mean"}, "no aggregation max_mean"),
        ({"loss": "hinge"}, "no loss hinge"),
        ({"optimizer": "sgd"}, "no optimizer sgd"),
    ],
)
def test_an_unknown_name_is_an_error(fields, message):
    with pytest.raises(UserError, match=f"{message}. Choose from"):
        Recipe(**{"framework": "u2p", "encoder": "bow"} | fields)


@pytest.mark.parametrize("path", RUNS, ids=lambda path: str(path.parent.relative_to(ROOT)))
def test_the_published_runs_used_todays_recipes(path):
    saved = Recipe(**json.loads(path.read_text())["settings"]["recipe"])
    flags = {"aggregation": saved.aggregation, "max_steps": saved.max_steps}
    assert make_recipe(saved.framework, saved.encoder, saved.name, **flags) == saved
