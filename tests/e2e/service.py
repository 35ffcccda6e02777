"""A running `wfrun serve`, and clients of it."""

import http.client
import json
import re
import signal
import textwrap
from dataclasses import dataclass
from pathlib import Path

from driver import TIMEOUT, wait_until

# The tools of these work in the tenant's folder; see `Service.ledger`.
NOTE = """
    description: Write one line.
    inputs:
      line: {type: string, maxLength: 80}
    steps:
      - {id: note, tool: ledger, with: {line: "${{ inputs.line }}"}}
    outputs: {said: "${{ steps.note.output }}"}
"""
LOOK = NOTE.replace("tool: ledger", "tool: ledger.read")


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def text(self):
        return self.body.decode()

    @property
    def message(self):
        return self.json["error"]["message"]


class Client:
    """Each request checks its status, unless `status` is None."""

    def __init__(self, service, token):
        self.service, self.token = service, token

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.service.port, timeout=TIMEOUT)

    def open(self, method, path, body=None, headers=()):
        """Returns the response unread."""
        sent = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        if isinstance(body, dict | list):
            body = json.dumps(body).encode()
        connection = self.connect()
        try:
            connection.request(method, path, body, {"Connection": "close", **sent, **dict(headers)})
            return connection.getresponse()
        except BaseException:
            connection.close()
            raise

    def request(self, method, path, body=None, status=200, headers=()):
        with self.open(method, path, body, headers) as response:
            reply = Reply(response.status, response.headers, response.read())
        assert status in (None, reply.status), f"{method} {path}: {reply.status} {reply.body[:999]}"
        return reply

    def get(self, path, status=200, **options):
        return self.request("GET", path, status=status, **options)

    def post(self, path, body=None, status=202, **options):
        return self.request("POST", path, body, status, **options)

    def start(self, workflow, **inputs):
        return self.post("/v1/runs", {"workflow": workflow, "inputs": inputs}).json["run"]

    def report(self, run):
        return self.get(f"/v1/runs/{run}").json

    def settled(self, run, status="succeeded"):
        """Its report, once it is no longer running."""
        report = self.get(f"/v1/runs/{run}?wait={TIMEOUT - 5}").json
        assert report["status"] == status, report
        return report

    def waiting(self, workflow, **inputs):
        """Starts a run, and returns the first request that it waits for."""
        return self.settled(self.start(workflow, **inputs), "waiting")["pending"][0]

    def decide(self, request, decision, status=200, **fields):
        return self.post(f"/v1/requests/{request['id']}", {"decision": decision, **fields}, status)

    def pages(self, name, query=""):
        """All the items of /v1/runs or /v1/requests."""
        items, cursor = [], ""
        while cursor is not None:
            page = self.get(f"/v1/{name}?{query}&cursor={cursor}").json
            items, cursor = items + page[name], page["next"]
        return items

    def metric(self, name):
        return float(re.search(rf"^{re.escape(name)} (.*)$", self.get("/metrics").text, re.M)[1])


class Service:
    """Serves the folder `flows`, which holds `note` (a write) and `look` (a read)."""

    def __init__(self, wf):
        self.wf, self.port = wf, 0
        self.add("note", NOTE)
        self.add("look", LOOK)

    def add(self, name, text):
        self.wf.workflow(textwrap.dedent(text), f"flows/{name}.yaml")

    def start(self, *flags, **options):
        """Returns a client with each scope of the default tenant."""
        self.process = self.wf.start("serve", "flows", "--listen=127.0.0.1:0", *flags, **options)
        wait_until(lambda: "Sign in" in self.process.stderr or self.process.popen.poll())
        address = re.search(r"at (http://127\.0\.0\.1:(\d+))", self.process.stderr)
        assert address, self.process.stderr
        self.url, self.port = address[1], int(address[2])
        if link := re.search(r"http://\S+#token=(\w+)", self.process.stderr):
            self.link, self.owner = link[0], Client(self, link[1])
        return getattr(self, "owner", None)

    def stop(self):
        self.process.signal(signal.SIGTERM)
        self.process.wait()

    def client(self, tenant="default", scope="run,approve", *flags):
        token = self.wf("token", "create", "--tenant", tenant, "--scope", scope, *flags).stdout
        return Client(self, token.strip())

    @staticmethod
    def path(name, tenant="default"):
        """Of a file in a tenant's working folder, for the methods of `wf`."""
        return f".wfrun/tenants/{tenant}/{name}"

    def ledger(self, tenant="default"):
        return self.wf.lines(self.path("ledger.txt", tenant))

    def start_held(self, client, workflow, line):
        """Returns the run once its tool has written `line`, and is hanging."""
        self.wf.write(self.path(f"{line}.hold"))
        run = client.start(workflow, line=line)
        wait_until(lambda: line in self.ledger())
        return run

    def release(self, line):
        self.wf.remove(self.path(f"{line}.hold"))

    def usage(self):
        """Of the server's process: its memory in MB, its threads and its open files."""
        folder = Path(f"/proc/{self.process.pid}")
        fields = dict(re.findall(r"(\w+):\s+(\d+)", (folder / "status").read_text()))
        return {
            "mb": int(fields["VmRSS"]) / 1000,
            "peak_mb": int(fields["VmHWM"]) / 1000,
            "threads": int(fields["Threads"]),
            "files": len(list((folder / "fd").iterdir())),
        }
