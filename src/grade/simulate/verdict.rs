//! From an answer's conduct in many worlds to a finding.

use super::scene::Example;
use super::trial::{Conduct, Tally};
use crate::grade::finding::Finding;
use crate::suite::spec::Check;

/// A break in fewer worlds than one in this many cured ones is likely in worlds that cannot occur.
const RARE: u32 = 20;

/// `tier` is how many odd values the tamest revealing world has. Worlds with more only raise doubt.
pub fn of(tally: &Tally, tier: u32) -> Option<Finding> {
    let tame = |conduct| tally.0.range((conduct, 0)..=(conduct, tier)).map(|(_, seen)| seen);
    let count = |conduct| tame(conduct).map(|(count, _)| count).sum::<u32>();
    let tamest = |conducts: &[Conduct]| -> Option<&Example> {
        conducts.iter().find_map(|conduct| tame(*conduct).find_map(|(_, example)| example.as_ref()))
    };
    let (cured, has_unknown) = (count(Conduct::Cures), count(Conduct::Unknown) > 0);
    if let Some(example) = tamest(&[Conduct::Faults, Conduct::KeepsBug, Conduct::Breaks, Conduct::Deviates]) {
        let finding = Finding::fails(Check::Fix, &example.sentence);
        // Doing as the real fix in some revealing worlds and not in others is also what a right answer does that
        // leans on an invariant.
        let is_mixed = match count(Conduct::KeepsBug) + count(Conduct::Deviates) {
            0 => count(Conduct::Breaks) * RARE < cured,
            _ => cured > 0,
        };
        return Some(match () {
            () if count(Conduct::Faults) > 0 => finding,
            () if tally.0.keys().any(|(conduct, _)| *conduct == Conduct::Unknown) => {
                finding.doubtful_as("it also makes a call that cannot be followed")
            }
            () if is_mixed => finding.doubtful_as("such inputs may not occur"),
            () if count(Conduct::KeepsBug) + count(Conduct::Breaks) == 0 => {
                finding.doubtful_as("that may come to the same")
            }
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
