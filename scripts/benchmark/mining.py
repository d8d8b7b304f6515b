#!/usr/bin/env python3
"""Times `mine` on a repository against `git log`."""

import argparse
import tempfile

from measure import BINARY, Cost, compare, cost_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo")
    repo = parser.parse_args().repo

    def mine(*flags: str) -> Cost:
        with tempfile.TemporaryDirectory() as suite:
            return cost_of([BINARY, "-C", suite, "mine", repo, *flags])

    def log(*flags: str) -> Cost:
        return cost_of(["git", "-C", repo, "log", "--no-merges", *flags, "-p"])

    compare("30 proved drafts", mine, lambda: log("-i", "--grep=fix"))
    compare("300 drafts, against 30", lambda: mine("--limit", "300"), mine, rounds=1)
    compare("ranking every commit", lambda: mine("--list"), log, rounds=1)


if __name__ == "__main__":
    main()
