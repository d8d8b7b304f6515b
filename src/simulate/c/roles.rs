//! Guesses what a call does from the words of its name and from its types, by the habits that C programs share.

use crate::simulate::library::MODELLED;
use crate::simulate::program::{Argument, Expr, Role, Scalar, Shape};

const LOGGING: [&str; 9] = ["log", "debug", "dbg", "trace", "warn", "warning", "info", "perror", "syslog"];
const COMPLAINING: [&str; 4] = ["err", "error", "fail", "warn"];
const RELEASING: [&str; 8] = ["free", "delete", "destroy", "release", "dispose", "unref", "decref", "close"];
const ASKING: [&str; 20] = [
    "is", "has", "get", "len", "length", "size", "count", "find", "lookup", "cmp", "compare", "equal", "type", "kind",
    "ptr", "value", "empty", "valid", "match", "hash",
];
const CHANGING: [&str; 14] =
    ["set", "add", "new", "create", "put", "push", "pop", "next", "read", "write", "send", "recv", "remove", "insert"];

pub struct Callee<'a> {
    pub name: &'a str,
    pub arguments: &'a [Argument],
    pub result: Shape,
    /// Its first parameter is a `void *`.
    pub takes_any_pointer: bool,
    pub is_variadic: bool,
    pub never_returns: bool,
}

/// Split at underscores and before capitals.
fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    for (letter, previous) in name.chars().zip("_".chars().chain(name.chars())) {
        if letter == '_' || letter.is_uppercase() && previous.is_lowercase() {
            words.push(String::new());
        }
        words
            .last_mut()
            .into_iter()
            .for_each(|word| word.extend(letter.to_lowercase().filter(|letter| *letter != '_')));
    }
    words
}

pub fn of(callee: &Callee) -> Role {
    if let Some(model) = model_of(callee) {
        return Role::Library(model);
    }
    let words = words(callee.name);
    let says = |any: &[&str]| words.iter().any(|word| any.contains(&word.as_str()));
    let has_message =
        callee.arguments.iter().any(|it| matches!(&it.value, Expr::Text(text, _) if text.contains(&b' ')));
    let has_text = callee.arguments.iter().any(|it| matches!(&it.value, Expr::Text(..)));
    let is_to_stderr = |it: &Argument| match &it.value {
        Expr::Load { address, .. } => matches!(&**address, Expr::Global(name) if name.name.contains("stderr")),
        _ => false,
    };
    let is_void = callee.result == Shape::Nothing;
    let is_complaint =
        words.iter().any(|word| COMPLAINING.iter().any(|part| word.starts_with(part) || word.ends_with(part)));
    let has_pointer = callee.arguments.iter().any(|it| matches!(it.shape, Shape::Scalar(Scalar::Pointer { .. })));
    if callee.never_returns {
        Role::NeverReturns
    } else if has_text && says(&LOGGING)
        || is_void && is_complaint && !says(&["set"]) && (has_message || callee.is_variadic)
        || callee.arguments.iter().any(is_to_stderr)
    {
        Role::Logs
    } else if is_complaint && has_message {
        Role::Complains
    } else if has_pointer && words.iter().any(|word| RELEASING.iter().any(|verb| word.ends_with(verb))) {
        Role::Releases
    } else if !is_void
        && !says(&CHANGING)
        && (says(&ASKING)
            || has_pointer
                && callee.arguments.iter().all(|it| !it.is_writable)
                && callee.arguments.first().is_some_and(|it| matches!(it.shape, Shape::Scalar(Scalar::Pointer { .. }))))
    {
        Role::Asks
    } else {
        Role::Acts
    }
}

/// Programs wrap the allocator and the string functions under names that end like the originals.
fn model_of(callee: &Callee) -> Option<&'static str> {
    let name = callee.name.trim_start_matches("__builtin_");
    if let Some(model) = MODELLED.split_whitespace().find(|model| *model == name) {
        return Some(model);
    }
    let is_pointer = |shape| matches!(shape, Shape::Scalar(Scalar::Pointer { .. }));
    let pointers: Vec<bool> = callee.arguments.iter().map(|it| is_pointer(it.shape)).collect();
    let name = name.to_lowercase();
    let says = |any: &[&str]| any.iter().any(|part| name.contains(part));
    let is_free = ["free", "free_", "free_fn", "free_func", "deallocate"].iter().any(|end| name.ends_with(end));
    Some(match (pointers.as_slice(), is_pointer(callee.result)) {
        ([false], true) if says(&["zalloc", "alloc_zero", "alloc0"]) => "calloc",
        ([false], true) if says(&["malloc", "allocate"]) => "malloc",
        ([false, false], true) if says(&["calloc"]) => "calloc",
        ([true, false], true) if callee.takes_any_pointer && says(&["realloc"]) && !name.ends_with('f') => "realloc",
        ([true], true) if says(&["strdup"]) => "strdup",
        ([true], false) if callee.takes_any_pointer && is_free => "free",
        ([true, false, true, ..], false) if name.ends_with("snprintf") && callee.is_variadic => "snprintf",
        _ => return None,
    })
}
