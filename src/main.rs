//! bugreplay: which model can fix your bugs? `docs/design.md` has the map of the modules.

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
