"""The analyzers that an index or a database can name."""

from ...values.errors import ArgumentError
from . import filters, words
from .filters import lower
from .pipeline import Analyzer, Filter, KeywordAnalyzer
from .stop_words import STOP_WORDS

_ENGLISH = STOP_WORDS["english"]

_SNOWBALL = """arabic armenian basque catalan czech danish dutch estonian finnish french german greek hindi
    hungarian indonesian irish italian lithuanian nepali norwegian persian portuguese romanian russian serbian
    spanish swedish tamil turkish"""
_ELIDED = {
    "catalan": "d l m n s t",
    "french": "c d j l m n qu s t jusqu lorsqu puisqu quoiqu",
    "irish": "b d m",
    "italian": "all agl c coll d dagl dall degl dell l m negl nell pell s sugl sull t un v",
}


def _language(name: str, language: str) -> Analyzer:
    normalizers: list[Filter] = [filters.turkish_lower if language == "turkish" else lower]
    if language in _ELIDED:
        normalizers.append(filters.without_elided(_ELIDED[language]))
    return Analyzer(
        name,
        f"Unicode words in lower case, stemmed by Snowball's rules for {language.title()}.",
        words.standard,
        normalizers,
        STOP_WORDS.get(language, frozenset()),
        [filters.snowball(language)],
    )


_ALL = [
    Analyzer("standard-no-stop-words", "Unicode words in lower case.", words.standard, [lower]),
    Analyzer(
        "standard", "Unicode words in lower case, less English stop words.", words.standard, [lower], _ENGLISH
    ),
    Analyzer(
        "standard-folding",
        "As `standard`, with accents taken off Latin letters.",
        words.standard,
        [lower, filters.fold],
        _ENGLISH,
    ),
    Analyzer(
        "english",
        "As `standard`, less possessives, stemmed by Porter's rules.",
        words.standard,
        [lower, filters.without_possessive],
        _ENGLISH,
        [filters.porter],
    ),
    Analyzer("simple", "Runs of letters in lower case.", words.letters, [lower]),
    Analyzer("stop", "As `simple`, less English stop words.", words.letters, [lower], _ENGLISH),
    Analyzer("whitespace", "What stands between spaces, in its own case.", words.between_spaces),
    Analyzer(
        "unicode_whitespace", "As `whitespace`, cut at no-break spaces too.", words.between_unicode_spaces
    ),
    KeywordAnalyzer("keyword", "The whole text as one term, in its own case."),
    Analyzer(
        "cjk",
        "As `standard`, with Chinese, Japanese and Korean as overlapping pairs of characters.",
        words.bigrams,
        [filters.usual_width, lower],
        _ENGLISH - {"an"} | {"s", "t", "www"},
    ),
    _language("brazilian", "portuguese"),
    *(_language(language, language) for language in _SNOWBALL.split()),
]

ANALYZERS = {each.name: each for each in sorted(_ALL, key=lambda each: each.name)}


def analyzer(name: str) -> Analyzer:
    if name not in ANALYZERS:
        raise ArgumentError(
            f"There is no analyzer named {name!r}. The analyzers are: {', '.join(ANALYZERS)}."
        )
    return ANALYZERS[name]
