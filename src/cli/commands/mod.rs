//! One file for each command, with its flags and a function that calls the stages and prints what they return.
//!
//! To add a command, write such a file, list it here, and add it to `Command` and `dispatch` in `cli/mod.rs`. The doc
//! comments on flags are the text of `--help`. Every command's help needs an example, which `tests/cli/manual.rs` runs.

pub mod accept_reject;
pub mod add_tests;
pub mod check;
pub mod diff;
pub mod doctor;
pub mod export;
pub mod grade;
pub mod init;
pub mod list;
pub mod mine;
pub mod models;
pub mod new;
pub mod overrule;
pub mod recall;
pub mod report;
pub mod review;
pub mod reword;
pub mod run;
pub mod setup;
pub mod show;
pub mod try_out;
