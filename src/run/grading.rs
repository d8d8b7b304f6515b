//! Turns a run's stored answers into rows of results.
//!
//! Tests and compiles are slow, so a verdict is first looked for in the results file, the verdict log and the cache;
//! [`Trust`] says which stored ones are acceptable. The grader sees only the answer, so what depends on anything else
//! is added here: a reply that hit the output limit becomes `truncated`, a missing one becomes an error, and the user's
//! overrule replaces the verdict.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use rayon::prelude::*;

use crate::grade::{GRADER, Grader, Tools, cache, with_grader};
use crate::suite::cases::case::Case;
use crate::suite::cases::catalog::{Catalog, CatalogEntry};
use crate::suite::cases::spec::Spec;
use crate::suite::results::agent_work::Answer;
use crate::suite::results::answers::{Entry, Finish, LONGEST_REPLY, REPETITION, Reply, Run, SIZE_LIMIT};
use crate::suite::results::overrules::{Decision, Overrules};
use crate::suite::results::verdict_log::{LoggedVerdict, VerdictLog};
use crate::suite::results::{Evidence, Outcome, Results, Row};

/// Which stored verdicts are reused instead of grading again. Where this machine cannot judge, any of them is.
#[derive(Clone, Copy, PartialEq)]
pub enum Trust {
    Any,
    OfThisToolchain,
    None,
}

pub struct Grading<'a> {
    pub tools: &'a Tools,
    pub overrules: &'a Overrules,
    pub log: &'a VerdictLog<'a>,
    pub run: &'a Run,
    /// Verdicts of this grader on these same answers.
    pub stored: Option<&'a Results>,
    pub trust: Trust,
    /// Counts the stored verdicts that stand in because this machine cannot judge.
    pub kept_verdicts: &'a AtomicUsize,
    pub on_graded: &'a (dyn Fn() + Sync),
}

/// Whether the row lacks a test or a compile that its case has, because that could not be run.
pub fn lacks_evidence(case: &Spec, row: &Row) -> bool {
    row.outcome == Outcome::Skipped || case.test.is_some() && row.outcome.counts() && row.tests.is_none()
}

impl Grading<'_> {
    /// The rows of each case, for that many attempts.
    pub fn rows(&self, cases: &[(&Case, u32)]) -> Vec<Row> {
        cases.par_iter().with_max_len(1).flat_map_iter(|(case, attempts)| self.rows_of(case, *attempts)).collect()
    }

    /// The same for a case that is loaded only if some answer needs a grader.
    pub fn rows_of_listed(&self, catalog: &Catalog, listed: &CatalogEntry, attempts: u32) -> Result<Vec<Row>> {
        let identity = catalog.identity(listed)?;
        let known = |attempt| self.without_grader(&listed.spec, &identity.prompt_hash, &identity.fingerprint, attempt);
        (1..=attempts)
            .map(known)
            .collect::<Option<_>>()
            .map_or_else(|| Ok(self.rows_of(&catalog.load(listed)?, attempts)), Ok)
    }

    /// The answers to a case that no stored verdict covers.
    pub fn unjudged(&self, case: &Case) -> Vec<Answer<'_>> {
        let is_open =
            |attempt: &u32| self.without_grader(case, &case.prompt_hash, case.fingerprint(), *attempt).is_none();
        let answer = |attempt| self.run.entry(&case.id, attempt, Some(&case.prompt_hash))?.reply.as_answer();
        (1..=self.run.attempts(&case.id)).filter(is_open).filter_map(answer).collect()
    }

    fn rows_of(&self, case: &Case, attempts: u32) -> Vec<Row> {
        let (prompt_hash, fingerprint) = (&case.prompt_hash, case.fingerprint());
        let rows: Vec<_> = (1..=attempts)
            .map(|attempt| (attempt, self.without_grader(case, prompt_hash, fingerprint, attempt)))
            .collect();
        let row = |grader: Option<&Grader>, (attempt, known): (u32, Option<Row>)| {
            (self.on_graded)();
            known.or_else(|| self.graded(grader?, self.run.entry(&case.id, attempt, Some(prompt_hash))?))
        };
        match rows.iter().all(|(_, known)| known.is_some()) {
            true => rows.into_iter().filter_map(|it| row(None, it)).collect(),
            false => with_grader(case, self.tools, |grader| {
                rows.into_par_iter().filter_map(|it| row(Some(grader), it)).collect()
            }),
        }
    }

    fn graded(&self, grader: &Grader, entry: &Entry) -> Option<Row> {
        let (case, answer) = (grader.subject.case, entry.reply.as_answer()?);
        let row = grader.grade(answer).row;
        if lacks_evidence(case, &row) {
            let stored = self.stored_row(case, case.fingerprint(), entry, Trust::Any);
            self.kept_verdicts.fetch_add(usize::from(stored.is_some()), Relaxed);
            return stored.or(Some(self.of_entry(case, row, entry)));
        }
        cache::keep_verdict(case, case.fingerprint(), answer, self.tools, &row);
        Some(self.found_here(case, row, entry, answer))
    }

    fn found_here(&self, case: &Spec, row: Row, entry: &Entry, answer: Answer) -> Row {
        let toolchain = self.tools.toolchain_of(case);
        if case.toolchain_language().is_some() {
            self.log.note(LoggedVerdict::new(GRADER, answer.hash(), toolchain.clone().map(|(_, it)| it), row.clone()));
        }
        self.of_entry(case, Row { toolchain, ..row }, entry)
    }

    fn without_grader(&self, case: &Spec, prompt_hash: &str, fingerprint: &str, attempt: u32) -> Option<Row> {
        let entry = self.run.entry(&case.id, attempt, Some(prompt_hash));
        let Some((entry, answer)) = entry.and_then(|entry| Some((entry, entry.reply.as_answer()?))) else {
            return Some(Row { attempt, ..unanswered(case, fingerprint, entry.map(|entry| &entry.reply)) });
        };
        let cached = || cache::verdict(case, fingerprint, answer, self.tools);
        (self.stored_row(case, fingerprint, entry, self.trust))
            .or_else(|| Some(self.found_here(case, cached()?, entry, answer)))
    }

    /// From the results file, else from the log.
    fn stored_row(&self, case: &Spec, fingerprint: &str, entry: &Entry, trust: Trust) -> Option<Row> {
        let answer = entry.reply.as_answer().filter(|_| trust != Trust::None)?;
        let is_trusted = |row: &Row| trust == Trust::Any || row.toolchain == self.tools.toolchain_of(case);
        let still_holds = |row: &Row| {
            let is_withdrawn =
                row.evidence == Evidence::Overruled && self.overrules.get(&case.id, answer).outcome.is_none();
            row.outcome.counts()
                && !is_withdrawn
                && !lacks_evidence(case, row)
                && row.fingerprint.as_deref() == Some(fingerprint)
        };
        let in_log = case.toolchain_language().and_then(|language| {
            let line = self.log.get(&case.id, fingerprint, answer.hash(), GRADER)?;
            Some(Row { toolchain: line.toolchain.clone().map(|it| (language.name(), it)), ..line.row.clone() })
        });
        let in_results = self.stored.and_then(|stored| {
            let row = stored.with_toolchain(stored.row(&case.id, entry.attempt)?, Some(case));
            // The file names every toolchain that any of its rows met, and the log the one that this row did.
            let logged = in_log.as_ref().and_then(|logged| logged.toolchain.clone());
            let is_named = |(_, own): &(_, String)| row.toolchain.as_ref().is_some_and(|(_, all)| all.contains(own));
            Some(Row { toolchain: logged.filter(is_named).or(row.toolchain.clone()), ..row })
        });
        (in_results.filter(|row| still_holds(row) && is_trusted(row)).map(|row| self.completed(row, entry)))
            .or_else(|| Some(self.of_entry(case, in_log.filter(is_trusted)?, entry)))
    }

    /// The grader's row, in the light of how the reply ended.
    fn of_entry(&self, case: &Spec, row: Row, entry: &Entry) -> Row {
        let row = match entry.was_ended_by_the_server() || entry.reply.is_cut_off_work() && row.outcome != Outcome::Pass
        {
            true => unanswered(case, row.fingerprint.as_deref().unwrap_or_default(), Some(&entry.reply)),
            false => with_ending(row, entry),
        };
        self.completed(row, entry)
    }

    /// Adds the answer's time and cost, and applies the user's overrule.
    fn completed(&self, row: Row, entry: &Entry) -> Row {
        let overrule = entry.reply.as_answer().map(|answer| self.overrules.get(&row.case, answer)).unwrap_or_default();
        let mut row =
            Row { attempt: entry.attempt, usage: entry.reply.usage(), corrections: overrule.corrections, ..row };
        if let Some(decision) = overrule.outcome {
            row.outcome = if decision == Decision::Pass { Outcome::Pass } else { Outcome::Fail };
            row.false_done = row.false_done.map(|is_false| is_false && decision == Decision::Fail);
            (row.evidence, row.doubtful) = (Evidence::Overruled, false);
            let note = overrule.note.as_ref().map_or(".".into(), |note| format!(": {note}"));
            row.why = Some(format!("Overruled by the user{note}"));
        }
        row
    }
}

fn with_ending(mut row: Row, entry: &Entry) -> Row {
    let is_estimated_pass =
        row.outcome == Outcome::Pass && row.doubtful && matches!(row.evidence, Evidence::Matched | Evidence::Simulated);
    if let Some(limit) = entry
        .reply
        .work
        .as_ref()
        .and_then(|work| work.activity.stopped_by.as_ref())
        .filter(|_| row.outcome == Outcome::Fail)
    {
        let how = if limit == "timeout" { "timed out".to_owned() } else { format!("went past the limit on {limit}") };
        row.why = row.why.map(|why| format!("{} (the agent {how}).", why.trim_end_matches('.')));
    } else if (row.outcome == Outcome::Fail || is_estimated_pass) && entry.reply.hit_output_limit() {
        (row.outcome, row.doubtful, row.why) = (Outcome::Truncated, false, Some(why_truncated(entry)));
    } else if row.outcome == Outcome::Fail && entry.reply.finish_reason.as_deref() == Some(REPETITION) {
        row.why = Some("The model repeated itself until the server stopped it.".into());
    }
    row
}

fn why_truncated(Entry { reply, origin, .. }: &Entry) -> String {
    if reply.finish_reason.as_deref() == Some(SIZE_LIMIT) {
        return format!(
            "The reply was cut at {} MiB; set --max-tokens (`max_tokens`) to end it sooner.",
            LONGEST_REPLY >> 20
        );
    }
    let is_all_reasoning = reply.answer.as_deref().is_none_or(|answer| answer.trim().is_empty());
    let has_room_left = |limit| reply.completion_tokens.is_some_and(|count| count < limit);
    let (limit, setting) =
        match origin.settings.contains_key("num_ctx") && origin.limit("max_tokens").is_none_or(has_room_left) {
            true => ("The context", "--num-ctx (`num_ctx`)"),
            false => ("The output limit", "--max-tokens (`max_tokens`)"),
        };
    match is_all_reasoning {
        true => format!("{limit} was spent on reasoning; raise {setting} to ask again, or set `thinking = false`."),
        false => format!("{limit} cut the answer short; raise {setting} to ask again."),
    }
}

/// The causes of errors stay in the answers file, since they name hosts and times.
fn unanswered(case: &Spec, fingerprint: &str, reply: Option<&Reply>) -> Row {
    let (outcome, why) = match reply {
        Some(Reply { skipped: Some(why), .. }) => (Outcome::Skipped, why.clone()),
        Some(reply @ Reply { finish_reason: Some(reason), .. }) if reply.finish() == Finish::Filtered => {
            (Outcome::Error, format!("The service's content filter blocked it ({reason}); the next run asks again."))
        }
        Some(reply @ Reply { finish_reason: Some(reason), .. }) if reply.finish() == Finish::BrokenOff => {
            (Outcome::Error, format!("The server broke off the reply ({reason}); the next run asks again."))
        }
        _ => (Outcome::Error, "No answer to the present prompt was obtained; the next run asks.".into()),
    };
    let evidence = crate::grade::evidence_of(case);
    Row {
        case: case.id.clone(),
        fingerprint: Some(fingerprint.to_owned()),
        outcome,
        evidence,
        expected: case.recall.as_ref().map(|recall| recall.lines),
        why: Some(why),
        is_filtered: reply.is_some_and(|reply| reply.finish() == Finish::Filtered),
        ..Row::default()
    }
}
