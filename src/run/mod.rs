//! Gets the answers that a run still lacks, and grades them.
//!
//! A run is the set of answers from one model with one set of settings, and is stored under a label. For each label, a
//! [`Job`] works out what is missing (`plan`), asks the model, agent or control (`answerer`), and has [`ResultStore`]
//! grade the answers. Each answer is on disk before it is graded, so an interrupted command can be repeated without
//! paying for any answer twice.

mod agent_choice;
pub mod answerer;
mod asking;
pub mod control;
mod grading;
mod import;
mod job;
pub mod model_choice;
mod overruling;
mod plan;
mod result_store;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::try_join_all;

pub use self::grading::Trust;
pub use self::import::import;
pub use self::job::{Event, Job};
pub use self::plan::RunOptions;
pub use self::result_store::{ResultStore, Scope, View};
use crate::endpoint::{Model, RateLimiter};

/// Works through the jobs side by side, but one after another where they share a local server or a key's quota.
/// `on_event` gets the index of the job.
pub async fn ask_all(
    jobs: &mut [Job<'_>],
    at_once: Option<usize>,
    on_event: &dyn Fn(usize, Event),
    is_interrupted: fn() -> bool,
) -> Result<()> {
    let mut lanes: BTreeMap<_, Vec<(usize, &mut Job)>> = BTreeMap::new();
    for (index, job) in jobs.iter_mut().enumerate() {
        let lane = lanes.entry(job.who.model().map(Model::lane)).or_default();
        if let Some((_, ahead)) = lane.last() {
            on_event(index, Event::Queued(ahead.who.label.as_str()));
        }
        lane.push((index, job));
    }
    let work = try_join_all(lanes.into_values().map(|lane| async move {
        let limiter = RateLimiter::default();
        for (index, job) in lane {
            job.ask(at_once, &limiter, &|event| on_event(index, event)).await?;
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
