//! Asks models and controls for what their runs lack, and grades what they say.

pub mod contestant;
pub mod control;
mod grading;
mod import;
mod job;
mod ledger;
mod plan;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::try_join_all;

pub use self::import::import;
pub use self::job::{Event, Job};
pub use self::ledger::{Ledger, Scope, View};
pub use self::plan::Wishes;
use crate::endpoint::Reach;

/// Works through the jobs side by side, but one after another where they share a local server or a key's quota.
/// `on_event` gets the index of the job.
pub async fn ask_all(
    jobs: &mut [Job<'_>],
    at_once: Option<usize>,
    on_event: &dyn Fn(usize, Event),
    is_interrupted: fn() -> bool,
) -> Result<()> {
    let mut lanes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (index, job) in jobs.iter_mut().enumerate() {
        let lane = job.who.model().map(|model| {
            (model.address.server(), model.key.as_ref().filter(|_| model.address.reach() == Reach::Public))
        });
        lanes.entry(lane).or_default().push((index, job));
    }
    let work = try_join_all(lanes.into_values().map(|lane| async move {
        for (index, job) in lane {
            job.ask(at_once, &|event| on_event(index, event)).await?;
        }
        anyhow::Ok(())
    }));
    let interruption = async {
        while !is_interrupted() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::select! {
        outcome = work => outcome.map(drop),
        () = interruption => Ok(()),
    }
}
