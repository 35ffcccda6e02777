"""`make install` into a staging folder, with its man page and its completion in real shells."""

import os
import re
import subprocess

import pytest
from driver import Terminal
from manual import links
from places import BUILD, ROOT

PREFIX = "/opt/my tools"

FLOW = """
inputs:
  team: {enum: [db, "web ops", "$(touch ran)"], description: "Who: gets it"}
  log: {type: string, format: path, optional: true}
  urgent: {type: boolean, default: false}
steps:
  - {id: note, tool: ledger, with: {line: a}}
"""


def make(target, stage):
    """With the programs as they are built already."""
    command = ["make", "-s", "-o", "all", target, f"BUILD={BUILD}", f"PREFIX={PREFIX}"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    subprocess.run([*command, f"DESTDIR={stage}"], cwd=ROOT, env=env, check=True, umask=0o077)
    return stage / PREFIX.lstrip("/")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return make("install", tmp_path_factory.mktemp("stage"))


def test_it_runs_through_a_link_and_uninstalls_only_its_own(wf):
    prefix = make("install", wf.outside)
    assert all(path.stat().st_mode & 0o004 for path in prefix.rglob("*"))
    (wf.outside / "link").symlink_to(prefix / "bin/wfrun")
    sales = prefix / "share/wfrun/examples/data/sales.csv"
    command = [wf.outside / "link", "sales-report", f"file={sales}", "--out", "out", "-q"]
    subprocess.run(command, cwd=wf.dir, env=wf.env, check=True)
    assert "<table" in next((wf.dir / "out").glob("*.html")).read_text()
    assert os.access(prefix / "share/wfrun/examples/file-ticket", os.X_OK)
    (prefix / "bin/other").touch()
    make("uninstall", wf.outside)
    assert [path.name for path in prefix.rglob("*") if not path.is_dir()] == ["other"]


def test_the_installed_manual_has_no_dead_link(installed):
    pages = list((installed / "share/doc/wfrun").rglob("*.md"))
    targets = {page.parent / link.partition("#")[0] for page in pages for link in links(page)}
    assert any(target.suffix == ".yaml" for target in targets)
    assert [target for target in targets if not target.exists()] == []


def test_the_man_page_has_each_verb_and_flag_of_the_help(wf, installed):
    groff = ["groff", "-man", "-ww", "-Tutf8", "-P-cbou", installed / "share/man/man1/wfrun.1"]
    page = subprocess.run(groff, capture_output=True, text=True, check=True)
    assert page.stderr == ""
    verbs = re.findall(r"^  ([a-z]+)  +[A-Z]", wf("--help").stdout, re.M)
    assert {"run", "resume", "help"} <= set(verbs)
    for verb in verbs:
        section = re.search(rf"^   wfrun {verb}\b.*?(?=^ {{0,3}}\S)", page.stdout, re.M | re.S)[0]
        own_help = wf("help", verb).stdout.partition("Global flags")[0]
        assert all(flag in section for flag in re.findall(r"--[a-z-]+", own_help)), verb


@pytest.fixture
def waiting(wf):
    wf.flow(FLOW, "team=db", code=3)


def test_candidates(wf, waiting):
    cases = {
        "resu": ["resume", ":yaml"],
        "sales-": ["sales-report", ":yaml"],
        "help rol": ["rollback"],
        "flow.yaml ": ["team=", "log=", "urgent="],
        "run --jobs 2 flow.yaml team=db --quiet ": ["log=", "urgent="],
        "flow.yaml urgent=": [":value", "true", "false"],
        "flow.yaml log=": [":value", ":files"],
        "flow.yaml --allow file.w": ["file.write"],
        "sales-report missing=me": [":value", "median", "mean"],
        "call log.an": ["log.analyze"],
        "call log.analyze buc": ["bucket="],
        "show ": ["r1"],
        "show r1 ": ["note"],
        "show r1 note ": [],
        "show --state elsewhere ": [],
        "show --tenant other ": [],
        "resume --from ": ["note"],
        "resume --e": ["--edited"],
        "resume --edited --e": [],
        "approve ": ["r1.1"],
        "resolve r1.1 ": ["done", "retry", "fail"],
        "memory s": ["search"],
        "memory search ": [],
        "runs --status w": ["waiting"],
        "runs --status=w": [":value", "waiting"],
        "graph flow.yaml --format ": ["text", "mermaid", "dot"],
        "token create --scope ": ["read", "run", "approve"],
        "token create --scope=run,a": [":value", "run,approve"],
        "token revoke ": ["t1"],
        "flow.yaml --deny de": ["destructive"],
        "flow.yaml --allow de": [],
        "do goal --tools rea": ["read", ":yaml"],
        "do goal --tools w": [":yaml"],
        "--state ": [":folders"],
        "runs --json=": [],
        "nonsense ": [],
        "missing.yaml ": [],
    }
    wf("token", "create")
    got = {}
    for line in cases:
        result = wf("__complete", *line.split(" "))
        assert result.stderr == ""
        got[line] = [row.split("\t")[0] for row in result.stdout.splitlines()]
    assert got == cases
    assert not wf.exists("elsewhere")


SHELLS = {
    "bash": (
        ["bash", "--norc", "-i"],
        '. /usr/share/bash-completion/bash_completion; export XDG_DATA_DIRS="$P/share"',
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        'fpath+=("$P/share/zsh/site-functions"); autoload compinit; compinit -uD; bindkey -e',
    ),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_in_a_real_shell(wf, waiting, installed, shell):
    cases = {
        "sales-r\tfi\tmy\t": ["sales-report", "file=my log.txt"],
        "flo\tte\tw\turg\tt\t": ["flow.yaml", "team=web ops", "urgent=true"],
        "flow.yaml team=\\$\t": ["flow.yaml", "team=$(touch ran)"],
        "token create --scope run,a\t": ["token", "create", "--scope", "run,approve"],
        "appr\t\t": ["approve", "r1.1"],
        "runs --statu\twai\t": ["runs", "--status", "waiting"],
        "runs --status=wai\t": ["runs", "--status=waiting"],
    }
    wf.write("my log.txt")
    argv, setup = SHELLS[shell]
    path = f"{installed}/bin:{wf.env['PATH']}"
    env = wf.env | {"P": str(installed), "PATH": path, "TERM": "xterm", "PS1": "ready> "}
    terminal = Terminal(argv, columns=300, env=env, cwd=wf.dir)
    wf.processes.append(terminal)
    terminal.reply("ready> ", setup + r"; words() { printf '%s\0' $'\n' " + '"$@" >>got; }')
    for keys in cases:
        terminal.expect("\n")
        terminal.reply("ready> ", f"wfrun {keys}\x01words ")
    terminal.expect("\n")
    terminal.reply("ready> ", "exit")
    terminal.wait()
    got = [line.split("\0")[1:-1] for line in wf.read("got").split("\n\0")[1:]]
    assert got == list(cases.values()), terminal.stderr
    assert not wf.exists("ran")
