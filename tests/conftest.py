import os
import shutil
from pathlib import Path

import hypothesis
import pytest

from pmpc.process import prepare_process

ROOT = Path(__file__).parents[1]

prepare_process()  # TensorFlow as the commands set it up.

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_dir():
    path = Path(os.environ.get("PMPC_SHARED_DIR", ROOT.parent / "shared"))
    if not path.is_dir():
        pytest.skip(f"{path} is absent; set PMPC_SHARED_DIR to the folder of shared files")
    return path


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory, worker_id):
    cache, run = tmp_path_factory.mktemp("cache"), tmp_path_factory.getbasetemp()
    exports = (run if worker_id == "master" else run.parent) / "exports"  # Slow, so made only once.
    exports.mkdir(exist_ok=True)
    (cache / "exports").symlink_to(exports)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PMPC_CACHE_DIR", str(cache))
        patch.delenv("PMPC_DATA_DIR", raising=False)
        patch.delenv("PMPC_GLOVE", raising=False)
        yield


@pytest.fixture
def clone(tmp_path):
    """A copy of the source, to build or to change."""
    folder = tmp_path / "clone"
    for name in ("crag", "glove", "models", "pmpc"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("LICENSE", "README.md", "pyproject.toml", "run_u2p.py", "setup.py"):
        shutil.copy(ROOT / name, folder)
    return folder
