"""A model provider on loopback, with OpenAI's embeddings protocol and Cohere's rerank protocol."""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOPICS = ("cat", "dog", "fish")
STALL = object()  # In `script`: accept the request and never answer.
HANG_UP = object()


def vector(text):
    """How often the text names each topic, and a constant so that it is never zero."""
    return [*(float(text.count(topic)) for topic in TOPICS), 0.1]


def relevance(text):
    """The provider's taste: longer is better."""
    return 1 - 1 / (1 + len(text))


class Provider:
    """Answers by the protocol, once `script` has run out of other answers: (status, headers, body)."""

    def __init__(self):
        self.requests = []  # (path, headers, body)
        self.script = deque()
        self._closing = threading.Event()
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                provider.requests.append((self.path, self.headers, body))
                answer = provider.script.popleft() if provider.script else (200, {}, _answer(body))
                if answer is STALL:
                    provider._closing.wait()
                elif answer is not HANG_UP:
                    self.reply(*answer)

            def reply(self, status, headers, body):
                content = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(content), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.embedder = f"topics,url={self.url}/v1/embeddings"
        self.reranker = f"lengths,url={self.url}/v2/rerank"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def bodies(self, path_ending=""):
        return [body for path, _, body in self.requests if path.endswith(path_ending)]


def _answer(body):
    """Neither list is in the order of the request: only `index` says what belongs where."""
    if "documents" in body:
        results = [
            {"index": at, "relevance_score": relevance(text)} for at, text in enumerate(body["documents"])
        ]
        return {"results": sorted(results, key=lambda result: -result["relevance_score"])[: body["top_n"]]}
    return {"data": [{"index": at, "embedding": vector(text)} for at, text in enumerate(body["input"])][::-1]}
