"""Running a transformer on ONNX Runtime: tokenising, batching by length, and using every core.

Each batch runs on one thread, and batches run side by side. That scales better than splitting a batch,
and a lone query runs on its caller's thread, never behind a bulk load.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
from tokenizers import Encoding, Tokenizer, Truncation

from ...values.running import checkpoint
from .files import ModelFiles, read_settings
from .interface import ModelError

Input = str | tuple[str, str]
Reduce = Callable[
    [np.ndarray, np.ndarray], np.ndarray
]  # (model output, attention mask) to one row per input.

_BATCH_TOKENS = 512  # Enough to keep the matrix kernels busy while activations stay in cache.
_POOL = ThreadPoolExecutor(os.cpu_count(), "model")


class Transformer:
    def __init__(self, files: ModelFiles, max_tokens: int | None, reduce: Reduce) -> None:
        self.config = read_settings(files.folder / "config.json")
        positions = min(
            self.config.get("max_position_embeddings", 512),
            read_settings(files.folder / "tokenizer_config.json").get("model_max_length", 1 << 30),
        )
        if max_tokens is not None and max_tokens > positions:
            raise ModelError(f"`max_tokens` is {max_tokens}, but the model reads at most {positions}.")
        self._max_tokens = max_tokens or int(positions)
        self._reduce = reduce

        tokenizer = Tokenizer.from_file(files.folder / "tokenizer.json")
        tokenizer.padding = None
        tokenizer.truncation = Truncation(self._max_tokens)
        self._tokenizer = tokenizer.compile()
        self._padding_id = self.config.get("pad_token_id") or 0

        self._session = self._open(files)
        self._inputs = [model_input.name for model_input in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name]
        self._batch_tokens = _BATCH_TOKENS if self._ignores_batch_mates() else 0

    def fits(self, text: str) -> bool:
        return (
            len(self._tokenizer.encode(text, encode_special_tokens=True, truncation=None)) <= self._max_tokens
        )

    def run(self, inputs: Sequence[Input]) -> np.ndarray:
        """One reduced row for each input, in order."""
        if not inputs:
            return self.run([""])[:0]
        encodings = self._encode(inputs)
        if len(encodings) == 1:
            return self._run_batch(encodings)
        order = sorted(range(len(encodings)), key=lambda index: -len(encodings[index]))
        batches = self._batches([encodings[index] for index in order])
        outputs = []
        for output in _POOL.map(self._run_batch, batches):  # Leaving the loop cancels those not yet begun.
            checkpoint()
            outputs.append(output)
        return np.concatenate(outputs)[np.argsort(order)]

    def _open(self, files: ModelFiles) -> onnxruntime.InferenceSession:
        model = files.weights
        if model.suffix == ".safetensors":
            from .bert import bert_graph

            model = bert_graph(model, self.config)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def _ignores_batch_mates(self) -> bool:
        """Dynamically quantised models scale by the whole batch, so those must see one input at a time."""
        pair = self._encode(
            ["A short text.", "Quite another one: 3,520,031 people, and far more words in it!"]
        )
        return np.allclose(self._run_batch(pair)[0], self._run_batch(pair[:1])[0], atol=1e-4)

    def _encode(self, inputs: Sequence[Input]) -> list[Encoding]:
        # A text that spells out "[SEP]" is still only text.
        return self._tokenizer.encode_batch(inputs, encode_special_tokens=True)

    def _batches(self, longest_first: list[Encoding]) -> Iterator[list[Encoding]]:
        start = 0
        while start < len(longest_first):
            size = max(1, self._batch_tokens // max(1, len(longest_first[start])))
            yield longest_first[start : start + size]
            start += size

    def _run_batch(self, batch: list[Encoding]) -> np.ndarray:
        ids, mask, types = np.zeros((3, len(batch), max(map(len, batch))), np.int64)
        ids[:] = self._padding_id
        for row, encoding in enumerate(batch):
            length = len(encoding)
            ids[row, :length], mask[row, :length], types[row, :length] = encoding.ids, 1, encoding.type_ids
        arrays = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        (output,) = self._session.run(self._output, {name: arrays[name] for name in self._inputs})
        return self._reduce(np.asarray(output, np.float32), mask)
