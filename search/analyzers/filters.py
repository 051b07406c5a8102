"""What happens to one word on its way to being a term."""

import re
import unicodedata
from threading import Lock

import Stemmer

from .pipeline import Filter

# Lucene lowers one code point at a time: there is no final sigma, and no dot is left over.
_CONTEXT_FREE = str.maketrans("Σİ", "σi")
_TURKISH = str.maketrans("Iİ", "ıi")
_WIDE_OR_NARROW = re.compile("[\uff01-\uff5e]+|[\u30a0-\u30ff\uff65-\uff9f]+")
_UNDECOMPOSED = {"ß": "ss", "þ": "th", "’": "'", "‘": "'"} | dict(zip("ðŋĸə", "dnqa"))
_LATIN_NAME = re.compile(r"LATIN SMALL (?:LETTER|LIGATURE) (?:DOTLESS )?([A-Z]|AE|OE|DZ|LJ|NJ)(?: WITH .*)?")
_HAS_SYLLABLE = re.compile("(?:[aeiou]|(?<=[^aeiou])y)[^aeiou]")


def lower(word: str) -> str:
    return word.lower() if word.isascii() else word.translate(_CONTEXT_FREE).lower()


def turkish_lower(word: str) -> str:
    """Also drops the suffix that Turkish sets off from a name with an apostrophe."""
    return lower(re.split("['’]", word)[0].translate(_TURKISH))


def usual_width(word: str) -> str:
    """Full-width Latin and half-width katakana, in their usual forms."""
    return _WIDE_OR_NARROW.sub(lambda match: unicodedata.normalize("NFKC", match[0]), word)


def fold(word: str) -> str:
    """Latin letters without their accents. Other scripts are left alone."""
    if word.isascii():
        return word
    return "".join(map(_fold_character, word))


def _fold_character(character: str) -> str:
    if latin := _LATIN_NAME.fullmatch(unicodedata.name(character, "")):
        return latin[1].lower()
    plain = unicodedata.normalize("NFKC", character)  # Ligatures and wide forms.
    return plain if plain.isascii() and plain.isalnum() else _UNDECOMPOSED.get(character, character)


def without_possessive(word: str) -> str:
    return word[:-2] if word.endswith(("'s", "’s", "＇s")) else word


def without_elided(articles: str) -> Filter:
    """Drops one of `articles` from before an apostrophe, as in `l'avion`."""
    prefix = re.compile(f"^(?:{'|'.join(articles.split())})['’]")
    return lambda word: prefix.sub("", word)


def snowball(language: str) -> Filter:
    stem, lock = Stemmer.Stemmer(language, 0).stemWord, Lock()  # A stemmer keeps the word that it works on.

    def apply(word: str) -> str:
        with lock:
            return stem(word)

    return apply


_published_porter = snowball("porter")


def porter(word: str) -> str:
    """Porter's stemmer with the amendments of his own later code, which is what Lucene uses."""
    if len(word) <= 2:
        return word
    stem = _published_porter(word)
    if stem.endswith(("logi", "bli")) and word[len(stem) - 1 :] in (
        "i",
        "y",
        "ies",
        "ied",
        "ying",
        "is",
        "ys",
    ):
        if stem.endswith("bli"):
            return _published_porter(stem[:-1] + "e") if _HAS_SYLLABLE.search(stem[:-3]) else stem
        return stem[:-1] if _HAS_SYLLABLE.search(stem[:-4]) else stem
    return stem
