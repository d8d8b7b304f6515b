//! The languages that have no parser here. Their code is split into tokens, and compared line by line.

use super::{Comments, Definition, Imports, Language, Lexing, Semantics, StatementEnd, Syntax, c, cpp};

pub const CUDA: Definition = Definition {
    names: &["cuda"],
    extensions: &["cu", "cuh"],
    resembles: Some(Language::Cpp),
    lexing: Lexing { raw_string: cpp::raw_string, ..Lexing::USUAL },
    semantics: Semantics { words_for_null: cpp::CPP.semantics.words_for_null, ..Semantics::USUAL },
    imports: c::INCLUDES,
    ..Definition::USUAL
};

pub const CMAKE: Definition = Definition {
    names: &["cmake"],
    extensions: &["cmake"],
    file_names: &["cmakelists.txt"],
    describes_a_build: true,
    syntax: Syntax { statements_are_commands: true, ..BY_LINES.syntax },
    ..BY_LINES
};

pub const MAKE: Definition = Definition {
    names: &["make", "makefile"],
    extensions: &["mk", "mak", "am"],
    file_names: &["gnumakefile", "makefile", "makefile.*"],
    describes_a_build: true,
    syntax: Syntax { tab_starts_a_recipe: true, ..BY_LINES.syntax },
    ..BY_LINES
};

pub const SHELL: Definition = Definition { names: &["shell"], extensions: &["sh", "bash", "zsh"], ..BY_LINES };

/// Any file that is in none of the other languages.
pub const TEXT: Definition =
    Definition { names: &["text"], lexing: Lexing { comments: Comments::Any, ..Lexing::USUAL }, ..BY_LINES };

const BY_LINES: Definition = Definition {
    lexing: Lexing { comments: Comments::HashAfterBlank, ..Lexing::USUAL },
    syntax: Syntax { statement_end: StatementEnd::LineBreak, ..Syntax::USUAL },
    imports: Imports::NONE,
    ..Definition::USUAL
};
