//! The signs in a commit's diff.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use crate::mine::patch::{FilePatch, Patch};
use crate::syntax::lexer::{indent_of, is_word_letter, tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Minute,
    Tiny,
    Sizable,
    Large,
    SeveralPlaces,
    Spread,
    ChangesAWord,
    Rewrites,
    ChangesLoop,
    ChangesState,
    InShortFunction,
    InLongFunction,
    WithTest,
    WithDocuments,
    WholeFiles,
    MostlyDeletes,
    OnlyInserts,
    AddsCondition,
    ChangesCondition,
    ChangesOperator,
    ChangesNumber,
    AddsExit,
    AddsNullCheck,
    AddsRelease,
    AddsAssignment,
    AddsLock,
    Reorders,
    AddsDefinition,
    ChangesSignature,
    AddsNewNames,
    OnlyStrings,
    OnlyRenames,
    OnlyTypes,
    OnlyTopLevel,
    OnlyDirectives,
    OnlyLogging,
    Repetitive,
}

impl Shape {
    pub fn sign(self) -> &'static str {
        match self {
            Self::Minute => "changes one or two lines",
            Self::Sizable => "changes more than a dozen lines",
            Self::SeveralPlaces => "changes more than one place",
            Self::ChangesAWord => "changes a word or two",
            Self::Rewrites => "rewrites several lines",
            Self::ChangesLoop => "changes a loop",
            Self::ChangesState => "changes stored state",
            Self::InShortFunction => "is in little code",
            Self::InLongFunction => "is in much code",
            Self::Tiny => "changes a few lines",
            Self::Large => "changes many lines",
            Self::Spread => "changes many places",
            Self::WithTest => "comes with a test",
            Self::WithDocuments => "also changes documents",
            Self::WholeFiles => "also changes the set of files or the build",
            Self::MostlyDeletes => "mostly deletes",
            Self::OnlyInserts => "only inserts statements",
            Self::AddsCondition => "adds a condition",
            Self::ChangesCondition => "changes a condition",
            Self::ChangesOperator => "changes an operator",
            Self::ChangesNumber => "changes a number in a statement",
            Self::AddsExit => "adds an early exit",
            Self::AddsNullCheck => "adds a null check",
            Self::AddsRelease => "releases a resource",
            Self::AddsAssignment => "sets or resets a value",
            Self::AddsLock => "changes locking",
            Self::Reorders => "moves statements",
            Self::AddsDefinition => "adds a definition",
            Self::ChangesSignature => "changes a signature",
            Self::AddsNewNames => "brings in several new names",
            Self::OnlyStrings => "changes only text in strings",
            Self::OnlyRenames => "only replaces one name by another",
            Self::OnlyTypes => "changes only types, casts or qualifiers",
            Self::OnlyTopLevel => "changes nothing inside a function",
            Self::OnlyDirectives => "changes only imports or directives",
            Self::OnlyLogging => "changes only logging or assertions",
            Self::Repetitive => "repeats one change",
        }
    }
}

const CONDITIONS: [&str; 6] = ["if", "elif", "while", "unless", "?", "except"];
const LOOPS: [&str; 5] = ["for", "while", "loop", "continue", "break"];
const EXITS: [&str; 7] = ["return", "break", "continue", "goto", "raise", "throw", "Err"];
const NULLS: [&str; 7] = ["NULL", "nullptr", "null", "nil", "None", "undefined", "is_none"];
const OPERATORS: [&str; 17] =
    ["<", "<=", ">", ">=", "==", "!=", "===", "!==", "&&", "||", "!", "+", "-", "not", "and", "or", "|"];
const QUALIFIERS: &str = "( ) * & const static inline unsigned signed int long short char void size_t bool final pub mut extern register \
    volatile struct static_cast < > as : -> let var private public protected override noexcept constexpr { } ; ,";

type DiffLine = Vec<String>;

fn has(line: &DiffLine, words: &[&str]) -> bool {
    line.iter().any(|token| words.contains(&token.as_str()))
}

fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| is_word_letter(first) && !first.is_ascii_digit())
}

fn calls(line: &DiffLine, stems: &[&str]) -> bool {
    line.windows(2).any(|pair| {
        matches!(pair[1].as_str(), "(" | "!" | ".") && stems.iter().any(|stem| pair[0].to_lowercase().contains(stem))
    })
}

fn stores_in_member(line: &DiffLine) -> bool {
    line.windows(3).any(|it| {
        matches!(it[0].as_str(), "." | "->") && matches!(it[2].as_str(), "=" | "+=" | "-=" | "|=" | "&=" | "++" | "--")
    })
}

fn is_directive(line: &DiffLine) -> bool {
    matches!(line[0].as_str(), "#" | "import" | "from" | "use" | "using" | "@" | "package") || has(line, &["require"])
}

fn is_definition(line: &DiffLine) -> bool {
    let is_c_signature = line.len() > 3
        && is_name(&line[0])
        && (is_name(&line[1]) || line[1] == "*")
        && has(line, &["("])
        && !has(
            line,
            &[
                "=", ";", "return", "else", "new", "if", "case", "assert", "raise", "await", "for", "while", "defer",
                "go", "with", "not", "elif", "match",
            ],
        );
    is_c_signature
        || line.windows(2).any(|pair| {
            ["def", "fn", "func", "function", "class", "interface", "impl", "trait"].contains(&pair[0].as_str())
                && (is_name(&pair[1]) || pair[0] == "func" && line[0] == "func")
        })
}

/// Guessed from the indentation, since parsing every file of a history would take too long.
fn function_around(file: &FilePatch, line: usize) -> Range<usize> {
    const REACH: usize = 60;
    const CONTAINERS: [&str; 6] = ["class", "impl", "namespace", "trait", "interface", "mod"];
    let text = |at: usize| file.old_lines(at..at + 1);
    // Labels, directives and the ends of a signature stand at any depth.
    let depth = |at: usize| {
        let is_code = text(at).trim_start().starts_with(|first| is_word_letter(first) || first == '}');
        let is_label = file.language.is_c_family() && text(at).trim_end().ends_with(':');
        (is_code && !is_label).then(|| indent_of(text(at)).len())
    };
    let (mut start, mut least) = (line.saturating_sub(REACH), usize::MAX);
    for (at, own) in (start..=line).rev().filter_map(|at| Some((at, depth(at)?))) {
        if own < least && text(at).split([' ', '<']).take(5).any(|word| CONTAINERS.contains(&word)) {
            break;
        }
        // A method's class is most often out of reach, so the first signature above ends the search.
        let is_signature = || {
            is_definition(
                &tokens(file.language, text(at)).map(|it| it.text.to_owned()).chain([String::new()]).collect(),
            )
        };
        if own < least && (own == 0 || is_signature()) {
            (start, least) = (at, own);
            break;
        }
        least = least.min(own);
    }
    let is_past = |at: &usize| text(*at).is_empty() || depth(*at).is_some_and(|own| own <= least);
    start..(line + 1..line + REACH).find(is_past).unwrap_or(line + REACH)
}

/// Each token by how many more times the added lines have it than the removed.
pub fn token_balance<'a>(
    removed: impl Iterator<Item = &'a DiffLine>,
    added: impl Iterator<Item = &'a DiffLine>,
) -> BTreeMap<&'a str, i32> {
    let mut balance = BTreeMap::new();
    removed.flatten().for_each(|token| *balance.entry(token.as_str()).or_insert(0) -= 1);
    added.flatten().for_each(|token| *balance.entry(token.as_str()).or_insert(0) += 1);
    balance.retain(|_, count| *count != 0);
    balance
}

pub fn shapes(patch: &Patch) -> Vec<Shape> {
    let (added, removed): (Vec<&DiffLine>, Vec<&DiffLine>) = (patch.added().collect(), patch.removed().collect());
    let (size, places) = (added.len() + removed.len(), patch.edits().count());
    let balance = token_balance(patch.removed(), patch.added());
    let gains = |test: &dyn Fn(&DiffLine) -> bool| {
        added.iter().filter(|line| test(line)).count() > removed.iter().filter(|line| test(line)).count()
    };
    let all_lines = |test: &dyn Fn(&DiffLine) -> bool| added.iter().chain(&removed).all(|line| test(line));
    let all_tokens = |test: &dyn Fn(&str) -> bool| !balance.is_empty() && balance.keys().all(|token| test(token));
    let is_condition = |line: &DiffLine| line[0] != "#" && has(line, &CONDITIONS);
    let is_slight = balance.values().map(|count| count.abs()).sum::<i32>() <= 8;
    let is_top_level = patch.files.iter().all(|file| {
        let changed =
            file.edits.iter().flat_map(|it| [file.old_lines(it.hunk.old.clone()), file.new_lines(it.hunk.new.clone())]);
        let mut lines = changed.flat_map(str::lines);
        lines.all(|line| !line.starts_with([' ', '\t']) || line.trim_start().starts_with(['*', '/', '#']))
    });
    let new_names = || {
        let unknown = |file: &'_ FilePatch| {
            let names: HashSet<&String> =
                file.edits.iter().flat_map(|edit| edit.added.iter().flatten()).filter(|token| is_name(token)).collect();
            names.into_iter().take(200).filter(|name| !file.old.contains(name.as_str())).count()
        };
        patch.files.iter().map(unknown).sum::<usize>()
    };
    let distinct: HashSet<_> = patch
        .edits()
        .map(|edit| token_balance(edit.removed.iter(), edit.added.iter()).into_keys().collect::<Vec<_>>())
        .collect();
    let is_logging = |line: &DiffLine| {
        calls(line, &["log", "debug", "trace", "print", "warn", "assert", "info"]) || line[0].starts_with('"')
    };
    let functions = patch
        .files
        .iter()
        .flat_map(|file| file.edits.iter().map(move |edit| (&file.path, function_around(file, edit.hunk.old.start))));
    let surrounding_lines: usize =
        functions.take(12).collect::<HashSet<_>>().iter().map(|(_, lines)| lines.len()).sum();
    let tests = [
        (Shape::Minute, size <= 2),
        (Shape::InShortFunction, surrounding_lines < 20),
        (Shape::InLongFunction, surrounding_lines > 50),
        (Shape::Tiny, size <= 6),
        (Shape::Sizable, size > 12),
        (Shape::SeveralPlaces, places > 1),
        (Shape::ChangesAWord, !balance.is_empty() && balance.values().map(|count| count.abs()).sum::<i32>() <= 3),
        (Shape::Rewrites, removed.len() >= 2 && added.len() >= 3),
        (Shape::ChangesLoop, added.iter().chain(&removed).any(|line| has(line, &LOOPS))),
        (Shape::ChangesState, added.iter().chain(&removed).any(|line| stores_in_member(line))),
        (Shape::Large, size > 30),
        (Shape::Spread, places > 4),
        (Shape::WithTest, patch.touches_tests),
        (Shape::WithDocuments, patch.touches_documents),
        (Shape::WholeFiles, patch.whole_files > 0),
        (Shape::MostlyDeletes, removed.len() > added.len() + added.len() / 2),
        (Shape::OnlyInserts, removed.is_empty() && !is_top_level && size <= 12),
        (Shape::AddsCondition, gains(&is_condition)),
        (
            Shape::ChangesCondition,
            patch.edits().any(|edit| {
                edit.removed.iter().any(is_condition)
                    && edit.added.iter().any(|line| is_condition(line) && !edit.removed.contains(line))
            }),
        ),
        (
            Shape::ChangesOperator,
            !removed.is_empty()
                && size <= 12
                && balance.iter().any(|(token, count)| *count > 0 && OPERATORS.contains(token)),
        ),
        (
            Shape::ChangesNumber,
            is_slight
                && !is_top_level
                && !removed.is_empty()
                && balance.keys().any(|token| token.starts_with(|first: char| first.is_ascii_digit())),
        ),
        (Shape::AddsExit, gains(&is_condition) && gains(&|line| has(line, &EXITS))),
        (
            Shape::AddsNullCheck,
            gains(&|line| {
                is_condition(line)
                    && (has(line, &NULLS) || line.windows(3).any(|it| it[0] == "!" && is_name(&it[1]) && it[2] != "("))
            }),
        ),
        (
            Shape::AddsRelease,
            gains(&|line| {
                calls(line, &["free", "close", "release", "destroy", "delete", "unref", "decref", "dispose", "cleanup"])
            }),
        ),
        (
            Shape::AddsAssignment,
            size <= 12 && gains(&|line| has(line, &["="]) && line.len() <= 9 && !is_definition(line)),
        ),
        (
            Shape::AddsLock,
            added.iter().any(|line| {
                calls(line, &["_lock", "unlock", "mutex", "atomic"]) || has(line, &["lock", "Lock", "synchronized"])
            }),
        ),
        (Shape::Reorders, balance.is_empty() && size <= 16),
        (Shape::AddsDefinition, gains(&is_definition)),
        (Shape::ChangesSignature, removed.iter().any(|line| is_definition(line) && !added.contains(line))),
        (Shape::AddsNewNames, new_names() >= 3),
        (Shape::OnlyStrings, all_tokens(&|token| token.starts_with(['"', '\'', '`']) || matches!(token, "," | "+"))),
        (Shape::OnlyRenames, all_tokens(&is_name) && balance.values().sum::<i32>() == 0 && places > 1),
        (
            Shape::OnlyTypes,
            all_tokens(&|token| token.ends_with("_t") || QUALIFIERS.split_whitespace().any(|word| word == token)),
        ),
        (Shape::OnlyTopLevel, is_top_level),
        (Shape::OnlyDirectives, all_lines(&is_directive)),
        (Shape::OnlyLogging, all_lines(&is_logging)),
        (Shape::Repetitive, places >= 3 && distinct.len() * 2 <= places),
    ];
    tests.into_iter().filter(|(_, holds)| *holds).map(|(shape, _)| shape).collect()
}

/// The edit drops code or marks it as unused, and brings in nothing else.
pub fn only_discards(patch: &Patch) -> bool {
    const MARKS: &str = "( ) [ ] # @ ; = := , void allow dead_code SuppressWarnings";
    let is_mark = |token: &str| {
        token.starts_with('_') || token.to_lowercase().contains("unused") || MARKS.split(' ').any(|mark| mark == token)
    };
    // In `(void)x;` and `_ = x`, the name is new too.
    let discards = |line: &&DiffLine| {
        line.len() <= 5 && line.iter().filter(|token| !is_mark(token)).count() == 1 && has(line, &["void", "_"])
    };
    let balance = token_balance(patch.removed(), patch.added().filter(|line| !discards(line)));
    let is_only_moved = balance.is_empty() && !patch.added().any(|line| discards(&line));
    !is_only_moved && balance.iter().all(|(token, count)| *count < 0 || is_mark(token))
}
