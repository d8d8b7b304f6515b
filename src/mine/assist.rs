//! Has a model reword a draft's symptom and concepts. Its words pass the same proofs as the miner's, or are dropped.

use serde::Deserialize;

use super::draft::{Draft, concepts, question};
use super::message::Message;
use super::symptom;
use crate::grade::Tools;
use crate::grade::proof;
use crate::grade::rubric::Prose;
use crate::suite::case::Case;
use crate::suite::prompt::fenced;
use crate::suite::spec::{Check, Spec};

const LONGEST_SYMPTOM: usize = 500;
const TASK: &str = r#"Below are a bug fix and its commit message. Another programmer will get the code as it was before the fix, with your description of the symptom, and must find the fix unaided.

Reply with one JSON object: {"symptom": "...", "concepts": [["...", "..."], ["...", "..."]]}

- "symptom": one or two sentences on what a user or caller sees go wrong, and when. Do not give the cause or the remedy, and do not quote the new code.
- "concepts": two or three ideas that any right explanation of the cause would have, each as a list of short alternative words. Leave out words that the symptom has."#;

#[derive(Deserialize)]
struct Wording {
    symptom: String,
    #[serde(default)]
    concepts: Vec<serde_json::Value>,
}

pub fn prompt(case: &Case) -> String {
    format!("{TASK}\n\n{}", the_fix(case))
}

/// Its commit message and its diff.
pub(super) fn the_fix(case: &Case) -> String {
    let message = case.source.as_ref().and_then(|source| source.message.as_deref()).unwrap_or_default();
    let diffs = case.code.iter().map(|code| {
        let diff = similar::TextDiff::from_lines(&code.before, &code.after);
        let text = diff.unified_diff().context_radius(30).missing_newline_hint(false).to_string();
        format!("{}\n{}", code.path, fenced("diff", text.trim_end()))
    });
    [fenced("text", message)].into_iter().chain(diffs).collect::<Vec<_>>().join("\n\n")
}

/// The draft in the words of a model's reply, or why those were dropped.
pub fn reworded(draft: &Draft, reply: &str, model: &str, tools: &Tools) -> Result<Case, String> {
    let from = |(at, _)| serde_json::Deserializer::from_str(&reply[at..]).into_iter::<Wording>().next()?.ok();
    let wording = reply.match_indices('{').take(100).find_map(from).ok_or("it is not the JSON that was asked for")?;
    let symptom = Message::new(&wording.symptom.replace('\n', " ")).subject;
    if symptom.split(' ').count() < 4 || symptom.len() > LONGEST_SYMPTOM {
        return Err("its symptom is too short or too long".to_owned());
    }
    if symptom::states_remedy(&symptom) {
        return Err("it states the cause or the remedy".to_owned());
    }
    if let Some(flaw) = question::flaw(&draft.case, &symptom, &draft.author) {
        return Err(flaw);
    }
    let mut spec = Spec::clone(&draft.case);
    spec.question = question::about(&format!("{}.", symptom.trim_end_matches('.')));
    let asked = Prose::new(&spec.question);
    let concept = |value: &serde_json::Value| {
        let choices = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let words = choices.iter().filter_map(|choice| choice.as_str().map(str::trim));
        concepts::any_of(&words.filter(|word| (2..=40).contains(&word.len())).collect::<Vec<_>>(), &asked)
    };
    let proposed: Vec<_> = wording.concepts.iter().filter_map(concept).take(4).collect();
    if proposed.is_empty() {
        spec.must_mention.retain(|term| !asked.mentions(term));
    } else {
        spec.must_mention = proposed;
    }
    spec.advisory.retain(|check| *check != Check::Concepts);
    spec.advisory.splice(..0, (!spec.must_mention.is_empty()).then_some(Check::Concepts));
    spec.source.get_or_insert_default().assisted_by = Some(model.to_owned());
    let mut case = Case::new(spec, None, draft.case.tree.clone()).map_err(|fault| fault.to_string())?;
    case.test_files.clone_from(&draft.case.test_files);
    let mut problems = proof::prove(&case, tools).problems.into_iter();
    problems.find(|problem| !draft.proof.problems.contains(problem)).map_or(Ok(case), Err)
}
