//! `results/overrules.jsonl`: the user's own verdicts. The last line for an answer counts.

use std::collections::HashMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::agent_work::Answer;
use crate::suite::parse::Record;
use crate::suite::{FORMAT, Suite, disk, read_text};

const FILE: &str = "results/overrules.jsonl";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Pass,
    Fail,
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "an object with `case`, `answer_hash` and `outcome`")]
struct OverruleRecord {
    #[serde(default)]
    format: u32,
    case: String,
    answer_hash: String,
    #[serde(flatten)]
    overrule: Overrule,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Overrule {
    /// Null withdraws an earlier decision.
    #[serde(deserialize_with = "Option::deserialize")]
    pub outcome: Option<Decision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corrections: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Overrules(HashMap<(String, String), Overrule>);

impl Overrules {
    pub fn read(suite: &Suite, warnings: &mut Vec<String>) -> Result<Self> {
        let file = suite.path(FILE);
        let text = if file.exists() { read_text(&file)? } else { String::new() };
        let mut all = HashMap::new();
        for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            let record = Record::new(&file, index + 1, line);
            match record.whole_line::<OverruleRecord>()? {
                Some(line) => drop(all.insert((line.case, line.answer_hash), line.overrule)),
                None => warnings.push(format!(
                    "{}: this overrule was cut short, and is passed over. Delete the line, and overrule again.",
                    record.place()
                )),
            }
        }
        Ok(Self(all))
    }

    pub fn get(&self, case: &str, answer: Answer) -> Overrule {
        let found = (!self.0.is_empty()).then(|| self.0.get(&(case.to_owned(), answer.hash())));
        found.flatten().cloned().unwrap_or_default()
    }
}

pub fn record(suite: &Suite, case: &str, answer: Answer, overrule: Overrule) -> Result<()> {
    let line = OverruleRecord { format: FORMAT, case: case.to_owned(), answer_hash: answer.hash(), overrule };
    disk::append_line(&suite.path(FILE), &serde_json::to_string(&line)?)
}
