"""The same two jobs as bare_int8.py, with sentence-transformers' defaults and a model's name."""

import sys
import time
from pathlib import Path

from sentence_transformers import SentenceTransformer

name, *texts = sys.argv[1], *(Path(name).read_text("utf-8").strip() for name in sys.argv[2:])
model = SentenceTransformer(name, device="cpu", local_files_only=True)

if len(texts) == 1:
    model.encode(["Warming up."])
    started = time.perf_counter()
    model.encode(texts[0].splitlines())
    print(time.perf_counter() - started)
else:
    print(model.similarity(model.encode(texts[1]), model.encode(texts[0].split("\n\n"))).argmax())
