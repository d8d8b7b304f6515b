//! Decides whether a label continues its latest run or starts a new one, and which questions are left to ask.
//!
//! A run continues unless the user asks for a fresh one, or the model, endpoint or settings have changed. A question is
//! open if it has no answer to the case's current prompt, or if an output limit that has since been raised cut short an
//! answer that did not pass. Every first attempt is asked before any second one, so that a quota which runs out covers
//! as many cases as it can.

use super::answerer::{Answerer, Backend};
use super::result_store::attempts;
use crate::endpoint::Reach;
use crate::suite::cases::case::Case;
use crate::suite::results::answers::{Entry, LIMITS, Origin, Run, Runs};
use crate::suite::results::{Outcome, Results};

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub case: &'a Case,
    pub attempt: u32,
}

pub struct Plan<'a> {
    pub run: Run,
    pub is_new_run: bool,
    /// Whether an earlier run has answers, and so is the label's latest until this one has some.
    pub follows_answers: bool,
    /// What differs from the earlier run, if that is why this one is new.
    pub change: Option<String>,
    pub questions: Vec<Question<'a>>,
}

#[derive(Clone, Copy)]
pub struct RunOptions {
    pub repeat: u32,
    pub fresh: bool,
}

impl<'a> Plan<'a> {
    pub fn new(
        who: &Answerer,
        origin: &Origin,
        runs: Runs,
        stored: Option<&Results>,
        cases: &'a [Case],
        options: RunOptions,
    ) -> Self {
        let latest = runs.list.into_iter().next();
        let has_answers = latest.as_ref().is_some_and(|run| run.has_answers);
        let change = latest.as_ref().and_then(|run| run.origin.change_to(origin));
        let continued = latest.filter(|_| !options.fresh && change.is_none());
        let is_new_run = continued.is_none();
        let run = continued.unwrap_or_else(|| Run::begin(runs.next_number));
        let has_passed = |entry: &Entry| {
            stored.and_then(|it| it.row(&entry.case, entry.attempt)).is_some_and(|row| row.outcome == Outcome::Pass)
        };
        let is_settled = |question: &Question, entry: &Entry| match &who.source {
            Backend::Control(control) => control.reply(question.case).answer == entry.reply.answer,
            Backend::Model(_) if entry.was_ended_by_the_server() => false,
            Backend::Model(_) if entry.reply.hit_output_limit() && is_limit_higher(origin, &entry.origin) => {
                has_passed(entry)
            }
            // A local server may have been given a larger context since, and asking it is free.
            Backend::Model(model) if entry.reply.skipped.is_some() => {
                model.address.reach() == Reach::Public && origin.wanted() == entry.origin.wanted()
            }
            Backend::Agent(_) if entry.reply.is_cut_off_work() => has_passed(entry),
            Backend::Model(_) | Backend::Agent(_) => entry.reply.answer.is_some(),
        };
        let mut questions: Vec<Question> = (cases.iter())
            .flat_map(|case| {
                (1..=options.repeat.max(attempts(&run, stored.filter(|_| !is_new_run), &case.id)))
                    .map(move |attempt| Question { case, attempt })
            })
            .filter(|question| {
                let Question { case, attempt } = *question;
                !run.entry(&case.id, attempt, Some(&case.prompt_hash)).is_some_and(|entry| is_settled(question, entry))
            })
            .collect();
        // A quota that runs out should leave every case answered once, and refused cases must not block the rest.
        questions.sort_by_key(|it| {
            (it.attempt, run.entry(&it.case.id, it.attempt, None).is_some_and(|entry| entry.reply.error.is_some()))
        });
        Self {
            run,
            is_new_run,
            follows_answers: is_new_run && has_answers,
            change: change.filter(|_| has_answers),
            questions,
        }
    }
}

fn is_limit_higher(now: &Origin, then: &Origin) -> bool {
    LIMITS.iter().any(|limit| match (now.limit(limit), then.limit(limit)) {
        (Some(now), Some(then)) => now > then,
        // The server's own limit is unknown, so any change from or to it may be a rise.
        (now, then) => now != then,
    })
}
