import pytest

from pmpc import checkpoints
from pmpc.data.corpus import Corpus
from pmpc.training import loop
from tests import tiny


@pytest.mark.parametrize(("seconds", "steps"), [(600, [1, 4]), (0, [1, 2, 3, 4])])
def test_on_drive_a_checkpoint_waits_for_the_clock_a_better_model_or_the_end(
    tmp_path, monkeypatch, seconds, steps
):
    saved, corpus = [], Corpus("sample")
    monkeypatch.setattr(loop, "_DRIVE", tmp_path.resolve())
    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_CHECKPOINTS_ON_DRIVE", seconds)
    monkeypatch.setattr(checkpoints, "save_checkpoint", lambda *x: saved.append(x[-1].step))
    # It learns nothing, so only the first model is a better one.
    pipeline = tiny.build("u2p-bow", max_steps=4, eval_every=1, learning_rate=1e-30)
    loop.Trainer(pipeline, corpus.train, corpus.valid.first(4), tmp_path, seed=0).train()
    assert saved == steps
