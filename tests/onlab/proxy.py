"""A proxy on loopback between a run and the lab's real API server. It counts requests, and may spoil them."""

import asyncio
import base64
import json
import os
import re
import ssl
import tempfile
import threading
from collections import Counter
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import yaml

UNANSWERED = "unanswered"  # The request never arrives.
ANSWER_LOST = "answer lost"  # It takes effect, and the client does not hear of that.
CUT = "cut"  # The connection breaks a moment into the answer.


class Proxy:
    """`spoil` gets a request's first line and body. It returns None, one of the above or an HTTP status."""

    def __init__(self, spoil):
        self.requests = []
        self.spoiled = Counter()
        self._spoil = spoil
        config = yaml.safe_load(Path(os.environ["KUBECONFIG"]).read_text())
        self._server = urlsplit(config["clusters"][0]["cluster"]["server"])
        self._tls = _tls(config["clusters"][0]["cluster"], config["users"][0]["user"])

    async def serve(self, reader, writer):
        with closing(writer), suppress(OSError, asyncio.IncompleteReadError):
            head = await reader.readuntil(b"\r\n\r\n")
            length = re.search(rb"(?i)content-length: (\d+)", head)
            body = await reader.readexactly(int(length[1]) if length else 0)
            self.requests.append(line := head.decode().partition("\r\n")[0])
            if fault := self._spoil(line, body.decode()):
                self.spoiled[fault] += 1
            if isinstance(fault, int):
                status = json.dumps({"kind": "Status", "code": fault, "message": "spoiled by the proxy"})
                writer.write(f"HTTP/1.0 {fault} Spoiled\r\nContent-Length: {len(status)}\r\n\r\n{status}".encode())
            elif fault != UNANSWERED:
                await self._forward(head, body, reader, writer, fault)

    async def _forward(self, head, body, reader, writer, fault):
        answers, upstream = await asyncio.open_connection(self._server.hostname, self._server.port, ssl=self._tls)
        with closing(upstream):
            one_request = b"" if b"websocket" in head else b"Connection: close\r\n"
            upstream.write(head[:-2] + one_request + b"\r\n" + body)
            if fault == ANSWER_LOST:
                await answers.read(1)
                return
            copies = [asyncio.create_task(_copy(*ends)) for ends in ((answers, writer), (reader, upstream))]
            await asyncio.wait(copies, timeout=1 if fault == CUT else None, return_when=asyncio.FIRST_COMPLETED)
            for copy in copies:
                copy.cancel()


async def _copy(reader, writer):
    with suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()


def _tls(cluster, user):
    context = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
    with tempfile.NamedTemporaryFile(buffering=0) as identity:
        identity.write(base64.b64decode(user["client-certificate-data"]) + base64.b64decode(user["client-key-data"]))
        context.load_cert_chain(identity.name)
    return context


@contextmanager
def proxied(spoil=lambda line, body: None):
    """Yields the proxy. Its `env` leads a run through it."""
    proxy, loop = Proxy(spoil), asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(proxy.serve, "127.0.0.1", 0))
    proxy.env = os.environ | {"MASTER": f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"}
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield proxy
    finally:
        loop.call_soon_threadsafe(server.close)
