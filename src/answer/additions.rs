//! The helpers, constants and types that a version adds to the code: where an answer's go, and how they are compared.

use std::collections::HashSet;
use std::ops::Range;

use super::subject::{Replacement, Subject, Version, contains, splice};
use crate::syntax::languages::Methods;
use crate::syntax::layout::{as_neighbour, is_method, start_of_preamble};
use crate::syntax::outline::{self, Item, ItemKind, bare_name};
use crate::syntax::tree::Tree;
use crate::syntax::{Language, imports, lexer};

/// Something that the answer defines and the case's files lack.
pub struct Definition {
    pub language: Language,
    pub item: Item,
    pub text: String,
}

/// Changed code that may use a definition.
struct Site<'a> {
    path: &'a str,
    /// The first line of the function or declaration that holds it.
    line: usize,
    text: &'a str,
}

/// Puts each definition before the first changed code that needs it. One that nothing needs is an example.
pub fn place(subject: &Subject, definitions: &[Definition], version: &Version) -> Vec<Replacement> {
    let mut placed: Vec<(usize, Replacement)> = Vec::new();
    for site in if definitions.is_empty() { Vec::new() } else { sites(subject, version) } {
        let language = subject.case.language_of(site.path);
        let mut code = site.text.to_owned();
        loop {
            let used: HashSet<&str> = code.split(|letter| !lexer::is_word_letter(letter)).collect();
            let is_wanted = |(index, definition): &(usize, &Definition)| {
                // The files of a Go package share their names, and a C function has one definition.
                let is_shared = language.imports.package_is_the_folder
                    || language.is_c_family()
                        && definition.item.kind == ItemKind::Function
                        && !definition.text.contains("static");
                definition.language == language
                    && !placed.iter().any(|(own, hunk)| own == index && (hunk.path == site.path || is_shared))
                    && (definition.item.names.iter().any(|name| used.contains(bare_name(name)))
                        || is_called_from_outside(subject, definition, &site))
            };
            let Some((index, definition)) = definitions.iter().enumerate().find(is_wanted) else { break };
            let all_code = definitions.iter().filter(|it| it.text != definition.text).map(|it| it.text.as_str());
            let is_member = is_member(definition, all_code.chain([site.text]));
            placed.push((index, before(subject, &site, definition, is_member)));
            code.extend(["\n", &definition.text]);
        }
    }
    // In C, a helper that follows its caller in the answer must still precede it in the file.
    let needs = |(index, _): &(usize, Replacement), (other, _): &(usize, Replacement)| {
        let (own, other) = (&definitions[*index], &definitions[*other]);
        own.text != other.text
            && lexer::words(own.language, &own.text).any(|word| other.item.names.iter().any(|it| it == word))
    };
    placed.sort_by_key(|(index, _)| *index);
    let mut ordered = Vec::new();
    while !placed.is_empty() {
        let next = placed.iter().position(|own| !placed.iter().any(|other| needs(own, other)));
        ordered.push(placed.remove(next.unwrap_or(0)).1);
    }
    ordered
}

fn sites<'a>(subject: &'a Subject, version: &'a Version) -> Vec<Site<'a>> {
    let units = subject.units.iter().zip(&version.units).map(|(unit, text)| (&unit.path, &unit.lines, text));
    let hunks = version.elsewhere.iter().map(|hunk| (&hunk.path, &hunk.lines, &hunk.text));
    let site = |(path, lines, text): (&'a String, &Range<usize>, &'a String)| {
        let holds_it = |item: &&Item| {
            item.kind != ItemKind::Container && item.lines.start < lines.start && lines.start < item.lines.end
        };
        let line = subject.outline(path).iter().find(holds_it).map_or(lines.start, |item| item.lines.start);
        Site { path, line, text }
    };
    let mut sites: Vec<Site> = units.chain(hunks).filter(|(path, ..)| !path.is_empty()).map(site).collect();
    sites.sort_by_key(|site| site.line);
    sites
}

/// A method such as `__len__`, or a Rust trait's implementation, works although the changed code does not name it.
fn is_called_from_outside(subject: &Subject, definition: &Definition, site: &Site) -> bool {
    let head = definition.text.lines().find(|line| line.contains(definition.item.name())).unwrap_or_default();
    let class = containers(subject, site).next_back();
    match (definition.language.syntax.methods, &definition.item.owner) {
        (Methods::WithReceivers, _) => head.starts_with("func ("),
        (Methods::InImplBlocks, None) => head.starts_with("impl"),
        _ if definition.item.kind != ItemKind::Function => false,
        (_, Some(owner)) => class.is_some_and(|class| class.name() == owner),
        (_, None) => class.is_some() && (head.contains("(self") || is_method(definition.language, &definition.text)),
    }
}

/// Whether it belongs in the class or `impl`, and not before it.
fn is_member<'a>(definition: &Definition, code: impl Iterator<Item = &'a str>) -> bool {
    let name = definition.item.name();
    let mut qualified = Vec::new();
    for text in code {
        let tokens: Vec<&str> =
            [""].into_iter().chain(lexer::tokens(definition.language, text).map(|it| it.text)).collect();
        qualified
            .extend(tokens.windows(2).filter(|pair| pair[1] == name).map(|pair| matches!(pair[0], "." | "::" | "#")));
    }
    let is_in_reach_anyway = definition.language.semantics.has_implicit_this;
    let is_type = definition.item.kind == ItemKind::Container;
    is_in_reach_anyway || name.starts_with('#') || !is_type && !qualified.contains(&false)
}

/// The classes and `impl`s around a site, the outermost first.
fn containers<'a>(subject: &'a Subject, site: &'a Site) -> impl DoubleEndedIterator<Item = &'a Item> {
    let is_module = |item: &Item| {
        let head = subject.file(site.path).lines().nth(item.lines.start).unwrap_or_default();
        head.split_whitespace().any(|word| matches!(word, "mod" | "namespace"))
    };
    subject.outline(site.path).iter().filter(move |item| {
        item.kind == ItemKind::Container
            && item.lines.start < site.line
            && site.line < item.lines.end
            && !is_module(item)
    })
}

fn before(subject: &Subject, site: &Site, definition: &Definition, is_member: bool) -> Replacement {
    let (language, lines) = (definition.language, subject.file(site.path).lines().collect::<Vec<_>>());
    let is_in_a_class = language.syntax.methods != Methods::WithoutKeyword
        || is_method(language, &lines[site.line.min(lines.len())..].join("\n"));
    let class = containers(subject, site).next().filter(|_| !is_member && is_in_a_class);
    let line = class.map_or(site.line, |class| class.lines.start).min(lines.len());
    let neighbour = lines[line..].iter().take(40).copied().collect::<Vec<_>>().join("\n");
    let text = as_neighbour(language, &definition.text, &neighbour) + "\n\n";
    let line = start_of_preamble(language, &lines, line);
    let cut = subject.units.iter().find(|it| it.path == site.path && it.lines.start < line && line < it.lines.end);
    let line = cut.map_or(line, |unit| unit.lines.start);
    Replacement { path: site.path.to_owned(), lines: line..line, text }
}

/// Whether a hunk only adds whole functions, declarations or imports between those that are there.
pub fn is_addition(subject: &Subject, hunk: &Replacement) -> bool {
    let language = subject.case.language_of(&hunk.path);
    let is_cut = |item: &Item| {
        item.kind != ItemKind::Container && item.lines.start < hunk.lines.start && hunk.lines.start < item.lines.end
    };
    if !hunk.lines.is_empty() || subject.outline(&hunk.path).iter().any(is_cut) {
        return false;
    }
    // In Python, lines that follow a function may be its new end.
    let indent = hunk.text.lines().find(|line| !line.trim().is_empty()).map_or(0, |line| lexer::indent_of(line).len());
    let indent_at = |line| subject.file(&hunk.path).lines().nth(line).map_or(0, |line| lexer::indent_of(line).len());
    let above =
        subject.outline(&hunk.path).iter().rfind(|item| !item.in_function && item.lines.end <= hunk.lines.start);
    let extends = above.is_some_and(|item| item.kind == ItemKind::Function && indent > indent_at(item.lines.start));
    let tree = Tree::of_fragment(language, &hunk.text);
    let last = outline::items(&tree).into_iter().rfind(|item| item.owner.is_none());
    !(extends && language.syntax.indentation_makes_blocks)
        && tree.errors.is_empty()
        && last.is_some_and(|it| it.kind != ItemKind::Other)
}

/// A version in the form in which it is compared with another: each addition stands before the first unit that uses it,
/// wherever it was put, and `elsewhere` has only the other changes to what the code does.
pub fn gathered(subject: &Subject, version: &Version) -> Version {
    let matters = |hunk: &&Replacement| !is_idle(subject, hunk, version);
    let (mut waiting, elsewhere): (Vec<Replacement>, Vec<_>) =
        version.elsewhere.iter().filter(matters).cloned().partition(|hunk| is_addition(subject, hunk));
    let mut units = version.units.clone();
    for (unit, text) in subject.units.iter().zip(&mut units) {
        let defined = |hunk: &Replacement| {
            let items = outline::items(&Tree::of_fragment(unit.language, &hunk.text));
            items.into_iter().filter(|item| !item.in_function).flat_map(|item| item.names)
        };
        let is_used = |hunk: &Replacement, text: &str| {
            defined(hunk).any(|name| lexer::words(unit.language, text).any(|word| word == bare_name(&name)))
        };
        while let Some(at) = waiting.iter().rposition(|hunk| is_used(hunk, text)) {
            *text =
                format!("{}\n\n{text}", as_neighbour(unit.language, waiting.remove(at).text.trim_matches('\n'), text));
        }
    }
    Version { units, elsewhere: [elsewhere, waiting].concat() }
}

/// It changes only comments, layout or imports, or deletes a function that nothing calls any more.
fn is_idle(subject: &Subject, hunk: &Replacement, version: &Version) -> bool {
    let (language, file) = (subject.case.language_of(&hunk.path), subject.file(&hunk.path));
    let old = splice(file, hunk.lines.clone(), []);
    let without_imports = |text: &str| {
        let found = imports::find(language, text);
        let kept = text.lines().enumerate().filter(|(at, _)| !found.iter().any(|import| import.lines.contains(at)));
        kept.map(|(_, line)| line).collect::<Vec<_>>().join("\n")
    };
    let is_in_an_import = |item: &Item| {
        item.kind == ItemKind::Import
            && item.lines.len() > 1
            && item.lines.start < hunk.lines.end
            && hunk.lines.start < item.lines.end
    };
    let is_dropped = |item: &Item| {
        let is_named = |text: &String| lexer::words(language, text).any(|word| word == bare_name(item.name()));
        item.kind == ItemKind::Function
            && hunk.text.trim().is_empty()
            && contains(&hunk.lines, &item.lines)
            && subject.units.iter().any(|unit| is_named(&unit.before))
            && !version.units.iter().any(is_named)
    };
    let has_same_code = || lexer::same_statements(language, file, &splice(file, 0..usize::MAX, [hunk]));
    let (old_rest, new_rest) = (without_imports(&old), without_imports(&hunk.text));
    (old_rest != old || new_rest != hunk.text.trim_end_matches('\n'))
        && lexer::same_code(language, &old_rest, &new_rest)
        || !hunk.path.is_empty() && has_same_code()
        || subject.outline(&hunk.path).iter().any(|item| is_in_an_import(item) || is_dropped(item))
}
