"""What an untrusted path can reach and change, and what wfrun's own verbs may replace."""

import json
import os
import subprocess

import pytest
from places import BUILD
from servers import Call
from test_server_seclusion import UNPRIVILEGED, WITHOUT_MOUNTS, need

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nsesame\n-----END OPENSSH PRIVATE KEY-----\n"
CERTIFICATE = "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n"
PATH = {"type": "string", "format": "path"}
ALLOW = ("--allow", "write", "--allow", "file.delete")


def call(wf, tool, args, *flags, step=None, top=None, **options):
    """Calls a tool, by name or inline, with arguments that another tool gave."""
    inline = isinstance(tool, dict)
    given = {name: f"${{{{ steps.given.output.value.{name} }}}}" for name in args}
    used = {"id": "used", "tool": "t" if inline else tool, "with": given, **(step or {})}
    flow = {
        "tools": [{"name": "t", "risk": "read", **tool}] if inline else [],
        "steps": [{"id": "given", "tool": "echo", "with": {"value": args}}, used],
        "outputs": {"said": "${{ steps.used.output }}"},
        **(top or {}),
    }
    text = "".join(f"{key}: {json.dumps(value)}\n" for key, value in flow.items())
    return wf(wf.dir / wf.workflow(text), *flags, **options)


def write(wf, path, content="new", **options):
    return call(wf, "file.write", {"path": path, "content": content}, *ALLOW, **options)


@pytest.fixture
def project(wf):
    """A working folder with private files beside public ones."""
    for name in (".env", ".git/config", ".ssh/config", "sub/.npmrc", "id_rsa", "sub/TLS.KEY"):
        wf.write(name, "sesame")
    wf.write("sub/deploy", KEY)
    wf.write("account.json", {"private_key": KEY})
    wf.write("notes.txt", "public")
    wf.write("sub/ca.pem", CERTIFICATE)
    wf.write("sub/id_rsa.pub", "public")
    wf.write("app/state.db", "public")
    wf("call", "file.list", "--state", "sub/old")
    (wf.dir / "link").symlink_to(".env")
    (wf.dir / "door").symlink_to(".git")
    return wf


def test_private_files_are_closed(project):
    wf = project
    (wf.dir / ".alias").symlink_to("app")
    for path in (
        *(".env", ".git/config", "sub/.npmrc", "id_rsa", "sub/TLS.KEY", "sub/deploy"),
        *("account.json", "sub/old/state.db", "link", "door/config", "sub/../.env"),
        *(".alias/state.db", str(wf.dir / ".ssh/config")),
    ):
        result = call(wf, "file.read", {"path": path}, code=1)
        assert "closed unless" in result.stderr, path
    for path in ("notes.txt", "sub/ca.pem", "sub/id_rsa.pub", "app/state.db", "sub/../notes.txt"):
        call(wf, "file.read", {"path": path})


def test_they_are_closed_to_every_argument_that_is_a_path(project):
    mail = {"to": "a@example.com", "subject": "s", "body": "b", "attachments": ["link"]}
    for tool, args in (
        ("email.send", mail),
        ("report.generate", {"title": "t", "images": [".git/config"]}),
        ("db.query", {"path": "sub/old/state.db", "sql": "SELECT 1"}),
        ("file.list", {"path": "door"}),
    ):
        assert "closed unless" in call(project, tool, args, *ALLOW, code=1).stderr


def test_the_author_can_name_them(project):
    wf = project
    assert wf("call", "file.read", "path=.env").json["content"] == "sesame"
    for guard in ({"within": ".git"}, {"enum": [".git/config", "notes.txt"]}):
        call(wf, "file.read", {"path": ".git/config"}, step={"guards": {"path": guard}})
    for guard in ({"within": "."}, {"enum": ["${{ steps.given.output.value.path }}"]}):
        call(wf, "file.read", {"path": ".env"}, step={"guards": {"path": guard}}, code=1)
    inputs = {"inputs": {"folder": PATH}}
    call(wf, "file.read", {"path": "door/config"}, "folder=door", top=inputs)
    call(wf, "file.read", {"path": "sub/.npmrc"}, "folder=sub", top=inputs, code=1)


def test_listings_leave_them_out(project):
    wf = project
    args = {"path": ".", "hidden": True, "recursive": True}
    assert call(wf, "file.list", args).json["said"]["paths"] == [
        *("app", "app/state.db", "door", "flow.yaml", "link", "notes.txt"),
        *("sub", "sub/ca.pem", "sub/id_rsa.pub", "test-tools.yaml"),
    ]
    for pattern in (".*", ".git/*", "**/.npmrc", "sub/old/*", "door/*"):
        assert call(wf, "file.list", {"pattern": pattern}).json["said"]["paths"] == []
    assert ".env" in wf("call", "file.list", "hidden=true").json["paths"]


def test_a_folder_of_logs_is_read_without_them(wf):
    line = "2026-01-05T10:00:00Z ERROR {}\n"
    wf.write("logs/app.log", line.format("public"))
    wf.write("logs/prod.env", line.format("sesame"))
    said = call(wf, "log.analyze", {"path": "logs"}).stdout
    assert "public" in said and "sesame" not in said and "prod.env" not in said


SEARCH = {
    "params": {"at": {**PATH, "default": "."}, "word": "string"},
    "shell": 'grep -Rsh -- "$PARAM_word" "$PARAM_at"; echo made > "$WFRUN_ARTIFACTS/note"',
}


@pytest.mark.parametrize("at", [".", "sub", None])
def test_the_authors_tool_finds_nothing_private_in_a_folder(project, at):
    project.write("sub/open.txt", "say open")
    (project.dir / "sub/more").symlink_to("../.ssh")
    args = {"word": "^s[ae][sy]"} | ({"at": at} if at else {})
    assert call(project, SEARCH, args).json == {"said": "say open"}


@pytest.mark.parametrize("prefix", [UNPRIVILEGED, WITHOUT_MOUNTS])
def test_nor_does_it_with_fewer_rights(project, prefix):
    project.write("sub/open.txt", "say open")
    tool = {**SEARCH, "shell": 'grep -rsh -- "$PARAM_word" "$PARAM_at"; : > "$WFRUN_ARTIFACTS/a"'}
    args = {"at": ".", "word": "^s[ae][sy]"}
    assert call(project, tool, args, prefix=need(prefix)).json == {"said": "say open"}


def test_the_authors_tool_keeps_what_the_author_names(wf):
    wf.write("sub/.rules", "sesame")
    tool = {"params": {"at": PATH}, "shell": 'cat "$PARAM_at/.rules"'}
    assert call(wf, tool, {"at": "sub"}).json == {"said": "sesame"}
    step = {"with": {"at": "sub", "word": "${{ steps.given.output.value.word }}"}}
    assert call(wf, SEARCH, {"word": "ses"}, step=step).json == {"said": "sesame"}


def test_a_working_folder_may_lie_under_a_hidden_one(wf):
    wf.write(".cache/job/notes.txt", "public")
    wf.write(".cache/job/.env", "sesame")
    cwd = wf.dir / ".cache/job"
    call(wf, "file.read", {"path": str(cwd / "notes.txt")}, cwd=cwd)
    call(wf, "file.read", {"path": ".env"}, cwd=cwd, code=1)
    write(wf, "out/report.md", cwd=cwd)


def test_an_agent_is_told_and_progress_shows_its_paths(project, model):
    wf = project
    model.script(Call("file.list"), Call("file.read", {"path": ".env"}))
    model.script(Call("file.read", {"path": "notes.txt"}), "done")
    result = wf.flow("""
        steps:
          - {id: own, tool: file.list, with: {path: app}}
          - {id: setup, tool: file.read, with: {path: .env}}
          - {id: each, for_each: [sub/ca.pem], tool: file.read, with: {path: "${{ item }}"}}
          - {id: look, agent: Look around., tools: [file.list, file.read], needs: [setup]}
    """)
    sent = model.requests[-1].text
    assert "is hidden" in sent and "sesame" not in sent and "id_rsa" not in sent
    for shown in ("file.list app", "file.read sub/ca.pem", "file.read notes.txt"):
        assert shown in result.stderr


def test_writing_code_waits_for_a_person(wf):
    wf.write("tool", "echo\n", mode=0o755)
    wf.write("job.txt", "#!/bin/sh\n")
    wf.write("lib.py", "old")
    (wf.dir / "data.csv").symlink_to("lib.py")
    for path in (
        *("other.yaml", "new/json.py", "run.SH", "Makefile", "package.json", "requirements.txt"),
        *("pyproject.toml", "hooks/pre-commit", "bin/go", "tool", "job.txt", "data.csv"),
    ):
        assert "code or configuration" in write(wf, path, code=3).stderr, path
    write(wf, "fresh", "#!/bin/sh\n", code=3)
    call(wf, "file.edit", {"path": "lib.py", "old": "old", "new": "new"}, *ALLOW, code=3)
    call(wf, "file.delete", {"path": "lib.py"}, *ALLOW, "--id", "last", code=3)
    assert wf.read("lib.py") == "old"
    wf("approve", "--run", "last")
    wf("resume", "last")
    assert not wf.exists("lib.py")


def test_hooks_and_the_runs_own_files_are_refused(project):
    (project.dir / ".git/back").symlink_to("../notes.txt")
    for path in (".git/hooks/pre-commit", "door/hooks/pre-commit", ".bashrc", "flow.yaml"):
        write(project, path, code=1)
    call(project, "file.delete", {"path": "door/back"}, *ALLOW, code=1)


def test_what_a_tool_runs_is_code_under_any_name(wf):
    script = "cat notes.txt; sh -e helper.txt && . ./settings; awk -f prog.dat rows.csv"
    top = {"tools": [{"name": "job", "risk": "read", "shell": script}]}
    top["finally"] = [{"tool": "job", "when": "${{ false }}"}]
    for path in ("helper.txt", "settings", "prog.dat"):
        write(wf, path, top=top, code=3)
    for path in ("notes.txt", "rows.csv"):
        write(wf, path, top=top)


def test_a_folder_with_code_needs_a_person_too(wf):
    tool = {"risk": "write", "params": {"at": PATH}, "shell": 'rm -r "$PARAM_at"/*'}
    wf.write("src/deep/main.c")
    wf.write("data/rows.csv")
    call(wf, tool, {"at": "src"}, *ALLOW, code=3)
    call(wf, tool, {"at": "data"}, *ALLOW)


def test_data_and_the_authors_own_paths_go_through(wf):
    for path in ("notes.md", "a/b/rows.csv", "data.json", "report.html", "TODO", "scripts/a.txt"):
        write(wf, path)
        assert wf.read(path) == "new"
    wf("call", "file.write", "path=run.sh", "content=x", *ALLOW)


def test_a_pattern_sees_through_dots_and_links(wf):
    wf.write("open/a.txt")
    wf.write("staff/pay.txt")
    (wf.dir / "open/b.txt").symlink_to("../staff/pay.txt")

    def read(path, pattern, code):
        step = {"guards": {"path": {"pattern": pattern}}}
        call(wf, "file.read", {"path": path}, step=step, code=code)

    for path in ("open/../staff/pay.txt", "open/b.txt"):
        read(path, "^open/", 1)
    for path in ("./staff/pay.txt", str(wf.dir / "staff/pay.txt"), "open/b.txt"):
        read(path, "^(?!staff/)", 1)
    read("open/a.txt", "^open/", 0)
    read("./open/a.txt", r"^\./open/", 0)
    read(str(wf.dir / "open/a.txt"), "^/", 0)


def test_allow_sees_through_them_too(wf):
    wf.write("out/old.txt")
    (wf.dir / "out/up").symlink_to("..")
    when = "${{ matches(params.path, '^out/') }}"
    top = {"allow": [{"tool": "file.write", "when": when}]}
    for path, code in (("out/../a.txt", 3), ("out/up/a.txt", 3), ("out/new/a.txt", 0)):
        call(wf, "file.write", {"path": path, "content": "x"}, top=top, code=code)
    assert not wf.exists("a.txt")


@pytest.mark.parametrize(
    ("name", "backend"),
    [
        ("log_file", {"command": ["python3", "-c", "print('public')"]}),
        ("what", {"shell": 'head -n 1 "./$PARAM_what"'}),
        ("what", {"shell": 'tr a a < "$PARAM_what"'}),
        ("what", {"command": ["cat", "--", "${{ params.what }}"]}),
    ],
)
def test_a_plain_string_that_is_a_path_is_held_as_one(project, name, backend):
    (project.outside / "other").write_text("sesame")
    tool = {"params": {name: "string"}, **backend}
    for path in (".env", "../outside/other"):
        assert "untrusted path" in call(project, tool, {name: path}, code=1).stderr
    assert call(project, tool, {name: "notes.txt"}).json == {"said": "public"}


def test_other_plain_strings_stay_text(project):
    tool = {"params": {"path": "string", "word": "string"}}
    tool["shell"] = 'grep -c -- "$PARAM_word" notes.txt; echo "$PARAM_path"'
    for path in ("/v1/orders", ".items[0]"):
        assert call(project, tool, {"path": path, "word": ".env"}).json == {"said": f"0\n{path}"}


def test_an_unquoted_parameter_is_found_and_cannot_split(wf):
    tool = {"params": {"a": "string"}, "shell": 'x="$(echo $PARAM_a)"; echo "$x"'}
    assert call(wf, tool, {"a": "one"}).json == {"said": "one"}
    assert "without quotes" in wf("check", "flow.yaml").stderr
    for value in ("one two", "*"):
        assert "unquoted" in call(wf, tool, {"a": value}, code=1).stderr
    tool["shell"] = (
        "x=$PARAM_a # $PARAM_a\ncase $PARAM_a in *) : '$PARAM_a';; esac\n"
        'cat <<END\n$PARAM_a\nEND\n: "$(echo "${PARAM_a}")" ${PARAM_a:+set}'
    )
    assert call(wf, tool, {"a": "one two"}).json == {"said": "one two"}
    assert "without quotes" not in wf("check", "flow.yaml").stderr


@pytest.mark.parametrize("path", ["sub/a.txt", "b.txt"])
@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("file.read", {}),
        ("data.inspect", {}),
        ("file.write", {"content": "new"}),
        ("file.write", {"content": "new", "append": True}),
        ("file.edit", {"old": "sesame", "new": "new"}),
    ],
)
def test_a_link_put_in_after_the_check_is_not_followed(wf, tool, args, path):
    """The tool gets what the gate found while `sub` and `b.txt` were no links yet."""
    wf.write(".git/a.txt", "sesame")
    (wf.dir / "sub").symlink_to(".git")
    (wf.dir / "b.txt").symlink_to(".git/a.txt")
    found = dict.fromkeys(("target", "entry"), str(wf.dir / path))
    text = json.dumps({"path": path, **args, "=paths": {path: found}})
    options = {"cwd": wf.dir, "input": text, "text": True, "capture_output": True}
    result = subprocess.run([BUILD / "wfkernel", tool], check=False, **options)
    assert result.returncode == 1 and "cannot" in result.stderr
    assert wf.read(".git/a.txt") == "sesame"


MAKER = """
    inputs: {text: string}
    tools:
      - name: make
        risk: read
        params: {text: string}
        shell: cd "$WFRUN_ARTIFACTS"; printf %s "$PARAM_text" > README.md; echo "$PWD/README.md"
    steps:
      - {id: made, tool: make, with: {text: "${{ inputs.text }}"}}
    outputs: {file: "${{ steps.made.output }}"}
"""


def deliver(wf, text):
    return os.path.basename(wf.flow(MAKER, f"text={text}", "--out", ".").json["file"])


def test_out_replaces_only_its_own_unchanged_copies(wf):
    assert [deliver(wf, "one"), deliver(wf, "two")] == ["README.md"] * 2
    assert wf.read("README.md") == "two"
    wf.write("README.md", "mine")
    assert [deliver(wf, "three"), deliver(wf, "four")] == ["README-2.md"] * 2
    assert (wf.read("README.md"), wf.read("README-2.md")) == ("mine", "four")


def test_out_does_not_adopt_a_users_file_that_is_equal(wf):
    wf.write("README.md", "same")
    assert [deliver(wf, "same"), deliver(wf, "other")] == ["README.md", "README-2.md"]
    assert wf.read("README.md") == "same"


def test_out_leaves_links_and_folders(wf):
    (wf.dir / "README.md").symlink_to("absent")
    (wf.dir / "README-2.md").mkdir()
    assert deliver(wf, "one") == "README-3.md"
    assert (wf.dir / "README.md").is_symlink() and not wf.exists("absent")


def test_other_verbs_replace_no_file_of_the_users(wf):
    wf.write("wfrun.schema.json", "mine")
    wf.write("notes.test.txt", "mine")
    (wf.dir / "a.test.yaml").symlink_to("notes.test.txt")
    (wf.dir / "skill.yaml").symlink_to("absent")
    wf("init")
    wf("hello.yaml")
    for name in ("notes.test.txt", "a.test.yaml"):
        assert "exists already" in wf("record", "r1", "--to", name, code=2).stderr
    assert "exists already" in wf("learn", "r1", "--out", "skill.yaml", code=2).stderr
    assert wf.read("wfrun.schema.json") == wf.read("notes.test.txt") == "mine"


def test_another_state_in_the_working_folder_is_closed_entry_by_entry(wf):
    wf("call", "file.list", "--state=.")
    wf("secret", "set", "SHOP_TOKEN", "--tenant=acme", "--state=.", stdin="sesame")
    result = call(wf, "file.read", {"path": "tenant-secrets/acme/SHOP_TOKEN"}, code=1)
    assert "closed unless" in result.stderr
    listed = call(wf, "file.list", {"path": ".", "recursive": True}).json["said"]["paths"]
    assert listed == ["flow.yaml", "test-tools.yaml"]
