"""An OpenAI-compatible server on loopback, for tests that go through the real clients."""

import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Response:
    """`body` is bytes, or anything that JSON can hold. One that drips sends a space now and then, and never ends."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    drip: bool = False


def completion(content, *, finish=None, usage=(10, 5), tool_calls=None, refusal=None, **fields):
    """`usage` is (input, output) tokens, a whole usage object, or None. `fields` join the top level of the body."""
    text = json.dumps(content) if isinstance(content, dict) else content
    message = {"role": "assistant", "content": text, "tool_calls": tool_calls, "refusal": refusal}
    choice = {"index": 0, "message": message, "finish_reason": finish or ("tool_calls" if tool_calls else "stop")}
    if isinstance(usage, tuple):
        usage = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "mock"}
    return Response(head | {"choices": [choice], "usage": usage} | fields)


def tool_call(name, arguments, id=None):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {
        "id": f"call_{name}" if id is None else id,
        "type": "function",
        "function": {"name": name, "arguments": text},
    }


def failure(status, message="something went wrong", *, code=None, retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Response({"error": {"message": message, "code": code}}, status, headers)


class Provider:
    """Answers with `steps` in order, then with `respond(body)`. A step is a Response, or a completion's content."""

    def __init__(self, *steps, respond=None):
        self.requests = []
        self.headers = []
        self.paths = []
        self.closing = threading.Event()
        self._steps = deque(steps)
        self._respond = respond or (lambda body: failure(418, "the test expected no further request"))
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, body, headers, path):
        with self._lock:
            self.requests.append(body)
            self.headers.append(headers)
            self.paths.append(path)
            step = self._steps.popleft() if self._steps else self._respond
        reply = step(body) if callable(step) else step
        return reply if isinstance(reply, Response) else completion(reply)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # a client that reaches its deadline hangs up
            super().handle()

    def do_POST(self):
        provider = self.server.provider
        content = self.rfile.read(int(self.headers["Content-Length"]))
        if provider.closing.is_set():  # a connection that was kept alive must not outlive the server
            self.close_connection = True
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = provider.answer(json.loads(content), headers, self.path)
        payload = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        length = 10**9 if response.drip else len(payload)
        self.send_response(response.status)
        for name, value in ({"Content-Type": "application/json", "Content-Length": length} | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)
        while response.drip and not provider.closing.wait(0.02):
            self.wfile.write(b" ")

    def log_message(self, *_):
        pass
