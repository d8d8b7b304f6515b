//! Takes whole functions and declarations out of a block, and matches them to the case's by name.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::ops::Range;

use super::blocks::Block;
use super::directions;
use super::edits::Edits;
use super::imports::Offered;
use super::lines::{self, is_ellipsis};
use super::subject::{Replacement, Subject, Unit, overlaps};
use crate::syntax::layout::{reindent, start_of_preamble};
use crate::syntax::outline::{self, Item, ItemKind, bare_name};
use crate::syntax::tree::Tree;
use crate::syntax::{Language, imports, lexer};

/// Adds the block's definitions to `edits`, and returns the stretches that must be placed line by line.
pub fn take(subject: &Subject, language: Language, block: &Block, edits: &mut Edits) -> Vec<String> {
    let block = &Block { text: without_imports(subject, language, block, edits), ..block.clone() };
    let lines: Vec<&str> = block.text.lines().collect();
    let text_of = |range: &Range<usize>| lines[range.start.min(lines.len())..range.end.min(lines.len())].join("\n");
    let mut items = outline::items(&Tree::of_fragment(language, &block.text));
    let is_taken_whole = |item: &Item| match item.kind {
        ItemKind::Container => is_new_class(subject, item, &text_of(&item.lines)),
        kind => !matches!(kind, ItemKind::Other | ItemKind::Import),
    };
    items.retain(|item| !item.in_function && is_taken_whole(item));
    let is_nested_in_unit = |item: &Item| {
        subject.units.iter().any(|unit| unit.items.iter().any(|own| own.in_function && own.name() == item.name()))
    };
    let is_definition = |item: &Item| {
        item.kind == ItemKind::Function
            && !is_nested_in_unit(item)
            && !is_statement(item)
            && is_closed(language, &text_of(&item.lines))
    };
    let has_functions = items.iter().any(|item| is_definition(item) || item.kind == ItemKind::Container);
    let stands_alone = |item: &Item| {
        let text = text_of(&item.lines);
        let starts = ["#", "struct ", "typedef ", "enum ", "union ", "pub ", "class ", "type ", "interface "];
        let is_type_or_macro = starts.iter().any(|start| text.starts_with(start))
            && (text.starts_with(['#', 'c']) || text.contains('{') && !text.contains("= {"));
        is_closed(language, &text) && (is_type_or_macro || is_constant(subject, item, &text, &block.lead))
    };
    // Statements out of a function parse as declarations too.
    let shows_declarations = subject.units.iter().any(|unit| !unit.is_function());
    if !has_functions && (shows_declarations || !items.iter().all(stands_alone)) {
        return vec![block.text.clone()];
    }
    let mut is_taken = vec![false; lines.len()];
    for item in items.iter().filter(|item| item.kind != ItemKind::Function || is_definition(item)) {
        let is_free = is_taken.get(item.lines.start) == Some(&false);
        let start = start_of_preamble(language, &lines, item.lines.start.min(lines.len()));
        let preamble = lines[start..].iter().take(item.lines.start - start).filter(|line| !is_ellipsis(line.trim()));
        let preamble: String = preamble.flat_map(|line| [line, "\n"]).collect();
        if is_free && add(subject, language, item, (&preamble, &text_of(&item.lines)), &block.lead, edits) {
            is_taken.iter_mut().take(item.lines.end).skip(start).for_each(|taken| *taken = true);
        }
    }
    let mut numbered = lines.iter().zip(&is_taken).peekable();
    let mut rest = Vec::new();
    while numbered.peek().is_some() {
        let stretch: Vec<&str> = numbered.by_ref().take_while(|(_, taken)| !**taken).map(|(line, _)| *line).collect();
        rest.push(stretch.join("\n"));
    }
    // What stands around whole functions is their class, their attributes, or calls that show their use.
    let may_be_an_edit = |stretch: &String| {
        let in_unit =
            |line: &str| subject.units.iter().any(|unit| unit.before.lines().any(|own| own.trim() == line.trim()));
        let names_unit = subject
            .units
            .iter()
            .flat_map(|unit| &unit.items)
            .any(|own| own.kind == ItemKind::Function && stretch.contains(bare_name(own.name())));
        let shares_a_line = lines::of(language, stretch).iter().any(|line| line.is_telling() && in_unit(line.text));
        let is_unfinished =
            names_unit && (!is_closed(language, stretch) || stretch.lines().any(|line| is_ellipsis(line.trim())));
        !has_functions || shares_a_line || is_unfinished || !is_taken.contains(&true)
    };
    rest.retain(may_be_an_edit);
    rest
}

/// Takes out the imports that are meant for the top of the file.
fn without_imports(subject: &Subject, language: Language, block: &Block, edits: &mut Edits) -> String {
    let mut found = imports::find(language, &block.text);
    let mut lines: Vec<&str> = block.text.lines().collect();
    let is_shown = |text: &str| subject.units.iter().any(|unit| unit.before.contains(text));
    // Where the prompt shows the imports, they are lines like any other.
    if found.iter().any(|import| !import.is_indented && is_shown(&import.text)) {
        return block.text.clone();
    }
    // The first of some statements cut from a function may be an import, and is then no less indented than they are.
    let is_among_statements = |end: usize| {
        let next = lines[end.min(lines.len())..].iter().take_while(|line| !line.trim().is_empty());
        let mut statements = next.skip_while(|line| line.starts_with("import ") || line.starts_with("from ")).take(1);
        language.imports.stand_among_statements
            && statements.any(|line| {
                !line.starts_with([' ', '\t', '@', '#', '.']) && !line.contains("def ") && !line.starts_with("class ")
            })
    };
    found.retain(|import| !import.is_indented && !is_among_statements(import.lines.end));
    let is_go_group =
        |line: &str| language.imports.come_in_groups && (line == "import (" || line.starts_with("package "));
    for import in found {
        let after = lines.get(import.lines.end).is_some_and(|line| language.imports.come_in_groups && *line == ")");
        lines
            .iter_mut()
            .take(import.lines.end + usize::from(after))
            .skip(import.lines.start)
            .for_each(|line| *line = "");
        if !block.illustrates() || edits.is_empty() || block.lead.contains("import") {
            edits.imports.push(Offered { import, language, lead: block.lead.clone() });
        }
    }
    // Further down, such a line stands in a string.
    let head =
        lines.iter().take_while(|line| is_go_group(line) || line.trim().is_empty() || line.starts_with("//")).count();
    lines.extract_if(..head, |line| is_go_group(line)).for_each(drop);
    lines.join("\n")
}

/// A class or `impl` that the case's files lack, as against one that only frames the changed methods.
fn is_new_class(subject: &Subject, item: &Item, text: &str) -> bool {
    let head = text.lines().next().unwrap_or_default().trim_end_matches(['{', ' ']);
    let is_known = |file: &String| {
        if head.starts_with("impl") {
            file.contains(head) || !head.contains(" for ") && file.contains(item.name())
        } else {
            file.contains(item.name())
        }
    };
    let holds_a_unit = subject.units.iter().flat_map(|unit| &unit.items).any(|own| {
        own.kind == ItemKind::Function && own.owner.is_none() && text.contains(&format!(" {}(", own.name()))
    });
    item.owner.is_none() && !item.names.is_empty() && !holds_a_unit && !subject.case.tree.values().any(is_known)
}

/// A declaration in a block of its own that belongs outside the functions.
fn is_constant(subject: &Subject, item: &Item, text: &str, lead: &str) -> bool {
    let name = item.name();
    let is_local = |unit: &Unit| {
        unit.before.contains(name)
            && !subject.outline(&unit.path).iter().any(|it| it.name() == name && it.owner.is_none())
    };
    let looks_global =
        name.len() > 2 && !name.contains(char::is_lowercase) || name.starts_with('_') || text.starts_with("static ");
    let is_said_to_be =
        ["module", "top of the file", "file scope", "package", "global"].iter().any(|word| lead.contains(word));
    item.kind == ItemKind::Declaration
        && !text.starts_with([' ', '\t'])
        && (looks_global || is_said_to_be)
        && !subject.units.iter().any(is_local)
}

/// To a parser, `if (x) {…}` among methods and `FOR_EACH(x) {…}` in C look like functions.
fn is_statement(item: &Item) -> bool {
    ["if", "else", "for", "while", "switch", "catch"].contains(&item.name())
}

fn is_closed(language: Language, text: &str) -> bool {
    // Each branch of an `#if` may open the same bracket.
    text.contains("#el") || lexer::balance(language, text) == 0
}

struct Known<'a> {
    path: &'a str,
    lines: Range<usize>,
    text: String,
    is_in_unit: bool,
    /// Its class, where that is known.
    owner: Option<&'a str>,
}

/// False if the item must be placed line by line instead. `preamble` is the comments and attributes above it.
fn add(
    subject: &Subject,
    language: Language,
    item: &Item,
    (preamble, text): (&str, &str),
    lead: &str,
    edits: &mut Edits,
) -> bool {
    let Some(known) = namesake(subject, language, item, text, lead) else {
        let is_example = item.name() == "main" || item.name().to_lowercase().starts_with("test");
        // A function under a new name, or a macro's loop, may still be a version of the case's lines.
        let is_a_version = subject.units.iter().any(|unit| {
            shared_share(language, text, &unit.before) > 0.6 && shared_share(language, &unit.before, text) > 0.6
        }) || item.kind == ItemKind::Function
            && subject.units.iter().any(|unit| lexer::words(language, &unit.before).any(|word| word == item.name()))
            && subject
                .units
                .iter()
                .any(|unit| unit.before.lines().any(|line| Some(line.trim()) == text.lines().next().map(str::trim)));
        if !is_example && !is_a_version {
            edits.add_definition(language, item, &format!("{preamble}{text}"));
        }
        return !is_a_version;
    };
    let attributes = if language.syntax.has_attributes {
        new_attributes(subject, language, &known, preamble)
    } else {
        String::new()
    };
    let text = &(attributes + text);
    if lexer::same_code(language, text, &known.text) {
        return true;
    }
    let is_abridged = text.lines().any(|line| is_ellipsis(line.trim()) && !known.text.contains(line.trim()))
        || text.contains("{ ... }")
        || language.syntax.indentation_makes_blocks && stops_early(language, text, &known.text);
    if is_abridged {
        let is_only_mentioned = known.path.is_empty() || text.lines().count() < 4;
        return !known.is_in_unit && is_only_mentioned;
    }
    let (new, model): (Vec<&str>, _) = (text.lines().collect(), known.text.lines().next().unwrap_or_default());
    // Decorators that the answer does not repeat stay, unless to drop them is all that it could mean.
    let decorators = known
        .text
        .lines()
        .take_while(|line| line.trim_start().starts_with('@') && !text.trim_start().starts_with('@'))
        .count();
    let undecorated = known.text.lines().skip(decorators).collect::<Vec<_>>().join("\n");
    let drops_them = directions::rearranges(lead) && lexer::same_code(language, text, &undecorated);
    let decorators = if drops_them { 0 } else { decorators };
    let text = reindent(&new, new.first().unwrap_or(&""), model, &known.text);
    edits.add_whole(Replacement {
        path: known.path.to_owned(),
        lines: known.lines.start + decorators..known.lines.end,
        text,
    });
    true
}

/// The lines of Rust attributes in `preamble` that the known definition lacks.
fn new_attributes(subject: &Subject, language: Language, known: &Known, preamble: &str) -> String {
    let above: Vec<&str> = subject.file(known.path).lines().take(known.lines.start).collect();
    let old_preamble = &above[start_of_preamble(language, &above, above.len())..];
    let is_new =
        |line: &&str| line.trim().starts_with("#[") && !old_preamble.iter().any(|old| old.trim() == line.trim());
    preamble.lines().filter(is_new).flat_map(|line| [line, "\n"]).collect()
}

/// Python has no closing brace to show whether a function goes on.
fn stops_early(language: Language, text: &str, original: &str) -> bool {
    let (new, old) = (lines::of(language, text), lines::of(language, original));
    // A line that the answer adds, such as a `return`, may also stand among those that it leaves out.
    let last_given = new.last().and_then(|last| old.iter().rposition(|line| line.key == last.key));
    let is_left_out = |(at, line): &(usize, &lines::NormalLine)| {
        last_given.map_or_else(|| !new.iter().any(|own| own.key == line.key), |last| *at > last)
    };
    let left_out: Vec<_> = old.iter().enumerate().rev().take_while(is_left_out).map(|(_, line)| line).collect();
    let indent = |line: &lines::NormalLine| lexer::indent_of(line.text).len();
    let body_indent = new.iter().map(indent).filter(|own| Some(*own) > new.first().map(indent)).min();
    let last_statement = new.iter().rfind(|line| Some(indent(line)) == body_indent && line.is_telling());
    let is_finished = last_statement.is_some_and(|line| matches!(line.tokens[0], "return" | "raise"));
    let ends_on_an_old_line =
        new.last().is_some_and(|last| old.iter().any(|line| lines::likeness(line, last) > 0.6 || line.key == last.key));
    ends_on_an_old_line
        && !is_finished
        && left_out.iter().filter(|line| line.is_code()).count() >= 3
        && left_out.len() + new.len() >= old.len()
}

/// The share of the lines of `text` that `other` has too.
fn shared_share(language: Language, text: &str, other: &str) -> f32 {
    let keys: HashSet<String> = lexer::code_lines(language, other).into_iter().map(|line| line.key).collect();
    let own = lexer::code_lines(language, text);
    own.iter().filter(|line| keys.contains(&line.key)).count() as f32 / own.len().max(1) as f32
}

/// The definition of the same name. Of several, the one whose class is named, else the most alike that the prompt shows.
fn namesake<'a>(subject: &'a Subject, language: Language, item: &Item, text: &str, lead: &str) -> Option<Known<'a>> {
    let is_namesake = |other: &&Item| {
        other.kind == item.kind && !other.in_function && bare_name(other.name()) == bare_name(item.name())
    };
    let cut = |source: &str, lines: &Range<usize>| {
        source.lines().take(lines.end).skip(lines.start).collect::<Vec<_>>().join("\n")
    };
    let likeness =
        |known: &Known| shared_share(language, text, &known.text) + shared_share(language, &known.text, text);
    let rank = |known: &Known| {
        let is_named = known.owner.is_some() && known.owner == item.owner.as_deref();
        let is_shown = known.is_in_unit || subject.case.context.iter().any(|it| it.text.contains(known.text.trim()));
        let is_quoted = lexer::same_code(language, text, &known.text);
        let hints = [(lead.contains(known.path), 0.05), (known.is_in_unit, 0.2)];
        let hints = hints.into_iter().chain(known.owner.map(|owner| (lead.contains(owner), 0.5)));
        let merit = likeness(known) + hints.filter(|hint| hint.0).map(|hint| hint.1).sum::<f32>();
        (is_named, is_shown || is_quoted, merit)
    };
    let mut found: Vec<Known> = Vec::new();
    for unit in &subject.units {
        found.extend(unit.items.iter().filter(is_namesake).map(|own| Known {
            path: &unit.path,
            lines: unit.lines.start + own.lines.start..unit.lines.start + own.lines.end,
            text: cut(&unit.before, &own.lines),
            is_in_unit: true,
            owner: None,
        }));
    }
    // In C a name is unique, which saves parsing the files.
    if found.len() == 1
        && (language.semantics.function_names_are_unique || item.owner.is_none() && likeness(&found[0]) > 1.3)
    {
        return found.pop();
    }
    let name = bare_name(item.name());
    for (path, file) in subject.case.tree.iter().filter(|(_, file)| file.contains(name)) {
        for other in subject.outline(path).iter().filter(is_namesake) {
            let is_in_unit = subject.units.iter().any(|unit| unit.path == *path && overlaps(&unit.lines, &other.lines));
            found.push(Known {
                path,
                lines: other.lines.clone(),
                text: cut(file, &other.lines),
                is_in_unit,
                owner: other.owner.as_deref(),
            });
        }
    }
    // What only the context or the snippet shows has no file to be changed in.
    for shown in subject
        .case
        .context
        .iter()
        .map(|context| &context.text)
        .chain(&subject.case.template)
        .filter(|shown| found.is_empty() && shown.contains(name))
        .collect::<Vec<_>>()
    {
        let others = outline::of_file(language, shown);
        found.extend(others.iter().filter(is_namesake).map(|other| Known {
            path: "",
            lines: other.lines.clone(),
            text: cut(shown, &other.lines),
            is_in_unit: false,
            owner: None,
        }));
    }
    found.into_iter().rev().max_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(Ordering::Equal))
}
