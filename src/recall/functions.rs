//! The functions of a file, each described so that no other fits.

use std::collections::HashSet;

use super::sources::SourceText;
use crate::syntax::lexer::{self, Token};
use crate::syntax::outline::{self, ItemKind, bare_name};
use crate::syntax::tree::Tree;

pub struct Function<'a> {
    file: &'a str,
    pub name: String,
    owner: Option<String>,
    /// Of its signature in the joined text, counted from 0.
    pub line: usize,
    /// In lines that are not blank.
    pub length: usize,
    /// An `#if` branch that the parser passed over may define it too.
    may_have_a_twin: bool,
}

/// `offset` is the number of lines before the file in the joined text.
pub fn of(source: &SourceText, offset: usize) -> Vec<Function<'_>> {
    let (tree, lines) = (Tree::of_file(source.language, &source.text), source.text.lines().collect::<Vec<_>>());
    let unparsed: HashSet<&str> =
        tree.hidden.iter().flat_map(|(_, text)| lexer::words(source.language, text)).collect();
    let function = |item: outline::Item| {
        let name = item.name().split_whitespace().collect::<Vec<_>>().join(" ");
        let own = lines.get(item.lines.start..item.lines.end.min(lines.len()))?;
        let is_decorator = |line: &&str| line.trim_start().starts_with('@');
        let declares =
            |pair: &[Token]| pair[0].text == bare_name(&name) && ["(", "<", "[", "="].contains(&pair[1].text);
        let names_it = |line: &&str| lexer::tokens(source.language, line).collect::<Vec<_>>().windows(2).any(declares);
        let start = if own.first().is_some_and(is_decorator) { own.iter().position(names_it).unwrap_or(0) } else { 0 };
        Some(Function {
            file: &source.path,
            may_have_a_twin: unparsed.contains(bare_name(&name)),
            owner: item.owner,
            line: offset + item.lines.start + start,
            length: own[start..].iter().filter(|line| !line.trim().is_empty()).count(),
            name,
        })
    };
    let mut all: Vec<_> =
        outline::items(&tree).into_iter().filter(|item| item.kind == ItemKind::Function).filter_map(function).collect();
    all.dedup_by_key(|function| function.line);
    all
}

impl Function<'_> {
    pub fn symbol(&self) -> String {
        self.owner.as_ref().map_or_else(|| self.name.clone(), |owner| format!("{owner}.{}", self.name))
    }

    pub fn description(&self, all: &[Self], lines: &[&str], has_several_files: bool) -> String {
        let mut words = format!("the function `{}`", self.name);
        words.extend(self.owner.as_ref().map(|owner| format!(" in `{owner}`")));
        words.extend(has_several_files.then(|| format!(" of {}", self.file)));
        let fits_too = |other: &&Self| {
            other.line != self.line
                && other.file == self.file
                && (other.name == self.name || bare_name(&other.name) == self.name)
                && self.owner.as_ref().is_none_or(|owner| other.owner.as_ref() == Some(owner))
        };
        if !self.may_have_a_twin && !all.iter().any(|other| fits_too(&other)) {
            return words;
        }
        let signature = lines[self.line].trim();
        let alike: Vec<usize> = (0..lines.len()).filter(|at| lines[*at].trim() == signature).collect();
        if alike.len() == 1 {
            return format!("{words} whose first line is `{signature}`");
        }
        // A first line may be only a return type, which many functions share.
        let mut namesakes: Vec<usize> = all.iter().filter(fits_too).map(|other| other.line).collect();
        namesakes.extend(
            alike.into_iter().filter(|at| *at == self.line || self.may_have_a_twin && signature.contains(&self.name)),
        );
        namesakes.sort_unstable();
        namesakes.dedup();
        match namesakes.iter().position(|line| *line == self.line) {
            Some(place) if namesakes.len() > 1 => {
                format!("{words} (definition number {} of the {} there, from the top)", place + 1, namesakes.len())
            }
            _ => format!("{words} (its first definition)"),
        }
    }
}
