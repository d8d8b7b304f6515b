//! The HTML report, in a real browser.

use serde_json::json;

use crate::support::browser::Browser;
use crate::support::samples::ring_project;
use crate::support::{Folder, column};

const HOSTILE: &str =
    "</script><script>document.title = 'ran'</script><img src=x onerror=\"document.title = 'ran'\"><!--";

/// Three mined cases. `good` passes them all; `bad` passes the first, and has had an earlier run.
pub fn two_models() -> Folder {
    let folder = Folder::new();
    ring_project(&folder);
    folder.ok("mine project");
    folder.ok("accept --all");
    let cases = folder.json("list");
    let (ids, references) = (column(&cases, "id"), column(&cases, "reference"));
    folder.import("good", ids.iter().copied().zip(references.iter().copied()));
    folder.import("bad", ids.iter().map(|id| (*id, "No.")));
    folder.import(
        "bad",
        ids.iter().copied().zip([
            references[0],
            HOSTILE,
            "```c\nint ring_sum(const struct ring *ring) { return secret_name; }\n```",
        ]),
    );
    folder.write("bugreplay.toml", "[models.bad]\ncutoff = 2023-11-17");
    folder
}

pub fn shown_rows(browser: &mut Browser) -> u64 {
    browser
        .value("[...document.querySelectorAll('#matrix tbody tr')].filter(row => row.offsetHeight).length")
        .as_u64()
        .unwrap()
}

pub fn choose(browser: &mut Browser, filter: &str, value: &str) {
    let select = format!("document.getElementById('{filter}')");
    browser.value(&format!(
        "{select}.value = '{value}'; {select}.dispatchEvent(new Event('change', {{ bubbles: true }}))"
    ));
}

#[test]
fn the_page_answers_clicks_keys_and_filters_and_keeps_text_as_text() {
    let folder = two_models();
    folder.ok("report");
    let mut browser = Browser::open(&folder.path("results/report.html"));
    let page = browser.text("main");
    for part in ["44–100%", "Right against noise", "Every model passes 1 case", "Results by tag", "bad~1", "2023-11-17"]
    {
        assert!(page.contains(part), "no {part} in:\n{page}");
    }

    browser.click("#matrix tbody tr:nth-child(2) .fail");
    let detail = browser.text("dialog");
    assert!(
        [HOSTILE, "The real fix", "free(ring)", "Find the cause"].iter().all(|part| detail.contains(part)),
        "{detail}"
    );
    browser.press("Escape", 27);
    browser.press("ArrowDown", 40);
    browser.press("Enter", 13);
    assert!(browser.text("dialog").contains("secret_name"));
    browser.press("Escape", 27);

    choose(&mut browser, "outcome", "fail");
    assert_eq!(shown_rows(&mut browser), 2);
    choose(&mut browser, "tag", "leak");
    assert_eq!(shown_rows(&mut browser), 1);
    browser.click("#doubt");
    assert_eq!(shown_rows(&mut browser), 0);

    browser.call(
        "Emulation.setDeviceMetricsOverride",
        json!({ "width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": true }),
    );
    assert_eq!(browser.value("document.documentElement.scrollWidth"), 360);
    assert_eq!(browser.value("document.title"), "bugreplay report");
    let count = |method: &str| browser.events.iter().filter(|event| event["method"] == method).count();
    assert_eq!((count("Network.requestWillBeSent"), count("Runtime.exceptionThrown")), (1, 0));
}

#[test]
fn a_report_without_code_has_nothing_of_the_project() {
    let folder = two_models();
    folder.ok("report -o full.html");
    folder.ok("report --no-code -o shared.html");
    let (full, shared) = (folder.read("full.html"), folder.read("shared.html"));
    for private in ["ring_sum", "ring-sum", "src/ring.c", "secret_name", "Find the cause", "document.title"] {
        assert!(full.contains(private) && !shared.contains(private), "{private}");
    }
    assert!(shared.contains("case 3") && shared.contains("44–100%"));
}

#[test]
fn a_cutoff_splits_the_score_by_the_date_of_the_fix() {
    let folder = two_models();
    folder.ok("report bad");
    let page = folder.read("results/report.html");
    let section = page.split("training cutoff").last().unwrap().split("</table>").next().unwrap();
    assert!(section.find("<td>0/1</td>").unwrap() < section.find("<td>1/2</td>").unwrap(), "{section}");
    assert!(!page.contains(">good<"));
}

#[test]
fn a_report_replaces_no_results() {
    let folder = two_models();
    folder.run("report -o results/good.json").exits(2).tells("Name another file");
    folder.run("report goood").exits(2).tells("Did you mean `good`");
}
