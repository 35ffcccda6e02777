"""Runs wfrun in a folder of its own, and watches what it does."""

import fcntl
import json
import os
import re
import select
import signal
import struct
import subprocess
import sys
import tempfile
import termios
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

from places import BUILD

TIMEOUT = 60

# Each of the first three appends its `line` to ledger.txt and its idempotency key to keys.txt, and
# prints the line. It then waits while the file LINE.hold exists, and fails if LINE.fail does.
TEST_TOOLS = """
- name: ledger
  description: An effect that must not be repeated.
  risk: write
  params: &params
    line: {type: string}
  shell: &script |
    printf '%s\\n' "$WFRUN_IDEMPOTENCY_KEY" >> keys.txt
    printf '%s\\n' "$PARAM_line" >> ledger.txt
    while [ -e "$PARAM_line.hold" ]; do sleep 0.02; done
    if [ -e "$PARAM_line.fail" ]; then echo "told to fail" >&2; exit 1; fi
    printf '%s\\n' "$PARAM_line"
- name: ledger.put
  description: An effect that is safe to repeat.
  risk: write
  idempotent: true
  params: *params
  shell: *script
- name: ledger.read
  description: A read, which needs no approval.
  risk: read
  params: *params
  shell: *script
- name: echo
  description: Gives its arguments back.
  risk: read
  params:
    value: {}
  returns: {type: object}
  command: [cat]
"""


def wait_until(condition, what="the condition"):
    """Polls until `condition()` is true, and returns its value."""
    deadline = time.monotonic() + TIMEOUT
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return value


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def check_sanitizers(stderr):
    assert not re.search(r"(ERROR|WARNING): \w+Sanitizer|:\d+: runtime error: ", stderr), stderr


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def steps(self):
        """Of a --json report: each step by its id."""
        return {step["id"]: step for step in self.json["steps"]}

    @property
    def statuses(self):
        return {name: step["status"] for name, step in self.steps.items()}


class Process:
    """A wfrun in the background. Its output goes to files, so it never blocks on a pipe."""

    def __init__(self, argv, stdin=None, **options):
        self.files = [tempfile.TemporaryFile() for _ in range(3)]
        self.files[0].write(stdin.encode() if isinstance(stdin, str) else stdin or b"")
        self.files[0].seek(0)
        streams = dict(zip(("stdin", "stdout", "stderr"), self.files, strict=True))
        self.popen = subprocess.Popen(argv, start_new_session=True, **{**streams, **options})
        self.pid = self.popen.pid

    def _read(self, index):
        fd = self.files[index].fileno()
        return os.pread(fd, os.fstat(fd).st_size, 0).decode(errors="replace")

    @property
    def stdout(self):
        return self._read(1)

    @property
    def stderr(self):
        return self._read(2)

    def signal(self, number):
        self.popen.send_signal(number)

    def kill(self):
        """kill -9, of the engine alone."""
        self.popen.kill()
        self.popen.wait()

    def wait(self, code=0, timeout=TIMEOUT):
        """Waits for the end, and checks the exit code unless `code` is None."""
        pidfd = os.pidfd_open(self.pid) if self.popen.poll() is None else None
        if pidfd is not None:
            ended = select.select([pidfd], [], [], timeout)[0]
            os.close(pidfd)
            assert ended, f"{self.popen.args} did not end:\n{self.stderr}"
        result = Result(self.popen.wait(), self.stdout, self.stderr)
        check_sanitizers(result.stderr)
        assert code in (None, result.code), (
            f"{self.popen.args[1:]} exited with {result.code}, not {code}:\n"
            f"{result.stderr[-4000:]}{result.stdout[-4000:]}"
        )
        return result

    def close(self):
        self.kill()
        stderr = self.stderr
        for file in self.files:
            file.close()
        check_sanitizers(stderr)


class Terminal(Process):
    """A wfrun whose stdin and stderr are a terminal. `stderr` is all that the terminal was sent."""

    def __init__(self, argv, columns=100, typed_ahead="", **options):
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
        self.received, self.matched = b"", 0
        self.type(typed_ahead)
        self.files = [tempfile.TemporaryFile() for _ in range(2)]
        self.popen = subprocess.Popen(
            ["setsid", "--ctty", *argv], stdin=slave, stdout=self.files[1], stderr=slave, **options
        )
        self.pid = self.popen.pid
        os.close(slave)

    @property
    def stderr(self):
        while select.select([self.master], [], [], 0)[0]:
            try:
                self.received += os.read(self.master, 65536)
            except OSError:  # the other end is closed
                break
        return self.received.decode(errors="replace").replace("\r\n", "\n")

    def type(self, text):
        os.write(self.master, text.encode())

    def expect(self, text):
        """Waits for `text` to appear after what was last expected."""
        deadline = time.monotonic() + TIMEOUT
        while True:
            ended = self.popen.poll() is not None
            if (at := self.stderr.find(text, self.matched)) >= 0:
                self.matched = at + len(text)
                return
            assert not ended and time.monotonic() < deadline, f"no {text!r} in:\n{self.stderr}"
            time.sleep(0.01)

    def reply(self, question, answer):
        self.expect(question)
        self.type(answer + "\n")

    def wait(self, code=0, timeout=TIMEOUT):
        wait_until(lambda: self.stderr is not None and self.popen.poll() is not None, "the end")
        return super().wait(code, timeout)

    def close(self):
        super().close()
        os.close(self.master)


class Wfrun:
    """`wf("runs", "--json")` runs a command to its end, and checks its exit code: 0 unless `code`
    says otherwise (None takes any). Other keywords: `env` (added; a None value unsets), `stdin`,
    `cwd`, `prefix` (a wrapping command), and those of Popen."""

    wait_until = staticmethod(wait_until)

    def __init__(self, root):
        self.dir = root / "work"
        self.outside = root / "outside"  # a folder that is not under the working one
        self.dir.mkdir()
        self.outside.mkdir()
        path = f"{os.environ['PATH']}:{Path(sys.executable).parent}"  # for the MCP servers
        self.env = {"PATH": path, "HOME": str(self.outside), "LANG": "C.UTF-8"}
        self.env |= {name: value for name, value in os.environ.items() if "SAN_OPTIONS" in name}
        self.program = BUILD / "wfrun"
        self.processes = []

    def _spawn(self, kind, args, env=None, cwd=None, prefix=(), **options):
        env = {name: str(v) for name, v in {**self.env, **(env or {})}.items() if v is not None}
        argv = [*prefix, self.program, *args]
        argv = [arg if isinstance(arg, bytes) else str(arg) for arg in argv]
        self.processes.append(kind(argv, env=env, cwd=cwd or self.dir, **options))
        return self.processes[-1]

    def start(self, *args, kind=Process, **options):
        return self._spawn(kind, args, **options)

    def terminal(self, *args, **options):
        return self._spawn(Terminal, args, **options)

    def __call__(self, *args, code=0, timeout=TIMEOUT, **options):
        process = self.start(*args, **options)
        result = process.wait(code, timeout)
        self.processes.remove(process)
        process.close()
        return result

    def write(self, name, content="", mode=None):
        """Writes bytes, dedented text, or anything else as JSON. Returns the path."""
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        if isinstance(content, str):
            content = textwrap.dedent(content).removeprefix("\n").encode()
        path.write_bytes(content)
        if mode:
            path.chmod(mode)
        return path

    def read(self, name):
        return (self.dir / name).read_text()

    def remove(self, name):
        (self.dir / name).unlink()

    def exists(self, name):
        return (self.dir / name).exists()

    def edit(self, name, old, new):
        text = self.read(name)
        assert old in text
        (self.dir / name).write_text(text.replace(old, new))

    def lines(self, name):
        return self.read(name).splitlines() if self.exists(name) else []

    def workflow(self, text, name="flow.yaml"):
        """Writes a workflow and returns its file name. Unless it has its own, it gets a `name`,
        and an `import` of TEST_TOOLS."""
        text = textwrap.dedent(text).strip("\n") + "\n"
        if not re.search(r"^name:", text, re.M):
            text += f"name: {Path(name).stem}\n"
        if not re.search(r"^import:", text, re.M):
            self.write(Path(name).with_name("test-tools.yaml"), TEST_TOOLS)
            text += "import: [test-tools.yaml]\n"
        self.write(name, text)
        return name

    def flow(self, text, *args, **options):
        """Writes flow.yaml and runs it."""
        return self(self.workflow(text), *args, **options)

    @property
    def ledger(self):
        return self.lines("ledger.txt")

    def start_held(self, line, *args, **options):
        """Starts wfrun, and returns once a ledger tool has written `line` and is hanging."""
        self.write(f"{line}.hold")
        count = self.ledger.count(line)
        process = self.start(*args, **options)
        wait_until(lambda: self.ledger.count(line) > count or process.popen.poll() is not None)
        assert self.ledger.count(line) > count, process.stderr
        return process

    def crash_at(self, line, *args, **options):
        """kill -9 after a ledger tool wrote `line`, and before its result is stored."""
        self.start_held(line, *args, **options).signal(signal.SIGKILL)
        self.processes[-1].wait(-signal.SIGKILL)
        self.remove(f"{line}.hold")

    def show(self, run="r1", *args):
        return self("show", run, "--json", *args).json

    def pending(self, *args):
        return self("pending", "--json", *args).json

    def events(self, run="r1"):
        return [json.loads(line) for line in self("logs", run, "--json").stdout.splitlines()]

    def close(self):
        for process in self.processes:
            process.kill()
        for process in self.processes:
            process.close()
