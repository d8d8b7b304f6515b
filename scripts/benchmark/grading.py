#!/usr/bin/env python3
"""Times `grade` on cases mined from a C repository and from one in Python, against the C compiler."""

import argparse
import itertools
import json
import shutil
import statistics
import tempfile
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from measure import BINARY, Command, Cost, compare, cost_of, rows

Case = dict[str, Any]
ATTEMPTS = 5


def mined(suite: Path, repo: str) -> list[Case]:
    rows(suite, "mine", repo)
    rows(suite, "accept", "--all")
    return [tomllib.loads(file.read_text()) for file in sorted(suite.glob("cases/*.toml"))]


def answer(case: Case, side: str, old: str, new: str) -> tuple[str, str]:
    """One side of the real fix, with a replacement made once in each part."""
    blocks = (f"{code['path']}\n```\n{code[side].replace(old, new, 1)}\n```" for code in case["code"])
    return case["id"], "The cause is a missing check.\n\n" + "\n\n".join(blocks)


def grade(suite: Path, answers: Iterable[tuple[str, str]], *flags: str) -> Cost:
    file = suite / "given.jsonl"
    file.write_text("".join(json.dumps({"case": case, "answer": text}) + "\n" for case, text in answers))
    shutil.rmtree(suite / "results", ignore_errors=True)
    return cost_of([BINARY, "-C", suite, "grade", "--answers", file, "--label", "given", "--fresh", *flags])


def in_turn(commands: Iterable[Command]) -> Cost:
    return Cost(sum(cost_of(command, may_fail=True).seconds for command in commands), 0, 0)


def compile_command(suite: Path, case: Case) -> Command:
    files = suite / case["files"]
    flags = [f"-I{files / flag[2:]}" if flag.startswith("-I") else flag for flag in case.get("cflags", [])]
    return ["cc", "-fsyntax-only", *flags, files / case["code"][0]["path"]]


def without_compiler(suite: Path, cases: list[Case]) -> None:
    edits = [("after", "\n", "\n# Checked.\n"), ("before", "\n", "\n\n"), ("after", " if ", " if not ")]
    answers = itertools.cycle(answer(case, *edit) for edit in edits for case in cases)
    thousand, empty = list(itertools.islice(answers, 1000)), suite / "empty.c"
    empty.touch()
    compiles: list[Command] = [["cc", "-fsyntax-only", empty]] * 1000
    compare("1,000 answers without a compile", lambda: grade(suite, thousand), lambda: in_turn(compiles))
    compare("ten times as many", lambda: grade(suite, thousand * 10), lambda: grade(suite, thousand), rounds=1)


def with_compiler(suite: Path, cases: list[Case]) -> None:
    chosen = list(itertools.islice(itertools.cycle(cases), 1000))
    answers = [answer(case, "after", ";", f"; /* {number} */") for number, case in enumerate(chosen)]
    compiles = [compile_command(suite, case) for case in chosen]
    compare("1,000 answers with a syntax compile", lambda: grade(suite, answers), lambda: in_turn(compiles), rounds=1)
    compare("against a tenth of them", lambda: grade(suite, answers), lambda: grade(suite, answers[:100]), rounds=1)


def simulated(suite: Path, cases: list[Case]) -> None:
    """In processor time, less that of grading as many answers that comparing edits settles."""
    first, shared, peak = [], [], 0.0
    for case in cases:
        extra = []
        for count in (1, ATTEMPTS):
            settled = grade(suite, [answer(case, "after", ";", "; /* settled */")] * count, "--only", case["id"])
            run = grade(suite, [answer(case, "after", "{", "{ (void)(1 + 1);")] * count, "--only", case["id"])
            extra.append((run.processor_seconds - settled.processor_seconds) / count)
            peak = max(peak, run.mebibytes)
        if json.loads((suite / "results/given.json").read_text())["rows"][0]["evidence"] == "simulated":
            baseline = min(cost_of(compile_command(suite, case), may_fail=True).processor_seconds for _ in range(3))
            first.append(extra[0] / baseline)
            shared.append(extra[1] / baseline)
    print(
        f"simulating, median of {len(first)} cases: {statistics.median(shared):.1f} compiles an answer with",
        f"{ATTEMPTS} answers to a case, {statistics.median(first):.1f} with one; at most {peak:.0f} MiB",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("c_repo")
    parser.add_argument("python_repo")
    parser.add_argument("--only", choices=["parsed", "compiled", "simulated"])
    arguments = parser.parse_args()
    for name, repo, measure in [
        ("parsed", arguments.python_repo, without_compiler),
        ("compiled", arguments.c_repo, with_compiler),
        ("simulated", arguments.c_repo, simulated),
    ]:
        if arguments.only in (None, name):
            with tempfile.TemporaryDirectory() as suite:
                measure(Path(suite), mined(Path(suite), repo))


if __name__ == "__main__":
    main()
