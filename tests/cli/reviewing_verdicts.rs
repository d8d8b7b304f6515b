//! `review LABEL…`: which verdicts it asks about, in what order, and how far a decision reaches.

use crate::support::samples::{code_case, keyword_suite};
use crate::support::terminal::Terminal;
use crate::support::{Folder, column, fenced, verdicts};

fn doubt_all(folder: &Folder, label: &str) {
    folder.edit_rows(label, |_, row| row["doubtful"] = true.into());
}

/// The label and case of each answer that it offers to show.
fn queue(folder: &Folder, arguments: &str) -> Vec<String> {
    let output = folder.ok(&format!("review {arguments}"));
    let shown = output.out.lines().filter_map(|line| line.split_once(" show ")?.1.split_once(" --attempt"));
    shown.map(|(which, _)| which.to_owned()).collect()
}

#[test]
fn all_adds_the_sure_verdicts_after_the_doubtful_ones() {
    let folder = keyword_suite(&["a", "b", "c"]);
    folder.import("m", [("a", "no"), ("b", "because"), ("c", "because")]);
    folder.ok("review m").tells("--all shows the sure ones");
    folder.edit_rows("m", |index, row| row["doubtful"] = (index == 1).into());
    assert_eq!(queue(&folder, "m"), ["m b"]);
    assert_eq!(queue(&folder, "m --all"), ["m b", "m a", "m c"]);
    folder.run("review --all").exits(2);

    let terminal = Terminal::start(&folder, "bugreplay review m --all");
    terminal.shows("Verdict 1 of 3: pass? for b").press("s").shows("Verdict 2 of 3: fail for a").press("p");
    terminal.shows("Verdict 3 of 3").press("q").shows("Decided 1 verdict; 1 left in doubt.");
    assert_eq!(verdicts(&folder.json("show m")), ["pass", "pass?", "pass"]);
    assert_eq!(queue(&folder, "m --all"), ["m b", "m c"]);
}

#[test]
fn answers_that_could_change_the_comparison_come_first() {
    let folder = keyword_suite(&["alike", "alone", "differs"]);
    folder.import("x", [("alike", "because"), ("alone", "because"), ("differs", "because")]);
    folder.import("y", [("alike", "because"), ("differs", "no")]);
    doubt_all(&folder, "x");
    folder.edit_rows("y", |index, row| row["doubtful"] = (index == 0).into());
    assert_eq!(queue(&folder, "x"), ["x alike", "x alone", "x differs"]);
    assert_eq!(queue(&folder, "x y"), ["x differs", "x alike", "x alone"]);
    folder.run("review x yy").exits(2).tells("yy");
}

#[test]
fn one_decision_serves_every_answer_that_makes_the_same_edit() {
    let function = |body: &str| format!("def half(n):\n    {body}");
    let folder = code_case("half.py", "", &function("return n // 2"), &function("return n / 2"));
    let answer = |words: &str, body: &str| format!("{words}\n{}", fenced("python", &function(body)));
    folder.import("x", [("a", answer("It rounds.", "return n * 0.5").as_str())]);
    let (same, other) = (answer("Multiply.", "return n*0.5  # exact"), answer("Multiply.", "return n * 0.6"));
    folder.import("y", [("a", same.as_str()), ("a", other.as_str())]);
    ["x", "y"].iter().for_each(|label| doubt_all(&folder, label));
    let commands = folder.ok("review x y").prints("2 answers with the same edit: x #1, y #1");
    commands.prints("overrule x a --attempt 1 pass").prints("overrule y a --attempt 1 pass");
    let overruled = || {
        let rows = [folder.json("show x"), folder.json("show y")].concat();
        column(&rows, "evidence").iter().map(|evidence| *evidence == "overruled").collect::<Vec<_>>()
    };

    let terminal = Terminal::start(&folder, "bugreplay review x y");
    terminal.shows("Verdict 1 of 2").shows("It could change the comparison.").press("f").shows("Failed 2 answers.");
    assert_eq!(overruled(), [true, true, false]);
    terminal.press("u").shows("Undid the decision on 2 answers.");
    assert_eq!(overruled(), [false; 3]);
    terminal.press("p").shows("Passed 2 answers.").press("f").shows("Failed 1 answer.").press("q");
    terminal.shows("Decided 3 verdicts; 0 left in doubt.").shows("whether x differs from y");
}

#[test]
fn the_same_edit_is_asked_apart_where_the_words_decide() {
    let (before, after) = ("def half(n):\n    return n // 2", "def half(n):\n    return n / 2");
    let folder = code_case("half.py", "", before, after);
    folder.write("cases/a.toml", format!("must_not_say = ['harmless']\n{}", folder.read("cases/a.toml")));
    let answers =
        ["It rounds.", "It floors.", "It is harmless."].map(|words| format!("{words}\n{}", fenced("python", after)));
    folder.grade("a", &answers);
    folder.ok("review given --all").prints("2 answers with the same edit: given #1, given #2.");
    assert_eq!(queue(&folder, "given --all").len(), 2);
}
