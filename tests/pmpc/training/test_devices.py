import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf

from pmpc.cli.train import u2p_main
from pmpc.data.corpus import Corpus
from pmpc.training.devices import device_line, device_scope
from pmpc.training.loop import Trainer
from pmpc.training.optimizers import MirroredAdamW, MirroredLossScale
from tests import tiny

# At collection, since devices can't be split once TensorFlow has run anything.
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)
pytestmark = pytest.mark.skipif(
    bool(tf.config.list_physical_devices("GPU")), reason="counts on two virtual CPUs"
)


def make_trainer(distribute, folder, name, recipe=None, **overrides):
    corpus = Corpus("sample")
    with device_scope(distribute):
        pipeline = tiny.build(name, recipe, dropout=0.0, **overrides)
        return Trainer(pipeline, corpus.train, corpus.valid.first(4), folder, seed=0)


@pytest.mark.parametrize(
    ("name", "recipe", "overrides"),
    [
        ("u2p-bilstm", "released", {"train_batch_size": 6}),
        ("u2p-bow", "tuned", {"train_batch_size": 6}),
        # BERT's optimiser clips the gradient as a whole, and this one is large enough.
        ("c2p-bow", "released", {"optimizer": "bert_adam", "learning_rate": 0.01, "max_steps": 4}),
    ],
)
def test_two_devices_give_one_devices_losses_and_weights(tmp_path, name, recipe, overrides):
    found = []
    for distribute in (False, True):
        trainer = make_trainer(distribute, tmp_path, name, recipe, **overrides)
        assert trainer.objective.distribute_strategy.num_replicas_in_sync == 1 + distribute
        losses = [trainer.fit(0, 1), trainer.fit(1, 4)]
        weights = np.concatenate([np.ravel(w.numpy()) for w in trainer.model.trainable_weights])
        found.append((losses, weights))
    (one_losses, one_weights), (two_losses, two_weights) = found
    np.testing.assert_allclose(two_losses, one_losses, rtol=1e-5)
    np.testing.assert_allclose(two_weights, one_weights, atol=2e-4)


def test_tuned_keeps_every_negative_of_a_context(tmp_path):
    whole, split = (make_trainer(flag, tmp_path, "u2p-bow", "tuned").batches for flag in (0, 1))
    [(inputs, _, _)], shards = whole.step(0), split.step(0)
    assert [shard["allowed"].shape for shard, _, _ in shards] == [(64, 128)] * 2
    assert (np.vstack([shard["allowed"] for shard, _, _ in shards]) == inputs["allowed"]).all()


def test_a_distributed_run_carries_on_with_any_number_of_devices(data_flags, tmp_path, capsys):
    flags = [*data_flags, "--encoder=bow", "--eval_every=2", f"--output_dir={tmp_path / 'run'}"]
    assert u2p_main([*flags, "--max_steps=2"]) == 0
    assert u2p_main([*flags, "--max_steps=4", "--distribute"]) == 0
    assert u2p_main([*flags, "--max_steps=6"]) == 0
    assert " of 6\n" in capsys.readouterr().out
    assert u2p_main([*flags, "--distribute", "--gradient_accumulation_steps=2"]) == 1
    assert "can't be combined" in capsys.readouterr().err


@pytest.mark.parametrize("overflowing", [0, 1, None])
def test_an_overflow_on_either_device_skips_the_step(overflowing):
    with device_scope(True):
        strategy, weight = tf.distribute.get_strategy(), keras.Variable([1.0])
        optimizer = MirroredLossScale(MirroredAdamW(0.1), initial_scale=8.0)
        optimizer.build([weight])
    gradients = strategy.experimental_distribute_values_from_function(
        lambda at: tf.constant([np.inf if at.replica_id_in_sync_group == overflowing else 8.0])
    )
    tf.function(lambda: strategy.run(lambda x: optimizer.apply([x], [weight]), (gradients,)))()
    expected = (0.9, 8) if overflowing is None else (1, 4)
    found = weight.numpy().item(), optimizer.dynamic_scale.numpy().item()
    assert found == pytest.approx(expected, abs=1e-3)


def test_a_run_first_names_its_device_once(data_flags, tmp_path, capsys):
    flags = [*data_flags, "--encoder=bow", "--max_steps=1", f"--output_dir={tmp_path / 'run'}"]
    assert u2p_main(flags) == 0
    printed = capsys.readouterr().err
    assert printed.startswith("Device: CPU")
    assert printed.count("Device:") == 1


@pytest.mark.parametrize(
    ("driver", "variables", "ending"),
    [
        (None, {}, "cores."),
        ("nvidia-smi", {}, '".[and-cuda]"'),
        ("nvidia-smi", {"CUDA_VISIBLE_DEVICES": ""}, "cores."),
        (None, {"COLAB_RELEASE_TAG": "1"}, "Change runtime type."),
    ],
)
def test_a_cpu_by_mistake_gets_advice(monkeypatch, driver, variables, ending):
    monkeypatch.setattr(shutil, "which", lambda _: driver)
    for name in ("CUDA_VISIBLE_DEVICES", "COLAB_RELEASE_TAG"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert device_line().endswith(ending)
