//! Reads a model's bug report into a case. Its words pass the same proofs as the miner's, or are refused.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::related_code::RelatedCode;
use crate::answer::blocks::loose_json;
use crate::grade::checks::rubric::Prose;
use crate::grade::{Tools, proof};
use crate::mine::draft::{concepts, question};
use crate::suite::cases::case::Case;
use crate::suite::cases::spec::Spec;
use crate::suite::results::reasoning;
use crate::syntax::pattern;

const LONGEST_REPORT: usize = 1200;
const MOST_NEEDS: usize = 6;

static STATES_REMEDY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:the (?:fix|solution|remedy|(?:root )?cause) (?:is|was|would)|to fix (?:it|this)|fix(?:ed)? (?:it |this )?by|forg[eo]ts? to|(?:return|exit|bail)(?: \w+)? early",
        r"|(?:add|missing|lacks?|lack of|needs?) an? (?:\w+ ){0,2}(?:check|guard)\b|because (?:the (?:code|function|loop|method)|it (?:never|does not|doesn't) (?:check|free|reset)))",
    ))
});

static TELLS_NOTHING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^\.\.\.|^I(?:'m| am) (?:sorry|unable)|^I (?:cannot|can't|apologi)|^(?:the|this) (?:code|function) (?:has|contains) a bug\b",
    )
});

/// Models write a list for one thing, one thing for a list, and `false` or "" for nothing.
#[derive(Deserialize)]
struct BugReport {
    #[serde(default)]
    symptom: Value,
    #[serde(default)]
    concepts: Value,
    #[serde(default)]
    needs: Value,
    #[serde(default)]
    several_behaviours: Value,
    #[serde(default)]
    no_bug: Value,
}

pub struct Reworded {
    pub case: Case,
    /// For the user, each without its full stop.
    pub remarks: Vec<String>,
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn texts(value: &Value) -> Vec<&str> {
    let is_nothing =
        |text: &str| ["", "null", "none", "false", "no", "n/a"].contains(&text.to_lowercase().trim_end_matches('.'));
    items(value).iter().filter_map(Value::as_str).map(str::trim).filter(|text| !is_nothing(text)).collect()
}

/// With a full stop, unless it ends in one or in a block of code.
fn sentences(value: &Value) -> Option<String> {
    let text = texts(value).join(" ");
    let is_ended = text.trim_end_matches(['"', '”', ')']).ends_with(['.', '!', '?']) || text.ends_with("```");
    (!text.is_empty()).then(|| if is_ended { text } else { text + "." })
}

/// The draft in the words of a reply, or why those are refused.
pub fn apply(draft: &Case, reply: &str, model: &str, around: &RelatedCode, tools: &Tools) -> Result<Reworded, String> {
    let (reply, _) = reasoning::split(reply);
    let mut reports = reply.match_indices('{').take(100).filter_map(|(at, _)| loose_json::<BugReport>(&reply[at..]));
    let report = reports
        .find(|it| !it.symptom.is_null() || !it.no_bug.is_null())
        .ok_or("it is not the JSON that was asked for, an object with \"symptom\"")?;
    let no_bug = sentences(&report.no_bug).or((report.no_bug == true).then(|| "It gave no reason.".to_owned()));
    let (mut spec, mut remarks) = (Spec::clone(draft), Vec::new());
    match &no_bug {
        Some(reason) => {
            remarks.push(format!("The model takes the commit for no bug fix: {}", reason.trim_end_matches('.')))
        }
        None => {
            remarks.extend(add_context(&mut spec, &texts(&report.needs), around));
            if report.several_behaviours == true {
                remarks.push("Several behaviours would do, so the question says which is wanted".to_owned());
            }
            let symptom = sentences(&report.symptom).unwrap_or_default();
            refuse_unfit(draft, &symptom, tools)?;
            question::set(&mut spec, question::about(&symptom));
            let asked = Prose::new(&spec.question);
            let concept = |value: &Value| {
                concepts::any_of(
                    &texts(value).into_iter().filter(|word| (2..=40).contains(&word.len())).collect::<Vec<_>>(),
                    &asked,
                )
            };
            match concepts::are_the_users(draft) {
                true => remarks.push("Your own concepts stay as they are".to_owned()),
                false => concepts::set(&mut spec, items(&report.concepts).iter().filter_map(concept).take(4).collect()),
            }
            if question::is_edited(draft) {
                remarks.push(format!(
                    "It replaces your own question, which was: {}",
                    draft.question.trim().trim_end_matches('.')
                ));
            }
        }
    }
    let source = spec.source.get_or_insert_default();
    (source.assisted_by, source.no_bug) = (Some(model.to_owned()), no_bug);
    let mut case = Case::new(spec, draft.template.clone(), draft.tree.clone()).map_err(|fault| fault.to_string())?;
    case.hidden_tests.clone_from(&draft.hidden_tests);
    let mut problems = proof::screen(&case, tools).problems.into_iter();
    let new_problem = problems.find(|problem| !proof::screen(draft, tools).problems.contains(problem));
    new_problem.map_or(Ok(Reworded { case, remarks }), |problem| Err(problem.trim_end_matches('.').to_owned()))
}

fn refuse_unfit(draft: &Case, symptom: &str, tools: &Tools) -> Result<(), String> {
    if symptom.split_whitespace().count() < 4 || symptom.len() > LONGEST_REPORT {
        return Err(format!("its symptom is too short, or longer than {LONGEST_REPORT} characters"));
    }
    if TELLS_NOTHING.is_match(symptom) {
        return Err("its symptom does not say what was done and what happened".to_owned());
    }
    if let Some(words) = STATES_REMEDY.find(symptom) {
        return Err(format!("it states the cause or the remedy, with \"{}\"", words.as_str()));
    }
    let author = || {
        let history = tools.history_of(draft)?;
        Some(history.commit(history.resolve(draft.commit()?).ok()?).ok()?.author)
    };
    question::flaw(draft, symptom, &author().unwrap_or_default()).map_or(Ok(()), Err)
}

/// Returns what there is to say of it.
fn add_context(spec: &mut Spec, names: &[&str], around: &RelatedCode) -> Vec<String> {
    let (mut added, mut unknown) = (Vec::new(), Vec::new());
    for name in names.iter().take(MOST_NEEDS) {
        match around.definition(name) {
            None => unknown.push(format!("`{name}`")),
            Some(found)
                if spec
                    .context
                    .iter()
                    .map(|it| &it.text)
                    .chain(spec.code.iter().map(|it| &it.before))
                    .any(|text| text.contains(&found.text)) => {}
            Some(found) => {
                added.push(format!("`{name}`"));
                spec.context.push(found);
            }
        }
    }
    let remarks = [
        (!added.is_empty()).then(|| format!("The prompt lacked {}, and now has it", added.join(", "))),
        (!unknown.is_empty()).then(|| {
            format!("The model asks for {}, which cannot be found in the code before the fix", unknown.join(", "))
        }),
    ];
    remarks.into_iter().flatten().collect()
}
