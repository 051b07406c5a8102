"""The procedures that scenarios declare, in the form that each server loads."""

import json
import subprocess

from support import neo4j_peer

JAVA_TYPES = {"STRING": "String", "INTEGER": "Long", "FLOAT": "Double", "NUMBER": "Number"}


def for_pagebolt(declared):
    from pagebolt.cypher.procedure import Field, Procedure

    def run(context, *arguments):
        names, given = [name for name, _ in declared.columns], len(arguments)
        rows = [dict(zip(names, row[given:])) for row in declared.rows if tuple(row[:given]) == arguments]
        return rows if names else None

    arguments = tuple(Field(*field) for field in declared.arguments)
    columns = tuple(Field(*field) for field in declared.columns)
    return Procedure(declared.name, "Declared by a TCK scenario.", arguments, columns, run)


def for_neo4j(procedures, folder):
    """Compile a plugin, and return its jar."""
    methods = "\n".join(_java_method(number, declared) for number, declared in enumerate(procedures))
    imports = "import java.util.*; import java.util.stream.*; import org.neo4j.procedure.*;"
    (folder / "Declared.java").write_text(
        f"{imports} public class Declared {{\n{methods}}}", encoding="utf-8"
    )
    options = ["-proc:none", "-encoding", "utf-8", "-cp", f"{neo4j_peer.fetch()}/*", "-d", "classes"]
    subprocess.run(["javac", *options, "Declared.java"], cwd=folder, check=True)
    subprocess.run(["jar", "cf", "declared.jar", "-C", "classes", "."], cwd=folder, check=True)
    return folder / "declared.jar"


def _java_method(number, declared):
    annotation = f'@Procedure("{declared.name}")'
    arguments = ", ".join(f'@Name("{name}") {JAVA_TYPES[kind]} {name}' for name, kind in declared.arguments)
    if not declared.columns:
        return f"{annotation} public void run{number}({arguments}) {{}}"
    fields = "".join(f"public {JAVA_TYPES[kind]} {name}; " for name, kind in declared.columns)
    body = ""
    for row in declared.rows:
        literals = [f"{value}L" if isinstance(value, int) else json.dumps(value) for value in row]
        tests = [f"Objects.equals({name}, {text})" for (name, _), text in zip(declared.arguments, literals)]
        values = zip(declared.columns, literals[len(tests) :])
        assignments = "".join(f"row.{name} = {text}; " for (name, _), text in values)
        condition = " && ".join(tests) or "true"
        body += f"if ({condition}) {{ var row = new Row{number}(); {assignments}rows.add(row); }}"
    return f"""public static class Row{number} {{ {fields}}}
        {annotation} public Stream<Row{number}> run{number}({arguments}) {{
            var rows = new ArrayList<Row{number}>(); {body} return rows.stream(); }}"""
