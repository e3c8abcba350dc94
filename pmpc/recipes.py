"""Recipes: all that decides how a model is built and trained, as plain data.

The tables at the end name their code and do not import it, so flags are checked without Keras.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from pmpc.errors import UserError

OWN = "own"  # In place of a name, for an encoder or an aggregation handed to `pmpc.train`.
POOLING_BY_LEVEL = {"sentence": "mean", "token": "none"}
RECIPES = ("released", "paper", "tuned")
# The matchers that need no training, and the encoders under their heads.
READY_MADE = {
    "small": "sentence-transformers/all-MiniLM-L6-v2",
    "base": "sentence-transformers/all-mpnet-base-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
# What checks their evidence.
ENTAILMENT_PRESET = "cross-encoder/nli-MiniLM2-L6-H768@b95119ce93d3e065de6214e38cd4a97b0f2f2c6d"

type Calibration = list[list[float]]  # What `scoring.calibration` applies.


@dataclass(frozen=True)
class Recipe:
    """The defaults are the authors' released U2P models without BERT."""

    framework: str  # "u2p" encodes each sentence; "c2p" joins each side into one.
    encoder: str
    name: str = "released"

    # Input. The last sentences are kept, and the first tokens of each; None keeps all.
    max_utterances: int | None = 8
    max_profiles: int | None = 5
    context_tokens: int = 20
    persona_tokens: int = 15
    pair_tokens: int | None = None  # BERT: both sides and the special tokens.
    fill_missing: bool = False  # U2P-BERT: filler text takes the place of missing sentences.
    split_messages: bool = False  # Whether each sentence of a message is an utterance.

    # Model.
    preset: str | None = None
    frozen_layers: int = 0
    head_units: int = 0  # Dual: if not 0, the whole encoder is frozen under a head this wide.
    lstm_units: int = 200
    dropout: float = 0.2
    pooling: str = "max"  # "padded_max" is a maximum that counts zero padding.
    # For the dual encoder, "mean" gives way to whichever pooling the preset declares.
    cosine_scale: float | None = None  # Scores are this times a cosine, and A starts as I.
    aggregation: str = "max_sum"
    floor: str = "empty_slots"
    bias: float | None = None

    # Loss: "sigmoid" on fixed pairs, or a softmax over "in_batch" or "sampled" personas.
    loss: str = "sigmoid"
    sampled_distractors: int = 3

    # Optimiser. "adam" decays in steps; "adamw" warms up, then falls to zero.
    # "bert_adam" is "adamw" without bias correction.
    optimizer: str = "adam"
    learning_rate: float = 1e-3
    train_batch_size: int = 128
    gradient_accumulation_steps: int = 1
    shuffle_buffer: int | None = None  # None shuffles the whole epoch.

    # When to validate (None: each epoch) and to stop.
    eval_every: int | None = 100
    num_train_epochs: float = 1000
    max_steps: int | None = None
    patience: int | None = None

    def __post_init__(self) -> None:
        _entry(self.model, self.name)
        known = {
            "aggregation": (*AGGREGATIONS, OWN),
            "loss": ("sigmoid", "in_batch", "sampled"),
            "optimizer": ("adam", "adamw", "bert_adam"),
        }
        for field, names in known.items():
            if (name := getattr(self, field)) not in names:
                raise UserError(f"There is no {field} {name}. Choose from {', '.join(names)}.")

    @property
    def model(self) -> str:
        return f"{self.framework}-{self.encoder}"

    @property
    def token_limits(self) -> tuple[int, int]:
        return self.context_tokens, self.persona_tokens

    @property
    def family(self) -> "Family":
        return FAMILIES[self.encoder]

    @property
    def has_grid(self) -> bool:
        """Whether the logit aggregates scores of utterance-profile pairs."""
        return self.framework == "u2p" and self.family.aggregates


def make_recipe(
    framework: str,
    encoder: str,
    name: str | None = None,
    level: str | None = None,
    **overrides: Any,
) -> Recipe:
    """The named recipe for a model, or its first, with the `overrides` that are not None."""
    if level:
        if encoder != "dual" or level not in POOLING_BY_LEVEL:
            raise UserError(
                "--level is sentence or token, and has a meaning only for --encoder=dual."
            )
        overrides["pooling"] = POOLING_BY_LEVEL[level]
    overrides = {field: value for field, value in overrides.items() if value is not None}
    name, fields = _entry(f"{framework}-{encoder}", name)
    if overrides.get("preset") in READY_MADE:
        overrides["preset"] = READY_MADE[overrides["preset"]]
    if encoder == "dual":
        fields = _dual_without_head(overrides) or fields
    recipe = Recipe(framework, encoder, name, **fields | overrides)
    _check_overrides(recipe, overrides)
    return recipe


def encoders(framework: str) -> list[str]:
    return [
        name
        for name, family in FAMILIES.items()
        if getattr(family, framework, None) and name != OWN
    ]


def _entry(model: str, name: str | None) -> tuple[str, dict[str, Any]]:
    models = {f"{f}-{e}": getattr(FAMILIES[e], f) for f in ("c2p", "u2p") for e in encoders(f)}
    own = {f"{f}-{OWN}": getattr(FAMILIES[OWN], f) for f in ("c2p", "u2p")}
    if model not in models | own:
        raise UserError(f"There is no model {model}. Choose from {', '.join(models)}.")
    entries = (models | own)[model]
    name = name or next(iter(entries))
    if name not in entries:
        raise UserError(f"{model} has no recipe {name}. Choose from {', '.join(entries)}.")
    return name, entries[name]


def _dual_without_head(overrides: dict[str, Any]) -> dict[str, Any] | None:
    """The recipe if the flags ask for no training, or to fine-tune the encoder itself."""
    untrained = overrides.get("max_steps") == 0
    if not (untrained or "frozen_layers" in overrides or overrides.get("pooling") == "none"):
        return None
    fields = dict(**_DUAL, train_batch_size=64, aggregation="max_sum" if untrained else "two_way")
    if overrides.get("preset", _DUAL["preset"]) == _DUAL["preset"]:  # Small enough for a CPU.
        return dict(**fields, frozen_layers=3, learning_rate=2e-4, num_train_epochs=1)
    return dict(**fields, learning_rate=3e-5, num_train_epochs=3)


def _check_overrides(recipe: Recipe, overrides: dict[str, Any]) -> None:
    applies = {
        "aggregation": recipe.has_grid or recipe.aggregation == "max_sum",
        "preset": recipe.family.pretrained,
        "cosine_scale": recipe.loss == "in_batch",
        "frozen_layers": recipe.encoder == "dual",
    }
    for field in overrides:
        if not applies.get(field, True):
            raise UserError(f"--{field} has no meaning for {recipe.model}.")
    if recipe.loss == "in_batch" and recipe.train_batch_size < 2:
        raise UserError("A batch of 1 has no other persona to rank against under this recipe.")


class Family(NamedTuple):
    """A value of `--encoder`. A recipe lists the fields in which it differs from `Recipe`'s."""

    build: str  # "module:function"
    u2p: dict[str, dict[str, Any]]
    c2p: dict[str, dict[str, Any]] | None = None
    pretrained: bool = False  # Whether it starts from a preset, in place of word vectors.
    scores_pairs: bool = False  # Whether each pair costs a pass through a large network.
    aggregates: bool = True


# Fields that go together. `dict` refuses a field that comes twice, so no line overrides another.
_WHOLE_SIDES = dict(max_utterances=None, max_profiles=None, floor="none")
_C2P = dict(**_WHOLE_SIDES, context_tokens=150, persona_tokens=50)
# Eq. 4 keeps the logit at 0 or above, so without a bias no pair could be "unlikely".
_EQUATION_4 = dict(floor="zero", bias=-3.0)
_OFTEN = dict(eval_every=20, patience=200)
_U2P_RANKING = dict(loss="in_batch", cosine_scale=5.0, aggregation="two_way", floor="zero")
_C2P_RANKING = dict(loss="in_batch", cosine_scale=20.0)
_BERT = dict(
    preset="google-bert/bert-base-uncased", dropout=0.1, learning_rate=2e-5, eval_every=None
)
_U2P_BERT = dict(**_BERT, pair_tokens=35, train_batch_size=4)
_C2P_BERT = dict(**_BERT, **_WHOLE_SIDES, context_tokens=197, persona_tokens=197, pair_tokens=200)
_BERT_ADAM = dict(optimizer="bert_adam", shuffle_buffer=1024)
_DUAL = dict(preset=READY_MADE["small"], pooling="mean", loss="in_batch", cosine_scale=5.0)
_DUAL |= dict(max_utterances=None, max_profiles=None, context_tokens=128, persona_tokens=128)
_DUAL |= dict(floor="zero", optimizer="adamw", eval_every=None)
_BERT_RANKING = dict(loss="sampled", optimizer="adamw", num_train_epochs=2)

# fmt: off
FAMILIES = {
    "bow": Family(
        "pmpc.models.bow:build",
        u2p={"released": dict(pooling="padded_max", patience=15_000),
             "paper":    dict(**_EQUATION_4, patience=15_000),
             "tuned":    dict(loss="in_batch", cosine_scale=10.0, aggregation="two_way",
                              floor="none", patience=1000)},
        c2p={"released": dict(**_C2P, pooling="padded_max", patience=15_000),
             "paper":    dict(**_C2P, patience=15_000),
             "tuned":    dict(**_C2P, **_C2P_RANKING, **_OFTEN)},
    ),
    "bilstm": Family(
        "pmpc.models.bilstm:build",
        u2p={"released": dict(pooling="last", patience=1000),
             "paper":    dict(**_EQUATION_4, patience=1000),
             "tuned":    dict(**_U2P_RANKING, **_OFTEN)},
        c2p={"released": dict(**_C2P, pooling="last", patience=1000),
             "paper":    dict(**_C2P, patience=1000),
             "tuned":    dict(**_C2P, **_C2P_RANKING, **_OFTEN)},
    ),
    "transformer": Family(
        "pmpc.models.transformer:build",
        u2p={"released": dict(pooling="sum", patience=5000),
             "paper":    dict(**_EQUATION_4, patience=5000),
             "tuned":    dict(**_U2P_RANKING, **_OFTEN)},
        c2p={"released": dict(**_C2P, pooling="sum", patience=5000),
             "paper":    dict(**_C2P, patience=5000),
             "tuned":    dict(**_C2P, **_C2P_RANKING, **_OFTEN)},
    ),
    "esim": Family(
        "pmpc.models.esim:build", scores_pairs=True, aggregates=False,
        u2p={"released": dict(pooling="none", patience=500),
             "paper":    dict(pooling="none", patience=500),
             "tuned":    dict(**_OFTEN, pooling="none", loss="sampled", train_batch_size=32)},
        c2p={"released": dict(**_C2P, pooling="none", patience=500),
             "paper":    dict(**_C2P, pooling="none", patience=500),
             "tuned":    dict(**_C2P, **_OFTEN, pooling="none", loss="sampled",
                              train_batch_size=32)},
    ),
    "bert": Family(
        "pmpc.models.bert:build", pretrained=True, scores_pairs=True,
        u2p={"released": dict(**_U2P_BERT, **_BERT_ADAM, floor="none", fill_missing=True,
                              num_train_epochs=20),
             "paper":    dict(**_U2P_BERT, **_BERT_ADAM, **_EQUATION_4, num_train_epochs=20),
             "tuned":    dict(**_U2P_BERT, **_BERT_RANKING, floor="none")},
        c2p={"released": dict(**_C2P_BERT, **_BERT_ADAM, train_batch_size=20, num_train_epochs=10),
             "paper":    dict(**_C2P_BERT, **_BERT_ADAM, train_batch_size=20, num_train_epochs=10),
             "tuned":    dict(**_C2P_BERT, **_BERT_RANKING, train_batch_size=4)},
    ),
    "dual": Family(
        "pmpc.models.dual:build", pretrained=True,
        u2p={"tuned":    dict(**_DUAL, head_units=512, aggregation="evidence", dropout=0.3,
                              split_messages=True, learning_rate=3e-3, num_train_epochs=2)},
    ),
    OWN: Family(
        "pmpc.models.own:build",
        u2p={"tuned":    dict(**_U2P_RANKING, **_OFTEN),
             "paper":    dict(**_EQUATION_4, patience=1000)},
        c2p={"tuned":    dict(**_C2P, **_C2P_RANKING, **_OFTEN),
             "paper":    dict(**_C2P, patience=1000)},
    ),
}
# fmt: on

# A value of `--aggregation`, and its layer.
_BUILT_IN = "pmpc.models.layers.aggregation:Aggregation"
AGGREGATIONS = {
    **dict.fromkeys(["max_sum", "max_max", "sum_max", "sum_sum", "two_way"], _BUILT_IN),
    "evidence": "pmpc.models.layers.evidence:Evidence",
}
