//! Drives the real binary, on repositories and loopback servers that the tests make.

mod answer_forms;
mod bad_input;
mod comparing_edits;
mod compiling;
mod diffs;
mod drafting;
mod endpoint_faults;
mod endpoint_settings;
mod finding_fixes;
mod hidden_tests;
mod histories;
mod home_made;
mod interruptions;
mod ollama;
mod project_tests;
mod recall;
mod reports;
mod reviewing;
mod runs;
mod sandbox;
mod simulating;
mod support;
mod trying;
mod whole_loop;
