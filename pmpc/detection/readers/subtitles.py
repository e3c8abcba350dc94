"""WebVTT and SRT. Teams names a speaker in a voice tag, and Zoom before a colon."""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pmpc.data.records import Source
from pmpc.detection.readers.conversation import Conversation, Turn, folded, gather
from pmpc.detection.readers.transcripts import read_transcript, split_label
from pmpc.errors import UserError

if TYPE_CHECKING:
    import webvtt

_TIMING = re.compile(r"\s*[\d:.,]+ *--> *[\d:.,]+")
_BLOCK = re.compile(r".+(?:\n.+)*")
_NO_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)\b")
_VOICE = re.compile(r"(?=<v[ .])")
_SOUND = re.compile(r"\[[^\]]*\]|\([^)]*\)|[♪♫].*")
_NEW_SPEAKER = re.compile(r"^(?:- ?|>> ?)(?=\S)", re.MULTILINE)


def is_subtitles(first_lines: Sequence[str]) -> bool:
    return first_lines[0].startswith("WEBVTT") or any(map(_TIMING.match, first_lines[:2]))


def read_subtitles(source: Source) -> Conversation:
    format = "WebVTT" if source.first.startswith("WEBVTT") else "SRT"
    cues = _cues(source, format)
    parts = [part for cue in cues for part in _parts(cue)]
    spoken = [(voice, text) for voice, text in parts if not _SOUND.fullmatch(text)]
    left_out = len(parts) - len(spoken)

    changes = any(_NEW_SPEAKER.match(text) for _, text in spoken)
    if not any(voice for voice, _ in spoken):
        texts = [_NEW_SPEAKER.sub("", text) for _, text in spoken]
        spoken = list(map(split_label, texts))
        if sum(bool(name) for name, _ in spoken) < max(2, 0.7 * len(spoken)):
            # Where few cues are named, a name holds until the next.
            found = read_transcript(source.name, [(source.name, text) for text in texts])
            if changes:
                doubt = (
                    f"{source.name}: Dashes mark other speakers, with no name. See --speaker=all."
                )
                doubts = dict.fromkeys(["", *map(folded, found.speakers)], doubt)
                found = dataclasses.replace(found, plain=False, doubts=doubts)
            return dataclasses.replace(found, format=format, left_out=left_out)
    return gather(format, source.name, [*(Turn(*part) for part in spoken), *[None] * left_out])


def _cues(source: Source, format: str) -> list["webvtt.Caption"]:
    """The library skips what it can't parse, so this checks that nothing was."""
    import webvtt  # Slow to import.

    text = source.whole()
    try:
        cues = webvtt.from_string(text, format=format[-3:].lower()).captions
    except webvtt.WebVTTError as error:
        raise UserError(f"{source.name} is not valid {format}: {error}") from error
    for block in _BLOCK.finditer(text):
        if not (_NO_CUE.match(block[0]) or any(map(_TIMING.match, block[0].split("\n", 2)[:2]))):
            number = text.count("\n", 0, block.start()) + 1
            raise UserError(f"{source.where(number)}: This text has no time above it.")
    if len(cues) < sum(bool(_TIMING.match(line)) for line in text.splitlines()):
        raise UserError(f"{source.name}: A cue's time is not in the form 00:00:01.000.")
    return cues


def _parts(cue: "webvtt.Caption") -> Iterator[tuple[str, str]]:
    """Each voice in a cue, or "", with its text on one line."""
    import webvtt

    for span in _VOICE.split(cue.raw_text):
        part = webvtt.Caption(text=span)
        for text in re.split(r"\n(?=-|>>|[^\s:]+(?: [^\s:]+)?: )", part.text):
            if text.strip():
                yield part.voice or "", " ".join(text.split())
