//! Finds what a name means, by the rules of scope that languages share. Where those do not settle it, it finds
//! nothing, since a namesake would mislead.

use std::cell::{Cell, OnceCell};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::history::Id;
use crate::mine::draft::Drafter;
use crate::mine::draft::source_file::SourceFile;
use crate::mine::patch::{FilePatch, Patch};
use crate::syntax::imports::{self, Import};
use crate::syntax::languages::Methods;
use crate::syntax::lines::LineStarts;
use crate::syntax::mentions::{has_word, may_define};
use crate::syntax::outline::{Item, ItemKind, bare_name};
use crate::syntax::roles::{Role, role_of};
use crate::syntax::{Language, lexer};

/// The nearest files are searched.
const MOST_FILES: usize = 400;
/// Of those that may define one name.
const MOST_PARSED: usize = 6;
/// In all.
const MOST_PARSED_CPP: usize = 3;
/// The standard libraries have methods of these names, so a project's own is most likely a namesake.
const COMMON_METHODS: &str = "add append apply call clear clone close contains copy count decode empty encode end equals error \
    extend filter find flush fmt format get has index insert into is_empty items iter join keys kind len length map match name \
    next open parse path pop push put read remove replace reset run send set size sort split start string test text tostring \
    to_string update value values write";

pub fn is_common_method(name: &str) -> bool {
    COMMON_METHODS.split(' ').any(|common| common.eq_ignore_ascii_case(name))
}

pub struct File<'a> {
    pub path: &'a str,
    touched: Option<&'a FilePatch>,
    id: Option<Id>,
    contents: OnceCell<Arc<SourceFile>>,
    starts: OnceCell<LineStarts>,
    was_parsed: Cell<bool>,
    drafter: &'a Drafter<'a>,
}

#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub file: &'a File<'a>,
    pub item: &'a Item,
}

impl File<'_> {
    fn contents(&self) -> &SourceFile {
        let read = || self.drafter.files.read(self.drafter.history, self.id?).ok();
        self.contents.get_or_init(|| read().unwrap_or_else(|| SourceFile::new(String::new())))
    }

    pub fn language(&self) -> Language {
        Language::from_path(self.path)
    }

    pub fn text(&self) -> &str {
        self.touched.map_or_else(|| &self.contents().text, |file| &file.old)
    }

    pub fn items(&self) -> &[Item] {
        self.was_parsed.set(true);
        self.touched.map_or_else(|| self.contents().outline(self.path), FilePatch::outline)
    }

    pub fn line(&self, number: usize) -> &str {
        self.lines(number..number + 1).trim_end_matches('\n')
    }

    pub fn lines(&self, lines: Range<usize>) -> &str {
        self.starts.get_or_init(|| LineStarts::of(self.text())).slice(self.text(), lines)
    }

    fn folder(&self) -> &str {
        self.path.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// What an import calls it.
    fn module(&self) -> &str {
        let stem = self.path.rsplit('/').next().unwrap_or_default().split('.').next().unwrap_or_default();
        let is_its_folder =
            ["index", "mod", "__init__"].contains(&stem) || self.language().imports.package_is_the_folder;
        if is_its_folder { self.folder().rsplit('/').next().unwrap_or_default() } else { stem }
    }
}

impl<'a> Definition<'a> {
    /// The type of which it is a member.
    pub fn owner(&self) -> Option<&'a str> {
        let Self { file, item } = *self;
        match file.language().syntax.methods {
            Methods::WithReceivers => {
                let receiver = file.line(item.lines.start).strip_prefix("func (")?.split([')', '[']).next()?;
                receiver.rsplit([' ', '*']).next()
            }
            _ if let Some((owner, _)) = item.name().rsplit_once("::") => Some(bare_name(owner)),
            _ if let Some((owner, _)) = item.name().split_once(".prototype.") => Some(owner),
            _ => self.class().map(Item::name),
        }
    }

    /// The class or `impl` that it stands in.
    pub fn class(&self) -> Option<&'a Item> {
        let Self { file, item } = *self;
        let is_around =
            |other: &&Item| other.kind == ItemKind::Container && other.covers(&item.lines) && other.lines != item.lines;
        let is_class = |other: &&Item| {
            let head = file.line(other.lines.start);
            !other.names.is_empty() && !["namespace", "extern", "mod"].iter().any(|word| has_word(head, word))
        };
        file.items().iter().rfind(is_around).filter(is_class)
    }

    pub fn lines(&self) -> impl Iterator<Item = (usize, &'a str)> + use<'a> {
        self.item.lines.clone().zip(self.file.lines(self.item.lines.clone()).lines())
    }
}

/// The touched files, then the others that their code could use, the nearest first.
pub fn files<'a>(
    drafter: &'a Drafter,
    all: &'a BTreeMap<String, Id>,
    patch: &'a Patch,
    headers: &BTreeMap<String, Arc<SourceFile>>,
) -> Vec<File<'a>> {
    let file = |path: &'a String, id, touched| File {
        path,
        touched,
        id,
        contents: OnceCell::new(),
        starts: OnceCell::new(),
        was_parsed: Cell::new(false),
        drafter,
    };
    let is_near = |path: &String| match Language::from_path(path).is_c_family() {
        // A function's body most often stands in the file that is named like its header.
        true => {
            headers.contains_key(path)
                || path.rsplit_once('.').is_some_and(|(stem, _)| headers.contains_key(&format!("{stem}.h")))
        }
        false => role_of(path) == Role::Source,
    };
    let others = all.iter().filter(|(path, _)| patch.files.iter().all(|file| file.path != **path) && is_near(path));
    let mut others: Vec<File> = others.map(|(path, id)| file(path, Some(*id), None)).collect();
    let first = patch.files.first().map_or("", |file| &file.path);
    others.sort_by_key(|file| Reverse(file.path.split('/').zip(first.split('/')).take_while(|(a, b)| a == b).count()));
    patch.files.iter().map(|it| file(&it.path, None, Some(it))).chain(others.into_iter().take(MOST_FILES)).collect()
}

/// What the code of one file can see.
pub struct Scope<'a> {
    pub home: &'a File<'a>,
    /// Of the case, in which a `.h` file may be C++.
    pub language: Language,
    files: &'a [File<'a>],
    pub imports: Vec<Import>,
}

impl<'a> Scope<'a> {
    pub fn new(home: &'a File<'a>, files: &'a [File<'a>], language: Language) -> Self {
        Self { home, language, files, imports: imports::find(home.language(), home.text()) }
    }

    fn definitions(&self, name: &str, is_searched: impl Fn(&File) -> bool) -> Vec<Definition<'a>> {
        let others = self.files.iter().filter(|file| file.path != self.home.path);
        let files = [self.home].into_iter().chain(others).filter(|file| {
            file.language().is_kin_of(self.home.language()) && is_searched(file) && may_define(file.text(), name)
        });
        let defines = |it: &Definition| {
            !it.item.in_function
                && !matches!(it.item.kind, ItemKind::Import | ItemKind::Other)
                && it.item.names.iter().any(|own| bare_name(own).trim_start_matches('#') == name)
        };
        let mut found: Vec<Definition> = Vec::new();
        for file in files.take(MOST_PARSED) {
            // C++ takes many times longer to parse than other languages, and its headers are long.
            if self.language.syntax.is_slow_to_parse
                && (!found.is_empty()
                    || !file.was_parsed.get()
                        && self.files.iter().filter(|it| it.was_parsed.get()).count() >= MOST_PARSED_CPP)
            {
                continue;
            }
            found.extend(file.items().iter().map(|item| Definition { file, item }).filter(defines));
        }
        found
    }

    fn import_of(&self, name: &str) -> Option<&Import> {
        self.imports.iter().find(|import| import.names.iter().any(|own| own == name))
    }

    /// Whether the import could bring something from this file, directly or through one that exports it again.
    fn may_reach(import: &Import, file: &File) -> bool {
        let is_relative =
            ["from .", "crate::", "super::", "self::", "'.", "\"."].iter().any(|mark| import.text.contains(mark));
        let folder = file.folder().rsplit('/').next().unwrap_or_default();
        is_relative || has_word(&import.text, folder)
    }

    /// What a name means by itself, in the functions of no type. Without `wants_body`, a C prototype will do.
    pub fn global(&self, name: &str, wants_body: bool) -> Vec<Definition<'a>> {
        let import = self.import_of(name);
        let is_visible = |file: &File| match (import, self.home.language()) {
            _ if file.path == self.home.path => import.is_none(),
            (Some(import), _) => Self::may_reach(import, file),
            (None, language) if language.imports.folder_is_in_scope => file.folder() == self.home.folder(),
            (None, language) => language.is_c_family() && (wants_body || !file.path.ends_with(".c")),
        };
        let mut found = self.definitions(name, is_visible);
        found.retain(|it| {
            let is_foreign_static = it.file.path != self.home.path
                && it.file.path.ends_with(".c")
                && it.file.line(it.item.lines.start).starts_with("static");
            !is_foreign_static
                && (it.owner().is_none() || it.item.kind == ItemKind::Container && it.file.path == self.home.path)
        });
        let is_named = |it: &Definition| {
            it.file.path == self.home.path || import.is_some_and(|import| has_word(&import.text, it.file.module()))
        };
        if found.iter().any(is_named) && !self.home.language().is_c_family() {
            found.retain(is_named);
        }
        let is_ambiguous = import.is_some() && found.iter().any(|it| it.file.path != found[0].file.path);
        if is_ambiguous { Vec::new() } else { found }
    }

    /// `name` in the module that was imported as `module`.
    pub fn in_module(&self, module: &str, name: &str) -> Vec<Definition<'a>> {
        let import = self.import_of(module);
        let is_it = |file: &File| match import {
            Some(import) => has_word(&import.text, file.module()) && Self::may_reach(import, file),
            // Rust and C++ need no import for a path.
            None => {
                file.module() == module && self.home.language().imports.paths_need_no_import
                    || self.home.language().is_c_family()
            }
        };
        self.definitions(name, is_it).into_iter().filter(|it| it.owner().is_none()).collect()
    }

    pub fn is_imported(&self, name: &str) -> bool {
        self.import_of(name).is_some()
    }

    /// A function or constant of one of these types.
    pub fn member(&self, types: &[&str], name: &str) -> Vec<Definition<'a>> {
        let mut found = self.definitions(name, |file| types.iter().any(|it| has_word(file.text(), it)));
        found.retain(|it| it.owner().is_some_and(|owner| types.contains(&owner)));
        let first = found.first().map(|it| it.file.path);
        found.retain(|it| Some(it.file.path) == first);
        found
    }

    /// For a receiver whose type is not given: the one method of this name, in a type that the file knows of.
    pub fn only_method(&self, name: &str) -> Vec<Definition<'a>> {
        // Where every variable's type is given, a method that was not found in it is a library's.
        if is_common_method(name) || self.home.language().syntax.type_precedes_name {
            return Vec::new();
        }
        let mut found = self.definitions(name, |_| true);
        found.retain(|it| it.item.kind == ItemKind::Function && it.owner().is_some());
        let is_known = |it: &Definition| {
            it.file.folder() == self.home.folder() || it.owner().is_some_and(|owner| has_word(self.home.text(), owner))
        };
        if found.iter().all(|it| it.owner() == found[0].owner() && is_known(it)) { found } else { Vec::new() }
    }

    /// The types of these names, with those that they are aliases of or derive from.
    pub fn types(&self, names: &[&str]) -> Vec<Definition<'a>> {
        let of_name = |name: &str| self.global(name, false).into_iter().filter(|it| it.item.kind != ItemKind::Function);
        let mut found: Vec<Definition> = names.iter().take(4).flat_map(|name| of_name(name)).collect();
        for own in found.clone() {
            let head = own.file.line(own.item.lines.start);
            if head.starts_with("typedef") && own.item.lines.len() == 1 || has_word(head, "class") {
                let others = lexer::words(own.file.language(), head)
                    .filter(|word| !names.contains(word) && !super::uses::is_keyword(word));
                found.extend(others.flat_map(of_name));
            }
        }
        found
    }
}
