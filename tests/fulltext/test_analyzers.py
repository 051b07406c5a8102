import random
import subprocess
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagebolt.search.analyzers import ANALYZERS, analyzer, pipeline, words
from pagebolt.values.errors import ArgumentError
from support import needs, neo4j_peer

LIKE_NEO4J = "standard-no-stop-words standard standard-folding english simple stop whitespace keyword cjk"
AWKWARD = "aabZé19_.,;:'’\"-@#* \u00a0\u202fאבカターひ漢字한글กาΣİß😀🇩🇪©٣Ａ½ﬁ"


@pytest.mark.parametrize(
    ("name", "text", "terms"),
    [
        ("standard-no-stop-words", "The e-mail: don't", "the e mail don't"),
        ("standard-no-stop-words", "v1.2 3,000 snake_case C++ a/b ___", "v1.2 3,000 snake_case c a b"),
        ("standard-no-stop-words", "東京タワー Привет", "東 京 タワー привет"),
        ("standard", "The fox is here", "fox here"),
        ("standard-folding", "Crème Straße Łódź йод", "creme strasse lodz йод"),
        ("english", "The dog's running analogies", "dog run analog"),
        ("cjk", "東京タワー 行 Ｔｏｋｙｏ", "東京 京タ タワ ワー 行 tokyo"),
        ("french", "L'avion et les avions", "avion avion"),
        ("german", "Die Häuser", "haus"),
        ("turkish", "IŞIK İstanbul'da", "ışık istanbul"),
    ],
)
def test_terms(name, text, terms):
    assert analyzer(name).terms(text) == terms.split()


def test_offsets_count_code_points_and_positions_count_stop_words():
    assert analyzer("english").tokens("😀 the Dogs") == [("😀", 0, 0, 1), ("dog", 2, 6, 10)]


@pytest.mark.parametrize("each", ANALYZERS.values(), ids=ANALYZERS)
def test_composed_and_decomposed_text_give_the_same_terms(each):
    text = "L'été à İstanbul: Häuser, Việt Nam, йод, Ελλάδα, ガイドブック がっこう 한국어 검색"
    apart = unicodedata.normalize("NFD", text)
    assert each.terms(apart) == each.terms(text)
    words = [unicodedata.normalize("NFC", apart[token.start : token.end]) for token in each.tokens(apart)]
    assert words == [text[token.start : token.end] for token in each.tokens(text)]


def test_an_unknown_name_is_refused_with_the_known_ones():
    with pytest.raises(ArgumentError, match=r"'klingon'.*english"):
        analyzer("klingon")


@settings(max_examples=500, derandomize=True, deadline=None)
@given(
    st.sampled_from(list(ANALYZERS.values())), st.text(AWKWARD + "\n\x85\x1c\u2007\u3000\u200d") | st.text()
)
def test_the_memoised_path_agrees_with_the_plain_one(each, text):
    positioned = [(term, position) for position, term in enumerate(each.by_position(text)) if term]
    assert positioned == [token[:2] for token in each.tokens(text)]
    wanted = set(each.terms(text)[::2])
    found = [(token.term, token.start, token.end) for token in each.tokens(text) if token.term in wanted]
    assert list(each.find(text, wanted)) == found


@pytest.mark.parametrize("unit", ["_", "a.", "a_", "\u0301", "漢", "1,"])
def test_a_long_run_is_cut_into_bounded_terms(unit):
    assert max(map(len, analyzer("cjk").terms(unit * 30_000 + " x"))) <= 255


def test_threads_share_an_analyzer_while_its_memo_overflows(monkeypatch):
    monkeypatch.setattr(pipeline, "MEMO_SIZE", 50)
    texts = [" ".join(f"x{n}ay{m}walking" for m in range(100)) for n in range(40)]
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(analyzer("english").terms, texts))
    assert found == [text.replace("walking", "walk").split() for text in texts]


def test_terms_and_positions_are_those_of_neo4js_analyzers():
    for tool in neo4j_peer.TOOLS:
        needs.program(tool)
    chance = random.Random(0)
    texts = ["".join(chance.choices(AWKWARD, k=chance.randint(1, 8))) for _ in range(3000)]
    texts += [
        "a" * 600,
        "The dog's THE's it's possibly analogies generalizations is us",
        "ｶﾀｶﾅ 👩‍👩‍👧 👍🏽 #️⃣",
    ]
    cases = [(name, text) for name in LIKE_NEO4J.split() for text in texts]
    program = Path(__file__).with_name("PrintTerms.java")
    printed = subprocess.check_output(
        ["java", "-XX:TieredStopAtLevel=1", "-cp", f"{neo4j_peer.fetch()}/*", program],
        input="".join(f"{name}\t{text}\n" for name, text in cases),
        encoding="utf-8",
    )
    for (name, text), line in zip(cases, printed.split("\n")[:-1], strict=True):
        ours = "".join(f"{token.position} {token.term}\t" for token in analyzer(name).tokens(text))
        assert ours == line, (name, text)


@given(st.text("aZ09_ .,'\"#*-:", max_size=8) | st.sampled_from(["a" * 255, "a" * 256 + "."]))
def test_the_short_cut_for_a_plain_word_agrees_with_the_full_rules(text):
    assert list(words.standard(text)) == list(words._spans(words._STANDARD, text))
