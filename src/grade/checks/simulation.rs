//! Turns the results of `simulate` into signals for the `fix` check. Only C is simulated.
//!
//! The simulator invents its inputs, and may invent some that the real program never produces. So this module looks for
//! reasons to distrust a result, for example that the answer tests other variables than the real fix does, or drops a
//! call that no run reached. In those cases it gives a weaker signal, which `judge` treats as a hint and not as proof.

use std::collections::{BTreeSet, HashMap};

use super::compiles::CompileCheck;
use crate::answer::subject::{Subject, Version};
use crate::grade::signal::{Observation, Signal};
use crate::simulate::{Behaviour, FunctionTally, Simulation, Trial};
use crate::syntax::Language;
use crate::syntax::lexer::{self, TokenKind};
use crate::syntax::standard_names::header_of;

const KEYWORDS: [&str; 6] = ["if", "for", "while", "switch", "return", "sizeof"];

pub struct SimulationCheck(Simulation);

impl SimulationCheck {
    pub fn new(subject: &Subject, compile_check: &CompileCheck) -> Self {
        let [bug, fix] = [subject.unchanged(), subject.fixed()].map(|version| compile_check.preprocessed(&version));
        Self(Simulation::new(bug, fix))
    }

    /// An input that reveals the bug, and what it does then.
    pub fn revealing(&self) -> Option<&str> {
        self.0.revealing().map(|example| example.sentence.as_str())
    }

    /// The same as a bug report would have it.
    pub fn report(&self) -> Option<String> {
        self.0.revealing()?.report.clone()
    }

    /// None where running the code cannot tell.
    pub fn observe(&self, subject: &Subject, compile_check: &CompileCheck, version: &Version) -> Option<Observation> {
        self.revealing()?;
        let trial = self.0.try_answer(&compile_check.preprocessed(version))?;
        let worst =
            trial.tallies.iter().filter_map(|tally| Some((tally, tally.worst.as_ref()?))).max_by_key(|(_, it)| it.0);
        if let Some((tally, (behaviour, example))) = worst {
            let in_full = vec![format!("In full: w{}.", &example.in_full[1..])];
            return Some(match signal_of(*behaviour, tally, &trial, subject, version)? {
                Signal::RunAvoidsBug => Signal::RunAvoidsBug
                    .because("It avoids the bug, in another way than the real fix")
                    .with_detail(vec![format!("{}.", example.in_full)]),
                signal if example.in_full == example.sentence => signal.because(&example.sentence),
                signal => signal.because(&example.sentence).with_detail(in_full),
            });
        }
        let cures = |tally: &FunctionTally| {
            tally.count(Behaviour::Cures) + tally.count(Behaviour::NearlyAgrees) > 0
                && tally.count(Behaviour::Unknown) == 0
        };
        let any = |test: fn(&FunctionTally) -> bool| trial.tallies.iter().any(test);
        let limit = if trial.tallies.is_empty() || !trial.tallies.iter().all(cures) {
            return None;
        } else if !trial.is_whole || any(|tally| tally.has_untried_test) || drops_a_call(subject, version) {
            "as far as it could be tried"
        } else if any(|tally| tally.fails_on_odd_input) {
            "except on unlikely inputs"
        } else if any(|tally| tally.count(Behaviour::NearlyAgrees) > 0)
            || messages(subject, version) != messages(subject, &subject.fixed())
        {
            "but for a message, or what a callee gets to see"
        } else {
            return Some(Signal::RunsAsFix.because("It does as the real fix on every input tried"));
        };
        Some(Signal::RunsAsFixMostly.because(format!("It does as the real fix, {limit}")))
    }
}

fn signal_of(
    worst: Behaviour,
    tally: &FunctionTally,
    trial: &Trial,
    subject: &Subject,
    version: &Version,
) -> Option<Signal> {
    let cures =
        [Behaviour::Cures, Behaviour::NearlyAgrees, Behaviour::CuresOtherwise].iter().any(|it| tally.count(*it) > 0);
    // An answer that goes its own way may rely on something that the invented inputs do not keep to.
    let goes_its_own_way = tally.count(Behaviour::Deviates) > 0 || cures && tally.count(Behaviour::Breaks) > 0;
    let may_not_occur =
        goes_its_own_way || tally.keeps_only_a_result || tally.count(Behaviour::Unknown) > 0 || trial.may_move_work;
    Some(match worst {
        Behaviour::AddsFault | Behaviour::KeepsBug if may_not_occur => Signal::RunMayKeepBug,
        Behaviour::AddsFault => Signal::RunFaults,
        Behaviour::KeepsBug if tests_other_data(subject, version) => Signal::RunMayKeepBug,
        Behaviour::KeepsBug => Signal::RunKeepsBug,
        Behaviour::Breaks => Signal::RunBreaksOtherInput,
        Behaviour::Deviates => Signal::RunDiffers,
        Behaviour::CuresOtherwise if tally.count(Behaviour::Unknown) == 0 => Signal::RunAvoidsBug,
        _ => return None,
    })
}

/// If no run shows the loss of a call that both the bug and the real fix make, then perhaps none reached it.
fn drops_a_call(subject: &Subject, version: &Version) -> bool {
    let called = |text: &'_ str| -> BTreeSet<String> {
        let tokens: Vec<_> = lexer::tokens(Language::C, text).collect();
        let is_call = |pair: &&[lexer::Token]| {
            pair[1].text == "(" && pair[0].kind == TokenKind::Word && !KEYWORDS.contains(&pair[0].text)
        };
        tokens.windows(2).filter(is_call).map(|pair| pair[0].text.to_owned()).collect()
    };
    let own = called(&subject.as_one_text(version));
    subject.units.iter().any(|unit| !(&called(&unit.before) & &called(&unit.after)).is_subset(&own))
}

/// The answer decides by something that the real fix does not look at, such as a list's length in place of its head.
/// In the program the two may always agree, where invented inputs let them differ.
fn tests_other_data(subject: &Subject, version: &Version) -> bool {
    let [bug, fix, answer] =
        [&subject.unchanged(), &subject.fixed(), version].map(|it| tested_names(&subject.as_one_text(it)));
    let is_added = |names: &HashMap<String, usize>, name| names.get(name) > bug.get(name);
    answer.keys().any(|name| is_added(&answer, name) && !is_added(&fix, name))
}

/// How often each of the project's variables, members and functions stands in the condition of an `if`.
fn tested_names(text: &str) -> HashMap<String, usize> {
    let (mut names, mut tokens) = (HashMap::new(), lexer::tokens(Language::C, text));
    while tokens.any(|token| token.text == "if") {
        let mut depth = 0;
        let condition = tokens.by_ref().take_while(|token| {
            depth += lexer::bracket_step(token.text);
            depth > 0
        });
        let is_data = |name: &str| name.contains(char::is_lowercase) && header_of(Language::C, name).is_none();
        for token in condition.filter(|it| it.kind == TokenKind::Word && is_data(it.text)) {
            *names.entry(token.text.to_owned()).or_default() += 1;
        }
    }
    names
}

/// The strings with a space in them, whose wording the interpreter passes over.
fn messages(subject: &Subject, version: &Version) -> BTreeSet<String> {
    let files = subject.files(version);
    let tokens = files.values().flat_map(|text| lexer::tokens(Language::C, text));
    tokens
        .filter(|it| it.kind == TokenKind::Quoted && it.text.starts_with('"') && it.text.contains(' '))
        .map(|it| it.text.to_owned())
        .collect()
}
