//! The lines that a prompt shows of each file, with `...` where part of a definition is left out.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::lookup::{Definition, File};
use crate::mine::draft::entries::comment_at_end;
use crate::suite::cases::spec::{Code, Context};
use crate::syntax::lexer;
use crate::syntax::outline::ItemKind;

const LONGEST_HEAD: usize = 9;
const LONGEST_COMMENT: usize = 8;

#[derive(Default)]
struct Excerpt {
    lines: BTreeSet<usize>,
    /// The definitions that those lines are part of.
    spans: Vec<Range<usize>>,
}

pub struct Excerpts<'a> {
    code: &'a [Code],
    by_path: BTreeMap<&'a str, (&'a File<'a>, Excerpt)>,
}

impl<'a> Excerpts<'a> {
    pub fn beside(code: &'a [Code]) -> Self {
        Self { code, by_path: BTreeMap::new() }
    }

    pub fn line_count(&self) -> usize {
        self.by_path.values().map(|(_, excerpt)| excerpt.lines.len()).sum()
    }

    /// Whether the case's `[[code]]` has some of these lines.
    pub fn is_in_code(&self, file: &File, lines: &Range<usize>) -> bool {
        self.code.iter().filter(|code| code.path == file.path).any(|code| {
            let start = code.line.unwrap_or(1) - 1;
            lines.start < start + code.before.lines().count() && start < lines.end
        })
    }

    pub fn add_lines(&mut self, file: &'a File<'a>, lines: Range<usize>) {
        let lines: Vec<usize> = lines.filter(|line| !self.is_in_code(file, &(*line..line + 1))).collect();
        self.by_path.entry(file.path).or_insert_with(|| (file, Excerpt::default())).1.lines.extend(lines);
    }

    pub fn add_whole(&mut self, definition: Definition<'a>) {
        self.add_part(definition, definition.item.lines.clone());
    }

    /// With the first and last lines of the definition, and of the class around it.
    pub fn add_part(&mut self, definition: Definition<'a>, part: Range<usize>) {
        let Definition { file, item } = definition;
        let opens = |(_, line): &(usize, &str)| {
            lexer::tokens(file.language(), line).last().is_some_and(|last| matches!(last.text, "{" | ":"))
        };
        let opening = definition.lines().take(LONGEST_HEAD).find(opens).map_or(item.lines.start, |(at, _)| at);
        let closing = definition.lines().last().filter(|(_, line)| line.trim_start().starts_with('}'));
        self.add_lines(file, item.lines.start..opening + 1);
        self.add_lines(file, part.start.max(item.lines.start)..part.end.min(item.lines.end));
        closing.into_iter().for_each(|(at, _)| self.add_lines(file, at..at + 1));
        self.by_path.entry(file.path).and_modify(|(_, excerpt)| excerpt.spans.push(item.lines.clone()));
        definition.class().into_iter().for_each(|class| self.add_part(Definition { file, item: class }, 0..0));
    }

    /// The comment directly above a function, which stands in for a body that is not shown.
    pub fn add_comment(&mut self, Definition { file, item }: Definition<'a>) {
        let above: Vec<&str> =
            file.lines(item.lines.start.saturating_sub(LONGEST_COMMENT)..item.lines.start).lines().collect();
        let length = comment_at_end(file.language(), &above);
        if item.kind != ItemKind::Container {
            self.add_lines(file, item.lines.start - length..item.lines.start);
        }
    }

    /// The touched files come last, next to the code.
    pub fn into_context(self) -> Vec<Context> {
        let shown = self.by_path.values().filter(|(_, excerpt)| !excerpt.lines.is_empty());
        let mut all: Vec<Context> =
            shown.map(|(file, excerpt)| Context { path: file.path.to_owned(), text: excerpt.text(file) }).collect();
        all.sort_by_key(|context| self.code.iter().any(|code| code.path == context.path));
        all
    }
}

impl Excerpt {
    fn text(&self, file: &File) -> String {
        let all: Vec<&str> = file.text().lines().collect();
        let is_inside = |line: usize| self.spans.iter().any(|span| span.start < line && line < span.end);
        let mut shown = String::new();
        for line in self.lines.iter().copied().filter(|line| *line < all.len()) {
            shown.extend([all[line], "\n"]);
            let next = self.lines.range(line + 1..).next().map_or(all.len(), |next| all.len().min(*next));
            match (line + 1..next).find(|at| !all[*at].trim().is_empty()) {
                Some(skipped) if is_inside(skipped) => shown.extend([lexer::indent_of(all[skipped]), "...\n"]),
                _ if line + 1 < next => shown.push('\n'),
                _ => {}
            }
        }
        shown.trim_end().to_owned()
    }
}
