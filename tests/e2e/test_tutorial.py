"""Follows docs/tutorial.md word for word, at a terminal.

Each line of an `sh` block is typed, a `yaml` block is saved under the name that leads up to it,
and each line of a `text` block must be among what the commands before it printed, in order.
"""

import os
import re
import shutil
from pathlib import Path

from driver import Terminal
from manual import blocks
from places import BUILD, ROOT


class Shell(Terminal):
    def __init__(self, env):
        env = env | {"PS1": "[$?] ready> ", "TERM": "dumb"}
        super().__init__(["sh", "-c", "exec bash --norc -i >&2"], columns=200, env=env, cwd=ROOT)
        self.expect("ready> ")

    def run(self, line):
        """Does what the line's comment says, and returns what it printed."""
        self.type(line + "\n")
        self.expect("\n")
        start = self.matched
        if answer := re.search(r"# answer (\w+)$", line):
            self.reply("[y]es", answer[1])
        self.expect("ready> ")
        printed = self.stderr[start : self.matched]
        code = re.search(r"# exits with (\d+)$", line)
        assert printed.endswith(f"[{code[1] if code else 0}] ready> "), f"{line}\n{printed}"
        return printed


def test_the_tutorial(wf):
    # The suite has set up and built everything, perhaps in another folder and with other flags.
    make = f"exec {shutil.which('make')} -o all -o build-packages BUILD='{BUILD}' \"$@\""
    shims = wf.write("shims/make", f"#!/bin/sh\n{make}\n", 0o755).parent
    shell = Shell(wf.env | {"PATH": f"{shims}:{wf.env['PATH']}"})
    wf.processes.append(shell)
    printed = ""
    for block in blocks(ROOT / "docs/tutorial.md"):
        if block.language == "sh":
            printed = "".join(shell.run(line) for line in block.text.splitlines())
        elif block.language == "yaml":
            name = re.search(r"Save\s+this\s+as\s+`(\S+)`:\s*$", block.lead)[1]
            Path(os.readlink(f"/proc/{shell.pid}/cwd"), name).write_text(block.text)
        else:
            assert block.language == "text"
            lines = map(re.escape, block.text.splitlines())
            assert re.search(".*?".join(lines), printed, re.S), f"line {block.line}:\n{printed}"
    assert str(wf.outside) in shell.run("command -v wfrun")
    assert "Refunded 1250 cents" in printed
