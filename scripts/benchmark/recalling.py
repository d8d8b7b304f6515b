"""Making recall cases of a made-up JavaScript file. Usage: recalling.py"""

import itertools
import tempfile
from pathlib import Path

from measure import BINARY, Cost, compare, cost_of


def source(lines: int) -> str:
    steps = "".join(f"  if (list[{step}] > limit) {{ total += scale(list[{step}], {step}); }}\n" for step in range(23))
    return "".join(f"function sum{number}(list, limit) {{\n{steps}}}\n" for number in range(lines // 25))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        suites = (Path(scratch, f"suite{number}") for number in itertools.count())
        for lines in (10_000, 100_000):
            Path(scratch, f"{lines}.js").write_text(source(lines))

        def make(lines: int, count: int = 16) -> Cost:
            return cost_of([BINARY, "-C", next(suites), "recall", f"{scratch}/{lines}.js", "-k", str(count)])

        compare("recall: 16 cases of 10,000 lines, against 1", lambda: make(10_000), lambda: make(10_000, 1))
        compare("recall: 100,000 lines, against 10,000", lambda: make(100_000), lambda: make(10_000))


if __name__ == "__main__":
    main()
