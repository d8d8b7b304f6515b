//! Reads the result of each test from TAP, JUnit XML, Jest's JSON, or the plain lines of cargo, go and automake.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::syntax::pattern;

/// roxmltree recurses, so nesting beyond any runner's is refused before it can exhaust the stack.
const DEEPEST_XML: usize = 100;

/// What was reported under one name, which several tests may share.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestCounts {
    pub passed: usize,
    pub failed: usize,
    /// What the first failure said.
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestReport(pub BTreeMap<String, TestCounts>);

static TAP_LINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\s*(?<not>not )?ok(?: +(?<number>\d+))?(?: +-)?(?: +(?<name>.*?))??\s*(?:\s# *(?<skip>(?i:skip|todo)).*|\s# *time=.*)?$",
    )
});
static PLAN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*1\.\.\d+"));
static DURATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s+(?:\(|in )[\d.]+ ?m?s\)?$"));

impl TestReport {
    fn add(&mut self, name: String, failure: Option<String>) {
        let tally = self.0.entry(name).or_default();
        match failure {
            None => tally.passed += 1,
            Some(message) if tally.failed == 0 => (tally.failed, tally.message) = (1, message),
            Some(_) => tally.failed += 1,
        }
    }

    pub fn add_tap(&mut self, text: &str) {
        let has_plan = PLAN.is_match(text);
        // Without a plan or a number, "ok" is just a word that some program printed.
        let is_result = |found: &Captures| has_plan || found.name("number").is_some();
        let (mut lines, mut count) = (text.lines().peekable(), 0);
        while let Some(line) = lines.next() {
            let Some(found) = TAP_LINE.captures(without_stray_output(line, count + 1)).filter(is_result) else {
                continue;
            };
            count += 1;
            let mut said = Vec::new();
            let is_block = lines.peek().is_some_and(|next| next.trim() == "---");
            let belongs =
                |next: &&str| if is_block { next.trim() != "..." } else { next.trim_start().starts_with("# ") };
            while let Some(next) = lines.next_if(belongs) {
                said.extend((said.len() < 40).then(|| next.trim().trim_start_matches("# ")));
            }
            if found.name("skip").is_none() {
                let name =
                    found.name("name").map(|name| DURATION.replace(name.as_str(), "")).filter(|name| !name.is_empty());
                let number = found.name("number").map_or("", |number| number.as_str());
                let name = name.map_or_else(|| format!("test {number}").trim_end().to_owned(), Into::into);
                self.add(name, found.name("not").map(|_| said.join("\n")));
            }
        }
    }

    /// `cargo test`, `go test -v` and automake's `make check`, which can write none of the others by themselves.
    /// What the code prints without a line break may stand before a result.
    pub fn add_plain(&mut self, text: &str) {
        static RESULTS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
            [
                r"(?m)^test (?<name>.+?)(?: \(line \d+\))?(?: - [\w ]+)? \.\.\. .*?(?<end>ok|FAILED)$",
                r"--- (?<end>PASS|FAIL): (?<name>\S+)",
                r"(?m)^(?<end>PASS|FAIL): (?<name>\S+)$",
            ]
            .map(pattern)
        });
        for found in RESULTS.iter().flat_map(|result| result.captures_iter(text)) {
            self.add(found["name"].to_owned(), found["end"].starts_with("FAIL").then(String::new));
        }
    }

    /// `jest --json`, which needs no reporter to be installed.
    pub fn add_jest(&mut self, text: &str) {
        let Some(start) = text.rfind("{\"numFailedTestSuites\"") else { return };
        let Some(Ok(all)) = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>().next() else {
            return;
        };
        let files = all["testResults"].as_array().into_iter().flatten();
        for test in files.filter_map(|file| file["assertionResults"].as_array()).flatten() {
            let name = test["fullName"].as_str().unwrap_or_default().to_owned();
            match test["status"].as_str() {
                Some("passed") => self.add(name, None),
                Some("failed") => self.add(name, Some(test["failureMessages"][0].as_str().unwrap_or_default().into())),
                _ => {}
            }
        }
    }

    /// Text around the documents, such as a build's, is passed over.
    pub fn add_junit(&mut self, text: &str) {
        let Some(start) = text.find("<testsuite") else { return };
        let end = text.rfind("</testsuite").and_then(|at| Some(at + text[at..].find('>')? + 1));
        let xml = well_formed(text.get(start..end.unwrap_or(text.len())).unwrap_or_default());
        let Some(document) =
            Some(&xml).filter(|xml| is_shallow(xml)).and_then(|xml| roxmltree::Document::parse(xml).ok())
        else {
            return;
        };
        for test in document.descendants().filter(|node| node.has_tag_name("testcase")) {
            let child = |names: &[&str]| test.children().find(|child| names.contains(&child.tag_name().name()));
            let (class, own) =
                (test.attribute("classname").unwrap_or_default(), test.attribute("name").unwrap_or_default());
            let name = if class.is_empty() || class == own { own.to_owned() } else { format!("{class}.{own}") };
            let failure = child(&["failure", "error"]).map(|node| {
                let said = [node.attribute("message"), node.attribute("type"), node.text()];
                said.into_iter().flatten().flat_map(str::lines).take(40).collect::<Vec<_>>().join("\n")
            });
            let has_run =
                child(&["skipped"]).is_none() && !matches!(test.attribute("status"), Some("notrun" | "disabled"));
            if has_run || failure.is_some() {
                self.add(name, failure);
            }
        }
    }
}

/// Runners copy a test's output in with characters that XML forbids, and some write several documents into one file.
fn well_formed(xml: &str) -> String {
    static SUSPECT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"<\?xml[^>]*>|<!DOCTYPE[^>]*>|&(?:#x(?<hex>[0-9a-fA-F]+);|#(?<decimal>[0-9]+);|(?<known>(?:amp|lt|gt|quot|apos);))?",
        )
    });
    let is_allowed = |letter: char| matches!(letter, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..);
    let mended = SUSPECT.replace_all(xml, |found: &Captures| {
        let number = |name, radix| u32::from_str_radix(found.name(name)?.as_str(), radix).ok();
        let letter = number("hex", 16).or(number("decimal", 10)).and_then(char::from_u32);
        match &found[0] {
            "&" => "&amp;".to_owned(),
            whole if found.name("known").is_some() || letter.is_some_and(is_allowed) => whole.to_owned(),
            _ => " ".to_owned(),
        }
    });
    format!("<all>{}</all>", mended.replace(|letter| !is_allowed(letter), " "))
}

/// What an answer prints without a line break lands in front of the next result, whose number should be `next`.
fn without_stray_output(line: &str, next: usize) -> &str {
    static RESULT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:not )?ok (?<number>\d+)(?:(?<dash> - )| |$)"));
    let is_as_it_should_be = line.trim_start().starts_with('#') || TAP_LINE.is_match(line);
    let is_result = |found: &Captures| found.name("dash").is_some() || found["number"].parse() == Ok(next);
    let found = RESULT.captures_iter(line).find(is_result).filter(|_| !is_as_it_should_be);
    found.map_or(line, |found| &line[found.get_match().start()..])
}

fn is_shallow(xml: &str) -> bool {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?s)<!\[CDATA\[.*?\]\]>|<!--.*?-->|<\?.*?\?>|<(?:[^<>"']|"[^"]*"|'[^']*')*>"#));
    let step = |tag: &str| match tag.as_bytes() {
        [_, b'/', ..] => -1,
        [_, b'!' | b'?', ..] | [.., b'/', _] => 0,
        _ => 1,
    };
    let mut depth = 0;
    TAG.find_iter(xml).all(|tag| {
        depth += step(tag.as_str());
        depth <= DEEPEST_XML as isize
    })
}

#[cfg(test)]
mod fuzz {
    use super::TestReport;

    const SAMPLES: [&str; 3] = [
        "TAP version 13\n1..4\nok 1 - one (3ms)\nnot ok 2 - twó\n# expected 1\nok 3 # SKIP no\n    not ok 4\n  ---\n  error: 'x'\n  ...\nok\ntest a::b (line 3) ... ok\n--- FAIL: T/x (0s)\n",
        "make: built\n<?xml version=\"1.0\"?><testsuites><testsuite name=\"a\"><testcase classname=\"c\" name=\"é&amp;\"/>\
         <testcase name=\"b\"><failure message=\"m\"><![CDATA[<a>]]></failure></testcase><!-- <a> --></testsuite></testsuites>\ndone",
        "<testsuite><testcase name='a' status='notrun'><skipped/></testcase><testcase name='b'><error type='t'>x</error></testcase></testsuite>",
    ];

    #[test]
    fn test_output() {
        crate::fuzzing::fuzz(&SAMPLES, |bytes| {
            let (text, mut tap, mut junit) =
                (String::from_utf8_lossy(bytes), TestReport::default(), TestReport::default());
            tap.add_tap(&text);
            TestReport::default().add_plain(&text);
            TestReport::default().add_jest(&text);
            junit.add_junit(&text);
            let count = |report: &TestReport| report.0.values().map(|tally| tally.passed + tally.failed).sum::<usize>();
            assert!(count(&tap) <= text.matches("ok").count() && count(&junit) <= text.matches("testcase").count());
        });
    }
}
