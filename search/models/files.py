"""A model's files, in a folder or from the Hugging Face hub, and what they say about running it."""

import hashlib
import json
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCard, snapshot_download
from huggingface_hub.utils.tqdm import tqdm

from .interface import ModelError
from .spec import Spec

_WEIGHTS = ("onnx/model.onnx", "model.onnx", "model.safetensors")  # The first that exists is used.
_DESCRIPTIONS = ["*.json", "README.md"]


class ModelFiles:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._from_hub = not Path(spec.model).is_dir()
        candidates = [spec.options["file"]] if "file" in spec.options else _WEIGHTS
        for candidate in candidates:
            # A large ONNX model keeps its tensors beside it, in files whose names extend its own.
            self.folder = self._locate([*_DESCRIPTIONS, candidate, f"{candidate}?data"])
            self.weights = self.folder / candidate
            if self.weights.is_file():
                break
        else:
            raise ModelError(f"{spec.model} has no weights: looked for {', '.join(candidates)}.")
        if not (self.folder / "tokenizer.json").is_file():
            raise ModelError(f"{spec.model} has no tokenizer.json.")

    def identity(self) -> str:
        """A hub name says which model it is. A folder can move or be refilled, so its content has to."""
        if self._from_hub:
            return self._spec.model
        with self.weights.open("rb") as weights:
            digest = hashlib.file_digest(weights, "sha256").hexdigest()
        return f"{self.folder.resolve().name}@{digest[:12]}"

    def pipeline_folder(self) -> Path:
        """Where sentence-transformers' settings (pooling, length, prompts) are.

        ONNX conversions on the hub leave them out, but their card names the model that has them.
        """
        card = self.folder / "README.md"
        described = (self.folder / "modules.json").is_file() or "pooling" in self._spec.options
        if described or not self._from_hub or not card.is_file():
            return self.folder
        original = ModelCard.load(card).data.get("base_model")
        if isinstance(original, list) and len(original) == 1:
            original = original[0]
        return _download(original, None, _DESCRIPTIONS) if isinstance(original, str) else self.folder

    def _locate(self, patterns: list[str]) -> Path:
        if not self._from_hub:
            return Path(self._spec.model)
        return _download(self._spec.model, self._spec.options.get("revision"), patterns)


def read_settings(path: Path) -> Any:
    """A JSON file that a model may leave out."""
    return json.loads(path.read_bytes()) if path.is_file() else {}


class _DownloadBar(tqdm):
    """Drawn only in a terminal, and only once bytes arrive. The hub's own is drawn for a cached model too."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        hidden = options.get("disable") or options.get("unit") != "B"
        super().__init__(*arguments, **options | {"disable": hidden or None, "leave": False})

    def display(self, msg: str | None = None, pos: int | None = None) -> Any:
        return self.n and super().display(msg, pos)


def _download(name: str, revision: str | None, patterns: list[str]) -> Path:
    try:
        return Path(
            snapshot_download(name, revision=revision, allow_patterns=patterns, tqdm_class=_DownloadBar)
        )
    except (OSError, ValueError) as error:
        raise ModelError(
            f"{name} is not a folder, and could not be fetched from the hub ({type(error).__name__})."
        ) from error
