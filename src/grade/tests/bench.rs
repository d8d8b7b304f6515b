//! Lays out a case's files with an answer applied, and runs its test command there.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::outcome::TestRun;
use super::report::Report;
use crate::grade::Tools;
use crate::sandbox::{Scratch, Task};
use crate::suite::case::{Case, Files};
use crate::suite::decode;
use crate::suite::spec::{Test, filled};
use crate::suite::work::FilePatch;

const LONGEST_REPORT: u64 = 64 << 20;

/// What an answer puts into the folder.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edit {
    /// Whole files, by path.
    pub files: Files,
    /// For `{{MODEL_FIX}}`.
    pub code: String,
    /// An agent's changes, in place of `files`.
    pub patches: Vec<FilePatch>,
}

/// Why tests cannot run, as a sentence without its full stop.
pub type Obstacle = String;

pub struct Bench<'a> {
    pub case: &'a Case,
    pub test: &'a Test,
    tools: &'a Tools,
    unchanged: Edit,
    /// The repository's tree after a run with the bug. Left-over builds can then only make an answer fail, never pass.
    built: OnceLock<Result<(Scratch, Arc<TestRun>), Obstacle>>,
}

fn obstacle(fault: std::io::Error) -> Obstacle {
    format!("Its tests could not be started ({})", fault.kind())
}

/// A file that is not UTF-8 gets its own bytes back on every line that is unchanged.
fn encoded_as(old: &[u8], text: &str) -> Vec<u8> {
    let odd_lines = old.split_inclusive(|byte| *byte == b'\n').filter(|line| str::from_utf8(line).is_err());
    let originals: HashMap<String, &[u8]> = odd_lines.map(|line| (decode(line), line)).collect();
    text.split_inclusive('\n')
        .flat_map(|line| originals.get(line).copied().unwrap_or(line.as_bytes()))
        .copied()
        .collect()
}

impl<'a> Bench<'a> {
    pub fn new(case: &'a Case, test: &'a Test, tools: &'a Tools, unchanged: Edit) -> Self {
        Self { case, test, tools, unchanged, built: OnceLock::new() }
    }

    /// With the bug, from the folder that every answer starts from.
    pub fn run_unchanged(&self) -> Result<Arc<TestRun>, Obstacle> {
        if self.test.tree { self.built().map(|(_, run)| run.clone()) } else { self.run(&self.unchanged) }
    }

    pub fn run(&self, edit: &Edit) -> Result<Arc<TestRun>, Obstacle> {
        self.run_within(edit, self.test.timeout())
    }

    pub fn run_within(&self, edit: &Edit, timeout_s: f64) -> Result<Arc<TestRun>, Obstacle> {
        let scratch = self.scratch()?;
        if self.test.tree {
            scratch.copy_work_from(&self.built()?.0).map_err(obstacle)?;
        } else {
            self.case
                .tree
                .iter()
                .try_for_each(|(path, text)| scratch.put(path, text.as_bytes(), false))
                .map_err(obstacle)?;
        }
        self.run_in(&scratch, edit, !self.test.tree, timeout_s).map_err(obstacle)
    }

    fn scratch(&self) -> Result<Scratch, Obstacle> {
        match self.tools.sandbox.trouble() {
            Some(_) => Err("There is no sandbox here for its tests".into()),
            None => self.tools.sandbox.scratch().map_err(obstacle),
        }
    }

    fn built(&self) -> Result<&(Scratch, Arc<TestRun>), Obstacle> {
        let build = || {
            let scratch = self.scratch()?;
            let (history, commit) = self
                .tools
                .tree_before(self.case)
                .ok_or("Its tests need the repository, and the setting `repo` names none with its commit")?;
            history.export(commit, &scratch.work()).map_err(|_| "The repository lacks some files of its commit")?;
            let run = self.run_in(&scratch, &self.unchanged, true, self.test.timeout()).map_err(obstacle)?;
            Ok((scratch, run))
        };
        self.built.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    fn run_in(&self, scratch: &Scratch, edit: &Edit, is_fresh: bool, timeout_s: f64) -> std::io::Result<Arc<TestRun>> {
        let old = |path: &str| scratch.read(path, LONGEST_REPORT).unwrap_or_default();
        edit.files.iter().try_for_each(|(path, text)| scratch.put(path, &encoded_as(&old(path), text), false))?;
        for patch in &edit.patches {
            let old = if patch.is_new { Vec::new() } else { old(&patch.path) };
            match patch.apply(&decode(&old)) {
                _ if patch.is_deleted => drop(scratch.clear(&patch.path)?),
                Some(new) => scratch.put(&patch.path, &encoded_as(&old, &new), new.starts_with("#!"))?,
                // The agent had the whole tree, and this folder has only the case's files.
                None => {}
            }
        }
        if let Some(template) = &self.case.template {
            let extension = self.case.snippet_file.as_ref().and_then(|path| Some(path.rsplit_once('.')?.1));
            let extension = extension.unwrap_or(self.case.language().extension());
            scratch.put(&format!("snippet.{extension}"), filled(template, &edit.code).as_bytes(), false)?;
        }
        for (path, file) in &self.case.test_files {
            match file.template() {
                Some(template) => scratch.put(path, filled(template, &edit.code).as_bytes(), file.is_executable)?,
                // Written again, it would be built again.
                None if !is_fresh && !edit.files.contains_key(path) => {}
                None => scratch.put(path, &file.bytes, file.is_executable)?,
            }
        }
        let reports = || {
            self.test
                .junit
                .iter()
                .flat_map(|path| scratch.files(path))
                .filter(|file| Some(file) == self.test.junit.as_ref() || file.ends_with(".xml"))
        };
        reports().try_for_each(|stale| scratch.clear(&stale).map(drop))?;

        let tree = self.test.tree.then(|| self.tools.tree_before(self.case)).flatten();
        let repository = tree.map(|(history, _)| history.root.clone());
        let task = Task { repository, ..Task::of_shell(&self.test.command, Duration::from_secs_f64(timeout_s)) };
        let finished = self.tools.sandbox.run(scratch, &task)?;
        // Some runners name a test by its file's whole path.
        let folder = format!("{}/", self.tools.sandbox.work_folder(scratch).display());
        let mut report = Report::default();
        for bytes in reports().filter_map(|file| scratch.read(&file, LONGEST_REPORT)) {
            report.add_junit(&String::from_utf8_lossy(&bytes).replace(&folder, ""));
        }
        let output = finished.output.replace(&folder, "");
        for add in [Report::add_junit, Report::add_tap, Report::add_plain] {
            if report.0.is_empty() && self.test.junit.is_none() {
                add(&mut report, &output);
            }
        }
        Ok(Arc::new(TestRun::new(report, &finished)))
    }
}
