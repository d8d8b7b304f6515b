//! Finds the code around a fix that a model needs in order to test it: callees, callers and a nearby test.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use super::project::Project;
use crate::suite::cases::prompt::fenced;
use crate::suite::cases::spec::Context;
use crate::syntax::mentions::{has_word, may_define};
use crate::syntax::outline::{self, Item, ItemKind, bare_name};
use crate::syntax::roles::{Role, role_of};
use crate::syntax::{Language, lexer, secrets};

/// The nearest files are searched, and fewer are parsed.
const MOST_FILES: usize = 1500;
const MOST_PARSED: usize = 60;
const LONGEST_ITEM: usize = 45;
const LONGEST_ADDED_ITEM: usize = 120;
const LONGEST_HEAD: usize = 90;
const CALLERS_OF_EACH: usize = 3;
/// From the changed function towards the public interface.
const CALLER_LEVELS: usize = 3;

struct ProjectFile<'a> {
    path: &'a str,
    text: String,
    items: OnceLock<Vec<Item>>,
}

pub struct RelatedCode<'a> {
    project: &'a Project<'a>,
    /// The changed files, then the nearest to them.
    sources: Vec<ProjectFile<'a>>,
    tests: Vec<ProjectFile<'a>>,
}

/// Some lines of a file in a fence, under its path. A gap is shown by an ellipsis.
pub fn excerpt(path: &str, text: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> String {
    // Before the cut, which could part a key from the line that marks it as one.
    let text = secrets::redacted(text);
    let lines: Vec<&str> = text.lines().collect();
    let shown: BTreeSet<usize> = ranges.into_iter().flat_map(|range| range.start..range.end.min(lines.len())).collect();
    let shown: Vec<usize> = shown.into_iter().collect();
    let stretches = shown.chunk_by(|a, b| a + 1 == *b).map(|it| lines[it[0]..=it[it.len() - 1]].join("\n"));
    let place = match (shown.first(), shown.last()) {
        (Some(first), Some(last)) if shown.len() < lines.len() => {
            format!(", lines {}-{} of {}", first + 1, last + 1, lines.len())
        }
        _ => String::new(),
    };
    format!(
        "{path}{place}\n{}",
        fenced(Language::from_path(path).fence_tag(), &stretches.collect::<Vec<_>>().join("\n…\n"))
    )
}

impl ProjectFile<'_> {
    fn items(&self) -> &[Item] {
        self.items.get_or_init(|| outline::of_file(Language::from_path(self.path), &self.text))
    }

    /// A long item by its first and last lines, and those around each line that `is_telling`.
    fn show(&self, item: &Item, margin: usize, is_telling: impl Fn(&str) -> bool) -> String {
        let Range { start, end } = item.lines;
        if item.lines.len() <= LONGEST_ITEM {
            return excerpt(self.path, &self.text, [item.lines.clone()]);
        }
        let telling = self.text.lines().enumerate().take(end).skip(start).filter(|(_, line)| is_telling(line));
        let around = telling
            .take(LONGEST_ITEM / (2 * margin + 1))
            .map(|(at, _)| at.saturating_sub(margin).max(start)..end.min(at + margin + 1));
        excerpt(self.path, &self.text, around.chain([start..start + 5, end - 1..end]))
    }
}

impl<'a> RelatedCode<'a> {
    pub fn new(project: &'a Project<'a>) -> Self {
        let case = project.case;
        let (first, language) = (case.code.first().map_or("", |code| &code.path), case.language());
        let is_changed = |path: &str| case.code.iter().any(|code| code.path == path);
        let mut paths: Vec<&str> = project
            .paths()
            .into_iter()
            .filter(|path| is_changed(path) || language.is_kin_of(Language::from_path(path)))
            .collect();
        let shared = |path: &str| path.split('/').zip(first.split('/')).take_while(|(a, b)| a == b).count();
        paths.sort_by_key(|path| {
            (!is_changed(path), !case.tree.contains_key(*path), Reverse(shared(path)), path.matches('/').count())
        });
        let read = |is_wanted: &dyn Fn(&str) -> bool| {
            let wanted = paths.iter().filter(|path| is_wanted(path)).take(MOST_FILES);
            wanted
                .filter_map(|path| Some(ProjectFile { path, text: project.text(path)?, items: OnceLock::new() }))
                .collect()
        };
        let sources = read(&|path| is_changed(path) || role_of(path) == Role::Source);
        Self { project, sources, tests: read(&|path| role_of(path) == Role::Test) }
    }

    fn changed(&self) -> impl Iterator<Item = &ProjectFile<'a>> {
        self.sources.iter().filter(|file| self.project.case.code.iter().any(|code| code.path == file.path))
    }

    fn changed_functions(&self) -> Vec<&str> {
        let case = self.project.case;
        let around = |lines: &Range<usize>, item: &Item| {
            item.kind == ItemKind::Function
                && !item.in_function
                && item.lines.start < lines.end
                && lines.start < item.lines.end
        };
        let places = case.code.iter().zip(&case.spans).flat_map(|(code, lines)| {
            self.changed().filter(|file| file.path == code.path).map(move |file| (file, lines))
        });
        places
            .flat_map(|(file, lines)| file.items().iter().filter(move |item| around(lines, item)))
            .map(|item| bare_name(item.name()))
            .collect()
    }

    fn may_parse(&self, file: &ProjectFile) -> bool {
        file.items.get().is_some()
            || self.sources.iter().filter(|file| file.items.get().is_some()).count() < MOST_PARSED
    }

    /// Each changed file: whole if it has at most `most_bytes`, else what stands above its first function.
    pub fn changed_files(&self, most_bytes: usize) -> Vec<String> {
        let show = |file: &ProjectFile| {
            let first_function =
                file.items().iter().find(|item| matches!(item.kind, ItemKind::Function | ItemKind::Container));
            let first_code =
                lexer::tokens(Language::from_path(file.path), &file.text).next().map_or(0, |token| token.line);
            let head =
                first_code..first_function.map_or(usize::MAX, |item| item.lines.start).min(first_code + LONGEST_HEAD);
            excerpt(file.path, &file.text, [if file.text.len() <= most_bytes { 0..usize::MAX } else { head }])
        };
        self.changed().map(show).collect()
    }

    /// The definitions of the names in the changed code, other than in a file of at most `shown_bytes`.
    pub fn declarations(&self, shown_bytes: usize) -> Vec<String> {
        let case = self.project.case;
        let code = case
            .code
            .iter()
            .flat_map(|code| [&code.after, &code.before].map(|text| lexer::words(case.language_of(&code.path), text)));
        let mut names: Vec<&str> = Vec::new();
        code.flatten()
            .filter(|word| word.len() > 2)
            .for_each(|word| names.extend((!names.contains(&word)).then_some(word)));
        let (changed, mut found) = (self.changed_functions(), Vec::new());
        for name in names.iter().filter(|name| !changed.contains(name)) {
            let defines = |item: &&Item| {
                !item.in_function
                    && item.kind != ItemKind::Import
                    && item.kind != ItemKind::Other
                    && item.names.iter().any(|own| bare_name(own) == *name)
            };
            // A plain word that is never called is most likely a local variable, and not worth parsing a file for.
            let is_used_as =
                |form: String| case.code.iter().any(|code| code.after.contains(&form) || code.before.contains(&form));
            let is_shared = name.contains(char::is_uppercase)
                || name.ends_with("_t")
                || is_used_as(format!("{name}("))
                || is_used_as(format!("struct {name}"));
            let is_worth_it = |file: &ProjectFile| file.items.get().is_some() || is_shared && self.may_parse(file);
            let files = self.sources.iter().filter(|file| may_define(&file.text, name) && is_worth_it(file));
            let mut definitions = files.filter_map(|file| Some((file, file.items().iter().rfind(defines)?)));
            let Some((file, item)) = definitions.next() else { continue };
            // A prototype does not say which file must be linked.
            let body = (item.kind != ItemKind::Function && case.language().is_c_family())
                .then(|| definitions.find(|(_, item)| item.kind == ItemKind::Function))
                .flatten();
            let is_shown = file.text.len() <= shown_bytes && self.changed().any(|it| it.path == file.path);
            let (file, item) = body.unwrap_or((file, item));
            let is_used = |line: &str| {
                item.kind != ItemKind::Function
                    && lexer::words(case.language(), line).last().is_some_and(|word| names.contains(&word))
            };
            let shown = (!is_shown).then(|| file.show(item, 0, is_used));
            found.extend(shown.filter(|shown| !found.contains(shown)));
        }
        found
    }

    /// For a prompt that lacks it: the nearest definition of a name, which may be given with its type, as `Type.name`.
    pub fn definition(&self, given: &str) -> Option<Context> {
        let mut words: Vec<&str> = given
            .split(['(', '<'])
            .next()?
            .split(|it| !lexer::is_word_letter(it))
            .filter(|it| !it.is_empty())
            .collect();
        let (name, changed) = (words.pop()?, self.changed_functions());
        let files =
            self.sources.iter().filter(|file| may_define(&file.text, name) && !secrets::holds_secret(&file.text));
        let defines = |(_, item): &(&ProjectFile, &Item)| {
            !item.in_function
                && !matches!(item.kind, ItemKind::Import | ItemKind::Other)
                && item.names.iter().any(|own| bare_name(own).trim_start_matches('#') == name)
        };
        let all =
            files.take(MOST_PARSED).flat_map(|file| file.items().iter().map(move |item| (file, item))).filter(defines);
        let lines_of = |file: &'_ ProjectFile, item: &Item| {
            file.text.lines().take(item.lines.end).skip(item.lines.start).map(str::to_owned).collect::<Vec<_>>()
        };
        let (file, item) = all.min_by_key(|(file, item)| {
            let place = format!(
                "{} {} {}",
                file.path,
                item.owner.as_deref().unwrap_or_default(),
                lines_of(file, item).first().map_or("", |it| it)
            );
            (!words.iter().all(|word| has_word(&place, word)), item.kind != ItemKind::Function, item.lines.len() == 1)
        })?;
        let lines = lines_of(file, item);
        // Of a long caller, the part around the call.
        let call = lines.iter().position(|line| changed.iter().any(|name| has_word(line, name))).unwrap_or(0);
        let start = call.saturating_sub(LONGEST_ADDED_ITEM / 2).min(lines.len().saturating_sub(LONGEST_ADDED_ITEM));
        let end = lines.len().min(start + LONGEST_ADDED_ITEM);
        let (head, tail) =
            ((start > 0).then(|| format!("{}\n...\n", lines[0])), (end < lines.len()).then_some("\n..."));
        let text = format!("{}{}{}", head.unwrap_or_default(), lines[start..end].join("\n"), tail.unwrap_or_default());
        Some(Context { path: file.path.to_owned(), text })
    }

    /// The callers of the changed functions, then theirs.
    pub fn callers(&self) -> Vec<String> {
        let mut names = self.changed_functions();
        let (mut seen, mut found) = (names.clone(), Vec::new());
        for _ in 0..CALLER_LEVELS {
            let mut next = Vec::new();
            for name in names {
                let mut callers = Vec::new();
                for file in self.sources.iter().filter(|file| has_word(&file.text, name) && self.may_parse(file)) {
                    let lines: Vec<&str> = file.text.lines().collect();
                    let calls = |item: &&Item| {
                        lines.iter().take(item.lines.end).skip(item.lines.start).any(|line| has_word(line, name))
                    };
                    let functions =
                        file.items().iter().filter(|item| item.kind == ItemKind::Function && !item.in_function);
                    callers.extend(
                        functions
                            .filter(|item| !seen.contains(&bare_name(item.name())))
                            .filter(calls)
                            .map(|item| (file, item)),
                    );
                    if callers.len() >= CALLERS_OF_EACH {
                        break;
                    }
                }
                for (file, item) in callers.into_iter().take(CALLERS_OF_EACH) {
                    found.push(file.show(item, 6, |line| has_word(line, name)));
                    seen.push(bare_name(item.name()));
                    next.push(bare_name(item.name()));
                }
            }
            next.truncate(2);
            names = next;
        }
        found
    }

    /// The path of the test that has most to do with the changed code, and its telling parts.
    pub fn sample_test(&self) -> Option<(&'a str, String)> {
        let names = self.changed_functions();
        let stem = |path: &'a str| {
            path.rsplit('/').next().unwrap_or_default().split('.').next().unwrap_or_default().trim_start_matches('_')
        };
        let merit = |file: &&ProjectFile<'a>| {
            let is_namesake = self.changed().any(|changed| stem(file.path).contains(stem(changed.path)));
            (
                names.iter().any(|name| has_word(&file.text, name)),
                is_namesake,
                stem(file.path).contains("test") && stem(file.path) != "conftest",
            )
        };
        let best = self.tests.iter().rev().max_by_key(merit)?;
        let start = lexer::tokens(Language::from_path(best.path), &best.text).next().map_or(0, |token| token.line);
        let mention = best
            .text
            .lines()
            .enumerate()
            .skip(start + 40)
            .find(|(_, line)| names.iter().any(|name| has_word(line, name)));
        let around = mention.map_or(start + 40..start + 70, |(at, _)| at.saturating_sub(10)..at + 20);
        Some((best.path, excerpt(best.path, &best.text, [start..start + 40, around])))
    }

    /// The nearest source files, by path.
    pub fn nearby_paths(&self, count: usize) -> Vec<&str> {
        self.sources.iter().take(count).chain(self.tests.iter().take(count / 4)).map(|file| file.path).collect()
    }
}
