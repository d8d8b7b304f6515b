"""The runner against an endpoint of its own on loopback. Usage: running.py"""

import asyncio
import http.server
import itertools
import json
import multiprocessing
import socket
import sys
import tempfile
from pathlib import Path

from measure import BINARY, Cost, compare, cost_of

JOBS = 16
SLOW_SECONDS = 0.2
SERIAL_LOOP = """
import http.client, json, sys
connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
for number in range(int(sys.argv[2])):
    body = {"model": "m", "messages": [{"role": "user", "content": f"Why {number}?"}], "temperature": 0}
    connection.request("POST", "/v1/chat/completions", json.dumps(body).encode())
    json.load(connection.getresponse())
"""
BODY = json.dumps({"choices": [{"message": {"content": "because"}, "finish_reason": "stop"}]})


class OneRequestAConnection(http.server.BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.wfile.write(f"HTTP/1.0 200 OK\r\ncontent-length: {len(BODY)}\r\n\r\n{BODY}".encode())


def threaded_server(backlog: int) -> int:
    """Starts Python's own threaded server, which speaks HTTP/1.0, and returns its port."""
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), OneRequestAConnection)
    server.socket.listen(backlog)
    multiprocessing.Process(target=server.serve_forever, daemon=True).start()
    return server.server_port


def serve(listener: socket.socket) -> None:
    reply = f"HTTP/1.1 200 OK\r\ncontent-length: {len(BODY)}\r\n\r\n{BODY}".encode()

    async def talk(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
                if b"/slow/" in head:
                    await asyncio.sleep(SLOW_SECONDS)
                writer.write(reply)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def forever() -> None:
        await (await asyncio.start_server(talk, sock=listener)).serve_forever()

    asyncio.run(forever())


def keyword_suite(folder: Path, count: int) -> Path:
    (folder / "cases").mkdir(parents=True)
    for number in range(count):
        text = f'id = "c{number}"\nquestion = "Why {number}?"\nmust_mention = ["because"]\n'
        (folder / f"cases/c{number}.toml").write_text(text)
    return folder


def main() -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    port, labels = listener.getsockname()[1], itertools.count()
    multiprocessing.Process(target=serve, args=(listener,), daemon=True).start()

    def run(suite: Path, path: str = "v1", port: int = port) -> Cost:
        endpoint = f"http://127.0.0.1:{port}/{path}"
        return cost_of([BINARY, "-C", suite, "run", "-m", f"m{next(labels)}", "-j", str(JOBS), "--endpoint", endpoint])

    with tempfile.TemporaryDirectory() as scratch:
        usual, large = (keyword_suite(Path(scratch, str(count)), count) for count in (1000, 10_000))
        loop = [sys.executable, "-c", SERIAL_LOOP, str(port), "1000"]
        compare("run: 1,000 cases, against a serial Python loop", lambda: run(usual), lambda: cost_of(loop))
        compare("run: 10,000 cases, against 1,000", lambda: run(large), lambda: run(usual))
        limit = Cost(1000 * SLOW_SECONDS / JOBS, 0, 0)
        compare("run: 200 ms replies, against their limit", lambda: run(usual, "slow/v1"), lambda: limit, rounds=1)
        # The kernel drops connections beyond the backlog, and each of those is tried again only after a second.
        for backlog in (5, 128):
            other = threaded_server(backlog)
            loop = [sys.executable, "-c", SERIAL_LOOP, str(other), "1000"]
            title = f"run: HTTP/1.0 with a backlog of {backlog}, against a serial Python loop"
            compare(title, lambda: run(usual, port=other), lambda: cost_of(loop))


if __name__ == "__main__":
    main()
