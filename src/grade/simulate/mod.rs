//! Runs the bug, the real fix and an answer on the same invented inputs, and compares what they do.

mod arithmetic;
mod c;
mod calls;
mod difference;
mod fault;
mod library;
mod machine;
mod memory;
mod program;
mod scene;
mod search;
mod steering;
mod stores;
mod story;
mod strings;
mod trial;
mod verdict;
mod versions;
mod world;

use self::program::Program;
use self::scene::Scene;
use super::compiles::CompileCheck;
use super::finding::Finding;
use super::subject::{Subject, Version};
use crate::suite::results::Evidence;
use crate::syntax::Language;

/// A change to a macro can reach every function of a file.
const MOST_SCENES: usize = 4;

/// One file to compile, before and after the real fix.
struct Stage {
    path: String,
    bug: Program,
    fix: Program,
    scenes: Vec<Scene>,
}

pub struct Simulation {
    stages: Vec<Stage>,
}

impl Simulation {
    pub fn applies_to(subject: &Subject) -> bool {
        !subject.units.is_empty() && subject.units.iter().all(|unit| unit.language == Language::C)
    }

    pub fn new(subject: &Subject, compile_check: &CompileCheck) -> Self {
        let [bugs, fixes] = [subject.unchanged(), subject.fixed()].map(|version| lower(compile_check, &version));
        let stage = |((path, bug), (_, fix)): ((String, Program), (String, Program))| {
            let followed = versions::followed(&fix, &[&bug]);
            let entries = versions::changed(&bug, &fix).into_iter().take(MOST_SCENES);
            let scenes = entries.map(|entry| Scene::explore([&bug, &fix], entry, &followed)).collect();
            Stage { path, bug, fix, scenes }
        };
        Self { stages: bugs.into_iter().zip(fixes).map(stage).collect() }
    }

    /// A world in which the bug and the real fix differ, in words.
    pub fn revealing(&self) -> Option<&str> {
        let examples = self.stages.iter().flat_map(|stage| &stage.scenes).filter_map(|scene| scene.revealing.as_ref());
        examples.min_by_key(|example| example.strangeness).map(|example| example.sentence.as_str())
    }

    /// None where running the code cannot tell.
    pub fn judge(&self, compile_check: &CompileCheck, version: &Version) -> Option<Finding> {
        self.revealing()?;
        let (answers, mut tallies) = (lower(compile_check, version), Vec::new());
        let mut is_whole = true;
        for Stage { path, bug, fix, scenes } in &self.stages {
            let (_, answer) = answers.iter().find(|(own, _)| own == path)?;
            let followed = versions::followed(fix, &[bug, answer]);
            is_whole &= versions::is_as_fixed_outside([bug, fix, answer], scenes);
            for scene in scenes {
                versions::is_comparable(fix, answer, scene.entry).then_some(())?;
                tallies.push(trial::of([bug, fix, answer], scene, &followed));
            }
        }
        let finding = verdict::of(&tallies).filter(|finding| is_whole || finding.holds == Some(false))?;
        Some(Finding { evidence: Evidence::Simulated, ..finding })
    }
}

fn lower(compile_check: &CompileCheck, version: &Version) -> Vec<(String, Program)> {
    compile_check.preprocessed(version).into_iter().map(|(path, text)| (path, c::lower(&text))).collect()
}
