#!/usr/bin/env python3
"""Fit the weights by which `mine` judges commits, and write them to src/mine/classifier/weights.tsv.

    scripts/fit_signs.py BINARY 'CLONES/{owner}+{name}'

The second argument says where the clone of each repository in scripts/commit_labels.tsv is. A label is `other` or
`unsure`, or for a fix `unfair`, `easy`, `medium` or `hard`. The figures that are printed come from weights that were
fitted without the commit's own repository, so they hold for code that was not labelled.
"""

import csv
import json
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

LABELS = Path(__file__).parent / "commit_labels.tsv"
TABLE = Path(__file__).parent.parent / "src/mine/classifier/weights.tsv"
ALWAYS = "any commit"
THRESHOLD = 0.55
PASSES = 20
FIXES, HARD = ("unfair", "easy", "medium", "hard"), ("medium", "hard")

Weights = dict[str, float]


@dataclass
class Commit:
    repo: str
    label: str
    signs: list[str]


@dataclass
class Goal:
    """What one column of weights is fitted to."""

    labels: tuple[str, ...]
    # Each weight is drawn to its prior, as strongly as the penalty says, and held to the side that it leans to.
    priors: Weights
    penalty: float
    leanings: dict[str, str]
    # How many commits with one of the labels a commit without one counts for.
    cost_of_others: float


def is_fix(commit: Commit) -> bool:
    return commit.label in FIXES


def is_hard(commit: Commit) -> bool:
    return commit.label in HARD


def read_table(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def read_commits(binary: str, clones: str) -> list[Commit]:
    labels = [row for row in read_table(LABELS) if row["label"] != "unsure"]
    commits = []
    for repo in sorted({row["repo"] for row in labels}):
        owner, name = repo.split("/")
        own = {row["commit"]: row["label"] for row in labels if row["repo"] == repo}
        with tempfile.TemporaryDirectory() as suite:
            command = [binary, "-C", suite, "mine", clones.format(owner=owner, name=name), "--list", "--json"]
            printed = subprocess.check_output(command + [f"--commit={commit}" for commit in own], text=True)
        commits += [Commit(repo, own[row["commit"]], row["signs"]) for row in map(json.loads, printed.splitlines())]
    return commits


def chance(commit: Commit, weights: Weights) -> float:
    """A commit without signs was ruled out before any weight applied."""
    odds = sum(weights.get(sign, 0.0) for sign in [ALWAYS, *commit.signs])
    return 1 / (1 + math.exp(-odds)) if commit.signs else 0.0


def fit(commits: list[Commit], goal: Goal) -> Weights:
    """Newton's steps on one weight at a time. A sign that no commit has keeps its prior."""
    weights = dict(goal.priors)
    having = {sign: [it for it in commits if it.signs and sign in (ALWAYS, *it.signs)] for sign in weights}
    for _ in range(PASSES):
        for sign, weight in weights.items():
            slope, bend = goal.penalty * (goal.priors[sign] - weight), goal.penalty
            for commit in having[sign]:
                guess, truth = chance(commit, weights), commit.label in goal.labels
                cost = 1.0 if truth else goal.cost_of_others
                slope, bend = slope + cost * (truth - guess), bend + cost * guess * (1 - guess)
            weight += slope / bend
            weights[sign] = {"+": max(weight, 0.0), "-": min(weight, 0.0)}.get(goal.leanings.get(sign, ""), weight)
    return weights


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    # The table has a row for every sign, so a new one is added to it by hand.
    commits, rows = read_commits(sys.argv[1], sys.argv[2]), read_table(TABLE)
    priors, leanings = {it["sign"]: float(it["prior"]) for it in rows}, {it["sign"]: it["leans"] for it in rows}
    # A false draft costs the user's time, where a missed fix costs little.
    fixing = Goal(FIXES, priors, penalty=45.0, leanings=leanings, cost_of_others=2.0)
    hardness = Goal(HARD, dict.fromkeys(priors, 0.0), penalty=12.0, leanings={}, cost_of_others=1.0)

    def fit_both(some: list[Commit]) -> tuple[Weights, Weights]:
        return fit(some, fixing), fit([it for it in some if it.label in ("easy", *HARD)], hardness)

    lines = ["sign\tleans\tprior\tfix\thard"]
    fix, hard = fit_both(commits)
    lines += [f"{sign}\t{leanings[sign]}\t{priors[sign]}\t{fix[sign]:z.2f}\t{hard[sign]:z.2f}" for sign in priors]
    TABLE.write_text("\n".join(lines) + "\n")

    without = {repo: fit_both([it for it in commits if it.repo != repo]) for repo in {it.repo for it in commits}}
    taken = [it for it in commits if chance(it, without[it.repo][0]) >= THRESHOLD]
    fixes, right = list(filter(is_fix, commits)), sum(map(is_fix, taken))
    print(f"is_fix, on {len(commits)} commits: precision {right / len(taken):.2f}, recall {right / len(fixes):.2f}")
    for least in (0.0, 0.5, 0.6):
        own = [it for it in fixes if chance(it, without[it.repo][1]) >= least]
        print(f"hardness of {least} or more: {sum(map(is_hard, own))} of {len(own)} fixes are medium or hard")


if __name__ == "__main__":
    main()
