"""Webhooks as the services send them. Each but GitHub's is signed by that service's own SDK."""

import base64
import hmac
import json
import time
import uuid
from datetime import UTC, datetime

SECRET = "whsec_" + base64.b64encode(b"shared with the sender alone").decode()


def text_of(body):
    return body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)


def github(body, secret=SECRET, event="issues"):
    digest = hmac.new(secret.encode(), text_of(body).encode(), "sha256").hexdigest()
    headers = {"X-GitHub-Event": event, "X-GitHub-Delivery": str(uuid.uuid4())}
    return headers | {"X-Hub-Signature-256": f"sha256={digest}"}


def stripe(body, secret=SECRET, age=0):
    from stripe import WebhookSignature

    moment = int(time.time()) - age
    signature = WebhookSignature._compute_signature(f"{moment}.{text_of(body)}", secret)
    header = f"t={moment},v1={signature}"
    assert WebhookSignature.verify_header(text_of(body), header, secret, tolerance=None)
    return {"Stripe-Signature": header}


def slack(body, secret=SECRET, age=0):
    from slack_sdk.signature import SignatureVerifier

    moment = str(int(time.time()) - age)
    signature = SignatureVerifier(secret).generate_signature(timestamp=moment, body=text_of(body))
    return {"X-Slack-Request-Timestamp": moment, "X-Slack-Signature": signature}


def standard(body, secret=SECRET, age=0):
    from standardwebhooks import Webhook

    moment, message = int(time.time()) - age, f"msg_{body['id']}"
    signature = Webhook(secret).sign(message, datetime.fromtimestamp(moment, UTC), text_of(body))
    return {"webhook-id": message, "webhook-timestamp": str(moment), "webhook-signature": signature}


def token(body, secret=SECRET):
    return {"Authorization": f"Bearer {secret}", "Idempotency-Key": body["id"]}


def deliver(client, hook, body, headers, status=202, type="application/json"):
    """`client` needs no token."""
    sent = body if isinstance(body, bytes) else text_of(body).encode()
    return client.post(f"/hooks/{hook}", sent, status, headers={"Content-Type": type, **headers})
