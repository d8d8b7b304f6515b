//! A text's lines by number, for code that looks at a few lines of a long file many times.

use std::ops::Range;

#[derive(Default)]
pub struct LineStarts(Vec<usize>);

impl LineStarts {
    pub fn of(text: &str) -> Self {
        Self([0].into_iter().chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1)).collect())
    }

    /// The end of the text for a line past it.
    pub fn offset(&self, text: &str, line: usize) -> usize {
        self.0.get(line).copied().unwrap_or(text.len())
    }

    /// As many of these lines, counted from 0, as the text has.
    pub fn slice<'a>(&self, text: &'a str, lines: Range<usize>) -> &'a str {
        &text[self.offset(text, lines.start)..self.offset(text, lines.end.max(lines.start))]
    }
}
