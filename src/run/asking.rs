//! Puts a plan's questions to a model, several at a time, until they run out or it must stop.

use std::cell::RefCell;

use anyhow::Result;
use futures_util::future::try_join_all;

use super::plan::Question;
use crate::endpoint::Exchange;

/// `ask` gives nothing once the model must stop. `record` gets each exchange as it ends.
pub async fn work_through(
    questions: &[Question<'_>],
    at_once: usize,
    ask: impl AsyncFn(&Question) -> Result<Option<Exchange>>,
    record: impl FnMut(&Question, Exchange) -> Result<()>,
) -> Result<()> {
    let (record, waiting) = (RefCell::new(record), RefCell::new(questions.iter()));
    let next = || waiting.borrow_mut().next();
    let worker = || async {
        while let Some(question) = next()
            && let Some(exchange) = ask(question).await?
        {
            record.borrow_mut()(question, exchange)?;
        }
        anyhow::Ok(())
    };
    try_join_all((0..at_once.min(questions.len())).map(|_| worker())).await.map(drop)
}
