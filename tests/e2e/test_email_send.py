import asyncio
import email
import email.policy
import ssl
import subprocess
import threading

import pytest
from aiosmtpd.smtp import SMTP, AuthResult
from tool_calls import attempt, call, failure

NOTE = {"to": "ana@example.com", "subject": "Report", "body": "Hello"}


class MailServer:
    """A real SMTP server on a free port of the loopback."""

    def __init__(self):
        self.envelopes, self.options, self.hang_up, self.verdict = [], {}, None, "250 OK"
        self.loop = asyncio.new_event_loop()
        listening = self.loop.create_server(
            lambda: SMTP(self, hostname="test", loop=self.loop, **self.options), "127.0.0.1", 0
        )
        self.server = self.loop.run_until_complete(listening)
        self.port = self.server.sockets[0].getsockname()[1]
        self.thread = threading.Thread(target=self.loop.run_forever)
        self.thread.start()

    def close(self):
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.server.close()
        self.loop.close()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.hang_up == "before":
            server.transport.abort()
        if address.startswith("nobody@"):
            return "550 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.envelopes.append(envelope)
        if self.hang_up == "after":
            server.transport.abort()
        return self.verdict

    def message(self):
        (envelope,) = self.envelopes
        return email.message_from_bytes(envelope.content, policy=email.policy.default)


@pytest.fixture(autouse=True)
def smtp(wf):
    server = MailServer()
    wf.env |= {"SMTP_URL": f"smtp://127.0.0.1:{server.port}", "SMTP_FROM": "Bot <bot@example.com>"}
    yield server
    server.close()


def test_text_and_files_arrive_unchanged(wf, smtp):
    data = bytes(range(256)) * 500
    wf.write('报告 "1".bin', data)
    wf.write("sums.csv", "é,1\n")
    subject, body = "Résumé 周报 " * 12 + "=?x?=", "héllo\n.\n--=_part\nBcc: x@example.com\n"
    out = call(
        wf,
        "email.send",
        to=["Ruiz, Ana <ana@example.com>", "李雷 <li@example.com>"],
        cc="ANA@example.com",
        subject=subject,
        body=body,
        attachments=['报告 "1".bin', "sums.csv"],
    )
    message, envelope = smtp.message(), smtp.envelopes[0]
    assert envelope.mail_from == "bot@example.com"
    assert envelope.rcpt_tos == out["recipients"] == ["ana@example.com", "li@example.com"]
    assert [to.display_name for to in message["To"].addresses] == ["Ruiz, Ana", "李雷"]
    assert (message["Subject"], message["Message-ID"]) == (subject, out["message_id"])
    assert message.get_body().get_content() == body.replace("\n", "\r\n")
    files = [(part.get_filename(), part.get_content()) for part in message.iter_attachments()]
    assert files == [('报告 "1".bin', data), ("sums.csv", "é,1\n")]
    assert envelope.content.isascii() and not message.defects


def test_no_value_becomes_a_header_or_a_recipient(wf, smtp):
    for change, expected in (
        ({"subject": "Hi\r\nBcc: x@example.com"}, "line break"),
        ({"to": "ana@example.com\r\nRCPT TO:<x@example.com>"}, "not one e-mail address"),
        ({"to": "x@example.org, ana@example.com"}, "go in a list"),
        ({"cc": "ana@example.com <x@example.org>"}, "not one e-mail address"),
        ({"from": "A\nB <a@example.com>"}, "not one e-mail address"),
    ):
        assert expected in failure(wf, "email.send", **NOTE | change)
    assert smtp.envelopes == []


def test_a_refusal_is_a_plain_failure(wf, smtp):
    assert "refused a recipient: 550" in failure(wf, "email.send", cc="nobody@example.com", **NOTE)
    assert "no mail server" in failure(wf, "email.send", env={"SMTP_URL": None}, **NOTE)
    assert "SMTP_FROM" in failure(wf, "email.send", env={"SMTP_FROM": None}, **NOTE)
    smtp.hang_up = "before"
    assert "nothing was sent" in failure(wf, "email.send", **NOTE)
    assert smtp.envelopes == []
    smtp.hang_up, smtp.verdict = None, "554 looks like spam"
    assert "refused the message: 554" in failure(wf, "email.send", **NOTE)


def test_a_lost_answer_is_in_doubt_and_is_not_sent_again(wf, smtp):
    smtp.hang_up = "after"
    attempt(wf, "email.send", NOTE, 3)
    (request,) = wf.pending()
    assert request["kind"] == "in_doubt"
    wf("resume", code=3)
    assert len(smtp.envelopes) == 1


def test_tls_and_login(wf, smtp):
    wf.env |= {"SMTP_TLS": "required", "SMTP_USER": "bot", "SMTP_PASSWORD": "s3cret-word"}
    assert "offers no TLS" in failure(wf, "email.send", **NOTE)
    key, certificate = wf.outside / "key.pem", wf.outside / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = ["-keyout", key, "-out", certificate, "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request.split(), *files], check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)
    smtp.options = {
        "tls_context": context,
        "require_starttls": True,
        "auth_required": True,
        "authenticator": lambda *args: AuthResult(
            success=args[-1] == (b"bot", b"s3cret-word"), handled=False
        ),
    }
    assert "SMTP_CA_FILE" in failure(wf, "email.send", **NOTE)
    wf.env["SMTP_CA_FILE"] = certificate
    assert "SMTP_PASSWORD" in failure(wf, "email.send", env={"SMTP_PASSWORD": "wrong"}, **NOTE)
    call(wf, "email.send", **NOTE)
    assert smtp.message().get_content() == "Hello"


ODD = "<b>R&D</b> \"x\" 'y'"
SHOWN = "&lt;b&gt;R&amp;D&lt;/b&gt; &quot;x&quot; &#39;y&#39;"


def mail(wf, field, text, *args, **options):
    """Sends `text`, in which `d` is what a tool gave, and so untrusted."""
    flow = {
        "name": "mail",
        "allow": ["email.send"],
        "inputs": {"page": {"type": "string", "default": ""}},
        "define": {"d": "${{ steps.data.output }}", "cell": "${{ x => '<td>' + x + '</td>' }}"},
        "tools": [{"name": "data", "risk": "read", "returns": {}, "command": ["cat", "data.json"]}],
        "steps": [
            {"id": "data", "tool": "data"},
            {"tool": "email.send", "with": {"to": "a@example.com", "subject": "S", field: text}},
        ],
    }
    wf.write("data.json", {"text": ODD, "n": 2, "list": [ODD, 1], "url": "https://a.b/?c&d"})
    return wf(wf.write("mail.yaml", flow).name, *args, **options)


def forms(smtp):
    message = smtp.message()
    assert not message.defects
    return [message.get_body((k,)).get_content().replace("\r\n", "\n") for k in ("plain", "html")]


def test_markdown_goes_as_html_and_as_text(wf, smtp):
    text = (
        "# Late\n\n${{ d.text }} ![x](https://a.b/x.png) [run](https://a.b/r) [j](javascript:x)\n\n"
        "1. one\n2. two\n\n${{ table([{name: '*' + d.text + '*', n: 2}]) }}"
    )
    mail(wf, "markdown", text)
    plain, html = forms(smtp)
    assert smtp.message().get_content_type() == "multipart/alternative"
    assert plain == (
        f"Late\n\n{ODD} x run (https://a.b/r) j\n\n1. one\n2. two\n\nname | n\n*{ODD}* | 2\n"
    )
    assert "<h2>Late</h2>" in html and html.count("<td style=") == 2
    assert not any(mark in html for mark in ("<b>", "<em>", "<img", "javascript"))


def test_html_keeps_its_own_body_and_attachments(wf, smtp):
    wf.write("a.csv", "1\n")
    call(wf, "email.send", **NOTE, html="<p>Hi</p>", attachments=["a.csv"])
    assert forms(smtp) == ["Hello", "<p>Hi</p>"]
    assert [part.get_filename() for part in smtp.message().iter_attachments()] == ["a.csv"]


ESCAPED = {
    "<p title='${{ d.text }}'>${{ d.text }} ${{ d.n + 1 }}": f"<p title='{SHOWN}'>{SHOWN} 3",
    "${{ if(d.n > 1, '<i>' + d.text + '</i>', d.text) }}": f"<i>{SHOWN}</i>",
    "${{ d.none ?? '<hr>' }}${{ d.text ?? '<hr>' }}": f"<hr>{SHOWN}",
    "${{ join(map([d.text, 'a'], cell), '<br>') }}": f"<td>{SHOWN}</td><br><td>a</td>",
    "${{ join(d.list, '<br>') }}${{ join(['<hr>', d.text], d.text) }}": (
        f"{SHOWN}<br>1<hr>{SHOWN}{SHOWN}"
    ),
    "${{ lower('<I>') }}.": "&lt;i&gt;.",
    '<a href="${{ d.url }}" style="width:${{ d.n }}%">': (
        '<a href="https://a.b/?c&amp;d" style="width:2%">'
    ),
    '<a href="/${{ d.url }}/${{ url_encode(d.url) }}">': (
        '<a href="/{0}/{0}">'.format("https%3A%2F%2Fa.b%2F%3Fc%26d")
    ),
    "<p${{ if(d.n > 1, ' hidden', '') }}><style>a>b{}</style><!-- ' -->${{ d.n }}": (
        "<p hidden><style>a>b{}</style><!-- ' -->2"
    ),
}


def test_only_what_the_author_wrote_is_markup(wf, smtp):
    mail(wf, "html", "\n".join([*ESCAPED, "${{ table([{a: d.text}]) }}"]))
    plain, html = forms(smtp)
    assert html.splitlines()[: len(ESCAPED)] == list(ESCAPED.values())
    assert html.endswith(f">{SHOWN}</td></tr>\n</table>") and plain.endswith(f"a\n{ODD}\n")


@pytest.mark.parametrize(
    ("html", "code", "message"),
    [
        ("<p ${{ d.text }}>", 2, "would not read it as text"),
        ("<${{ d.text }}>", 2, "would not read it as text"),
        ("<p title=${{ d.text }}>", 2, "would not read it as text"),
        ('<p onclick="${{ d.text }}">', 2, "would not read it as text"),
        ("<style>${{ d.text }}</style>", 2, "would not read it as text"),
        ("${{ if(d.n > 1, '<p ', '') }}${{ d.text }}", 2, "may leave a tag or a quote open"),
        ('<a href="${{ d.text }}">', 1, "cannot start a link"),
        ('<p style="color:${{ d.text }}">', 1, "cannot stand in a style"),
        ("${{ d.n + d.n + '<br>' }}", 1, "must be a string, not an integer"),
        ("${{ d.text }}", 1, "an untrusted value cannot be HTML"),
        ("${{ replace('<i>x</i>', 'x', d.text) }}", 1, "an untrusted value cannot be HTML"),
    ],
)
def test_a_value_that_would_not_stay_text_is_refused(wf, smtp, html, code, message):
    assert message in mail(wf, "html", html, code=code).stderr
    assert smtp.envelopes == []


def test_a_trusted_page_is_sent_as_it_is(wf, smtp):
    mail(wf, "html", "${{ inputs.page }}", "page=<p>Gr&uuml;&szlig;e<br>1 < 2 &c</p>")
    assert forms(smtp) == ["Grüße\n1 < 2 &c\n", "<p>Gr&uuml;&szlig;e<br>1 < 2 &c</p>"]


def test_a_message_has_one_form_and_a_model_writes_no_html(wf):
    step = "steps: [{tool: email.send, with: {to: a@example.com, subject: S%s}]"
    for rest, message in (
        (", html: a, markdown: b}", "not both"),
        ("}, fill: [html]", "a model cannot write 'html'"),
        ("}", "needs the parameter 'body'"),
    ):
        assert message in wf("check", wf.workflow(step % rest), code=2).stderr


@pytest.mark.parametrize("form", ["html=<p>Hi</p>", "markdown=Hi"])
def test_a_call_needs_a_body_only_without_markup(wf, smtp, form):
    words = ["call", "email.send", "to=a@example.com", "subject=S", "--allow", "email.send"]
    assert "missing parameter 'body'" in wf(*words, code=2).stderr and smtp.envelopes == []
    wf(*words, form)
    assert forms(smtp)[0] == "Hi\n"
