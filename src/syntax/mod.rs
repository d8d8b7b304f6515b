//! Source text as tokens, trees and outlines. Only `tree` knows tree-sitter.

pub mod conditionals;
mod language;
pub mod layout;
pub mod lexer;
pub mod outline;
pub mod tree;

pub use language::Language;
