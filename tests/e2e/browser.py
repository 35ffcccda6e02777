"""Drives headless Chromium through its DevTools pipe, with real clicks and keys."""

import base64
import json
import os
import select
import signal
import subprocess

from driver import TIMEOUT, wait_until

# The last three keep the browser itself off the network.
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # which root and most containers cannot have
    "--no-first-run",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Browser:
    """One tab. `problems` holds its uncaught errors and breaches of its policy, and `requested`
    each URL that it asked for."""

    def __init__(self, profile):
        # Chromium reads commands from descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *FLAGS]
            + [f"--user-data-dir={profile}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        self.unread, self.last_id, self.session = b"", 0, None
        self.problems, self.requested = [], []

    def open_tab(self):
        target = self.send("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.attach(target)
        for domain in ("Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")
        self.resize(1280, 900)

    def close(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()

    def attach(self, target):
        return self.send("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]

    def _receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], TIMEOUT)[0], "Chromium hangs"
            chunk = self.process.stdout.read(1 << 20)
            assert chunk, "Chromium has ended; is the package chromium installed?"
            self.unread += chunk
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)

    def _note(self, method, params):
        if method == "Runtime.exceptionThrown":
            self.problems.append(params["exceptionDetails"])
        elif method == "Log.entryAdded" and params["entry"]["source"] == "security":
            self.problems.append(params["entry"]["text"])
        elif method == "Network.requestWillBeSent":
            self.requested.append(params["request"]["url"])

    def send(self, method, session=None, **params):
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": params}
        if self.session and not method.startswith("Target."):
            command["sessionId"] = session or self.session
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        while (message := self._receive()).get("id") != self.last_id:
            self._note(message.get("method"), message.get("params"))
        assert "error" not in message, (method, message)
        return message["result"]

    def evaluate(self, script):
        reply = self.send("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def visit(self, url):
        self.send("Page.navigate", url=url)

    def resize(self, width, height, scale=1):
        metrics = {"width": width, "height": height, "deviceScaleFactor": scale}
        self.send("Emulation.setDeviceMetricsOverride", mobile=width < 600, **metrics)

    def _with(self, selector, text, body):
        """Runs `body` on the first `element` that matches and holds `text`, once there is one. The
        page redraws itself, so finding and acting are one script."""
        script = f"""(() => {{
            const element = [...document.querySelectorAll({json.dumps(selector)})]
                .find((one) => one.textContent.includes({json.dumps(text)}));
            return element ? [(() => {{ {body} }})()] : [];
        }})()"""
        found = []
        try:
            wait_until(lambda: found.extend(self.evaluate(script)) or found, f"{selector} {text}")
        except AssertionError as fault:
            shown = self.evaluate("document.body.innerText")
            raise AssertionError(f"{fault}\n{self.problems}\n{shown}") from None
        return found[0]

    def see(self, selector, text=""):
        """Waits for such an element, and returns all of its text."""
        return self._with(selector, text, "return element.textContent")

    def click(self, selector, text=""):
        centre = """
            element.scrollIntoView({block: "center"});
            const box = element.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];
        """
        x, y = self._with(selector, text, centre)
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def type(self, selector, text):
        self._with(selector, "", "element.select()")
        self.send("Input.insertText", text=text)

    def choose(self, selector, label):
        pick = 'element.selected = true; element.parentElement.dispatchEvent(new Event("change"))'
        self._with(f"{selector} option", label, pick)

    def texts(self, selector):
        elements = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{elements}.map((one) => one.textContent)")

    def upload(self, path):
        self.see("input[type=file]")
        picker = self.send("Runtime.evaluate", expression="document.querySelector('[type=file]')")
        self.send("DOM.setFileInputFiles", files=[str(path)], objectId=picker["result"]["objectId"])

    def frames(self):
        """The markup of each frame, as the browser has it."""
        targets = self.send("Target.getTargets")["targetInfos"]
        return [self._markup(self.attach(t["targetId"])) for t in targets if t["type"] == "iframe"]

    def _markup(self, session):
        script = "document.documentElement?.outerHTML ?? ''"
        return self.send("Runtime.evaluate", session, expression=script)["result"].get("value", "")

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))
