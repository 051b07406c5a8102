"""Embedders and rerankers behind HTTP endpoints."""

import traceback
from email.utils import formatdate

import numpy as np
import pytest

from pagebolt.search.models import ModelError, endpoint, load_embedder, load_models, load_reranker
from support.providers import HANG_UP, STALL, Provider, relevance, vector

KEY = "sk-not-for-logs"


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def waits(monkeypatch):
    """The pauses between attempts, recorded instead of taken."""
    waits = []
    monkeypatch.setattr(endpoint, "sleep", waits.append)
    return waits


def test_texts_are_sent_in_batches_and_vectors_come_back_in_order(provider):
    texts = ["cat " * (number % 3) + "dog " * number for number in range(1, 8)]
    vectors = load_embedder(provider.embedder + ",batch_size=3").embed(texts)
    expected = np.array([vector(text) for text in texts])
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, expected / np.linalg.norm(expected, axis=1, keepdims=True), rtol=1e-6)
    assert [body["input"] for body in provider.bodies()] == [texts[:3], texts[3:6], texts[6:]]
    assert provider.bodies()[0]["model"] == "topics"


def test_inputs_are_prefixed_and_never_empty_or_too_long(provider):
    embedder = load_embedder(provider.embedder + ',"query_prefix=q, please: ",max_tokens=16,dimensions=4')
    embedder.embed(["cat"], query=True)
    embedder.embed(["", "aé" * 20])
    assert [body["input"] for body in provider.bodies()] == [["q, please: cat"], [" ", "aé" * 5 + "a"]]
    assert provider.bodies()[0]["dimensions"] == 4
    assert embedder.chunks("one two six ten") == ["one ", "two ", "six ", "ten"]


def test_scores_come_back_in_the_order_of_the_texts(provider):
    texts = ["a" * length for length in (3, 9, 1, 7, 5)]
    scores = load_reranker(provider.reranker + ",batch_size=2").score("query", texts)
    assert scores.tolist() == [relevance(text) for text in texts]
    assert [(body["query"], body["top_n"]) for body in provider.bodies()] == [("query", n) for n in (2, 2, 1)]


def test_no_texts_need_no_request(provider):
    assert len(load_embedder(provider.embedder).embed([])) == 0
    assert len(load_reranker(provider.reranker).score("query", [])) == 0
    assert provider.requests == []


def test_the_name_holds_what_changes_vectors_and_not_the_address(provider):
    models = load_models([provider.embedder + ",query_prefix=q,timeout=3,dimensions=4", provider.embedder])
    assert list(models.embedders) == ["topics,dimensions=4,query_prefix=q", "topics"]


@pytest.mark.parametrize("failure", [*((status, {}, b"") for status in (408, 429, 500, 503)), HANG_UP])
def test_passing_failures_are_retried_with_growing_pauses(provider, waits, failure):
    provider.script += [failure, failure]
    assert load_embedder(provider.embedder).embed(["cat"]).shape == (1, 4)
    assert len(provider.requests) == 3
    assert 0 < waits[0] <= waits[1]


def test_retries_run_out(provider, waits):
    provider.script += [(500, {}, b"")] * 5
    with pytest.raises(ModelError, match="status 500"):
        load_reranker(provider.reranker + ",retries=3").score("query", ["text"])
    assert len(provider.requests) == 4


def test_retry_after_is_obeyed_as_seconds_or_as_a_date(provider, waits):
    provider.script += [
        (429, {"Retry-After": 7}, b""),
        (503, {"Retry-After": formatdate(0, usegmt=True)}, b""),
        (429, {"Retry-After": 1, "Retry-After-Ms": 250}, b""),
    ]
    load_embedder(provider.embedder + ",timeout=60,retries=3").embed(["cat"])
    assert waits == [7, 0, 0.25]


def test_a_wait_past_the_timeout_is_not_begun(provider, waits):
    provider.script += [(429, {"Retry-After": 3600}, b"")]
    with pytest.raises(ModelError, match="status 429"):
        load_embedder(provider.embedder).embed(["cat"])
    assert (waits, len(provider.requests)) == ([], 1)


def test_a_silent_endpoint_times_out(provider):
    provider.script += [STALL] * 3
    with pytest.raises(ModelError, match="timed out"):
        load_embedder(provider.embedder + ",timeout=0.2").embed(["cat"])


@pytest.mark.parametrize("status", [307, 400, 401, 404])
def test_refusals_and_redirects_are_final_and_leak_nothing(provider, monkeypatch, caplog, status):
    monkeypatch.setenv("PROVIDER_KEY", KEY)
    caplog.set_level("DEBUG")
    provider.script += [(status, {"Location": provider.url + "/elsewhere"}, {"error": f"Bad key {KEY}"})]
    embedder = load_embedder(f"{provider.embedder}?key={KEY},key_env=PROVIDER_KEY")
    with pytest.raises(ModelError, match=f"status {status}") as caught:
        embedder.embed(["cat"])
    [(_, headers, _)] = provider.requests
    assert headers["Authorization"] == f"Bearer {KEY}"
    assert KEY not in "".join(traceback.format_exception(caught.value)) + caplog.text + embedder.name


def items(*vectors, indexes=None):
    return {"data": [{"index": at, "embedding": each} for at, each in zip(indexes or range(9), vectors)]}


@pytest.mark.parametrize(
    "reply",
    [
        b"<html>",
        pytest.param(b"[" * 100_000, id="deep"),
        [],
        {"data": None},
        {"data": "ab"},
        items([1.0]),
        items([1.0], [1.0], [1.0]),
        items([1.0], [1.0], indexes=[0, 0]),
        items([1.0], [1.0], indexes=[1, 2]),
        items([1.0], [1.0, 2.0]),
        items([], []),
        items(1.0, 2.0),
        items(["1.0"], ["2.0"]),
        items([None], [1.0]),
        items([0.0], [1.0]),
        items([float("nan")], [1.0]),
    ],
)
def test_unusable_embeddings_are_refused(provider, reply):
    provider.script += [(200, {}, reply)]
    with pytest.raises(ModelError):
        load_embedder(provider.embedder).embed(["cat", "dog"])


def test_a_change_of_dimension_is_refused(provider):
    embedder = load_embedder(provider.embedder)
    embedder.embed(["cat"])
    provider.script += [(200, {}, items([1.0, 2.0]))]
    with pytest.raises(ModelError, match="2 dimensions instead of 4"):
        embedder.embed(["cat"])


@pytest.mark.parametrize("score", [None, "high", [0.5], float("inf")])
def test_unusable_scores_are_refused(provider, score):
    provider.script += [(200, {}, {"results": [{"index": 0, "relevance_score": score}]})]
    with pytest.raises(ModelError, match="one score for each text"):
        load_reranker(provider.reranker).score("query", ["text"])


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("", "MODEL"),
        ("{url}", "MODEL,url=URL"),
        ("model,{url}", "MODEL,url=URL"),
        ("model,url=127.0.0.1", "http://"),
        ("model,url={url},timeout=soon", "`timeout`"),
        ("model,url={url},batch_size=0", "`batch_size`"),
        ("model,url={url},key=" + KEY, "unknown option `key`"),
        ("model,url={url},key_env=" + KEY, "environment variable"),
    ],
)
def test_mistaken_settings_are_named(provider, setting, message):
    with pytest.raises(ModelError, match=message) as caught:
        load_embedder(setting.format(url=provider.url))
    assert KEY not in str(caught.value)
