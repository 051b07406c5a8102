"""Models that run in this process, set up as their authors' sentence-transformers settings say."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .chunking import split_to_fit
from .files import ModelFiles, read_settings
from .interface import ModelError, unit_rows
from .spec import Spec
from .transformer import Reduce, Transformer

_OPTIONS = ("file", "revision", "max_tokens")

# Vectors are scaled to unit length afterwards, so a sum serves as a mean.
_POOLINGS: dict[str, Reduce] = {
    "mean": lambda states, mask: (mask[:, None, :].astype(np.float32) @ states)[:, 0],
    "cls": lambda states, mask: states[:, 0],
    "max": lambda states, mask: np.where(mask[:, :, None], states, -np.inf).max(axis=1),
    "lasttoken": lambda states, mask: states[np.arange(len(mask)), mask.sum(axis=1) - 1],
}

# The E5 family was trained with prefixes, which only its model cards mention.
_E5 = re.compile(r"\be5-(small|base|large)\b(?!-instruct)")
_E5_PROMPTS = {"query": "query: ", "passage": "passage: "}


class LocalEmbedder:
    def __init__(self, spec: Spec) -> None:
        spec.allow((*_OPTIONS, "pooling", "query_prefix", "passage_prefix"))
        files = ModelFiles(spec)
        pipeline = files.pipeline_folder()
        identity = files.identity()
        self.name = spec.name(identity)

        prompts = read_settings(pipeline / "config_sentence_transformers.json").get("prompts")
        prompts = prompts or (_E5_PROMPTS if _E5.search(identity) else {})
        passage_prefix = prompts.get("document") or prompts.get("passage", "")
        self._query_prefix = spec.options.get("query_prefix", prompts.get("query", ""))
        self._passage_prefix = spec.options.get("passage_prefix", passage_prefix)

        pooling = spec.options.get("pooling") or _declared_pooling(pipeline)
        if pooling not in _POOLINGS:
            raise ModelError(f"{spec.model}: pooling `{pooling}` is not one of {', '.join(_POOLINGS)}.")
        pool = _POOLINGS[pooling]
        self._model = Transformer(
            files,
            _max_tokens(spec, pipeline),
            lambda output, mask: unit_rows(output if output.ndim == 2 else pool(output, mask)),
        )

    def embed(self, texts: Sequence[str], *, query: bool = False) -> np.ndarray:
        prefix = self._query_prefix if query else self._passage_prefix
        return self._model.run([prefix + text for text in texts])

    def chunks(self, text: str) -> list[str]:
        prefixes = {self._query_prefix, self._passage_prefix}
        return split_to_fit(text, lambda piece: all(self._model.fits(prefix + piece) for prefix in prefixes))


class LocalReranker:
    """A cross-encoder: it reads the query and a text together, and gives one number."""

    def __init__(self, spec: Spec) -> None:
        spec.allow(_OPTIONS)
        files = ModelFiles(spec)
        self._model = Transformer(files, _max_tokens(spec, files.folder), _only_logit)
        config = self._model.config
        activation = config.get("sentence_transformers", {}).get("activation_fn") or config.get(
            "sbert_ce_default_activation_function", "Sigmoid"
        )
        self._sigmoid = activation.endswith("Sigmoid")

    def score(self, query: str, texts: Sequence[str]) -> np.ndarray:
        logits = self._model.run([(query, text) for text in texts]).astype(np.float64)
        return np.exp(-np.logaddexp(0, -logits)) if self._sigmoid else logits


def _only_logit(output: np.ndarray, mask: np.ndarray) -> np.ndarray:
    if output.shape != (len(mask), 1):
        raise ModelError("The reranker is not a cross-encoder that gives one score for a pair of texts.")
    return output[:, 0]


def _max_tokens(spec: Spec, pipeline: Path) -> int | None:
    if "max_tokens" in spec.options:
        return spec.count("max_tokens", 0, least=8)
    return read_settings(pipeline / "sentence_bert_config.json").get("max_seq_length")


def _declared_pooling(pipeline: Path) -> str:
    modules = {
        module["type"].rpartition(".")[2]: module["path"]
        for module in read_settings(pipeline / "modules.json")
    }
    if others := modules.keys() - {"Transformer", "Pooling", "Normalize"}:
        raise ModelError(f"Embedders with a {' or '.join(sorted(others))} module are not supported.")
    if "Pooling" not in modules:
        return "mean"
    settings = read_settings(pipeline / modules["Pooling"] / "config.json")
    if not settings.get("include_prompt", True):
        raise ModelError("Embedders that pool without their prompt are not supported.")
    # Older files have one flag for each mode, such as `pooling_mode_cls_token`.
    flags = [re.fullmatch(r"pooling_mode_(.+?)(_tokens?)?", key) for key, value in settings.items() if value]
    return str(settings.get("pooling_mode") or "+".join(flag[1] for flag in flags if flag))
