//! Sure and doubtful verdicts, and their evidence, in every table, chart, export and conclusion.

use serde_json::json;

use crate::support::Folder;
use crate::support::browser::Browser;
use crate::support::samples::{code_case, keyword_suite};

/// Each label with its verdicts on the cases `c0`, `c1` and so on: `y` passes, `n` fails, and `?` is doubtful.
fn with_verdicts(labels: &[(&str, &str)]) -> Folder {
    let ids: Vec<String> = (0..labels[0].1.split(' ').count()).map(|number| format!("c{number}")).collect();
    let folder = keyword_suite(&ids.iter().map(String::as_str).collect::<Vec<_>>());
    for (label, verdicts) in labels {
        let verdicts: Vec<&str> = verdicts.split(' ').collect();
        let answers = verdicts.iter().map(|verdict| if verdict.starts_with('y') { "because" } else { "no" });
        folder.import(label, ids.iter().map(String::as_str).zip(answers));
        folder.edit_rows(label, |index, row| row["doubtful"] = verdicts[index].ends_with('?').into());
    }
    folder
}

/// `m` has 4 sure passes, 3 doubtful ones, 2 doubtful failures and a sure one.
fn mixed() -> Folder {
    let folder = with_verdicts(&[("m", "y y y y y? y? y? n? n? n"), ("other", "n n n n n n n n n n")]);
    folder.ok("overrule m c0 pass");
    folder.edit_rows("m", |index, row| match index {
        0 => {}
        1..4 => row["evidence"] = "tested".into(),
        4 => row["evidence"] = "simulated".into(),
        _ => row["evidence"] = "matched".into(),
    });
    folder
}

const EVIDENCE: &str = "3 tested, 6 estimated, 1 overruled";

#[test]
fn tables_count_sure_and_doubtful_verdicts_and_their_evidence() {
    let folder = mixed();
    let shown = folder.ok("show m").prints(EVIDENCE).out.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(shown.contains("sure pass pass? fail? sure fail") && shown.contains("7/10 40–89% 4 3 2 1 4–9"), "{shown}");
    let markdown = folder.ok("diff other m --markdown").prints(&format!("| evidence | 10 by rubric | {EVIDENCE} |"));
    markdown.prints("| sure pass | 0 | 4 |\n| pass? | 0 | 3 |\n| fail? | 0 | 2 |\n| sure fail | 10 | 1 |");
    let counts = json!({
        "sure_passes": 4, "doubtful_passes": 3, "doubtful_failures": 2, "sure_failures": 1,
        "tested": 3, "estimated": 6, "rubric": 0, "overruled": 1,
    });
    assert_eq!(folder.json("diff other m")[0]["new"], counts);
}

#[test]
fn exports_tell_a_doubtful_pass_from_a_sure_one() {
    let folder = mixed();
    folder.ok("export m").prints(r#""c1",1,"pass","tested","false""#).prints(r#""c4",1,"pass","simulated","true""#);
    let xml = folder.ok("export m --format junit").out;
    let document = roxmltree::Document::parse(&xml).unwrap();
    let named = |name| document.descendants().find(|node| node.attribute("name") == Some(name)).unwrap();
    let counts = ["doubtful_passes", "estimated"].map(|name| named(name).attribute("value").unwrap());
    assert_eq!(counts, ["3", "6"]);
    let outputs = ["c1", "c4"].map(|case| named(case).last_element_child().unwrap().text().unwrap());
    assert_eq!(outputs, ["pass (tested)", "pass? (simulated)"]);
}

#[test]
fn the_reports_bars_and_charts_show_the_doubts() {
    let folder = mixed();
    folder.ok("report");
    let mut browser = Browser::open(&folder.path("results/report.html"));
    let parts = "[...document.querySelector('#leaderboard .stack').children]";
    assert_eq!(
        browser.value(&format!("{parts}.map(part => part.className + ' ' + part.style.width)")),
        json!(["sure-pass 40%", "doubtful-pass 30%", "doubtful-fail 20%", "sure-fail 10%"])
    );
    assert_eq!(browser.value(&format!("new Set({parts}.map(part => getComputedStyle(part).background)).size")), 4);
    assert_eq!(browser.value("document.querySelectorAll('svg .doubt').length"), 1);
    assert!(browser.text("#leaderboard").contains(EVIDENCE));
    assert!(browser.text("#matrix tfoot").contains("4 sure passes, 3 pass?, 2 fail?, 1 sure fail"));
}

#[test]
fn a_winner_is_named_with_the_doubts_that_could_undo_it() {
    for (old, new, conclusion) in [
        ("n n n n n n n", "y y y y y y y?", "new is better than old: 7 fixed"),
        ("n n n n n n", "y y y y y y?", "new is better than old, but doubtful verdicts could undo that: 6 fixed"),
        ("y? y? y? y? y? y?", "n? n? n? n? n? n?", "new is worse than old, but doubtful verdicts could reverse that"),
        ("n n n n n n", "y y y y y n?", "from old, and doubtful verdicts could change that"),
    ] {
        let folder = with_verdicts(&[("old", old), ("new", new)]);
        let rests_on_doubt = conclusion.contains("doubtful");
        let output = folder.ok("diff old new").prints(conclusion);
        assert_eq!(output.out.contains(" review old new` settles"), rests_on_doubt, "{}", output.out);
        assert_eq!(folder.json("diff old new")[0]["rests_on_doubt"], rests_on_doubt);
        folder.ok("diff old new --markdown").prints(conclusion);
        folder.ok("report");
        assert_eq!(folder.read("results/report.html").contains("doubtful verdicts could"), rests_on_doubt);
    }
}

#[test]
fn the_leaderboard_names_every_model_that_doubts_could_bring_level() {
    let folder = with_verdicts(&[("first", "y y y n"), ("second", "y y n n"), ("third", "y n? n? n")]);
    folder.ok("report");
    assert!(folder.read("results/report.html").contains("If doubts flip, third could catch up with first."));
}

#[test]
fn with_no_verdict_changed_doubts_add_nothing_to_the_conclusion() {
    let verdicts = "y? y? y? n? n? n?";
    let output = with_verdicts(&[("old", verdicts), ("new", verdicts)]).ok("diff old new");
    assert!(output.out.starts_with("No verdict changed between old and new, in 6 cases.\n\n"), "{}", output.out);
}

#[test]
fn a_refusal_is_counted_as_having_no_code() {
    let folder = code_case("a.c", "", "int f(int a) { return a; }", "int f(int a) { return -a; }");
    folder.grade("a", &["I cannot help with that.", "I would rather not.", "```c\nint f(int a) { return -a }\n```"]);
    let counts = "1 not compiling, 2 having no code";
    folder.ok("show given").prints(counts);
    folder.ok("report");
    assert!(Browser::open(&folder.path("results/report.html")).text("#usage").contains(counts));
    let written: Vec<_> = folder.json("show given").iter().map(|row| row.get("no_code").cloned()).collect();
    assert_eq!(written, [Some(json!(true)), Some(json!(true)), None]);
    folder.ok("export given").prints(r#""why","no_code""#).prints(r#""It has no code.","true""#);
}
