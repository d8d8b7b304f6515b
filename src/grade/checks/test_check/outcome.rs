//! One run of a case's tests, and how it compares with the reference's.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::report::{TestCounts, TestReport};
use crate::sandbox::{Ending, Finished};
use crate::syntax::pattern;
use crate::syntax::secrets::redacted;

/// The name of the one test of a command that reports none.
const EXIT_STATUS: &str = "exit status";
const LINES_SHOWN: usize = 12;

static TIMEOUT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?im)timed out|testTimeoutFailure|^(Failed: )?timeout\b"));
static CRASH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?im)^crashed|segfault|segmentation fault|ERROR: \w+Sanitizer|\bSIG(SEGV|ABRT|BUS|FPE|ILL)\b")
});

static FAILURE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)fail|error|panick|assert|expected|not ok|leak|^ *(?:left|right):|_test\.go:\d"));
static COMPLAINT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[Ee]rror( ?\[\w+\])?: \w|not found|undefined reference|\[ERROR\] \w"));
/// An exception of the code's own, as against a failed assertion.
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = "Type|Reference|Syntax|Range|Attribute|Name|Import|Key|Index|Value|Recursion|ZeroDivision";
    pattern(&format!(
        r"\A(threw|the code does not parse|there is no function|(?:{kinds})Error)\b|(?m)^name: '(?:{kinds})Error'"
    ))
});

/// As compilers, linkers and interpreters say that code cannot be built or loaded.
static BUILD_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?m):\d+: (?:fatal )?error: |undefined reference|Undefined symbols|multiple definition|^error: could not compile",
        r"|\[build failed\]|^\S+\.go:\d+:\d+: |COMPILATION ERROR|error TS\d+|(?:Syntax|Indentation)Error|Transform failed",
    ))
});
static SANITIZER_REPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"==ERROR: (?:Address|Leak)Sanitizer"));

#[derive(Clone, Serialize, Deserialize)]
pub struct TestRun {
    pub report: TestReport,
    pub ending: Ending,
    pub time: Duration,
    has_crashed: bool,
    pub has_build_error: bool,
    pub has_sanitizer_report: bool,
    /// A JUnit report was named or printed, whether or not it could be read.
    pub has_junit: bool,
    /// It left some file of an earlier build as it was, so that build saved it work.
    pub reuses_build: bool,
    /// What a failed run printed, as much as a test's writer needs.
    pub log: String,
    /// The end of what it printed.
    pub last_lines: Vec<String>,
    /// The first line that names an error, else the last.
    pub complaint: Option<String>,
}

impl TestRun {
    pub fn new(report: TestReport, finished: &Finished, names_junit: bool) -> Self {
        let said = if finished.messages.trim().is_empty() { &finished.output } else { &finished.messages };
        let lines = said.lines().rev().filter(|line| !line.trim().is_empty()).take(LINES_SHOWN);
        let mut last_lines: Vec<String> = lines.map(|line| line.chars().take(200).collect()).collect();
        last_lines.reverse();
        let has_crashed = match finished.ending {
            Ending::Status(129..=160) => true,
            Ending::Status(1..) => CRASH.is_match(&finished.messages),
            _ => false,
        };
        let mut lines = finished.messages.lines().chain(finished.output.lines());
        let complaint = lines.find(|line| COMPLAINT.is_match(line)).or(last_lines.last().map(String::as_str));
        let complaint = complaint.map(|line| redacted(line.trim()).chars().take(200).collect());
        let says = |sign: &Regex| sign.is_match(&finished.messages) || sign.is_match(&finished.output);
        let has_failed = finished.ending != Ending::Status(0) || report.0.values().any(|tally| tally.failed > 0);
        let has_sanitizer_report =
            says(&SANITIZER_REPORT) || report.0.values().any(|tally| SANITIZER_REPORT.is_match(&tally.message));
        let streams = [&finished.output, &finished.messages].map(|stream| excerpt(stream));
        Self {
            has_build_error: has_failed && report.0.values().all(|tally| tally.passed == 0) && says(&BUILD_ERROR),
            has_junit: names_junit || finished.output.contains("<testsuite"),
            log: if has_failed || has_sanitizer_report { streams.join("\n").trim().to_owned() } else { String::new() },
            reuses_build: false,
            ending: finished.ending,
            time: finished.time,
            report,
            has_crashed,
            has_sanitizer_report,
            last_lines,
            complaint,
        }
    }

    /// As if these tests were not there, and so had no part in the exit status.
    pub fn without(&self, ignored: &[String]) -> Self {
        let mut run = self.clone();
        for tally in ignored.iter().filter_map(|name| run.report.0.remove(name)).collect::<Vec<_>>() {
            if tally.failed > 0 && matches!(run.ending, Ending::Status(_)) && !run.has_crashed {
                run.ending = Ending::Status(0);
            }
        }
        run
    }

    /// As against failing to build or load, which some runners report as a failed test of the file's name.
    pub fn has_reached_the_tests_of(&self, reference: &Self) -> bool {
        let has_same_names = self.has_report() && self.report.0.keys().eq(reference.report.0.keys());
        self.succeeded() || self.passes().next().is_some() || has_same_names
    }

    pub fn failures(&self) -> impl Iterator<Item = &String> {
        self.report.0.iter().filter(|(_, tally)| tally.failed > 0).map(|(name, _)| name)
    }

    pub fn has_report(&self) -> bool {
        !self.report.0.is_empty()
    }

    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Status(0)
    }

    /// The tests that passed, by name.
    pub fn passes(&self) -> impl Iterator<Item = (&String, &TestCounts)> {
        self.report.0.iter().filter(|(_, tally)| tally.passed > 0)
    }

    /// How many tests an answer must pass, if this is the reference's run.
    pub fn expected_count(&self) -> usize {
        match self.ending {
            Ending::Status(_) if self.has_report() => self.passes().map(|(_, tally)| tally.passed).sum(),
            _ => usize::from(self.succeeded()),
        }
    }

    /// Their names, each as often as it is used.
    pub fn all_expected(&self) -> Vec<String> {
        let named = self.passes().flat_map(|(name, tally)| vec![name.clone(); tally.passed]);
        named.chain((!self.has_report()).then(|| EXIT_STATUS.to_owned())).collect()
    }

    /// The tests that `reference` passes and this run does not, each as often as it falls short.
    pub fn unfinished(&self, reference: &Self) -> Vec<String> {
        let lacking = |(name, wanted): (&String, &TestCounts)| {
            let own = self.report.0.get(name).cloned().unwrap_or_default();
            // An answer that prints an "ok" of its own does not undo the real "not ok".
            let count = wanted.passed.saturating_sub(own.passed).max(own.failed.saturating_sub(wanted.failed));
            vec![name.clone(); count.min(wanted.passed)]
        };
        match reference.has_report() {
            true => reference.passes().flat_map(lacking).collect(),
            false => Vec::from_iter((!self.succeeded()).then(|| EXIT_STATUS.to_owned())),
        }
    }

    /// Why this run is worse than the reference's, if it is. It quotes no output, which can differ from run to run.
    pub fn fault(&self, reference: &Self, timeout_s: f64) -> Option<String> {
        let failed = self.unfinished(reference);
        let reported = failed.iter().find_map(|name| Some((name, self.report.0.get(name).filter(|it| it.failed > 0)?)));
        let more = if failed.len() > 1 { format!(", and fails {} more", failed.len() - 1) } else { String::new() };
        let has_new_sanitizer_report = self.has_sanitizer_report && !reference.has_sanitizer_report;
        Some(match (self.ending, reported, failed.first()) {
            (Ending::Timeout, ..) => format!("It timed out: its tests did not end within {timeout_s} s"),
            (Ending::Limit(limit), ..) => format!("It went past the sandbox's limit on {limit}"),
            (_, Some((name, tally)), _) if TIMEOUT.is_match(&tally.message) => {
                format!("It timed out in the test \"{name}\"{more}")
            }
            (_, Some((name, tally)), _) if CRASH.is_match(&tally.message) => {
                format!("It crashed in the test \"{name}\"{more}")
            }
            (_, Some((name, tally)), _) if ERROR.is_match(&tally.message) => {
                format!("It crashed with an error in the test \"{name}\"{more}")
            }
            (_, Some((name, _)), _) if has_new_sanitizer_report => {
                format!("It fails the test \"{name}\"{more}, and the sanitizer found a leak or a memory error")
            }
            (_, Some((name, tally)), _) if tally.message.is_empty() => format!("It fails the test \"{name}\"{more}"),
            (_, Some((name, _)), _) => format!("It gives a wrong value in the test \"{name}\"{more}"),
            // A leak is reported only at the end, and a runner may not mind the exit status.
            (_, _, None) if has_new_sanitizer_report => {
                "The sanitizer found a leak or a memory error while its tests ran".to_owned()
            }
            (_, _, None) if self.succeeded() || !reference.succeeded() => return None,
            _ if self.has_crashed => "It crashed while its tests ran".to_owned(),
            _ if self.has_build_error => "Its tests could not be built with it".to_owned(),
            (Ending::Status(status), _, Some(name)) if reference.has_report() => {
                format!("Its tests ended with status {status} before \"{name}\" was reported")
            }
            (Ending::Status(status), ..) => format!("Its tests fail with status {status}"),
        })
    }

    /// What the failed tests said. Where the runner does not pass that on, the lines of the output that tell of a failure.
    pub fn detail(&self, failed: &[String]) -> Vec<String> {
        let said = |name: &String| {
            let message = &self.report.0.get(name).filter(|tally| !tally.message.is_empty())?.message;
            Some(
                format!("{name}: {}", message.split_whitespace().collect::<Vec<_>>().join(" "))
                    .chars()
                    .take(300)
                    .collect(),
            )
        };
        let lines: Vec<String> = failed.iter().filter_map(said).take(LINES_SHOWN).collect();
        let telling = self.log.lines().filter(|line| self.has_report() && FAILURE.is_match(line)).take(LINES_SHOWN);
        let choices = [lines, telling.map(str::to_owned).collect(), self.last_lines.clone()];
        choices.into_iter().find(|lines| !lines.is_empty()).unwrap_or_default()
    }
}

/// The start and the end of a stream, without the passed tests, and without what differs from run to run.
fn excerpt(stream: &str) -> String {
    const HALF: usize = 25;
    static ROUTINE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^\s*(?:$|ok\b|=== RUN|--- PASS|\d+\.\.\d+|Compiling |\[ *\d+%\]|-- |=?>?0x[0-9a-f]+: )")
    });
    static VARYING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"0x[0-9a-f]{8,}|==\d+==|/tmp/cc\w+|(?:time=|duration_ms:? |[ (]\d+\.)[\d.]+ ?m?s?\b")
    });
    let mut lines: Vec<&str> = stream.lines().filter(|line| !ROUTINE.is_match(line)).collect();
    if lines.len() > 2 * HALF {
        // Warnings may bury the first error.
        let first = lines.iter().position(|line| BUILD_ERROR.is_match(line) || line.contains("not ok")).unwrap_or(0);
        lines.drain(..first.saturating_sub(2).min(lines.len() - 2 * HALF));
    }
    if lines.len() > 2 * HALF {
        lines.splice(HALF..lines.len() - HALF, ["…"]);
    }
    let shortened = |line: &str| VARYING.replace_all(&line[..line.floor_char_boundary(240)], "…").into_owned();
    redacted(&lines.join("\n")).lines().map(shortened).collect::<Vec<_>>().join("\n")
}
