"""`pagebolt backup`, `restore` and `check`, as an operator runs them."""

from click.testing import CliRunner

from pagebolt.server.cli import main


def pagebolt(*arguments, status=0):
    """What it printed."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def contents(folder):
    """To show that a folder was left untouched."""
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
