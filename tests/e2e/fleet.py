"""A real Temporal server on loopback, an S3 server, a TLS front, and workers."""

import os
import select
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

from driver import wait_until
from servers import tls_context

TOOLS = Path(os.environ.get("WFRUN_CLUSTER_TOOLS", ""))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Temporal:
    """Its data is in `folder`, and so outlasts a restart."""

    def __init__(self, folder, standalone=True):
        self.folder, self.standalone = folder, standalone
        self.port = None
        self.start()

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    def start(self):
        """It takes several ports that are free just then, so a start can lose a race."""
        is_first = self.port is None
        for _ in range(5):
            self.port = free_port() if is_first else self.port
            if self._try_to_start():
                return
        raise AssertionError((self.folder / "temporal.log").read_text()[-4000:])

    def _try_to_start(self):
        flag = f"activity.enableStandalone={str(self.standalone).lower()}"
        argv = [TOOLS / "temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1"]
        argv += ["--port", str(self.port), "--db-filename", self.folder / "temporal.db"]
        argv += ["--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=OFF"]
        argv += ["--dynamic-config-value", flag]
        env = {"HOME": str(self.folder), "TEMPORAL_VERSION_CHECK_DISABLED": "1"}
        log = self.folder / "temporal.log"
        with log.open("w") as output:
            self.process = subprocess.Popen(argv, env=env, stdout=output, stderr=output)
        wait_until(lambda: f":{self.port}" in log.read_text() or self.process.poll() is not None)
        return self.process.poll() is None and is_open(self.port)

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def bucket(folder):
    """The environment for a store in a bucket, whose server checks each signature."""
    (folder / "bucket").mkdir(parents=True, exist_ok=True)
    port = free_port()
    argv = [TOOLS / "rclone", "serve", "s3", folder, "--addr", f"127.0.0.1:{port}", "--quiet"]
    process = subprocess.Popen(
        [*argv, "--auth-key", "key-id,s3-secret-key"], env={"HOME": str(folder)}
    )
    try:
        wait_until(lambda: is_open(port), "the S3 server")
        yield {
            "WFRUN_STORE": "s3://bucket/some/prefix",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ACCESS_KEY_ID": "key-id",
            "AWS_SECRET_ACCESS_KEY": "s3-secret-key",
        }
    finally:
        process.kill()
        process.wait()


def _relay(context, client, port):
    with (
        suppress(OSError),
        context.wrap_socket(client, server_side=True) as near,
        socket.create_connection(("127.0.0.1", port)) as far,
    ):
        while True:
            for source in select.select([near, far], [], [])[0]:
                if not (data := source.recv(1 << 16)):
                    return
                (far if source is near else near).sendall(data)


@contextmanager
def tls_front(folder, port):
    """The environment for reaching `port` through TLS, with a client certificate."""
    cert, key = folder / "cert.pem", folder / "key.pem"
    context = tls_context(folder)
    context.verify_mode = ssl.CERT_REQUIRED
    context.set_alpn_protocols(["h2"])

    def accept(listener):
        with suppress(OSError):
            while True:
                arguments = (context, listener.accept()[0], port)
                threading.Thread(target=_relay, args=arguments, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, args=(listener,), daemon=True).start()
        yield {
            "TEMPORAL_ADDRESS": f"127.0.0.1:{listener.getsockname()[1]}",
            "TEMPORAL_TLS_SERVER_CA_CERT_PATH": cert,
            "TEMPORAL_TLS_CLIENT_CERT_PATH": cert,
            "TEMPORAL_TLS_CLIENT_KEY_PATH": key,
        }


class Fleet:
    """Workers of a queue that is this test's alone. `flow` puts its name in place of QUEUE."""

    def __init__(self, wf, server):
        self.wf, self.queue = wf, f"q{os.urandom(6).hex()}"
        self.store = wf.outside / "store"
        self.store.mkdir()
        wf.env |= {"TEMPORAL_ADDRESS": server.address, "WFRUN_STORE": str(self.store)}

    def flow(self, text):
        return self.wf.workflow(text.replace("QUEUE", self.queue))

    def worker(self, jobs=4, imports=None, **options):
        """By default it shares the run's folder, so that the ledger is one file."""
        imports = imports or self.wf.dir / "flow.yaml"
        flags = ["--queue", self.queue, "--import", imports, "--jobs", jobs]
        process = self.wf.start("worker", *flags, **options)
        wait_until(lambda: "Working" in process.stderr or process.popen.poll() is not None)
        assert "Working" in process.stderr, process.stderr
        return process
