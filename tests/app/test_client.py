"""The client against answers that a healthy service seldom gives."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from app.cli.client import Client
from app.cli.failure import Failure, printable

PROBLEM = "application/problem+json"


@pytest.fixture
def scripted():
    """A server's address, the answers that it is to give, and the requests that it got."""
    answers, requests = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append((self.headers["Authorization"], self.rfile.read(int(self.headers["Content-Length"]))))
            status, media_type, body = answers.pop(0)
            self.send_response(status)
            self.send_header("Content-Type", media_type)
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"127.0.0.1:{server.server_port}", answers, requests
        server.shutdown()


def test_a_busy_service_is_sent_the_same_batch_again(scripted):
    url, answers, requests = scripted
    answers += [(429, PROBLEM, b"{}"), (503, PROBLEM, b"{}"), (202, "application/json", b'{"accepted": 1}')]
    with Client(url, "secret\n", "s") as client:
        assert client.post_documents(b"batch") == {"accepted": 1}
    assert requests == [("Bearer secret", b"batch")] * 3


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((401, PROBLEM, b'{"detail": "No key."}'), "No key. Give a key with --key"),
        ((200, "text/html", b"<p>"), "does not answer as Topictide"),
        ((502, "text/html", b"<p>"), "answered 502"),
    ],
)
def test_other_answers_fail_at_once(scripted, answer, message):
    url, answers, _ = scripted
    answers.append(answer)
    with Client(url, None, "s") as client, pytest.raises(Failure, match=message):
        client.post("/flush")


def test_a_missing_service_is_named_without_its_password():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        with Client(f"http://me:secret@{address}", None, "s") as client, pytest.raises(Failure) as caught:
            client.get()
    assert f"No answer from http://{address} " in str(caught.value)


def test_text_cannot_steer_the_terminal():
    assert printable("a\x1b[2J\r\nb\x9b") == "a [2J b "
