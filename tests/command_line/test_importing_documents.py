"""Folders become documents and chunks, whose spans locate their text."""

import os
import re
import unicodedata
from html import unescape
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagebolt.server.transfer.documents.html import read_html
from pagebolt.server.transfer.documents.outline import chunks

MARKDOWN = """---
title: Passwords
layout: zebra
---
Start 🙂 here.

## Reset *it*

Open the settings.

```sh
# not a heading
```

### By mail

Follow the link.
"""
HTML = """<!DOCTYPE html><html><head><title>Refunds &amp; more</title><style>p {zebra: 1}</style></head>
<body><nav><a href="/">Zebra</a></nav><div class="toc"><p>Zebra</div>
<h1>Refunds &amp; more</h1><p>Ask   within
thirty&nbsp;<b>d</b>ays.<!-- zebra --><script>zebra("<p>")</script>
<h2>Cards<a class="headerlink">¶</a></h2><ul><li>Visa<li>Caf&eacute;</ul><pre>a
  b</pre>"""
CHUNKS = "MATCH (c:Chunk) RETURN c.title, c.section, c.text ORDER BY c.document_id, c.chunk_id"


def visible(markup):
    return "".join(unescape(re.sub(r"<script>.*?</script>|<[^>]*>", "", markup)).split())


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["LF", "CRLF"]
)
def test_chunks_follow_headings_and_cite_their_source(pagebolt, write, graph, saved):
    write("help/a.md", saved(MARKDOWN))
    write("help/deep/b.HTML", saved(HTML))
    write("help/notes.txt", saved("Plain\nwords.\n"))
    write("help/.git/c.md", "Hidden")
    write("help/search.json", "[]")
    result = pagebolt("import", "help", "--label", "Help")
    assert result.stdout.startswith("Documents: 3 created\nChunks: 6 created\n")
    assert result.stderr == "Passed over: 1 .json\n"
    assert graph.rows(CHUNKS) == [
        ("Passwords", None, "Start 🙂 here."),
        ("Passwords", "Reset it", "Open the settings.\n\n```sh\n# not a heading\n```"),
        ("Passwords", "Reset it > By mail", "Follow the link."),
        ("Refunds & more", None, "Ask within thirty days."),
        ("Refunds & more", "Cards", "Visa\nCafé\n\na\n  b"),
        ("notes", None, "Plain\nwords."),
    ]
    hits = pagebolt.lines("search", "passwords refunds plain", "--label", "Help")
    assert len(hits) == 6
    for hit in hits:
        citation, node = hit["citation"], hit["node"]["properties"]
        source = Path(citation["document_id"]).read_text("utf-8-sig")
        span = source[citation["start"] : citation["end"]]
        assert span == node["text"] or ("<" in span and visible(span) == "".join(node["text"].split()))
        assert node["line"] == source[: citation["start"]].count("\n") + 1
    assert (
        pagebolt.lines("search", "zebra help deep html a.md notes.txt", citation["document_revision"]) == []
    )
    assert (
        graph.value(
            "MATCH (:Document)-[:HAS_CHUNK]->(a)-[:NEXT_CHUNK]->(b) RETURN sum(b.chunk_id - a.chunk_id)"
        )
        == 3
    )


PARTS = ["<p>", "</p>", "<b>", "</b>", "<pre>", "</pre>", "<br/>", "<td>", "<!-- x -->", " ", "\n", "\t\n"]
PARTS += [
    "&amp;",
    "&#x1F642;",
    "&nbsp;",
    "&nosuch;",
    " & ",
    "word",
    "One sentence. And then another. ",
    "é" * 60,
]


@given(st.lists(st.sampled_from(PARTS), max_size=40).map("".join))
@settings(max_examples=200)
def test_html_spans_hold_each_chunks_text_and_none_is_lost(source):
    found = list(chunks(read_html(source), 50))
    for chunk in found:
        assert len(chunk.text) <= 50
        assert visible(source[chunk.start : chunk.end]) == "".join(chunk.text.split())
    assert "".join("".join(chunk.text.split()) for chunk in found) == visible(source)


def test_a_changed_document_loses_its_old_chunks(pagebolt, write, graph):
    write("help/a.md", "# A\nold\n# B\nolder")
    write("help/b.md", "same")
    write("help/c.md", "gone")
    pagebolt("import", "help", "--label", "Help")
    graph.run("MATCH (d:Document {document_id: 'help/a.md'}) CREATE (:Reader)-[:LIKES]->(d)")
    write("help/a.md", "new")
    Path("help/c.md").unlink()
    result = pagebolt("import", Path("help").resolve(), "--label", "Help", "--prune")
    assert result.stdout == (
        "Documents: 1 updated, 1 unchanged, 1 removed\nChunks: 1 created, 1 unchanged, 3 removed\n"
    )
    assert [text for *_, text in graph.rows(CHUNKS)] == ["new", "same"]
    assert graph.value("MATCH (:Reader)-->()-->(c) RETURN c.text") == "new"


WAYS = ["help", "help/billing", "help/billing/refunds.md"]


@pytest.mark.parametrize(("first", "second"), list(permutations(WAYS, 2)))
def test_a_file_is_one_document_by_whatever_path_it_comes(pagebolt, write, graph, first, second):
    for path, text in (first, "old"), (second, "new"):
        write("help/billing/refunds.md", text)
        result = pagebolt("import", path, "--label", "Help")
    assert result.stdout == "Documents: 1 updated\nChunks: 1 created, 1 removed\n"
    name = "help/billing/refunds.md" if "help" in (first, second) else "billing/refunds.md"
    assert graph.rows("MATCH (d)-[:HAS_CHUNK]->(c) RETURN d.document_id, c.text") == [(name, "new")]


def test_a_subfolder_is_pruned_and_added_to_under_its_stored_name(pagebolt, write, graph):
    for name in "help/a.md", "help/billing/old.md", "billing/old.md":
        write(name, "Words")
    pagebolt("import", "billing", "--label", "Help")
    pagebolt("import", "help", "help/billing/old.md", "--label", "Help")
    Path("help/billing/old.md").rename("help/billing/new.md")
    pagebolt("import", "help/billing", "--label", "Help", "--prune")
    names = graph.column("MATCH (d:Document) RETURN d.document_id ORDER BY d.document_id")
    assert names == ["billing/old.md", "help/a.md", "help/billing/new.md"]


def test_another_folder_of_the_same_name_replaces_with_a_note(pagebolt, write):
    pagebolt("import", write("v1/help/a.md", "old"), "--label", "Help")
    result = pagebolt("import", write("v2/help/a.md", "new"), "--label", "Help")
    assert "help: note: this replaces documents that came from another folder" in result.stderr


def test_empty_front_matter_is_no_text(pagebolt, write, graph):
    pagebolt("import", write("a.md", "---\n---\n# Title\n\nText.\n"), "--label", "Help")
    assert graph.column("MATCH (c:Chunk) RETURN c.text") == ["Text."]


def test_a_button_that_unfolds_an_answer_is_read():
    outline = read_html(
        '<h2><button aria-expanded="false">Is there a fee?</button></h2><p>No.</p><button>Copy</button>'
        '<button class="accordion">Can I cancel?</button><p>Yes.</p>'
        '<button aria-expanded="false" aria-haspopup="menu">Share</button>'
    )
    assert outline.text == "Is there a fee?\n\nNo.\n\nCan I cancel?\n\nYes."
    assert [heading.text for heading in outline.headings] == ["Is there a fee?"]


def test_a_restricted_document_stays_restricted(pagebolt, write):
    read = {
        "camel.md": "---\nallowedRoles: [agent]\n---\n",
        "dashed.md": "---\nAllowed-Roles: agent\n...\n",
        "late.md": "\n--- \nallowed_roles: [agent]\n---\n",
        "page.html": "---\nallowed_roles: [agent]\n---\n<p>",
        "page.txt": "---\nallowed_roles: [agent]\n---\n",
        "toml.md": '+++\nallowed_roles = ["agent"]\ndate = 2024-01-02\n+++\n',
    }
    refused = {
        "json.md": '{\n  "allowed_roles": ["agent"]\n}\n',
        "open.md": "---\nallowed_roles: [agent]\n\n",
        "toml_bad.md": "+++\nallowed_roles = [agent]\n+++\n",
        "toml_open.md": '+++\nallowed_roles = ["agent"]\n\n',
    }
    for name, head in (read | refused | {"public.md": "---\nA rule\n---\n"}).items():
        write(f"pages/{name}", f"{head}zebra\n")
    result = pagebolt("import", "pages", "--label", "Page", "--tenant", "acme", status=3)
    assert re.findall(r"pages/(.*):1: error: .*front matter", result.stderr) == list(refused)

    def found(*roles):
        hits = pagebolt.lines("search", "zebra", "--tenant", "acme", *roles)
        return {hit["citation"]["document_id"].removeprefix("pages/") for hit in hits}

    assert found() == {"public.md"}
    assert found("--role", "agent") == {"public.md", *read}


def test_accents_match_however_they_are_encoded(pagebolt, write):
    text = unicodedata.normalize("NFD", "Le café est fermé")
    pagebolt("import", write("a.txt", text), "--label", "Help")
    [hit] = pagebolt.lines("search", "fermé")
    [match] = hit["matches"]
    assert text[match["start"] : match["end"]] == text.split()[-1]


def test_tenants_and_folders_may_share_a_file_name(pagebolt, write, graph):
    for folder, tenant in [("en", "a"), ("en", "b"), ("de", "a")]:
        write(f"{folder}/index.md", f"refund {folder} {tenant}")
        pagebolt("import", folder, "--label", "Document", "--tenant", tenant, "--prune")
    write("en/staff.md", "---\nallowed_roles: [agent]\n---\nrefund secret")
    pagebolt("import", "en/staff.md", "--label", "Document", "--tenant", "b")

    def found(*scope):
        return sorted(hit["node"]["properties"]["text"] for hit in pagebolt.lines("search", "refund", *scope))

    assert found("--tenant", "a") == ["refund de a", "refund en a"]
    assert found("--tenant", "b") == ["refund en b"]
    assert found("--tenant", "b", "--role", "agent") == ["refund en b", "refund secret"]
    assert graph.value("MATCH (d:Document) RETURN count(d)") == 4


def test_a_file_that_cannot_be_read_is_named_and_not_pruned(pagebolt, write, graph):
    write("help/a.md", "kept")
    pagebolt("import", "help", "--label", "Help")
    write("help/a.md", "é".encode("cp1252"))
    write("help/b.md", "---\ntitle: a: b\n---\n")
    write("help/c.md", "fine")
    write("old/help/c.md", "twin")
    result = pagebolt("import", "help", "old/help", "--label", "Help", "--prune", status=3)
    assert "help/a.md: error: this is not utf-8 text" in result.stderr
    assert "help/b.md:2: error: the front matter is not YAML" in result.stderr
    assert "old/help/c.md: error: help/c.md is also named help/c.md" in result.stderr
    assert [text for *_, text in graph.rows(CHUNKS)] == ["kept", "fine"]


def test_a_heading_that_never_ends_is_text(pagebolt, write, graph):
    pagebolt("import", write("a.html", "<h1>Start<p>" + "word " * 1000), "--label", "Help")
    rows = graph.rows(CHUNKS)
    assert max(len(title) + len(section or "") for title, section, _ in rows) <= 300
    assert sum(text.count("word") for *_, text in rows) == 1000


def test_a_file_name_need_not_be_utf8(pagebolt, write, graph):
    write(os.fsdecode(b"help/caf\xe9.md"), "Words")
    pagebolt("import", "help", "--label", "Help")
    assert graph.value("MATCH (d:Document) RETURN d.document_id") == "help/caf\\xe9.md"
