"""A process remembers its latest streams, so that a page need not unpack them. That memory is bounded."""

import gc

from pagebolt.continuation.stream import Stream
from support.paging import hits, load, values
from support.server import InProcessServer


def test_a_stream_with_a_large_request_is_paged_from_the_file(tmp_path):
    wanted = ["1", "2", "4", *(f"no such name {n}" for n in range(5000))]
    with InProcessServer(tmp_path) as server:
        graph = server.graph()
        load(graph, [{"k": k, "name": str(k)} for k in range(5)])
        assert values(hits(graph, mode="id", n=1, filters={"name": wanted})) == [1, 2, 4]
        graph.run("RETURN 1")
        gc.collect()
        kept = [each for each in gc.get_objects() if type(each) is Stream]
        assert not [stream for stream in kept if stream.request.filters == {"name": wanted}]
