"""Cutting a text into pieces that a model can read whole."""

from collections.abc import Callable

_BOUNDARIES = ("\n\n", "\n", ". ", "? ", "! ", "。", " ")  # Best first.


def split_to_fit(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Halve `text` until every piece fits. The pieces join to `text`, and none is a small leftover."""
    if len(text) < 2 or fits(text):
        return [text]
    cut = _boundary_near_middle(text)
    return split_to_fit(text[:cut], fits) + split_to_fit(text[cut:], fits)


def _boundary_near_middle(text: str) -> int:
    middle, third = len(text) // 2, len(text) // 3
    for boundary in _BOUNDARIES:
        nearest = (text.rfind(boundary, third, middle), text.find(boundary, middle, 2 * third))
        if found := [at + len(boundary) for at in nearest if at >= 0]:
            return min(found, key=lambda cut: abs(cut - middle))
    return middle
