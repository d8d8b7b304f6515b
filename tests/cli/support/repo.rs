//! A git repository with a made-up history.

use std::cell::Cell;
use std::path::PathBuf;
use std::process::Command;

use super::{Folder, write};

const DAY: u64 = 24 * 3600;

pub struct Repo {
    pub root: PathBuf,
    clock: Cell<u64>,
}

impl Repo {
    pub fn new(folder: &Folder, name: &str) -> Self {
        let repo = Self::at(folder.path(name));
        std::fs::create_dir_all(&repo.root).unwrap();
        repo.git("init -q -b main");
        repo
    }

    /// One that is there already.
    pub fn at(root: PathBuf) -> Self {
        Self { root, clock: Cell::new(1_700_000_000) }
    }

    /// In a folder beside this one.
    pub fn cloned(&self, name: &str, flags: &str) -> Self {
        self.git(&format!("clone -q {flags} . ../{name}"));
        Self::at(self.root.with_file_name(name))
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        let output = self.try_git(line);
        assert!(output.status.success(), "git {line}: {output:?}");
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    pub fn try_git(&self, line: &str) -> std::process::Output {
        let mut command = Command::new("git");
        command.args(shlex::split(line).unwrap()).current_dir(&self.root).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "Tester").env(format!("GIT_{role}_EMAIL"), "tester@example.com");
            command.env(format!("GIT_{role}_DATE"), format!("{} +0000", self.clock.get()));
        }
        command.output().unwrap()
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        write(&self.root.join(path), contents);
        self
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = std::fs::read_to_string(self.root.join(path)).unwrap();
        assert!(text.contains(old), "no {old:?} in {path}");
        self.write(path, text.replacen(old, new, 1))
    }

    /// Commits everything, a day after the last time, and returns the id.
    pub fn commit(&self, message: impl AsRef<[u8]>) -> String {
        self.clock.set(self.clock.get() + DAY);
        self.write(".git/message", message).git("add -A");
        self.git("commit -q --allow-empty -F .git/message");
        self.git("rev-parse HEAD")
    }
}
