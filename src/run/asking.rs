//! Puts a plan's questions to a model, several at a time, until they run out or it must stop.

use std::cell::{Cell, RefCell};

use anyhow::Result;
use futures_util::future::try_join_all;
use tokio::sync::Notify;

use super::budget::{Budget, Grant};
use super::plan::Question;
use crate::endpoint::{Exchange, Stop};

/// After this many cases in a row get no answer, the endpoint is taken to be down.
const MOST_FAILURES: usize = 5;

/// `record` gets each exchange as it ends.
pub async fn work_through(
    questions: &[Question<'_>],
    at_once: usize,
    budget: Budget,
    ask: impl AsyncFn(&Question) -> Result<Exchange>,
    record: impl FnMut(&Question, Exchange) -> Result<()>,
) -> Result<Option<Stop>> {
    let (budget, record, stop) = (RefCell::new(budget), RefCell::new(record), RefCell::new(None));
    let (next, failures, settled) = (Cell::new(0), Cell::new(0), Notify::new());
    let worker = || async {
        while let Some(question) = questions.get(next.get()).filter(|_| stop.borrow().is_none()) {
            let grant = budget.borrow_mut().request();
            match grant {
                Grant::Now => next.set(next.get() + 1),
                Grant::Later => {
                    settled.notified().await;
                    continue;
                }
                Grant::Never(cause) => {
                    stop.replace(Some(cause));
                    break;
                }
            }
            let mut exchange = ask(question).await?;
            let reply = &exchange.reply;
            budget.borrow_mut().settle(reply);
            settled.notify_waiters();
            failures.set(if reply.answer.is_none() && reply.skipped.is_none() { failures.get() + 1 } else { 0 });
            let outage = reply.error.as_ref().filter(|_| failures.get() >= MOST_FAILURES).map(|error| Stop {
                cause: format!("{MOST_FAILURES} cases in a row got no answer ({error})."),
                is_bad_setting: false,
            });
            if let Some(cause) = exchange.stop.take().or(outage) {
                stop.borrow_mut().get_or_insert(cause);
            }
            record.borrow_mut()(question, exchange)?;
        }
        anyhow::Ok(())
    };
    try_join_all((0..at_once.min(questions.len())).map(|_| worker())).await?;
    Ok(stop.into_inner())
}
