//! Empties the C functions that an answer cannot affect. Where a library's headers are missing they hold most of the
//! errors, and gcc spends seconds on a spelling hint for each.

use std::ops::Range;

use crate::answer::subject::{Replacement, Subject, overlaps};
use crate::syntax::conditionals::{directive_end, groups};
use crate::syntax::{Language, lexer};

pub fn emptied(subject: &Subject) -> Vec<Replacement> {
    if !subject.units.iter().all(|unit| unit.language == Language::C && unit.is_function()) {
        return Vec::new();
    }
    let defined: Vec<&String> =
        subject.units.iter().flat_map(|unit| &unit.items).flat_map(|item| &item.names).collect();
    let mut replacements = Vec::new();
    for (path, text) in
        subject.case.tree.iter().filter(|(path, _)| subject.units.iter().any(|unit| unit.path == **path))
    {
        let (lines, groups): (Vec<&str>, _) = (text.lines().collect(), groups(text));
        for body in bodies(text) {
            let is_unit = subject.units.iter().any(|unit| unit.path == *path && overlaps(&unit.lines, &body));
            let cuts_a_group = groups.iter().any(|group| {
                let inside = group.iter().filter(|directive| body.contains(&directive.line)).count();
                0 < inside && inside < group.len()
            });
            let matters = |line: &&str| {
                let is_lasting = line.trim_start().starts_with('#')
                    && ["def", "include", "pragma"].iter().any(|word| {
                        line.trim_start_matches([' ', '\t', '#']).trim_start_matches("un").starts_with(word)
                    });
                is_lasting || defined.iter().any(|name| line.contains(*name))
            };
            if !is_unit && !cuts_a_group && !lines[body.clone()].iter().any(matters) {
                replacements.push(Replacement { path: path.clone(), text: "\n".repeat(body.len()), lines: body });
            }
        }
    }
    replacements
}

/// The lines between a `) {` that ends its line and the `}` that has a line to itself.
fn bodies(text: &str) -> Vec<Range<usize>> {
    let (mut bodies, mut first_line, mut depth) = (Vec::new(), None, 0);
    let (mut previous, mut skip_to) = ("", 0);
    for token in lexer::tokens(Language::C, text) {
        let ends_line = || text[token.offset + 1..].trim_start_matches([' ', '\t']).starts_with('\n');
        match token.text {
            _ if token.offset < skip_to => continue,
            "#" => skip_to = directive_end(text, token.offset),
            "{" if depth == 0 && previous == ")" && ends_line() => (first_line, depth) = (Some(token.line + 1), 1),
            "{" => depth += 1,
            "}" if text[..token.offset].ends_with('\n') => {
                bodies.extend(first_line.take().filter(|_| depth == 1 && ends_line()).map(|first| first..token.line));
                depth = 0;
            }
            "}" if depth <= 1 => (first_line, depth) = (None, 0),
            "}" => depth -= 1,
            _ => {}
        }
        previous = token.text;
    }
    bodies
}
