"""For tests of the `http` backend: a one-tool workflow, and an API behind OAuth2."""

import base64
import json
import secrets
import threading
from urllib.parse import parse_qsl, unquote_plus

from servers import Response


def request(wf, http, args=None, *flags, risk="read", tool="", step="", top="", **options):
    """Runs one call of a tool `t`. `http`, `tool` and `step` are YAML in flow style, in which API
    is the address in `wf.env`. The result is the --json report."""
    return wf.flow(
        f"env: [API]\n{top}\n"
        f"tools: [{{name: t, risk: {risk}, http: {{{http}}}, {tool}}}]\n"
        f"steps: [{{id: s, tool: t, with: {json.dumps(args or {})}, {step}}}]\n"
        'outputs: {it: "${{ steps.s.output }}"}\n'.replace("API/", "${{ env.API }}/"),
        "--json",
        "--allow=t",
        *flags,
        **options,
    )


def output(*args, **options):
    return request(*args, **options).json["outputs"]["it"]


def failure(*args, **options):
    return request(*args, code=1, **options).json["error"]


def refusal(*args, **options):
    """What the compiler says."""
    result = request(*args, code=2, **options)
    return result.stdout + result.stderr


def form_of(sent):
    assert sent.headers["content-type"] == "application/x-www-form-urlencoded"
    return parse_qsl(sent.body.decode(), keep_blank_values=True, strict_parsing=True)


class OAuthApi:
    """Makes a RecordingServer give tokens at /token, as RFC 6749 has it, and answer the rest with
    `serve` only to a token that is live. A token is good for `uses` requests."""

    def __init__(self, server, serve, client=("shop", "s3cret: &+/ 0192837465"), uses=10**9):
        self.server, self.serve, self.client, self.uses = server, serve, client, uses
        self.wants = "basic"  # or "body"
        self.reply = {"token_type": "bearer", "expires_in": 3600}
        self.refresh_token = None  # if set, it is the only grant, and is replaced at each use
        self.tokens, self.refused = {}, 0
        self.lock = threading.Lock()
        server.respond = self.respond

    def give_token(self, sent):
        form = dict(form_of(sent))
        header = sent.headers.get("authorization", "").removeprefix("Basic ")
        basic = tuple(map(unquote_plus, base64.b64decode(header).decode().split(":")))
        if header and "client_secret" in form:
            return Response({"error": "invalid_request"}, 400)
        given = (
            basic if self.wants == "basic" else (form.get("client_id"), form.get("client_secret"))
        )
        if given != self.client:
            return Response({"error": "invalid_client", "error_description": "who?"}, 401)
        grant = "refresh_token" if self.refresh_token else "client_credentials"
        if (form["grant_type"], form.get("refresh_token")) != (grant, self.refresh_token):
            return Response({"error": "invalid_grant"}, 400)
        token = "at-" + secrets.token_hex(16)
        self.tokens[token] = self.uses
        self.refresh_token = self.refresh_token and "rt-" + secrets.token_hex(16)
        return {"access_token": token, "refresh_token": self.refresh_token, **self.reply}

    def respond(self, sent):
        with self.lock:
            if sent.path == "/token":
                return self.give_token(sent)
            token = sent.headers.get("authorization", "").removeprefix("Bearer ")
            if not self.tokens.get(token):
                self.refused += 1
                return Response({"error": "invalid_token"}, 401)
            self.tokens[token] -= 1
        return self.serve(sent)


def stored_bytes(wf):
    return b"".join(path.read_bytes() for path in (wf.dir / ".wfrun").rglob("*") if path.is_file())
