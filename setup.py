import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
VERSION = re.findall(r'__version__ = "(.+)"', (HERE / "pmpc/version.py").read_text("utf-8"))[0]

setup(
    name="pmpc",
    version=VERSION,
    description="Speaker persona detection (Gu et al., 2021) in Keras, and the CRAG-2 generator",
    long_description=(HERE / "README.md").read_text("utf-8"),
    long_description_content_type="text/markdown",
    license_expression="MIT",
    python_requires=">=3.13",  # Colab's. TensorFlow has no build past 3.14 yet.
    packages=find_packages(include=["crag*", "pmpc*"])
    + [f"pmpc.{name}" for name in find_packages(include=["glove*", "models*"])],
    package_dir={"pmpc.glove": "glove", "pmpc.models": "models"},
    package_data={
        "crag": ["data/*"],
        "pmpc.detection": ["example/*"],
        "pmpc.ready_made": ["*.md", "*.safetensors"],
        "pmpc.scoring": ["*.txt"],
        "pmpc.training": ["*.txt"],
    },
    install_requires=[
        "absl-py>=1.4",
        "emoji>=2.10",
        "filelock>=3.12",
        "ftfy>=6.3",
        "httpx2<2.19",  # With 2.19, a long HF_HUB_ETAG_TIMEOUT makes every download fail.
        "huggingface_hub>=2",
        # Each keras-hub imports private parts of Keras, so the two move together.
        "keras>=3.16,<3.17",
        "keras-nlp>=0.34.1,<0.35",
        "matplotlib>=3.8",
        "numpy>=2.1,<2.6",  # TensorFlow 2.22 fails at import with 2.6.
        "onnx>=1.24",
        "onnxruntime>=1.32",
        "platformdirs>=4",
        "pooch>=1.8",
        "py3langid>=0.4,<0.5",
        "regex>=2023.6",
        "requests>=2.31",
        "rich>=13",
        "safetensors>=0.5",
        "tabulate>=0.9",
        "tensorboard>=2.20",
        "tensorflow>=2.20",
        "tensorflow-text>=2.20",
        "tf2onnx>=1.18",
        "tokenizers>=1.0.1",
        "tqdm>=4.66",
        "webvtt-py>=1.0.1",
        "wrapt>=1.14",
        "xxhash>=3.5",
    ],
    extras_require={
        "and-cuda": ["tensorflow[and-cuda]>=2.20"],  # For an NVIDIA card, on Linux without CUDA.
        "dask": ["distributed>=2025.1"],
        "jax": ["jax", "scipy"],  # Keras's JAX back end imports SciPy, and JAX no longer brings it.
        "dev": [
            "arpa>=0.1.0b4",
            "distributed>=2025.1",
            "hypothesis",
            "import-linter",
            "ipython",
            "jax",
            "mypy",
            "nbformat",
            "nltk",
            "pytest",
            "pytest-xdist",
            "ruff",
            "scipy",
            "setuptools>=77",
            "types-requests",
            "types-tabulate",
        ],
    },
    entry_points={
        "console_scripts": [
            "crag = crag.cli:main",
            "pmpc-classifier = pmpc.cli.train:classifier_main",
            "pmpc-compare = pmpc.cli.compare:main",
            "pmpc-data = pmpc.cli.data:main",
            "pmpc-detect = pmpc.cli.detect:main",
            "pmpc-tables = pmpc.cli.tables:main",
            "pmpc-u2p = pmpc.cli.train:u2p_main",
        ]
    },
)
