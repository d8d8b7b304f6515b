"""What the sandbox adds to an answer, and whether every core grades. Usage: sandboxing.py"""

import json
import os
import shutil
import statistics
import tempfile
from pathlib import Path

from measure import BINARY, ROUNDS, Cost, cost_of

CASE = {
    "id": "a",
    "question": "Write it.",
    "language": "javascript",
    "reference": "```js\n0;\n```",
    "test": {"command": "node answer.js", "files": "snippets/a"},
}


def suite_with_answers(folder: Path, count: int) -> Path:
    (folder / "snippets/a").mkdir(parents=True)
    (folder / "snippets/a/answer.js").write_text("{{MODEL_FIX}}")
    (folder / "my_cases.json").write_text(json.dumps([CASE]))
    lines = (json.dumps({"case": "a", "answer": f"```js\n{number};\n```"}) for number in range(1, count + 1))
    (folder / "answers.jsonl").write_text("\n".join(lines))
    cost_of([BINARY, "-C", folder, "grade", "--answers", folder / "answers.jsonl", "--label", "m"])
    return folder


def main() -> None:
    for count in (30, 300):
        with tempfile.TemporaryDirectory() as scratch:
            suite = suite_with_answers(Path(scratch), count)

            def grade(threads: int, *flags: str, suite: Path = suite) -> Cost:
                shutil.rmtree(suite / "results/.cache", ignore_errors=True)
                return cost_of(["env", f"RAYON_NUM_THREADS={threads}", BINARY, "-C", suite, "grade", *flags])

            # Without the user's variables, as in the sandbox: some of them slow Node's start.
            loop = f"for n in $(seq {count + 1}); do node -e 0; done"
            bare = ["env", "-i", f"PATH={os.environ['PATH']}", "sh", "-c", loop]
            cores = os.cpu_count() or 1
            rounds = [
                (grade(1), cost_of(bare), grade(cores), grade(1, "--unsandboxed"))
                for _ in range(ROUNDS if count < 100 else 1)
            ]
            serial, node, parallel, waived = (statistics.median(cost.seconds for cost in side) for side in zip(*rounds))
            print(f"sandbox: {count} answers, what it adds to `node -e 0`: {(serial - waived) / node:.2f} of it")
            print(f"sandbox: {count} answers, all that grading adds to `node -e 0`: {serial / node - 1:.2f} of it")
            print(f"sandbox: {count} answers on {cores} cores, against one: {parallel / serial:.2f}", flush=True)


if __name__ == "__main__":
    main()
