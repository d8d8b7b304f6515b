//! bugreplay finds out which model can fix your bugs, by replaying the fixes in a git history.
//!
//! The top-level modules are the stages of one pipeline. `mine` drafts cases from fix commits, and `assist` gives them
//! tests and questions. `run` puts the cases to models and agents and stores their answers, `grade` judges those, and
//! `compare` and `report` turn the verdicts into a decision. Between commands, all state is in the plain files that
//! `suite` defines. `docs/design.md` has the full map.

// With `-D warnings`, CI fails on a dependency that nothing uses.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod agent;
mod answer;
mod assist;
mod cli;
mod compare;
mod compiler;
mod endpoint;
#[cfg(test)]
mod fuzzing;
mod grade;
mod history;
mod machine;
mod mine;
mod project_tests;
mod recall;
mod report;
mod run;
mod sandbox;
mod simulate;
mod suite;
mod syntax;
mod text;

/// Grading and simulating make many small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
