//! Rust's unit tests, which stand in `#[cfg(test)]` modules of the file that they test.

use std::ops::Range;

use super::Language;
use super::tree::Tree;

/// The bytes of each test module that has a body, with its attributes.
fn modules(file: &str) -> Vec<Range<usize>> {
    let tree = Tree::of_file(Language::Rust, file);
    let mut found = Vec::new();
    for (at, node) in tree.nodes.iter().enumerate().filter(|(_, node)| node.kind == "mod_item") {
        let attributes: Vec<_> = tree.nodes[..at].iter().rev().take_while(|it| it.kind == "attribute_item").collect();
        let is_for_tests = |text: &str| text.starts_with("#[cfg(test") || text.starts_with("#[cfg(all(test");
        if node.child("body").is_some() && attributes.iter().any(|it| is_for_tests(tree.text(it))) {
            found.extend(attributes.last().map(|first| tree.span(first).start..tree.span(node).end));
        }
    }
    found
}

/// The lines of each test module, counted from 0.
pub fn lines(file: &str) -> Vec<Range<usize>> {
    let line_at = |offset: usize| file[..offset].matches('\n').count();
    modules(file).into_iter().map(|module| line_at(module.start)..line_at(module.end) + 1).collect()
}

/// Empty if the file has none.
pub fn of_file(file: &str) -> String {
    modules(file).into_iter().flat_map(|module| [&file[module], "\n"]).collect()
}

/// The file with these test modules in place of its own.
pub fn replaced(file: &str, tests: &str) -> String {
    let mut rest = file.to_owned();
    modules(file).into_iter().rev().for_each(|module| rest.replace_range(module, ""));
    format!("{rest}\n{tests}")
}
