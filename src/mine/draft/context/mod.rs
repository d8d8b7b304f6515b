//! Chooses the code that a prompt shows beside the buggy function: imports, callees, types, fields and callers.
//!
//! `uses` lists the names that the code refers to, `lookup` finds their definitions, and `excerpts` collects the lines.
//! Space is limited, so long definitions are shortened, and what the changed lines use has priority. A definition that
//! only the real fix uses is shown among its neighbours, since by itself it would point at the fix.

mod excerpts;
mod lookup;
mod uses;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use self::excerpts::Excerpts;
pub use self::lookup::is_common_method;
use self::lookup::{Definition, Scope};
pub use self::uses::is_keyword;
use self::uses::{Need, Use, Uses};
use super::Drafter;
use super::source_file::SourceFile;
use crate::history::Id;
use crate::mine::patch::Patch;
use crate::suite::cases::spec::{Code, Context};
use crate::syntax::imports::Import;
use crate::syntax::mentions::has_word;
use crate::syntax::outline::{Item, ItemKind, bare_name};
use crate::syntax::standard_names::header_of;
use crate::syntax::{Language, conditionals, lexer, secrets};

/// Past this, only what the changed lines use is added.
const MOST_LINES: usize = 130;
const MOST_USES: usize = 400;
const MOST_IMPORT_LINES: usize = 30;
/// Includes bind no names, so a long list of them tells nothing.
const MOST_INCLUDES: usize = 12;
/// A longer definition is shown by its first lines and the members that are used.
const LONGEST_ON_CHANGED_LINES: usize = 60;
const LONGEST_ELSEWHERE: usize = 18;
const MOST_CALLERS: usize = 2;

pub fn gather(
    drafter: &Drafter,
    all: &BTreeMap<String, Id>,
    patch: &Patch,
    code: &[Code],
    language: Language,
    headers: &BTreeMap<String, Arc<SourceFile>>,
) -> Vec<Context> {
    let files = lookup::files(drafter, all, patch, headers);
    let mut excerpts = Excerpts::beside(code);
    for entry in code {
        let Some(home) = files.iter().find(|file| file.path == entry.path && file.language().has_parser()) else {
            continue;
        };
        let Uses { all: uses, locals } = Uses::of(entry, home.language(), patch);
        let lines = entry.line.map_or(0..0, |line| line - 1..line - 1 + entry.before.lines().count());
        let is_own = |item: &&Item| {
            item.kind == ItemKind::Function && item.lines.start < lines.end && lines.start < item.lines.end
        };
        let function = home.items().iter().find(is_own).map(|item| Definition { file: home, item });
        let mut gatherer =
            Gatherer { scope: Scope::new(home, &files, language), function, declared: locals, excerpts: &mut excerpts };
        gatherer.add_imports(&uses);
        gatherer.add_own_place();
        uses.iter().take(MOST_USES).for_each(|it| gatherer.add_use(it));
        gatherer.add_callers();
    }
    let holds_secret = |it: &Context| {
        // A cut could part a key from the line that marks it as one. Headers were searched when they were read.
        let file = files.iter().find(|file| file.path == it.path && !headers.contains_key(file.path));
        secrets::is_kept_for_secrets(&it.path) || secrets::holds_secret(file.map_or(&it.text, |file| file.text()))
    };
    excerpts.into_context().into_iter().filter(|context| !holds_secret(context)).collect()
}

/// Works for one `[[code]]`.
struct Gatherer<'a, 'e> {
    scope: Scope<'a>,
    /// The function that it is, or is a part of.
    function: Option<Definition<'a>>,
    /// For each variable and each field met so far, the words among which its type is.
    declared: HashMap<&'a str, Vec<&'a str>>,
    excerpts: &'e mut Excerpts<'a>,
}

impl<'a> Gatherer<'a, '_> {
    fn add_imports(&mut self, uses: &[Use]) {
        let home = self.scope.home;
        if home.language().imports.come_in_groups {
            let groups = home.items().iter().filter(|item| item.kind == ItemKind::Import);
            return groups.for_each(|item| self.excerpts.add_lines(home, item.lines.clone()));
        }
        // Those under a condition are for some platform. A header's own guard is no such condition.
        let groups = conditionals::groups(if home.language().is_c_family() { home.text() } else { "" });
        let depth = |import: &Import| conditionals::conditions_at(&groups, import.lines.start).len();
        let least = self.scope.imports.iter().map(depth).min();
        let imports = self.scope.imports.iter().filter(|import| !import.is_indented && Some(depth(import)) == least);
        let most = if home.language().is_c_family() { MOST_INCLUDES } else { MOST_IMPORT_LINES };
        let are_few = imports.clone().map(|import| import.lines.len()).sum::<usize>() <= most;
        let is_used = |name: &String| uses.iter().any(|it| it.name == name);
        for import in imports.filter(|import| are_few || import.names.iter().any(is_used)) {
            self.excerpts.add_lines(home, import.lines.clone());
        }
    }

    /// The class of a method, and the signature of a function of which the prompt has only a window.
    fn add_own_place(&mut self) {
        self.function.into_iter().for_each(|function| self.excerpts.add_part(function, 0..0));
    }

    fn add_use(&mut self, used: &Use<'a>) {
        let language = self.scope.home.language();
        let is_standard = language.is_c_family()
            && used.qualifier.is_none_or(|it| it == "std")
            && header_of(language, used.name).is_some();
        let is_type_parameter = used.qualifier.is_none() && used.name.len() == 1;
        if is_standard || is_type_parameter || used.need == Need::Elsewhere && self.excerpts.line_count() >= MOST_LINES
        {
            return;
        }
        let own_type = Vec::from_iter(self.function.and_then(|function| function.owner()));
        let found = match used.qualifier {
            // These languages reach a member without `this`.
            None if language.semantics.has_implicit_this && self.add_member(&own_type, used) => {
                return;
            }
            None => self.scope.global(used.name, used.is_called && used.need < Need::Elsewhere),
            Some("self" | "this" | "Self" | "cls") if self.add_member(&own_type, used) => return,
            Some(qualifier) => {
                let types = self.declared.get(qualifier).cloned().unwrap_or(vec![qualifier]);
                let is_variable = self.declared.contains_key(qualifier);
                match () {
                    () if self.add_member(&types, used) => return,
                    () if !is_variable && self.scope.is_imported(qualifier) => {
                        self.scope.in_module(qualifier, used.name)
                    }
                    () if used.is_in_path && qualifier != "std" => self.scope.in_module(qualifier, used.name),
                    () if used.is_called && !used.is_in_path => self.scope.only_method(used.name),
                    () => return,
                }
            }
        };
        self.add_definition(found, used);
    }

    /// Returns whether one of these types has it, as a method or as a field.
    fn add_member(&mut self, type_names: &[&'a str], used: &Use<'a>) -> bool {
        let types = self.scope.types(type_names);
        let field = || types.iter().find_map(|it| Some((*it, field_line(it, used.name)?)));
        if let Some((owner, (number, line))) =
            field().filter(|(it, _)| !used.is_called || it.item.kind != ItemKind::Container)
        {
            let mut words: Vec<&str> =
                lexer::words(owner.file.language(), line).filter(|word| !is_keyword(word)).collect();
            // Only once, since a field may be named like its type.
            words.iter().position(|word| *word == used.name).into_iter().for_each(|at| _ = words.remove(at));
            self.declared.entry(used.name).or_insert(words);
            self.add_field(owner, number, used);
            return true;
        }
        if !used.is_called
            && !self.scope.home.language().semantics.is_dynamic
            && used.name.starts_with(char::is_lowercase)
        {
            return false;
        }
        let names: Vec<&str> = types.iter().map(|it| it.item.name()).chain(type_names.iter().copied()).collect();
        let methods =
            if types.is_empty() && self.function.and_then(|it| it.owner()).is_none_or(|own| !names.contains(&own)) {
                Vec::new()
            } else {
                self.scope.member(&names, used.name)
            };
        let is_found = !methods.is_empty();
        self.add_definition(methods, used);
        is_found
    }

    fn add_field(&mut self, owner: Definition<'a>, line: usize, used: &Use) {
        let Definition { file, item } = owner;
        if item.kind == ItemKind::Declaration && item.lines.len() <= LONGEST_ELSEWHERE {
            return self.excerpts.add_whole(owner);
        }
        // In Python and JavaScript, a constructor's statements are the declarations.
        let constructor = file.items().iter().find(|it| it.kind == ItemKind::Function && it.lines.contains(&line));
        let around = constructor.map_or(owner, |item| Definition { file, item });
        let statement = (line + 1..line + 6).find(|end| lexer::balance(file.language(), file.lines(line..*end)) == 0);
        let lines = match used.need {
            Need::ByTheFix => among_neighbours(line, used.name),
            _ => line..statement.unwrap_or(line + 1),
        };
        self.excerpts.add_part(around, lines);
    }

    fn add_definition(&mut self, mut found: Vec<Definition<'a>>, used: &Use) {
        if found
            .iter()
            .any(|it| it.item.kind == ItemKind::Function && self.excerpts.is_in_code(it.file, &it.item.lines))
        {
            return;
        }
        let is_macro = |it: &Definition| it.file.line(it.item.lines.start).trim_start().starts_with('#');
        // A macro with several definitions depends on the platform, and any one of them is a scrap.
        if found.iter().filter(|it| is_macro(it)).count() > 1
            || found.len() > 3 && found.iter().all(|it| it.item.kind == ItemKind::Function)
        {
            return;
        }
        // So does a C function with several bodies.
        if self.scope.language.semantics.function_names_are_unique
            && found.iter().filter(|it| it.item.kind == ItemKind::Function).count() > 1
        {
            found.retain(|it| it.item.kind != ItemKind::Function);
        }
        // A body says more than a prototype, a type more than its `impl`, and a struct more than its forward declaration.
        found.sort_by_key(|it| {
            (it.item.kind != ItemKind::Function, it.item.kind == ItemKind::Container, it.item.lines.len() == 1)
        });
        let Some(best) = found.first().copied() else { return };
        let longest = if used.need == Need::Elsewhere { LONGEST_ELSEWHERE } else { LONGEST_ON_CHANGED_LINES };
        let own_line = best.lines().find(|(_, line)| has_word(line, used.name)).map_or(0, |(at, _)| at);
        match best.item.kind {
            ItemKind::Function => {
                let overloads =
                    found.iter().filter(|it| it.item.kind == ItemKind::Function && it.file.path == best.file.path);
                overloads.for_each(|function| self.add_function(*function, longest));
            }
            _ if self.excerpts.is_in_code(best.file, &best.item.lines) => {}
            _ if best.item.lines.len() <= LONGEST_ELSEWHERE || best.item.lines.len() <= longest && used.is_called => {
                self.excerpts.add_whole(best)
            }
            ItemKind::Container if used.is_called => self.add_constructor(best),
            // One of a long list of constants.
            _ if used.need < Need::Elsewhere
                && own_line > best.item.lines.start
                && own_line + 1 < best.item.lines.end =>
            {
                self.excerpts.add_part(best, among_neighbours(own_line, used.name))
            }
            _ => {}
        }
        if used.need == Need::ByTheFix && (best.item.lines.len() == 1 || best.item.kind == ItemKind::Function) {
            self.add_neighbours(best, used.name);
        }
    }

    fn add_function(&mut self, function: Definition<'a>, longest: usize) {
        let lines = &function.item.lines;
        self.excerpts.add_comment(function);
        self.excerpts.add_part(function, if lines.len() <= longest { lines.clone() } else { 0..0 });
    }

    fn add_constructor(&mut self, class: Definition<'a>) {
        let mut members =
            class.file.items().iter().filter(|item| class.item.covers(&item.lines) && item.kind == ItemKind::Function);
        let constructor = members.find(|item| ["__init__", "constructor", class.item.name()].contains(&item.name()));
        constructor.into_iter().for_each(|item| self.excerpts.add_part(Definition { item, ..class }, 0..0));
    }

    /// A name that only the fix uses would point at the fix if it stood alone.
    fn add_neighbours(&mut self, Definition { file, item }: Definition<'a>, name: &str) {
        let is_alike = |it: &&Item| it.kind == item.kind && !it.in_function && it.owner == item.owner;
        let alike = file.items().iter().filter(is_alike).filter(|it| !self.excerpts.is_in_code(file, &it.lines));
        if item.kind == ItemKind::Function {
            let functions: Vec<&Item> = alike.collect();
            let at = functions.iter().position(|it| it.lines == item.lines).unwrap_or(0);
            let first = at.saturating_sub(name.len() % 3).min(functions.len().saturating_sub(3));
            functions
                .iter()
                .skip(first)
                .take(3)
                .for_each(|item| self.add_function(Definition { file, item }, LONGEST_ELSEWHERE));
        } else {
            let near = among_neighbours(item.lines.start, name);
            let items: Vec<&Item> = alike.filter(|it| it.lines.len() == 1 && near.contains(&it.lines.start)).collect();
            items.into_iter().for_each(|item| self.excerpts.add_whole(Definition { file, item }));
        }
    }

    /// What a function is given, and what it should return, is often plain only from its few callers.
    fn add_callers(&mut self) {
        let Some(Definition { file, item: own }) = self.function else { return };
        let name = bare_name(own.name());
        let call = format!("{name}(");
        let functions = file
            .items()
            .iter()
            .filter(|it| it.kind == ItemKind::Function && !it.in_function && bare_name(it.name()) != name);
        let lines: Vec<usize> = file
            .text()
            .lines()
            .enumerate()
            .filter(|(_, line)| line.contains(&call) && has_word(line, name))
            .map(|(at, _)| at)
            .collect();
        let callers: Vec<_> =
            functions.filter_map(|item| Some((item, *lines.iter().find(|line| item.lines.contains(line))?))).collect();
        if callers.len() <= MOST_CALLERS && !is_common_method(name) {
            for (item, line) in
                callers.into_iter().filter(|(item, _)| !self.excerpts.is_in_code(file, &item.lines)).collect::<Vec<_>>()
            {
                let around = if item.lines.len() <= LONGEST_ELSEWHERE {
                    item.lines.clone()
                } else {
                    line.saturating_sub(2)..line + 6
                };
                self.excerpts.add_part(Definition { file, item }, around);
            }
        }
    }
}

/// More on one side or the other, by a rule that the prompt does not show.
fn among_neighbours(line: usize, name: &str) -> Range<usize> {
    let above = 1 + name.len() % 3;
    line.saturating_sub(above)..line + 5 - above
}

/// The line of a type that declares a field, or first sets it.
fn field_line<'a>(owner: &Definition<'a>, name: &str) -> Option<(usize, &'a str)> {
    let language = owner.file.language();
    let mut lines =
        owner.lines().skip(1).filter(|(_, line)| has_word(line, name) && !line.trim_start().starts_with(['*', '/']));
    lines.find(|(number, line)| {
        let words: Vec<&str> =
            lexer::tokens(language, line).map(|token| token.text).filter(|word| *word != "#").collect();
        let is_in_function =
            owner.file.items().iter().any(|it| it.kind == ItemKind::Function && it.lines.contains(number));
        match words[..] {
            ["self" | "this", ".", field, "=" | ":", ..] if language.semantics.is_dynamic => field == name,
            _ if is_in_function => false,
            _ if language.syntax.assignment_declares => owner
                .file
                .items()
                .iter()
                .any(|it| it.lines.start == *number && it.name() == name && it.kind == ItemKind::Declaration),
            [field, ..] if field == name && (language.syntax.fields_are_name_then_type || words.len() == 1) => true,
            _ => words
                .windows(2)
                .any(|pair| pair[0] == name && matches!(pair[1], ";" | ":" | "[" | "," | "=" | ")" | "?")),
        }
    })
}
