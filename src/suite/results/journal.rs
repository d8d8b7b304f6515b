//! Adds to a label's answers file, so that no crash, second writer or git command can lose an answer.
//!
//! git replaces a file and does not write into it, as `git stash` or a checkout may do in the middle of a run. Writing
//! to the new file would make `git stash pop` refuse. So the answers wait in `results/.pending/` until the old lines are
//! back or the run ends. If it is killed first, they are read from there.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;

use super::answers::Entry;
use super::label::Label;
use crate::suite::{Suite, decode, disk};

const PENDING: &str = "results/.pending";

/// The sole right to add to a label's answers and to replace its results.
pub struct Journal {
    path: PathBuf,
    /// With the length that it should have. None until there is one.
    file: Option<(File, u64)>,
    /// It is also the lock.
    pending: File,
    pending_path: PathBuf,
    /// The lines of this command, and of a killed one that left some pending.
    own: Vec<String>,
    /// How many of those are in `pending`.
    waiting: usize,
    /// The last line that the answers file is known to have had.
    last_seen: Option<String>,
    /// The file as it was at the start.
    first_text: String,
}

#[derive(PartialEq, Deserialize)]
struct RunOfLine {
    run: u32,
    run_id: Option<String>,
}

fn pending_path(suite: &Suite, label: &Label) -> PathBuf {
    suite.path(PENDING).join(format!("{label}.jsonl"))
}

fn text_of(path: &Path) -> io::Result<String> {
    if path.exists() { fs::read(path).map(|bytes| decode(&bytes)) } else { Ok(String::new()) }
}

fn not_in<'a>(text: &str, lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut lines = lines.peekable();
    let known: HashSet<&str> = if lines.peek().is_some() { text.lines().collect() } else { HashSet::new() };
    lines.filter(|line| !known.contains(line)).map(str::to_owned).collect()
}

/// Those that the label's answers file, whose text is given, does not have yet.
pub fn pending_lines(suite: &Suite, label: &Label, answers: &str) -> Vec<String> {
    not_in(answers, text_of(&pending_path(suite, label)).unwrap_or_default().lines())
}

fn is_at(file: &File, path: &Path) -> bool {
    let identity = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
    file.metadata().map(identity).ok().is_some_and(|own| path.metadata().map(identity).ok() == Some(own))
}

fn lock(path: &Path, label: &Label) -> Result<File> {
    let mut tries = 0;
    // A command that ends removes its file, and the folder if that was the last. So this one may have to try again.
    loop {
        tries += 1;
        disk::make_ignored(disk::make_parent(path)?);
        match File::options().append(true).create(true).open(path) {
            Ok(file) if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) => {
                bail!("another bugreplay is working on the label `{label}`. Wait for it, or choose another --label.")
            }
            Ok(file) if is_at(&file, path) => return Ok(file),
            Err(fault) if tries > 3 => return Err(fault).with_context(|| format!("cannot write {}", path.display())),
            _ => {}
        }
    }
}

impl Journal {
    pub fn open(suite: &Suite, label: &Label) -> Result<Self> {
        let (path, pending_path) = (suite.answers_path(label), pending_path(suite, label));
        let pending = lock(&pending_path, label)?;
        suite.remove_leftovers();
        // Earlier releases marked a killed run with this.
        let _ = fs::remove_file(suite.path(format!("results/.{label}.ungraded")));
        let own: Vec<String> = text_of(&pending_path)?.lines().map(str::to_owned).collect();
        let (first_text, waiting) = (text_of(&path).unwrap_or_default(), own.len());
        let mut journal = Self { path, file: None, pending, pending_path, waiting, own, last_seen: None, first_text };
        journal.catch_up().with_context(|| format!("cannot write {}", journal.path.display()))?;
        Ok(journal)
    }

    pub fn append(&mut self, entry: &Entry) -> Result<()> {
        self.own.push(serde_json::to_string(entry)?);
        self.write_last().map_err(|cause| {
            let next = "The answers before this one are kept; make room, and the same command goes on";
            anyhow!("cannot write {}: {cause}. {next}.", self.path.display())
        })
    }

    fn is_intact(&self) -> bool {
        let is_ours = |(file, length): &(File, u64)| {
            is_at(file, &self.path) && file.metadata().is_ok_and(|it| it.len() == *length)
        };
        self.waiting == 0 && self.file.as_ref().is_some_and(is_ours)
    }

    fn write_last(&mut self) -> io::Result<()> {
        if self.is_intact() {
            return self.write(self.own[self.own.len() - 1..].to_vec(), "");
        }
        let text = text_of(&self.path)?;
        if self.last_seen.as_ref().is_none_or(|last| text.lines().any(|line| line == last)) {
            return self.catch_up();
        }
        self.pending.write_all((self.own[self.waiting..].join("\n") + "\n").as_bytes())?;
        self.waiting = self.own.len();
        Ok(())
    }

    /// Gives the file that is there now each line of this command that it lacks.
    fn catch_up(&mut self) -> io::Result<()> {
        let text = text_of(&self.path)?;
        let lacking = not_in(&text, self.own.iter().map(String::as_str));
        self.last_seen = text.lines().last().map(str::to_owned);
        if self.path.exists() || !lacking.is_empty() {
            self.path.parent().map(fs::create_dir_all).transpose()?;
            let file = File::options().append(true).create(true).open(&self.path)?;
            let length = file.metadata()?.len();
            self.file = Some((file, length));
            self.write(lacking, if text.is_empty() || text.ends_with('\n') { "" } else { "\n" })?;
        }
        self.waiting = 0;
        self.pending.set_len(0)
    }

    /// `lead` ends a line that was left open.
    fn write(&mut self, mut lines: Vec<String>, lead: &str) -> io::Result<()> {
        let Some((file, length)) = &mut self.file else { return Ok(()) };
        let text: String = [lead].into_iter().chain(lines.iter().flat_map(|line| [line, "\n"])).collect();
        file.write_all(text.as_bytes())?;
        *length += text.len() as u64;
        self.last_seen = lines.pop().or(self.last_seen.take());
        Ok(())
    }

    /// Whether git has taken lines out of the file, and has not put them back.
    pub fn has_lost_lines(&self) -> bool {
        let lacks = |last: &String| text_of(&self.path).is_ok_and(|text| !text.lines().any(|line| line == last));
        !self.is_intact() && self.last_seen.as_ref().is_some_and(lacks)
    }

    /// Call when no more answers will come.
    pub fn settle(&mut self) -> Result<()> {
        if !self.is_intact() {
            // A stash that is still not popped holds answers of the run that went on, and they would be asked for again.
            let run_of = |line: &str| serde_json::from_str::<RunOfLine>(line).ok();
            let run = self.own.last().and_then(|line| run_of(line));
            let earlier = self.first_text.lines().filter(|line| run.is_some() && run_of(line) == run);
            self.own = not_in(&self.own.join("\n"), earlier).into_iter().chain(self.own.drain(..)).collect();
        }
        let caught_up = if self.is_intact() { Ok(()) } else { self.catch_up() };
        let synced = caught_up.and_then(|()| self.file.iter().try_for_each(|(file, _)| file.sync_all()));
        synced.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        if self.waiting > 0 || fs::remove_file(&self.pending_path).is_err() {
            return;
        }
        // A run that was refused before its first answer leaves nothing behind.
        let folder = self.pending_path.parent().unwrap_or(&self.pending_path);
        if fs::read_dir(folder).is_ok_and(|entries| entries.count() == 1) {
            let _ = fs::remove_file(folder.join(".gitignore")).and_then(|()| fs::remove_dir(folder));
            let _ = self.path.parent().map(fs::remove_dir);
        }
    }
}
