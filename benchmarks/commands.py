"""Times whole commands, from start to exit, on small, official-size and tenfold inputs."""

import itertools
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import large_files
import numpy as np
from measuring import figure, print_header, print_row, seconds, time_command

from pmpc.cli.command import Flag, Values, run_command

_LINES_TIMED = 50_000


def time_parsing_every_vector(path: Path) -> float:
    """The usual way, as in Keras's example on word embeddings. Scaled up from some lines."""
    with zipfile.ZipFile(path) as archive, archive.open(archive.namelist()[0]) as file:
        lines = (line.decode().split(maxsplit=1) for line in itertools.islice(file, _LINES_TIMED))
        elapsed = seconds(lambda: {word: np.fromstring(rest, "f", sep=" ") for word, rest in lines})
    return elapsed * large_files.GLOVE_WORDS / _LINES_TIMED


FLAGS = [Flag("files", str, "Keeps the 3 GB of random inputs.", "runs/large-files")]


def act(values: Values) -> None:
    files = Path(values.files)
    vectors, official, tenfold = files / "vectors.zip", files / "official", files / "tenfold"
    if not vectors.exists():
        large_files.write_dialogues(official, scale=1)
        large_files.write_dialogues(tenfold, scale=10)
        large_files.write_vectors(vectors)

    with tempfile.TemporaryDirectory() as scratch:

        def row(label: str, program: str, *arguments: str) -> None:
            command = shutil.which(program, path=Path(sys.executable).parent) or program
            cost = time_command([command, *arguments], PMPC_CACHE_DIR=f"{scratch}/cache")
            print_row(label, *map(figure, cost))

        def bow(data: Path, run: str, *modes: str) -> list[str]:
            sources = [f"--data_dir={data}", f"--glove={vectors}", f"--output_dir={scratch}/{run}"]
            return ["pmpc-u2p", "--encoder=bow", "--max_steps=100", *sources, *modes]

        print_header("Command", "Seconds", "Peak MB")
        row("`pmpc-u2p --help`", "pmpc-u2p", "--help")
        row(
            "`pmpc-u2p --dataset=sample`",
            "pmpc-u2p",
            "--dataset=sample",
            f"--output_dir={scratch}/a",
        )
        row("`pmpc-detect`, with that model", "pmpc-detect", f"--model={scratch}/a")
        row("`crag`", "crag")
        for name, data in (("official size", official), ("ten times that", tenfold)):
            megabytes = (data / "train_both_revised.txt").stat().st_size / 1e6
            row(
                f"`pmpc-data`, {name} ({megabytes:.0f} MB train file)",
                "pmpc-data",
                f"--data_dir={data}",
            )
            if data == official:  # The larger files have the same words.
                row("U2P-BOW for 100 steps, reading the vectors' zip", *bow(data, "first"))
            row(f"U2P-BOW for 100 steps, {name}, vectors cached", *bow(data, name))
            row("The same, `--do_eval` alone", *bow(data, name, "--do_eval"))
    print(f"\nParsing every vector would take {figure(time_parsing_every_vector(vectors))} s.")


if __name__ == "__main__":
    sys.exit(run_command(__doc__, FLAGS, act, None))
