"""The retrieval contract, written the slow and obvious way, and random inputs for it.

A document is a dict of properties, with `k` for its place in order of node id and `label` for its label.
Words need no analyzer. Vectors come from a small pool, so that scores are either tied or well apart.
"""

import math
import operator
import random

import numpy as np
from hypothesis import strategies as st

WORDS = ["ash", "birch", "cedar", "elm", "fir"]
_random = random.Random(1)
VECTORS = [[_random.gauss(0, 1) for _ in range(16)] for _ in range(7)]
TENANTS, ROLES = ["a", "b"], ["agent", "boss"]
INDEXES = [
    "CREATE FULLTEXT INDEX bodies FOR (n:Doc) ON EACH [n.body]",
    "CREATE VECTOR INDEX places FOR (n:Doc) ON n.embedding "
    "OPTIONS {indexConfig: {`vector.similarity_function`: 'euclidean'}}",
]
_BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}

_text = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join)
_some_roles = st.lists(st.sampled_from(ROLES), unique=True)
_small = st.integers(0, 3)


def _present(entries):
    return st.fixed_dictionaries(entries).map(lambda found: {k: v for k, v in found.items() if v is not None})


def _sometimes(strategy, one_in):
    return st.integers(1, one_in).flatmap(lambda roll: strategy if roll == one_in else st.none())


documents = _present(
    {
        "title": _sometimes(_text, 2),
        "body": _text,
        "embedding": st.sampled_from([*VECTORS, None]),
        "year": st.sampled_from([0, 1, 2, 3, None]),
        "asset": st.sampled_from([0, 1, 2, 3, None]),
        "tenant": st.sampled_from(["a", "a", "a", "b", "*", None]),
        "allowed_roles": _sometimes(_some_roles, 4),
    }
)


@st.composite
def requests(draw):
    """A valid paged request, less `n`."""
    mode = draw(st.sampled_from(["ranked", "ranked", "ranked", "ranked_then_id", "id"]))
    conditions = (
        _small | st.lists(_small) | st.dictionaries(st.sampled_from([*_BOUNDS, "not"]), _small, min_size=1)
    )
    request = draw(
        _present(
            {
                "mode": st.just(mode),
                "limit": st.integers(1, 8),
                "labels": _sometimes(st.lists(st.sampled_from(["Doc", "Note"]), min_size=1), 4),
                "filters": _sometimes(st.fixed_dictionaries({"year": conditions}), 4),
                "where": _sometimes(st.just("node.k % 3 <> 0"), 5),
                "group_by": _sometimes(st.just("asset"), 4),
                "max_results": _sometimes(st.integers(1, 12), 5),
            }
        )
    )
    scoped = {"tenant": draw(st.sampled_from(TENANTS)), "roles": draw(_some_roles)}
    request |= scoped if draw(st.booleans()) else {"all_tenants": True}
    if "group_by" in request:
        request["max_passages"] = draw(st.integers(1, 3))
    order = draw(_sometimes(st.sampled_from(["id", "year DESC", "year ASC"]), 4))
    request |= {"order": order} if order else {}
    if mode == "id":
        return request
    branches = draw(st.sampled_from(["hybrid", "hybrid", "text", "vector"]))
    options = {
        "max_candidate_limit": _sometimes(st.integers(1, 10), 6),
        "fusion": _sometimes(st.just("rrf"), 3),
    }
    if mode == "ranked_then_id":
        options["ranked_limit"] = _sometimes(st.integers(1, 6), 2)
    if branches != "vector":
        options |= {
            "query": st.lists(st.sampled_from(WORDS), min_size=1, max_size=2).map(" ".join),
            "match": _sometimes(st.sampled_from(["text", "all_terms"]), 4),
            "search_properties": _sometimes(st.sampled_from([{"title": 3, "body": 1}, {"title": 1}]), 4),
            "bm25_weight": _sometimes(st.just(0.37), 4),
        }
    if branches != "text":
        options |= {
            "embedding": st.sampled_from(VECTORS),
            "min_similarity": st.just(0.5) if order else _sometimes(st.just(0.5), 5),
        }
    return request | draw(_present(options))


@st.composite
def requests_with_indexes_and_reranking(draw):
    """For a database with the `INDEXES`, on a server with a `Reranker`."""
    request = draw(requests().filter(lambda request: request["mode"] != "id"))
    if "embedding" in request and draw(st.booleans()):
        request["vector_index"] = "places"
    if "query" in request and "search_properties" not in request and draw(st.booleans()):
        request["text_index"] = "bodies"
    if "query" in request and "order" not in request and draw(st.integers(0, 3)):
        options = {"rerank_top_k": st.integers(1, 12), "rerank_min_score": _sometimes(st.integers(4, 16), 2)}
        request |= {"rerank": True} | draw(_present(options))
    return request


class Reranker:
    """The longer a text, the better."""

    def score(self, query, texts):
        return np.array([float(len(text)) for text in texts])


def in_tenant(document, request):
    return "tenant" not in request or document.get("tenant") in (request["tenant"], "*")


def readable(document, request):
    roles = document.get("allowed_roles")
    allowed = "tenant" not in request or roles is None or set(roles) & set(request.get("roles", ()))
    return bool(in_tenant(document, request) and allowed)


def _meets(value, condition):
    if isinstance(condition, dict):
        return all(
            value != bound if name == "not" else value is not None and _BOUNDS[name](value, bound)
            for name, bound in condition.items()
        )
    return value in condition if isinstance(condition, list) else value == condition


def _eligible(document, request):
    return (
        readable(document, request)
        and document["label"] in request.get("labels", [document["label"]])
        and all(_meets(document.get(key), condition) for key, condition in request.get("filters", {}).items())
        and ("where" not in request or document["k"] % 3 != 0)
    )


def _boosts(request):
    return request.get("search_properties", {"body": 1} | ({} if "text_index" in request else {"title": 1}))


def _indexed(document, request, key):
    return key not in request or document["label"] == "Doc"


def _bm25(corpus, request):
    boosts, terms = _boosts(request), request["query"].split()
    corpus = [document for document in corpus if _indexed(document, request, "text_index")]

    def weighed(document, count):
        return sum(boost * count(document.get(key, "").split()) for key, boost in boosts.items())

    corpus = [document for document in corpus if in_tenant(document, request) and weighed(document, len)]
    average = sum(weighed(document, len) for document in corpus) / max(len(corpus), 1)
    scores, found = {}, {}
    for term in set(terms):
        holders = [(d, tf) for d in corpus if (tf := weighed(d, operator.methodcaller("count", term)))]
        weight = terms.count(term) * math.log(1 + (len(corpus) - len(holders) + 0.5) / (len(holders) + 0.5))
        for document, tf in holders:
            k, damping = document["k"], weighed(document, len) * (1.2 * 0.75 / average) + 1.2 * (1 - 0.75)
            scores[k], found[k] = scores.get(k, 0) + tf / (tf + damping) * weight, found.get(k, 0) + 1
    return {
        k: s for k, s in scores.items() if request.get("match") != "all_terms" or found[k] == len(set(terms))
    }


def _similarity(one, request):
    other = request["embedding"]
    if "vector_index" in request:
        return 1 / (1 + math.dist(one, other) ** 2)
    return (1 + sum(map(operator.mul, one, other)) / math.hypot(*one) / math.hypot(*other)) / 2


def _scores(corpus, eligible, request):
    branches = []
    if "query" in request:
        text = {k: score for k, score in _bm25(corpus, request).items() if k in eligible}
        branches.append((text, request.get("bm25_weight", 1)))
    if "embedding" in request:
        allowed = branches[0][0] if "match" in request else eligible
        similar = {
            k: _similarity(eligible[k]["embedding"], request)
            for k in allowed
            if "embedding" in eligible[k] and _indexed(eligible[k], request, "vector_index")
        }
        branches.append(({k: s for k, s in similar.items() if s >= request.get("min_similarity", 0)}, 1))
    if len(branches) == 1:
        return branches[0][0]
    fused = {}
    for scores, weight in branches:
        for rank, k in enumerate(sorted(scores, key=lambda k, scores=scores: (-scores[k], k)), 1):
            part = (
                weight / (60 + rank) if "fusion" in request else scores[k] * (weight / max(scores.values()))
            )
            fused[k] = fused.get(k, 0) + part
    return fused


def _reranked(ranked, eligible, request):
    def length(k):
        return len("\n".join(eligible[k][key] for key in _boosts(request) if key in eligible[k]))

    head, rest = ranked[: request["rerank_top_k"]], ranked[request["rerank_top_k"] :]
    kept = [k for k in head if length(k) >= request.get("rerank_min_score", 0)]
    return sorted(kept, key=length, reverse=True) + rest


def slots(corpus, request):
    """The stream: each slot a list of (document, score), and why it ends."""
    mode = request.get("mode", "ranked")
    eligible = {document["k"]: document for document in corpus if _eligible(document, request)}
    scores = {} if mode == "id" else _scores(corpus, eligible, request)

    def place(k):
        order, year = request.get("order", "relevance"), eligible[k].get("year")
        if order.startswith("year"):
            return (math.inf if year is None else -year if order.endswith("DESC") else year), k
        return (-scores.get(k, 0) if order == "relevance" else 0), k

    budget = min(request.get("max_candidate_limit", len(scores)), request.get("ranked_limit", len(scores)))
    cut, ranked = budget < len(scores), sorted(scores, key=place)[:budget]
    if "rerank" in request:
        ranked = _reranked(ranked, eligible, request)
    scores = {k: scores[k] for k in ranked}
    members = ranked + (sorted(eligible.keys() - scores.keys(), key=place) if mode != "ranked" else [])
    groups = {}
    for k in members:
        asset = eligible[k].get("asset") if "group_by" in request else None
        groups.setdefault(("alone", k) if asset is None else asset, []).append((eligible[k], scores.get(k)))
    found = list(groups.values())
    if len(found) > request.get("max_results", len(found)):
        return found[: request["max_results"]], "max_results_reached"
    return found, "candidate_pool_exhausted" if cut and mode == "ranked" else "eligible_population_exhausted"


def check_page(page, stream, request, size, present):
    """Assert that a page is the right slice of a stream, given the documents that there are now, by `k`."""
    found, ending = stream
    start, most = page["position"], request.get("max_passages", 1)
    expected, withheld = [], 0
    for slot in found[start : start + size]:
        shown = []
        for document, score in slot:
            if len(shown) == most:
                break
            now = present.get(document["k"])
            if now and readable(now, request) and readable(document, request):
                shown.append((document, score))
            else:
                withheld += 1
        expected += [(shown, len(slot))] if shown else []

    assert (len(page["results"]), page["returned"], page["withheld"]) == (
        len(expected),
        len(expected),
        withheld,
    )
    for hit, (shown, count) in zip(page["results"], expected):
        passages = hit.get("passages", [hit])
        assert hit["node"] == passages[0]["node"]
        assert (len(passages), hit.get("passage_count", 1)) == (len(shown), count)
        for passage, (document, score) in zip(passages, shown):
            assert dict(passage["node"]) == {
                k: v for k, v in document.items() if k not in ("label", "embedding")
            }
            assert passage["phase"] == ("catalog" if score is None else "ranked")
            assert passage["score"] is None if score is None else abs(passage["score"] - score) < 1e-5
    more = start + size < len(found)
    assert (page["has_more"], page["qid"] is not None) == (more, more)
    assert page["completion"] == ("more_results" if more else ending)
    assert page["total"] == len(found)
