//! Decides whether the next of several requests to a model may go: within `max_cost`, not while a quota is spent, and
//! until the model must stop.

use std::cell::{Cell, RefCell};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use tokio::sync::Notify;

use super::budget::{Budget, Grant};
use super::{Exchange, Model, Notice, Status, Stop, add_costs, backoff};
use crate::suite::results::answers::Finish;

/// After this many requests in a row get no answer, the endpoint is taken to be down.
const MOST_FAILURES: usize = 5;

pub struct Dispatcher {
    budget: RefCell<Budget>,
    waits_for_quota: bool,
    asleep_until: Cell<Option<Timestamp>>,
    sleeps_in_a_row: Cell<i64>,
    stop: RefCell<Option<Stop>>,
    failures: Cell<usize>,
    settled: Notify,
}

impl Dispatcher {
    /// `costs` are those of the answers that count against `max_cost` already.
    pub fn new(model: Option<&Model>, costs: &[f64]) -> Self {
        Self {
            budget: RefCell::new(Budget::new(model.and_then(|model| model.max_cost), costs)),
            waits_for_quota: model.is_some_and(|model| model.waits_for_quota),
            asleep_until: Cell::new(None),
            sleeps_in_a_row: Cell::new(0),
            stop: RefCell::new(None),
            failures: Cell::new(0),
            settled: Notify::new(),
        }
    }

    /// Calls `ask` once a request may go, and again after each spent quota that is slept through. None if none may go.
    pub async fn send(
        &self,
        on_status: &dyn Fn(Status),
        ask: impl AsyncFn() -> Result<Exchange>,
    ) -> Result<Option<Exchange>> {
        let mut last: Option<Exchange> = None;
        while self.admit().await {
            let mut exchange = ask().await?;
            self.budget.borrow_mut().settle(&exchange.reply, exchange.cost_of_failed_tries);
            exchange.reply.cost = add_costs(exchange.reply.cost, last.and_then(|it| it.reply.cost));
            let resumes_at = exchange.stop.as_ref().and_then(|stop| stop.resumes_at).filter(|_| self.waits_for_quota);
            match resumes_at {
                Some(time) => self.fall_asleep(time, &exchange, on_status),
                None => self.count(&mut exchange),
            }
            self.settled.notify_waiters();
            last = Some(exchange);
            if resumes_at.is_none() {
                break;
            }
        }
        Ok(last)
    }

    async fn admit(&self) -> bool {
        while self.stop.borrow().is_none() {
            if let Some(time) = self.asleep_until.get().filter(|time| *time > Timestamp::now()) {
                backoff::sleep_until(time).await;
                continue;
            }
            let grant = self.budget.borrow_mut().request();
            match grant {
                Grant::Now => return true,
                Grant::Later => self.settled.notified().await,
                Grant::Never(cause) => drop(self.stop.replace(Some(cause))),
            }
        }
        false
    }

    fn fall_asleep(&self, time: Timestamp, exchange: &Exchange, on_status: &dyn Fn(Status)) {
        // The requests that were under way meet the same quota.
        if self.asleep_until.get().is_none_or(|end| end <= Timestamp::now()) {
            // A quota that is still spent when it should be back is not tried every few seconds.
            let sleeps = self.sleeps_in_a_row.replace(self.sleeps_in_a_row.get() + 1);
            let time = time
                .max(Timestamp::now() + SignedDuration::from_mins(sleeps * sleeps).min(SignedDuration::from_hours(1)));
            self.asleep_until.set(Some(time));
            on_status(Status::Notice(Notice::Asleep(time, exchange.reply.error.as_deref().unwrap_or_default())));
        }
    }

    fn count(&self, exchange: &mut Exchange) {
        let reply = &exchange.reply;
        self.sleeps_in_a_row.set(0);
        let is_the_cases_own = reply.skipped.is_some() || reply.finish() == Finish::Filtered;
        self.failures.set(if reply.answer.is_none() && !is_the_cases_own { self.failures.get() + 1 } else { 0 });
        let outage = (reply.error.as_ref().filter(|_| self.failures.get() >= MOST_FAILURES))
            .map(|error| Stop::new(format!("{MOST_FAILURES} cases in a row got no answer ({error}).")));
        if let Some(mut stop) = exchange.stop.take().or(outage) {
            if stop.resumes_at.is_some() {
                stop.cause += " With --wait, bugreplay sleeps until the quota is back and goes on.";
            }
            self.stop.borrow_mut().get_or_insert(stop);
        }
    }

    /// Says if `max_cost` leaves no room for another try.
    pub(super) fn pay_for_failed_try(&self, cost: f64) -> Option<Stop> {
        self.budget.borrow_mut().pay_for_failed_try(cost)
    }

    pub(super) fn check_unfinished(&self, cost: f64) -> Option<Stop> {
        self.budget.borrow().check_unfinished(cost)
    }

    pub fn into_stop(self) -> Option<Stop> {
        self.stop.into_inner()
    }
}
