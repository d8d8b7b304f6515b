//! Brings an answer's imports and includes to the top of the files that need them.
//!
//! A prompt seldom shows a file's imports. So an answer may repeat one that is there, or use a module of the standard
//! library that is not, and whoever applied it by hand would put both right without a thought.

use std::collections::{BTreeSet, HashSet};

use super::subject::{Replacement, Subject, Version};
use crate::syntax::conditionals::{conditions_at, groups};
use crate::syntax::imports::{self, Import};
use crate::syntax::lexer::{self, TokenKind};
use crate::syntax::{Language, standard_names};

/// An import of the answer's, with the line of prose before its block.
pub struct Offered {
    pub import: Import,
    pub language: Language,
    pub lead: String,
}

/// A file, with the code that the answer changes or adds in it.
struct ChangedFile<'a> {
    path: &'a str,
    language: Language,
    old: &'a str,
    new_code: String,
    /// Those that it has, and those that the answer's own lines put in it.
    imports: Vec<Import>,
}

pub fn add(subject: &Subject, offered: &[Offered], version: &mut Version) {
    let mut files = changed_files(subject, version);
    let is_whole_fix = files.is_empty();
    let shown = subject.units.iter().filter(|_| is_whole_fix && !offered.is_empty());
    files.extend(shown.map(|unit| ChangedFile::new(subject, &unit.path, unit.before.clone())));
    let mut hunks = Vec::new();
    for Offered { import, language, lead } in offered {
        let mut kin: Vec<&mut ChangedFile> = files.iter_mut().filter(|file| file.language == *language).collect();
        let uses_it = |file: &ChangedFile| import.names.iter().any(|name| file.uses(name));
        if kin.iter().any(|file| uses_it(file)) {
            kin.retain(|file| uses_it(file));
        } else {
            // A Rust trait works without being named.
            let may_be_needed = is_whole_fix || import.names.is_empty() || language.imports.work_without_being_named;
            kin.sort_by_key(|file| !lead.contains(file.path));
            kin.truncate(may_be_needed.into());
        }
        hunks.extend(kin.into_iter().filter_map(|file| file.take(subject, import)));
    }
    let stored = |file: &&mut ChangedFile| subject.case.files.is_some() && !is_whole_fix && !file.old.is_empty();
    for file in files.iter_mut().filter(stored) {
        let lacking = file.lacking_standard_imports(subject);
        hunks.extend(lacking.iter().filter_map(|import| file.take(subject, import)));
        hunks.extend(file.unused_go_imports(subject, version));
    }
    version.elsewhere.splice(..0, hunks);
}

/// A name that an import brings in. An include's is its text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Binding {
    pub name: String,
    /// The other words of the statement, which say where it comes from.
    origin: BTreeSet<String>,
}

/// What a version imports and the code before it did not.
pub fn added(subject: &Subject, version: &Version) -> BTreeSet<Binding> {
    let names = |path: &str, text: &str| -> Vec<Binding> {
        let own = |Import { text, names, .. }: Import| {
            let words = text.split(|letter| !lexer::is_word_letter(letter)).map(String::from);
            let origin: BTreeSet<String> = words.filter(|word| !word.is_empty() && !names.contains(word)).collect();
            let names = if names.is_empty() { vec![text] } else { names };
            names.into_iter().map(move |name| Binding { name, origin: origin.clone() })
        };
        imports::find(subject.case.language_of(path), text).into_iter().flat_map(own).collect()
    };
    if version.elsewhere.is_empty() && !version.units.iter().any(|text| imports::may_have_any(text)) {
        return BTreeSet::new();
    }
    let mut all = BTreeSet::new();
    for (path, new) in subject.files(version).iter().filter(|(path, new)| subject.file(path) != *new) {
        let mut new = names(path, new);
        for old in names(path, subject.file(path)) {
            new.iter().position(|name| *name == old).map(|at| new.swap_remove(at));
        }
        all.extend(new);
    }
    all
}

fn changed_files<'a>(subject: &'a Subject, version: &Version) -> Vec<ChangedFile<'a>> {
    let texts = || {
        let units = subject.units.iter().zip(&version.units).filter(|(unit, text)| unit.before != **text);
        units
            .map(|(unit, text)| (&unit.path, text))
            .chain(version.elsewhere.iter().map(|hunk| (&hunk.path, &hunk.text)))
    };
    let changed = |path: &'a String| {
        let own: Vec<&str> = texts().filter(|(own, _)| *own == path).map(|(_, text)| text.as_str()).collect();
        (!own.is_empty()).then(|| ChangedFile::new(subject, path, own.join("\n")))
    };
    subject.case.tree.keys().filter_map(changed).collect()
}

impl<'a> ChangedFile<'a> {
    fn new(subject: &'a Subject, path: &'a str, new_code: String) -> Self {
        let language = subject.case.language_of(path);
        let is_general = |import: &Import| !import.is_indented || language.is_c_family();
        let mut imports = subject.imports(path).to_vec();
        imports.extend(imports::find(language, &new_code));
        imports.retain(is_general);
        Self { path, language, old: subject.file(path), new_code, imports }
    }

    fn uses(&self, name: &str) -> bool {
        // By its text, since a name may stand inside a template string.
        self.new_code.split(|letter| !lexer::is_word_letter(letter)).any(|word| word == name)
    }

    fn imports(&self, name: &str) -> bool {
        self.imports.iter().any(|import| import.names.iter().any(|own| own == name))
    }

    /// None if the file has it already.
    fn take(&mut self, subject: &Subject, import: &Import) -> Option<Replacement> {
        let defines = |name: &str| {
            self.old.contains(name)
                && subject.outline(self.path).iter().any(|item| item.owner.is_none() && item.name() == name)
        };
        let is_bound = |name: &str| self.imports(name) || defines(name);
        let is_submodule = self.language.imports.dotted_path_binds_its_start
            && import.text.starts_with("import")
            && import.text.contains('.');
        if self.imports.iter().any(|own| lexer::same_code(self.language, &own.text, &import.text))
            || subject.case.template.as_ref().is_some_and(|template| template.contains(&import.text))
            || !import.names.is_empty() && !is_submodule && import.names.iter().all(|name| is_bound(name))
        {
            return None;
        }
        let (text, line) = (import.without(self.language, is_bound), self.line_for(subject, import));
        self.imports.push(import.clone());
        Some(Replacement { path: self.path.to_owned(), lines: line..line, text })
    }

    fn line_for(&self, subject: &Subject, import: &Import) -> usize {
        let units = || subject.units.iter().filter(|unit| unit.path == self.path);
        let first_unit = units().map(|unit| unit.lines.start).min().unwrap_or(usize::MAX);
        let mut above: Vec<&Import> =
            subject.imports(self.path).iter().filter(|it| it.lines.end <= first_unit).collect();
        let line = if self.language.is_c_family() {
            let groups = groups(self.old);
            let depth = |import: &Import| conditions_at(&groups, import.lines.start).len();
            let least = above.iter().map(|import| depth(import)).min();
            above.retain(|import| Some(depth(import)) == least);
            // A project's first header may choose what the system's declare, and its last may redefine them.
            if import.text.ends_with('>') { above.first() } else { above.last() }.map(|import| import.lines.end)
        } else if self.language.imports.come_in_groups {
            lexer::tokens(self.language, self.old).next().filter(|it| it.text == "package").map(|it| it.line + 1)
        } else {
            above.retain(|own| !own.is_indented && !import.text.contains("__future__"));
            above.last().map(|import| import.lines.end)
        };
        let line = line.unwrap_or_else(|| self.first_line_of_code().min(first_unit));
        units().find(|unit| unit.lines.start < line && line < unit.lines.end).map_or(line, |unit| unit.lines.start)
    }

    /// Past what must come first: a licence, a docstring, `"use strict"`, a package clause or Rust's `#![…]`.
    fn first_line_of_code(&self) -> usize {
        let mut line = 0;
        for token in lexer::with_comments(self.language, self.old) {
            let is_of_the_next_item = ["///", "/**"].iter().any(|start| token.text.starts_with(start));
            let is_preamble = token.kind == TokenKind::Comment && !is_of_the_next_item
                || token.kind == TokenKind::Quoted
                || ["package ", "#!", "r\"\"\""].iter().any(|start| self.old[token.offset..].starts_with(start));
            if token.line >= line && !is_preamble {
                break;
            }
            line = token.line + token.text.matches('\n').count() + 1;
        }
        line
    }

    fn lacking_standard_imports(&self, subject: &Subject) -> Vec<Import> {
        let tokens: Vec<&str> = lexer::tokens(self.language, &self.new_code).map(|token| token.text).collect();
        let statements: BTreeSet<String> = if self.language.is_c_family() {
            // A name that the project has anywhere may be its own.
            let is_new = |name: &&str| !subject.case.tree.values().any(|file| file.contains(name));
            let standard =
                tokens.iter().copied().filter(|name| standard_names::header_of(self.language, name).is_some());
            let headers = standard.collect::<BTreeSet<_>>().into_iter().filter(is_new);
            headers
                .filter_map(|name| standard_names::header_of(self.language, name))
                .map(|it| format!("#include <{it}>"))
                .collect()
        } else {
            let unqualified = || (0..tokens.len()).filter(|at| *at == 0 || tokens[at - 1] != ".");
            let is_qualifier = |at: &usize| tokens.get(at + 1) == Some(&".");
            let variables: HashSet<&str> = unqualified().filter(|at| !is_qualifier(at)).map(|at| tokens[at]).collect();
            let was_there = |name: &str| subject.units.iter().any(|unit| unit.before.contains(&format!("{name}.")));
            let modules = unqualified().map(|at| tokens[at]).filter(|name| !variables.contains(name));
            let known = modules.filter_map(|name| Some((name, standard_names::import_of(self.language, name)?)));
            known.filter(|(name, _)| !was_there(name)).map(|(_, statement)| statement).collect()
        };
        statements.iter().flat_map(|statement| imports::find(self.language, statement)).collect()
    }

    /// Go refuses to build a file with an import whose last use the answer removed.
    fn unused_go_imports(&self, subject: &Subject, version: &Version) -> Vec<Replacement> {
        if !self.language.imports.must_be_used {
            return Vec::new();
        }
        let new = &subject.files(version)[self.path];
        let is_used = |text: &str, name: &String| {
            let tokens: Vec<&str> = lexer::tokens(self.language, text).map(|token| token.text).collect();
            tokens.windows(2).any(|pair| pair == [name, "."])
        };
        let is_changed = |line: usize| {
            let units = subject.units.iter().map(|unit| (&unit.path, &unit.lines));
            let mut places = units.chain(version.elsewhere.iter().map(|hunk| (&hunk.path, &hunk.lines)));
            places.any(|(path, lines)| path == self.path && lines.contains(&line))
        };
        let is_unused = |import: &&Import| {
            !is_changed(import.lines.start)
                && import.names.iter().any(|name| !is_used(new, name) && is_used(self.old, name))
        };
        let removal = |import: &Import| Replacement {
            path: self.path.to_owned(),
            lines: import.lines.clone(),
            text: String::new(),
        };
        subject.imports(self.path).iter().filter(is_unused).map(removal).collect()
    }
}
