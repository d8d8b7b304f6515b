//! `results/.earlier/`: the verdicts of earlier runs, kept only to spare grading them again.

use std::path::PathBuf;

use super::Results;
use super::answers::Run;
use crate::suite::{Suite, disk, stable_hash};

const FOLDER: &str = "results/.earlier";

/// Named by the answers themselves, so that no edit of an answers file can leave a wrong one in use.
fn path(suite: &Suite, run: &Run) -> PathBuf {
    let name = stable_hash(run.entries().map(|entry| serde_json::to_vec(entry).unwrap_or_default()));
    suite.path(FOLDER).join(format!("{name}.json"))
}

pub fn read(suite: &Suite, run: &Run) -> Option<Results> {
    Results::read(&path(suite, run)).ok()
}

/// A failure costs only time, as in a suite that may not be written to.
pub fn keep(suite: &Suite, run: &Run, results: &Results) {
    disk::make_ignored(&suite.path(FOLDER));
    let _ = results.write_to(&path(suite, run));
}
