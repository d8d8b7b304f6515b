//! Runs the bug, the real fix and an answer on the same invented inputs, and compares what they do.
//!
//! This gives evidence about a C answer that has no test and is written differently from the real fix. One function of
//! a real project can seldom be linked and run alone, so it is interpreted: `c` lowers preprocessed C to the form in
//! `program`, and `machine` runs that. Arguments, memory and the results of unknown calls are invented when they are
//! first read. One set of such values is a scenario.
//!
//! `target` searches for scenarios in which the bug and the real fix differ, and `trial` runs the answer in those and
//! others. An invented input may be one that the real program never produces, so an answer is held only to scenarios as
//! plausible as the most plausible one that reveals the bug. `grade::checks::simulation` interprets the results.

#[cfg(test)]
mod against_compiler;
mod argument_hash;
mod arithmetic;
mod branch_hints;
mod c;
mod calls;
mod counterexample;
mod describe;
mod difference;
mod fault;
mod library;
mod machine;
mod memory;
mod program;
mod scenario;
mod search;
mod standard_results;
mod stores;
mod strings;
mod target;
mod trial;
mod versions;

pub use self::counterexample::Counterexample;
use self::program::Program;
use self::target::Target;
pub use self::trial::{Behaviour, FunctionTally};

/// A change to a macro can reach every function of a file.
const MOST_TARGETS: usize = 4;

/// The path of each file to compile, and its text as the preprocessor leaves it.
pub type Sources = Vec<(String, String)>;

/// One file to compile, before and after the real fix.
struct TranslationUnit {
    path: String,
    bug: Program,
    fix: Program,
    targets: Vec<Target>,
}

pub struct Simulation {
    units: Vec<TranslationUnit>,
}

/// What an answer did.
pub struct Trial {
    /// For each function in which the bug shows, and that the answer's version can stand in for.
    pub tallies: Vec<FunctionTally>,
    /// Every function in which the answer or the real fix has a change was run.
    pub is_whole: bool,
    /// The answer may have moved work from one of the real fix's functions to another, so that each alone looks wrong.
    pub may_move_work: bool,
}

impl Simulation {
    pub fn new(bug: Sources, fix: Sources) -> Self {
        let unit = |((path, bug), (_, fix)): ((String, String), (String, String))| {
            let (bug, fix) = (c::lower(&bug), c::lower(&fix));
            let followed = versions::followed(&fix, &[&bug]);
            let entries = versions::changed(&bug, &fix).into_iter().take(MOST_TARGETS);
            let targets = entries.map(|entry| Target::explore([&bug, &fix], entry, &followed)).collect();
            TranslationUnit { path, bug, fix, targets }
        };
        Self { units: bug.into_iter().zip(fix).map(unit).collect() }
    }

    /// The likeliest input on which the bug and the real fix differ.
    pub fn revealing(&self) -> Option<&Counterexample> {
        let examples = self.units.iter().flat_map(|unit| &unit.targets).filter_map(|target| target.revealing.as_ref());
        examples.min_by_key(|example| example.implausibility)
    }

    pub fn try_answer(&self, sources: &Sources) -> Option<Trial> {
        let (mut tallies, mut is_whole, mut is_mixture) = (Vec::new(), true, true);
        for TranslationUnit { path, bug, fix, targets } in &self.units {
            let answer = &c::lower(&sources.iter().find(|(own, _)| own == path)?.1);
            let followed = versions::followed(fix, &[bug, answer]);
            is_whole &= versions::is_as_fixed_outside([bug, fix, answer], targets);
            is_mixture &= versions::is_mixture([bug, fix], answer);
            for target in targets.iter().filter(|target| target.revealing.is_some()) {
                match versions::is_comparable(fix, answer, target.entry) {
                    true => tallies.push(trial::of([bug, fix, answer], target, &followed)),
                    false => is_whole = false,
                }
            }
        }
        let may_move_work = !is_mixture && self.units.iter().map(|unit| unit.targets.len()).sum::<usize>() > 1;
        Some(Trial { tallies, is_whole: is_whole && sources.len() == self.units.len(), may_move_work })
    }
}
