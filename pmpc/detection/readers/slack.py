"""Slack's export: a day's file, a channel's folder of them, or the whole workspace's folder."""

import html
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pmpc.data.records import field, objects
from pmpc.detection.readers.conversation import Conversation, Turn, gather, without_quotes
from pmpc.errors import UserError
from pmpc.files import read_json

_DAYS = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].json"
_TYPED = (None, "bot_message", "file_share", "me_message", "thread_broadcast")  # Subtypes.
_LINK = re.compile(r"<([@#!]|(?=\w+:))([^<>|]*)(?:\|([^<>]*))?>")

type _Names = dict[str, tuple[str, ...]]  # By id, the one to show first.


def is_slack(value: Any) -> bool:
    return any(
        "ts" in m and {"user", "bot_id", "subtype"} & m.keys() and "text" in m
        for m in _messages(value)
    )


def read_slack(where: str, value: Any) -> Iterator[Conversation]:
    yield _conversation(where, _messages(value), {})


def read_slack_folder(folder: Path) -> Iterator[Conversation]:
    channels = sorted(
        {day.parent for pattern in (_DAYS, f"*/{_DAYS}") for day in folder.glob(pattern)}
    )
    if not channels:
        raise UserError(f"{folder} is a folder, but not Slack's export. Name a file in it.")
    members = channels[0].resolve().parent / "users.json"
    users = objects(read_json(members)) if members.exists() else []
    names = {user["id"]: _names(user.get("profile", {}) | user) for user in users}
    for channel in channels:
        messages = [m for day in sorted(channel.glob(_DAYS)) for m in objects(read_json(day))]
        yield _conversation(str(channel), messages, names, channel.resolve().name)


def _messages(value: Any) -> list[dict[str, Any]]:
    return objects(value) or objects(value, "messages")


def _names(profile: dict[str, Any]) -> tuple[str, ...]:
    return tuple(filter(None, map(profile.get, ("real_name", "display_name", "name"))))


def _conversation(
    where: str, messages: Sequence[dict[str, Any]], known: _Names, id: str | None = None
) -> Conversation:
    # Only some of a person's messages carry their profile.
    names = known | {m["user"]: _names(m["user_profile"]) for m in messages if "user_profile" in m}

    def readable(link: re.Match[str]) -> str:
        sign, target, label = link.groups()
        return sign + (label or (names.get(target) or (target,))[0])

    def turns(message: dict[str, Any]) -> Iterator[Turn | None]:
        if message.get("subtype") not in _TYPED:
            yield None
            return
        key = field(message, ["user", "bot_id"]) or ""
        name, *aliases = names.get(key) or (message.get("username", ""),)
        text = html.unescape(_LINK.sub(readable, message.get("text") or ""))
        if ":" in text:
            import emoji  # Slow to import.

            text = emoji.emojize(text, language="alias")
        yield from without_quotes(Turn(name, text, key, tuple(aliases)))

    ordered = sorted(messages, key=lambda message: float(message.get("ts", 0)))
    return gather("Slack", where, (turn for message in ordered for turn in turns(message)), id)
