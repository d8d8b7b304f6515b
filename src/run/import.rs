//! Answers that were obtained elsewhere, stored as a new run.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail};

use super::grading::Trust;
use super::result_store::{ResultStore, Scope, View};
use crate::suite::cases::catalog::State;
use crate::suite::did_you_mean;
use crate::suite::results::answers::{Entry, Origin, Reply, Run, Runs};
use crate::suite::results::journal::Journal;
use crate::suite::results::label::Label;
use crate::suite::results::{imported, reasoning};

pub fn import(
    store: &ResultStore,
    file: &Path,
    label: &Label,
    scope: Scope,
    warnings: &mut Vec<String>,
) -> Result<View> {
    let cases: HashMap<&str, _> = scope.cases.iter().map(|case| (case.id.as_str(), case)).collect();
    let mut replies = Vec::new();
    for (place, line) in imported::read(file, warnings)? {
        let id = &line.case;
        match (cases.get(id.as_str()), store.catalog.get(id).map(|listed| listed.state)) {
            (Some(case), _) => replies.push((*case, line)),
            (None, Some(_)) if scope.is_narrowed => {}
            (None, Some(State::Draft)) => bail!("{place}: `{id}` is a draft. Add --drafts, or accept it first."),
            (None, Some(_)) => bail!("{place}: `{id}` is rejected. Remove the line, or accept the case again."),
            (None, None) => bail!(
                "{place}: no case has the id `{id}`.{} Correct or remove the line.",
                did_you_mean(id, cases.keys().copied())
            ),
        }
    }
    if replies.iter().all(|(_, line)| line.answer.is_none()) {
        bail!("{} has no answer to any of the chosen cases. Each line needs `case` and `answer`.", file.display());
    }
    let mut journal = Journal::open(store.suite, label)?;
    store.keep_latest(label)?;
    let mut run = Run::begin(Runs::read(store.suite, label)?.next_number);
    for (case, line) in replies {
        let (answer, reasoning) = line.answer.as_deref().map(reasoning::split).unzip();
        let reply = Reply {
            answer,
            reasoning: reasoning.flatten(),
            finish_reason: line.finish_reason,
            latency_s: line.latency_s,
            ..Reply::default()
        };
        let origin = Origin { model: label.to_string(), ..Origin::default() };
        let entry = Entry::new(&run, case, run.attempts(&case.id) + 1, origin, reply);
        journal.append(&entry)?;
        run.push(entry);
    }
    journal.settle()?;
    let view = View { results: store.grade(&run, None, Trust::None, scope, 0), run };
    store.write(label, &view).map(|()| view)
}
