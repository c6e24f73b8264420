import asyncio
import base64
import logging
import socket
import ssl
import subprocess
import time
from email.utils import formatdate

import pytest
import standardwebhooks

from models.arrays import SECOND
from store.webhooks.registry import Options, Webhook
from tests.receiver import TOKEN, Receiver
from workers import sending
from workers.sending import Sender, retry_after

SECRET = "whsec_" + base64.b64encode(b"k" * 32).decode()
NAME = "receiver.test"


def send(url, allowed=("127.0.0.1", NAME), resolve=lambda _: ["127.0.0.1"]):
    webhook = Webhook("wh_1", "stream", url, SECRET, Options(), False, False, 0)
    return asyncio.run(Sender(allowed, resolve).send(webhook, "msg_1", b'{"a": 1}'))


def test_a_request_is_signed_and_goes_to_the_address_that_was_checked():
    asked = []
    with Receiver() as receiver:
        url = f"http://me:p%40ss@{NAME}:{receiver.port}/a%2Fb?c=d"
        outcome = send(url, resolve=lambda host: asked.append(host) or ["127.0.0.1"])
    (request,) = receiver.received
    assert (outcome.status, outcome.error, asked) == (204, None, [NAME])
    assert standardwebhooks.Webhook(SECRET).verify(request.body, request.headers) == {"a": 1}
    assert (request.path, request.headers["host"]) == ("/a%2Fb?c=d", f"{NAME}:{receiver.port}")
    assert request.headers["authorization"] == "Basic " + base64.b64encode(b"me:p@ss").decode()


def test_a_name_that_has_come_to_point_inwards_gets_no_request():
    with Receiver() as receiver:
        outcome = send(f"http://{NAME}:{receiver.port}/", allowed=[])
    assert f"--allow-webhook-host {NAME}" in outcome.error
    assert not receiver.received


def test_redirects_and_proxy_settings_are_not_followed(monkeypatch):
    with Receiver() as other, Receiver((307, {"location": other.url})) as receiver:
        monkeypatch.setenv("http_proxy", other.url)
        monkeypatch.setenv("no_proxy", "")
        outcome = send(receiver.url)
    assert (outcome.status, len(receiver.received), other.received) == (307, 1, [])
    assert "not followed" in outcome.error


def test_the_certificate_is_checked_against_the_name(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = (
        f"req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=x -addext subjectAltName=DNS:{NAME}"
    )
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Receiver(tls=tls) as receiver:
        assert "not trusted" in send(f"https://{NAME}:{receiver.port}/").error
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert "not trusted" in send(f"https://127.0.0.1:{receiver.port}/").error
        assert send(f"https://{NAME}:{receiver.port}/").status == 204
    assert len(receiver.received) == 1


def test_failures_are_explained_and_no_token_is_logged(caplog, monkeypatch):
    def unknown(_):
        raise socket.gaierror

    caplog.set_level(logging.DEBUG)
    with Receiver(500) as receiver, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        errors = [
            send(receiver.url).error,
            send(f"http://127.0.0.1:{deaf.getsockname()[1]}/{TOKEN}").error,
            send(f"http://{NAME}/{TOKEN}", resolve=unknown).error,
        ]
        receiver.answering.clear()
        monkeypatch.setattr(sending, "ATTEMPT_SECONDS", 0.2)
        errors.append(send(receiver.url).error)
    for error, words in zip(errors, ["answered 500", "No connection", "not found", "did not answer"], strict=True):
        assert words in error
    assert TOKEN not in caplog.text + "".join(errors)
    assert SECRET not in caplog.text


def test_retry_after_is_seconds_or_a_date():
    assert retry_after("120") == 120 * SECOND
    assert retry_after(formatdate(time.time() + 600, usegmt=True)) == pytest.approx(600 * SECOND, abs=30 * SECOND)
    nonsense = ["", "soon", "-5", "nan", "inf", formatdate(0), "Mon, 01 Jan 99999 00:00:00 GMT"]
    assert [retry_after(header) for header in nonsense] == [0] * len(nonsense)
