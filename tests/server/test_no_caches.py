from support.server import Server


def test_starting_and_parsing_need_no_cache_folder(tmp_path):
    # No folder can be made below a file, even by root, whom a read-only mode would not stop.
    blocker = tmp_path / "file"
    blocker.touch()
    unusable = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(blocker / "cache"))
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    with Server(tmp_path, environment=unusable | {"TMPDIR": str(temporary)}) as server:
        assert server.graph().value("RETURN 1") == 1
        assert list(temporary.iterdir()) == []
