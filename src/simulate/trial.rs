//! Tries an answer in the worlds of a scene, and in more that its own tests suggest.

use std::collections::BTreeMap;

use super::calls::Event;
use super::difference::{self, Difference, Topic};
use super::fault::FaultKind;
use super::machine::{Followed, Run};
use super::memory::Input;
use super::program::{Program, Role};
use super::scene::{Example, Scene, start, symptoms};
use super::search::{Search, strangeness_of};
use super::world::{Choice, ODD, Source};

/// Steps after the scene's own worlds.
const STEPS: u64 = 200_000;
const PATIENCE: u64 = 60_000;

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
    /// Where the bug shows, it does as neither, or differs only in a call or in how far it reads.
    Deviates,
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
    while search.has_worlds_waiting() || search.steps < limit && !search.has_dried_up(PATIENCE) {
        if search.has_worlds_waiting() {
            limit = search.steps + STEPS;
        }
        let world = search.next_world();
        let [mut fixed, mut buggy, mut answered] =
            [fix, bug, answer].map(|program| start(program, scene.entry, followed, &world));
        let symptoms = symptoms(&mut fixed, &mut buggy);
        let mut class = 0;
        if let Some(symptoms) = symptoms {
            let differences = difference::between(&mut fixed, &mut answered);
            let (conduct, difference) = conduct(scene, &symptoms, differences, [&fixed, &buggy, &answered]);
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
        search.learn(&world, &[&fixed, &buggy, &answered], class, class == Conduct::Cures as u64 + 1);
    }
    tally
}

fn conduct(
    scene: &Scene,
    symptoms: &[Difference],
    differences: Option<Vec<Difference>>,
    runs: [&Run; 3],
) -> (Conduct, Option<Difference>) {
    let Some(mut differences) = differences else { return (Conduct::Unknown, None) };
    let is_symptom = |difference: &&Difference| symptoms.iter().any(|symptom| symptom.topic == difference.topic);
    differences.retain(|difference| !matches!(difference.topic, Topic::Reach(_)) || is_symptom(&difference));
    let Some(first) = differences.first() else {
        return (if symptoms.is_empty() { Conduct::Agrees } else { Conduct::Cures }, None);
    };
    let is_fault = |difference: &&Difference| matches!(difference.topic, Topic::Fault(_) | Topic::Leak);
    // A slower loop is no endless one.
    let may_be_slow = first.topic == Topic::Fault(FaultKind::Endless) && strangeness_of(&runs) >= ODD;
    // Where the bug is a fault, to avoid that is to cure it, whatever else follows from it.
    let is_faulting_bug = symptoms.iter().any(|symptom| matches!(symptom.topic, Topic::Fault(_)));
    let is_result = |difference: &&Difference| matches!(difference.topic, Topic::Result | Topic::End);
    let [fix, bug, answer] = runs;
    let complains = |run: &Run| run.machine.events.iter().filter(|event| event.call.role == Role::Complains).count();
    let is_untried = |key: &u64| !scene.callees.contains(key) && bug.machine.memory.program.functions.contains_key(key);
    let fault = differences.iter().find(is_fault);
    let (conduct, shown) = if may_be_slow
        || hangs_on_own_call(scene, runs)
        || fault.is_some() && answer.machine.entered.iter().any(is_untried)
    {
        (Conduct::Unknown, first)
    } else if let Some(fault) = fault {
        // A long loop looks like an endless one.
        let is_unproven = fault.topic == Topic::Fault(FaultKind::Endless) && !is_symptom(&fault);
        (if is_unproven { Conduct::Deviates } else { Conduct::Faults }, fault)
    } else if symptoms.is_empty() {
        (Conduct::Breaks, first)
    } else if complains(fix) > complains(bug) && complains(answer) > 0 && answer.machine.steps != bug.machine.steps {
        (Conduct::CuresOtherwise, first)
    } else if let Some(kept) = differences.iter().find(is_symptom).filter(|_| !is_faulting_bug) {
        let is_as_bug =
            differences.len() == symptoms.len() && differences.iter().zip(symptoms).all(|(a, b)| a.other == b.other);
        let is_incidental =
            scene.is_about_fault && symptoms.iter().all(|it| matches!(it.topic, Topic::Store(_) | Topic::Reach(_)));
        let conduct = match kept.topic {
            _ if is_incidental && is_as_bug => Conduct::CuresOtherwise,
            Topic::Reach(_) if answer.machine.steps != bug.machine.steps => Conduct::Deviates,
            Topic::MissingCall(_) | Topic::ExtraCall(_) | Topic::Order | Topic::Store(_) if !is_as_bug => {
                Conduct::Deviates
            }
            _ => Conduct::KeepsBug,
        };
        (conduct, kept)
    } else if let Some(result) = differences.iter().find(is_result) {
        (if is_faulting_bug { Conduct::CuresWithOtherResult } else { Conduct::Breaks }, result)
    } else {
        (Conduct::CuresOtherwise, first)
    };
    (conduct, Some(shown.clone()))
}

/// The answer rests on a call whose meaning is not known, or never makes the call that fails in this world.
fn hangs_on_own_call(scene: &Scene, [fix, bug, answer]: [&Run; 3]) -> bool {
    let is_own = |event: &Event| match event.call.role {
        Role::Asks => [fix, bug].iter().flat_map(|run| &run.machine.events).all(|other| other.digest != event.digest),
        _ => !scene.callees.contains(&event.name.key),
    };
    let is_failure = |input: &&Input| {
        input.source == Source::Status && input.scalar.is_pointer() && input.choice == Choice::Number(0)
    };
    let is_missed = |input: &Input| answer.inputs().iter().all(|own| own.key != input.key);
    answer.machine.events.iter().any(is_own)
        || answer.end.is_ok() && fix.inputs().iter().filter(is_failure).any(is_missed)
}
