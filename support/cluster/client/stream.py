"""The Kubernetes client's exec stream, over a WebSocket that we have opened."""

from io import BytesIO

from kubernetes.stream.ws_client import CLOSE_CHANNEL, V4_CHANNEL_PROTOCOL, V5_CHANNEL_PROTOCOL, WSClient
from websocket import ABNF, WebSocket, WebSocketTimeoutException

PROTOCOLS = [V5_CHANNEL_PROTOCOL, V4_CHANNEL_PROTOCOL]
SHORTEST_WAIT = 0.001  # A timeout of 0 would make the socket non-blocking.


class Stream(WSClient):
    """A WSClient on a socket that is already open.

    WSClient itself opens its own socket, which supports neither impersonation nor most proxies.
    """

    def __init__(self, opened: WebSocket) -> None:
        self.sock = opened
        self.subprotocol = opened.getsubprotocol()
        self.binary = True
        self.newline = b"\n"
        self._all = BytesIO()
        self._channels: dict[int, bytes] = {}
        self._closed_channels: set[int] = set()
        self._connected = True
        self._returncode = None

    def update(self, timeout: float | None = 0) -> None:
        """Read one frame. Do not poll the socket first: that would miss data buffered by TLS inside a TLS proxy."""
        if not self._connected:
            return
        usual = self.sock.gettimeout()
        self.sock.settimeout(None if timeout in (None, float("inf")) else max(timeout or 0, SHORTEST_WAIT))
        try:
            opcode, frame = self.sock.recv_data_frame(control_frame=True)
        except WebSocketTimeoutException:
            return
        finally:
            self.sock.settimeout(usual)
        if opcode == ABNF.OPCODE_CLOSE:
            self._connected = False
        elif opcode in (ABNF.OPCODE_BINARY, ABNF.OPCODE_TEXT) and len(frame.data) > 1:
            channel, data = frame.data[0], bytes(frame.data[1:])
            if channel == CLOSE_CHANNEL:
                self._closed_channels.add(data[0])
            else:
                self._channels[channel] = self._channels.get(channel, b"") + data
