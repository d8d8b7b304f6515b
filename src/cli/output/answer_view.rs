//! One answer beside the real fix, with each check's reason.

use console::{Alignment, Style};

use super::terminal::{self, harmless, heading, say, say_styled};
use crate::cli::Context;
use crate::grade::checks::recall::{Diff, Mark};
use crate::grade::checks::rubric::highlights;
use crate::grade::{GradedAnswer, Grader, with_grader};
use crate::suite::cases::case::Case;
use crate::suite::cases::spec::Check;
use crate::suite::results::agent_work::{AgentActivity, Answer};
use crate::suite::results::answers::Entry;
use crate::suite::results::label::RunName;
use crate::suite::results::{Evidence, Outcome, Row};
use crate::syntax::layout::{self, Indentation};

/// Below this, the two edits stand one under the other.
const WIDTH_FOR_COLUMNS: usize = 110;

/// Pieces of text, each with its look.
pub type StyledLine = Vec<(Tone, String)>;

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Plain,
    Title,
    Good,
    Bad,
    Unsure,
    Faint,
    Found,
    Extra,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Title => Style::new().bold(),
            Self::Good => Style::new().green(),
            Self::Bad => Style::new().red(),
            Self::Unsure => Style::new().yellow(),
            Self::Faint => Style::new().dim(),
            Self::Extra => Style::new().cyan(),
            Self::Found => Style::new().cyan().underlined(),
        }
    }
}

pub fn lines(tone: Tone, text: &str) -> Vec<StyledLine> {
    harmless(text).replace('\t', "    ").split('\n').map(|line| vec![(tone, line.to_owned())]).collect()
}

pub fn print_line(line: &StyledLine) {
    say_styled(line.iter().map(|(tone, text)| (tone.style(), text)));
}

pub fn print(context: &Context, name: &RunName, row: &Row, why: &str, case: Option<&Case>, entry: Option<&Entry>) {
    let doubt = if row.doubtful { ", doubtful" } else { "" };
    heading(format!("{} #{} in {name}: {} ({}{doubt})", row.case, row.attempt, row.outcome, row.evidence));
    if !why.is_empty() && (row.outcome != Outcome::Fail || case.is_none() || row.evidence == Evidence::Overruled) {
        say(why);
    }
    let Some(answer) = entry.and_then(|entry| entry.reply.as_answer()) else {
        if row.outcome.counts() {
            say("Its answer is not stored here.");
        }
        return;
    };
    let Some(case) = case else { return say(format!("\n{}\n", answer.text)) };
    for line in with_grader(case, &context.tools, |grader| explanation(grader, answer, terminal::width())) {
        print_line(&line);
    }
}

pub fn explanation(grader: &Grader, answer: Answer, width: usize) -> Vec<StyledLine> {
    let case = grader.subject.case;
    let verdict = grader.grade(answer);
    let mut all = vec![StyledLine::new()];
    all.extend(checks(case, &verdict));
    all.extend([lines(Tone::Title, "\nQuestion"), lines(Tone::Plain, case.question.trim())].concat());
    if let Some(Diff(marked)) = grader.recalled_by(answer.text) {
        let tone = |mark| match mark {
            Mark::Matched => Tone::Good,
            Mark::Missing => Tone::Unsure,
            Mark::Hallucinated => Tone::Bad,
            Mark::Bonus => Tone::Extra,
            Mark::Lead => Tone::Faint,
        };
        all.extend(lines(Tone::Title, &format!("\nLines ({})", Diff::LEGEND)));
        all.extend(marked.iter().flat_map(|(mark, text)| lines(tone(*mark), &format!("{} {text}", mark.sign()))));
    } else if case.code.is_empty() {
        all.extend(
            case.reference.iter().flat_map(|reference| {
                [lines(Tone::Title, "\nReference"), lines(Tone::Plain, reference.trim())].concat()
            }),
        );
    }
    let of_answers = Indentation::of_answers(case.language());
    for (unit, answered) in grader.subject.units.iter().zip(&verdict.version.units) {
        all.extend(lines(Tone::Title, &format!("\n{}:{}", unit.path, unit.lines.start + 1)));
        let column = |title, after: &str, indentation| {
            [lines(Tone::Title, title), edit(&unit.before, after, indentation)].concat()
        };
        let real = column("The real fix", &unit.after, Indentation::Counts);
        all.extend(side_by_side(real, column("The answer's edit", answered, of_answers), width));
    }
    for (title, version) in [("The real fix", &grader.subject.fixed()), ("The answer", &verdict.version)] {
        for (place, before, after) in grader.subject.changes(version).skip(version.units.len()) {
            all.extend(
                [lines(Tone::Title, &format!("\n{title} also changes {place}")), edit(&before, after, of_answers)]
                    .concat(),
            );
        }
    }
    all.extend(lines(Tone::Title, "\nAnswer"));
    all.extend(highlighted(case, answer.text.trim_end()));
    if let Some(work) = answer.work {
        all.extend([lines(Tone::Title, "\nThe agent's work"), lines(Tone::Faint, &activity(&work.activity))].concat());
        all.extend(work.diff.lines().flat_map(signed));
    }
    all.push(StyledLine::new());
    all
}

fn checks(case: &Case, verdict: &GradedAnswer) -> Vec<StyledLine> {
    let mut all = Vec::new();
    for finding in verdict.findings.iter().rev() {
        let (tone, word) = match finding.holds {
            Some(true) => (Tone::Good, "holds"),
            _ if finding.check == Check::Concepts && !case.needs(finding.check) => (Tone::Faint, "note"),
            Some(false) => (Tone::Bad, "fails"),
            None => (Tone::Unsure, "cannot"),
        };
        let word = format!("{word}{}", if finding.is_doubtful { "?" } else { "" });
        let weight = if case.needs(finding.check) { "" } else { " (advisory)" };
        let reason = harmless(&format!("{}.{weight}", finding.reason)).into_owned();
        all.push(vec![
            (Tone::Plain, format!("  {:<9}", finding.check)),
            (tone, format!("{word:<7}")),
            (Tone::Plain, reason),
        ]);
        all.extend(finding.detail.iter().flat_map(|line| lines(Tone::Faint, &format!("{:18}{line}", ""))));
    }
    all
}

fn activity(activity: &AgentActivity) -> String {
    let count = |count: Option<usize>| count.map_or("unknown".into(), |count| count.to_string());
    let stopped = || format!("stopped by: {}", activity.stopped_by.as_deref().unwrap_or_default());
    format!(
        "Requests: {}; tool calls: {}; permission requests: {}; {}; files changed: {}. --transcript shows the rest.",
        count(activity.requests),
        count(activity.tool_calls),
        count(activity.permission_requests),
        activity.exit_status.map_or_else(stopped, |status| format!("exit status: {status}")),
        activity.files_changed.len()
    )
}

/// A line of a diff.
fn signed(line: &str) -> Vec<StyledLine> {
    let tone = match line.chars().next() {
        Some('+') => Tone::Good,
        Some('-') => Tone::Bad,
        Some(' ') => Tone::Plain,
        _ => Tone::Faint,
    };
    lines(tone, line)
}

pub fn edit(before: &str, after: &str, indentation: Indentation) -> Vec<StyledLine> {
    let all: Vec<StyledLine> = layout::edit(before, after, indentation).iter().flat_map(|line| signed(line)).collect();
    if all.is_empty() { lines(Tone::Faint, "  (no change)") } else { all }
}

fn side_by_side(left: Vec<StyledLine>, right: Vec<StyledLine>, width: usize) -> Vec<StyledLine> {
    let column = width.saturating_sub(3) / 2;
    let fits =
        |line: &StyledLine| line.iter().map(|(_, text)| console::measure_text_width(text)).sum::<usize>() <= column;
    if width < WIDTH_FOR_COLUMNS || !left.iter().chain(&right).all(fits) {
        return [left, right].concat();
    }
    let part = |lines: &[StyledLine], at: usize| {
        lines.get(at).and_then(|line| line.first().cloned()).unwrap_or((Tone::Plain, String::new()))
    };
    let joined = |at| {
        let (tone, text) = part(&left, at);
        vec![
            (tone, console::pad_str(&text, column, Alignment::Left, None).into_owned()),
            (Tone::Faint, " │ ".into()),
            part(&right, at),
        ]
    };
    (0..left.len().max(right.len())).map(joined).collect()
}

fn highlighted(case: &Case, answer: &str) -> Vec<StyledLine> {
    let split = |line: &str| {
        let (mut parts, mut done) = (StyledLine::new(), 0);
        for place in highlights(&case.must_mention, line) {
            if place.start >= done {
                parts.extend([
                    (Tone::Plain, line[done..place.start].to_owned()),
                    (Tone::Found, line[place.clone()].to_owned()),
                ]);
                done = place.end;
            }
        }
        parts.push((Tone::Plain, line[done..].to_owned()));
        parts
    };
    harmless(answer).replace('\t', "    ").lines().map(split).collect()
}
