//! Finding and reading answers in the report: filters, the dialog, a phone and paper.

use serde_json::json;

use crate::report_rankings::{page, with_runs};
use crate::reports::{choose, shown_rows, two_models};
use crate::support::browser::Browser;
use crate::support::samples::keyword_suite;
use crate::support::server::Server;

const FIRST_CELL: &str = "#matrix tbody button";

fn is_open(browser: &mut Browser) -> bool {
    browser.settle();
    browser.value("document.querySelector('dialog').open") == true
}

#[test]
fn a_labels_history_names_its_changes_and_shows_both_answers() {
    let mut browser = page(&with_runs(&[("m", "ynnyyyyyyyyy"), ("m", "nyyyyyyyyyyy")]));
    let text = browser.text("#history");
    assert!(text.contains("Fixed: b, c") && text.contains("Regressed: a"), "{text}");
    browser.click("#history a");
    let sides = ["first", "last"].map(|side| browser.text(&format!(".sides > div:{side}-child")));
    assert!(sides[0].starts_with("Earlier: m~1") && sides[0].contains("The answer\nno"), "{}", sides[0]);
    assert!(sides[1].starts_with("Later: m") && sides[1].contains("The answer\nbecause"), "{}", sides[1]);
}

#[test]
fn the_command_that_overrules_a_verdict_works_as_shown_and_leaves_a_mark() {
    let folder = with_runs(&[("m", "nyyyyyyyyyyy")]);
    folder.edit_rows("m", |index, row| row["doubtful"] = (index == 0).into());
    let mut browser = page(&folder);
    browser.click(FIRST_CELL);
    assert!(browser.text("dialog").contains("By rubric: only the answer's words"));
    browser.click(".command button");
    let command = browser.value("getSelection().toString()");
    folder.ok(command.as_str().unwrap().split_once("bugreplay ").unwrap().1);

    let mut browser = page(&folder);
    assert_eq!(browser.value(&format!("document.querySelector('{FIRST_CELL}').textContent")), "pass*");
    assert!(browser.text("#leaderboard table").contains("1 overruled"));
    browser.click(FIRST_CELL);
    assert!(browser.text(".command").contains("overrule m a --clear"));
}

#[test]
fn models_disagree_only_where_two_verdicts_differ() {
    let mut browser = page(&with_runs(&[("one", "yyyyyyyyyyyn"), ("two", "nnyyyyyyyy--")]));
    choose(&mut browser, "agreement", "models disagree");
    assert_eq!(shown_rows(&mut browser), 2);
}

#[test]
fn the_controls_do_not_count_in_a_filter() {
    let folder = two_models();
    folder.ok("run -m control:fix -m control:unchanged");
    let mut browser = page(&folder);
    choose(&mut browser, "outcome", "fail");
    assert_eq!(shown_rows(&mut browser), 2);
}

#[test]
fn a_phone_shows_a_long_name_with_its_score() {
    let mut browser = page(&with_runs(&[(&"m".repeat(50), "yyyyyyyynnnn")]));
    browser.call(
        "Emulation.setDeviceMetricsOverride",
        json!({ "width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": true }),
    );
    let side = |browser: &mut Browser, selector: &str, side: &str| {
        browser.value(&format!("document.querySelector('{selector}').getBoundingClientRect().{side}")).as_f64().unwrap()
    };
    assert!(side(&mut browser, "#leaderboard .rate b", "right") <= 360.0);
    assert_eq!(browser.value("document.documentElement.scrollWidth"), 360);
    browser.click(FIRST_CELL);
    assert!(
        side(&mut browser, "dialog form button", "height") < 40.0
            && side(&mut browser, "dialog form button", "right") <= 360.0
    );
}

#[test]
fn paper_has_every_row() {
    let ids: Vec<String> = (0..60).map(|number| format!("c{number}")).collect();
    let ids: Vec<&str> = ids.iter().map(String::as_str).collect();
    let folder = keyword_suite(&ids);
    folder.import("m", ids.iter().map(|id| (*id, "because")));
    let mut browser = page(&folder);
    let is_clipped = "[...document.querySelectorAll('.scrolls')].some(it => it.scrollHeight > it.clientHeight + 1)";
    assert_eq!(browser.value(is_clipped), true);
    browser.call("Emulation.setEmulatedMedia", json!({ "media": "print" }));
    assert_eq!(browser.value(is_clipped), false);
    assert!(browser.text("#matrix tbody").contains("c9"));
}

#[test]
fn the_dialog_stays_through_a_selection_has_an_address_and_closes_on_back() {
    let folder = keyword_suite(&["a", "b"]);
    folder.import("m", [("a", &*"A long answer.\n".repeat(100)), ("b", "because")]);
    let mut browser = page(&folder);
    browser.call(
        "Emulation.setDeviceMetricsOverride",
        json!({ "width": 1400, "height": 400, "deviceScaleFactor": 1, "mobile": false }),
    );
    browser.click(FIRST_CELL);
    browser.drag([700, 200], [5, 200]);
    assert!(is_open(&mut browser));

    let behind = browser.value("scrollY");
    for x in [110, 110, 110, 110, 5] {
        browser.turn_wheel([x, 200], 400);
    }
    browser.wait_until("document.querySelector('dialog').scrollTop > 0");
    assert_eq!(browser.value("scrollY"), behind);

    assert_eq!(browser.value("location.hash"), "#case=a&run=m");
    browser.value("history.back()");
    browser.wait_until("!document.querySelector('dialog').open");
    assert_eq!(browser.value("document.title"), "bugreplay report");
    drop(browser);

    let mut browser = Browser::open(&folder.path("results/report.html#case=b&run=m"));
    assert!(browser.text("dialog").contains("because"));
    browser.drag([2, 2], [2, 2]);
    browser.wait_until("!document.querySelector('dialog').open && location.hash == ''");
}

#[test]
fn the_dialog_shows_what_was_sent_and_spells_out_what_cannot_be_seen() {
    let (folder, server) = (keyword_suite(&["a"]), Server::saying("be\u{202e}cause\u{1b}[2J\u{200b}"));
    folder.ok(&format!("run -m m --system 'Be terse.' --structured --endpoint {}", server.url));
    let mut browser = page(&folder);
    browser.click(FIRST_CELL);
    let (text, sent) = (browser.text("dialog"), &server.chats()[0].body["messages"][0]["content"]);
    assert!(text.contains(sent.as_str().unwrap()) && text.contains("beU+202EcauseU+001B[2JU+200B"), "{text}");
    folder.ok("report --no-code");
    assert!(!folder.read("results/report.html").contains("Be terse"));
}
