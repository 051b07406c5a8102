"""Real models, run in this process."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pexpect
import pytest
from huggingface_hub import snapshot_download
from hypothesis import given
from hypothesis import strategies as st

from pagebolt.search.models import ModelError, load_embedder, load_reranker
from pagebolt.search.models.chunking import split_to_fit

MINILM = "Xenova/all-MiniLM-L6-v2"
QUANTISED = "onnx/model_quantized.onnx"
TEXTS = [
    "How do I reset my password?",
    "",
    "If you forgot your login credentials, follow the recovery link that we send by e-mail.",
    "Die Katze schläft auf dem Sofa. 猫",
    "Invoices are issued on the first day of each month. " * 6,
]


@pytest.fixture(scope="module")
def embedder():
    return load_embedder(MINILM)


@pytest.fixture(scope="module")
def reranker():
    return load_reranker("cross-encoder/ms-marco-MiniLM-L6-v2")


@pytest.fixture
def folder(tmp_path):
    """A model folder to which a test adds settings."""
    source = Path(snapshot_download(MINILM, allow_patterns=["*.json", QUANTISED]))
    folder = tmp_path / "mine"
    folder.mkdir()
    for name in ("config.json", "tokenizer.json"):
        shutil.copy(source / name, folder)
    (folder / "model.onnx").symlink_to(source / QUANTISED)
    return folder


def declare(folder, *modules, **pooling):
    listed = [{"type": f"sentence_transformers.models.{name}", "path": ""} for name in modules]
    (folder / "modules.json").write_text(json.dumps([*listed, {"type": "models.Pooling", "path": "pool"}]))
    (folder / "pool").mkdir()
    (folder / "pool" / "config.json").write_text(json.dumps(pooling))


def test_a_cached_model_draws_no_bar_in_a_terminal(embedder):
    program = f"from pagebolt.search.models import files, spec; files.ModelFiles(spec.Spec({MINILM!r}, {{}}))"
    printed, status = pexpect.run(
        shlex.join([sys.executable, "-c", program]), withexitstatus=True, timeout=120
    )
    assert (printed.strip(), status) == (b"", 0)


def test_texts_of_like_meaning_are_close(embedder):
    vectors = embedder.embed(TEXTS)
    assert (embedder.name, vectors.shape, vectors.dtype) == (MINILM, (5, 384), np.float32)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)
    assert np.argmax(vectors[1:] @ vectors[0]) == 1
    assert embedder.embed([]).shape == (0, 384)


@pytest.mark.parametrize("setting", [MINILM, f"{MINILM},file={QUANTISED}"])
def test_a_vector_does_not_depend_on_its_batch_mates(setting):
    embedder = load_embedder(setting)
    alone = np.concatenate([embedder.embed([text]) for text in TEXTS])
    np.testing.assert_allclose(embedder.embed(TEXTS * 3), np.tile(alone, (3, 1)), atol=1e-5)


def test_a_checkpoint_gives_the_vectors_of_its_onnx_export(embedder):
    checkpoint = load_embedder("sentence-transformers/all-MiniLM-L6-v2,file=model.safetensors")
    np.testing.assert_allclose(checkpoint.embed(TEXTS), embedder.embed(TEXTS), atol=1e-5)


def test_the_length_is_that_of_the_original_model(embedder):
    """It reads 256 tokens, two of them markers. The export's own files say 128 and 512."""
    within, beyond = (embedder.embed(["word " * n + end for end in ("cat", "dog")]) for n in (253, 254))
    assert np.abs(within[0] - within[1]).max() > 1e-3
    np.testing.assert_allclose(beyond[0], beyond[1], atol=1e-6)
    assert [len(embedder.chunks("word " * n)) for n in (254, 255)] == [1, 2]


def test_marker_tokens_in_a_text_stay_text(embedder):
    np.testing.assert_allclose(*embedder.embed(["cat [SEP] dog", "cat [ sep ] dog"]), atol=1e-6)


def test_chunks_end_at_sentences(embedder):
    text = "".join(f"Sentence number {number} is about nothing much. " for number in range(200))
    chunks = embedder.chunks(text)
    assert len(chunks) > 4 and "".join(chunks) == text
    assert all(chunk.endswith(". ") and embedder.chunks(chunk) == [chunk] for chunk in chunks)


@given(st.text(alphabet="ab .\n。", max_size=200), st.integers(1, 30))
def test_any_text_is_split_without_loss(text, room):
    pieces = split_to_fit(text, lambda piece: len(piece) <= room)
    assert "".join(pieces) == text
    assert all(0 < len(piece) <= room for piece in pieces) or pieces == [""]


def test_a_folder_is_named_by_its_content(folder, tmp_path):
    name = load_embedder(str(folder)).name
    (tmp_path / "moved").mkdir()
    assert name.startswith("mine@")
    assert load_embedder(str(folder.rename(tmp_path / "moved" / "mine"))).name == name


def test_declared_pooling_and_prompts_are_honoured(folder):
    mean, first_token = (load_embedder(f"{folder},pooling={pooling}") for pooling in ("mean", "cls"))
    declare(folder, pooling_mode_cls_token=True, pooling_mode_mean_tokens=False)
    prompts = {"query": "find: ", "document": "text: "}
    (folder / "config_sentence_transformers.json").write_text(json.dumps({"prompts": prompts}))
    declared = load_embedder(str(folder))
    np.testing.assert_array_equal(declared.embed(["cat"], query=True), first_token.embed(["find: cat"]))
    np.testing.assert_array_equal(declared.embed(["cat"]), first_token.embed(["text: cat"]))
    assert not np.allclose(declared.embed(["cat"]), mean.embed(["text: cat"]), atol=0.01)


def test_e5_models_get_their_prefixes(folder):
    bare = load_embedder(str(folder)).embed(["query: cat", "passage: cat"])
    e5 = load_embedder(str(folder.rename(folder.with_name("e5-small-v2"))))
    np.testing.assert_array_equal([e5.embed(["cat"], query=True)[0], e5.embed(["cat"])[0]], bare)


def test_what_cannot_be_run_as_its_authors_meant_is_refused(folder):
    for options, message in [
        ("max_tokens=513", "at most 512"),
        ("file=x.onnx", "no weights"),
        ("a=b", "`a`"),
    ]:
        with pytest.raises(ModelError, match=message):
            load_embedder(f"{folder},{options}")
    with pytest.raises(ModelError, match="not a cross-encoder"):
        load_reranker(str(folder))
    (folder / "damaged.onnx").write_bytes(b"not a model")
    with pytest.raises(ModelError, match="could not be loaded"):
        load_embedder(f"{folder},file=damaged.onnx")
    with pytest.raises(ModelError, match="not a folder"):
        load_embedder(str(folder / "missing"))
    declare(folder, "Dense", pooling_mode_mean_tokens=True)
    with pytest.raises(ModelError, match="Dense"):
        load_embedder(str(folder))


def test_the_cross_encoder_gives_the_scores_on_its_model_card(reranker):
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    ]
    scores = reranker.score("How many people live in Berlin?", passages)
    np.testing.assert_allclose(scores, [8.607138, -4.320078], atol=1e-4)


def test_the_cross_encoder_takes_long_and_empty_input(reranker):
    scores = reranker.score("cats " * 2000, ["", "cats " * 2000])
    assert scores[1] > scores[0]
    assert len(reranker.score("cats", [])) == 0


def test_no_runtime_is_imported_until_a_model_is_set_up():
    program = "import sys, pagebolt.search.models as m; m.load_models(); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"onnxruntime", "tokenizers", "huggingface_hub", "httpx"}.isdisjoint(imported)
