//! `results/overrules.jsonl`: the user's own verdicts. The last line for an answer counts.

use std::collections::HashMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::parse::Record;
use super::{FORMAT, Suite, disk, read_text, stable_hash};

const FILE: &str = "results/overrules.jsonl";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Pass,
    Fail,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(expecting = "an object with `case`, `answer_hash` and `outcome`")]
pub struct Overrule {
    #[serde(default)]
    format: u32,
    case: String,
    answer_hash: String,
    /// Null withdraws an earlier decision.
    #[serde(deserialize_with = "Option::deserialize")]
    pub outcome: Option<Decision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Debug, Default)]
pub struct Overrules(HashMap<(String, String), Overrule>);

impl Overrules {
    pub fn read(suite: &Suite) -> Result<Self> {
        let file = suite.path(FILE);
        let text = if file.exists() { read_text(&file)? } else { String::new() };
        let mut all = HashMap::new();
        for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            let overrule: Overrule = Record::new(&file, index + 1, line).generated_json()?;
            all.insert((overrule.case.clone(), overrule.answer_hash.clone()), overrule);
        }
        Ok(Self(all))
    }

    pub fn get(&self, case: &str, answer: &str) -> Option<&Overrule> {
        if self.0.is_empty() {
            return None;
        }
        self.0.get(&(case.to_owned(), stable_hash([answer]))).filter(|overrule| overrule.outcome.is_some())
    }
}

pub fn record(suite: &Suite, case: &str, answer: &str, outcome: Option<Decision>, note: Option<String>) -> Result<()> {
    let overrule =
        Overrule { format: FORMAT, case: case.to_owned(), answer_hash: stable_hash([answer]), outcome, note };
    let file = suite.path(FILE);
    disk::append_line(&file, &serde_json::to_string(&overrule)?)
}
