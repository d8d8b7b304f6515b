//! Scores in words, the same in a terminal, in Markdown and in the report.

use super::{Score, VerdictClass};
use crate::suite::results::{CaseKind, Indent};

const DOUBT_NOTE: &str =
    "A ? marks a doubtful verdict. \"If doubts flip\" counts the passes if all of those fail, and if all of them pass.";
const ESTIMATE_NOTE: &str = "An estimated verdict comes from comparing the answer with the real fix.";
const RUBRIC_NOTE: &str = "A rubric checks the answer's words, and at most that its code compiles.";
const NOISE_NOTE: &str =
    "Noise is what a reviewer would have to catch. Stray lines are changed lines that the real fix did not need.";
const COST_NOTE: &str = "Time and cost per pass include the failed answers. Cost means API fees only.";

/// A title, and what stands under it for a score.
pub type Figure = (&'static str, fn(&Score) -> Option<String>);

const PASSED: Figure = ("passed", |score| Some(format!("{}/{}", score.passed, score.counted)));
const MEDIAN_TIME: Figure = ("median time", |score| score.median_latency_s.map(duration));
const UNFINISHED: Figure = ("unfinished", |score| {
    listed(&[(score.truncated, "truncated", ""), (score.errors, "error", "s"), (score.skipped, "skipped", "")])
});

/// In groups that belong side by side.
pub fn groups(kind: CaseKind) -> &'static [&'static [Figure]] {
    if kind == CaseKind::Recall { &[RECALL] } else { &[VERDICTS, DOUBTS, EVIDENCE, USAGE, FAULTS] }
}

/// Lines are counted exactly, so a verdict on recall is never doubtful or estimated.
const RECALL: &[Figure] = &[
    PASSED,
    ("overruled", |score| (score.tally.overruled > 0).then(|| score.tally.overruled.to_string())),
    ("matched", |score| Some(format!("{}/{}", score.lines.0, score.lines.1))),
    ("hallucinated", |score| Some(score.hallucinated.to_string())),
    ("bonus", |score| Some(score.bonus.to_string())),
    MEDIAN_TIME,
    UNFINISHED,
    ("indentation", |score| {
        let habits = [
            (Indent::FirstLineDropped, "drops the first line's indent"),
            (Indent::Dropped, "drops all indentation"),
            (Indent::Shifted, "shifts the code left"),
            (Indent::Changed, "changes the indentation"),
        ];
        let worded = |(habit, words): &(Indent, &str)| {
            let count =
                Some(score.indents.iter().filter(|indent| *indent == habit).count()).filter(|count| *count > 0)?;
            Some(format!("{words} in {count} of {}", counted(score.counted, "answer")))
        };
        Some(habits.iter().filter_map(worded).collect::<Vec<_>>().join("; ")).filter(|text| !text.is_empty())
    }),
];

const VERDICTS: &[Figure] = &[
    PASSED,
    ("95% range", |score| score.interval.map(|(low, high)| format!("{:.0}–{}", low * 100.0, percent(high)))),
    (VerdictClass::SurePass.title(), |score| Some(score.tally.sure_passes.to_string())),
    (VerdictClass::DoubtfulPass.title(), |score| Some(score.tally.doubtful_passes.to_string())),
    (VerdictClass::DoubtfulFailure.title(), |score| Some(score.tally.doubtful_failures.to_string())),
    (VerdictClass::SureFailure.title(), |score| Some(score.tally.sure_failures.to_string())),
];

const DOUBTS: &[Figure] = &[("if doubts flip", |score| {
    let least = score.tally.sure_passes;
    score.has_doubts().then(|| format!("{least}–{}", least + score.tally.doubtful()))
})];

const EVIDENCE: &[Figure] = &[
    ("evidence", |score| score.tally.evidence()),
    ("tests", |score| Some(format!("{} ({} answers)", of_some(score.tests)?, of_some(score.tasks)?))),
];

const USAGE: &[Figure] = &[
    MEDIAN_TIME,
    ("tokens/s", |score| score.median_tokens_per_s.map(|speed| format!("{speed:.0}"))),
    ("median tool calls", |score| score.median_tool_calls.map(|count| count.to_string())),
    ("time per pass", |score| score.per_pass(score.total_s).map(duration)),
    ("cost per pass", |score| score.per_pass(score.total_cost).map(dollars)),
];

const FAULTS: &[Figure] = &[
    ("noise", |score| {
        listed(&[
            (score.bad_claims, "bad claim", "s"),
            (score.not_compiling, "not compiling", ""),
            (score.without_code, "having no code", ""),
            (score.stray_lines, "stray line", "s"),
            (score.falsely_done, "falsely \"done\"", ""),
            (score.corrections, "correction", "s"),
        ])
    }),
    UNFINISHED,
];

/// What a diff sets side by side, beyond the leaderboard.
pub const DETAILS: &[Figure] = &[
    ("concepts", |score| of_some(score.concepts)),
    ("bad claims", |score| Some(score.bad_claims.to_string())),
    ("cost", |score| score.total_cost.map(dollars)),
];

/// The figures for which some of these scores have a value.
pub fn present<'a>(figures: &'a [Figure], scores: &'a [Score]) -> impl Iterator<Item = &'a Figure> {
    figures.iter().filter(|(_, value)| scores.iter().any(|score| value(score).is_some()))
}

/// The same, of all the figures for a kind of case.
pub fn all_present(kind: CaseKind, scores: &[Score]) -> impl Iterator<Item = &Figure> {
    groups(kind).iter().flat_map(|group| present(group, scores))
}

/// What tells how far a pass rate can be trusted.
pub fn of_verdicts() -> Vec<Figure> {
    [VERDICTS, DOUBTS, &EVIDENCE[..1]].concat()
}

/// All the other figures of bugs.
pub fn of_usage() -> Vec<Figure> {
    [&EVIDENCE[1..], USAGE, FAULTS].concat()
}

/// What a reader of these scores should know. `program` is how a command on their suite starts.
pub fn notes(scores: &[Score], program: &str) -> impl Iterator<Item = String> {
    notes_on_usage(scores).chain(notes_on_verdicts(scores, program))
}

pub fn notes_on_verdicts(scores: &[Score], program: &str) -> impl Iterator<Item = String> {
    let usual: [Note; _] = [
        (Score::has_doubts, DOUBT_NOTE),
        (|score| score.tally.estimated > 0, ESTIMATE_NOTE),
        (|score| score.tally.rubric > 0, RUBRIC_NOTE),
    ];
    due(usual, scores).chain(untested_note(scores, program))
}

pub fn notes_on_usage(scores: &[Score]) -> impl Iterator<Item = String> {
    due(
        [
            (|score| score.stray_lines > 0, NOISE_NOTE),
            (|score| score.total_s.or(score.total_cost).is_some(), COST_NOTE),
        ],
        scores,
    )
}

/// A text, and whether a score calls for it.
type Note = (fn(&Score) -> bool, &'static str);

fn due<const N: usize>(notes: [Note; N], scores: &[Score]) -> impl Iterator<Item = String> {
    notes.into_iter().filter(|(is_due, _)| scores.iter().any(is_due)).map(|(_, note)| note.to_owned())
}

fn untested_note(scores: &[Score], program: &str) -> Option<String> {
    let score = scores.iter().max_by_key(|score| score.untested_cases).filter(|score| score.untested_cases > 0)?;
    let next = match scores.iter().any(|score| score.has_compared_fixes) {
        true => format!(
            "`{program} add-tests -m MODEL` gives tests to mined cases, and `{program} doctor` says if some cannot run here"
        ),
        false => format!("`{program} add-tests` needs `[[code]]`, so write a `[test]` for these"),
    };
    let verb = if score.untested_cases == 1 { "was" } else { "were" };
    let (count, all) = (score.untested_cases, counted(score.cases, "case"));
    Some(format!("{count} of {all} {verb} judged without a test, which is only an estimate. {next}."))
}

fn of_some((part, whole): (usize, usize)) -> Option<String> {
    (whole > 0).then(|| format!("{part}/{whole}"))
}

/// Each count with its noun and that noun's plural ending.
pub(super) fn listed(counts: &[(usize, &str, &str)]) -> Option<String> {
    let worded = |(count, noun, ending): &(usize, &str, &str)| {
        format!("{count} {noun}{}", if *count == 1 { "" } else { ending })
    };
    let parts: Vec<String> = counts.iter().filter(|(count, ..)| *count > 0).map(worded).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// "1 case", "2 cases".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..0.995 => format!("{seconds:.2} s"),
        ..120.0 => format!("{seconds:.1} s"),
        _ => format!("{:.1} min", seconds / 60.0),
    }
}

/// With two digits that are not 0, however small it is.
pub fn dollars(cost: f64) -> String {
    let digits = if cost > 0.0 { (1.0 - cost.log10().floor()).clamp(2.0, 8.0) as usize } else { 0 };
    format!("${cost:.digits$}")
}
