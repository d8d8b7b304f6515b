//! The files of one commit, listed once and read when asked for.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::{History, Id};
use crate::text::decode;

pub struct Snapshot {
    pub history: Arc<History>,
    files: BTreeMap<String, Id>,
}

impl Snapshot {
    pub fn of(history: Arc<History>, commit: Id) -> Result<Self> {
        Ok(Self { files: history.files(commit, |_| true)?.into_iter().collect(), history })
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    pub fn text(&self, path: &str) -> Option<String> {
        Some(decode(&self.history.contents(*self.files.get(path)?).ok()?))
    }

    /// The nearest folder around `path` that has a file of this name, with its slash unless it is the top.
    pub fn nearest<'a>(&self, path: &'a str, name: &str) -> Option<&'a str> {
        let folders = path.rmatch_indices('/').map(|(at, _)| &path[..=at]);
        folders.chain([""]).find(|folder| self.has(&format!("{folder}{name}")))
    }
}
