//! From a run's answers to its rows.

use rayon::prelude::*;

use crate::compiler::Toolchain;
use crate::grade::{GRADER, Judge, with_judge};
use crate::suite::answers::{Entry, LONGEST_REPLY, REPETITION, Reply, Run, SIZE_LIMIT};
use crate::suite::case::Case;
use crate::suite::overrules::{Decision, Overrules};
use crate::suite::results::{Evidence, Outcome, Results, Row};

pub struct Grading<'a> {
    pub toolchain: &'a Toolchain,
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

    fn rows_of(&self, case: &Case, attempts: u32) -> Vec<Row> {
        let entry = |attempt| self.run.entry(&case.id, attempt, Some(&case.prompt_hash));
        let reply = |attempt| entry(attempt).map(|entry| &entry.reply);
        let known: Vec<Option<Row>> =
            (1..=attempts).map(|attempt| self.without_judge(case, attempt, reply(attempt))).collect();
        let complete = |judge: Option<&Judge>| {
            let row = |(index, known): (usize, &Option<Row>)| {
                let attempt = index as u32 + 1;
                let row = known.clone().or_else(|| Some(self.judged(judge?, entry(attempt)?)))?;
                (self.on_graded)();
                Some(Row { attempt, latency_s: reply(attempt).and_then(|reply| reply.latency_s), ..row })
            };
            known.par_iter().enumerate().filter_map(row).collect()
        };
        if known.iter().all(Option::is_some) {
            complete(None)
        } else {
            with_judge(case, self.toolchain, |judge| complete(Some(judge)))
        }
    }

    fn without_judge(&self, case: &Case, attempt: u32, reply: Option<&Reply>) -> Option<Row> {
        let Some(answer) = reply.and_then(|reply| reply.answer.as_deref()) else {
            return Some(unanswered(case, reply));
        };
        let stored = self.stored.filter(|stored| stored.grader == Some(GRADER))?.row(&case.id, attempt)?;
        let is_overruled = stored.evidence == Evidence::Overruled || self.overrules.get(&case.id, answer).is_some();
        let still_holds =
            stored.outcome.counts() && !is_overruled && stored.fingerprint.as_deref() == Some(case.fingerprint());
        still_holds.then(|| stored.clone())
    }

    fn judged(&self, judge: &Judge, entry: &Entry) -> Row {
        let answer = entry.reply.answer.as_deref().unwrap_or_default();
        let mut row = judge.grade(answer).row;
        if row.outcome == Outcome::Fail && entry.reply.hit_output_limit() {
            (row.outcome, row.doubtful, row.why) = (Outcome::Truncated, false, Some(why_truncated(entry)));
        } else if row.outcome == Outcome::Fail && entry.reply.finish_reason.as_deref() == Some(REPETITION) {
            row.why = Some("The model repeated itself until the server stopped it.".into());
        }
        if let Some(overrule) = self.overrules.get(&row.case, answer) {
            row.outcome = if overrule.outcome == Some(Decision::Pass) { Outcome::Pass } else { Outcome::Fail };
            (row.evidence, row.doubtful) = (Evidence::Overruled, false);
            row.why = Some(
                overrule
                    .note
                    .as_ref()
                    .map_or("Overruled by the user.".into(), |note| format!("Overruled by the user: {note}")),
            );
        }
        row
    }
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
fn unanswered(case: &Case, reply: Option<&Reply>) -> Row {
    let (outcome, why) = match reply {
        Some(Reply { skipped: Some(why), .. }) => (Outcome::Skipped, why.as_str()),
        _ => (Outcome::Error, "No answer to the present prompt was obtained; the next run asks."),
    };
    let evidence = crate::grade::evidence_of(case);
    Row {
        case: case.id.clone(),
        fingerprint: Some(case.fingerprint().to_owned()),
        outcome,
        evidence,
        why: Some(why.into()),
        ..Row::default()
    }
}
