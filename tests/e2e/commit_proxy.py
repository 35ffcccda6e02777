"""Stands between wfrun and a real PostgreSQL, and lets a test decide what becomes of a COMMIT."""

import select
import shutil
import socket
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

COMMIT = b"Q\0\0\0\x0bCOMMIT\0"
NAMING = b"pg_current_xact_id"


class Link:
    """One connection, whose client has just sent `message`."""

    def __init__(self, client, server, message):
        self.client, self.server, self.message = client, server, message

    def deliver(self):
        """Passes it on, and returns the answer, which the client does not get."""
        self.server.sendall(self.message)
        return self.server.recv(65536)


class CommitProxy:
    """`intercept(action)` calls `action(link)` for the next COMMIT, and then closes the link."""

    def __init__(self, database):
        self.target = str(database.server.socket)
        self.folder = Path(tempfile.mkdtemp(prefix="wfrun-proxy-"))
        self.url = database.url_through(self.folder)
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(self.folder / ".s.PGSQL.5432"))
        self.listener.listen()
        self.waiting = []
        threading.Thread(target=self._accept, daemon=True).start()

    def intercept(self, action, at=COMMIT):
        """Returns an event that is set once the action has ended."""
        done = threading.Event()
        self.waiting.append((at, action, done))
        return done

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        shutil.rmtree(self.folder)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                threading.Thread(target=self._relay, args=[client], daemon=True).start()

    def _relay(self, client):
        with suppress(OSError), client, socket.socket(socket.AF_UNIX) as server:
            server.connect(self.target)
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                if source is client and self.waiting and self.waiting[0][0] in data:
                    _, action, done = self.waiting.pop(0)
                    action(Link(client, server, data))
                    done.set()
                    return
                (server if source is client else client).sendall(data)
