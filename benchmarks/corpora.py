"""What is searched: WordNet and SciFact with real vectors, and synthetic chunks for sizes beyond them."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pagebolt.search.models import load_embedder

ROOT = Path(__file__).resolve().parents[1]
CACHE = ROOT / ".cache" / "benchmarks"
WORDNET = Path("/usr/share/wordnet")
SCIFACT = ROOT.parent / "shared" / "data" / "scifact"
MODEL = "Xenova/all-MiniLM-L6-v2,file=onnx/model_quantized.onnx,max_tokens=256"
DIMENSIONS = 384
TENANTS = 100
QUERIES = 4000


class Query(NamedTuple):
    text: str
    vector: np.ndarray
    tenant: str | None = None


@dataclass
class Corpus:
    """Document `key` has `texts[key]`, `vectors[key]` and `tenants[key]`. A link joins two keys."""

    name: str
    texts: list[str]
    vectors: np.ndarray
    tenants: list[str | None]
    queries: list[Query]
    links: list[tuple[int, int]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.texts)

    def batches(self, size: int = 1000, form: Callable = np.ndarray.tolist) -> Iterator[list[dict]]:
        """Documents as maps. `form` makes of a vector what a client takes."""
        for start in range(0, len(self), size):
            yield [
                {"key": key, "text": self.texts[key], "tenant": self.tenants[key], "embedding": form(vector)}
                for key, vector in enumerate(self.vectors[start : start + size], start)
            ]


def embedded(texts: list[str]) -> np.ndarray:
    """The model's vectors, computed once and kept on disk."""
    digest = hashlib.sha256("\0".join([MODEL, *texts]).encode()).hexdigest()[:16]
    path = CACHE / f"vectors-{digest}.npy"
    if not path.exists():
        print(f"Embedding {len(texts):,} texts, once.", flush=True)
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial.npy")
        np.save(partial, load_embedder(MODEL).embed(texts))
        partial.rename(path)
    return np.load(path)


@cache
def _synsets() -> tuple[list[str], list[str], list[tuple[int, int]]]:
    """Texts, example sentences and links. Both lists are shuffled, so that any prefix is a fair sample."""
    if not WORDNET.exists():
        raise SystemExit(f"{WORDNET} is missing: install the Debian package wordnet-base.")
    synsets = []
    for part, name in {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}.items():
        for line in (WORDNET / f"data.{name}").read_text().splitlines():
            if not line.startswith(" "):  # The licence is indented.
                head, _, gloss = line.partition(" | ")
                fields = head.split()
                words = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
                title = ", ".join(re.sub(r"\(\w+\)$", "", word).replace("_", " ") for word in words)
                targets = re.findall(r" (\d{8} [nvar]) [0-9a-f]{4}", head)
                synsets.append((f"{fields[0]} {part}", f"{title}: {gloss.strip()}", targets))
    random = np.random.default_rng(0)
    random.shuffle(synsets)
    keys = {synset[0]: key for key, synset in enumerate(synsets)}
    texts = [synset[1] for synset in synsets]
    examples = sorted(
        {each for text in texts for each in re.findall('"([^"]+)"', text) if each.count(" ") > 2}
    )
    random.shuffle(examples)
    links = {(key, keys[target]) for key, synset in enumerate(synsets) for target in synset[2]}
    return texts, examples[:QUERIES], sorted(links)


def wordnet(scale: float = 1) -> Corpus:
    """Synsets as title and gloss, dealt evenly to tenants. Queries are example sentences from the glosses."""
    texts, examples, links = _synsets()
    size = round(len(texts) * min(scale, 1))
    return Corpus(
        f"wordnet-{size}",
        texts[:size],
        embedded(texts)[:size],
        [f"t{key % TENANTS}" for key in range(size)],
        list(map(Query, examples, embedded(examples))),
        [link for link in links if max(link) < size],
    )


def scifact() -> tuple[list[str], list[str], list[set[int]]]:
    """Texts, queries, and for each query the keys of the texts that were judged relevant."""
    documents, queries = (
        [json.loads(line) for line in (SCIFACT / name).read_text().splitlines()]
        for name in ("corpus.jsonl", "queries.jsonl")
    )
    keys = {document["_id"]: key for key, document in enumerate(documents)}
    relevant = defaultdict(set)
    for line in (SCIFACT / "qrels.tsv").read_text().splitlines()[1:]:
        query, document, _ = line.split()
        relevant[query].add(keys[document])
    return (
        [f"{document['title']} {document['text']}" for document in documents],
        [query["text"] for query in queries],
        [relevant[query["_id"]] for query in queries],
    )


def ndcg_at_10(ranking: list[int], relevant: set[int]) -> float:
    gains = 1 / np.log2(np.arange(2, 12))
    return sum(gain for gain, key in zip(gains, ranking) if key in relevant) / gains[: len(relevant)].sum()


def synthetic(name: str, tenants: list[str | None]) -> Corpus:
    """One chunk for each item of `tenants`: a WordNet text, with its vector blended with another's and noise.

    Wholly random vectors would have no near neighbours, which no real collection is like.
    """
    source = wordnet()
    random = np.random.default_rng(1)
    picks = random.integers(len(source), size=len(tenants))
    vectors = source.vectors[picks]
    for block in np.array_split(vectors, len(vectors) // 20_000 + 1):
        block += 0.5 * source.vectors[random.integers(len(source), size=len(block))]
        block += 0.02 * random.standard_normal(block.shape, np.float32)
        block /= np.linalg.norm(block, axis=1, keepdims=True)
    texts = [source.texts[pick] for pick in picks]
    return Corpus(f"{name}-{len(texts)}", texts, vectors, tenants, source.queries)
