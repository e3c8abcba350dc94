"""Times the ready-made matchers beside their peers, and each feature on small and large input."""

import itertools
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download
from measuring import (
    USERS_ENVIRONMENT,
    figure,
    in_new_process,
    median_seconds,
    print_header,
    print_row,
    seconds,
    time_command,
)

import pmpc
from pmpc.cli.command import Flag, Values, run_command
from pmpc.cli.run_flags import DATA_FLAGS, corpus_from_flags
from pmpc.data.corpus import Corpus
from pmpc.data.examples import Split
from pmpc.data.rewrites import read_rewrites
from pmpc.recipes import READY_MADE, make_recipe

FLAGS = [
    Flag("python", str, "One that has sentence-transformers.", sys.executable),
    Flag("beyond", str, "The folder of the other corpora.", "../shared/data/beyond"),
    Flag("parts", list, "What to measure.", "commands,encoding,features,accuracy,bert"),
    *DATA_FLAGS,
]
PEERS = Path(__file__).with_name("peers")
DETECT = sys.executable, "-c", "import sys, pmpc.cli.detect as d; sys.exit(d.main())"


class Inputs:
    def __init__(self, values: Values, folder: Path) -> None:
        self.corpus, self._folder = corpus_from_flags(values), folder
        self.profiles = sorted(
            set(itertools.chain(*read_rewrites(self.corpus.path / "rewrites.tsv")))
        )
        lines = Path(values.beyond, "returning_speaker.jsonl").read_text("utf-8").splitlines()
        self.chats = [json.loads(line) for line in lines]
        int8 = snapshot_download(
            "Xenova/all-MiniLM-L6-v2",
            allow_patterns=["tokenizer.json", "onnx/model_quantized.onnx"],
        )
        self.bare = sys.executable, str(PEERS / "bare_int8.py"), int8
        self.theirs = (
            values.python,
            str(PEERS / "with_sentence_transformers.py"),
            READY_MADE["small"],
        )

    def personas(self, count: int) -> list[list[str]]:
        """Of four or five profiles, drawn from train's 14,000 wordings."""
        rows = np.random.default_rng(0).integers(len(self.profiles), size=(count, 5))
        return [[self.profiles[n] for n in row[: 4 + row[0] % 2]] for row in rows]

    def utterances(self, count: int) -> list[str]:
        said = itertools.chain.from_iterable(self.corpus.valid.contexts)
        return list(dict.fromkeys(said))[:count]

    def write(self, name: str, lines: Iterable[str]) -> str:
        (self._folder / name).write_text("\n".join(lines) + "\n", "utf-8")
        return str(self._folder / name)

    def write_personas(self, personas: Iterable[Sequence[str]]) -> str:
        return self.write("personas.txt", ("\n".join(each) + "\n" for each in personas))


def commands(inputs: Inputs) -> None:
    """The speaker's own persona is among the 30, so that there is evidence to check."""
    print_header(
        "Whole command, s (MB)", "pmpc", "Bare int8", "Ratio", "sentence-transformers", "Ratio"
    )
    for count, chats in ((30, range(0, 1000, 200)), (10_000, [0])):
        runs = []
        for context, persona in (inputs.corpus.test.examples[n] for n in chats):
            files = inputs.write_personas([persona, *inputs.personas(count - 1)])
            files = files, inputs.write("said.txt", context)
            ours = [*DETECT, f"--personas={files[0]}", f"--conversation={files[1]}"]
            programs = [ours, [*inputs.bare, *files], [*inputs.theirs, *files]]
            runs.append([time_command(program) for program in programs[: 3 if count == 30 else 2]])
        (mine, size), *others = np.median(runs, axis=0)
        cells = [(f"{figure(s)} ({figure(mb)})", f"{mine / s:.2f}") for s, mb in others]
        print_row(
            f"{count:,} personas", f"{figure(mine)} ({figure(size)})", *itertools.chain(*cells)
        )


def encoding(inputs: Inputs) -> None:
    matcher = pmpc.Matcher.pretrained()
    matcher.vectors(["warming up"])
    print_header("Encoding, s", "pmpc", "Bare int8", "Ratio", "sentence-transformers", "Ratio")

    def ours(said: list[str]) -> float:
        return seconds(lambda: matcher.vectors(list(map(matcher.tokenizer.prepare, said))))

    def theirs(peer: Sequence[str], said: list[str]) -> float:
        command = [*peer, inputs.write("said.txt", said)]
        return float(subprocess.check_output(command, env=USERS_ENVIRONMENT))

    for said in map(inputs.utterances, (8, 10_000)):
        # These two are close, and a shared machine's speed drifts, so they take turns.
        mine, bare = np.median([(ours(said), theirs(inputs.bare, said)) for _ in range(3)], axis=0)
        cells = [(figure(x), f"{mine / x:.2f}") for x in (bare, theirs(inputs.theirs, said))]
        print_row(f"{len(said):,} sentences", figure(mine), *itertools.chain(*cells))


def features(inputs: Inputs) -> None:
    matcher, said = pmpc.Matcher.pretrained(), inputs.chats[0]["context"]
    print_header("Work", "Python, s", "Command, s", "Command, MB")

    def row(label: str, python: float, *flags: str) -> None:
        print_row(label, *map(figure, (python, *time_command([*DETECT, *flags]))))

    few, chat = matcher.index(inputs.personas(30)), inputs.write("said.txt", said)
    few.search(said)
    personas = f"--personas={inputs.write_personas(inputs.personas(30))}"
    for verify in (False, True):
        taken = statistics.median(
            seconds(lambda x=x, v=verify: few.search(x["context"], verify=v))
            for x in inputs.chats[:20]
        )
        flags = personas, f"--conversation={chat}", f"--verify={verify}"
        row(f"Searching 30 personas, {'checked' if verify else 'unchecked'}", taken, *flags)
    taken = median_seconds(lambda: few.facts(said))
    row("Facts among their 135 profiles", taken, personas, f"--conversation={chat}", "--facts")

    lines = inputs.utterances(2000)
    for count in (100, 100_000):
        stamped = (f"1/2/26, 9:00 - {'AB'[n % 2]}: {lines[n // 2 % 2000]}" for n in range(count))
        export = inputs.write("export.txt", stamped)
        taken = seconds(lambda x=export: few.search(pmpc.read_conversations(x)[0].said_by("A")))
        flags = personas, f"--conversation={export}", "--speaker=A"
        row(f"Reading and searching a WhatsApp export of {count:,}", taken, *flags)


def accuracy(inputs: Inputs) -> None:
    print_header("`small` on valid", "R10@1", "R100@1")
    for runtime in ("onnx", "keras"):
        recalls = in_new_process(rank_valid, inputs.corpus, "small", runtime)[1]
        print_row(runtime, *(f"{recalls[name]:.2f}" for name in ("R10@1", "R100@1")))


def bert(inputs: Inputs) -> None:
    ours, recalls = rank_valid(inputs.corpus, "base", "onnx")
    theirs = in_new_process(time_bert, inputs.corpus.valid)
    print_header("100 candidates on valid", "`base`, s", "U2P-BERT, scaled, s", "Ratio")
    label = f"R10@1 {recalls['R10@1']:.2f}, R100@1 {recalls['R100@1']:.2f}"
    print_row(label, *map(figure, (ours, theirs, theirs / ours)))


def rank_valid(corpus: Corpus, name: str, runtime: str) -> tuple[float, dict[str, float]]:
    matcher, valid, found = pmpc.Matcher.pretrained(name, runtime=runtime), corpus.valid, []
    candidates = np.hstack([valid.candidates[10], valid.candidates[100]])
    taken = seconds(
        lambda: found.extend(matcher.score_candidates(valid.contexts, valid.personas, candidates))
    )
    recalls = (100 * pmpc.ranking_metrics(x)["R@1"] for x in np.hsplit(np.array(found), [10]))
    return taken, dict(zip(("R10@1", "R100@1"), recalls, strict=True))


def time_bert(valid: Split) -> float:
    """Scaled up from 3 contexts with 10 candidates each."""
    from pmpc.building import build_from_preset
    from pmpc.scoring.evaluation import Evaluator, prepare_for_device

    model, tokenizer, *_ = build_from_preset(make_recipe("u2p", "bert"))
    inference = prepare_for_device(model, 128)
    Evaluator(valid.first(1), tokenizer, [10])(inference)  # Traces.
    taken = seconds(lambda: Evaluator(valid.first(3), tokenizer, [10])(inference))
    return taken / 30 * valid.candidates[100].size


def act(values: Values) -> None:
    subprocess.run(DETECT, stdout=subprocess.DEVNULL, check=True)  # Fills the cache.
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(values, Path(folder))
        for measure in (commands, encoding, features, accuracy, bert):
            if measure.__name__ in values.parts:
                measure(inputs)
                print()


if __name__ == "__main__":
    sys.exit(run_command(__doc__, FLAGS, act, None))
