//! `results/.cache/`: test runs, proofs and verdicts, kept only to spare finding them again.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::suite::{Suite, disk};

pub struct Cache {
    folder: PathBuf,
    is_distrusted: AtomicBool,
}

impl Cache {
    pub fn of(suite: &Suite) -> Self {
        Self { folder: suite.path("results/.cache"), is_distrusted: AtomicBool::new(false) }
    }

    /// From now on, what earlier commands found is not taken on trust.
    pub fn distrust(&self) {
        self.is_distrusted.store(true, Relaxed);
    }

    pub fn read<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let file = (!self.is_distrusted.load(Relaxed)).then(|| self.folder.join(key))?;
        serde_json::from_slice(&std::fs::read(file).ok()?).ok()
    }

    /// A failure costs only time, and a file that was cut short does not parse.
    pub fn keep(&self, key: &str, value: &impl Serialize) {
        disk::make_ignored(&self.folder);
        let _ = serde_json::to_vec(value).map(|text| std::fs::write(self.folder.join(key), text));
    }
}
