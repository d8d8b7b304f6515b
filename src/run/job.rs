//! One label's share of a `run`: plan, ask, grade.

use std::cell::RefCell;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::try_join_all;

use super::contestant::{Contestant, Source};
use super::ledger::{Ledger, Scope, View};
use super::plan::{Plan, Question, Wishes};
use crate::endpoint::{Client, Exchange, Reach, Stop};
use crate::suite::answers::{Entry, Journal, Origin, Reply, Runs, results_are_behind};
use crate::suite::results::Results;

/// After this many cases in a row get no answer, the endpoint is taken to be down.
const MOST_FAILURES: usize = 5;
const HOSTED_JOBS: usize = 4;

pub enum Event<'a> {
    Asking(&'a str),
    Waiting(Duration, &'a str),
    Received(&'a Entry),
}

pub struct Job<'a> {
    pub who: &'a Contestant,
    pub plan: Plan<'a>,
    /// How many of the plan's questions are still open.
    pub unanswered: usize,
    pub stop: Option<Stop>,
    origin: Origin,
    client: Option<Client<'a>>,
    /// None in a dry run.
    journal: Option<Journal>,
    /// The results file, if it is of the run that goes on.
    stored: Option<Results>,
    /// Whether the results file holds verdicts that a run without answers must not replace.
    guards_results: bool,
    was_behind: bool,
}

impl<'a> Job<'a> {
    /// Without `is_real`, nothing is written and no server is contacted.
    pub async fn new(
        ledger: &Ledger<'_>,
        who: &'a Contestant,
        scope: Scope<'a>,
        wishes: Wishes,
        is_real: bool,
    ) -> Result<Self> {
        let journal = is_real.then(|| Journal::open(ledger.suite, &who.label)).transpose()?;
        let runs = Runs::read(ledger.suite, &who.label)?;
        let stored = ledger.replaceable(&who.label)?;
        let longest_prompt = scope.cases.iter().map(|case| case.prompt.len()).max().unwrap_or(0);
        let client = who.model().filter(|_| is_real).map(|model| Client::new(model, longest_prompt)).transpose()?;
        let mut origin = who.origin();
        if let Some(client) = &client {
            origin.digest = client.digest().await;
        }
        let plan = Plan::new(who, &origin, runs, stored.as_ref(), scope.cases, wishes);
        let guards_results = plan.follows_answers || stored.as_ref().is_some_and(Results::has_verdicts);
        // Without their answers, the rows outside a narrowed scope could never be made again.
        let is_only_record = !plan.follows_answers && scope.is_narrowed;
        let is_of_this_run = !plan.is_new_run && (plan.run.has_answers || !guards_results);
        let stored = stored.filter(|_| is_of_this_run || is_only_record);
        let was_behind = results_are_behind(ledger.suite, &who.label);
        let unanswered = plan.questions.len();
        Ok(Self { who, plan, unanswered, stop: None, origin, client, journal, stored, guards_results, was_behind })
    }

    pub(super) async fn ask(&mut self, jobs: Option<usize>, on_event: &dyn Fn(Event)) -> Result<()> {
        let Self { who, plan: Plan { run, questions, .. }, unanswered, stop, origin, client, journal, .. } = self;
        let mut record = |question: &Question, origin: Origin, reply: Reply| -> Result<()> {
            let entry = Entry::new(run.number, question.case, question.attempt, origin, reply);
            journal.iter_mut().try_for_each(|journal| journal.append(&entry))?;
            *unanswered -= usize::from(entry.reply.error.is_none());
            on_event(Event::Received(&entry));
            run.push(entry);
            Ok(())
        };
        let (model, client) = match (&who.source, client) {
            (Source::Control(control), _) => {
                return questions
                    .iter()
                    .try_for_each(|question| record(question, origin.clone(), control.reply(question.case)));
            }
            (Source::Model(model), Some(client)) => (model, &*client),
            (Source::Model(_), None) => return Ok(()),
        };
        let (queue, stop) = (RefCell::new(questions.iter()), RefCell::new(stop));
        let mut failures = 0;
        let take = RefCell::new(|question: &Question, exchange: Exchange| {
            let Exchange { reply, settings, stop: cause } = exchange;
            failures = if reply.answer.is_none() && reply.skipped.is_none() { failures + 1 } else { 0 };
            let outage = reply.error.as_ref().filter(|_| failures >= MOST_FAILURES).map(|error| Stop {
                cause: format!(
                    "{MOST_FAILURES} cases in a row got no answer from {} ({error}).",
                    model.address.shown()
                ),
                is_bad_setting: false,
            });
            if let Some(cause) = cause.or(outage) {
                stop.borrow_mut().get_or_insert(cause);
            }
            let wanted_settings = (settings != origin.settings).then(|| origin.settings.clone());
            record(question, Origin { settings, wanted_settings, ..origin.clone() }, reply)
        });
        let next = || queue.borrow_mut().next().filter(|_| stop.borrow().is_none());
        let worker = || async {
            while let Some(question) = next() {
                on_event(Event::Asking(&question.case.id));
                let exchange =
                    client.ask(&question.case.prompt, |wait, cause| on_event(Event::Waiting(wait, cause))).await;
                take.borrow_mut()(question, exchange)?;
            }
            anyhow::Ok(())
        };
        let jobs = jobs.unwrap_or(if model.address.reach() == Reach::Public { HOSTED_JOBS } else { 1 });
        try_join_all((0..jobs.min(questions.len())).map(|_| worker())).await.map(drop)
    }

    /// Grades the run, and stores its results unless that would put nothing in the place of something.
    pub fn finish(self, ledger: &Ledger, scope: Scope, repeat: u32) -> Result<View> {
        let Self { who, plan: Plan { mut run, .. }, mut journal, .. } = self;
        if !run.has_answers {
            run.origin = self.origin;
        }
        let results = ledger.grade(&run, self.stored.as_ref(), scope, repeat);
        let was_refused = self.stop.is_some_and(|stop| stop.is_bad_setting);
        let is_stored = run.has_answers || !self.guards_results && !was_refused;
        if is_stored {
            results.write(ledger.suite, &who.label)?;
        }
        if is_stored || !self.was_behind {
            journal.iter_mut().try_for_each(Journal::settle)?;
        }
        Ok(View { results, run })
    }
}
