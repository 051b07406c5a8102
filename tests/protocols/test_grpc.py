"""What is particular to gRPC."""

import subprocess
import sys
from pathlib import Path

import pytest

from pagebolt.server.grpc import pagebolt_pb2 as messages
from support import needs
from support.protocols import Refused, call_grpc, grpc_channel, grpc_request, retriever
from support.server import Server, StartFailed


@pytest.fixture
def channel(server):
    with grpc_channel(server) as channel:
        yield channel


def test_the_generated_code_matches_the_proto(tmp_path):
    """Descriptors are compared, as the text differs between releases of protoc."""
    folder = Path(messages.__file__).parent
    outputs = [f"--python_out={tmp_path}", f"--pyi_out={tmp_path}"]
    subprocess.run(
        [sys.executable, "-m", "grpc_tools.protoc", f"-I{folder}", *outputs, "pagebolt.proto"], check=True
    )
    program = "import sys, pagebolt_pb2; sys.stdout.buffer.write(pagebolt_pb2.DESCRIPTOR.serialized_pb)"
    assert (
        subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)
        == messages.DESCRIPTOR.serialized_pb
    )


def test_values_keep_their_types_both_ways(server, graph, channel):
    big = 2**53 + 1  # A double cannot tell it from its neighbour.
    graph.run(
        """UNWIND [$big - 1, $big] AS serial
           CREATE ({serial: serial, whole: 2.0, zero: 0, off: false, none: [], tags: ['a'], raw: $raw,
                    day: date('2020-01-02'), place: point({x: 1, y: 2})})""",
        big=big,
        raw=b"\x00\xff",
    )
    day = messages.Literal(type="Date", text="2020-01-02")
    filters = {"serial": big, "day": messages.Value(literal_value=day)}
    [hit] = call_grpc(
        channel, server.auth, grpc_request(graph.name, mode="id", filters=filters, qid=None)
    ).results
    assert dict(hit.node.properties) == {
        "serial": messages.Value(integer_value=big),
        "whole": messages.Value(float_value=2.0),
        "zero": messages.Value(integer_value=0),
        "off": messages.Value(bool_value=False),
        "none": messages.Value(list_value={}),
        "tags": messages.Value(list_value={"values": [{"string_value": "a"}]}),
        "raw": messages.Value(bytes_value=b"\x00\xff"),
        "day": messages.Value(literal_value=day),
        "place": messages.Value(literal_value={"type": "Point", "text": "SRID=7203;POINT (1.0 2.0)"}),
    }
    assert not hit.HasField("score")


def test_an_embedding_may_be_a_packed_list(server, graph):
    graph.run("CREATE ({embedding: [1.0, 0.0]}), ({embedding: [0.0, 1.0]})")
    retrieve = retriever(server, "grpc", graph.name)
    packed = retrieve(embedding=messages.Value(float_list={"values": [0.1, 0.9]}))["results"]
    assert len(packed) == 2 and packed == retrieve(embedding=[0.1, 0.9])["results"]


def nested(depth):
    request = grpc_request()
    value = request.request["params"]
    for _ in range(depth):
        value = value.list_value.values.add()
    return request


@pytest.mark.parametrize(
    ("message", "status", "name"),
    [
        (b"\xff\xff", "INVALID_ARGUMENT", "invalid_request"),
        (nested(70), "INVALID_ARGUMENT", "invalid_request"),
        (grpc_request(**{"é" * 50_000: 1}), "INVALID_ARGUMENT", "invalid_request"),
        (grpc_request(qid="x"), "INVALID_ARGUMENT", "continuation_invalid"),
        (grpc_request("missing", query="help"), "NOT_FOUND", "database_not_found"),
        (grpc_request(query="a" * (4 << 20)), "RESOURCE_EXHAUSTED", None),
    ],
    ids=["garbage", "deep", "long key", "qid", "database", "large"],
)
def test_refusals_name_their_cause_in_the_trailers(server, channel, message, status, name):
    with pytest.raises(Refused) as caught:
        call_grpc(channel, server.auth, message)
    assert (caught.value.answer, caught.value.headers.get("pagebolt-error")) == (status, name)


@pytest.mark.parametrize("auth", [None, ("nobody", "no password")])
def test_a_call_needs_a_login(channel, auth):
    with pytest.raises(Refused, match="UNAUTHENTICATED"):
        call_grpc(channel, auth, grpc_request(query="help"))


def test_a_second_server_cannot_share_the_port(server, tmp_path):
    with pytest.raises(StartFailed, match="gRPC cannot listen"), Server(tmp_path, grpc=server.grpc_target):
        pass


def test_the_manuals_example_runs(server):
    server.graph().run("CREATE (:Doc {content: 'How to reset a password'})")
    manual = (needs.ROOT / "docs" / "http-and-grpc.md").read_text()
    example = manual.partition("```python")[2].partition("```")[0]
    example = example.replace("127.0.0.1:7688", server.grpc_target).replace("PASSWORD", server.auth[1])
    variables = {}
    exec(example, variables)
    assert variables["page"].returned == 1
