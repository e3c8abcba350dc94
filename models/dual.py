"""A pretrained BERT-shaped sentence encoder, shared by both sides."""

from typing import Any

import keras
from keras import ops

from models.masking import Tensor, count, masked_sum
from models.matching import Encoder, deserialize_layers, register


@register
class PretrainedEncoder(Encoder):
    """Encodes `[CLS] sentence [SEP]` as sentence-transformers does.

    Args:
        backbone: A KerasHub `BertBackbone`.
        pooling: "mean" over the word pieces, or "none" for a vector a piece.
        frozen_layers: How many of the lowest blocks stay fixed, with the embeddings.
    """

    def __init__(
        self, backbone: keras.Model, pooling: str = "mean", frozen_layers: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if pooling not in ("mean", "none"):
            raise ValueError(f'Expected pooling to be "mean" or "none", got {pooling!r}.')
        self.backbone = backbone
        self.pooling = pooling
        self.frozen_layers = frozen_layers
        self.value_shape = (
            (backbone.hidden_dim,) if pooling == "mean" else (None, backbone.hidden_dim)
        )
        if frozen_layers:
            for layer in backbone.layers:
                layer.trainable = layer in backbone.transformer_layers[frozen_layers:]
        backbone.pooled_dense.trainable = False  # Unused, so it would get no gradient.

    def encode(self, ids: Tensor, mask: Tensor, training: bool = False) -> Tensor:
        inputs = {"token_ids": ids, "segment_ids": ops.zeros_like(ids), "padding_mask": mask}
        pieces = ops.cast(self.backbone(inputs, training=training)["sequence_output"], "float32")
        if self.pooling == "none":
            return pieces
        lengths = ops.cast(count(mask), "float32")[:, None]
        return masked_sum(pieces, mask[..., None], axis=1) / lengths

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "backbone": keras.layers.serialize(self.backbone),
            "pooling": self.pooling,
            "frozen_layers": self.frozen_layers,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "PretrainedEncoder":
        return cls(**deserialize_layers(config, "backbone"))
