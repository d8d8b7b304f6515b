//! Runs the bug, the real fix and an answer on the same invented inputs, and compares what they do.

#[cfg(test)]
mod against_compiler;
mod arithmetic;
mod c;
mod calls;
mod difference;
mod fault;
mod library;
mod likeness;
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
use self::scene::{Example, Scene};
use self::world::ODD;
use crate::answer::subject::{Subject, Version};
use crate::grade::checks::compiles::CompileCheck;
use crate::grade::finding::Finding;
use crate::suite::results::Evidence;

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

    /// The tamest world in which the bug and the real fix differ.
    pub fn revealing(&self) -> Option<&Example> {
        let examples = self.stages.iter().flat_map(|stage| &stage.scenes).filter_map(|scene| scene.revealing.as_ref());
        examples.min_by_key(|example| example.strangeness)
    }

    /// None where running the code cannot tell.
    pub fn judge(&self, compile_check: &CompileCheck, version: &Version, is_suspected: bool) -> Option<Finding> {
        self.revealing()?;
        let answers = lower(compile_check, version);
        let (mut findings, mut is_whole) = (Vec::new(), true);
        for Stage { path, bug, fix, scenes } in &self.stages {
            let (_, answer) = answers.iter().find(|(own, _)| own == path)?;
            let followed = versions::followed(fix, &[bug, answer]);
            is_whole &= versions::is_as_fixed_outside([bug, fix, answer], scenes);
            for scene in scenes {
                let Some(revealing) = &scene.revealing else { continue };
                let tally = versions::is_comparable(fix, answer, scene.entry)
                    .then(|| trial::of([bug, fix, answer], scene, &followed));
                findings.push(tally.and_then(|tally| verdict::of(&tally, revealing.strangeness / ODD, is_suspected)));
            }
        }
        // The worst speaks: a sure failure, a doubtful one, no finding, a doubtful pass.
        let rank = |finding: &Option<Finding>| match finding {
            Some(Finding { holds: Some(false), is_doubtful, .. }) => u8::from(*is_doubtful),
            None => 2,
            Some(passed) => 4 - u8::from(passed.is_doubtful),
        };
        let has_several = findings.len() > 1;
        let mut finding = findings.into_iter().min_by_key(rank)?.filter(|it| is_whole || it.holds == Some(false))?;
        if has_several && finding.holds == Some(false) && !finding.is_doubtful && !self.is_plainly_partial(&answers) {
            finding = finding.doubtful_as("the work may be shared differently between its functions");
        }
        Some(Finding { evidence: Evidence::Simulated, ..finding })
    }

    /// Each function is as in the bug or as in the real fix.
    fn is_plainly_partial(&self, answers: &[(String, Program)]) -> bool {
        self.stages
            .iter()
            .zip(answers)
            .all(|(stage, (_, answer))| versions::is_mixture([&stage.bug, &stage.fix], answer))
    }
}

fn lower(compile_check: &CompileCheck, version: &Version) -> Vec<(String, Program)> {
    compile_check.preprocessed(version).into_iter().map(|(path, text)| (path, c::lower(&text))).collect()
}
