//! What a run is waiting for: a bar for each model; without a terminal, a line for each event that is worth one.

use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar};

use super::terminal::{harmless, note, progress_bar};
use crate::endpoint::Status;
use crate::run::{Event, Job};

pub struct Display {
    all: MultiProgress,
    bars: Vec<Option<ProgressBar>>,
}

impl Display {
    pub fn new(jobs: &[Job]) -> Self {
        let all = MultiProgress::new();
        let bar = |job: &Job| {
            let count = Some(job.plan.questions.len()).filter(|count| *count > 0 && !job.who.is_control())?;
            let bar = all.add(progress_bar(job.who.label.as_str(), count));
            if !all.is_hidden() {
                bar.enable_steady_tick(Duration::from_millis(250));
            }
            Some(bar)
        };
        Self { bars: jobs.iter().map(bar).collect(), all }
    }

    pub fn show(&self, index: usize, event: Event) {
        let Some(bar) = &self.bars[index] else { return };
        let tell = |text: String| self.all.suspend(|| note(format!("{}: {text}", bar.prefix())));
        let state = |text: String, is_worth_a_line: bool| match self.all.is_hidden() {
            true if is_worth_a_line => tell(text),
            true => {}
            false => bar.set_message(harmless(&text).into_owned()),
        };
        match event {
            Event::Queued(ahead) => state(format!("waiting for {ahead}, which has the same server or key"), true),
            Event::Loading => state("unloading the model, then loading it".into(), false),
            Event::Working(case) => state(format!("{case}: the agent is at work"), false),
            Event::Loaded(Some(seconds)) => tell(format!("loaded in {seconds:.1} s")),
            Event::Loaded(None) => tell("the model could not be unloaded and loaded, so no load was timed".into()),
            Event::Status(_, Status::Notice(notice)) => tell(notice.to_string()),
            Event::Status(case, status) => {
                let (text, is_worth_a_line) = worded(case, status);
                state(text, is_worth_a_line)
            }
            Event::Received(entry) => {
                bar.inc(1);
                let (done, all) = (bar.position(), bar.length().unwrap_or(0));
                let was_slow = entry.reply.latency_s.is_some_and(|seconds| seconds >= 1.0);
                state(format!("{done}/{all} {}", entry.case), was_slow);
            }
        }
    }
}

/// What a request for a case is waiting for, and whether that is worth a line of its own.
pub fn worded(case: &str, status: Status) -> (String, bool) {
    let whole = |wait: Duration| wait.as_secs_f64().ceil();
    let text = match status {
        Status::Relayed(number) => format!("{case}: the agent's request {number}"),
        Status::Paced(wait, limit) => format!("waiting {} s for {limit}", whole(wait)),
        Status::Sent => format!("{case}: waiting for the first token"),
        Status::Thinking(bytes) => format!("{case}: thinking, {bytes} bytes"),
        Status::Writing(bytes) => format!("{case}: writing, {bytes} bytes"),
        Status::Retrying(wait, cause) => format!("waiting {} s after {cause}", whole(wait)),
        Status::Notice(notice) => notice.to_string(),
    };
    (text, matches!(status, Status::Retrying(..) | Status::Notice(_)))
}
