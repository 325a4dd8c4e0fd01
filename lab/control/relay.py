"""Forwards connections from a port on the host's loopback to the API server in the lab's network namespace."""

import asyncio
import socket
from contextlib import closing, suppress

from lab import network


async def serve(listener: socket.socket) -> None:
    """Serve a socket that was opened in the host's network namespace, from inside the lab's."""
    server = await asyncio.start_server(_forward, sock=listener)
    await server.serve_forever()


async def _forward(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        api_reader, api_writer = await asyncio.open_connection(network.API_ADDRESS, network.API_PORT)
        await asyncio.gather(_copy(reader, api_writer), _copy(api_reader, writer))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
