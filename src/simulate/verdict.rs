//! From an answer's conduct in many worlds to a finding.

use super::scene::Example;
use super::trial::{Conduct, Tally};
use crate::grade::finding::Finding;
use crate::suite::spec::Check;

/// `tier` is how many odd values the tamest revealing world has. Worlds with more only raise doubt.
/// `is_suspected` says that the edit looks like the real fix spoilt, which one counterexample confirms.
pub fn of(tally: &Tally, tier: u32, is_suspected: bool) -> Option<Finding> {
    let tame = |conduct| tally.0.range((conduct, 0)..=(conduct, tier)).map(|(_, seen)| seen);
    let count = |conduct| tame(conduct).map(|(count, _)| count).sum::<u32>();
    let tamest = |conducts: &[Conduct]| -> Option<&Example> {
        conducts.iter().find_map(|conduct| tame(*conduct).find_map(|(_, example)| example.as_ref()))
    };
    let (cured, has_unknown) = (count(Conduct::Cures), count(Conduct::Unknown) > 0);
    if let Some(example) = tamest(&[Conduct::Faults, Conduct::KeepsBug, Conduct::Breaks, Conduct::Deviates]) {
        let finding = Finding::fails(Check::Fix, &example.sentence);
        let [faults, kept, deviates, breaks] =
            [Conduct::Faults, Conduct::KeepsBug, Conduct::Deviates, Conduct::Breaks].map(count);
        // A right answer that leans on an invariant cures the bug in many worlds, and fails in those that break it.
        let mostly_cures = (kept + deviates) * 3 <= (cured + count(Conduct::CuresOtherwise)) * 7 && cured > 0;
        return Some(match () {
            () if is_suspected || kept > 0 && deviates + breaks == 0 => finding,
            () if has_unknown => finding.doubtful_as("it also makes a call that cannot be followed"),
            () if faults > 0 => finding,
            () if mostly_cures => finding.doubtful_as("such inputs may not occur"),
            () if deviates > kept && breaks == 0 => finding.doubtful_as("that may come to the same"),
            () => finding,
        });
    }
    let is_wrong = |conduct: &Conduct| *conduct > Conduct::Unknown;
    let odd_failure =
        tally.0.iter().filter(|((conduct, _), _)| is_wrong(conduct)).find_map(|(_, (_, example))| example.as_ref());
    let (reason, example) = match tamest(&[Conduct::CuresWithOtherResult, Conduct::CuresOtherwise]) {
        _ if has_unknown => return None,
        Some(example) => ("It avoids the bug, in another way than the real fix", example),
        None if cured == 0 => return None,
        None => match odd_failure {
            Some(example) => ("It does as the real fix, except on unlikely inputs", example),
            None => return Some(Finding::holds(Check::Fix, "It does as the real fix on every input tried")),
        },
    };
    Some(Finding { detail: vec![format!("{}.", example.sentence)], ..Finding::holds(Check::Fix, reason).doubtful() })
}
