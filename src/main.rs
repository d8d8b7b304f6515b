#![allow(dead_code)]
mod compiler;
mod grade;
mod suite;
mod syntax;
fn main() {}
