//! The files in `cases/` and `snippets/`.
//!
//! A case is read in two steps. `spec` is what its file states, which is cheap and enough to list or filter it. `case`
//! adds the files that it names and the prompt, and is loaded only when the case is asked or graded. `catalog` knows
//! every case of a suite, and whether it is a draft, accepted or rejected.

pub mod case;
pub mod case_editor;
pub mod case_writer;
pub mod catalog;
pub mod prompt;
pub mod spec;
pub mod starter;
pub mod term;
pub mod validation;
