//! The imports and includes of a text. They are found by their tokens, so that a fragment need not parse.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use super::Language;
use super::lexer::{self, Token, TokenKind};

#[derive(Clone, Debug)]
pub struct Import {
    /// Counted from 0.
    pub lines: Range<usize>,
    /// A statement that can stand by itself, without indentation.
    pub text: String,
    /// What code may call by name once it is there. An include has none.
    pub names: Vec<String>,
    pub is_indented: bool,
}

/// Far quicker than parsing.
pub fn may_have_any(text: &str) -> bool {
    static TELLTALES: LazyLock<BTreeSet<&str>> =
        LazyLock::new(|| Language::ALL.iter().flat_map(|language| language.imports.telltales).copied().collect());
    TELLTALES.iter().any(|word| text.contains(word))
}

/// Each import of a Go group counts by itself.
pub fn find(language: Language, text: &str) -> Vec<Import> {
    if !may_have_any(text) {
        return Vec::new();
    }
    let (tokens, lines): (Vec<Token>, Vec<&str>) = (lexer::tokens(language, text).collect(), text.lines().collect());
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(first) = tokens.get(at) {
        let on_line = tokens[at..].iter().take_while(|token| token.line == first.line).count();
        let statement = statement_at(language, &tokens[at..], &lines).filter(|it| is_import(language, it));
        at += statement.map_or(on_line, <[Token]>::len);
        let Some(statement @ [.., last]) = statement else { continue };
        let is_indented = lines.get(first.line).is_some_and(|line| !lexer::indent_of(line).is_empty());
        if language.imports.come_in_groups {
            let specs = statement.chunk_by(|a, b| a.line == b.line).filter_map(|line| go_import(line, is_indented));
            found.extend(specs);
        } else {
            let text = text[first.offset..last.offset + last.text.len()].to_owned();
            found.push(Import {
                lines: first.line..last.line + 1,
                text,
                names: names(language, statement),
                is_indented,
            });
        }
    }
    found
}

/// The tokens up to the end of the first line on which no bracket is open, and that no backslash continues.
fn statement_at<'a, 't>(language: Language, tokens: &'a [Token<'t>], lines: &[&str]) -> Option<&'a [Token<'t>]> {
    const LONGEST: usize = 2000;
    language.imports.keywords.contains(&tokens[0].text).then_some(())?;
    let mut depth = 0;
    let ends = |(at, token): (usize, &Token)| {
        depth += lexer::bracket_step(token.text);
        let continues = lines.get(token.line).is_some_and(|line| line.ends_with('\\'));
        depth <= 0 && !continues && tokens.get(at + 1).is_none_or(|next| next.line > token.line)
    };
    Some(&tokens[..=tokens.iter().enumerate().take(LONGEST).position(ends)?])
}

fn is_import(language: Language, statement: &[Token]) -> bool {
    let words: Vec<&str> = statement.iter().map(|token| token.text).collect();
    (language.imports.is_import)(&words)
}

fn names(language: Language, statement: &[Token]) -> Vec<String> {
    let is_bound = |at: &usize| {
        let next = statement.get(at + 1).map_or(";", |next| next.text);
        statement[*at].kind == TokenKind::Word && matches!(next, "," | "}" | ")" | ";" | "from" | "=")
    };
    let name = |at: usize| {
        // Python's `import a.b` binds `a`, and Rust's `use a::{self}` does too.
        let is_inner = |at: &usize| match language.imports.dotted_path_binds_its_start {
            true => statement[at - 1].text == ".",
            false => statement[*at].text == "self" || statement[*at].text == "::",
        };
        let outer =
            std::iter::successors(Some(at), |at| at.checked_sub(2).filter(|_| is_inner(at))).last().unwrap_or(at);
        let is_self = statement[at].text == "self" && at >= 3;
        statement[if is_self { at - 3 } else { outer }].text.to_owned()
    };
    if language.is_c_family() { Vec::new() } else { (1..statement.len()).filter(is_bound).map(name).collect() }
}

fn go_import(line: &[Token], is_indented: bool) -> Option<Import> {
    let at = line.iter().position(|token| token.kind == TokenKind::Quoted)?;
    let alias = line[..at].last().map(|token| token.text).filter(|alias| !matches!(*alias, "import" | "("));
    let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let package = line[at].text.trim_matches('"').rsplit(['/', '.', '-']).find(|part| !is_version(part))?;
    Some(Import {
        lines: line[at].line..line[at].line + 1,
        text: format!("import {}{}", alias.map(|alias| format!("{alias} ")).unwrap_or_default(), line[at].text),
        names: Some(alias.unwrap_or(package))
            .filter(|name| !matches!(*name, "_" | "."))
            .map(Into::into)
            .into_iter()
            .collect(),
        is_indented,
    })
}

impl Import {
    /// Without some names of its list. A second binding of a name is an error in Rust and JavaScript.
    pub fn without(&self, language: Language, is_dropped: impl Fn(&str) -> bool) -> String {
        let Some((start, rest)) = self.text.split_once('{') else { return self.text.clone() };
        let Some((list, end)) = rest.rsplit_once('}').filter(|(list, _)| !list.contains('{')) else {
            return self.text.clone();
        };
        let stays = |entry: &&str| lexer::words(language, entry).last().is_none_or(|name| !is_dropped(name));
        format!("{start}{{{}}}{end}", list.split(',').filter(stays).collect::<Vec<_>>().join(","))
    }
}
