//! Tries an answer in the worlds of a scene, and in more that its own tests suggest.

use std::collections::BTreeMap;

use super::difference::{self, Difference, Topic};
use super::fault::{FaultKind, Stop};
use super::machine::{Followed, Run};
use super::program::{Program, Role};
use super::scene::{Example, Scene, is_usable, start, symptoms};
use super::search::{Search, strangeness_of};
use super::world::ODD;

/// Steps after the scene's own worlds.
const STEPS: u64 = 150_000;

/// What an answer does in one world, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conduct {
    /// Where the bug does not show, it does as the other two.
    Agrees,
    /// Where the bug shows, it does as the real fix.
    Cures,
    /// It is rid of the bug's symptom, but does not do just as the real fix.
    CuresOtherwise,
    /// As `CuresOtherwise`, but with another result.
    CuresWithOtherResult,
    /// It differs, after a call that only it makes or in a way that cannot be followed.
    Unknown,
    /// It differs where the bug does not show.
    Breaks,
    KeepsBug,
    Faults,
}

/// By conduct and by the number of odd values: how many worlds there were, and the tamest.
#[derive(Default)]
pub struct Tally(pub BTreeMap<(Conduct, u32), (u32, Option<Example>)>);

pub fn of([bug, fix, answer]: [&Program; 3], scene: &Scene, followed: &Followed) -> Tally {
    let (mut search, mut tally, mut limit) = (Search::new(scene.worlds.clone()), Tally::default(), 0);
    while search.has_worlds_waiting() || search.steps < limit {
        if search.has_worlds_waiting() {
            limit = search.steps + STEPS;
        }
        let world = search.next_world();
        let [mut fixed, mut buggy, mut answered] =
            [fix, bug, answer].map(|program| start(program, scene.entry, followed, &world));
        let symptoms = is_usable(&fixed).then(|| symptoms(&mut fixed, &mut buggy)).flatten();
        let mut class = 0;
        if let Some(symptoms) = symptoms {
            let differences = difference::between(&mut fixed, &mut answered);
            let (conduct, difference) = conduct(&symptoms, differences, [&fixed, &buggy, &answered]);
            let strangeness = strangeness_of(&[&fixed, &buggy, &answered]);
            let (count, tamest) = tally.0.entry((conduct, strangeness / ODD)).or_default();
            *count += 1;
            if let Some(difference) =
                difference.filter(|_| tamest.as_ref().is_none_or(|known| strangeness < known.strangeness))
            {
                *tamest = Some(Example { strangeness, ..Example::new(&fixed, &answered, "the answer", &difference) });
            }
            class = conduct as u64 + 1;
        }
        search.learn(&world, &[&fixed, &buggy, &answered], class, 2);
    }
    tally
}

fn conduct(
    symptoms: &[Difference],
    differences: Option<Vec<Difference>>,
    runs: [&Run; 3],
) -> (Conduct, Option<Difference>) {
    let [fix, bug, answer] = runs;
    let Some(mut differences) = differences else { return (Conduct::Unknown, None) };
    let is_symptom = |difference: &Difference| symptoms.iter().any(|symptom| symptom.topic == difference.topic);
    differences.retain(|difference| !matches!(difference.topic, Topic::Reach(_)) || is_symptom(difference));
    let Some(first) = differences.first() else {
        return (if symptoms.is_empty() { Conduct::Agrees } else { Conduct::Cures }, None);
    };
    let has_called = |run: &Run, key: u64| run.machine.events.iter().any(|event| event.name.key == key);
    let has_own_call = answer.machine.events.iter().any(|event| {
        let is_known = [fix, bug].iter().any(|run| match event.call.role {
            Role::Asks => run.machine.events.iter().any(|other| other.digest == event.digest),
            _ => has_called(run, event.name.key),
        });
        !is_known
    });
    let misses_failure = || {
        let was_read = |run: &Run, key: u64| run.machine.memory.inputs.iter().any(|input| input.key == key);
        let failures = fix.machine.memory.inputs.iter().filter(|input| {
            input.source == super::world::Source::Status
                && input.choice == super::world::Choice::Number(0)
                && input.scalar.is_pointer()
        });
        failures.into_iter().any(|input| !was_read(answer, input.key))
    };
    let is_fault = |difference: &&Difference| match difference.topic {
        Topic::Fault(FaultKind::Endless) => strangeness_of(&runs) < ODD,
        topic => matches!(topic, Topic::Fault(_) | Topic::Leak),
    };
    let is_as_bug = |difference: &&Difference| {
        symptoms.iter().any(|symptom| {
            symptom.topic == difference.topic && symptom.other == difference.other
                || matches!((symptom.topic, difference.topic), (Topic::Reach(a), Topic::Reach(b)) if a == b)
        })
    };
    let has_other_result = differences.iter().find(|difference| matches!(difference.topic, Topic::Result | Topic::End));
    let (conduct, shown) = if has_own_call || misses_failure() && !matches!(answer.end, Err(Stop::Fault(_))) {
        (Conduct::Unknown, first)
    } else if let Some(fault) = differences.iter().find(is_fault) {
        (Conduct::Faults, fault)
    } else if matches!(first.topic, Topic::Fault(_)) {
        (Conduct::Unknown, first)
    } else if symptoms.is_empty() {
        (Conduct::Breaks, first)
    } else if let Some(kept) = differences.iter().find(is_as_bug) {
        (Conduct::KeepsBug, kept)
    } else if let Some(result) = has_other_result {
        (Conduct::CuresWithOtherResult, result)
    } else {
        (Conduct::CuresOtherwise, first)
    };
    (conduct, Some(shown.clone()))
}
