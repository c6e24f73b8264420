"""A webhook receiver on loopback, which answers as it is told and keeps what it gets."""

import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.servers import wait_until

TOKEN = "t0ken-in-the-path"


@dataclass
class Received:
    at: float
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """`answers` are statuses, or pairs of a status and headers, for the first requests. The rest get 204.

    No request is answered while `answering` is clear.
    """

    def __init__(self, *answers, tls=None):
        self.received = received = []
        self.answering = answering = threading.Event()
        answering.set()
        script = list(answers)

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                answer = script.pop(0) if script else 204
                headers = {name.lower(): value for name, value in self.headers.items()}
                received.append(Received(time.time(), self.path, headers, body))
                answering.wait()
                status, extra = answer if isinstance(answer, tuple) else (answer, {})
                self.send_response(status)
                for name, value in extra.items():
                    self.send_header(name, value)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # senders hang up on purpose
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}/hooks/{TOKEN}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def wait_for(self, count):
        wait_until(lambda: len(self.received) >= count)
        return self.received

    @property
    def types(self):
        return [request.json["type"] for request in self.received]
