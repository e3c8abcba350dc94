"""Users' files of personas and of conversations. Nothing here imports TensorFlow."""

from pmpc.detection.readers.conversations import Conversation, read_conversations
from pmpc.detection.readers.personas import read_personas

__all__ = ["Conversation", "read_conversations", "read_personas"]
