#!/usr/bin/env python3
"""Times `mine` on a large repository, and on one of C++ headers, against `git log`."""

import argparse
import tempfile

from measure import BINARY, Cost, compare, cost_of


def mine(repo: str, *flags: str) -> Cost:
    with tempfile.TemporaryDirectory() as suite:
        return cost_of([BINARY, "-C", suite, "mine", repo, *flags])


def log(repo: str, *flags: str) -> Cost:
    return cost_of(["git", "-C", repo, "log", "--no-merges", *flags, "-p"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("large_repo")
    parser.add_argument("cpp_repo")
    arguments = parser.parse_args()
    large, cpp = arguments.large_repo, arguments.cpp_repo

    compare("30 proved drafts", lambda: mine(large), lambda: log(large, "-i", "--grep=fix"))
    compare("30 proved drafts of C++", lambda: mine(cpp), lambda: log(cpp))
    compare("300 drafts, against 30", lambda: mine(large, "--limit", "300"), lambda: mine(large), rounds=1)
    compare("ranking every commit", lambda: mine(large, "--list"), lambda: log(large), rounds=1)


if __name__ == "__main__":
    main()
