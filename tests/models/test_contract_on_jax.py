import os
import subprocess
import sys

import pytest

from tests.models import test_contract


def test_contract_holds_on_jax():
    """The back end is fixed at import, so this needs a process of its own."""
    pytest.importorskip("jax")
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-x",
            "-p",
            "no:cacheprovider",
            test_contract.__file__,
        ],
        env=os.environ
        | {"KERAS_BACKEND": "jax", "XLA_FLAGS": "--xla_backend_optimization_level=0"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-4000:]
    assert f"{2 * len(test_contract.VARIANTS)} passed" in done.stdout
