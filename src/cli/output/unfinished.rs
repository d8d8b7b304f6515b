//! What a run left undone, and the command that goes on with it.

use super::terminal::{counted, error, note, quoted};
use crate::cli::context::invoked_as;
use crate::cli::{Exit, interrupt};
use crate::endpoint::{Address, Stop};
use crate::run::{Job, View};
use crate::suite::results::Outcome;

pub struct Unfinished {
    label: String,
    stop: Option<Stop>,
    unanswered: usize,
    /// A model has answered in the run that goes on.
    has_begun: bool,
    /// A new run got no answer, so the one before it is still the label's latest.
    keeps_last_run: bool,
}

impl Unfinished {
    /// An agent whose work passes needs no other try, though an outage cut it off.
    pub fn allow_for(&mut self, view: &View) {
        if view.run.entries().any(|entry| entry.reply.is_cut_off_work()) {
            self.unanswered =
                self.unanswered.min(view.results.rows.iter().filter(|row| row.outcome == Outcome::Error).count());
        }
    }

    pub fn of(job: &Job) -> Self {
        Self {
            label: job.who.label.to_string(),
            stop: job.stop.clone(),
            unanswered: job.unanswered,
            has_begun: job.plan.run.has_answers && !job.who.is_control(),
            keeps_last_run: job.plan.follows_answers && !job.plan.run.has_answers && job.unanswered > 0,
        }
    }
}

pub fn tell(all: &[Unfinished], is_fresh: bool) -> Exit {
    let has_begun = all.iter().any(|unfinished| unfinished.has_begun);
    for Unfinished { label, stop, keeps_last_run, .. } in all {
        stop.iter().for_each(|stop| error(format!("{label}: {}", stop.cause)));
        if *keeps_last_run {
            let next = if is_fresh && has_begun { " Run it by itself with --fresh to start another." } else { "" };
            note(format!("{label}: no answer came, so its last run stays as it was.{next}"));
        }
    }
    if all.iter().flat_map(|unfinished| &unfinished.stop).any(|stop| stop.is_bad_setting) {
        return Exit::BadInput;
    }
    let unanswered: usize = all.iter().map(|unfinished| unfinished.unanswered).sum();
    if unanswered > 0 {
        note(format!("No answer yet to {}. To go on:\n  {}", counted(unanswered, "request"), same_command(has_begun)));
    }
    match unanswered {
        _ if interrupt::has_arrived() => Exit::Interrupted,
        0 => Exit::Done,
        _ => Exit::Unanswered,
    }
}

/// The command line as typed, without credentials; and without `--fresh` once the new run has begun.
pub fn same_command(has_begun: bool) -> String {
    let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let shown = words.filter(|word| !(has_begun && word == "--fresh")).map(|word| {
        let (flag, value) = word.split_at(if word.starts_with("--endpoint=") { "--endpoint=".len() } else { 0 });
        let address = Address::parse(value).ok().filter(|_| value.contains(['@', '?']));
        quoted(&address.map_or(word.clone(), |address| format!("{flag}{}", address.to_retype())))
    });
    [invoked_as()].into_iter().chain(shown).collect::<Vec<_>>().join(" ")
}
