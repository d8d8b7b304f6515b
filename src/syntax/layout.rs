//! Lays code out: at another indentation, or as an edit.

use super::diff::diff_ops;
use super::languages::Methods;
use super::{Language, lexer};

/// The lines of `new`, indented so that `anchor`, one of them, stands as `model` does in `file`.
pub fn reindent(new: &[&str], anchor: &str, model: &str, file: &str) -> String {
    let (own, wanted) = (lexer::indent_of(anchor), lexer::indent_of(model));
    let steps = indent_step(new.iter().copied()).zip(indent_step(file.lines()));
    let (own_step, file_step) = steps.unwrap_or((1, 1));
    if own == wanted && own_step == file_step {
        return new.join("\n");
    }
    let blank = if file.contains("\n\t") && !wanted.contains(' ') { "\t" } else { " " };
    let moved = |line: &&str| {
        let depth =
            (lexer::indent_of(line).len() as isize - own.len() as isize) * file_step as isize / own_step as isize;
        blank.repeat(wanted.len().saturating_add_signed(depth).min(400)) + line.trim_start_matches([' ', '\t'])
    };
    new.iter().map(moved).collect::<Vec<_>>().join("\n")
}

/// How far the first block of a text is indented past the line that opens it.
fn indent_step<'a>(lines: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    let lines = lines.filter(|line| !line.trim().is_empty());
    let opens =
        |line: &str| line.trim_end().ends_with([':', '{']) && line.matches('(').count() == line.matches(')').count();
    let steps = lines
        .clone()
        .zip(lines.skip(1))
        .filter(|(line, _)| opens(line) && !line.trim_start().starts_with(['#', '*', '/']));
    steps
        .filter_map(|(line, next)| lexer::indent_of(next).len().checked_sub(lexer::indent_of(line).len()))
        .find(|step| *step > 0)
}

/// Whether some JavaScript starts with a method, which has no keyword before it.
pub fn is_method(language: Language, code: &str) -> bool {
    let first_word = lexer::words(language, code).find(|word| !matches!(*word, "async" | "export" | "default"));
    let first_line = code.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    language.syntax.methods == Methods::WithoutKeyword
        && !lexer::indent_of(first_line).is_empty()
        && !matches!(first_word, Some("function" | "const" | "let" | "var" | "class"))
}

/// A definition as it can stand just before `neighbour`.
pub fn as_neighbour(language: Language, definition: &str, neighbour: &str) -> String {
    let model = neighbour.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let keywords: &[&str] =
        if is_method(language, neighbour) { &["export ", "function ", "const ", "let ", "var "] } else { &[] };
    let definition = keywords.iter().fold(definition, |text, keyword| text.strip_prefix(keyword).unwrap_or(text));
    let lines: Vec<&str> = definition.lines().collect();
    reindent(&lines, lines.first().unwrap_or(&""), model, neighbour)
}

/// The first line of the comments and attributes that stand directly above a line.
pub fn start_of_preamble(language: Language, lines: &[&str], line: usize) -> usize {
    let mut start = line;
    while let Some(above) = lines[..start].last().map(|above| above.trim()) {
        start = if above.starts_with(language.comment_mark()) || above.starts_with("#[") {
            start - 1
        } else if above.ends_with("*/")
            && let Some(opening) = lines[..start].iter().rposition(|line| line.contains("/*"))
            && lines[opening].trim_start().starts_with("/*")
        {
            opening
        } else {
            break;
        };
    }
    start
}

/// Whether a line that is only indented anew is shown as changed.
#[derive(Clone, Copy, PartialEq)]
pub enum Indentation {
    Counts,
    /// For an answer, whose layout is its own affair.
    Ignored,
}

impl Indentation {
    pub fn of_answers(language: Language) -> Self {
        if language.syntax.indentation_makes_blocks { Self::Counts } else { Self::Ignored }
    }
}

/// A unified diff without its headers: each line starts with `+`, `-`, a space, or `⋮` for a gap.
pub fn edit(before: &str, after: &str, indentation: Indentation) -> Vec<String> {
    const CONTEXT: usize = 3;
    let [old, new] = [before, after].map(|text| text.lines().collect::<Vec<_>>());
    let key = if indentation == Indentation::Counts { str::trim_end } else { str::trim };
    let [old_keys, new_keys] = [&old, &new].map(|lines| lines.iter().map(|line| key(line)).collect::<Vec<_>>());
    let mut all = Vec::new();
    for group in similar::group_diff_ops(diff_ops(similar::Algorithm::Myers, &old_keys, &new_keys), CONTEXT) {
        all.extend((!all.is_empty()).then(|| "⋮".to_owned()));
        let changes = group.iter().flat_map(|op| op.iter_changes(&old, &new));
        all.extend(changes.map(|change| format!("{} {}", change.tag(), change.value())));
    }
    all
}
