"""The flags that choose the data."""

from absl import flags

from pmpc.data.corpus import Corpus
from pmpc.data.distractors import RULES
from pmpc.data.folder import PERSONAS
from pmpc.errors import UserError


def define_data_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_enum(
        "dataset",
        "personachat",
        ["personachat", "sample"],
        "The sample is small, made up, and needs no network.",
        values,
    )
    flags.DEFINE_string(
        "data_dir",
        None,
        "Folder of Persona-Chat, ConvAI2 or PMPC files. Default: $PMPC_DATA_DIR, else a download.",
        values,
    )
    flags.DEFINE_string(
        "glove",
        None,
        "Word vectors as .txt, .gz or .zip, or an official archive's name. "
        "Default: $PMPC_GLOVE, else a download of glove.42B.300d.zip.",
        values,
    )
    flags.DEFINE_enum("train_personas", "revised", PERSONAS, "Personas to train on.", values)
    flags.DEFINE_enum("eval_personas", "revised", PERSONAS[:2], "Personas to rank.", values)
    flags.DEFINE_enum(
        "distractors",
        "different",
        RULES,
        "A distractor is never the true persona; a disjoint one shares no sentence with it.",
        values,
    )
    flags.DEFINE_list("candidates", "10,100", "How many personas each context ranks.", values)


def corpus_from_flags(values: flags.FlagValues) -> Corpus:
    sizes = values.candidates
    if not sizes or not all(size.isdecimal() and int(size) > 1 for size in sizes):
        raise UserError(f"--candidates takes numbers of 2 or more, got {','.join(sizes)!r}.")
    return Corpus(
        values.dataset,
        values.data_dir,
        values.glove,
        values.train_personas,
        values.eval_personas,
        values.distractors,
        tuple(sorted(set(map(int, sizes)))),
    )
