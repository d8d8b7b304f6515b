//! Tells of a scenario in which two versions differ, in a sentence that fits a line.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::describe::{self, Phrase};
use super::difference::{self, Aspect, Difference};
use super::machine::Followed;
use super::program::Program;
use super::scenario::{ChosenValue, ODD, Scenario};
use super::search::implausibility_of;
use super::target::start;
use crate::syntax::pattern;

const LINE: usize = 120;
/// What each of the two versions may take of it.
const LONGEST_DEED: usize = 56;
const MOST_REPORTED_INPUTS: usize = 3;

static LONG_PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:->\w+){3,}"));

#[derive(Clone, Debug)]
pub struct Counterexample {
    pub implausibility: u32,
    pub sentence: String,
    /// With every input, and nothing shortened.
    pub in_full: String,
    /// What a caller sees the other version do, if that is plain to see and the input is a plausible one.
    pub report: Option<String>,
}

/// The real fix and another version of one function.
pub struct Pair<'a> {
    pub programs: [&'a Program; 2],
    pub entry: u64,
    pub followed: &'a Followed,
    pub other_name: &'a str,
}

impl Pair<'_> {
    fn differences(&self, scenario: &Scenario) -> Vec<Difference> {
        let [mut fix, mut other] = self.programs.map(|program| start(program, self.entry, self.followed, scenario));
        difference::between(&mut fix, &mut other).unwrap_or_default()
    }

    pub fn counterexample(&self, scenario: &Scenario, difference: &Difference) -> Counterexample {
        let [fix, other] = self.programs.map(|program| start(program, self.entry, self.followed, scenario));
        let inputs = describe::inputs(&[&fix, &other]);
        let texts = |inputs: &[&Phrase]| inputs.iter().map(|it| it.text.clone()).collect::<Vec<_>>();
        let in_full = self.sentence(&texts(&Vec::from_iter(&inputs)), difference, str::to_owned);

        // An input matters as far as other values of it make the difference go away.
        let effect = |phrase: &Phrase| {
            let alternatives = phrase.inputs.iter().take(8).flat_map(|(key, number)| {
                let others = [number.wrapping_add(1), number.wrapping_sub(1), if number.abs() > 1 { 0 } else { 5 }];
                others.map(|other| (*key, ChosenValue::Number(other)))
            });
            let changes_it = |(key, choice): &(u64, ChosenValue)| {
                let mut scenario = scenario.clone();
                scenario.set(*key, *choice);
                !self.differences(&scenario).contains(difference)
            };
            alternatives.filter(changes_it).count().min(3)
        };
        let mut ranked: Vec<(usize, &Phrase)> = inputs.iter().take(60).map(|it| (effect(it), it)).collect();
        ranked.retain(|(effect, _)| *effect > 0);
        let implausibility = implausibility_of(&[&fix, &other]);
        let report = self
            .report(&Vec::from_iter(ranked.iter().map(|(_, it)| it.text.as_str())), difference)
            .filter(|_| implausibility < ODD);
        let sentence = loop {
            let kept: Vec<String> = ranked.iter().map(|(_, phrase)| shortened(&phrase.text)).collect();
            let sentence = self.sentence(&kept, difference, shortened);
            let least = (0..ranked.len()).rev().min_by_key(|at| (ranked[*at].1.weight.min(2), ranked[*at].0));
            match least.filter(|_| ranked.len() > 1 && sentence.chars().count() >= LINE) {
                Some(at) => drop(ranked.remove(at)),
                None => break sentence,
            }
        };
        Counterexample { implausibility, sentence, in_full, report }
    }

    /// Stores and calls are left out, since telling of them would be telling the edit. So is a callee's invented
    /// result, unless it is a failure.
    fn report(&self, inputs: &[&str], difference: &Difference) -> Option<String> {
        static PLAIN_INPUT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"^\w+(?:(?:->|\.)\w+){0,2} = (?:NULL|-?\d+|"[ -~]*")$|^\w+\(\) = (?:NULL|-1)$"#)
        });
        static PLAIN_RESULT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^returns (NULL|-?\d+)$"));
        let result = |action: &Option<String>| Some(PLAIN_RESULT.captures(action.as_ref()?)?[1].to_owned());
        let action = match difference.aspect {
            Aspect::Fault(kind) => kind.as_seen().to_owned(),
            Aspect::Leak => "leaks memory".to_owned(),
            Aspect::Result => {
                format!("returns {} instead of {}", result(&difference.other)?, result(&difference.fix)?)
            }
            _ => return None,
        };
        let worded = |input: &&str| match input.split_once("() = ") {
            Some((callee, value)) => format!("`{callee}()` returns {value}"),
            None => format!("`{}", input.replacen(" = ", "` is ", 1)),
        };
        let function = &self.programs[0].functions.get(&self.entry)?.name.name;
        let is_plain =
            (1..=MOST_REPORTED_INPUTS).contains(&inputs.len()) && inputs.iter().all(|it| PLAIN_INPUT.is_match(it));
        is_plain.then(|| {
            format!("When {}, `{function}()` {action}.", inputs.iter().map(worded).collect::<Vec<_>>().join(" and "))
        })
    }

    fn sentence(&self, inputs: &[String], difference: &Difference, word: fn(&str) -> String) -> String {
        let inputs = if inputs.is_empty() { "ordinary input".to_owned() } else { inputs.join(", ") };
        let (who, actions) = (self.other_name, [&difference.fix, &difference.other]);
        let [fix, other] = match (actions, actions.map(|it| it.as_deref().map(word))) {
            ([Some(fix), Some(other)], [a, b]) if a == b && fix != other => {
                [(fix, other), (other, fix)].map(|(own, other)| Some(word(&from_first_difference(own, other))))
            }
            (_, worded) => worded,
        };
        match (fix, other) {
            (Some(fix), Some(other)) if !difference.aspect.is_fault() => {
                format!("With {inputs}, the real fix {fix}; {who} {other}")
            }
            (_, Some(other)) => format!("With {inputs}, {who} {other}; the real fix does not"),
            (fix, None) => format!("With {inputs}, the real fix {}; {who} does not", fix.unwrap_or_default()),
        }
    }
}

/// For two long texts that start alike, as calls do that differ in a late argument.
fn from_first_difference(text: &str, other: &str) -> String {
    let same = text.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let rest = text[..text.floor_char_boundary(same)].rfind([' ', '(']).map_or(0, |gap| gap + 1);
    let head = text.find('(').map_or(0, |bracket| bracket + 1).min(rest);
    format!("{}…{}", &text[..head], &text[rest..])
}

fn shortened(text: &str) -> String {
    let path = |links: &Captures| {
        let members: Vec<&str> = links[0].split("->").skip(1).collect();
        let runs = members.chunk_by(|a, b| a == b);
        let runs: Vec<_> =
            runs.map(|run| if run.len() > 1 { format!("{}×{}", run[0], run.len()) } else { run[0].into() }).collect();
        if runs.len() > 3 {
            format!("->…->{}", runs[runs.len() - 2..].join("->"))
        } else {
            format!("->{}", runs.join("->"))
        }
    };
    let text = LONG_PATH.replace_all(text, path);
    console::truncate_str(&text, LONGEST_DEED, "…").into_owned()
}
