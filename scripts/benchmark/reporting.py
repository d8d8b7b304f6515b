"""The report and the diff, on made-up cases. Usage: reporting.py"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from measure import BINARY, Cost, compare, cost_of

MODELS = 10
BROWSER = [os.environ.get("CHROMIUM", "chromium"), "--headless", "--disable-background-networking", "--dump-dom"]
# It runs in a copy of the page, and times the opening, a filter and its undoing, each up to the finished layout.
PROBE = """<script>
document.body.offsetHeight;
const opened = performance.now();
const times = ["fail", ""].map((value) => {
  const start = performance.now();
  byId("outcome").value = value;
  filter();
  document.body.offsetHeight;
  return performance.now() - start;
});
document.title = `${opened} ${Math.max(...times)}`;
document.body.replaceChildren();
</script>"""


def function(number: int, comparison: str) -> str:
    steps = "".join(f"    total += items[{step}] * {number}\n" for step in range(30))
    return f"def sum_{number}(items):\n    total = 0\n{steps}    return total if len(items) {comparison} 30 else 0\n"


def suite_with_results(folder: Path, count: int) -> Path:
    (folder / "cases").mkdir(parents=True)
    for number in range(count):
        code = {"path": "sums.py", "before": function(number, ">"), "after": function(number, ">=")}
        case = {"id": f"c{number}", "question": "The sum is lost.", "tags": [f"t{number % 8}"], "code": [code]}
        (folder / f"cases/c{number}.json").write_text(json.dumps(case))
    for model in range(MODELS):
        with (folder / "answers.jsonl").open("w") as answers:
            for number in range(count):
                edit = function(number, ">=" if number * 7 % 11 <= model else "<")
                answer = f"{'The last item is left out. ' * 30}\n```python\n{edit}```"
                print(json.dumps({"case": f"c{number}", "answer": answer, "latency_s": model + 1}), file=answers)
        cost_of([BINARY, "-C", folder, "grade", "--answers", folder / "answers.jsonl", "--label", f"m{model}"])
    return folder


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        usual, large = (suite_with_results(Path(scratch, str(count)), count) for count in (100, 1000))
        browser = [*BROWSER, f"--user-data-dir={scratch}/profile", *(["--no-sandbox"] if os.geteuid() == 0 else [])]

        def run(suite: Path, *arguments: str) -> Cost:
            return cost_of([BINARY, "-C", suite, *arguments])

        def in_browser(suite: Path) -> list[float]:
            page = (suite / "results/report.html").read_text().replace("Content-Security-Policy", "unused")
            (suite / "probe.html").write_text(page + PROBE)
            shown = subprocess.run([*browser, str(suite / "probe.html")], capture_output=True, text=True, check=True)
            return [float(time) for time in shown.stdout.split("<title>")[1].split("<")[0].split()]

        compare("report: 10 by 1,000, against 10 by 100", lambda: run(large, "report"), lambda: run(usual, "report"))
        for title, small, big in zip(("opening", "filtering"), in_browser(usual), in_browser(large)):
            print(f"report: {title} 10 by 1,000, against 10 by 100: {big / small:.2f} ({big:.0f} ms)", flush=True)
        compare(
            "diff: against grading both",
            lambda: run(large, "diff", "m1", "m2"),
            lambda: run(large, "grade", "m1", "m2"),
        )


if __name__ == "__main__":
    main()
