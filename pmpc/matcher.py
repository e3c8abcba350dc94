"""What users call: a model that scores, explains and indexes their own text."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pmpc.data.parts import slices
from pmpc.data.pieces import PieceTokenizer, Reading, vocabulary
from pmpc.data.text import MAX_SENTENCES
from pmpc.detection.explaining import explain_each
from pmpc.detection.explanation import Explanation
from pmpc.detection.facts import Fact, check_can_find_facts
from pmpc.detection.index import Index
from pmpc.detection.index_file import open_index
from pmpc.detection.text_scorer import Texts, TextScorer
from pmpc.errors import UserError
from pmpc.process import load_tensorflow
from pmpc.recipes import READY_MADE, Recipe, make_recipe
from pmpc.runtimes.base import Runtime
from pmpc.runtimes.on_onnx import OnnxRuntime

if TYPE_CHECKING:  # These need TensorFlow, which a ready-made matcher does without.
    from pmpc.building import Pipeline
    from pmpc.models.base import MatchingModel


class InputCutWarning(UserWarning):
    """The model's limits left out part of the input."""


class Matcher(TextScorer):
    """A model with its tokeniser. Contexts and personas are sequences of ordinary sentences."""

    cut_warning = InputCutWarning

    def __init__(
        self,
        model: "Pipeline | Runtime",
        batch_size: int = 128,
        source: dict[str, Any] | None = None,
    ) -> None:
        if not isinstance(model, Runtime):
            from pmpc.runtimes.on_keras import KerasRuntime

            model = KerasRuntime(model, batch_size)
        super().__init__(model, source)

    @classmethod
    def load(cls, output_dir: str | PathLike[str], batch_size: int = 128) -> "Matcher":
        """Opens the best model of a run. It needs no data, word vectors or network."""
        load_tensorflow()
        from pmpc.saving import load_pipeline

        folder = Path(output_dir).expanduser()
        return cls(load_pipeline(folder), batch_size, {"output_dir": str(folder.resolve())})

    @classmethod
    def pretrained(
        cls,
        preset: str | PathLike[str] | None = None,
        aggregation: str | None = None,
        batch_size: int = 128,
        runtime: Literal["onnx", "keras"] = "onnx",
    ) -> "Matcher":
        """A ready-made matcher: "small" (the default), "base" or "multilingual".

        It runs in int8 on the CPU. With `runtime="keras"` it runs in float32, and can use a GPU.
        Any other preset, or an `aggregation`, gives an untrained matcher on Keras, which compares
        the encoder's own vectors.
        """
        if runtime not in ("onnx", "keras"):
            raise UserError(f'Expected the runtime to be "onnx" or "keras", got {runtime!r}.')
        name = "small" if preset is None else preset
        ready_made = aggregation is None and name in READY_MADE
        if ready_made and runtime == "onnx":
            return cls(OnnxRuntime(str(name), batch_size), source={"ready_made": name})
        load_tensorflow()
        from pmpc.building import build_on
        from pmpc.pretrained.presets import load_preset
        from pmpc.ready_made.heads import load_ready_made

        if ready_made:
            return cls(load_ready_made(str(name)), batch_size, {"ready_made": name})
        if name not in READY_MADE and (folder := Path(name).expanduser()).is_dir():
            name = folder.resolve()
        recipe = _untrained(str(name), aggregation)
        loaded = load_preset(str(recipe.preset))
        source = {"preset": recipe.preset, "aggregation": recipe.aggregation}
        source["revision"] = loaded.reading.revision
        return cls(build_on(recipe, loaded), batch_size, source)

    @property
    def model(self) -> "MatchingModel":
        """The Keras model, from `context` and `persona` ids to a logit a pair."""
        return self.runtime.model

    def export(self, folder: str | PathLike[str]) -> None:
        """Writes encoder.onnx, scorer.onnx and tokenizer.json, which score without pmpc."""
        if not (self.recipe.encoder == "dual" and self.indexable):
            raise UserError(
                "Only a ready-made matcher, or a dual model with a vector for each sentence, can "
                f"be exported. This {self.recipe.model} is neither."
            )
        load_tensorflow()
        from pmpc.exporting.folder import write_folder

        assert isinstance(self.tokenizer, PieceTokenizer)
        int8 = isinstance(self.runtime, OnnxRuntime)
        write_folder(Path(folder).expanduser(), self.model, self.tokenizer, int8)

    def explain(self, context: Sequence[str], persona: Sequence[str]) -> Explanation:
        """Which utterance matches which profile, and how that makes the score."""
        return explain_each(self, context, [persona])[0]

    def facts(self, context: Sequence[str], profiles: Sequence[str]) -> list[Fact]:
        """Those of the profiles, single sentences, that the speaker stated or denied."""
        check_can_find_facts(self)
        if isinstance(profiles, str) or not all(isinstance(text, str) for text in profiles):
            raise UserError(f"Expected the profiles to be a list of sentences: {profiles!r:.60}.")
        texts = list(filter(self.tokenizer.prepare, profiles))
        size = MAX_SENTENCES["persona"]
        return self.index([texts[part] for part in slices(len(texts), size)]).facts(context)

    def index(self, personas: Texts, ids: Sequence[str | None] | None = None) -> "PersonaIndex":
        """Encodes the personas once, for any number of searches."""
        index = PersonaIndex(self)
        index.add(personas, ids)
        return index


class PersonaIndex(Index):
    """Personas with their profiles' vectors. `Matcher.index` makes one."""

    @classmethod
    def load(cls, path: str | PathLike[str], matcher: Matcher | None = None) -> "PersonaIndex":
        """Opens a saved index with the model that made it, which `matcher` must be if given."""
        opened = open_index(Path(path).expanduser())
        made_by, source = opened.made_by, opened.made_by["source"]
        # The same preset may have changed since, on the hub or in how pmpc reads it.
        if matcher is None or (_names(matcher.source) and _names(matcher.source) == _names(source)):
            matcher = _reopen(path, source)
        if matcher.fingerprint != made_by["fingerprint"]:
            raise UserError(
                f"{path} was made by another model: a {made_by['name']} with fingerprint "
                f"{made_by['fingerprint'][:8]}, not this {matcher.recipe.model} with "
                f"{matcher.fingerprint[:8]}. Use that model, or build the index again."
            )
        return cls(matcher, opened)


def _names(source: dict[str, Any] | None) -> tuple[str, str] | None:
    """The preset and aggregation of an untrained matcher."""
    return (source["preset"], source["aggregation"]) if source and "preset" in source else None


def _reopen(path: str | PathLike[str], source: dict[str, Any] | None) -> Matcher:
    advice = "Name that model: --model=DIR, or PersonaIndex.load(path, matcher)."
    if source is None:
        raise UserError(f"{path} does not say where its model is. {advice}")
    try:
        if "output_dir" in source:
            return Matcher.load(source["output_dir"])
        if "ready_made" in source:
            return Matcher.pretrained(source["ready_made"])
        return Matcher(_untrained_as_it_was(source), source=source)
    except UserError as error:
        raise UserError(f"{path} needs the model that made it. {error} {advice}") from error


def _untrained(preset: str, aggregation: str | None) -> Recipe:
    return make_recipe("u2p", "dual", max_steps=0, preset=preset, aggregation=aggregation)


def _untrained_as_it_was(source: dict[str, Any]) -> "Pipeline":
    load_tensorflow()
    from pmpc.building import build_on
    from pmpc.pretrained.presets import load_preset

    name, revision = source["preset"], source.get("revision")
    preset = load_preset(f"{name.partition('@')[0]}@{revision}" if revision else name)
    if "revision" not in source:
        # Format 1 read every preset as an uncased BERT, and took the mean of its pieces.
        reading = Reading.of_format_1(vocabulary(preset.reading.definition))
        preset = preset._replace(reading=reading, pooling="mean")
    return build_on(_untrained(name, source["aggregation"]), preset)
