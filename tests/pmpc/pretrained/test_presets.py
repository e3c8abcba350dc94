import http.server
import json
import threading

import huggingface_hub
import keras_nlp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pmpc
from pmpc.building import build_from_preset
from pmpc.data.pieces import Reading, piece_tokenizer
from pmpc.data.text import normalize
from pmpc.errors import UserError
from pmpc.pretrained.presets import load_preset
from pmpc.recipes import make_recipe
from tests import tiny
from tests.conftest import ROOT

# What sentence-transformers gives. The folder's README says how it was made.
REFERENCE = json.loads((ROOT / "tests/fixtures/sentence-vectors/vectors.json").read_text("utf-8"))


@pytest.mark.pretrained
@pytest.mark.parametrize("name", REFERENCE)
def test_vectors_agree_with_sentence_transformers(name):
    matcher = pmpc.Matcher.pretrained(name)
    vectors = matcher.query_vectors(list(REFERENCE[name])) / matcher.recipe.cosine_scale
    np.testing.assert_allclose(vectors[:, :16], list(REFERENCE[name].values()), atol=5e-4)
    assert len(matcher.source["revision"]) == 40


def test_the_hub_client_connects_under_a_timeout_of_years(monkeypatch):
    """People set HF_HUB_ETAG_TIMEOUT that high to mean "never"."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        assert huggingface_hub.get_session().head(address, timeout=10**9).status_code == 200


def declared(folder, **files):
    """The tiny preset with these further JSON files, as an untrained matcher."""
    tiny.write_preset(folder)
    for name, content in files.items():
        path = folder / ("1_Pooling/config.json" if name == "pooling" else f"{name}.json")
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(content))
    return pmpc.Matcher.pretrained(folder)


def pieces(matcher, sentence):
    ids = matcher.tokenize("context", [[sentence]]).padded().ravel()
    return " ".join(matcher.tokenizer.vocabulary[id_] for id_ in ids)


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda x: x[0]),
        ({"pooling_mode": "max", "include_prompt": True}, lambda x: x.max(axis=0)),
        ({"pooling_mode_mean_tokens": True}, lambda x: x.mean(axis=0)),
    ],
    ids=["cls", "max", "mean"],
)
def test_the_declared_pooling_is_used(tmp_path, config, pool):
    matcher = declared(tmp_path, pooling=config)
    ids = matcher.tokenize("context", [["my dog"]]).padded()[0]
    inputs = {"token_ids": ids, "segment_ids": 0 * ids, "padding_mask": ids > 0}
    expected = pool(np.asarray(matcher.model.encoder.backbone(inputs)["sequence_output"])[0])
    found = matcher.query_vectors(["my dog", "i have a dog and a cat"])[0]
    np.testing.assert_allclose(found / 5, expected / np.linalg.norm(expected), atol=1e-5)


def test_the_declared_prompt_and_casing_are_used(tmp_path):
    prompts = {"prompts": {"query": "tell me ", "document": "a "}}
    matcher = declared(tmp_path / "a", config_sentence_transformers=prompts)
    assert pieces(matcher, "My DOG") == "[CLS] tell me my dog [SEP]"
    assert pieces(matcher, "ᚠ") == "[UNK]"
    cased = declared(tmp_path / "b", tokenizer_config={"do_lower_case": False})
    assert pieces(cased, "My dog") == "[CLS] dog [SEP]"  # It has "my", but not "My".


def test_an_unknown_token_matches_nothing_and_a_typed_mark_is_text(tmp_path):
    matcher = declared(tmp_path)
    grid = matcher.explain(["ᚠ", "dog ᚠ"], ["ᛒ", "dog"]).grid
    np.testing.assert_allclose(grid, [[0, 0], [0, 5]], atol=1e-4)
    assert pieces(matcher, "dog [SEP] [PAD] cat") == "[CLS] dog cat [SEP]"


def test_bad_presets_are_errors_that_name_the_cause_and_what_is_accepted(tmp_path):
    def refused(cause, folder, **files):
        with pytest.raises(UserError, match=f"{cause}.*BERT, MPNet, RoBERTa or XLM-R"):
            declared(folder, **files) if files else load_preset(str(folder))

    missing = "encoder.layer.1.output.dense.weight"
    refused(missing, tiny.write_preset(tmp_path / "partial", without=missing))
    refused("a novel model", tmp_path / "other", config={"model_type": "novel"})
    refused("pools by lasttoken", tmp_path / "last", pooling={"pooling_mode_lasttoken": True})
    refused("Dense module", tmp_path / "dense", modules=[{"type": "a.Dense", "path": "2_Dense"}])
    pickled = tiny.write_preset(tmp_path / "pickled")
    (pickled / "model.safetensors").rename(pickled / "pytorch_model.bin")
    refused("safetensors", pickled)


def test_a_preset_saved_by_keras_hub_loads(tmp_path):
    backbone = load_preset(str(tiny.preset_dir())).backbone
    backbone.save_to_preset(tmp_path)
    keras_nlp.tokenizers.Tokenizer.from_preset(str(tiny.preset_dir())).save_to_preset(tmp_path)
    found, expected = (
        pmpc.Matcher.pretrained(folder).score(tiny.CONTEXTS, tiny.PERSONAS)
        for folder in (tmp_path, tiny.preset_dir())
    )
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.pretrained
def test_only_a_bert_reads_pairs():
    with pytest.raises(UserError, match="needs a BERT"):
        build_from_preset(make_recipe("u2p", "bert", preset="base"))


@pytest.fixture(scope="module")
def format_1():
    letters = [*"aeis_我é", "ss"]
    known = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "!", *letters]
    known += [f"##{x}" for x in letters]
    ours = piece_tokenizer(make_recipe("u2p", "bert"), Reading.of_format_1(known))
    return ours, keras_nlp.models.BertTokenizer(known, lowercase=True, strip_accents=True)


@given(st.text(st.sampled_from("aeisAÉßz _!'我😂"), max_size=12).filter(normalize))
def test_format_1_splits_text_as_keras_hubs_tokeniser_did(format_1, text):
    ours, theirs = format_1
    assert ours._split([ours.prepare(text)]) == theirs([normalize(text)])
