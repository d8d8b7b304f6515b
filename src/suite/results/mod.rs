//! The files in `results/`. This file defines `LABEL.json`, which holds the verdicts of a label's latest run.
//!
//! It has one [`Row`] for each attempt at each case, in a fixed order and without times or costs, so that `git diff`
//! shows only verdicts that changed. It can be made again from the replies (`answers`, written by `journal`) and the
//! user's own verdicts (`overrules`). `verdict_log`, `earlier_runs` and `cache` keep verdicts so that they need not be
//! worked out again, and `imported` and `home_made` read the files of other programs.

pub mod agent_work;
pub mod answers;
pub mod cache;
pub mod earlier_runs;
pub mod home_made;
pub mod imported;
pub mod journal;
pub mod label;
pub mod overrules;
pub mod reasoning;
pub mod verdict_log;
pub mod writer_journal;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::answers::Sampling;
use self::label::Label;
use super::cases::spec::Spec;
use super::parse::Record;
use super::{Suite, disk, read_text};
use crate::syntax::Language;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "a results file")]
pub struct Results {
    pub format: u32,
    /// Absent in the results of a home-made script.
    pub grader: Option<u32>,
    pub model: String,
    #[serde(default)]
    pub settings: Sampling,
    /// A hash of the answers that the rows are verdicts on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<String>,
    /// By language, the compiler or interpreter that the answers were compiled or tested with.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub toolchain: BTreeMap<String, String>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    pub case: String,
    pub attempt: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    pub outcome: Outcome,
    #[serde(default)]
    pub evidence: Evidence,
    #[serde(default)]
    pub doubtful: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub concepts: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing: Option<Vec<String>>,
    /// Set only when the concepts have no part in the verdict.
    #[serde(skip_serializing_if = "is_not_true")]
    pub concepts_advisory: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bad_claims: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compiles: Option<bool>,
    /// Set only when the answer has no code, as in a refusal. `compiles` is then false.
    #[serde(skip_serializing_if = "is_not_true")]
    pub no_code: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stray_lines: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed_tests: Option<Vec<String>>,
    /// Set on every row of a recall case, answered or not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matched: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hallucinated: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bonus: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub indent: Option<Indent>,
    /// The files of `keep` that an agent changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub touched: Option<Vec<String>>,
    /// Whether an agent says that it is done, and is not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub false_done: Option<bool>,
    /// How many things a person had to repair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corrections: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// Known from the answers, and kept out of the results file.
    #[serde(skip)]
    pub usage: Usage,
    /// A content filter is why there is no answer, so asking again would hardly bring one.
    #[serde(skip)]
    pub is_filtered: bool,
    /// The language and toolchain of this verdict, which the results file has once for all rows.
    #[serde(skip)]
    pub toolchain: Option<(&'static str, String)>,
}

fn is_not_true(flag: &Option<bool>) -> bool {
    *flag != Some(true)
}

/// The two are never scored together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CaseKind {
    Bug,
    Recall,
}

impl CaseKind {
    pub const ALL: [Self; 2] = [Self::Bug, Self::Recall];
}

/// What an answer did to the indentation of the lines that it recalled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Indent {
    Kept,
    FirstLineDropped,
    Dropped,
    Shifted,
    Changed,
}

/// The time, cost and tool calls that an answer took.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub latency_s: Option<f64>,
    pub tokens_per_s: Option<f64>,
    pub cost: Option<f64>,
    pub tool_calls: Option<usize>,
}

impl Row {
    /// Advisory ones are left out of every view, where "0/2" would look like a failure. An earlier release did not
    /// mark them, but an answer that passed without some cannot have needed them.
    pub fn required_concepts(&self) -> Option<&str> {
        let passed_without = self.outcome == Outcome::Pass && self.missing.iter().flatten().next().is_some();
        self.concepts.as_deref().filter(|_| self.concepts_advisory != Some(true) && !passed_without)
    }

    pub fn kind(&self) -> CaseKind {
        if self.expected.is_some() { CaseKind::Recall } else { CaseKind::Bug }
    }

    /// Whether the answer does something that a reviewer would have to catch, right or not.
    pub fn is_noisy(&self) -> bool {
        self.bad_claims.as_ref().is_some_and(|claims| !claims.is_empty())
            || self.does_not_compile()
            || self.has_no_code()
            || self.false_done == Some(true)
            || self.stray_lines.is_some_and(|lines| lines > 0)
    }

    /// Code that the output limit cut off is counted as truncated instead.
    pub fn does_not_compile(&self) -> bool {
        self.compiles == Some(false) && self.no_code != Some(true) && self.outcome != Outcome::Truncated
    }

    /// An answer that was cut off before its code is likewise counted as truncated.
    pub fn has_no_code(&self) -> bool {
        self.no_code == Some(true) && self.outcome != Outcome::Truncated
    }

    /// `pass`, `fail?` and so on.
    pub fn verdict(&self) -> String {
        format!("{}{}", self.outcome, if self.doubtful { "?" } else { "" })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Pass,
    Fail,
    Truncated,
    #[default]
    Error,
    Skipped,
}

impl Outcome {
    pub const ALL: [Self; 5] = [Self::Pass, Self::Fail, Self::Truncated, Self::Error, Self::Skipped];

    pub fn counts(self) -> bool {
        matches!(self, Self::Pass | Self::Fail | Self::Truncated)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    #[default]
    Rubric,
    Matched,
    Simulated,
    Tested,
    Overruled,
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The two numbers of a count such as "3/4".
pub fn fraction(text: &str) -> Option<(usize, usize)> {
    let (found, wanted) = text.split_once('/')?;
    Some((found.trim().parse().ok()?, wanted.trim().parse().ok()?))
}

impl Results {
    /// Ours, or those of a home-made script.
    pub fn parse(file: &Path, text: &str) -> Result<Self> {
        if text.trim_start().starts_with('[') {
            return home_made::parse(file, text);
        }
        let mut results: Self = Record::new(file, 1, text).generated_json()?;
        results.sort();
        Ok(results)
    }

    pub fn sort(&mut self) {
        self.rows.sort_by(|a, b| (&a.case, a.attempt).cmp(&(&b.case, b.attempt)));
    }

    pub fn rows_of(&self, case: &str) -> &[Row] {
        let start = self.rows.partition_point(|row| row.case.as_str() < case);
        &self.rows[start..start + self.rows[start..].partition_point(|row| row.case == case)]
    }

    pub fn row(&self, case: &str, attempt: u32) -> Option<&Row> {
        let rows = self.rows_of(case);
        rows.binary_search_by_key(&attempt, |row| row.attempt).ok().map(|at| &rows[at])
    }

    /// The rows of each case of one kind.
    pub fn by_case(&self, kind: CaseKind) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(|a, b| a.case == b.case).filter(move |rows| rows[0].kind() == kind)
    }

    pub fn read(file: &Path) -> Result<Self> {
        Self::parse(file, &read_text(file)?)
    }

    pub fn of_label(suite: &Suite, label: &Label) -> Result<Option<Self>> {
        Some(suite.results_path(label)).filter(|file| file.exists()).map(|file| Self::read(&file)).transpose()
    }

    pub fn write(&self, suite: &Suite, label: &Label) -> Result<()> {
        self.write_to(&suite.results_path(label))
    }

    pub fn write_to(&self, file: &Path) -> Result<()> {
        disk::replace(file, &(serde_json::to_string_pretty(self)? + "\n"))
    }

    /// One of its rows, with the toolchain that the file names for the case.
    pub fn with_toolchain(&self, row: &Row, case: Option<&Spec>) -> Row {
        let language = case.and_then(Spec::toolchain_language).filter(|_| row.outcome.counts()).map(Language::name);
        Row { toolchain: language.and_then(|it| Some((it, self.toolchain.get(it)?.clone()))), ..row.clone() }
    }

    pub fn is_of_a_control(&self) -> bool {
        self.model.starts_with("control:")
    }

    pub fn has_verdicts(&self) -> bool {
        self.rows.iter().any(|row| row.outcome.counts())
    }

    /// With only the rows for which `is_kept` holds.
    pub fn only(&self, is_kept: impl Fn(&Row) -> bool) -> Self {
        let rows = self.rows.iter().filter(|row| is_kept(row)).cloned().collect();
        let (answers, toolchain) = (self.answers.clone(), self.toolchain.clone());
        Self { rows, model: self.model.clone(), settings: self.settings.clone(), answers, toolchain, ..*self }
    }
}
