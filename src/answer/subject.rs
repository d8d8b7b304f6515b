//! The code of a case, in the form in which answers edit it and checks examine it.
//!
//! A [`Subject`] divides the code into units. A [`Unit`] is a `[[code]]` entry, widened to its whole function if the
//! prompt shows only a part of one. A [`Version`] is a text for each unit, plus any replacements outside them. The bug,
//! the real fix and each answer are all versions, so one piece of code can compile, test or compare any of them.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::OnceLock;

use crate::suite::cases::case::{Case, Files};
use crate::syntax::imports::{self, Import};
use crate::syntax::outline::{self, Item, ItemKind};
use crate::syntax::tree::Tree;
use crate::syntax::{Language, inline_tests, lexer};

/// A `[[code]]` entry, widened to its whole function if it is a window into one.
#[derive(Debug)]
pub struct Unit {
    pub path: String,
    pub language: Language,
    /// In its file, counted from 0.
    pub lines: Range<usize>,
    pub before: String,
    pub after: String,
    /// What `before` defines, with lines counted from its start.
    pub items: Vec<Item>,
}

impl Unit {
    pub fn is_function(&self) -> bool {
        ends_with_function(self.language, &self.before, &self.items)
    }
}

fn items_of(language: Language, text: &str) -> Vec<Item> {
    outline::items(&Tree::of_fragment(language, text))
}

fn ends_with_function(language: Language, text: &str, items: &[Item]) -> bool {
    let last_line = lexer::tokens(language, text).last().map_or(0, |token| token.line);
    items.iter().any(|item| item.kind == ItemKind::Function && !item.in_function && item.lines.end > last_line)
}

/// New text for some lines of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Replacement {
    pub path: String,
    pub lines: Range<usize>,
    pub text: String,
}

/// One state of the code: the real fix's, or an answer's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Version {
    /// The text of each unit.
    pub units: Vec<String>,
    /// Changes to the files outside every unit.
    pub elsewhere: Vec<Replacement>,
}

pub struct Subject<'a> {
    pub case: &'a Case,
    pub units: Vec<Unit>,
    /// What the real fix changes outside the units, and apart from that its changes to Rust's inline tests.
    other_changes: Vec<Replacement>,
    test_changes: Vec<Replacement>,
    outlines: BTreeMap<&'a str, OnceLock<Vec<Item>>>,
    imports: BTreeMap<&'a str, OnceLock<Vec<Import>>>,
    vocabulary: OnceLock<HashSet<&'a str>>,
}

impl<'a> Subject<'a> {
    pub fn new(case: &'a Case) -> Self {
        let mut subject = Self {
            case,
            units: Vec::new(),
            other_changes: Vec::new(),
            test_changes: Vec::new(),
            outlines: case.tree.keys().map(|path| (path.as_str(), OnceLock::new())).collect(),
            imports: case.tree.keys().map(|path| (path.as_str(), OnceLock::new())).collect(),
            vocabulary: OnceLock::new(),
        };
        let fixes: Vec<Replacement> = (case.code.iter().zip(&case.spans))
            .map(|(code, span)| Replacement { path: code.path.clone(), lines: span.clone(), text: code.after.clone() })
            .collect();
        let mut others: Vec<Replacement> = (case.other_change.iter().zip(&case.other_spans))
            .map(|(it, span)| Replacement { path: it.path.clone(), lines: span.clone(), text: it.after.clone() })
            .collect();
        for (code, span) in case.code.iter().zip(&case.spans) {
            let language = case.language_of(&code.path);
            let lines = subject.widened(&code.path, language, span, &code.before);
            if subject.units.iter().any(|unit| unit.path == code.path && contains(&unit.lines, span)) {
                continue;
            }
            subject.units.retain(|unit| unit.path != code.path || !contains(&lines, &unit.lines));
            let file = &case.tree[&code.path];
            let own = fixes.iter().filter(|fix| fix.path == code.path && contains(&lines, &fix.lines));
            let own = own.chain(others.iter().filter(|it| it.path == code.path && overlaps(&lines, &it.lines)));
            let (before, after) = (splice(file, lines.clone(), []), splice(file, lines.clone(), own));
            let items = items_of(language, &before);
            subject.units.push(Unit { path: code.path.clone(), language, lines, before, after, items });
        }
        others.retain(|it| !subject.units.iter().any(|unit| unit.path == it.path && overlaps(&unit.lines, &it.lines)));
        (subject.test_changes, subject.other_changes) =
            others.into_iter().partition(|it| subject.is_in_inline_tests(it));
        subject
    }

    pub fn is_in_inline_tests(&self, hunk: &Replacement) -> bool {
        let has_it = |module: &Range<usize>| overlaps(module, &hunk.lines);
        self.case.language_of(&hunk.path).tests.are_inline
            && (hunk.text.trim_start().starts_with("#[cfg(test)]")
                || inline_tests::lines(self.file(&hunk.path)).iter().any(has_it))
    }

    /// As it was before the fix. Empty if the case has no such file.
    pub fn file(&self, path: &str) -> &'a str {
        self.case.tree.get(path).map_or("", String::as_str)
    }

    pub fn imports(&self, path: &str) -> &[Import] {
        let find = || imports::find(self.case.language_of(path), self.file(path));
        self.imports.get(path).map_or(&[], |imports| imports.get_or_init(find))
    }

    fn widened(&self, path: &str, language: Language, span: &Range<usize>, before: &str) -> Range<usize> {
        let is_function = |item: &&Item| item.kind == ItemKind::Function && !item.in_function;
        if !language.has_parser()
            || !language.syntax.indentation_makes_blocks
                && ends_with_function(language, before, &items_of(language, before))
        {
            return span.clone();
        }
        let cuts_an_entry = |item: &Item| {
            let others = self.case.other_change.iter().map(|it| &it.path).zip(&self.case.other_spans);
            let mut spans = self.case.code.iter().map(|code| &code.path).zip(&self.case.spans).chain(others);
            spans.any(|(own, other)| own == path && overlaps(&item.lines, other) && !item.covers(other))
        };
        let around = self
            .outline(path)
            .iter()
            .filter(is_function)
            .find(|item| item.covers(span) && !cuts_an_entry(item) && !span.is_empty());
        around.map_or(span.clone(), |item| item.lines.clone())
    }

    pub fn outline(&self, path: &str) -> &[Item] {
        let parse = || outline::of_file(self.case.language_of(path), &self.case.tree[path]);
        self.outlines.get(path).map_or(&[], |items| items.get_or_init(parse))
    }

    /// Every name in the case's files, context and real fix.
    pub fn vocabulary(&self) -> &HashSet<&'a str> {
        self.vocabulary.get_or_init(|| {
            let case = self.case;
            let texts = (case.tree.iter())
                .chain(case.context.iter().map(|context| (&context.path, &context.text)))
                .chain(case.fixed_texts())
                .map(|(path, text)| (case.language_of(path), text))
                .chain(case.template.iter().map(|template| (case.language(), template)));
            texts.flat_map(|(language, text)| lexer::words(language, text)).collect()
        })
    }

    pub fn can_be_simulated(&self) -> bool {
        !self.units.is_empty() && self.units.iter().all(|unit| unit.language == Language::C)
    }

    pub fn unchanged(&self) -> Version {
        Version { units: self.units.iter().map(|unit| unit.before.clone()).collect(), elsewhere: Vec::new() }
    }

    /// Without its changes to inline tests, which no answer is asked to make.
    pub fn fixed(&self) -> Version {
        let units = self.units.iter().map(|unit| unit.after.clone()).collect();
        Version { units, elsewhere: self.other_changes.clone() }
    }

    /// All of the real fix.
    pub fn committed(&self) -> Version {
        Version { elsewhere: [&self.other_changes[..], &self.test_changes].concat(), ..self.fixed() }
    }

    /// The files that the real fix or this version changes, as this version has them.
    pub fn files(&self, version: &Version) -> Files {
        let in_units = (self.units.iter().zip(&version.units)).map(|(unit, text)| Replacement {
            path: unit.path.clone(),
            lines: unit.lines.clone(),
            text: text.clone(),
        });
        let all: Vec<Replacement> = version.elsewhere.iter().cloned().chain(in_units).collect();
        let of_the_fix = self.other_changes.iter().filter(|hunk| self.case.tree.contains_key(&hunk.path));
        let mut files = Files::new();
        for Replacement { path, .. } in all.iter().chain(of_the_fix).filter(|hunk| !hunk.path.is_empty()) {
            files.entry(path.clone()).or_insert_with(|| {
                let (old, own) = (self.file(path), all.iter().filter(|replacement| replacement.path == *path));
                splice(old, 0..usize::MAX, own) + if old.is_empty() || old.ends_with('\n') { "\n" } else { "" }
            });
        }
        files
    }

    /// For a snippet: what the version adds, and then its units.
    pub fn as_one_text(&self, version: &Version) -> String {
        let added = version.elsewhere.iter().filter(|hunk| hunk.lines.is_empty()).map(|hunk| hunk.text.trim_end());
        added.chain(version.units.iter().map(String::as_str)).collect::<Vec<_>>().join("\n\n")
    }

    /// Each unit and each change outside them: its path and first line, and its text before and after.
    pub fn changes<'v>(&'v self, version: &'v Version) -> impl Iterator<Item = (String, String, &'v str)> {
        let place = |path: &str, lines: &Range<usize>| match path {
            "" => "the context".to_owned(),
            _ => format!("{path}:{}", lines.start + 1),
        };
        let in_unit = move |(unit, text): (&Unit, &'v String)| {
            (place(&unit.path, &unit.lines), unit.before.clone(), text.as_str())
        };
        let outside = move |hunk: &'v Replacement| {
            (
                place(&hunk.path, &hunk.lines),
                splice(self.file(&hunk.path), hunk.lines.clone(), []),
                hunk.text.trim_matches('\n'),
            )
        };
        let others = version.elsewhere.iter().map(outside).filter(|(_, old, new)| old.trim() != new.trim());
        self.units.iter().zip(&version.units).map(in_unit).chain(others)
    }
}

pub fn contains(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

pub fn overlaps(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// Some lines of a file, with replacements made in them.
pub fn splice<'r>(file: &str, lines: Range<usize>, replacements: impl IntoIterator<Item = &'r Replacement>) -> String {
    let old: Vec<&str> = file.lines().take(lines.end).collect();
    let mut replacements: Vec<_> = replacements.into_iter().collect();
    replacements.sort_by_key(|replacement| (replacement.lines.start, replacement.lines.end));
    let mut new: Vec<&str> = Vec::new();
    let mut next = lines.start;
    for replacement in replacements {
        new.extend(old.get(next..replacement.lines.start.min(old.len())).unwrap_or_default());
        new.extend(replacement.text.lines());
        next = next.max(replacement.lines.end);
    }
    new.extend(old.get(next..).unwrap_or_default());
    new.join("\n")
}
