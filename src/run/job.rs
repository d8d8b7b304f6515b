//! The work of the `run` command for one label: plan, ask, grade.
//!
//! The three are separate steps, so that the caller can stop after planning for a dry run, ask several models at once,
//! and still grade what has arrived after Ctrl-C. Each reply is appended to the label's answers file as it comes. A run
//! that got no answer, as with a wrong key, does not replace the results of an earlier one.

use anyhow::{Result, bail};

use super::answerer::{Answerer, Backend};
use super::asking::work_through;
use super::grading::Trust;
use super::plan::{Plan, Question, RunOptions};
use super::result_store::{ResultStore, Scope, View};
use crate::agent::Start;
use crate::endpoint::{Client, Dispatcher, Exchange, Model, RateLimiter, Status, Stop};
use crate::grade::Tools;
use crate::suite::results::Results;
use crate::suite::results::answers::{Entry, Origin, Reply, Runs};
use crate::suite::results::journal::Journal;

pub enum Event<'a> {
    /// It waits for this label, with which it shares a server or a key.
    Queued(&'a str),
    Loading,
    /// An agent, on a case.
    Working(&'a str),
    /// With the seconds that it took, if it worked.
    Loaded(Option<f64>),
    /// Of a case.
    Status(&'a str, Status<'a>),
    Received(&'a Entry),
}

pub struct Job<'a> {
    pub who: &'a Answerer,
    pub plan: Plan<'a>,
    /// How many of the plan's questions are still open.
    pub unanswered: usize,
    pub stop: Option<Stop>,
    origin: Origin,
    tools: &'a Tools,
    client: Option<Client<'a>>,
    /// None in a dry run.
    journal: Option<Journal>,
    /// The results file, if it is of the run that goes on.
    stored: Option<Results>,
    /// Whether the results file holds verdicts that a run without answers must not replace.
    guards_results: bool,
}

impl<'a> Job<'a> {
    /// Without `is_real`, nothing is written and no server is contacted.
    pub async fn new(
        store: &ResultStore<'a>,
        who: &'a Answerer,
        scope: Scope<'a>,
        options: RunOptions,
        is_real: bool,
    ) -> Result<Self> {
        let tools = store.tools;
        if let Some(trouble) = who.agent().filter(|_| is_real).and_then(|_| tools.sandbox.trouble()) {
            bail!("`{}` is an agent, and {trouble}.", who.name);
        }
        let journal = is_real.then(|| Journal::open(store.suite, &who.label)).transpose()?;
        let runs = Runs::read(store.suite, &who.label)?;
        let stored = store.replaceable(&who.label, runs.list.first())?;
        let longest_prompt = scope.cases.iter().map(|case| case.prompt.len()).max().unwrap_or(0);
        let client = who.model().filter(|_| is_real).map(|model| Client::new(model, longest_prompt)).transpose()?;
        let mut origin = who.origin();
        if let Some(agent) = who.agent() {
            origin.settings = agent.settings_in(&tools.sandbox);
        }
        if let Some(client) = &client
            && let Some(offer) = client.identify().await?
        {
            (origin.digest, origin.quantization) = (offer.digest, offer.quantization);
        }
        let plan = Plan::new(who, &origin, runs, stored.as_ref(), scope.cases, options);
        if is_real && plan.follows_answers {
            store.keep_latest(&who.label)?;
        }
        let guards_results = plan.follows_answers || stored.as_ref().is_some_and(Results::has_verdicts);
        // Without their answers, the rows outside a narrowed scope could never be made again.
        let is_only_record = !plan.follows_answers && scope.is_narrowed;
        if let Some(stored) =
            stored.as_ref().filter(|it| is_only_record && it.has_verdicts() && it.model != origin.model)
        {
            bail!(
                "the results of `{}` are those of `{}`, and their answers are gone. Choose another --label, or run every case.",
                who.label,
                stored.model
            );
        }
        let is_of_this_run = !plan.is_new_run && (plan.run.has_answers || !guards_results);
        let stored = stored.filter(|_| is_of_this_run || is_only_record);
        let unanswered = plan.questions.len();
        Ok(Self { who, plan, unanswered, stop: None, origin, tools, client, journal, stored, guards_results })
    }

    pub(super) async fn ask(
        &mut self,
        jobs: Option<usize>,
        limiter: &RateLimiter,
        on_event: &dyn Fn(Event),
    ) -> Result<()> {
        let Self { who, plan: Plan { run, questions, .. }, unanswered, stop, origin, client, journal, tools, .. } =
            self;
        let costs: Vec<f64> = run.entries().filter_map(|entry| entry.reply.cost).collect();
        let dispatcher = Dispatcher::new(who.model(), &costs);
        let mut record = |question: &Question, origin: Origin, reply: Reply| -> Result<()> {
            let entry = Entry::new(run, question.case, question.attempt, origin, reply);
            journal.iter_mut().try_for_each(|journal| journal.append(&entry))?;
            *unanswered -= usize::from(entry.reply.error.is_none() || entry.reply.skipped.is_some());
            on_event(Event::Received(&entry));
            run.push(entry);
            Ok(())
        };
        if let Backend::Control(control) = who.source {
            return questions.iter().try_for_each(|it| record(it, origin.clone(), control.reply(it.case)));
        }
        let (client, mut cold_load_s) = (client.as_ref(), None);
        if let Some(client) = client.filter(|_| who.model().is_some_and(|it| it.cold_start) && !questions.is_empty()) {
            on_event(Event::Loading);
            cold_load_s = client.start_cold().await;
            on_event(Event::Loaded(cold_load_s));
        }
        let ask = async |Question { case, .. }: &Question| {
            let on_status = |status: Status| on_event(Event::Status(&case.id, status));
            let ask_once = async || match (who.agent(), client) {
                (None, Some(client)) => Ok(client.ask(&case.prompt, limiter, &dispatcher, &on_status).await),
                (Some(agent), _) if case.recall.is_none() => {
                    on_event(Event::Working(&case.id));
                    agent
                        .ask(
                            Start::new(case, tools.tree_before(case)),
                            &tools.sandbox,
                            client,
                            limiter,
                            &dispatcher,
                            &on_status,
                        )
                        .await
                }
                _ => {
                    let reply = Reply::skipped("Recall is asked of models, and not of agents.".into());
                    Ok(Exchange::new(reply, origin.settings.clone(), None))
                }
            };
            dispatcher.send(&on_status, ask_once).await
        };
        let take = |question: &Question, Exchange { mut reply, settings, .. }| {
            reply.load_s = cold_load_s.take().or(reply.load_s);
            let wanted_settings = (settings != origin.settings).then(|| origin.settings.clone());
            record(question, Origin { settings, wanted_settings, ..origin.clone() }, reply)
        };
        // An agent's builds and tests would slow down the next one's.
        let jobs = jobs.unwrap_or(who.model().filter(|_| who.agent().is_none()).map_or(1, Model::usual_jobs));
        work_through(questions, jobs, ask, take).await?;
        *stop = dispatcher.into_stop();
        Ok(())
    }

    /// Runs the tests of several labels' answers, before each is finished.
    pub fn run_tests(jobs: &[Self], store: &ResultStore, scope: Scope) {
        let runs: Vec<_> = jobs.iter().map(|job| (&job.plan.run, None)).collect();
        store.run_tests(&runs, Trust::OfThisToolchain, scope.cases);
    }

    /// Grades the run, and stores its results unless it has no answers and would replace results that do.
    pub fn finish(self, store: &ResultStore, scope: Scope, repeat: u32) -> Result<View> {
        let Self { who, plan: Plan { mut run, .. }, mut journal, .. } = self;
        if !run.has_answers {
            run.origin = self.origin;
        }
        if journal.as_ref().is_some_and(Journal::has_lost_lines) {
            (store.on_warning)(format!(
                "{} was replaced during the run, as by `git stash`, and now has all of the run's answers again. Commit it before you pop that stash.",
                store.suite.answers_path(&who.label).display()
            ));
        }
        journal.iter_mut().try_for_each(Journal::settle)?;
        let view =
            View { results: store.grade(&run, self.stored.as_ref(), Trust::OfThisToolchain, scope, repeat), run };
        let was_refused = self.stop.is_some_and(|stop| stop.is_bad_setting);
        if view.run.has_answers || !self.guards_results && !was_refused {
            store.write(&who.label, &view)?;
        }
        // git may have replaced the file once more while the tests ran.
        journal.iter_mut().try_for_each(Journal::settle).map(|()| view)
    }
}
