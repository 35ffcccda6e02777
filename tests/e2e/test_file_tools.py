import gzip
import json
import subprocess

from places import BUILD
from tool_calls import call, failure


def test_read_pages_through_a_file(wf):
    wf.write("a.txt", b"\xef\xbb\xbfone\r\ntwo\nthree")
    out = call(wf, "file.read", path="a.txt")
    assert (out["content"], out["lines"], out["bytes"]) == ("one\r\ntwo\nthree", 3, 17)
    assert (out["truncated"], out["next_offset"]) == (False, None)
    out = call(wf, "file.read", path="a.txt", offset=1, limit=1)
    assert (out["content"], out["truncated"], out["next_offset"]) == ("two\n", True, 2)
    assert not call(wf, "file.read", path="a.txt", offset=2, limit=1)["truncated"]
    out = call(wf, "file.read", path="a.txt", max_bytes=11)
    assert (out["content"], out["next_offset"]) == ("one\r\ntwo\n", 2)


def test_read_cuts_no_character(wf):
    wf.write("a.txt", "日本語")
    out = call(wf, "file.read", path="a.txt", max_bytes=7)
    assert (out["content"], out["truncated"]) == ("日本", True)


def test_read_decodes(wf):
    text = "a\n" + "日本語" * 30_000
    for content, args in (
        (text.encode("gb18030"), {"encoding": "gb18030"}),
        (text.encode("utf-16"), {}),
        (gzip.compress(text.encode()), {}),
    ):
        wf.write("a.txt", content)
        assert call(wf, "file.read", path="a.txt", **args)["content"] == text


def test_read_says_what_is_wrong(wf):
    wf.write("a.txt", b"ok\ncaf\xe9\n")
    message = failure(wf, "file.read", path="a.txt")
    assert "line 2" in message and "`encoding`" in message
    assert "not known" in failure(wf, "file.read", path="a.txt", encoding="klingon")
    wf.write("a.bin", b"a\0b")
    assert "`encoding`" in failure(wf, "file.read", path="a.bin")
    wf.write("sub/a.txt")
    assert "is a folder" in failure(wf, "file.read", path="sub")


def test_list(wf):
    for name in ("b.log", "a.csv", ".hidden.log", "x/c.log", "x/y/d (1).gz", "x/.wfrun/e.log"):
        wf.write(name, "12345")
    (wf.outside / "secret.log").write_text("")
    (wf.dir / "out").symlink_to(wf.outside)

    def paths(**args):
        return call(wf, "file.list", **args)["paths"]

    files = call(wf, "file.list")["files"]
    assert [(file["name"], file["type"], file["size"]) for file in files] == [
        ("a.csv", "file", 5),
        ("b.log", "file", 5),
        ("out", "link", 0),
        ("x", "folder", 0),
    ]
    assert paths(pattern="*.log", recursive=True, hidden=True) == [
        ".hidden.log",
        "b.log",
        "x/c.log",
    ]
    assert paths(pattern="x/**/*.{log,gz}") == ["x/c.log", "x/y/d (1).gz"]
    assert paths(path="x/y", pattern="*(1).gz") == ["x/y/d (1).gz"]
    assert paths(pattern="out/*") == []
    out = call(wf, "file.list", limit=2)
    assert (out["count"], out["truncated"]) == (2, True)
    assert "leaves `path`" in failure(wf, "file.list", pattern="../*")


def test_write_and_append(wf):
    assert call(wf, "file.write", path="new/a.txt", content="é\n")["bytes"] == 3
    (wf.dir / "new/a.txt").chmod(0o600)
    call(wf, "file.write", path="new/a.txt", content="one\n")
    call(wf, "file.write", path="new/a.txt", content="two\n", append=True)
    assert wf.read("new/a.txt") == "one\ntwo\n"
    assert (wf.dir / "new/a.txt").stat().st_mode & 0o777 == 0o600
    assert [path.name for path in (wf.dir / "new").iterdir()] == ["a.txt"]
    assert "not an ordinary file" in failure(wf, "file.write", path="new", content="")


def test_the_probe_of_a_write_never_guesses(wf):
    def probe(**args):
        command = [BUILD / "wfkernel", "file.write.probe"]
        stdin = json.dumps({"path": str(wf.dir / "a.txt"), **args}).encode()
        return subprocess.run(command, input=stdin, capture_output=True).returncode

    assert probe(content="one") == 1
    wf.write("a.txt", "one")
    assert [probe(content="one"), probe(content="on"), probe(content="one", append=True)] == [
        0,
        1,
        1,
    ]


def test_edit_keeps_line_ends_and_the_mark(wf):
    path = wf.write("a.ini", b"\xef\xbb\xbfa=1\r\nb=2\r\nc=3\r\n")
    out = call(wf, "file.edit", path="a.ini", old="b=2\nc=3", new="b=4\nx=0\nc=3")
    assert (out["replacements"], out["line"]) == (1, 2)
    assert path.read_bytes() == b"\xef\xbb\xbfa=1\r\nb=4\r\nx=0\r\nc=3\r\n"


def test_edit_needs_one_match(wf):
    wf.write("a.txt", "x\ny\nx\n")
    assert "lines 1 and 3" in failure(wf, "file.edit", path="a.txt", old="x", new="z")
    assert "does not occur" in failure(wf, "file.edit", path="a.txt", old="X", new="z")
    assert wf.read("a.txt") == "x\ny\nx\n"
    assert call(wf, "file.edit", path="a.txt", old="x", new="xx", all=True)["replacements"] == 2
    assert wf.read("a.txt") == "xx\ny\nxx\n"
    wf.write("b.txt", b"caf\xe9")
    assert "not UTF-8" in failure(wf, "file.edit", path="b.txt", old="c", new="é")


def test_delete(wf):
    wf.write("sub/a.txt")
    assert "delete the files in it first" in failure(wf, "file.delete", path="sub")
    assert call(wf, "file.delete", path="sub/a.txt")["deleted"]
    assert "`missing_ok`" in failure(wf, "file.delete", path="sub/a.txt")
    assert not call(wf, "file.delete", path="sub/a.txt", missing_ok=True)["deleted"]
    assert call(wf, "file.delete", path="sub")["deleted"] and not wf.exists("sub")


def test_delete_removes_a_link_and_not_its_target(wf):
    (wf.dir / "link").symlink_to(wf.write("a.txt", "kept"))
    call(wf, "file.delete", path="link")
    assert wf.read("a.txt") == "kept" and not (wf.dir / "link").is_symlink()


def test_changes_wait_for_approval(wf):
    wf.write("a.txt", "kept")
    wf("call", "file.write", "path=a.txt", "content=lost", code=3)
    wf("call", "file.delete", "path=a.txt", "--allow", "write", code=3)
    assert wf.read("a.txt") == "kept"


def test_http_get(wf, api):
    api.script({"orders": [1, 2]})
    assert call(wf, "http.get", url=f"{api.url}/a", query={"q": "x&y"}) == {"orders": [1, 2]}
    assert call(wf, "http.get", url=f"{api.url}/b") == {"ok": True}
    assert [request.query for request in api.requests] == [{"q": "x&y"}, {}]
