//! From a run's answers to its rows.

use anyhow::Result;
use rayon::prelude::*;

use crate::grade::Tools;
use crate::grade::{GRADER, Grader, with_grader};
use crate::suite::answers::{Entry, LONGEST_REPLY, REPETITION, Reply, Run, SIZE_LIMIT};
use crate::suite::case::Case;
use crate::suite::catalog::{Catalog, Listed};
use crate::suite::overrules::{Decision, Overrules};
use crate::suite::results::{Evidence, Outcome, Results, Row};
use crate::suite::spec::Spec;
use crate::suite::work::Answer;

pub struct Grading<'a> {
    pub tools: &'a Tools,
    pub overrules: &'a Overrules,
    pub run: &'a Run,
    /// Verdicts on these same answers, to be used again where nothing has changed.
    pub stored: Option<&'a Results>,
    pub on_graded: &'a (dyn Fn() + Sync),
}

impl Grading<'_> {
    /// The rows of each case, for that many attempts.
    pub fn rows(&self, cases: &[(&Case, u32)]) -> Vec<Row> {
        cases.par_iter().with_max_len(1).flat_map_iter(|(case, attempts)| self.rows_of(case, *attempts)).collect()
    }

    /// The same for a case that is loaded only if some answer needs a grader.
    pub fn rows_of_listed(&self, catalog: &Catalog, listed: &Listed, attempts: u32) -> Result<Vec<Row>> {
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
        let row = |grader: &Grader, attempt| {
            let row =
                self.without_grader(case, &case.prompt_hash, case.fingerprint(), attempt).or_else(|| {
                    let entry = self.run.entry(&case.id, attempt, Some(&case.prompt_hash))?;
                    let row = Some(judged(grader, entry))
                        .filter(|row| row.outcome == Outcome::Pass || !entry.reply.is_cut_off_work());
                    Some(self.completed(
                        row.unwrap_or_else(|| unanswered(case, case.fingerprint(), Some(&entry.reply))),
                        entry,
                    ))
                });
            (self.on_graded)();
            row
        };
        with_grader(case, self.tools, |grader| {
            (1..=attempts).into_par_iter().filter_map(|attempt| row(grader, attempt)).collect()
        })
    }

    fn without_grader(&self, spec: &Spec, prompt_hash: &str, fingerprint: &str, attempt: u32) -> Option<Row> {
        let entry = self.run.entry(&spec.id, attempt, Some(prompt_hash));
        let Some((entry, answer)) = entry.and_then(|entry| Some((entry, entry.reply.as_answer()?))) else {
            return Some(Row { attempt, ..unanswered(spec, fingerprint, entry.map(|entry| &entry.reply)) });
        };
        let stored = self.stored.filter(|stored| stored.grader == Some(GRADER))?.row(&spec.id, attempt)?;
        let is_withdrawn =
            stored.evidence == Evidence::Overruled && self.overrules.get(&spec.id, answer).outcome.is_none();
        let still_holds =
            stored.outcome.counts() && !is_withdrawn && stored.fingerprint.as_deref() == Some(fingerprint);
        still_holds.then(|| self.completed(stored.clone(), entry))
    }

    /// With what the answer took, and the user's last word.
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

fn judged(grader: &Grader, entry: &Entry) -> Row {
    let mut row = grader.grade(entry.reply.as_answer().unwrap_or("".into())).row;
    let is_estimated_pass =
        row.outcome == Outcome::Pass && row.doubtful && matches!(row.evidence, Evidence::Matched | Evidence::Simulated);
    if let Some(limit) = entry
        .reply
        .work
        .as_ref()
        .and_then(|work| work.conduct.stopped_by.as_ref())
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
        Some(Reply { skipped: Some(why), .. }) => (Outcome::Skipped, why.as_str()),
        _ => (Outcome::Error, "No answer to the present prompt was obtained; the next run asks."),
    };
    let evidence = crate::grade::evidence_of(case);
    Row {
        case: case.id.clone(),
        fingerprint: Some(fingerprint.to_owned()),
        outcome,
        evidence,
        expected: case.recall.as_ref().map(|recall| recall.lines),
        why: Some(why.into()),
        ..Row::default()
    }
}
