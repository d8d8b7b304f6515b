#!/usr/bin/env python3
"""Count how often right and wrong answers have each hint, and write that to src/grade/rates.tsv.

    scripts/rates.py LABELLED.jsonl...

A line is what `bugreplay show LABEL ID --json` prints for an answer to a case without a test, with three more fields:
`right` (true or false), `repo`, and `kind` (any word by which to group the figures). Those figures are printed.
Each repository's are reckoned with the rates of the others, so they hold for code that was not counted.
"""

import json
import math
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

TABLE = Path(__file__).parent.parent / "src/grade/rates.tsv"
# With one of these, the verdict is doubtful but is not left to the hints.
SUGGESTIONS = {"possible_build_error", "nothing_placed", "deletes_body", "looks_unchanged", "lacks_import"}


@dataclass
class Answer:
    repo: str
    kind: str
    right: bool
    passed: bool
    hints: set[str]


def read(line: str, hints: list[str]) -> Answer:
    row = json.loads(line)
    signals = set(row["signals"])
    is_estimated = row.get("doubtful") and not signals & SUGGESTIONS
    own = signals.intersection(hints) if is_estimated else set()
    return Answer(row["repo"], row["kind"], row["right"], row["outcome"] == "pass", own)


def count(answers: list[Answer]) -> Counter[tuple[str, bool]]:
    return Counter((hint, answer.right) for answer in answers if answer.hints for hint in ["all", *answer.hints])


def passes(answer: Answer, counts: Counter[tuple[str, bool]]) -> bool:
    """As src/grade/rates.rs reckons it."""

    def rate(hint: str, right: bool) -> float:
        return (counts[hint, right] + 1) / (counts["all", right] + 2)

    weight = sum(math.log(rate(hint, True) / rate(hint, False)) for hint in answer.hints)
    return weight > 0 if answer.hints else answer.passed


def main() -> None:
    files = [Path(name) for name in sys.argv[1:]]
    if not files:
        sys.exit(__doc__)
    # The table has a row for every hint, so a new one is added to it by hand.
    hints = [line.split("\t")[0] for line in TABLE.read_text().splitlines()[2:]]
    answers = [read(line, hints) for file in files for line in file.read_text().splitlines()]
    counts = count(answers)
    rows = [f"{hint}\t{counts[hint, True]}\t{counts[hint, False]}\n" for hint in ["all", *hints]]
    TABLE.write_text("signal\tright\twrong\n" + "".join(rows))

    others = {repo: count([it for it in answers if it.repo != repo]) for repo in {it.repo for it in answers}}
    for kind, right in sorted({(it.kind, it.right) for it in answers}):
        own = [passes(it, others[it.repo]) for it in answers if (it.kind, it.right) == (kind, right)]
        print(f"{kind}, {'right' if right else 'wrong'}: {sum(own)} of {len(own)} pass")


if __name__ == "__main__":
    main()
