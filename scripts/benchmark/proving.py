#!/usr/bin/env python3
"""Times the commands that find a case's proof in the cache, against the first `check` of 200 cases."""

import argparse
import tempfile

from measure import BINARY, Cost, compare, cost_of

CASES = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("c_repo")
    repo = parser.parse_args().c_repo
    with tempfile.TemporaryDirectory() as suite:

        def run(*arguments: str) -> Cost:
            return cost_of([BINARY, "-C", suite, *arguments])

        run("mine", repo, "--limit", str(CASES))
        accepting, first = run("accept", "--all"), run("check")
        compare("accept --all after mine", lambda: accepting, lambda: first, rounds=1)
        compare("a second check", lambda: run("check"), lambda: first, rounds=1)
        controls = ("run", "-m", "control:fix", "-m", "control:unchanged")
        compare("both controls", lambda: run(*controls), lambda: first, rounds=1)
        compare("grading those again", lambda: run("grade"), lambda: first, rounds=1)


if __name__ == "__main__":
    main()
