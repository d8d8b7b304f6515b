//! A commit's changes to code, without those to tests, documents, comments and layout.

use std::ops::Range;
use std::sync::OnceLock;

use anyhow::Result;

use crate::history::{self, FileChange, History, Hunk};
use crate::suite::cases::spec::stays_inside;
use crate::suite::decode;
use crate::syntax::Language;
use crate::syntax::lexer::{self, TokenKind};
use crate::syntax::lines::LineStarts;
use crate::syntax::outline::{self, Item};
use crate::syntax::roles::{Role, is_generated, role_of};

/// A commit that changes more files of code is no single fix, so its files are not read.
const MOST_FILES: usize = 12;
const LARGEST_FILE: usize = 4 << 20;

pub struct CodeHunk {
    pub hunk: Hunk,
    /// The hunk's lines of code, each as its tokens.
    pub removed: Vec<Vec<String>>,
    pub added: Vec<Vec<String>>,
}

pub struct FilePatch {
    pub path: String,
    pub language: Language,
    pub role: Role,
    pub old: String,
    pub new: String,
    /// Every hunk, which maps old lines to new.
    pub hunks: Vec<Hunk>,
    /// The hunks that change code.
    pub edits: Vec<CodeHunk>,
    starts: [LineStarts; 2],
    outline: OnceLock<Vec<Item>>,
}

impl FilePatch {
    pub fn old_lines(&self, lines: Range<usize>) -> &str {
        self.starts[0].slice(&self.old, lines)
    }

    pub fn new_lines(&self, lines: Range<usize>) -> &str {
        self.starts[1].slice(&self.new, lines)
    }

    /// Of the file before the fix.
    pub fn outline(&self) -> &[Item] {
        self.outline.get_or_init(|| outline::of_file(self.language, &self.old))
    }
}

#[derive(Default)]
pub struct Patch {
    pub files: Vec<FilePatch>,
    pub touches_tests: bool,
    pub touches_documents: bool,
    pub touches_foreign: bool,
    pub touches_comments: bool,
    /// Files of code that came or went.
    pub whole_files: usize,
    pub is_sweeping: bool,
}

impl Patch {
    /// `is_chosen` reads the files however many they are, and falls back on any text if no code changed.
    pub fn read(history: &History, changes: &[FileChange], is_chosen: bool) -> Result<Self> {
        let mut patch = Self::default();
        let mut code = Vec::new();
        for change in with_renames(changes) {
            match role_of(&change.path) {
                Role::Test => patch.touches_tests = true,
                Role::Aside => patch.touches_documents = true,
                Role::Foreign => patch.touches_foreign = true,
                role => code.push((change, role)),
            }
        }
        patch.is_sweeping = code.len() > MOST_FILES;
        if !patch.is_sweeping || is_chosen {
            code.into_iter().try_for_each(|(change, role)| patch.add(history, &change, role))?;
        }
        if patch.files.iter().any(|file| file.role == Role::Source) && !is_chosen {
            patch.whole_files += patch.files.extract_if(.., |file| file.role == Role::Build).count();
        }
        Ok(patch)
    }

    /// The files that a case is made of.
    pub fn of_fix(history: &History, changes: &[FileChange], is_chosen: bool) -> Result<Self> {
        let mut patch = Self::read(history, changes, is_chosen)?;
        if is_chosen {
            patch.add_any_text(history, changes)?;
        }
        if patch.files.iter().any(|file| file.role == Role::Source) {
            patch.files.retain(|file| file.role == Role::Source);
        }
        patch.files.iter_mut().for_each(|file| file.language = Language::of_file(&file.path, &file.old));
        Ok(patch)
    }

    /// For a commit that the user chose although it changes no code that is shipped.
    fn add_any_text(&mut self, history: &History, changes: &[FileChange]) -> Result<()> {
        for is_code in [true, false] {
            let mut others =
                changes.iter().filter(|change| (Language::from_path(&change.path) != Language::Text) == is_code);
            if self.files.is_empty() {
                others.try_for_each(|change| self.add(history, change, Role::Aside))?;
            }
        }
        Ok(())
    }

    fn add(&mut self, history: &History, change: &FileChange, role: Role) -> Result<()> {
        let Some((old, new)) = change.old.zip(change.new) else {
            self.whole_files += 1;
            return Ok(());
        };
        let (old, new) = (history.contents(old)?, history.contents(new)?);
        if old.len().max(new.len()) > LARGEST_FILE || !stays_inside(&change.path) {
            self.touches_foreign = true;
            return Ok(());
        }
        let (old, new) = (decode(&old), decode(&new));
        if old.contains('\0') || role != Role::Aside && is_generated(&new) {
            self.touches_foreign = true;
            return Ok(());
        }
        let language = Language::from_path(&change.path);
        let hunks = history::hunks(&old, &new)?;
        let (old_side, new_side) = (Side::new(language, &old), Side::new(language, &new));
        let mut edits = Vec::new();
        for hunk in &hunks {
            if old_side.is_test(hunk.old.start) || new_side.is_test(hunk.new.end.saturating_sub(1)) {
                self.touches_tests = true;
                continue;
            }
            let (removed, added) = (old_side.code(&hunk.old), new_side.code(&hunk.new));
            let is_reindented = language.syntax.indentation_makes_blocks
                && !added.is_empty()
                && old_side.indents(&hunk.old) != new_side.indents(&hunk.new)
                && added.len() == removed.len();
            if removed.concat() != added.concat() || is_reindented {
                edits.push(CodeHunk { hunk: hunk.clone(), removed, added });
            } else {
                self.touches_comments = true;
            }
        }
        let starts = [old_side.starts, new_side.starts];
        if !edits.is_empty() {
            self.files.push(FilePatch {
                path: change.path.clone(),
                language,
                role,
                old,
                new,
                hunks,
                edits,
                starts,
                outline: OnceLock::new(),
            });
        }
        Ok(())
    }

    pub fn edits(&self) -> impl Iterator<Item = &CodeHunk> {
        self.files.iter().flat_map(|file| &file.edits)
    }

    pub fn added(&self) -> impl Iterator<Item = &Vec<String>> {
        self.edits().flat_map(|edit| &edit.added)
    }

    pub fn removed(&self) -> impl Iterator<Item = &Vec<String>> {
        self.edits().flat_map(|edit| &edit.removed)
    }

    pub fn changed_lines(&self) -> usize {
        self.added().count() + self.removed().count()
    }
}

/// A file that went and its likely heir are one file, under its old path. One that only moved is left out.
fn with_renames(changes: &[FileChange]) -> Vec<FileChange> {
    let name = |change: &FileChange| change.path.rsplit('/').next().unwrap_or_default().to_owned();
    let (mut came, mut others): (Vec<FileChange>, Vec<FileChange>) =
        changes.iter().cloned().partition(|change| change.old.is_none());
    let extension = |change: &FileChange| change.path.rsplit('.').next().unwrap_or_default().to_owned();
    let is_one_pair = came.len() == 1 && others.iter().filter(|change| change.new.is_none()).count() == 1;
    if came.len() <= MOST_FILES {
        for gone in others.iter_mut().filter(|change| change.new.is_none()) {
            let is_only_heir = |new: &FileChange| is_one_pair && extension(new) == extension(gone);
            if let Some(at) =
                came.iter().position(|new| new.new == gone.old || name(new) == name(gone) || is_only_heir(new))
            {
                gone.new = came.remove(at).new;
            }
        }
    }
    others.into_iter().chain(came).filter(|change| change.old != change.new).collect()
}

/// One version of a file, from which hunks are cut without reading all of it.
struct Side<'a> {
    language: Language,
    text: &'a str,
    starts: LineStarts,
    /// Where Python's strings of several lines are.
    long_strings: Vec<Range<usize>>,
    /// Rust keeps tests at the end of the file that they test.
    tests_from: usize,
}

impl<'a> Side<'a> {
    fn new(language: Language, text: &'a str) -> Self {
        let starts = LineStarts::of(text);
        let tests = || {
            text.match_indices("\n#[cfg(test)]\nmod ")
                .map(|(at, _)| at)
                .find(|at| text[at + 14..].lines().next().is_some_and(|line| line.ends_with('{')))
        };
        let long_strings = lexer::tokens(language, if language.syntax.has_docstrings { text } else { "" })
            .filter(|token| token.kind == TokenKind::Quoted && token.text.contains('\n'))
            .map(|token| token.offset..token.offset + token.text.len())
            .collect();
        Self {
            language,
            text,
            starts,
            long_strings,
            tests_from: language.tests.are_inline.then(tests).flatten().unwrap_or(usize::MAX),
        }
    }

    fn offset(&self, line: usize) -> usize {
        self.starts.offset(self.text, line)
    }

    fn is_test(&self, line: usize) -> bool {
        self.offset(line) > self.tests_from
    }

    fn indents(&self, lines: &Range<usize>) -> Vec<usize> {
        let text = &self.text[self.offset(lines.start)..self.offset(lines.end)];
        lexer::code_lines(self.language, text).iter().map(|line| line.indent).collect()
    }

    /// As against a `/*` in a string, a regular expression or a comment of one line.
    fn opens_comment(&self, at: usize) -> bool {
        let start = self.text[..at].rfind('\n').map_or(0, |end| end + 1);
        let mut tokens = lexer::with_comments(self.language, &self.text[start..]);
        tokens
            .find(|token| start + token.offset >= at)
            .is_some_and(|it| start + it.offset == at && it.kind == TokenKind::Comment)
    }

    fn code(&self, lines: &Range<usize>) -> Vec<Vec<String>> {
        let (start, end) = (self.offset(lines.start), self.offset(lines.end));
        let before = &self.text[..start];
        // A hunk may begin inside a comment or a docstring.
        let opening = match self.language {
            _ if start == end => return Vec::new(),
            language if language.syntax.has_docstrings => {
                self.long_strings.iter().find(|span| span.contains(&start)).map(|span| span.start)
            }
            language if !language.has_block_comments() => None,
            _ => before.rfind("/*").filter(|at| !before[*at..].contains("*/") && self.opens_comment(*at)),
        };
        let from = opening.unwrap_or(start);
        let mut code: Vec<Vec<String>> = Vec::new();
        let mut last_line = None;
        for token in lexer::tokens(self.language, &self.text[from..]).take_while(|token| from + token.offset < end) {
            let is_docstring =
                token.kind == TokenKind::Quoted && token.text.starts_with("\"\"\"") && last_line != Some(token.line)
                    || token.text == "r"
                        && last_line != Some(token.line)
                        && self.text[from + token.offset..].starts_with("r\"\"\"");
            if from + token.offset < start || is_docstring {
                continue;
            }
            if last_line.replace(token.line) != Some(token.line) {
                code.push(Vec::new());
            }
            code.last_mut().into_iter().for_each(|line| line.push(token.text.to_owned()));
        }
        code
    }
}
