//! Finds calls and members that do not exist, where no compiler can be asked.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::Form;
use crate::answer::subject::Subject;
use crate::syntax::{Language, lexer};

static NAMES: LazyLock<HashSet<(Language, &str)>> = LazyLock::new(|| {
    let names_of =
        |language: Language| language.semantics.library_names.split_whitespace().map(move |name| (language, name));
    Language::ALL.into_iter().flat_map(names_of).collect()
});

/// An exception of the language's own, which a symptom may name although only the fix catches it.
pub fn is_library_error(language: Language, name: &str) -> bool {
    (name.ends_with("Error") || name.ends_with("Exception")) && is_in_library(language, name)
}

fn is_in_library(language: Language, name: &str) -> bool {
    NAMES.contains(&(language, name))
}

pub struct Invention {
    pub name: String,
    /// The case holds every place in which it could be defined.
    pub is_certain: bool,
}

pub fn find(subject: &Subject, form: &Form, at: usize) -> Option<Invention> {
    let (unit, answer, text) = (&subject.units[at], &form.normals[at], &form.version.units[at]);
    if unit.language.is_c_family() {
        return None;
    }
    let file = &subject.case.tree[&unit.path];
    let tokens: Vec<_> = lexer::tokens(unit.language, text).map(|token| token.text).collect();
    // Anything but a call introduces the name: a definition, an import or a parameter.
    let is_introduced = |name: &str| {
        let is_defined = |around: &[&str]| {
            around[1] == name
                && (around[2] != "(" && around[2] != "::"
                    || ["def", "fn", "func", "function", "class", "struct"].contains(&around[0]))
        };
        answer.locals.iter().any(|local| local == name)
            || tokens.windows(3).any(is_defined)
            || form.imports.iter().any(|import| import.name == name)
            || form.version.elsewhere.iter().any(|hunk| hunk.text.contains(name))
    };
    let is_known = |name: &str| is_in_library(unit.language, name) || subject.vocabulary().contains(name);
    let exists = |name: &str| is_known(name) || is_introduced(name);
    let unknown = answer.calls.iter().filter(|(_, name)| !exists(name)).filter_map(|(owner, name)| {
        let imports_all = file.contains("import *") || file.contains("::*") || file.contains("import static");
        // A package spans files in Go and Java, and JavaScript's globals depend on where it runs.
        let is_all_in_file = (unit.language.semantics.must_be_named_in_the_file)(name);
        let has_whole_scope = subject.case.files.is_some() && !imports_all && is_all_in_file;
        match owner.as_deref() {
            None if name.ends_with("Error") || name.ends_with("Exception") => None,
            None => Some(Invention { name: name.clone(), is_certain: has_whole_scope }),
            Some("self" | "this" | "Self" | "cls") => Some(Invention { name: name.clone(), is_certain: false }),
            Some(_) => is_long(name).then(|| Invention { name: name.clone(), is_certain: false }),
        }
    });
    let is_member = |at: &usize| tokens[at - 1] == "." && tokens[at + 1] != "(" && is_long(tokens[*at]);
    // A member that it sets before it reads it is its own.
    let is_set_first = |name: &str| {
        tokens.windows(2).find(|pair| pair[0] == name).is_some_and(|pair| matches!(pair[1], "=" | ":" | "?"))
    };
    let members = (1..tokens.len().saturating_sub(1)).filter(is_member).map(|at| tokens[at]);
    let unknown_members =
        members.filter(|name| !is_known(name) && !is_set_first(name) && name.contains(char::is_lowercase));
    let all: Vec<Invention> =
        unknown.chain(unknown_members.map(|name| Invention { name: name.to_owned(), is_certain: false })).collect();
    all.into_iter().min_by_key(|invention| !invention.is_certain)
}

/// A name of one word is too likely to be the library's.
fn is_long(name: &str) -> bool {
    name.trim_matches('_').contains('_')
        || name.chars().skip(1).any(char::is_uppercase) && name.contains(char::is_lowercase)
}
