//! Reads source text, at three levels of detail.
//!
//! `lexer` splits any text into tokens, and works on fragments that do not parse, which answers often are. `tree` gives
//! syntax trees as plain values, and hides tree-sitter from the rest. `outline` lists the functions and declarations in
//! a tree. `languages` has a table for each language, and the other modules answer particular questions, such as what a
//! file imports or whether it contains a secret.

pub mod conditionals;
pub mod diff;
pub mod imports;
pub mod inline_tests;
mod language;
pub mod languages;
pub mod layout;
pub mod lexer;
pub mod lines;
mod literals;
pub mod mentions;
pub mod outline;
pub mod roles;
pub mod secrets;
pub mod standard_names;
pub mod tree;

pub use languages::Language;

/// A regular expression that is written in the program, and so is known to be valid.
pub fn pattern(text: &str) -> regex::Regex {
    regex::Regex::new(text).expect("valid")
}
