"""Meta's JSON download of a Messenger or Instagram chat."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from pmpc.data.records import field, objects
from pmpc.detection.readers.conversation import Conversation, Turn, gather

# Encrypted chats are exported with the second name of each pair.
_SENDER, _TIME = ("sender_name", "sendername"), ("timestamp_ms", "timestamp")
_TYPED = (None, "Generic", "Share", "text", "link", "media")
# The app writes these as messages, and marks them in no other way.
_NOTICE = re.compile(
    r"Liked a message|Reacted \S+ to your message|You are now connected on Messenger"
    r"|(?:You|(?P<name>\S+(?: \S+){0,3}?)) "
    r"(?:sent an? (?:attachment|link|photo|video|voice message|live location)"
    r"|(?:missed|started|joined) (?:a|an|the|your) [\w ]*(?:call|chat)\b.*|left the group"
    r"|(?:changed|named|set) (?:the|your|their|his|her) (?:group|theme|chat|nickname|emoji|own)\b.*"
    r"|(?:added|removed) .* (?:to|from) the group|unsent a message|pinned a message)"
)


def is_messenger(value: Any) -> bool:
    messages = objects(value, "messages")
    return (
        any(field(message, _SENDER) and field(message, _TIME) for message in messages[:9])
        and "participants" in value
    )


def read_messenger(where: str, value: dict[str, Any]) -> Iterator[Conversation]:
    messages = sorted(objects(value, "messages"), key=lambda message: field(message, _TIME))
    title = field(value, ["title", "threadname"])
    yield gather("Messenger", where, map(_turn, messages), title and _repaired(title))


def _turn(message: dict[str, Any]) -> Turn | None:
    name = _repaired(field(message, _SENDER) or "")
    text = _repaired(field(message, ["content", "text"]) or "")
    notice = _NOTICE.fullmatch(text.rstrip(". "))
    if notice and (notice["name"] is None or name.startswith(notice["name"])):
        return None
    gone = field(message, ["is_unsent", "isunsent"]) or "call_duration" in message
    return None if gone or message.get("type") not in _TYPED else Turn(name, text)


def _repaired(text: str) -> str:
    """Meta writes each byte of UTF-8 as a character of its own."""
    if text.isascii():
        return text
    import ftfy  # Slow to import.

    return ftfy.fix_encoding(unicodedata.normalize("NFC", text))
