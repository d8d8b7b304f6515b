//! Has a model reword a draft's symptom and concepts. Its words pass the same proofs as the miner's, or are dropped.

use anyhow::Result;
use serde::Deserialize;

use super::briefing::the_fix;
use super::writer::{NoReply, Writer};
use super::{Event, Work, refuse_secrets, rounds};
use crate::grade::checks::rubric::Prose;
use crate::grade::{Tools, proof};
use crate::mine::draft::{concepts, question};
use crate::mine::message::Message;
use crate::mine::symptom;
use crate::suite::case::Case;
use crate::suite::case_editor;
use crate::suite::catalog::Catalog;
use crate::suite::spec::{Check, Spec};
use crate::suite::writer_journal::Topic;
use crate::syntax::secrets::redacted;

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

pub fn topic(model: &str, case: &Case) -> Topic {
    Topic { task: "question".into(), ..rounds::topic(model, case) }
}

/// Takes up the questions of the `new` cases, and finishes those of `ids` that an earlier command took up.
/// A question that the user has edited since is another topic, and so is left alone.
pub fn reword(work: &Work, writer: &Writer, ids: &[String], new: &[String]) -> Result<()> {
    let (catalog, model) = (Catalog::read(work.suite), &writer.model.name);
    let mut open = Vec::new();
    for id in ids {
        let case = catalog.load(catalog.find(id)?)?;
        if new.contains(id) {
            writer.journal.take_up(&topic(model, &case))?;
            writer.journal.take_up(&rounds::topic(model, &case))?;
        }
        open.extend(writer.journal.is_open(&topic(model, &case)).then_some(id));
    }
    (work.on_event)(Event::Stage("questions", open.len()));
    writer.each(&open, |id| {
        let listed = catalog.find(id)?;
        let case = catalog.load(listed)?;
        let topic = topic(model, &case);
        let reply = match (refuse_secrets(&case), writer.journal.conversation(&topic).replies.pop()) {
            (Err(cause), _) => Err(NoReply::Impossible(cause)),
            (_, Some(earlier)) => Ok(earlier),
            (_, None) => writer.ask(&topic, 1, |_| redacted(&format!("{TASK}\n\n{}", the_fix(&case))))?,
        };
        let is_owed = matches!(reply, Err(NoReply::Failed(_)));
        let worded = match reply {
            Ok(reply) => work.on_a_core(|| reworded(&case, &reply.answer.unwrap_or_default(), model, work.tools)),
            Err(NoReply::Failed(cause) | NoReply::Impossible(cause)) => Err(cause),
            Err(NoReply::Stopped) => return Ok(()),
        };
        if let Ok(worded) = &worded {
            writer.journal.take_up(&rounds::topic(model, worded))?;
            case_editor::set_wording(work.suite, listed, worded)?;
        }
        if !is_owed {
            writer.journal.end(&topic, 1)?;
        }
        let said =
            worded.err().map(|cause| format!("the model's wording was dropped: {}", cause.trim_end_matches('.')));
        (work.on_event)(Event::Done(id, said.as_deref()));
        Ok(())
    })
}

/// Whose name must stay out of the question.
fn author_of(case: &Case, tools: &Tools) -> Option<String> {
    let history = tools.history()?;
    Some(history.commit(history.resolve(case.commit()?).ok()?).ok()?.author)
}

/// The draft in the words of a model's reply, or why those were dropped.
fn reworded(draft: &Case, reply: &str, model: &str, tools: &Tools) -> Result<Case, String> {
    let from = |(at, _)| serde_json::Deserializer::from_str(&reply[at..]).into_iter::<Wording>().next()?.ok();
    let wording = reply.match_indices('{').take(100).find_map(from).ok_or("it is not the JSON that was asked for")?;
    let symptom = Message::new(&wording.symptom.replace('\n', " ")).subject;
    if symptom.split(' ').count() < 4 || symptom.len() > LONGEST_SYMPTOM {
        return Err("its symptom is too short or too long".to_owned());
    }
    if symptom::states_remedy(&symptom) {
        return Err("it states the cause or the remedy".to_owned());
    }
    if let Some(flaw) = question::flaw(draft, &symptom, &author_of(draft, tools).unwrap_or_default()) {
        return Err(flaw);
    }
    let mut spec = Spec::clone(draft);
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
    let mut case = Case::new(spec, None, draft.tree.clone()).map_err(|fault| fault.to_string())?;
    case.hidden_tests.clone_from(&draft.hidden_tests);
    let mut problems = proof::prove(&case, tools).problems.into_iter();
    problems.find(|problem| !proof::prove(draft, tools).problems.contains(problem)).map_or(Ok(case), Err)
}
