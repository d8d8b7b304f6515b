//! `results/verdicts.jsonl`: each verdict that needed a test or a compiler, by what it is a verdict on.
//!
//! Another machine may not be able to find such a verdict again, and `LABEL.json` holds only those of one run. This
//! file goes into git with the answers, and keeps them for every run.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Row;
use crate::suite::{FORMAT, Suite, disk, read_text};

const FILE: &str = "results/verdicts.jsonl";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LoggedVerdict {
    format: u32,
    grader: u32,
    answer_hash: String,
    pub toolchain: Option<String>,
    /// As the grader gave it, before any overrule.
    pub row: Row,
}

/// The case, its fingerprint, the answer's hash and the grader.
type Key = (String, String, String, u32);

pub struct VerdictLog<'a> {
    suite: &'a Suite,
    stored: OnceLock<HashMap<Key, LoggedVerdict>>,
    new: Mutex<HashMap<Key, LoggedVerdict>>,
}

impl LoggedVerdict {
    pub fn new(grader: u32, answer_hash: String, toolchain: Option<String>, row: Row) -> Self {
        Self { format: FORMAT, grader, answer_hash, toolchain, row }
    }

    fn key(&self) -> Key {
        (self.row.case.clone(), self.row.fingerprint.clone().unwrap_or_default(), self.answer_hash.clone(), self.grader)
    }
}

impl<'a> VerdictLog<'a> {
    pub fn of(suite: &'a Suite) -> Self {
        Self { suite, stored: OnceLock::new(), new: Mutex::default() }
    }

    /// The last line for an answer counts. One that cannot be read is passed over, since the answer can be graded again.
    fn stored(&self) -> &HashMap<Key, LoggedVerdict> {
        self.stored.get_or_init(|| {
            let text = read_text(&self.suite.path(FILE)).unwrap_or_default();
            let lines = text.lines().filter_map(|line| serde_json::from_str::<LoggedVerdict>(line).ok());
            lines.filter(|line| line.format <= FORMAT).map(|line| (line.key(), line)).collect()
        })
    }

    pub fn get(&self, case: &str, fingerprint: &str, answer_hash: String, grader: u32) -> Option<&LoggedVerdict> {
        self.stored().get(&(case.to_owned(), fingerprint.to_owned(), answer_hash, grader))
    }

    /// It is written by [`Self::save`], which a command that only reads does not call.
    pub fn note(&self, line: LoggedVerdict) {
        if self.stored().get(&line.key()) != Some(&line) {
            self.new.lock().into_iter().for_each(|mut new| drop(new.insert(line.key(), line.clone())));
        }
    }

    pub fn save(&self) -> Result<()> {
        let mut lines: Vec<(Key, LoggedVerdict)> =
            self.new.lock().map(|mut new| new.drain().collect()).unwrap_or_default();
        lines.sort_by(|a, b| a.0.cmp(&b.0));
        let lines = lines.iter().map(|(_, line)| serde_json::to_string(line)).collect::<Result<Vec<_>, _>>()?;
        if lines.is_empty() { Ok(()) } else { disk::append_line(&self.suite.path(FILE), &lines.join("\n")) }
    }
}
