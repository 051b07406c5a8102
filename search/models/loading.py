"""From the operator's settings to ready models."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from .interface import Embedder, ModelError, Models, Reranker
from .spec import Spec


def load_models(embedders: Iterable[str] = (), reranker: str | None = None) -> Models:
    """Load every model now, so that a mistake stops the server's start and not a user's search."""
    return Models(
        {embedder.name: embedder for embedder in map(load_embedder, embedders)},
        load_reranker(reranker) if reranker else None,
    )


def load_embedder(text: str) -> Embedder:
    spec = Spec.parse(text)
    if "url" in spec.options:
        from .remote import RemoteEmbedder

        return RemoteEmbedder(spec)
    with _loading_locally(spec):
        from .local import LocalEmbedder

        return LocalEmbedder(spec)


def load_reranker(text: str) -> Reranker:
    spec = Spec.parse(text)
    if "url" in spec.options:
        from .remote import RemoteReranker

        return RemoteReranker(spec)
    with _loading_locally(spec):
        from .local import LocalReranker

        return LocalReranker(spec)


@contextmanager
def _loading_locally(spec: Spec) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModelError(f"Local models need `{error.name}`: install Pagebolt's `models` extra.") from error
    except ModelError:
        raise
    except Exception as error:  # The runtimes' errors for a damaged file have no narrower base.
        raise ModelError(f"{spec.model} could not be loaded: {error!r}") from error
