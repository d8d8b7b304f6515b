"""Grading five labels by tests, beside the same test commands run bare. Usage: testing.py"""

import json
import os
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import BINARY, Cost, compare, cost_of, rows

CASES = 30
# The second and the third label give the same code, and the last is wrong.
BOUNDS = ["i != count", "count > i", "count > i", "i + 1 <= count", "i < count - 2"]
COMMAND = "cc -O1 -fsanitize=address tests/run.c sum.c other.c -o run && ./run"
OTHER = "".join(
    f"int other{n}(const int *v, int n) {{ int t = {n}; while (n--) t = t * 31 + v[n] % (n + 2); return t; }}\n"
    for n in range(60)
)


def function(number: int, bound: str) -> str:
    loop = f"    for (int i = 0; {bound}; i++)\n        total += items[i];\n"
    return f"int sum{number}(const int *items, int count)\n{{\n    int total = {number};\n{loop}    return total;\n}}\n"


def files(number: int, bound: str) -> dict[str, str]:
    """The project as a case has it, with its own function under this bound."""
    source = "\n".join(
        function(n, bound if n == number else "i < count" if n < number else "i < count - 1") for n in range(CASES)
    )
    call = f"sum{number}(items, 3) == {6 + number}"
    test = f'int items[] = {{1, 2, 3}}, ok = {call}; printf("%sok 1 - all\\n", ok ? "" : "not "); return !ok;'
    head = f"#include <stdio.h>\nint sum{number}(const int *, int);\n"
    return {"sum.c": source, "other.c": OTHER, "tests/run.c": f"{head}int main(void) {{ {test} }}\n"}


def write(folder: Path, texts: dict[str, str]) -> Path:
    for path, text in texts.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def make_suite(top: Path) -> Path:
    project, suite = top / "project", top / "suite"
    git = ["git", "-C", str(project), "-c", "user.name=bugreplay", "-c", "user.email=bugreplay@localhost"]
    for number in range(-1, CASES):
        write(project, files(number, "i < count"))
        for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", f"Fix a wrong total in sum{number}"]):
            subprocess.run(git + step, check=True)
    commits = [f"--commit=HEAD~{CASES - 1 - number}" for number in range(CASES)]
    ids = [row["id"] for row in rows(suite, "mine", project, *commits)]
    for label, bound in enumerate(BOUNDS):
        lines = (json.dumps({"case": id, "answer": f"```c\n{function(n, bound)}```"}) for n, id in enumerate(ids))
        (top / "answers.jsonl").write_text("\n".join(lines))
        rows(suite, "grade", "--drafts", "--answers", top / "answers.jsonl", "--label", f"m{label}")
    tested = rows(suite, "add-tests", "--test-command", COMMAND, "--test-budget", "0")
    assert [row["test"] for row in tested] == ["project"] * CASES, tested
    return suite


def run_bare(folders: list[Path]) -> Cost:
    start = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda folder: subprocess.run(COMMAND, shell=True, cwd=folder, capture_output=True), folders))
    return Cost(time.perf_counter() - start, 0, 0)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch)
        suite = make_suite(top)
        cache, proved = suite / "results/.cache", top / "proved"
        shutil.copytree(cache, proved)

        def folders(bounds: list[str]) -> list[Path]:
            return [write(top / f"bare/{n}/{bound}", files(n, bound)) for n in range(CASES) for bound in set(bounds)]

        def grade(start: Path | None) -> Cost:
            if start != cache:
                shutil.rmtree(cache)
            if start == proved:
                shutil.copytree(proved, cache)
            return cost_of([BINARY, "-C", suite, "grade", "--drafts"])

        answers, with_controls = folders(BOUNDS), folders([*BOUNDS, "i < count", "i < count - 1"])
        compare("tests: five labels, after add-tests", lambda: grade(proved), lambda: run_bare(answers), 1)
        compare("tests: in a new clone", lambda: grade(None), lambda: run_bare(with_controls), 1)
        before = {file: file.stat().st_mtime_ns for file in cache.iterdir()}
        compare("tests: graded again", lambda: grade(cache), lambda: run_bare(answers), 1)
        print("tests: run when graded again:", sum(before.get(it) != it.stat().st_mtime_ns for it in cache.iterdir()))


if __name__ == "__main__":
    main()
