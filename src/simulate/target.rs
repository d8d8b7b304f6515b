//! Explores one function that the real fix changes, before any answer is tried.
//!
//! It runs the bug and the real fix side by side, keeps the scenarios that cover their branches, and notes the most
//! plausible one in which they differ. Scenarios in which the real fix itself goes wrong are taken to be impossible
//! inputs, and reveal nothing. The resulting [`Target`] is shared by all answers to the case.

use std::collections::HashSet;

use super::counterexample::{Counterexample, Pair};
use super::difference::{self, Aspect, Difference};
use super::fault::{FaultKind, Stop};
use super::machine::{Followed, Run, run};
use super::program::Program;
use super::scenario::{ODD, Scenario};
use super::search::{Search, implausibility_of};

/// Steps for finding scenarios, and how many more are spent while none reveals the bug.
const STEPS: u64 = 500_000;
const MOST_STEPS: u64 = 2_000_000;
const PATIENCE: u64 = 60_000;

pub struct Target {
    /// The key of the function.
    pub entry: u64,
    pub scenarios: Vec<Scenario>,
    /// What the bug or the real fix was seen to call.
    pub callees: HashSet<u64>,
    /// In some scenario the bug faults or leaks, so that is what the fix is for.
    pub is_about_fault: bool,
    /// The most plausible scenario that reveals the bug.
    pub revealing: Option<Counterexample>,
}

pub fn start<'p>(program: &'p Program, entry: u64, followed: &'p Followed, scenario: &'p Scenario) -> Run<'p> {
    run(program, &program.functions[&entry], followed, scenario)
}

/// A scenario in which the real fix itself goes wrong shows nothing.
fn is_usable(fix: &Run) -> bool {
    let overflows = fix.machine.memory.soft_faults.iter().any(|soft_fault| soft_fault.kind == FaultKind::Overflow);
    matches!(fix.end, Ok(_) | Err(Stop::Left)) && !overflows
}

/// Going further into an array is a fault only where that is all that the bug does.
pub fn symptoms<'p>(fix: &mut Run<'p>, bug: &mut Run<'p>) -> Option<Vec<Difference>> {
    if !is_usable(fix) {
        return None;
    }
    let mut all = difference::between(fix, bug)?;
    if all.len() > 1 {
        all.retain(|difference| !matches!(difference.aspect, Aspect::Reach(_)));
    }
    Some(all)
}

impl Target {
    pub fn explore([bug, fix]: [&Program; 2], entry: u64, followed: &Followed) -> Self {
        let (mut search, mut revealing) = (Search::new(Vec::new()), None::<(u32, Scenario, Difference)>);
        let (mut callees, mut fault_tier) = (HashSet::new(), u32::MAX);
        while search.steps < MOST_STEPS
            && (revealing.is_none() || search.steps < STEPS && !search.has_stalled(PATIENCE))
        {
            let scenario = search.next_scenario();
            let (mut fixed, mut buggy) =
                (start(fix, entry, followed, &scenario), start(bug, entry, followed, &scenario));
            let symptoms = symptoms(&mut fixed, &mut buggy);
            if let Some([first, ..]) = symptoms.as_deref()
                && revealing.as_ref().is_none_or(|known| implausibility_of(&[&fixed, &buggy]) < known.0)
            {
                revealing = Some((implausibility_of(&[&fixed, &buggy]), scenario.clone(), first.clone()));
            }
            callees.extend([&fixed, &buggy].iter().flat_map(|run| &run.machine.events).map(|event| event.name.key));
            callees.extend(fixed.machine.entered.iter().chain(&buggy.machine.entered));
            if symptoms.iter().flatten().any(|symptom| symptom.aspect.is_fault()) {
                fault_tier = fault_tier.min(implausibility_of(&[&fixed, &buggy]) / ODD);
            }
            // Where the two take different steps, the changed code has been reached.
            let has_parted = fixed.machine.steps != buggy.machine.steps;
            let class = symptoms.map_or(0, |symptoms| if symptoms.is_empty() { 1 + u64::from(has_parted) } else { 3 });
            search.learn(&scenario, &[&fixed, &buggy], class, class == 3);
        }
        let pair = Pair { programs: [fix, bug], entry, followed, other_name: "the bug" };
        let revealing = revealing.map(|(_, scenario, difference)| pair.counterexample(&scenario, &difference));
        let is_about_fault = revealing.as_ref().is_some_and(|example| fault_tier <= example.implausibility / ODD);
        Self { entry, scenarios: search.into_scenarios(), callees, is_about_fault, revealing }
    }
}
