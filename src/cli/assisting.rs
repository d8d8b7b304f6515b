//! What `add-tests`, `reword`, `mine` and `try` share when they give cases tests or questions: consent, progress and the summary.

use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Result, bail};
use indicatif::ProgressBar;

use super::output::progress;
use super::output::terminal::{counted, error, harmless, note, progress_bar, quoted, shortened, warn};
use super::{Context, Exit, consent};
use crate::assist::{AssistJob, Event, Options, Outcome, Task, Usage, has_very_weak_test};
use crate::compare::figures::dollars;
use crate::endpoint::Model;
use crate::grade::Tools;
use crate::mine::draft::question;
use crate::project_tests::{Found, TestCommand, Testing};
use crate::run::model_choice::ModelChoice;
use crate::suite::cases::case::Case;
use crate::suite::cases::catalog::{Catalog, Selection, State};
use crate::suite::cases::spec::Spec;
use crate::suite::settings::Settings;
use crate::suite::settings::repos::remember_test_command;

pub const DEFAULT_ROUNDS: usize = 4;
const LONGEST_COMMAND_SHOWN: usize = 450;
const ALSO_SENT: &str =
    "The real fixes and the code around them would be sent too. The model may ask for any file of the repository.";
const ALSO_SENT_FOR_QUESTIONS: &str = "The real fixes, their tests and their callers would be sent too.";

/// The one model that `run`'s flags name, if they name any. `work` is "tests" or "questions".
pub fn chosen_writer(context: &Context, choice: ModelChoice, work: &str) -> Result<Option<Model>> {
    let flags = &choice.flags;
    if choice.label.is_some() || !flags.agent.is_empty() || flags.structured.is_some() || flags.cold_start.is_some() {
        bail!(
            "--label, --agent, --structured and --cold-start apply to answers, and not to writing {work}. Leave them out."
        );
    }
    match &choice.names[..] {
        [] if flags.endpoint.is_some() => bail!("--endpoint needs a model to write the {work}. Add -m MODEL."),
        [] => Ok(None),
        [name] => writer(&choice, name, &context.settings).map(Some),
        _ => bail!("one model writes the {work}, and several are given. Run them one after another."),
    }
}

/// The cases and drafts with these ids or tags, or all of them.
pub fn chosen_cases(context: &Context, only: Vec<String>, tags: Vec<String>) -> Result<(Catalog, Vec<Case>)> {
    let catalog = context.catalog()?;
    for id in only.iter().filter(|_| catalog.require(&[State::Accepted, State::Draft]).is_ok()) {
        if catalog.find(id)?.state == State::Rejected {
            bail!("`{id}` is rejected. `{} accept {id}` brings it back.", context.program);
        }
    }
    let selection = Selection { drafts: true, only, tags, spares_recall: true, ..Selection::default() };
    let (catalog, cases) = context.select(&selection)?;
    if cases.is_empty() {
        bail!("{}", context.why_no_cases(&catalog, &selection));
    }
    Ok((catalog, cases))
}

/// Says which of these need the user's attention before they are accepted.
pub fn tell_of_questions(context: &Context, specs: &[&Spec]) {
    let no_bugs: Vec<String> =
        specs.iter().filter(|spec| spec.no_bug().is_some()).map(|spec| quoted(&spec.id)).collect();
    let vague = specs.iter().filter(|spec| question::is_needed(spec) && spec.no_bug().is_none()).count();
    let program = &context.program;
    if vague > 0 {
        let (verb, each) = if vague == 1 { ("needs", "it") } else { ("need", "each") };
        note(format!(
            "{} {verb} a question, since nothing says what goes wrong. Edit {each}, or have a model do it: `{program} reword -m MODEL`.",
            counted(vague, "draft")
        ));
    }
    if !no_bugs.is_empty() {
        note(format!(
            "The model sees no bug in {}. If you agree:\n  {program} reject {}",
            counted(no_bugs.len(), "commit"),
            no_bugs.join(" ")
        ));
    }
}

/// The model that writes, under its own settings.
pub fn writer(choice: &ModelChoice, name: &str, settings: &Settings) -> Result<Model> {
    if name.starts_with("control:") {
        bail!("`{name}` is a control, and cannot write. Name a model.");
    }
    let mut model = choice.model(name, settings)?;
    // That schema is for answers.
    model.settings.remove("structured");
    Ok(model)
}

pub fn options(testing: Testing, model: Option<Model>) -> Options {
    let jobs = model.as_ref().map_or(1, Model::usual_jobs);
    Options { testing, model, jobs, rounds: DEFAULT_ROUNDS, is_fresh: false, is_named: false }
}

/// Shows each of the projects' test commands that works, and remembers the first of each repository.
pub struct Commands<'a> {
    context: &'a Context,
    testing: &'a Testing,
    seen: Mutex<Vec<(Option<String>, TestCommand)>>,
}

impl<'a> Commands<'a> {
    pub fn new(context: &'a Context, testing: &'a Testing) -> Self {
        Self { context, testing, seen: Mutex::default() }
    }

    pub fn tell(&self, id: &str, Found { recipe, test, repo: (name, has_command), .. }: &Found) {
        let Ok(mut seen) = self.seen.lock() else { return };
        if seen.contains(&(name.clone(), recipe.clone())) {
            return;
        }
        note(format!("{id}: the project's tests run with `{}`", shortened(&test.spec.command, LONGEST_COMMAND_SHOWN)));
        if seen.iter().all(|(other, _)| other != name) && (self.testing.given.is_some() || !has_command) {
            let junit = recipe.junit.as_deref().filter(|_| *recipe != TestCommand::new(&recipe.command, None));
            match remember_test_command(&self.context.suite, name.as_deref(), &recipe.command, junit) {
                Ok(()) => note("It is remembered as `test_command` in bugreplay.toml."),
                Err(fault) => warn(format!("{fault:#}")),
            }
        }
        seen.push((name.clone(), recipe.clone()));
    }
}

pub fn run(
    context: &Context,
    tools: &Tools,
    options: &Options,
    ids: &[String],
    task: Task,
    has_consent: bool,
) -> Result<Outcome> {
    let (bar, commands) = (progress_bar("tests", 0), Commands::new(context, &options.testing));
    let on_event = |event: Event| show(&bar, &commands, event);
    let work = AssistJob::new(&context.suite, tools, options, &on_event);
    if let Some(model) = &options.model {
        let (reworded, sent, more) = match task {
            Task::Questions => (ids, Vec::new(), ALSO_SENT_FOR_QUESTIONS),
            Task::Tests => (&[][..], work.to_be_written(ids, model)?, ALSO_SENT),
            Task::Both(new) => (new, work.to_be_written(ids, model)?, ALSO_SENT),
        };
        if !sent.is_empty() || !reworded.is_empty() {
            let catalog = Catalog::read(&context.suite);
            let also = reworded.iter().filter_map(|id| Some(&catalog.get(id)?.spec));
            consent::get(
                model.public_host().filter(|_| !has_consent).into_iter().collect(),
                sent.iter().chain(also).flat_map(Spec::paths_for_a_writer),
                Some(more),
            )?;
            note(format!(
                "Fixes, their commit messages and the code around them go to `{}` at {}.",
                model.name,
                model.address.shown()
            ));
        }
    }
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(250));
    }
    let outcome = work.run(ids, task);
    bar.finish_and_clear();
    outcome
}

fn show(bar: &ProgressBar, commands: &Commands, event: Event) {
    match event {
        Event::Stage(title, count) => {
            bar.reset();
            bar.set_prefix(title);
            bar.set_length(count as u64);
        }
        Event::Step(id, step) => bar.set_message(harmless(&format!("{id}: {step}")).into_owned()),
        Event::Status(id, status) => match progress::worded(id, status) {
            (text, true) => bar.suspend(|| note(text)),
            (text, false) => bar.set_message(harmless(&text).into_owned()),
        },
        Event::Found(id, found) => bar.suspend(|| commands.tell(id, found)),
        Event::Done(id, said) => {
            bar.inc(1);
            let place = format!("{} {}/{}", bar.prefix(), bar.position(), bar.length().unwrap_or(0));
            match said {
                Some(said) if bar.is_hidden() => note(format!("{place}, {id}: {said}.")),
                Some(said) => bar.suspend(|| note(format!("{id}: {said}."))),
                None if bar.is_hidden() => note(format!("{place}, {id}")),
                None => {}
            }
        }
    }
}

/// `project` or `written`, if the case has a test.
pub fn origin(spec: &Spec) -> Option<&'static str> {
    spec.test.as_ref().map(|_| if spec.tests().any(|test| test.written_by.is_some()) { "written" } else { "project" })
}

/// How many of these have which evidence. `noun` is "case" or "draft".
pub fn count_evidence(context: &Context, specs: &[&Spec], noun: &str, has_writer: bool) {
    let count = |is_it: &dyn Fn(&Spec) -> bool| specs.iter().filter(|spec| is_it(spec)).count();
    let kinds = [
        (count(&|spec| origin(spec) == Some("project")), "by the project's own"),
        (count(&|spec| origin(spec) == Some("written") && spec.joined_test.is_none()), "by a written one"),
        (count(&|spec| origin(spec) == Some("written") && spec.joined_test.is_some()), "by two tests together"),
    ];
    let parts: Vec<String> =
        kinds.iter().filter(|(count, _)| *count > 0).map(|(count, kind)| format!("{count} {kind}")).collect();
    let (tested, kinds) = (
        count(&|spec| spec.test.is_some()),
        if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) },
    );
    note(format!("Judged by a test: {} of {}{kinds}.", counted(tested, noun), specs.len()));
    let weak: Vec<&str> = specs.iter().filter(|spec| has_very_weak_test(spec)).map(|spec| spec.id.as_str()).collect();
    if !weak.is_empty() {
        note(format!(
            "Wrong answers may pass {}, whose tests catch less than half of the mistakes that were tried: {}. \
             `{} add-tests -m MODEL` has a model strengthen them.",
            counted(weak.len(), noun),
            weak.join(", "),
            context.program
        ));
    }
    let mendable = count(&|spec| spec.test.is_none() && !spec.code.is_empty());
    if mendable > 0 {
        let (more, program) = (if has_writer { "another" } else { "a" }, &context.program);
        note(format!(
            "Without a test, verdicts on {} are estimates. \
             `{program} add-tests -m MODEL` has {more} model write tests.",
            counted(mendable, noun)
        ));
    }
}

pub fn warn_of_quota(model: &Model, requests: usize) {
    if let Some(quota) = model.quota().filter(|quota| requests > quota.per_day) {
        warn(format!(
            "that is more than the {} requests a day of a free model. The same command goes on the next day.",
            quota.per_day
        ));
    }
}

/// What the writer cost and why it stopped. `again` is the command that goes on.
pub fn conclude(options: &Options, outcome: &Outcome, again: &str) -> Exit {
    let (Usage { requests, tokens, cost }, name) =
        (outcome.usage, options.model.as_ref().map_or("", |model| &model.name));
    if requests > 0 {
        let tokens = tokens.map(|count| format!(", {count} tokens")).unwrap_or_default();
        let cost = cost.filter(|cost| *cost > 0.0).map(|cost| format!(", {}", dollars(cost))).unwrap_or_default();
        note(format!("`{name}` took {}{tokens}{cost}.", counted(requests, "request")));
    }
    outcome.stop.iter().for_each(|stop| error(format!("{name}: {}", stop.cause)));
    match &outcome.stop {
        Some(stop) if stop.is_bad_setting => Exit::BadInput,
        _ if outcome.unfinished > 0 => {
            note(format!("The model has not finished {}. To go on:\n  {again}", counted(outcome.unfinished, "case")));
            Exit::Unanswered
        }
        _ => Exit::Done,
    }
}
