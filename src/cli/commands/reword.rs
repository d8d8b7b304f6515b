//! `bugreplay reword`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use anyhow::{Result, bail};
use clap::Args;
use serde_json::json;

use crate::assist::{AssistJob, Options, Outcome, Task, WORDING_ROUNDS};
use crate::cli::output::terminal::{counted, note, say, say_json};
use crate::cli::output::unfinished;
use crate::cli::{Context, Exit, assisting, flags};
use crate::endpoint::{Model, tokens_in};
use crate::mine::draft::question;
use crate::suite::cases::case::Case;
use crate::suite::cases::catalog::{Catalog, State};
use crate::suite::cases::spec::Spec;

#[derive(Args)]
#[command(
    mut_arg("names", |arg| arg.help("The model that writes the questions: a [models.NAME] entry or a model id")),
    mut_arg("agent", |arg| arg.hide(true)),
    mut_arg("label", |arg| arg.hide(true)),
    mut_arg("structured", |arg| arg.hide(true)),
    mut_arg("cold_start", |arg| arg.hide(true))
)]
pub struct Flags {
    /// Only these cases, even if edited or accepted [default: every draft whose question you have not edited]
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Only drafts with this tag (repeatable)
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Requests at a time [default: 1 on a local server, else 4]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Ask the model again, instead of reusing its stored replies
    #[arg(long)]
    fresh: bool,
    /// Say what would be sent where, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Send fixes to a public host without asking
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    models: flags::Models,
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    let model = assisting::chosen_writer(context, flags.models.into(), "questions")?;
    let usual = assisting::options(flags::Tests::default().testing()?, model);
    let (jobs, is_named) = (flags.jobs.map_or(usual.jobs, NonZeroUsize::get), !flags.ids.is_empty());
    let options = Options { jobs, is_fresh: flags.fresh, is_named, ..usual };
    let Some(model) = &options.model else { bail!("reword needs a model to write the questions. Add -m MODEL.") };
    let (catalog, mut cases) = assisting::chosen_cases(context, flags.ids, flags.tags)?;
    let is_draft = |case: &Case| catalog.get(&case.id).is_some_and(|listed| listed.state == State::Draft);
    cases.retain(|case| is_named || is_draft(case));
    if cases.is_empty() {
        note(format!(
            "There are no drafts. An accepted case is reworded only if you name it: `{} reword ID -m MODEL`.",
            context.program
        ));
        return Ok(Exit::Done);
    }
    let mut remarks: BTreeMap<String, String> =
        cases.iter().filter_map(|case| Some((case.id.clone(), reason_to_leave(case, &options, model)?))).collect();
    let asked: Vec<&Case> = cases.iter().filter(|case| !remarks.contains_key(&case.id)).collect();
    if flags.dry_run && !context.json {
        describe(context, &options, model, &asked);
        return Ok(Exit::Done);
    }
    let ids: Vec<String> = asked.iter().map(|case| case.id.clone()).collect();
    let mut outcome = Outcome::default();
    if flags.dry_run {
        remarks.extend(ids.iter().map(|id| (id.clone(), "The model would be asked".to_owned())));
    } else if !ids.is_empty() {
        outcome = assisting::run(context, &context.tools, &options, &ids, Task::Questions, flags.yes)?;
        remarks.append(&mut outcome.reasons);
    }
    report(context, &cases, remarks, &is_draft);
    Ok(assisting::conclude(&options, &outcome, &unfinished::same_command(outcome.usage.requests > 0)))
}

fn reason_to_leave(case: &Case, options: &Options, model: &Model) -> Option<String> {
    let is_its_own = case.source.as_ref().is_some_and(|source| source.assisted_by.as_ref() == Some(&model.name));
    Some(match () {
        () if case.is_blank() || case.code.iter().all(|code| code.before == code.after) => {
            "It has no fix in a `[[code]]` to write about".to_owned()
        }
        () if options.is_named => return None,
        () if question::is_edited(case) => {
            "You wrote or edited its question, so it is reworded only if you name it".to_owned()
        }
        () if is_its_own && !options.is_fresh => "This model has worded it already; --fresh asks again".to_owned(),
        () => return None,
    })
}

fn report(context: &Context, before: &[Case], remarks: BTreeMap<String, String>, is_draft: &dyn Fn(&Case) -> bool) {
    let catalog = Catalog::read(&context.suite);
    let pairs: Vec<(&Case, &Spec)> = before.iter().filter_map(|old| Some((old, &catalog.get(&old.id)?.spec))).collect();
    for (old, spec) in &pairs {
        let is_new = old.question != spec.question;
        let why = remarks.get(&spec.id).map(|remark| format!("{remark}."));
        if context.json {
            say_json(
                &json!({ "id": spec.id, "question": spec.question, "why": why, "changed": is_new, "no_bug": spec.no_bug() }),
            );
        } else if is_new || why.is_some() {
            let lines = is_new.then(|| spec.question.clone()).into_iter().chain(why.map(|why| format!("({why})")));
            say(format!("{}\n{}", spec.id, lines.map(|line| format!("  {line}\n")).collect::<String>()));
        }
    }
    let changed: Vec<&Case> =
        pairs.iter().filter(|(old, spec)| old.question != spec.question).map(|(old, _)| *old).collect();
    note(format!("Reworded {} of {}.", changed.len(), counted(pairs.len(), "question")));
    assisting::tell_of_questions(context, &pairs.iter().map(|(_, spec)| *spec).collect::<Vec<_>>());
    if changed.iter().any(|case| !is_draft(case)) && !context.suite.labels().is_empty() {
        note("Stored answers were given to the old questions, so `run` will ask those cases again.");
    } else if changed.iter().any(|case| is_draft(case)) {
        note(format!("Next: `{0} add-tests -m MODEL`, then `{0} review`.", context.program));
    }
}

fn describe(context: &Context, options: &Options, model: &Model, cases: &[&Case]) {
    let work = AssistJob::new(&context.suite, &context.tools, options, &|_| {});
    say(format!(
        "Would send {} (about {} tokens) for `{}` to {}, and up to {} if wordings are refused.",
        counted(cases.len(), "request"),
        tokens_in(cases.iter().map(|case| work.wording_prompt(case, model).len()).sum()),
        model.name,
        model.address.shown(),
        cases.len() * WORDING_ROUNDS
    ));
    cases
        .iter()
        .for_each(|case| say(format!("  {}  {}", case.id, case.paths_for_a_writer().collect::<Vec<_>>().join(", "))));
    assisting::warn_of_quota(model, cases.len());
}
