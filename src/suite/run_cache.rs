//! `results/.test-runs/`: what test commands reported, kept only to spare running them again.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Suite, create_new};

pub struct RunCache {
    folder: PathBuf,
}

impl RunCache {
    pub fn of(suite: &Suite) -> Self {
        Self { folder: suite.path("results/.test-runs") }
    }

    pub fn read<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_slice(&std::fs::read(self.folder.join(key)).ok()?).ok()
    }

    /// A failure costs only time, and a file that was cut short does not parse.
    pub fn keep(&self, key: &str, run: &impl Serialize) {
        let _ = create_new(&self.folder.join(".gitignore"), "*\n");
        let _ = serde_json::to_vec(run).map(|text| std::fs::write(self.folder.join(key), text));
    }
}
