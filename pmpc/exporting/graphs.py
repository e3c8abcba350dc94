"""The parts of a Keras model as ONNX graphs."""

import numpy as np
import onnx
import tensorflow as tf
from keras import ops

from pmpc.data.pieces import PieceTokenizer, Reading
from pmpc.data.tokenizing import Limits
from pmpc.exporting.kernels import FusedBlock
from pmpc.exporting.tracing import traced, traced_network
from pmpc.models.base import MatchingModel, Sentences, VectorScorer
from pmpc.models.entailment import EntailmentModel
from pmpc.models.layers.masking import Tensor

# Shows which channels run large, which hardly depends on the text.
_SAMPLE = (
    "hi ! how are you today ?",
    "i drive a school bus , and on weekends i fix old radios .",
    "My sister moved to Lisbon in 2019. She hates the hills.",
    "no , i do not eat meat",
    "What kind of music do you like?",
    "lol that is so cool",
    "We have three kids, two cats and a very small garden.",
    "i am afraid of deep water .",
    "Purple is my favourite colour.",
    "thanks , i will try that tomorrow after work",
)


def encoder_graph(
    model: MatchingModel, reading: Reading, int8: bool, padding_id: int = 0
) -> onnx.ModelProto:
    """(sentences, pieces) ids, padded with `padding_id` -> (sentences, width) vectors."""

    def swapped(ids: Tensor) -> Tensor:
        """As the embedding's rows are, so that 0 is padding."""
        return ops.where(ids == padding_id, 0, ops.where(ids == 0, padding_id, ids))

    def encode(ids: Tensor) -> dict[str, Tensor]:
        ids = swapped(ids) if padding_id else ids
        return {"vectors": model.encoder.encode(ids, ids != 0)}

    backbone = model.encoder.backbone
    blocks = [FusedBlock(layer, int8) for layer in backbone.transformer_layers]
    sample = _sample(reading)
    return traced_network(encode, backbone.token_embedding, blocks, swapped(sample), sample > 0)


def entailment_graph(model: EntailmentModel, reading: Reading) -> onnx.ModelProto:
    """(pairs, pieces) ids -> (pairs, labels) probabilities."""

    def classify(ids: Tensor) -> dict[str, Tensor]:
        return {"labels": model.call(ids, ids != 0)}

    blocks = [FusedBlock(layer, int8=True) for layer in model.backbone.transformer_layers]
    blocks[-1].first_piece_only = True
    sample = _sample(reading)
    return traced_network(classify, model.backbone.token_embedding, blocks, sample, sample > 0)


def scorer_graphs(model: MatchingModel) -> dict[str, onnx.ModelProto]:
    """One for each method of a `Runtime` that comes after the encoder."""
    scorer = model.scorer
    encoded = _floats("vectors", None, *model.encoder.value_shape)
    prepared = [_floats(side, None, scorer.dimension) for side in ("keys", "queries")]
    grids = _floats("grids", None, None, None)
    masks = _floats("profiles", None, None), _floats("utterances", 1, None)
    parts = {
        "queries": (lambda x: scorer.queries(_sentences(x)), encoded),
        "keys": (lambda x: scorer.keys(_sentences(x)), encoded),
        "weights": (lambda x: _weights(scorer, x), prepared[0]),
        "meet": (lambda *x: scorer.meet(x[0][None], x[1][None])[0], *prepared),
        "total": (scorer.aggregation.call, grids, *masks),
        "utterance_scores": (scorer.aggregation.utterance_scores, grids, *masks),
    }
    return {
        name: traced(lambda *inputs, part=part: {"result": part(*inputs)}, *specs)
        for name, (part, *specs) in parts.items()
    }


def pair_graph(model: MatchingModel) -> onnx.ModelProto:
    """The encoder's vectors for one context and for one persona -> their score and their grid."""

    def score(utterances: Tensor, profiles: Tensor) -> dict[str, Tensor]:
        sides = _sentences(utterances[None]), _sentences(profiles[None])
        grid = ops.transpose(model.scorer.grid(*sides)[0])
        return {"score": model.scorer.call(*sides)[0], "grid": grid}

    shape = model.encoder.value_shape
    return traced(score, _floats("utterances", None, *shape), _floats("profiles", None, *shape))


def _floats(name: str, *shape: int | None) -> tf.TensorSpec:
    return tf.TensorSpec(shape, "float32", name)


def _sentences(vectors: Tensor) -> Sentences:
    """A scorer only asks whether a length is over 1. If it is not, the vector is all zeros."""
    return Sentences(vectors, 1 + ops.cast(ops.max(ops.abs(vectors), axis=-1) > 0, "int32"))


def _weights(scorer: VectorScorer, vectors: Tensor) -> Tensor:
    return scorer.sentence_weights(vectors, ops.ones_like(vectors[:, 0]))


def _sample(reading: Reading) -> np.ndarray:
    tokenizer = PieceTokenizer(reading, {}, marked=True)
    return tokenizer.side("context", [_SAMPLE], Limits(tokens=32)).sentences[1:]
