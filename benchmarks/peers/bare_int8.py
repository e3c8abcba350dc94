"""The least that ranks personas: ONNX Runtime on Xenova's int8 MiniLM, with no head and no check.

python bare_int8.py FOLDER PERSONAS SAID    prints the best persona's position
python bare_int8.py FOLDER SENTENCES        prints the seconds that encoding them takes
"""

import os
import sys
import time
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import numpy as np
import onnxruntime
import tokenizers

folder, *texts = sys.argv[1], *(Path(name).read_text("utf-8").strip() for name in sys.argv[2:])
tokenizer = tokenizers.Tokenizer.from_file(f"{folder}/tokenizer.json").compile()
session = onnxruntime.InferenceSession(f"{folder}/onnx/model_quantized.onnx")


def encode(sentences: list[str]) -> np.ndarray:
    rows = [found.ids for found in tokenizer.encode_batch(sentences, padding=None)]
    order, vectors = np.argsort(list(map(len, rows))), np.empty((len(rows), 384), "float32")
    for batch in np.split(order, range(32, len(rows), 32)):
        ids = np.array([rows[n] + [0] * (len(rows[batch[-1]]) - len(rows[n])) for n in batch])
        inputs = {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids}
        vectors[batch] = (session.run(None, inputs)[0] * (ids > 0)[..., None]).sum(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


if len(texts) == 1:
    encode(["Warming up."])
    started = time.perf_counter()
    encode(texts[0].splitlines())
    print(time.perf_counter() - started)
else:
    personas = [persona.splitlines() for persona in texts[0].split("\n\n")]
    distinct = {profile: n for n, profile in enumerate({p for each in personas for p in each})}
    table = encode(list(distinct)) @ encode(texts[1].splitlines()).T
    print(np.argmax([table[[distinct[p] for p in each]].max(axis=0).sum() for each in personas]))
