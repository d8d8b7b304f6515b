//! Puts a plan's questions to a model, several at a time, until they run out or it must stop.

use std::cell::RefCell;

use anyhow::Result;
use futures_util::future::try_join_all;

use super::plan::Question;
use crate::endpoint::{Dispatch, Exchange, Stop};

/// `record` gets each exchange as it ends.
pub async fn work_through(
    questions: &[Question<'_>],
    at_once: usize,
    dispatch: Dispatch,
    ask: impl AsyncFn(&Question) -> Result<Exchange>,
    record: impl FnMut(&Question, Exchange) -> Result<()>,
) -> Result<Option<Stop>> {
    let (record, waiting) = (RefCell::new(record), RefCell::new(questions.iter()));
    let next = || waiting.borrow_mut().next();
    let worker = || async {
        while let Some(question) = next()
            && dispatch.admit().await
        {
            let mut exchange = ask(question).await?;
            dispatch.settle(&mut exchange);
            record.borrow_mut()(question, exchange)?;
        }
        anyhow::Ok(())
    };
    try_join_all((0..at_once.min(questions.len())).map(|_| worker())).await?;
    Ok(dispatch.into_stop())
}
