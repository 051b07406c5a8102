"""Loading WordNet with its vectors, until every index is complete."""

from ..corpora import wordnet
from ..engines import loaded, peer
from ..engines.pagebolt import Pagebolt, PageboltByLists
from ..measure import Options, duration, print_table, ratio


def run(options: Options) -> None:
    corpus = wordnet(options.scale)
    with loaded(Pagebolt, corpus, reuse=False) as ours:
        times = {ours.name: ours.load_seconds, "Pagebolt, to its first answer": ours.searchable_seconds}
    for kind in PageboltByLists, *map(peer, options.peers):
        with loaded(kind, corpus, reuse=False) as engine:
            times[engine.name] = engine.load_seconds
    print_table(
        f"Load and index {len(corpus):,} documents",
        ["", "Time", "Over ours"],
        [[name, duration(value), ratio(value / ours.load_seconds)] for name, value in times.items()],
    )
