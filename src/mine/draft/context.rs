//! Chooses the declarations that one needs in order to see the bug or write the fix.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use super::header::Header;
use crate::mine::patch::Patch;
use crate::suite::spec::{Code, Context};
use crate::syntax::outline::{self, Item, ItemKind, bare_name};
use crate::syntax::{Language, lexer};

const MOST_LINES: usize = 90;
/// A longer function is shown by its signature, and a longer type by the members around the wanted one.
const LONGEST_SHOWN: usize = 22;
const MOST_FILES_PARSED: usize = 10;

struct Source<'a> {
    path: &'a str,
    text: &'a str,
    lines: Vec<&'a str>,
    header: Option<&'a Header>,
    items: Option<Vec<Item>>,
    shown: BTreeSet<usize>,
}

pub fn gather(patch: &Patch, code: &[Code], headers: &BTreeMap<String, Arc<Header>>) -> Vec<Context> {
    let touched = patch.files.iter().map(|file| (&file.path, &file.old, None));
    let others = headers.iter().filter(|(path, _)| patch.files.iter().all(|file| file.path != **path));
    let mut sources: Vec<Source> = touched
        .chain(others.map(|(path, header)| (path, &header.text, Some(&**header))))
        .map(|(path, text, header)| Source {
            path,
            text,
            lines: text.lines().collect(),
            header,
            items: None,
            shown: BTreeSet::new(),
        })
        .collect();
    for (name, is_telling) in wanted_names(patch, code) {
        if sources.iter().map(|source| source.shown.len()).sum::<usize>() >= MOST_LINES && !is_telling {
            break;
        }
        let mut parsed = sources.iter().filter(|source| source.items.is_some()).count();
        for source in sources.iter_mut().filter(|source| may_declare(source.text, &name)) {
            parsed += usize::from(source.items.is_none());
            if (source.items.is_some() || parsed <= MOST_FILES_PARSED) && source.show(&name, is_telling, code) {
                break;
            }
        }
    }
    sources.iter().filter(|source| !source.shown.is_empty()).map(Source::excerpt).collect()
}

/// By priority. A name that only the fix uses is telling, and must be hidden among its neighbours.
fn wanted_names(patch: &Patch, code: &[Code]) -> Vec<(String, bool)> {
    let shown: Vec<&str> =
        code.iter().flat_map(|code| lexer::words(Language::from_path(&code.path), &code.before)).collect();
    let is_name =
        |token: &&str| token.len() > 2 && token.starts_with(|first: char| first.is_alphabetic() || first == '_');
    let added = || patch.added().flatten().map(String::as_str).filter(is_name);
    let near = added().chain(patch.removed().flatten().map(String::as_str)).filter(is_name);
    let mut seen = BTreeSet::new();
    (added().filter(|name| !shown.contains(name)).take(6).map(|name| (name, true)))
        .chain(near.chain(shown.iter().copied().filter(is_name).take(40)).map(|name| (name, false)))
        .filter(|(name, _)| seen.insert(*name))
        .map(|(name, is_telling)| (name.to_owned(), is_telling))
        .collect()
}

/// Spares the parser the files that only use the name.
fn may_declare(text: &str, name: &str) -> bool {
    // `contains` is many times faster than the search for every place.
    text.contains(name)
        && text.match_indices(name).any(|(at, _)| {
            let (before, after) = (&text[..at], &text[at + name.len()..]);
            let line = before[before.rfind('\n').map_or(0, |start| start + 1)..].trim();
            let is_whole = !before.ends_with(lexer::is_word_letter) && !after.starts_with(lexer::is_word_letter);
            is_whole && !line.starts_with(['*', '/']) && !line.contains(['(', '=', '"', '.']) && !line.contains("/*")
        })
}

impl Source<'_> {
    fn show(&mut self, name: &str, is_telling: bool, code: &[Code]) -> bool {
        let language = Language::from_path(self.path);
        let is_in_prompt = |item: &Item| {
            let mut own = code
                .iter()
                .filter(|code| code.path == self.path)
                .map(|code| (code.line.unwrap_or(1) - 1, code.before.lines().count()));
            own.any(|(start, length)| item.lines.start < start + length && start < item.lines.end)
        };
        let mut items = self.items.take().unwrap_or_else(|| match self.header {
            Some(header) => header.outline(language).to_vec(),
            None => outline::of_file(language, self.text),
        });
        items.retain(|item| {
            !item.in_function && matches!(item.kind, ItemKind::Function | ItemKind::Declaration) && !is_in_prompt(item)
        });
        let declaring = items.iter().position(|item| item.names.iter().any(|own| bare_name(own) == name));
        let member_line = |item: &Item| {
            let declares = |line: &usize| {
                let tokens: Vec<&str> = lexer::tokens(language, self.lines[*line]).map(|token| token.text).collect();
                tokens.windows(2).any(|pair| pair[0] == name && matches!(pair[1], ";" | ":" | "[" | "," | "=" | ")"))
                    || tokens == [name]
            };
            item.lines
                .clone()
                .filter(|line| self.lines.get(*line).is_some_and(|text| text.contains(name)))
                .find(declares)
        };
        let has_members = |item: &Item| {
            item.kind == ItemKind::Declaration
                && self.lines[item.lines.clone()].iter().take(3).any(|line| line.contains('{') && !line.contains('='))
        };
        let found = declaring
            .or_else(|| items.iter().position(|item| is_telling && has_members(item) && member_line(item).is_some()));
        if let Some(at) = found {
            let mut ranges = self.outline_of(&items[at], member_line(&items[at]), !is_telling);
            // The neighbours lie more on one side or the other, by a rule that the prompt does not show.
            let first = at.saturating_sub(name.len() % 4);
            let neighbours = items
                .iter()
                .skip(first)
                .take(if is_telling && ranges.iter().map(Range::len).sum::<usize>() < 6 { 4 } else { 0 });
            ranges.extend(neighbours.flat_map(|item| self.outline_of(item, None, false)));
            self.shown.extend(ranges.into_iter().flatten());
        }
        self.items = Some(items);
        found.is_some()
    }

    fn outline_of(&self, item: &Item, wanted_line: Option<usize>, with_body: bool) -> Vec<Range<usize>> {
        let Range { start, end } = item.lines;
        if item.lines.len() <= LONGEST_SHOWN && (with_body || item.kind != ItemKind::Function) {
            return vec![item.lines.clone()];
        }
        let opening = (start..end)
            .find(|line| self.lines[*line].contains('{') || self.lines[*line].trim_end().ends_with(':'))
            .unwrap_or(start);
        let head = start..opening.min(start + 8) + 1;
        let mut ranges = vec![head];
        if let Some(line) = wanted_line.filter(|_| item.kind != ItemKind::Function) {
            ranges.push(line.saturating_sub(2 + line % 5).max(start)..(line + 7 - line % 5).min(end));
        }
        if self.lines[end - 1].trim_start().starts_with('}') {
            ranges.push(end - 1..end);
        }
        ranges
    }

    fn excerpt(&self) -> Context {
        let owners: BTreeMap<usize, usize> =
            self.items.iter().flatten().map(|item| (item.lines.start, item.lines.end)).collect();
        let is_inside_item = |line: usize| owners.range(..line).next_back().is_some_and(|(_, end)| line < *end);
        let mut lines: Vec<String> = Vec::new();
        for line in &self.shown {
            if !lines.is_empty() && !self.shown.contains(&(line - 1)) && !is_inside_item(*line) {
                lines.push(String::new());
            }
            lines.push(self.lines[*line].to_owned());
            if !self.shown.contains(&(line + 1)) && is_inside_item(line + 1) {
                let next = self.lines[line + 1..].iter().find(|next| !next.trim().is_empty() && !next.starts_with('#'));
                lines.push(format!("{}...", next.map_or("", |next| lexer::indent_of(next))));
            }
        }
        Context { path: self.path.to_owned(), text: lines.join("\n") }
    }
}
