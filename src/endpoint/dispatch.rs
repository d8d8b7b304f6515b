//! Decides whether the next of several requests to a model may go: within `max_cost`, and until it must stop.

use std::cell::{Cell, RefCell};

use tokio::sync::Notify;

use super::budget::{Budget, Grant};
use super::{Exchange, Stop};

/// After this many requests in a row get no answer, the endpoint is taken to be down.
const MOST_FAILURES: usize = 5;

pub struct Dispatch {
    budget: RefCell<Budget>,
    stop: RefCell<Option<Stop>>,
    failures: Cell<usize>,
    settled: Notify,
}

impl Dispatch {
    /// `costs` are those of the answers that count against `max_cost` already.
    pub fn new(max_cost: Option<f64>, costs: &[f64]) -> Self {
        let budget = RefCell::new(Budget::new(max_cost, costs));
        Self { budget, stop: RefCell::new(None), failures: Cell::new(0), settled: Notify::new() }
    }

    /// Waits until a request may be sent. False if none may any more.
    pub async fn admit(&self) -> bool {
        while self.stop.borrow().is_none() {
            let grant = self.budget.borrow_mut().request();
            match grant {
                Grant::Now => return true,
                Grant::Later => self.settled.notified().await,
                Grant::Never(cause) => drop(self.stop.replace(Some(cause))),
            }
        }
        false
    }

    /// Call for each admitted request, as it ends.
    pub fn settle(&self, exchange: &mut Exchange) {
        let reply = &exchange.reply;
        self.budget.borrow_mut().settle(reply);
        self.settled.notify_waiters();
        self.failures.set(if reply.answer.is_none() && reply.skipped.is_none() { self.failures.get() + 1 } else { 0 });
        let outage = reply.error.as_ref().filter(|_| self.failures.get() >= MOST_FAILURES).map(|error| Stop {
            cause: format!("{MOST_FAILURES} cases in a row got no answer ({error})."),
            is_bad_setting: false,
        });
        if let Some(cause) = exchange.stop.take().or(outage) {
            self.stop.borrow_mut().get_or_insert(cause);
        }
    }

    pub fn into_stop(self) -> Option<Stop> {
        self.stop.into_inner()
    }
}
