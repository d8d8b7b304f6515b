"""Preparing an agent's folder, and the relay's delay. Usage: agents.py REPOSITORY"""

import json
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from measure import BINARY, Cost, compare, cost_of, rows

EVENTS = 50
# Each event holds the time at which it was sent.
LISTENER = """
import json, os, statistics, time, urllib.request
request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", b'{"stream": true}')
lines = (line for line in urllib.request.urlopen(request) if line.startswith(b"data:"))
print(statistics.median(time.time() - json.loads(line[5:])["sent"] for line in lines))
"""


def stream(listener: socket.socket, gap: float) -> None:
    while True:
        with listener.accept()[0] as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while not connection.recv(65536).endswith(b"}"):
                pass
            connection.sendall(b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n")
            for number in range(1, EVENTS + 1):
                time.sleep(gap)
                choice = {"delta": {"content": f"{number}"}, "finish_reason": "stop" if number == EVENTS else None}
                connection.sendall(f"data: {json.dumps({'sent': time.time(), 'choices': [choice]})}\n\n".encode())


def suite_of(folder: Path, settings: str, commit: str = "") -> Path:
    folder.mkdir()
    case = {"id": "a", "question": "Why?", "must_mention": ["because"], "source": {"commit": commit}}
    (folder / "my_cases.json").write_text(json.dumps([case]))
    (folder / "bugreplay.toml").write_text(settings)
    return folder


def preparing(scratch: Path, repository: Path) -> None:
    git = ["git", "-C", str(repository)]
    head = subprocess.run([*git, "rev-parse", "HEAD"], capture_output=True, text=True, check=True).stdout.strip()
    suite = suite_of(
        scratch / "tree", f"repo = {json.dumps(str(repository))}\nmodels.a.agent = ['date', '+%s.%N']", head
    )

    def ours() -> Cost:
        """From the start of the program to the start of the agent."""
        start = time.time()
        cost = cost_of([BINARY, "-C", suite, "run", "-m", "a", "--fresh"])
        return Cost(float(rows(suite, "show", "a")[0]["answer"]) - start, 0, cost.mebibytes)

    def baseline() -> Cost:
        (scratch / "archive").mkdir()
        cost = cost_of(
            ["sh", "-c", 'to=$1; shift; "$@" archive HEAD~1 | tar -x -C "$to"', "sh", scratch / "archive", *git]
        )
        shutil.rmtree(scratch / "archive")
        return cost

    compare("agents: preparing the tree, against `git archive | tar`", ours, baseline, rounds=5)


def relaying(scratch: Path) -> None:
    gap, listener = 0.02, socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=stream, args=(listener, gap), daemon=True).start()
    endpoint = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
    suite = suite_of(scratch / "relay", f"[models.a]\nagent = ['python3', 'listen.py']\nendpoint = '{endpoint}'")
    (suite / "listen.py").write_text(LISTENER)
    rows(suite, "run", "-m", "a")
    delay = float(rows(suite, "show", "a")[0]["answer"])
    print(f"agents: an event's delay in the relay: {delay / gap:.2f} of the gap between events ({delay * 1000:.2f} ms)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        preparing(Path(folder), Path(sys.argv[1]).resolve())
        relaying(Path(folder))
