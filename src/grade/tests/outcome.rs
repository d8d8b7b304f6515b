//! One run of a case's tests, and how it compares with the reference's.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::report::{Report, Tally};
use crate::sandbox::{Ending, Finished};
use crate::syntax::pattern;

/// The name of the one test of a command that reports none.
const EXIT_STATUS: &str = "exit status";
const LINES_SHOWN: usize = 12;

static TIMEOUT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?im)timed out|testTimeoutFailure|^(Failed: )?timeout\b"));
static CRASH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?im)^crashed|segfault|segmentation fault|ERROR: \w+Sanitizer|\bSIG(SEGV|ABRT|BUS|FPE|ILL)\b")
});

static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| pattern(r"[Ee]rror(\[\w+\])?: \w|not found|undefined reference"));
/// An exception of the code's own, as against a failed assertion.
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = "Type|Reference|Syntax|Range|Attribute|Name|Import|Key|Index|Value|Recursion|ZeroDivision";
    pattern(&format!(
        r"\A(threw|the code does not parse|there is no function|(?:{kinds})Error)\b|(?m)^name: '(?:{kinds})Error'"
    ))
});

pub struct TestRun {
    pub report: Report,
    pub ending: Ending,
    pub time: Duration,
    has_crashed: bool,
    /// The end of what it printed.
    pub last_lines: Vec<String>,
    /// The first line that names an error, else the last.
    pub complaint: Option<String>,
}

impl TestRun {
    pub fn new(report: Report, finished: &Finished) -> Self {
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
        let complaint = complaint.map(|line| line.trim().chars().take(200).collect());
        Self { report, ending: finished.ending, time: finished.time, has_crashed, last_lines, complaint }
    }

    pub fn has_report(&self) -> bool {
        !self.report.0.is_empty()
    }

    fn succeeded(&self) -> bool {
        self.ending == Ending::Status(0)
    }

    /// The tests that passed, by name.
    pub fn passes(&self) -> impl Iterator<Item = (&String, &Tally)> {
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
    pub fn shortfall(&self, reference: &Self) -> Vec<String> {
        let lacking = |(name, wanted): (&String, &Tally)| {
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
        let failed = self.shortfall(reference);
        let reported = failed.iter().find_map(|name| Some((name, self.report.0.get(name).filter(|it| it.failed > 0)?)));
        let more = if failed.len() > 1 { format!(", and fails {} more", failed.len() - 1) } else { String::new() };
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
            (_, Some((name, _)), _) => format!("It gives a wrong value in the test \"{name}\"{more}"),
            (_, _, None) if self.succeeded() || !reference.succeeded() => return None,
            _ if self.has_crashed => "It crashed while its tests ran".to_owned(),
            (Ending::Status(status), _, Some(name)) if reference.has_report() => {
                format!("Its tests ended with status {status} before \"{name}\" was reported")
            }
            (Ending::Status(status), ..) => format!("Its tests fail with status {status}"),
        })
    }

    /// What the failed tests said, else the end of the output.
    pub fn detail(&self, failed: &[String]) -> Vec<String> {
        let said = |name: &String| {
            let message = &self.report.0.get(name).filter(|tally| tally.failed > 0)?.message;
            Some(
                format!("{name}: {}", message.split_whitespace().collect::<Vec<_>>().join(" "))
                    .chars()
                    .take(300)
                    .collect(),
            )
        };
        let lines: Vec<String> = failed.iter().filter_map(said).take(LINES_SHOWN).collect();
        if lines.is_empty() { self.last_lines.clone() } else { lines }
    }
}
