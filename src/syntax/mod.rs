//! Source text as tokens, trees and outlines. Only `tree` and the grammars in `languages` know tree-sitter.

pub mod conditionals;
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
