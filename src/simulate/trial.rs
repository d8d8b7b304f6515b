//! Runs an answer beside the bug and the real fix, for one function.
//!
//! It starts with the target's scenarios, and then searches further, since the answer may have branches of its own. In
//! each scenario the answer's [`Behaviour`] is classified by how it differs from the real fix, and by whether the bug
//! differs in the same way. Only scenarios as plausible as the most plausible one that reveals the bug are counted. A
//! failure in any other is just noted.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::calls::Event;
use super::counterexample::{Counterexample, Pair};
use super::difference::{self, Aspect, Difference};
use super::fault::FaultKind;
use super::machine::{Followed, Run};
use super::memory::Input;
use super::program::{Program, Role};
use super::scenario::{ChosenValue, ODD, Scenario, ValueSource};
use super::search::{Search, implausibility_of};
use super::target::{Target, start, symptoms};

/// Steps after the target's own scenarios.
const STEPS: u64 = 200_000;
const PATIENCE: u64 = 60_000;

/// What an answer does in one scenario, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Behaviour {
    /// Where the bug does not show, it does as the other two.
    Agrees,
    /// Where the bug shows, it does as the real fix.
    Cures,
    /// It does as the real fix but for minor effects, such as what it logs.
    NearlyAgrees,
    /// It is rid of the bug's symptom, but does not do just as the real fix.
    CuresOtherwise,
    /// It differs, after a call that only it makes or in a way that cannot be followed.
    Unknown,
    /// Where the bug shows, it does as neither, or differs only in a call or in how far it reads.
    Deviates,
    /// It differs where the bug does not show.
    Breaks,
    /// It goes wrong just as the bug does.
    KeepsBug,
    /// It crashes, leaks or has undefined behaviour where the bug does not.
    AddsFault,
}

/// What an answer did in the scenarios of one function.
#[derive(Default)]
pub struct FunctionTally {
    /// How many scenarios there were of each behaviour, among those as plausible as the best that reveals the bug.
    counts: BTreeMap<Behaviour, u32>,
    /// For the worst behaviour in those scenarios, if it differs from the real fix.
    pub worst: Option<(Behaviour, Counterexample)>,
    /// It goes wrong in some less likely scenario.
    pub fails_on_odd_input: bool,
    /// It is rid of a crash or the like, and what it keeps of the bug is only a result, which the fix may change in passing.
    pub keeps_only_a_result: bool,
    /// It tests whether a pointer is null where neither other version does, so no scenario has that.
    pub has_untried_test: bool,
}

impl FunctionTally {
    pub fn count(&self, behaviour: Behaviour) -> u32 {
        self.counts.get(&behaviour).copied().unwrap_or(0)
    }
}

pub fn of([bug, fix, answer]: [&Program; 3], target: &Target, followed: &Followed) -> FunctionTally {
    let (mut search, mut tally, mut limit) = (Search::new(target.scenarios.clone()), FunctionTally::default(), 0);
    let most_odd_values = target.revealing.as_ref().map_or(0, |example| example.implausibility / ODD);
    let mut worst: Option<((Behaviour, Reverse<u32>), Scenario, Difference)> = None;
    let mut cures_a_fault = false;
    while search.has_scenarios_waiting() || search.steps < limit && !search.has_stalled(PATIENCE) {
        if search.has_scenarios_waiting() {
            limit = search.steps + STEPS;
        }
        let scenario = search.next_scenario();
        let [mut fixed, mut buggy, mut answered] =
            [fix, bug, answer].map(|program| start(program, target.entry, followed, &scenario));
        let mut seen = None;
        if let Some(symptoms) = symptoms(&mut fixed, &mut buggy) {
            let differences = difference::between(&mut fixed, &mut answered);
            let (behaviour, difference) = behaviour(target, &symptoms, differences, [&fixed, &buggy, &answered]);
            cures_a_fault |= behaviour < Behaviour::Unknown && symptoms.iter().any(|it| it.aspect.is_fault());
            let rank = (behaviour, Reverse(implausibility_of(&[&fixed, &buggy, &answered])));
            if rank.1.0 / ODD > most_odd_values {
                tally.fails_on_odd_input |= behaviour > Behaviour::Unknown;
            } else {
                *tally.counts.entry(behaviour).or_default() += 1;
                let is_worse = |_: &Difference| worst.as_ref().is_none_or(|known| rank > known.0);
                worst = difference.filter(is_worse).map(|difference| (rank, scenario.clone(), difference)).or(worst);
            }
            seen = Some(behaviour);
        }
        let class = seen.map_or(0, |behaviour| behaviour as u64 + 1);
        search.learn(&scenario, &[&fixed, &buggy, &answered], class, seen == Some(Behaviour::Cures));
    }
    tally.has_untried_test = search.has_untried_test();
    tally.keeps_only_a_result = cures_a_fault && worst.as_ref().is_some_and(|(_, _, it)| it.aspect == Aspect::Result);
    let pair = Pair { programs: [fix, answer], entry: target.entry, followed, other_name: "the answer" };
    tally.worst =
        worst.map(|((behaviour, _), scenario, difference)| (behaviour, pair.counterexample(&scenario, &difference)));
    tally
}

fn behaviour(
    target: &Target,
    symptoms: &[Difference],
    differences: Option<Vec<Difference>>,
    runs: [&Run; 3],
) -> (Behaviour, Option<Difference>) {
    let Some(mut differences) = differences else { return (Behaviour::Unknown, None) };
    let is_symptom = |difference: &&Difference| symptoms.iter().any(|symptom| symptom.aspect == difference.aspect);
    differences.retain(|difference| !matches!(difference.aspect, Aspect::Reach(_)) || is_symptom(&difference));
    let [fix, bug, answer] = runs;
    let Some(first) = differences.first() else {
        return match fix.machine.minor_effects == answer.machine.minor_effects {
            true if symptoms.is_empty() => (Behaviour::Agrees, None),
            true => (Behaviour::Cures, None),
            false => (Behaviour::NearlyAgrees, None),
        };
    };
    let is_fault = |difference: &&Difference| matches!(difference.aspect, Aspect::Fault(_) | Aspect::Leak);
    // A slower loop is no endless one.
    let may_be_slow = first.aspect == Aspect::Fault(FaultKind::Endless) && implausibility_of(&runs) >= ODD;
    // Where the bug is a fault, to avoid that is to cure it, whatever else follows from it.
    let is_faulting_bug = symptoms.iter().any(|symptom| matches!(symptom.aspect, Aspect::Fault(_)));
    let is_result = |difference: &&Difference| matches!(difference.aspect, Aspect::Result | Aspect::End);
    let is_detail = |it: &&Difference| matches!(it.aspect, Aspect::Store(_) | Aspect::ErrorCode | Aspect::Order);
    let complains = |run: &Run| run.machine.events.iter().filter(|event| event.call.role == Role::Complains).count();
    let is_untried =
        |key: &u64| !target.callees.contains(key) && bug.machine.memory.program.functions.contains_key(key);
    let fault = differences.iter().find(is_fault);
    let (behaviour, shown) = if may_be_slow
        || hangs_on_own_call(target, runs)
        || fault.is_some() && answer.machine.entered.iter().any(is_untried)
    {
        (Behaviour::Unknown, first)
    } else if let Some(fault) = fault {
        // A long loop looks like an endless one.
        let is_unproven = fault.aspect == Aspect::Fault(FaultKind::Endless) && !is_symptom(&fault);
        match is_symptom(&fault) {
            _ if is_unproven => (Behaviour::Breaks, fault),
            true => (Behaviour::KeepsBug, fault),
            false => (Behaviour::AddsFault, fault),
        }
    } else if is_failing(fix) && differences.iter().all(|it| is_detail(&it) && !is_symptom(&it)) {
        (Behaviour::CuresOtherwise, first)
    } else if symptoms.is_empty() {
        (Behaviour::Breaks, first)
    } else if complains(fix) > complains(bug) && complains(answer) > 0 && answer.machine.steps != bug.machine.steps {
        (Behaviour::CuresOtherwise, first)
    } else if let Some(kept) = differences.iter().find(is_symptom).filter(|_| !is_faulting_bug) {
        let is_as_bug =
            differences.len() == symptoms.len() && differences.iter().zip(symptoms).all(|(a, b)| a.other == b.other);
        let is_incidental =
            target.is_about_fault && symptoms.iter().all(|it| matches!(it.aspect, Aspect::Store(_) | Aspect::Reach(_)));
        let behaviour = match kept.aspect {
            _ if is_incidental && is_as_bug => Behaviour::CuresOtherwise,
            Aspect::Reach(_) if answer.machine.steps != bug.machine.steps => Behaviour::Deviates,
            _ if is_as_bug => Behaviour::KeepsBug,
            _ => Behaviour::Deviates,
        };
        (behaviour, kept)
    } else if let Some(result) = differences.iter().find(is_result) {
        (if is_faulting_bug { Behaviour::CuresOtherwise } else { Behaviour::Breaks }, result)
    } else {
        (Behaviour::CuresOtherwise, first)
    };
    (behaviour, Some(shown.clone()))
}

/// An allocation or another call fails in this scenario. What is left behind then seldom matters to the caller.
fn is_failing(run: &Run) -> bool {
    let is_failure = |input: &Input| input.scalar.is_pointer() == (input.choice == ChosenValue::Number(0));
    run.inputs().iter().any(|input| input.source == ValueSource::Status && is_failure(input))
}

/// The answer rests on a call whose meaning is not known, or never makes the call that fails in this scenario.
fn hangs_on_own_call(target: &Target, [fix, bug, answer]: [&Run; 3]) -> bool {
    let is_own = |event: &Event| match event.call.role {
        Role::Asks => [fix, bug].iter().flat_map(|run| &run.machine.events).all(|other| other.digest != event.digest),
        _ => !target.callees.contains(&event.name.key),
    };
    let is_failure = |input: &&Input| {
        input.source == ValueSource::Status && input.scalar.is_pointer() && input.choice == ChosenValue::Number(0)
    };
    let is_missed = |input: &Input| answer.inputs().iter().all(|own| own.key != input.key);
    answer.machine.events.iter().any(is_own)
        || answer.end.is_ok() && fix.inputs().iter().filter(is_failure).any(is_missed)
}
