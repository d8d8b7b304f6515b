//! A coverage-guided search for scenarios, like that of a fuzzer.
//!
//! For each way in which a comparison in the code can come out, it keeps the most plausible scenario that gets there.
//! New scenarios are mutations of the kept ones, most often with an input changed so as to flip a comparison. The
//! random numbers are seeded and the effort is counted in interpreter steps, so the result does not depend on the speed
//! of the machine.

use super::arithmetic::{float_bits, largest};
use super::branch_hints::InputChange;
use super::machine::Run;
use super::program::Scalar;
use super::scenario::{ByKey, ChosenValue, ODD, Scenario, ValueSource, implausibility, mix};

const FIRST_SEEDS: u64 = 12;
const MOST_KEPT: usize = 3000;
const MOST_ALTERNATIVES: usize = 12;
const MOST_NEIGHBOURS: usize = 80;
/// What setting up a run costs, in steps.
const STEPS_TO_START: u64 = 25;

struct CorpusEntry {
    scenario: Scenario,
    input_changes: Vec<InputChange>,
    inputs: Vec<(u64, Scalar, ValueSource)>,
    is_notable: bool,
}

pub struct Search {
    kept: Vec<CorpusEntry>,
    /// For each coverage feature, the most plausible scenario that has it: its implausibility and its index in `kept`.
    most_plausible: ByKey<(u32, usize)>,
    tries: ByKey<u32>,
    /// For each input, the values that some scenario's comparisons asked of it.
    compared_with: ByKey<Vec<ChosenValue>>,
    /// For each pointer that some version tests, whether the bug or the real fix does.
    tested_pointers: ByKey<bool>,
    /// The fewest odd values in a revealing scenario whose neighbours were tried.
    neighbours_tried_at: u32,
    random: fastrand::Rng,
    waiting: Vec<Scenario>,
    pub steps: u64,
    /// When a comparison last came out in a new way.
    last_discovery: u64,
}

/// How unlikely and how hard to check a scenario is, by its values and by what the real fix, the first run, does in it.
pub fn implausibility_of(runs: &[&Run]) -> u32 {
    let mut costs: Vec<(u64, u32)> = Vec::new();
    for input in runs.iter().flat_map(|run| run.inputs()) {
        let cost = implausibility(input.choice, input.scalar, input.source);
        if cost > 0 && costs.iter().all(|(key, _)| *key != input.key) {
            costs.push((input.key, cost));
        }
    }
    let fix = &runs[0].machine;
    let is_suspect = fix.has_wrapped || !fix.memory.soft_faults.is_empty();
    let odd = costs.iter().map(|(_, cost)| cost / ODD).sum::<u32>() + u32::from(is_suspect);
    odd * ODD + ((costs.len() + runs[0].inputs().len() / 4) as u32).min(ODD - 1)
}

impl Search {
    /// It begins with these scenarios.
    pub fn new(mut scenarios: Vec<Scenario>) -> Self {
        scenarios.extend((0..FIRST_SEEDS).map(|seed| Scenario { seed, choices: Vec::new() }));
        scenarios.reverse();
        let random = fastrand::Rng::with_seed(0);
        Self {
            kept: Vec::new(),
            most_plausible: ByKey::default(),
            tries: ByKey::default(),
            compared_with: ByKey::default(),
            tested_pointers: ByKey::default(),
            neighbours_tried_at: u32::MAX,
            random,
            waiting: scenarios,
            steps: 0,
            last_discovery: 0,
        }
    }

    /// Nothing new has turned up for that many steps.
    pub fn has_stalled(&self, patience: u64) -> bool {
        self.steps > self.last_discovery + patience
    }

    pub fn has_untried_test(&self) -> bool {
        self.tested_pointers.values().any(|is_tried| !is_tried)
    }

    pub fn has_scenarios_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn next_scenario(&mut self) -> Scenario {
        if let Some(scenario) = self.waiting.pop() {
            return scenario;
        }
        // Mostly recent or notable ones, which stand at the edge of what is known.
        let picks = [0; 3].map(|_| self.random.u32(..self.kept.len().max(1) as u32) as usize);
        let is_greedy = self.random.bool();
        let at = picks
            .into_iter()
            .take(if is_greedy { 3 } else { 1 })
            .max_by_key(|at| (self.kept.get(*at).is_some_and(|kept| kept.is_notable), *at));
        let Some(kept) = at.and_then(|at| self.kept.get(at)) else { return Scenario::default() };
        let (mut scenario, random) = (kept.scenario.clone(), &mut self.random);
        let below = |random: &mut fastrand::Rng, length: usize| random.u32(..length as u32) as usize;
        for _ in 0..[1, 1, 1, 2, 2, 3][below(random, 6)] {
            match random.u8(..20) {
                0..12 if !kept.input_changes.is_empty() => {
                    let options = [0; 4].map(|_| &kept.input_changes[below(random, kept.input_changes.len())]);
                    let rarest = options
                        .into_iter()
                        .min_by_key(|input_change| self.tries.get(&input_change.aim).copied())
                        .unwrap_or(options[0]);
                    *self.tries.entry(rarest.aim).or_default() += 1;
                    rarest.choices.iter().for_each(|(key, choice)| scenario.set(*key, *choice));
                }
                12 if !scenario.choices.is_empty() => {
                    _ = scenario.choices.remove(below(random, scenario.choices.len()))
                }
                13 => scenario.seed = random.u64(..),
                _ if !kept.inputs.is_empty() => {
                    let (key, scalar, source) = kept.inputs[below(random, kept.inputs.len())];
                    let asked = self.compared_with.get(&key).filter(|asked| !asked.is_empty() && random.bool());
                    let choice = asked.map(|asked| asked[below(random, asked.len())]);
                    scenario.set(key, choice.unwrap_or_else(|| ChosenValue::Number(boundary(random, scalar, source))));
                }
                _ => {}
            }
        }
        scenario
    }

    /// `class` tells apart scenarios that must each be kept. Only the tests of the real fix and the bug, which come first, may
    /// make a pointer null: a check that only an answer makes does not show that it can be.
    pub fn learn(&mut self, scenario: &Scenario, runs: &[&Run], class: u64, reveals: bool) {
        self.steps += runs.iter().map(|run| u64::from(run.machine.steps) + STEPS_TO_START).sum::<u64>();
        let (implausibility, place) = (implausibility_of(runs), self.kept.len());
        if place >= MOST_KEPT {
            return;
        }
        let mut is_kept = false;
        for (run, version) in runs.iter().zip(0..) {
            for feature in run.machine.seen_comparisons.features.iter().chain([&0]) {
                let most_plausible =
                    self.most_plausible.entry(mix(*feature, mix(class, version))).or_insert((u32::MAX, place));
                if most_plausible.0 / ODD > implausibility / ODD {
                    self.last_discovery = self.steps;
                }
                if implausibility < most_plausible.0 {
                    (*most_plausible, is_kept) = ((implausibility, place), true);
                }
            }
        }
        if !is_kept {
            return;
        }
        let read = || runs.iter().flat_map(|run| run.inputs());
        let mut kept = CorpusEntry {
            scenario: scenario.clone(),
            input_changes: Vec::new(),
            inputs: Vec::new(),
            is_notable: class > 1,
        };
        kept.scenario.choices.retain(|(key, _)| read().any(|input| input.key == *key));

        kept.inputs = read()
            .filter(|input| !input.scalar.is_pointer())
            .map(|input| (input.key, input.scalar, input.source))
            .collect();
        for (at, run) in runs.iter().enumerate() {
            let is_of_pointer = |input_change: &InputChange| {
                read().any(|input| {
                    input.key == input_change.choices[0].0
                        && input.scalar.is_pointer()
                        && input.source != ValueSource::Status
                })
            };
            let input_changes = run
                .machine
                .seen_comparisons
                .input_changes(&run.machine.memory)
                .into_iter()
                .filter(|input_change| !input_change.choices.is_empty());
            for input_change in input_changes {
                if is_of_pointer(&input_change) {
                    *self.tested_pointers.entry(input_change.choices[0].0).or_default() |= at < 2;
                }
                kept.input_changes.extend((at < 2 || !is_of_pointer(&input_change)).then_some(input_change));
            }
        }
        for input_change in &kept.input_changes {
            if let [(key, choice @ ChosenValue::Number(_))] = input_change.choices[..] {
                let known = self.compared_with.entry(key).or_default();
                known.extend((known.len() < MOST_ALTERNATIVES && !known.contains(&choice)).then_some(choice));
            }
        }
        // A nearly right answer tends to fail one step away from a scenario that reveals the bug. So whenever a more
        // plausible such scenario is found, its neighbours are tried.
        if reveals && implausibility / ODD < self.neighbours_tried_at {
            self.neighbours_tried_at = implausibility / ODD;
            let alternatives = kept.inputs.iter().flat_map(|(key, ..)| {
                self.compared_with.get(key).into_iter().flatten().map(|choice| vec![(*key, *choice)])
            });
            let mut changes: Vec<_> =
                kept.input_changes.iter().rev().map(|input_change| input_change.choices.clone()).collect();
            changes.truncate(MOST_NEIGHBOURS);
            for choices in changes.into_iter().chain(alternatives.take(MOST_NEIGHBOURS)) {
                let mut neighbour = kept.scenario.clone();
                choices.into_iter().for_each(|(key, choice)| neighbour.set(key, choice));
                self.waiting.push(neighbour);
            }
        }
        self.kept.push(kept);
    }

    /// The scenarios that are the most plausible for some coverage feature.
    pub fn into_scenarios(self) -> Vec<Scenario> {
        let mut is_needed = vec![false; self.kept.len()];
        self.most_plausible.values().for_each(|(_, place)| is_needed[*place] = true);
        self.kept
            .into_iter()
            .zip(is_needed)
            .filter(|(_, is_needed)| *is_needed)
            .map(|(kept, _)| kept.scenario)
            .collect()
    }
}

fn boundary(random: &mut fastrand::Rng, scalar: Scalar, source: ValueSource) -> i64 {
    let top = largest(scalar);
    let (is_extreme, mut pick) =
        (random.u8(..4) == 0, |values: &[i64]| values[random.u32(..values.len() as u32) as usize]);
    match (scalar, source) {
        (Scalar::Float { .. }, _) => {
            let values = [0.0, -1.0, 0.5, -2.5, 1e10, -1e10, 1e300, f64::INFINITY, f64::NAN, i64::MIN as f64];
            float_bits(values[pick(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]) as usize], scalar)
        }
        (_, ValueSource::Byte) => pick(&b"\0\0a0 9zAZ/.-\n\"\\\x80\xff".map(i64::from)),
        (_, ValueSource::Status) => pick(&[0, 1, -1]),
        _ if is_extreme => pick(&[
            top,
            top,
            top - 1,
            (top as u64 / 2 + 1) as i64,
            !top,
            -1,
            -1,
            255,
            256,
            65536,
            i32::MAX.into(),
            1 << 32,
        ]),
        _ => pick(&[0, 0, 1, 1, 2, 3, 4, 5, 8, 9, 16, 100]),
    }
}
