//! What the report and the terminal say of who leads, and of the suite.

use crate::support::Folder;
use crate::support::browser::Browser;
use crate::support::samples::keyword_suite;
use crate::support::server::{Response, Server};

const CASES: [&str; 12] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"];

/// Each run is a letter for each case: `y` passes, `n` fails, and `-` is not answered.
pub fn with_runs(runs: &[(&str, &str)]) -> Folder {
    let folder = keyword_suite(&CASES);
    for (label, letters) in runs {
        let answers = CASES.into_iter().zip(letters.chars()).filter(|(_, letter)| *letter != '-');
        folder.import(label, answers.map(|(case, letter)| (case, if letter == 'y' { "because" } else { "no" })));
    }
    folder
}

pub fn page(folder: &Folder) -> Browser {
    folder.ok("report");
    Browser::open(&folder.path("results/report.html"))
}

/// The leaderboard's names, each with its place.
fn places(browser: &mut Browser) -> Vec<String> {
    let names = browser.value("[...document.querySelectorAll('#leaderboard tbody th')].map(it => it.textContent)");
    serde_json::from_value(names).unwrap()
}

#[test]
fn an_unfinished_run_stands_apart_and_changes_no_other_figure() {
    let parts = ["#headline", "#suite", "#leaderboard tbody tr:nth-child(1)", "#leaderboard tbody tr:nth-child(2)"];
    for answers in [3, 11] {
        let folder = with_runs(&[("good", "yyyyyyyynnnn"), ("bad", "yynnnnnnnnnn")]);
        let mut browser = page(&folder);
        let (before, table) = (parts.map(|part| browser.text(part)), folder.ok("show").out);
        let server = Server::new(move |request| match request.number < answers {
            true => Response::answer("because"),
            false => Response::error(429, "free-models-per-day"),
        });
        folder.run(&format!("run -m cut --endpoint {}", server.url)).exits(3);
        let mut browser = page(&folder);
        assert_eq!(parts.map(|part| browser.text(part)), before);
        assert_eq!(places(&mut browser), ["1good", "2bad", "Not ranked", "cut"]);
        let why = format!("cut is not ranked, since it has a verdict on only {answers} of 12 cases");
        assert!(browser.text("#leaderboard").contains(&why) && before[1].contains("Every model fails 4 cases"));
        assert!(folder.ok("show").prints(&why).out.starts_with(&table));
    }
}

#[test]
fn models_are_ranked_on_the_cases_that_they_share_and_ties_get_one_place() {
    let runs =
        [("wide", "yyyyynnnnnyy"), ("narrow", "yyyyyynnnn--"), ("twin", "nyyyyyynnnnn"), ("killed", "yy----------")];
    let folder = with_runs(&runs);
    let mut browser = page(&folder);
    assert_eq!(places(&mut browser), ["1narrow", "1twin", "3wide", "Not ranked", "killed"]);
    let note = "only the 10 of 12 cases on which every ranked model has a verdict";
    assert!(browser.text("#leaderboard").contains(note));
    folder.ok("show").prints(note).prints("5/10").never_says("7/12");
}

#[test]
fn the_headline_is_never_surer_than_diff_and_speaks_of_passes() {
    let folder = with_runs(&[("good", "yyyyyyyynnnn"), ("bad", "yynnnnnnnnnn")]);
    folder.edit_rows("good", |index, row| row["doubtful"] = (index == 3).into());
    let headline = page(&folder).text("#headline");
    let diff = folder.ok("diff bad good").out;
    for words in [
        "good is better than bad, but doubtful verdicts could undo that",
        "rests on 1 doubtful row",
        "(p = 0.031: chance alone gives such a gap about 1 time in 32)",
    ] {
        assert!(headline.contains(words) && diff.contains(words), "{words}:\n{headline}\n{diff}");
    }
    assert!(headline.contains("good passes 6 that bad fails") && !headline.contains("fixed"), "{headline}");
}

#[test]
fn a_deleted_case_is_left_out_of_every_run_alike() {
    let folder = with_runs(&[("m", "yyyyyynnnnnn"), ("m", "yyyyyyyynnnn"), ("other", "ynnnnnnnnnnn")]);
    std::fs::remove_file(folder.path("cases/a.toml")).unwrap();
    folder.ok("grade other");
    let text = page(&folder).text("main");
    let note = "No score counts 1 case that the suite has no file for";
    assert!(["7/11", "5/11", "0/11", note].iter().all(|words| text.contains(words)) && !text.contains("/12"), "{text}");
    folder.ok("show").prints(note).never_says("/12");
}

#[test]
fn the_page_judges_the_suite() {
    let mut browser = page(&with_runs(&[("first", "yyyyyyyyyyyn"), ("second", "yyyyyyyyynnn")]));
    let text = browser.text("#suite");
    for words in [
        "About 28 more cases would settle whether first leads second",
        "first is at the ceiling, with 92%",
        "mine --hard",
        "may be unfair: l.",
        "from another: a, b,",
    ] {
        assert!(text.contains(words), "no {words} in: {text}");
    }
    browser.click("#suite a");
    assert_eq!(browser.text("dialog h2"), "l · first");
}

#[test]
fn controls_are_explained_and_never_look_like_winners() {
    let folder = crate::reports::two_models();
    folder.ok("run -m control:fix -m control:unchanged");
    let mut browser = page(&folder);
    assert_eq!(places(&mut browser), ["1good", "2bad", "Controls", "control_fix", "control_unchanged"]);
    assert_eq!(browser.value("document.querySelectorAll('#leaderboard tbody .bar').length"), 2);
    assert!(browser.text("#leaderboard").contains("control_fix hands in the real fix"));
}
