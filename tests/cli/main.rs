//! Drives the real binary, on repositories and loopback servers that the tests make.

mod bad_input;
mod drafting;
mod finding_fixes;
mod histories;
mod home_made;
mod reviewing;
mod runs;
mod support;
mod trying;
mod whole_loop;
