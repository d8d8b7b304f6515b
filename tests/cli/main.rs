//! Drives the real binary, on repositories and loopback servers that the tests make.

mod bad_input;
mod home_made;
mod runs;
mod support;
mod trying;
mod whole_loop;
