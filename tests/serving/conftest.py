import socket
import threading
from contextlib import ExitStack, contextmanager

import pytest

uvicorn = pytest.importorskip("uvicorn", reason="the `serve` extra is not installed")


@contextmanager
def _served(nlp, most_bytes=100_000, most_waiting=64):
    from spacy_mlparse.serving.app import make_app

    app = make_app(nlp, most_bytes=most_bytes, most_waiting=most_waiting)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve(monkeypatch):
    """Serves a pipeline on loopback, and gives its address."""
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    with ExitStack() as stack:
        yield lambda nlp, **limits: stack.enter_context(_served(nlp, **limits))
