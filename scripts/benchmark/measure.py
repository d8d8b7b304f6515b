"""Runs programs, and reports their cost beside a baseline's."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BINARY = Path(os.environ.get("BUGREPLAY", Path(__file__).resolve().parents[2] / "target/release/bugreplay"))
ROUNDS = 3

Command = Sequence[str | Path]


@dataclass
class Cost:
    seconds: float
    processor_seconds: float
    mebibytes: float


def cost_of(command: Command, may_fail: bool = False) -> Cost:
    """With its children. The memory is that of the largest process."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0 and not may_fail:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    unit = 1 << 20 if sys.platform == "darwin" else 1 << 10
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit)


def compare(title: str, ours: Callable[[], Cost], baseline: Callable[[], Cost], rounds: int = ROUNDS) -> None:
    """The two take turns, so that a change in the machine's load meets both."""
    pairs = [(ours(), baseline()) for _ in range(rounds)]
    own, other = (statistics.median(cost.seconds for cost in side) for side in zip(*pairs))
    peak = max(cost.mebibytes for cost, _ in pairs)
    print(f"{title}: {own / other:.2f} of the baseline ({own:.2f} s against {other:.2f} s), {peak:.0f} MiB", flush=True)


def rows(suite: Path, *arguments: str | Path) -> list[dict[str, Any]]:
    done = subprocess.run([BINARY, "-C", suite, *arguments, "--json"], capture_output=True, text=True, check=True)
    return [json.loads(line) for line in done.stdout.split("\n") if line]
