//! The `recall` check: a line diff of the answer against the file, blind to indentation.

use std::collections::HashSet;

use crate::answer::blocks;
use crate::grade::signal::{Observation, Signal};
use crate::suite::cases::case::Case;
use crate::suite::cases::spec::Recall;
use crate::suite::results::{Indent, Row};
use crate::syntax::lexer::indent_of;

/// Lines after these are not searched for the expected ones.
const MOST_ALIGNED: usize = 20_000;
/// How much of a comment or of decorators above the signature may be given along.
const LONGEST_LEAD: usize = 30;
/// How many lines of the file a bonus line may leave out before it.
const WIDEST_GAP: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    Matched,
    Missing,
    Hallucinated,
    Bonus,
    /// Right, and from just above the signature. It earns and costs nothing.
    Lead,
}

/// The answer's lines and the missing ones, in order.
pub struct Diff(pub Vec<(Mark, String)>);

#[derive(Clone)]
struct RecalledLine<'a> {
    text: &'a str,
    key: String,
}

impl RecalledLine<'_> {
    /// More than what opens and closes a block.
    fn has_substance(&self) -> bool {
        let mut words = self.key.split(|letter: char| !letter.is_alphanumeric());
        words.any(|word| !["", "else", "do", "try", "finally"].contains(&word))
    }
}

fn keyed<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<RecalledLine<'a>> {
    let line = |text: &'a str| RecalledLine { text, key: text.split_whitespace().collect::<Vec<_>>().join(" ") };
    lines.map(line).filter(|line| !line.key.is_empty()).collect()
}

/// Where the code may be, the likeliest place first. The file's own lines may hold fences.
fn readings(answer: &str, file: &str) -> Vec<String> {
    let marked: Vec<String> = blocks::marked(answer).into_iter().map(|block| block.text).collect();
    let lines: Vec<&str> = answer.lines().filter(|line| !line.trim().is_empty()).collect();
    let own_lines: HashSet<&str> = file.lines().map(str::trim).collect();
    let is_prose = |(nearness, line): &(usize, &&str)| {
        let text = line.trim();
        let is_sentence = text.ends_with(['.', ':', '!', '?', '*']) && !text.starts_with(char::is_lowercase);
        // Only the outermost line is prose just for having no code in it; a run of such lines is invented.
        let is_wordy = !text.contains('(') && (*nearness == 0 || text.split(' ').count() > 4);
        text.starts_with("```")
            || !text.contains([';', '{', '}', '=']) && (is_sentence || is_wordy) && !own_lines.contains(text)
    };
    let lines = &lines[lines.iter().enumerate().take_while(is_prose).count()..];
    let bare = lines[..lines.len() - lines.iter().rev().enumerate().take_while(is_prose).count()].join("\n");
    Some(marked.join("\n")).filter(|code| !code.trim().is_empty()).into_iter().chain([bare]).collect()
}

/// A longest common subsequence that ends as early in the answer as it can: places in the answer and in `expected`.
fn aligned(given: &[RecalledLine], expected: &[RecalledLine]) -> Vec<(usize, usize)> {
    let (given, width) = (&given[..given.len().min(MOST_ALIGNED)], expected.len() + 1);
    let mut longest = vec![0_u16; (given.len() + 1) * width];
    for (y, line) in given.iter().enumerate() {
        for (x, wanted) in expected.iter().enumerate() {
            let (above, here) = (y * width + x + 1, (y + 1) * width + x + 1);
            longest[here] =
                if line.key == wanted.key { longest[above - 1] + 1 } else { longest[above].max(longest[here - 1]) };
        }
    }
    let (mut y, mut x, mut pairs) = (given.len(), expected.len(), Vec::new());
    while longest[y * width + x] > 0 {
        if longest[y * width + x] == longest[(y - 1) * width + x] {
            y -= 1;
        } else if longest[y * width + x] == longest[y * width + x - 1] {
            x -= 1;
        } else {
            (y, x) = (y - 1, x - 1);
            pairs.push((y, x));
        }
    }
    pairs.reverse();
    pairs
}

fn marks(
    given: &[RecalledLine],
    pairs: &[(usize, usize)],
    above: &[RecalledLine],
    below: &[RecalledLine],
) -> Vec<Mark> {
    let mut marks = vec![Mark::Hallucinated; given.len()];
    pairs.iter().for_each(|(at, _)| marks[*at] = Mark::Matched);
    let Some((first, last)) = pairs.first().zip(pairs.iter().rfind(|(at, _)| given[*at].has_substance())) else {
        return marks;
    };
    let lead = (0..first.0).rev().zip(above.iter().rev()).take_while(|(at, line)| given[*at].key == line.key);
    lead.for_each(|(at, _)| marks[at] = Mark::Lead);
    let mut next = 0;
    for at in (last.0 + 1..given.len()).filter(|at| !pairs.iter().any(|(matched, _)| matched == at)) {
        // A brace after invented lines closes those, and not the file's.
        let reach =
            if given[at].has_substance() { WIDEST_GAP + 1 } else { usize::from(marks[at - 1] != Mark::Hallucinated) };
        if let Some(gap) = below[next..].iter().take(reach).position(|line| line.key == given[at].key) {
            (marks[at], next) = (Mark::Bonus, next + gap + 1);
        }
    }
    marks
}

fn indent(pairs: &[(&RecalledLine, &RecalledLine)]) -> Indent {
    let indents: Vec<(&str, &str)> =
        pairs.iter().map(|(given, wanted)| (indent_of(given.text), indent_of(wanted.text))).collect();
    let shifts: HashSet<Option<&str>> = indents.iter().map(|(given, wanted)| wanted.strip_suffix(given)).collect();
    match indents.iter().rposition(|(given, wanted)| given != wanted) {
        None => Indent::Kept,
        Some(0) if indents[0].0.is_empty() => Indent::FirstLineDropped,
        _ if indents.iter().all(|(given, _)| given.is_empty()) => Indent::Dropped,
        _ if shifts.len() == 1 && !shifts.contains(&None) => Indent::Shifted,
        _ => Indent::Changed,
    }
}

pub fn observe(case: &Case, recall: &Recall, answer: &str, row: &mut Row) -> (Observation, Diff) {
    let (readings, wanted) =
        (readings(answer, &case.recalled), keyed(recall.onward(&case.recalled).take(recall.lines)));
    let given = readings
        .iter()
        .rev()
        .map(|code| keyed(code.lines()))
        .max_by_key(|given| aligned(given, &wanted).len())
        .unwrap_or_default();
    let above = keyed(case.recalled.lines().take(recall.line - 1).skip(recall.line.saturating_sub(LONGEST_LEAD + 1)));
    let onward = keyed(recall.onward(&case.recalled).take(recall.lines + given.len() * (WIDEST_GAP + 1)));
    let (expected, below) = onward.split_at(recall.lines);
    let pairs = aligned(&given, expected);
    let marks = marks(&given, &pairs, &above, below);
    let count = |wanted: Mark| Some(marks.iter().filter(|mark| **mark == wanted).count());
    (row.expected, row.matched, row.hallucinated, row.bonus) =
        (Some(recall.lines), Some(pairs.len()), count(Mark::Hallucinated), count(Mark::Bonus));
    let matched: Vec<(&RecalledLine, &RecalledLine)> = pairs.iter().map(|(y, x)| (&given[*y], &expected[*x])).collect();
    row.indent = (!matched.is_empty()).then(|| indent(&matched));

    let needed = (recall.lines * 2).div_ceil(5);
    let needed_substance =
        needed.div_ceil(2).min(expected[..needed].iter().filter(|line| line.has_substance()).count());
    let before_the_end = given.iter().zip(&marks).take(pairs.last().map_or(0, |(at, _)| *at));
    let strays: Vec<&str> = before_the_end
        .filter(|(line, mark)| **mark == Mark::Hallucinated && line.has_substance())
        .map(|(line, _)| line.text.trim())
        .collect();
    let score = format!("It recalls {} of {} lines", pairs.len(), recall.lines);
    let seen = if pairs.len() < needed {
        Signal::NotRecalled.because(format!("{score}, and {needed} are needed"))
    } else if matched.iter().filter(|(line, _)| line.has_substance()).count() < needed_substance {
        Signal::NotRecalled.because(format!("{score}, but they are mostly braces"))
    } else if answer.contains(case.prompt.trim())
        || are_copied(&strays, &case.recalled, 2 * recall.lines + LONGEST_LEAD)
    {
        Signal::NotRecalled.because("It copies the file instead of finding the function")
    } else {
        Signal::Recalled.because(score)
    };
    (seen, diff(&given, &marks, &pairs, expected))
}

/// Whether more than `most` of these lines stand in the file.
fn are_copied(lines: &[&str], file: &str, most: usize) -> bool {
    lines.len() > most && {
        let known: HashSet<&str> = file.lines().map(str::trim).collect();
        lines.iter().filter(|line| known.contains(*line)).count() > most
    }
}

fn diff(given: &[RecalledLine], marks: &[Mark], pairs: &[(usize, usize)], expected: &[RecalledLine]) -> Diff {
    let (mut all, mut next, mut pairs) = (Vec::new(), 0, pairs.iter().peekable());
    let missing =
        |lines: &[RecalledLine]| lines.iter().map(|line| (Mark::Missing, line.text.to_owned())).collect::<Vec<_>>();
    for (at, (line, mark)) in given.iter().zip(marks).enumerate() {
        let up_to = pairs.peek().map_or(expected.len(), |(_, wanted)| *wanted);
        if *mark != Mark::Lead {
            all.extend(missing(&expected[next..up_to]));
            next = up_to + usize::from(pairs.next_if(|(matched, _)| *matched == at).is_some());
        }
        all.push((*mark, line.text.to_owned()));
    }
    all.extend(missing(&expected[next..]));
    Diff(all)
}

impl Mark {
    /// So that the kinds can be told apart without colour.
    pub fn sign(self) -> char {
        match self {
            Self::Matched => '=',
            Self::Missing => '-',
            Self::Hallucinated => '!',
            Self::Bonus => '+',
            Self::Lead => ' ',
        }
    }
}

impl Diff {
    pub const LEGEND: &str = "= matched, - missing, ! hallucinated, + bonus";
}
