"""Keras models that match a context with a persona: ids in, logits out.

    sentences --encoder--> representations --scorer--> logit

Importing this package registers every layer, so that saved models load.
"""

from models.aggregation import Aggregation
from models.bert import BertScorer, IdentityEncoder
from models.dual import PretrainedEncoder
from models.encoders import BagOfWordsEncoder, BiLSTMEncoder
from models.esim import ESIMScorer
from models.matching import MatchingModel
from models.similarity import PieceSimilarityScorer, SimilarityScorer
from models.transformer import TransformerEncoder

__all__ = [
    "Aggregation",
    "BagOfWordsEncoder",
    "BertScorer",
    "BiLSTMEncoder",
    "ESIMScorer",
    "IdentityEncoder",
    "MatchingModel",
    "PieceSimilarityScorer",
    "PretrainedEncoder",
    "SimilarityScorer",
    "TransformerEncoder",
]
