"""However front matter spells its roles, the document is not opened to its whole tenant."""

import subprocess
import sys


def test_a_restricted_document_stays_restricted(tmp_path):
    def pagebolt(*arguments):
        command = [sys.executable, "-m", "pagebolt.server.cli", *arguments, "--tenant", "acme"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    (tmp_path / "pages").mkdir()
    for name, head in {
        "public": "",
        "camel": "---\nallowedRoles: [agent]\n---\n",
        "dashed": "---\nallowed-roles: [agent]\n---\n",
        "toml": '+++\nallowed_roles = ["agent"]\n+++\n',
    }.items():
        (tmp_path / "pages" / f"{name}.md").write_text(f"{head}zebra\n")
    assert "TOML front matter" in pagebolt("import", "pages", "--label", "Page").stderr
    [hit] = pagebolt("search", "zebra").stdout.splitlines()
    assert "public.md" in hit
