//! Adds to a label's answers file, so that no crash or second writer can damage it.

use std::fs::{File, TryLockError};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};

use super::answers::Entry;
use super::label::Label;
use super::{Suite, disk};

/// The sole right to add to a label's answers and to replace its results.
pub struct Journal {
    file: File,
    path: PathBuf,
    stale_marker: PathBuf,
    has_written: bool,
}

fn stale_marker(suite: &Suite, label: &Label) -> PathBuf {
    suite.path(format!("results/.{label}.ungraded"))
}

/// Whether answers arrived that the results file has not seen, as after a kill.
pub fn results_are_behind(suite: &Suite, label: &Label) -> bool {
    stale_marker(suite, label).exists()
}

impl Journal {
    pub fn open(suite: &Suite, label: &Label) -> Result<Self> {
        let path = suite.answers_path(label);
        disk::make_parent(&path)?;
        let opened = File::options().read(true).append(true).create(true).open(&path);
        let file = opened.with_context(|| format!("cannot write {}", path.display()))?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            bail!("another bugreplay is working on the label `{label}`. Wait for it, or choose another --label.");
        }
        Ok(Self { file, path, stale_marker: stale_marker(suite, label), has_written: false })
    }

    pub fn append(&mut self, entry: &Entry) -> Result<()> {
        let line = serde_json::to_string(entry)? + "\n";
        self.write_line(&line).map_err(|cause| {
            let next = "The answers before this one are kept; make room, and the same command goes on";
            anyhow!("cannot write {}: {cause}. {next}.", self.path.display())
        })
    }

    fn write_line(&mut self, line: &str) -> std::io::Result<()> {
        if !self.has_written {
            File::create(&self.stale_marker)?;
            let mut last = [b'\n'];
            if self.file.seek(SeekFrom::End(-1)).is_ok() {
                self.file.read_exact(&mut last)?;
            }
            if last != [b'\n'] {
                self.file.write_all(b"\n")?;
            }
            self.has_written = true;
        }
        self.file.write_all(line.as_bytes())
    }

    /// Call when the results file reflects every answer.
    pub fn settle(&mut self) -> Result<()> {
        self.file.sync_all().with_context(|| format!("cannot write {}", self.path.display()))?;
        let _ = std::fs::remove_file(&self.stale_marker);
        self.has_written = false;
        Ok(())
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        // A run that was refused before its first answer leaves nothing behind.
        if self.file.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            let _ = std::fs::remove_file(&self.path);
            let _ = self.path.parent().map(std::fs::remove_dir);
        }
    }
}
