"""`pmpc-detect`: finds a speaker's persona in a file of personas, and shows why."""

import fcntl
import functools
import itertools
import json
import sys
import termios
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pmpc
from pmpc import detection
from pmpc.cli import answers
from pmpc.cli.answers import Failure, Question
from pmpc.cli.command import Flag, Values, run_command
from pmpc.data.language import NotEnglishError
from pmpc.data.text import printable
from pmpc.detection import index_file
from pmpc.detection.hits import Persona
from pmpc.detection.readers.personas import read_personas
from pmpc.errors import UserError
from pmpc.files import STANDARD_INPUT, display_name
from pmpc.recipes import AGGREGATIONS

_EXAMPLE = Path(detection.__file__).parent / "example"
_PATH_FLAGS = {
    "personas": "Text with one persona a paragraph, JSON Lines or CSV.",
    "conversation": "A chat app's export, subtitles, a transcript, JSON messages, CSV or plain "
    "lines. Default: standard input.",
    "model": "A run's --output_dir. Default: a ready-made matcher.",
    "index": "Search a saved index, with any --personas added.",
    "save_index": "Save the index to this file. It then needs no conversation.",
    "plot": "Save the best hit's heat map as .png, .svg or .pdf.",
}
_FLAGS = [
    *(Flag(name, str, text) for name, text in _PATH_FLAGS.items()),
    Flag(
        "speaker", str, 'Whose words count; or "each", or "all". Default: the only one, or "user".'
    ),
    Flag("last", int, "Use only the speaker's latest N turns."),
    Flag("speaker_field", str, 'JSON and CSV: the field that names the speaker, or "none".'),
    Flag("text_field", str, "JSON and CSV: the field that holds the text."),
    Flag("remove", set, "Delete this id from --index, or from its --save_index copy. Repeatable."),
    Flag("facts", bool, "List the profiles that the speaker stated or denied.", False),
    Flag("verify", bool, "With small and base: check the evidence for denials and asides.", True),
    Flag("top_k", int, "How many personas to show.", 5),
    Flag("format", ["text", "json"], "JSON is a line an answer.", "text"),
    Flag("preset", str, "Without --model: small (the default), base, multilingual or another."),
    Flag("aggregation", list(AGGREGATIONS), "Without --model: total the bare encoder's cosines."),
    Flag("shortlist", int, "How many hits an ESIM, BERT or token-level model reranks.", 100),
]

_Search = Callable[[Sequence[str]], list]  # Of hits, or with --facts of facts.


def main(argv: Sequence[str] | None = None) -> int:
    about = "Ranks personas by what one speaker said. With no files it runs a made-up example."
    return run_command(about, _FLAGS, _act, argv)


def _act(values: Values) -> None:
    """Reads and checks all it can before it loads a model, which takes seconds."""
    paths = _paths(values)
    personas = read_personas(paths["personas"]) if "personas" in paths else []
    questions = _questions(paths["conversation"], values) if "conversation" in paths else None
    if "index" in paths:
        index_file.open_index(paths["index"])
    if "save_index" in paths:
        index_file.check_replaceable(paths["save_index"])

    if paths.get("personas") == _EXAMPLE / "personas.txt":
        print("No files given, so this is a made-up example. See --help.", file=sys.stderr)
    search = _prepare(values, paths, personas)
    if questions is None and paths.get("personas") != STANDARD_INPUT and _something_is_piped():
        questions = _questions(STANDARD_INPUT, values)

    outcomes = [_answer(question, search, values) for question in questions or ()]
    if errors := [failure.error for failure in outcomes if failure]:
        # Last, where they are not lost among the answers.
        total = [f"{len(errors)} of {len(outcomes)} were not answered."] * (len(outcomes) > 1)
        raise UserError("\n".join([*total, *map(printable, errors)]))


def _answer(question: Question | Failure, search: _Search, values: Values) -> Failure | None:
    if isinstance(question, Question):
        try:
            found = search(question.said)
        except NotEnglishError as error:
            question = question.failed(error)
        else:
            if not (found or values.facts):
                raise UserError("The index holds no persona.")
            show = answers.show_facts if values.facts else answers.show_hits
            show(question, found, values.format)
            if values.plot:
                found[0].explanation.plot(values.plot, found[0].title)
            return None
    if values.format == "json":
        print(json.dumps(question._asdict()), flush=True)
    return question


def _paths(values: Values) -> dict[str, Path]:
    given = {name: values[name].value for name in _PATH_FLAGS}
    if empty := [name for name, path in given.items() if path == ""]:
        raise UserError(f"--{empty[0]} is empty: expected a path.")
    paths = {name: Path(path).expanduser() for name, path in given.items() if path}
    if values.remove and "index" not in paths:
        raise UserError("--remove needs the --index to remove from.")
    if paths.keys() <= {"model", "plot"}:
        paths |= {name: _EXAMPLE / f"{name}.txt" for name in ("personas", "conversation")}
    if not paths.keys() & {"personas", "index"}:
        raise UserError("Name the personas to search, with --personas or --index.")
    if not (paths.keys() & {"conversation", "save_index"} or values.remove):
        if sys.stdin.isatty():
            raise UserError(
                "Name a --conversation, or pipe one in. To type it, pass - as its name."
            )
        paths["conversation"] = STANDARD_INPUT
    if paths.get("personas") == paths.get("conversation") == STANDARD_INPUT:
        raise UserError("The personas and the conversation can't both come from standard input.")
    if "model" in paths and (values.preset or values.aggregation):
        raise UserError("A --model has its own encoder and aggregation. Drop it, or those flags.")
    if values.facts and (paths.keys() & {"model", "plot"} or not values.verify):
        raise UserError("--facts can't be combined with --model, --plot or --noverify.")
    if "model" in paths and not paths["model"].is_dir():
        raise UserError(f"{paths['model']} is not a folder. --model takes a run's --output_dir.")
    if "plot" in paths:
        from pmpc.detection.displays.heat_map import check_picture_path  # Slow to import.

        check_picture_path(paths["plot"])
        if "conversation" not in paths:
            raise UserError("--plot needs a --conversation.")
    return paths


def _something_is_piped() -> bool:
    """Without waiting, since a script may leave standard input open and never write to it."""
    with suppress(AttributeError, OSError, ValueError):  # It may be closed, or not a file.
        waiting = fcntl.ioctl(sys.stdin, termios.FIONREAD, bytes(4))  # How many bytes.
        return any(waiting) and not sys.stdin.isatty()
    return False


def _questions(path: Path, values: Values) -> Iterator[Question | Failure]:
    """A mistake in a file's only conversation stops the command. One among many does not."""
    questions = answers.questions(path, values)
    top = list(itertools.islice(questions, 1))
    if not top:
        raise UserError(f"{display_name(path)} holds no conversation.")
    # Only if need be, since the next conversation in a pipe may not have been written yet.
    if isinstance(top[0], Failure) or values.plot:
        top += itertools.islice(questions, 1)
        if len(top) == 1 and isinstance(top[0], Failure):
            raise UserError(top[0].error)
        if len(top) > 1 and values.plot:
            raise UserError("--plot draws one conversation of one speaker, but there are several.")
    return itertools.chain(top, questions)


def _prepare(values: Values, paths: dict[str, Path], personas: list[Persona]) -> _Search:
    from pmpc.detection.judge import start_loading_judge

    ready_made = not ("model" in paths or values.aggregation)
    checks = ready_made and values.preset in (None, "small", "base") and values.verify
    if checks and "conversation" in paths:
        start_loading_judge()
    from pmpc.detection.ranking import rank

    matcher, reranker = None, None
    if "model" in paths:
        model = pmpc.Matcher.load(paths["model"])
        matcher, reranker = (model, None) if model.indexable else (None, model)
    elif values.preset or values.aggregation:
        matcher = pmpc.Matcher.pretrained(values.preset, values.aggregation)

    if (
        reranker
        and len(personas) <= values.shortlist
        and not paths.keys() & {"index", "save_index"}
    ):
        return lambda context: rank(reranker, context, dict(enumerate(personas)), values.top_k)
    if "index" in paths:
        index = pmpc.PersonaIndex.load(paths["index"], matcher)
    else:
        index = pmpc.PersonaIndex(matcher or pmpc.Matcher.pretrained())

    def save(path: Path) -> None:
        index.save(path)
        print(f"Saved {len(index):,} personas in {path}", file=sys.stderr)

    if values.remove:
        index.remove(values.remove)
        if "save_index" not in paths:
            save(paths["index"])  # Before any --personas, which are for this search alone.
    index.add([persona.profiles for persona in personas], [persona.id for persona in personas])
    if "save_index" in paths:
        save(paths["save_index"])
    if values.facts:
        return index.facts
    options = {"reranker": reranker, "shortlist": values.shortlist, "verify": values.verify}
    return functools.partial(index.search, k=values.top_k, **options)
