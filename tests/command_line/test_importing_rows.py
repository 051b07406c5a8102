"""Keys, tenants and relationships, and what a second import changes."""

import pytest

from support.command_line import CommandLine

LINKS = "MATCH (a)-[r]->(b) RETURN a.id, type(r), b.id ORDER BY a.id, b.id"


def test_a_second_import_updates(pagebolt, write, stored, graph):
    pagebolt("import", write("a.csv", "id,title,note\n1,One,x\n2,Two,y\n"), "--label", "A")
    graph.run("MATCH (n {id: '1'}) SET n.mine = true")
    result = pagebolt("import", write("a.csv", "id,title,note\n1,Uno,\n2,Two,y\n3,Three,z\n"), "--label", "A")
    assert (
        result.stdout
        == "A nodes: 1 created, 1 updated, 1 unchanged\n  id (string), title (string), note (string)\n"
    )
    assert stored()[0] == {"id": "1", "title": "Uno", "mine": True}
    assert len(stored()) == 3


def test_a_key_matches_as_text_or_as_a_number(pagebolt, write, stored, graph):
    graph.run("CREATE (:A {id: 7})")
    pagebolt("import", write("a.csv", "id,x\n7,a\n007,b\n"), "--label", "A")
    assert stored() == [{"id": 7, "x": "a"}, {"id": "007", "x": "b"}]


def test_rows_without_a_key_follow_their_file(pagebolt, write, stored):
    pagebolt(
        "import", write("other.csv", "q,a\nz,z\n"), write("a.csv", "q,a\nx,y\nx,y\np,q\n"), "--label", "A"
    )
    result = pagebolt("import", write("a.csv", "q,a\nx,y\np,r\nx,y\n"), "--label", "A")
    assert "1 created, 2 unchanged, 1 removed" in result.stdout
    assert sorted(node["a"] for node in stored()) == ["r", "y", "y", "z"]
    pagebolt("import", write("a.csv", "q,a\nx,y\np,r,oops\n"), "--label", "A", status=3)
    assert len(stored()) == 4


def test_rows_without_a_key_follow_their_file_by_another_path(pagebolt, write, stored):
    write("all/faq/a.csv", "q\nold\n")
    pagebolt("import", "all", "--label", "A")
    pagebolt("import", write("all/faq/a.csv", "q\nnew\n"), "--label", "A")
    assert stored() == [{"q": "new"}]
    pagebolt("import", "all/faq", "--label", "B")
    assert "the rows of faq/a.csv are stored" in pagebolt("import", "all", "--label", "B", status=1).stderr
    assert "1 unchanged" in pagebolt("import", "all/faq", "--label", "B", "--root", "all").stdout


def test_tenants_may_share_a_key(pagebolt, write, stored):
    table = write("a.csv", "id,Org,Allowed Roles\n1,01,agent; admin\n1,2,\n")
    for _ in range(2):
        pagebolt("import", table, "--label", "A", "--tenant-column", "org")
        pagebolt("import", write("b.csv", "id\n1\n"), "--label", "A", "--tenant", "acme", "--role", "staff")
        pagebolt("import", "b.csv", "--label", "A")
    assert stored() == [
        {"id": "1", "tenant": "01", "allowed_roles": ["agent", "admin"]},
        {"id": "1", "tenant": "2"},
        {"id": "1", "tenant": "acme", "allowed_roles": ["staff"]},
        {"id": "1"},
    ]


def test_the_databases_own_tenant_property_is_used(pagebolt, write, stored, graph):
    graph.run("CALL db.configure({tenant_property: 'org'})")
    table = write("a.csv", "id,org\n1,acme\n2,other\n3,\n")
    result = pagebolt("import", table, "--label", "A", "--tenant", "acme", status=3)
    assert "a.csv:3: error: `org` is 'other', but --tenant is 'acme'." in result.stderr
    assert stored() == [{"id": "1", "org": "acme"}, {"id": "3", "org": "acme"}]


def test_a_bad_row_costs_only_itself(pagebolt, write, stored, graph):
    graph.run("CREATE CONSTRAINT FOR (n:A) REQUIRE n.mail IS UNIQUE")
    table = write("a.csv", 'id,mail\n1,"a\na"\n2,b\n,c\n2,d\n3,b\n4\n5,e,e\n6,f\n')
    result = pagebolt("import", table, "--label", "A", status=3)
    errors = dict(line.split(": error: ") for line in result.stderr.splitlines())
    assert sorted(errors) == [f"a.csv:{line}" for line in range(5, 10)]
    assert errors["a.csv:6"].startswith("a.csv:4 has the same key")
    assert "A nodes: 3 created" in result.stdout
    assert "Errors: 5" in result.stdout
    assert [node["id"] for node in stored()] == ["1", "2", "6"]


def test_names_stay_names(pagebolt, write, graph):
    label, column = "A`) DETACH DELETE n //", "k`}) {x"
    for _ in range(2):
        pagebolt(
            "import",
            write("a.csv", f"{column},b\n1,1\n"),
            "--label",
            label,
            "--key",
            column,
            "--link",
            f"b=`T:B.{column}",
            status=3,
        )
        pagebolt("import", write("a.txt", "Words"), "--label", label)
    assert graph.rows("MATCH (n) WHERE n[$key] = '1' RETURN labels(n)", key=column) == [([label],)]
    assert graph.value("MATCH (n:$($label)) RETURN count(n)", label=label) == 3


def test_links_reach_forward_and_follow_the_column(pagebolt, write, graph):
    options = ("--label", "A", "--link", "see=SEE:A", "--type", "see=list")
    pagebolt("import", write("a.csv", "id,see\n1,2;3\n2,\n3,1\n"), *options)
    assert graph.rows(LINKS) == [("1", "SEE", "2"), ("1", "SEE", "3"), ("3", "SEE", "1")]
    result = pagebolt("import", write("a.csv", "id,see\n1,2\n2,9\n3,2\n"), *options, status=3)
    assert graph.rows(LINKS) == [("1", "SEE", "2"), ("3", "SEE", "2")]
    assert "SEE relationships: 1 created, 1 unchanged, 2 removed" in result.stdout
    assert "a.csv:3: error: no A nodes have the id '9'" in result.stderr


def test_a_link_never_reaches_another_tenant(pagebolt, write, graph):
    graph.run("CREATE (:P {id: 1, tenant: 'a'}), (:P {id: 1, tenant: '*'}), (:P {id: 2, tenant: 'a'})")
    table = write("a.csv", "id,tenant,by\nx,a,1\ny,b,1\nz,b,2\n")
    pagebolt("import", table, "--label", "A", "--link", "by=BY:P", status=3)
    assert graph.rows("MATCH (a)-->(p) RETURN a.id, p.tenant ORDER BY a.id") == [("x", "a"), ("y", "*")]


def test_a_file_of_relationships(pagebolt, write, graph):
    graph.run("CREATE (:A {id: 1}), (:A {id: 2})")
    options = ("--relationship", "PAID", "--from", "a=A", "--to", "b=A.id")
    result = pagebolt("import", write("r.csv", "a,b,sum\n1,2,5\n2,1,6\n1,2,7\n1,3,8\n"), *options, status=3)
    assert "r.csv:4: error: r.csv:2 joins the same two nodes" in result.stderr
    result = pagebolt("import", write("r.csv", "a,b,sum\n1,2,5\n2,1,9\n"), *options)
    assert "PAID relationships: 1 updated, 1 unchanged" in result.stdout
    for _ in range(2):
        pagebolt("import", write("r.csv", "a,b,sum,ref\n1,2,1,x\n1,2,2,y\n"), *options, "--key", "ref")
    assert graph.column("MATCH ()-[r]->() RETURN r.sum ORDER BY r.sum") == [1, 2, 5, 9]


def test_an_editor_can_import_and_is_told_what_it_could_not_do(server, write, graph, stored):
    name = f"editor_{graph.name}"
    server.system.run("CREATE USER $name SET PASSWORD 'a long secret' CHANGE NOT REQUIRED", name=name)
    server.system.run("GRANT ROLE editor TO $name", name=name)
    server.system.run(f"CREATE ROLE {name}")
    server.system.run(f"GRANT ACCESS ON DATABASE {graph.name} TO {name}")
    server.system.run(f"GRANT ROLE {name} TO {name}")
    editor = CommandLine("--uri", server.uri, "--database", graph.name, NEO4J_AUTH=f"{name}/a long secret")
    result = editor("import", write("a.csv", "q\nx\n"), "--label", "A")
    assert "CREATE INDEX" in result.stderr
    assert "unsearched_properties" in result.stderr
    assert stored() == [{"q": "x"}]


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ((), 2, "--label"),
        (("--label", "A", "--key", "sku"), 1, "no column `sku`, only: id, x"),
        (("--label", "A", "--prune"), 2, "--prune does not apply to rows"),
        (("--label", "A", "--type", "x=money"), 2, "'money'"),
        (("--label", "A", "--link", "x"), 2, "COLUMN=TYPE:LABEL[.KEY]"),
        (("--relationship", "R"), 2, "--from and --to"),
        (("--label", "A", "--embed"), 1, "started with --embedder"),
        (("--label", "A", "nowhere.csv"), 1, "nowhere.csv is not a file"),
    ],
    ids=str,
)
def test_mistaken_options_store_nothing(pagebolt, write, stored, options, status, message):
    assert message in pagebolt("import", write("a.csv", "id,x\n1,2\n"), *options, status=status).stderr
    assert stored() == []
