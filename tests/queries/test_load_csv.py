"""LOAD CSV."""

import gzip
from zipfile import ZipFile

import neo4j
import pytest

from support.server import Server


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("import")


@pytest.fixture(scope="module")
def loader(tmp_path_factory, folder):
    with Server(tmp_path_factory.mktemp("server"), import_folder=folder) as server:
        yield server.graph()


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (b"a,b\n007, x \n", [["a", "b"], ["007", " x "]]),
        (b"\xef\xbb\xbf\xc3\xa9,b\r\nc,d", [["é", "b"], ["c", "d"]]),
        (b',"",\n', [[None, "", None]]),
        (b'"a,b","say ""hi""","say \\"hi\\"",5" nail\n', [["a,b", 'say "hi"', 'say "hi"', '5" nail']]),
        (b'"two\r\nlines",b\nc\n', [["two\r\nlines", "b"], ["c"]]),
        (b"\na\n\r\n\n", [["a"]]),
        (b"", []),
    ],
)
def test_fields(loader, folder, content, rows):
    (folder / "a b.csv").write_bytes(content)
    assert loader.column("LOAD CSV FROM 'file:///a%20b.csv' AS row RETURN row") == rows


def test_headers_and_a_terminator_in_a_compressed_file(loader, folder):
    (folder / "people.csv.gz").write_bytes(gzip.compress(b"name;age\nAda;36\nBo\n"))
    query = (
        "LOAD CSV WITH HEADERS FROM $url AS row FIELDTERMINATOR ';' WITH row RETURN row, linenumber(), file()"
    )
    assert loader.rows(query, url="file:///people.csv.gz") == [
        ({"name": "Ada", "age": "36"}, 2, "people.csv.gz"),
        ({"name": "Bo", "age": None}, 3, "people.csv.gz"),
    ]


def test_a_zip_archive_of_one_file(loader, folder):
    with ZipFile(folder / "one.zip", "w") as archive:
        archive.writestr("data/people.csv", "Ada,36")
        archive.writestr("__MACOSX/data/._people.csv", "")
    assert loader.value("LOAD CSV FROM 'file:///one.zip' AS row RETURN row") == ["Ada", "36"]
    with ZipFile(folder / "one.zip", "a") as archive:
        archive.writestr("more.csv", "Bo,7")
    assert "must hold one file" in refusal(loader, "file:///one.zip")


def test_a_changed_file_is_read_again(loader, folder):
    for text in "ab":
        (folder / "changing.csv").write_text(text)
        assert loader.value("LOAD CSV FROM 'file:///changing.csv' AS row RETURN row") == [text]


def refusal(graph, url):
    with pytest.raises(neo4j.exceptions.ClientError) as caught:
        graph.run("LOAD CSV WITH HEADERS FROM $url AS row RETURN row", url=url)
    assert caught.value.code == "Neo.ClientError.Statement.ExternalResourceFailed"
    return caught.value.message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'a\n"b,c\n', "line 2 is never closed"),
        (b'"a";"b"', "field terminator"),
        (b"a;b\n1;2", "FIELDTERMINATOR"),
        (b"A title\na,b", "row 2 has 2 fields"),
        ("é".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(loader, folder, content, cause):
    (folder / "damaged.csv").write_bytes(content)
    assert cause in refusal(loader, "file:///damaged.csv")


def test_nothing_outside_the_folder_is_read(loader, folder, server):
    outside = folder.parent / "outside.csv"
    outside.write_text("private")
    (folder / "link.csv").symlink_to(outside)
    for url in ("file:///../outside.csv", "file:///%2e%2e/outside.csv", "file:///link.csv"):
        assert "outside the import folder" in refusal(loader, url)
    assert "no such file" in refusal(loader, outside.as_uri())
    assert "only addresses like" in refusal(loader, server.http_url)
    assert "no import folder" in refusal(server.graph(), outside.as_uri())
