"""Recipes: all that decides how a model is built and trained, as plain data."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from pmpc.errors import UserError

RECIPES = ("released", "paper", "tuned")
AGGREGATIONS = ("max_sum", "max_max", "sum_max", "sum_sum", "two_way")
WORD_ENCODERS = ("bow", "bilstm", "transformer", "esim")
ENCODERS = {"c2p": (*WORD_ENCODERS, "bert"), "u2p": (*WORD_ENCODERS, "bert", "dual")}
_MINILM = "sentence-transformers/all-MiniLM-L6-v2"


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

    # Model.
    preset: str | None = None
    frozen_layers: int = 0
    lstm_units: int = 200
    dropout: float = 0.2
    pooling: str = "max"  # "padded_max" is a maximum that counts zero padding.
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

    @property
    def model(self) -> str:
        return f"{self.framework}-{self.encoder}"

    @property
    def uses_word_vectors(self) -> bool:
        return self.encoder in WORD_ENCODERS

    @property
    def scores_pairs(self) -> bool:
        """Whether each context-persona pair costs a pass through a large network."""
        return self.encoder in ("esim", "bert")

    @property
    def has_grid(self) -> bool:
        """Whether the logit aggregates scores of utterance-profile pairs."""
        return self.framework == "u2p" and self.encoder != "esim"


def make_recipe(framework: str, encoder: str, name: str | None = None, **overrides: Any) -> Recipe:
    """The named recipe for a model, with the fields in `overrides` that are not None."""
    if encoder not in ENCODERS.get(framework, ()):
        known = ", ".join(f"{key}-{value}" for key in ENCODERS for value in ENCODERS[key])
        raise UserError(f"There is no model {framework}-{encoder}. Choose from {known}.")
    name = name or ("tuned" if encoder == "dual" else "released")
    if encoder == "dual" and name != "tuned":
        raise UserError("The paper has no dual encoder, so its only recipe is tuned.")
    changes = {"released": lambda _: {}, "paper": _paper, "tuned": _tuned}[name]
    released = Recipe(framework, encoder, name, **_released(framework, encoder))
    overrides = {field: value for field, value in overrides.items() if value is not None}
    fields = changes(released) | (_dual(overrides) if encoder == "dual" else {})
    recipe = dataclasses.replace(released, **fields | overrides)
    _check_overrides(recipe, overrides)
    return recipe


def _released(framework: str, encoder: str) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "bow": {"pooling": "padded_max", "patience": 15_000},
        "bilstm": {"pooling": "last", "patience": 1000},
        "transformer": {"pooling": "sum", "patience": 5000},
        "esim": {"pooling": "none", "patience": 500},
    }.get(encoder, {})
    if framework == "c2p":
        fields |= {"max_utterances": None, "max_profiles": None, "floor": "none"}
        fields |= {"context_tokens": 150, "persona_tokens": 50}
    if encoder == "bert":
        fields |= {"preset": "google-bert/bert-base-uncased", "dropout": 0.1, "floor": "none"}
        fields |= {"optimizer": "bert_adam", "learning_rate": 2e-5}
        fields |= {"shuffle_buffer": 1024, "eval_every": None}
        if framework == "c2p":
            fields |= {"context_tokens": 197, "persona_tokens": 197, "pair_tokens": 200}
            fields |= {"train_batch_size": 20, "num_train_epochs": 10}
        else:
            fields |= {"pair_tokens": 35, "fill_missing": True}
            fields |= {"train_batch_size": 4, "num_train_epochs": 20}
    return fields


def _paper(released: Recipe) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if not released.scores_pairs:
        fields |= {"pooling": "max"}
    if released.has_grid:
        # Eq. 4 keeps the logit at 0 or above, so without a bias no pair could be "unlikely".
        fields |= {"floor": "zero", "bias": -3.0, "fill_missing": False}
    return fields


def _tuned(released: Recipe) -> dict[str, Any]:
    fields: dict[str, Any] = {"eval_every": 20, "patience": 200}
    if released.encoder == "esim":
        return fields | {"loss": "sampled", "train_batch_size": 32}
    if released.encoder == "bert":
        fields = {"loss": "sampled", "optimizer": "adamw", "num_train_epochs": 2}
        return fields | {"fill_missing": False, "shuffle_buffer": None, "train_batch_size": 4}

    fields |= {"loss": "in_batch", "pooling": "max"}
    if released.framework == "c2p":
        return fields | {"cosine_scale": 20.0}
    fields |= {"cosine_scale": 5.0, "floor": "zero", "aggregation": "two_way"}
    if released.encoder == "bow":
        fields |= {"cosine_scale": 10.0, "floor": "none", "eval_every": 100, "patience": 1000}
    return fields


def _dual(overrides: dict[str, Any]) -> dict[str, Any]:
    """What the dual encoder changes in the tuned recipe."""
    fields: dict[str, Any] = {"preset": _MINILM, "pooling": "mean"}
    fields |= {"max_utterances": None, "max_profiles": None}
    fields |= {"context_tokens": 128, "persona_tokens": 128}
    fields |= {"optimizer": "adamw", "train_batch_size": 64, "eval_every": None, "patience": None}
    if overrides.get("max_steps") == 0:
        fields |= {"aggregation": "max_sum"}  # Untrained, it is the plain baseline.
    if overrides.get("preset", _MINILM) == _MINILM:  # Small enough to train on a CPU.
        return fields | {"frozen_layers": 3, "learning_rate": 2e-4, "num_train_epochs": 1}
    return fields | {"learning_rate": 3e-5, "num_train_epochs": 3}


def _check_overrides(recipe: Recipe, overrides: dict[str, Any]) -> None:
    applies = {
        "aggregation": recipe.has_grid or recipe.aggregation == "max_sum",
        "preset": not recipe.uses_word_vectors,
        "cosine_scale": recipe.loss == "in_batch",
        "frozen_layers": recipe.encoder == "dual",
    }
    for field in overrides:
        if not applies.get(field, True):
            raise UserError(f"--{field} has no meaning for {recipe.model}.")
    if recipe.loss == "in_batch" and recipe.train_batch_size < 2:
        raise UserError("A batch of 1 has no other persona to rank against under this recipe.")
