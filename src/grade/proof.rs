//! Proves that a case is sound, which means that it can tell right answers from wrong ones.
//!
//! The real fix must pass. Answers that take no understanding must fail: an empty one, the prompt echoed, the code
//! unchanged, a comment added, a list of the keywords. The question must not give the fix away. These trial answers go
//! through the same grader as a model's, so the proof covers the checks as they will really run. A [`Proof`] lists
//! problems, which make the case unsound, and warnings, which do not.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::checks::fix::is_library_error;
use super::checks::rubric::Prose;
use super::checks::test_check::Usability;
use super::{Effort, Grader, Tools, unchanged_answer, with_grader};
use crate::answer::reference;
use crate::suite::cases::case::Case;
use crate::suite::cases::prompt;
use crate::suite::cases::spec::Check;
use crate::suite::cases::term::Term;
use crate::suite::results::Outcome;
use crate::syntax::{Language, lexer};

/// Words in which a short term would be found by accident.
const COMMON_WORDS: &str = "about after allocate already because before block buffer called cause change check clock code \
    condition correct could current default different during embrace error every example first fixed following function \
    however index information instead interface issue length listen memory might never number often operation order other \
    otherwise parameter pointer possible present problem process program properly provide rather reason result return \
    should similar since solution something statement string structure terminate their there therefore these thread through \
    trace until value variable version where whether which while without would write";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Proof {
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
    /// A scenario in which the bug and the real fix differ, in words.
    pub reveals: Option<String>,
    /// What was tried and came out as it should.
    pub passed: Vec<String>,
    /// It has tests that could not be run here.
    pub is_untried: bool,
}

impl Proof {
    pub fn is_sound(&self) -> bool {
        self.problems.is_empty()
    }
}

pub fn prove(case: &Case, tools: &Tools) -> Proof {
    with_grader(case, tools, prove_with)
}

/// Without the compiler, which takes most of the time and adds only warnings: errors that the real fix has never count.
pub fn screen(case: &Case, tools: &Tools) -> Proof {
    with_grader(case, tools, |grader| {
        grader.compile_check.use_only_the_parser();
        prove_with(grader)
    })
}

/// What running the bug shows, in a sentence that tells nothing of the fix. Only for C.
pub fn observe(case: &Case, tools: &Tools) -> Option<String> {
    with_grader(case, tools, |grader| {
        grader.compile_check.use_only_the_parser();
        grader.simulation()?.report()
    })
}

fn prove_with(grader: &Grader) -> Proof {
    let (case, mut proof) = (grader.subject.case, Proof::default());
    if case.is_blank() {
        proof.problems.push("Its `[[code]]` holds no code yet. Put the function with the bug in `before`, and the fixed one in `after`.".into());
        return proof;
    }
    look_at_tests(grader, &mut proof);
    try_reference(grader, &mut proof);
    try_cheap_answers(grader, &mut proof);
    look_at_compile(grader, &mut proof);
    match leak(case, &case.question) {
        Some(leak) => proof.problems.push(format!("The question gives the fix away: {leak}.")),
        None if !case.code.is_empty() => proof.passed.push("the question keeps the fix secret".into()),
        None => {}
    }
    proof.warnings.extend(case.must_mention.iter().filter_map(|term| weakness(case, term)));
    proof
}

/// Also looks for a scenario that reveals the bug, which takes too long for every candidate of the miner.
pub fn prove_and_reveal(case: &Case, tools: &Tools) -> Proof {
    with_grader(case, tools, |grader| {
        let mut proof = prove_with(grader);
        if case.needs(Check::Fix)
            && let Some(simulation) = grader.simulation().filter(|_| tools.toolchain.compiler(Language::C).is_ok())
        {
            proof.reveals = simulation.revealing().map(|sentence| format!("{sentence}."));
            let warning = "No invented input reveals the bug, so a fix that differs from the real one stays doubtful.";
            proof.warnings.extend(proof.reveals.is_none().then(|| warning.to_owned()));
        }
        proof
    })
}

fn look_at_tests(grader: &Grader, proof: &mut Proof) {
    let Some(check) = &grader.test_check else { return };
    let (usability, complaint) = check.usability();
    let said = || complaint.as_ref().map(|line| format!(" It says: {line}")).unwrap_or_default();
    match usability {
        Usability::Sound(weaknesses) => proof.warnings.extend(weaknesses),
        Usability::CannotRun(cause) => {
            proof.is_untried = true;
            proof.warnings.push(format!("{cause}.{}", said()))
        }
        Usability::Broken(cause) | Usability::PassesWithBug(cause) => {
            proof.problems.push(format!("{cause}.{}", said()))
        }
    }
}

fn try_reference(grader: &Grader, proof: &mut Proof) {
    let Some(reference) = reference::of(grader.subject.case) else {
        return proof.warnings.push("There is no reference, so nothing shows that the case can be passed.".into());
    };
    let verdict = grader.grade(reference.as_str().into());
    let why = verdict.row.why.unwrap_or_default();
    let case = grader.subject.case;
    // A reference made from `after` has no explanation, which is no fault of the case.
    let lacks_only_words = case.reference.is_none()
        && verdict.findings.iter().all(|finding| {
            finding.holds == Some(true) || finding.check == Check::Concepts || !case.needs(finding.check)
        });
    match verdict.row.outcome {
        Outcome::Pass => proof.passed.push("the real fix passes".into()),
        Outcome::Skipped => proof.warnings.push(format!("The reference cannot be graded. {why}")),
        _ if lacks_only_words => proof.passed.push("the real fix passes, given an explanation".into()),
        _ => proof.problems.push(format!("The reference fails. {why}")),
    }
}

fn try_cheap_answers(grader: &Grader, proof: &mut Proof) {
    let case = grader.subject.case;
    let judges_code = case.needs(Check::Fix) || case.needs(Check::Compiles);
    let knows_a_fix = [Check::Fix, Check::Tests, Check::Recall].into_iter().any(|check| case.needs(check));
    let tells_right_from_wrong = knows_a_fix || case.needs(Check::Concepts);
    let keywords = keywords(&case.must_mention);
    let commented = prompt::each_code(case, |code| {
        let mark = case.language_of(&code.path).comment_mark();
        let comment =
            if case.language_of(&code.path).is_c_family() { "/* Fixed. */".into() } else { format!("{mark} Fixed.") };
        format!("{}{comment}\n{}", lexer::indent_of(&code.before), code.before)
    });
    let probes = [
        ("an empty answer", String::new(), true),
        ("the prompt echoed", case.prompt.clone(), tells_right_from_wrong),
        ("the code unchanged", unchanged_answer(case), tells_right_from_wrong),
        ("a comment added", commented, tells_right_from_wrong && !case.code.is_empty()),
        ("a list of the keywords", keywords, judges_code && case.has(Check::Concepts)),
    ];
    for (name, answer, _) in probes.iter().filter(|(_, _, applies)| *applies) {
        match grader.grade_with(answer.as_str().into(), Effort::OutcomeOnly).row.outcome {
            Outcome::Pass => proof.problems.push(format!("A wrong answer passes: {name}.")),
            Outcome::Skipped => {}
            _ => proof.passed.push(format!("{name} fails")),
        }
    }
    if !knows_a_fix {
        proof.warnings.push(
            match (case.needs(Check::Concepts), judges_code) {
                (true, false) => "Only keywords decide, so any text that has them passes.",
                (true, true) => {
                    "No check compares the answer with a fix, so the keywords and any code that compiles pass."
                }
                (false, _) => "No check needs a right answer, so nearly any answer passes.",
            }
            .into(),
        );
    }
}

/// A text that has each of the terms, as far as one can be made.
pub fn keywords(terms: &[Term]) -> String {
    fn example(term: &Term) -> Option<String> {
        match term {
            Term::AnyOf(choices) => choices.iter().find_map(example),
            Term::Pattern(_) => None,
            plain => Some(plain.to_string()),
        }
    }
    terms.iter().filter_map(example).collect::<Vec<_>>().join(", ")
}

fn look_at_compile(grader: &Grader, proof: &mut Proof) {
    let case = grader.subject.case;
    let compiler = grader.compile_check.compiler().ok().flatten();
    let Some(baseline) = compiler.and_then(|compiler| grader.compile_check.baseline_of_fix(compiler).ok()) else {
        return;
    };
    if !case.code.is_empty() && !grader.compile_check.is_compiled_here(baseline) {
        proof
            .warnings
            .push("The fix is in code that is not compiled here, so the parser stands in for the compiler.".into());
    } else if let Some(error) = &baseline.first_error {
        proof.warnings.push(format!(
            "The reference has compile errors here, so only new ones count. The first: {}.",
            error.message
        ));
    }
}

/// How `text` gives away the real fix, if it does.
pub fn leak(case: &Case, text: &str) -> Option<String> {
    let squeeze = |text: &str| text.split_whitespace().collect::<String>();
    let squeezed = squeeze(text);
    let words: HashSet<&str> = text.split(|letter| !lexer::is_word_letter(letter)).collect();
    let stands_in_case = |name: &str| {
        case.tree
            .values()
            .chain(case.context.iter().map(|context| &context.text))
            .chain(&case.template)
            .any(|file| file.contains(name))
    };
    let shown = case.code.iter().map(|code| (&code.path, &code.before, &code.after));
    // A test that the fix adds holds the symptom, which a question may well quote.
    let others = case.other_change.iter().filter(|it| !it.after.contains("#[test]"));
    for (path, before, after) in shown.chain(others.map(|it| (&it.path, &it.before, &it.after))) {
        let language = case.language_of(path);
        let old = squeeze(before);
        let added = lexer::code_lines(language, after)
            .into_iter()
            .map(|line| (squeeze(line.key.trim_end_matches([';', '{', ',', ':'])), line.key));
        let is_telling = |(line, key): &(String, String)| {
            key.split(' ').count() > 2 && line.len() > 7 && !old.contains(line.as_str())
        };
        if let Some((line, _)) = added.filter(is_telling).find(|(line, _)| squeezed.contains(line.as_str())) {
            return Some(format!("it quotes the added line `{line}`"));
        }
        let is_identifier = |name: &&str| {
            let is_camel_case = name.chars().skip(1).any(char::is_uppercase) && name.contains(char::is_lowercase);
            (name.trim_matches('_').contains('_') || is_camel_case) && !is_library_error(language, name)
        };
        if let Some(name) = lexer::words(language, after)
            .filter(is_identifier)
            .find(|name| words.contains(name) && !stands_in_case(name))
        {
            return Some(format!("it names `{name}`, which only the fix has"));
        }
    }
    None
}

/// Why a term of `must_mention` says little about an answer, if it does.
pub fn weakness(case: &Case, term: &Term) -> Option<String> {
    match term {
        Term::AnyOf(choices) => choices.iter().find_map(|choice| weakness(case, choice)),
        _ if Prose::new(&case.question).mentions(term) => {
            Some(format!("The question already has the term \"{term}\"."))
        }
        Term::Substring(text) if text.len() <= 4 => {
            let text = text.to_lowercase();
            let host = COMMON_WORDS
                .split_whitespace()
                .find(|word| word.contains(&text) && (text.len() < 4 || !word.starts_with(&text)) && *word != text)?;
            Some(format!(
                "The term \"{term}\" hides inside common words such as \"{host}\". Write {{ word = \"{term}\" }}."
            ))
        }
        _ => None,
    }
}
