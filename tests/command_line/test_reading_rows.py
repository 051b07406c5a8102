"""Files as people save them give the clean file's nodes, or a message that names the cause."""

import json
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

import pytest
from neo4j.time import Date, DateTime, Duration, Time

from support import needs

CLEAN = "id,title,price,day\n007,Café,1234.5,2024-02-01\n008,東京,2.25,2024-03-15\n"
NODES = [
    {"id": "007", "title": "Café", "price": 1234.5, "day": Date(2024, 2, 1)},
    {"id": "008", "title": "東京", "price": 2.25, "day": Date(2024, 3, 15)},
]
SEMICOLONS = CLEAN.replace(",", ";")

SAME = {
    "clean": (CLEAN,),
    "byte-order mark and CRLF": ("\ufeff" + CLEAN.replace("\n", "\r\n"),),
    "CR": (CLEAN.replace("\n", "\r"),),
    "tabs": (CLEAN.replace(",", "\t"),),
    "decimal commas": (SEMICOLONS.replace(".", ","),),
    "thousands points": (SEMICOLONS.replace(".", ",").replace("1234", "1.234"),),
    "thousands commas": (CLEAN.replace("1234.5", '"1,234.5"'),),
    "Excel's hint": ("sep=;\n" + SEMICOLONS,),
    "letter case": (CLEAN.replace("id,title,price", "ID,Title,PRICE"),),
    "spaces": (CLEAN.replace(",", " , "),),
    "blank rows": ("\n" + CLEAN.replace("\n", "\n,,,\n  \n"),),
    "trailing delimiter": (CLEAN.replace("\n", ",\n"),),
    "title": ("Price list,,,\n" + CLEAN,),
    "details": ("Exported,Monday\nBy,Ann\n\n" + CLEAN,),
    "wide title": ("Prices, spring, by Ann, draft\n" + CLEAN, "--header-line", "2"),
    "totals": (CLEAN + "Total,,1236.75,\n",),
    "named header": ("a,b,c,d\n" + CLEAN, "--header-line", "2"),
    "named encoding": (CLEAN.encode("utf-16"), "--encoding", "utf-16"),
    "named layout": (
        CLEAN.replace("2024-02-01", "01/02/2024").replace("2024-03-15", "15/03/2024"),
        *("--type", "Day=%d/%m/%Y"),
    ),
}


@pytest.mark.parametrize("variant", SAME)
def test_a_table_reads_as_the_clean_one(pagebolt, write, stored, variant):
    content, *options = SAME[variant]
    pagebolt("import", write("a.CSV", content), "--label", "A", *options)
    assert stored() == NODES


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'id,n\na,"1,234"\n', "a.csv:2: error: `n` is '1,234', which may be a fraction"),
        ("a.csv", "id;n\na;1.234\n", "--decimal"),
        ("a.csv", "id,n\né,1\n".encode("cp1252"), "--encoding"),
        ("a.csv", "id,n\na,1\n".encode("utf-16-le"), "--encoding"),
        ("a.csv", "id,n,N\na,1,2\n", "two columns are named `n`"),
        ("a.csv", "a,1\nb,2\n", "'1' looks like a value"),
        ("a.csv", "id,n\na,b,c\nd,e,f\n", "--header-line"),
        ("a.csv", 'id,n\na,"x\nb,y\n', "a.csv:2: error: a quote is misplaced or not closed (through line 3)"),
        ("a.csv", "", "empty"),
        ("a.csv", "name;price, EUR\nTea;1,5\n", "a.csv:1: error: its fields may end in ',' or in ';'"),
        ("a.csv", "name;price, EUR\nTea;1,5\nMilk;2,5;x\n", "--delimiter"),
        ("a.csv", "name\tprice, EUR\nTea\t1,5\n", "--delimiter"),
        ("a.csv", "Prices, spring\nBy Ann, Monday\nname;price\nTea;1,5\nMilk;2,5\n", "--delimiter"),
        ("a.csv", "Prices, spring\n\nid,name\n1,Tea\n", "--header-line 1 or --header-line 3"),
        ("a.csv", "Prices,spring\nID,name\ntea,Tea\n", "--header-line 2"),
        ("a.csv", "Prices, spring\nname,kind\nTea,drink\n", "--header-line 2"),
        ("a.csv", "Prices;spring\nname;price\nTea;2\n", "--header-line 2"),
        ("a.csv", "Exported,Monday\nBy,Ann\n\nname,kind\nTea,drink\n", "--header-line 4"),
        ("a.csv", "Report,,\nname,kind,note\nTea,,\nMilk,,\n", "--header-line 2"),
        ("a.json", '{"Tenant": "acme", "a": [{"id": 1}]}', "`tenant` stands outside the records"),
        ("a.json", '{"a": [{"id": 1}], "allowedRoles": ["staff"]}', "Give --role"),
        ("a.json", '// hello\n[{"id": 1}]', "a.json:1: error: this is not JSON"),
        ("a.json", '{"a": [{"id": 1}], "b": [{"id": 2}]}', "--records. It has: a, b"),
        ("a.json", "[" * 5000, "nested deeper than 100"),
        ("a.jsonl", '{"a":' * 100_000, "not JSON"),
        ("a.jsonl", '{"id": "\\ud800"}', "surrogate"),
        ("a.parquet", "id,n\n", "cannot be read as Parquet"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_cannot_be_read_is_named(pagebolt, write, stored, name, content, message):
    result = pagebolt("import", write(name, content), "--label", "A", status=1)
    assert message in result.stderr
    assert "Nothing was stored." in result.stdout
    assert stored() == []


TABLE = "| a | b |\n" * 300


@pytest.mark.parametrize(
    ("name", "content", "first"),
    [
        ("a.csv", "name,tags\nTea,a;b\nMilk,c;d\n", {"name": "Tea", "tags": "a;b"}),
        ("a.csv", f'name,body\nTea,"Sizes:\n{TABLE}"\n', {"name": "Tea", "body": f"Sizes:\n{TABLE}".strip()}),
        ("a.tsv", "name\tprice, EUR\nTea\t1,5\n", {"name": "Tea", "price, EUR": 1.5}),
        ("a.csv", "name,kind\nTea,drink\nMilk,drink\n", {"name": "Tea", "kind": "drink"}),
        ("a.csv", "name, kind\n\nTea, drink\n\nMilk, drink\n", {"name": "Tea", "kind": "drink"}),
        ("a.csv", "q,a\n\nWhy?,So.\nHow?,Thus.\n", {"q": "Why?", "a": "So."}),
        ("a.csv", "id,n\n\ntea,none\nmilk,2\n", {"id": "tea", "n": "none"}),
        ("a.csv", "name,n\nTea,n/a\nMilk,2\n", {"name": "Tea", "n": "n/a"}),
        ("a.csv", "name,n\nTea,NA\nMilk,2\n", {"name": "Tea", "n": "NA"}),
        ("a.csv", "plan,n\nSolo,1\nLarge,Bespoke\nTeam,5\n", {"plan": "Solo", "n": "1"}),
        ("a.csv", "code,name\nen,English\nid,Indonesian\nit,Italian\n", {"code": "en", "name": "English"}),
        ("a.csv", "a,b,c\nTea,hot,cup\n\nBun,cold,bag\nPie,hot,box\n", {"a": "Tea", "b": "hot", "c": "cup"}),
        ("a.csv", 'n;"tags (a,b)";m\n1;"a,b";2\n', {"n": 1, "tags (a,b)": "a,b", "m": 2}),
    ],
    ids=range(13),
)
def test_a_plain_table_is_not_doubted(pagebolt, write, stored, name, content, first):
    pagebolt("import", write(name, content), "--label", "A")
    assert stored()[0] == first


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-20"], [1, -20]),
        (["1", "2.5", "1e-05"], [1.0, 2.5, 1e-05]),
        (["TRUE", "false"], [True, False]),
        (["2024-02-01 10:00:00Z"], [DateTime(2024, 2, 1, 10, tzinfo=UTC)]),
        *(
            (cells, cells)
            for cells in (
                ["12", "007"],
                ["+4930123"],
                ["12E3"],
                ["12345678901234567890"],
                ["123456789012345678", "0.5"],
                ["192.168.100.200"],
                ["555 123 456"],
                ["1.5", "1,5"],
                ["01/02/2024"],
            )
        ),
    ],
    ids=str,
)
def test_a_column_has_a_type_only_if_every_cell_fits(pagebolt, write, graph, cells, values):
    table = "id,x\n" + "".join(f'{n},"{cell}"\n' for n, cell in enumerate(cells))
    pagebolt("import", write("a.csv", table), "--label", "A")
    found = graph.column("MATCH (n) RETURN n.x ORDER BY n.id")
    assert (found, list(map(type, found))) == (values, list(map(type, values)))


def test_one_bad_row_does_not_put_the_delimiter_in_doubt(pagebolt, write, stored):
    table = write("a.csv", "id,title\na,Reset | Help\nb,Pay, now | Help\nc,Cancel | Help\n")
    assert "a.csv:3: error" in pagebolt("import", table, "--label", "A", status=3).stderr
    assert [row["id"] for row in stored()] == ["a", "c"]


def test_keys_and_roles_are_text_however_their_columns_are_spelled(pagebolt, write, stored):
    table = write("a.csv", "Article ID;Allowed Roles\n1.10;1,2\n1.1;3,4\n")
    pagebolt("import", table, "--label", "A", "--key", "article_id")
    assert stored() == [
        {"article_id": "1.10", "allowed_roles": ["1", "2"]},
        {"article_id": "1.1", "allowed_roles": ["3", "4"]},
    ]


def test_an_option_gives_the_tenant_that_stands_outside_the_records(pagebolt, write, stored):
    wrapped = write("a.json", '{"tenant": "acme", "a": [{"id": 1}]}')
    pagebolt("import", wrapped, "--label", "A", "--tenant", "acme")
    assert stored() == [{"id": 1, "tenant": "acme"}]


def test_the_last_row_can_keep_a_column_text(pagebolt, write, graph):
    table = write("a.csv", "id,n\n" + "".join(f"{n},{n}\n" for n in range(300)) + "300,n/a\n")
    result = pagebolt("import", table, "--label", "A")
    assert "a.csv:302: note: `n` is kept as text because of 'n/a'" in result.stderr
    assert graph.value("MATCH (n {id: '5'}) RETURN n.n") == "5"
    pagebolt("import", table, "--label", "A", "--null", "n/a")
    assert graph.value("MATCH (n {id: '5'}) RETURN n.n") == 5


@pytest.mark.parametrize("number", ["１２．５", "١٢٫٥"])
def test_digits_of_another_script_stay_text_with_a_note(pagebolt, write, number):
    result = pagebolt("import", write("a.csv", f"id,n\na,{number}\n"), "--label", "A")
    assert f"`n` is kept as text because of '{number}'" in result.stderr


def test_a_named_type_does_not_take_a_decimal_comma_for_thousands(pagebolt, write, stored):
    table = write("a.csv", "id;n\na;1,5\nb;1,500\n")
    result = pagebolt("import", table, "--label", "A", "--type", "n=float", "--decimal", "point", status=3)
    assert "a.csv:2: error: `n` is '1,5'" in result.stderr
    assert stored() == [{"id": "b", "n": 1500.0}]


RECORDS = [{"id": "007", "by": {"name": "Åsa"}, "tags": ["a"], "n": 1.5}, {"id": 8, "n": 2}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(RECORDS)),
        ("a.json", "\ufeff" + json.dumps(RECORDS, indent=2, ensure_ascii=False).replace("\n", "\r\n")),
        ("a.json", json.dumps({"count": 2, "articles": RECORDS})),
        ("a.json", "\n".join(map(json.dumps, RECORDS))),
        ("a.jsonl", "\n \r\n".join(map(json.dumps, RECORDS))),
        ("a.jsonl", json.dumps(RECORDS)),
    ],
    ids=range(6),
)
def test_json_in_its_usual_shapes(pagebolt, write, stored, name, content):
    pagebolt("import", write(name, content), "--label", "A")
    assert stored() == [{"id": "007", "by.name": "Åsa", "tags": ["a"], "n": 1.5}, {"id": 8, "n": 2}]


def test_a_blank_record_is_passed_over_and_a_padded_name_still_restricts(pagebolt, write, stored):
    records = [{" id": 1, " Allowed Roles ": "agent"}, {"id": None}, {}]
    pagebolt("import", write("a.json", json.dumps(records)), "--label", "A")
    assert stored() == [{"id": 1, "allowed_roles": ["agent"]}]


def test_what_a_property_cannot_hold_is_kept_as_text(pagebolt, write, stored):
    record = {"id": 1, "notes": [{"a": 1.5}], "big": 2**70}
    result = pagebolt("import", write("a.json", json.dumps(record)), "--label", "A")
    assert stored() == [{"id": 1, "notes": '[{"a":1.5}]', "big": str(2**70)}]
    assert "`notes` is kept as JSON text" in result.stderr
    assert "`big` is kept as text" in result.stderr


def test_rows_before_broken_json_are_stored_and_counted(pagebolt, write, stored):
    result = pagebolt("import", write("a.json", '[{"id": 1},\n3,\n{"id": 2},\n{id'), "--label", "A", status=3)
    assert "a.json:2: error: a record is an object" in result.stderr
    assert "a.json:4: error: this is not JSON" in result.stderr
    assert "A nodes: 2 created" in result.stdout
    assert stored() == [{"id": 1}, {"id": 2}]


def test_parquet_keeps_its_types(pagebolt, stored):
    needs.module("pyarrow")
    import pyarrow as arrow
    from pyarrow import parquet

    columns = {
        "ID": ["007"],
        "kind": arrow.array(["a"]).dictionary_encode(),
        "at": arrow.array([1_000_000_123], arrow.timestamp("ns", "+01:00")),
        "local": [datetime(2024, 2, 1, 10)],
        "day": [datetime(2024, 2, 1).date()],
        "opens": [time(9, 30)],
        "takes": [timedelta(seconds=90)],
        "price": [Decimal("1.25")],
        "exact": [Decimal("1234567890.1234567890123")],
        "embedding": arrow.array([[0.5, 1]], arrow.list_(arrow.float32(), 2)),
        "by": [{"name": "Ann"}],
        "raw": [b"\x00\xff"],
        "nothing": arrow.array([None], arrow.timestamp("ms")),
    }
    parquet.write_table(arrow.table(columns), "a.parquet")
    pagebolt("import", "a.parquet", "--label", "A")
    [node] = stored()
    assert node.pop("at").iso_format() == "1970-01-01T01:00:01.000000123+01:00"
    assert node == {
        "id": "007",
        "kind": "a",
        "local": DateTime(2024, 2, 1, 10),
        "day": Date(2024, 2, 1),
        "opens": Time(9, 30),
        "takes": Duration(seconds=90),
        "price": 1.25,
        "exact": "1234567890.1234567890123",
        "embedding": [0.5, 1.0],
        "by.name": "Ann",
        "raw": b"\x00\xff",
    }


def test_a_partitioned_parquet_folder_keeps_the_columns_that_name_its_folders(pagebolt, stored):
    needs.module("pyarrow")
    import pyarrow as arrow
    from pyarrow import parquet

    rows = [{"id": 1, "tenant": "007", "lang": None}, {"id": 1, "tenant": "a/b c", "lang": "en"}]
    parquet.write_to_dataset(arrow.Table.from_pylist(rows), "faq", ["tenant", "lang"])
    pagebolt("import", "faq", "--label", "A")
    assert stored() == [{"id": 1, "tenant": "007"}, rows[1]]
