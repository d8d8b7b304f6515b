//! Reads a writer's reply: files under their paths and a command, and the names of files that it wants to see.

use super::project::Project;
use crate::answer::blocks::{self, Block};
use crate::suite::cases::case::{TestFile, TestFiles};
use crate::suite::cases::spec::stays_inside;

const MOST_WANTED: usize = 6;

pub struct Written {
    pub command: String,
    pub files: TestFiles,
}

/// A file, or some of its lines counted from 1.
#[derive(Clone, PartialEq)]
pub struct RequestedFile {
    pub path: String,
    pub lines: Option<(usize, usize)>,
}

fn words(line: &str) -> impl DoubleEndedIterator<Item = &str> {
    line.split([' ', '\t', '`', '*', '"', '\'', ',', '(', ')'])
        .map(|word| word.trim_end_matches(['.', ':', '?', ';']).trim_start_matches("./"))
}

/// On the line above the block. A sentence counts only if it has a word that could be nothing but a path.
fn path_of(block: &Block) -> Option<&str> {
    let is_name =
        |word: &&str| stays_inside(word) && word.chars().all(|it| it.is_alphanumeric() || "._-/@+".contains(it));
    let mut names = words(&block.lead).filter(is_name);
    names.rfind(|word| word.contains('.') && !matches!(*word, "e.g" | "i.e") || word.ends_with("Makefile"))
}

/// None if the reply has no command.
pub fn test_in(reply: &str, project: &Project) -> Option<Result<Written, String>> {
    let mut blocks = blocks::fenced(reply);
    let is_shell = |block: &Block| ["sh", "bash", "shell"].contains(&block.tag.as_str());
    let command =
        blocks.iter().rposition(is_shell).map(|at| blocks.remove(at).text).filter(|it| !it.trim().is_empty())?;
    let mut files = TestFiles::new();
    for block in &blocks {
        let Some(path) = path_of(block) else {
            return Some(Err("A code block of it has no path on the line above it".into()));
        };
        if project.is_under_test(path) {
            return Some(Err(format!("It replaces {path}, which is part of the code that it should test")));
        }
        if files
            .keys()
            .any(|other: &String| other.starts_with(&format!("{path}/")) || path.starts_with(&format!("{other}/")))
        {
            return Some(Err(format!("It has both a file and a folder at {path}")));
        }
        let bytes = format!("{}\n", block.text).into_bytes();
        files.insert(
            path.to_owned(),
            TestFile { is_executable: path.ends_with(".sh") || bytes.starts_with(b"#!"), bytes },
        );
    }
    Some(Ok(Written { command, files }))
}

/// The files on `NEED:` lines; in a reply without a test, any file of the project that it names.
pub fn wanted_in(reply: &str, project: &Project, has_test: bool) -> Vec<RequestedFile> {
    let mut all = Vec::new();
    for line in reply.lines() {
        let request = line.trim_start_matches([' ', '*', '-', '`']).strip_prefix("NEED:");
        for word in request.or((!has_test).then_some(line)).into_iter().flat_map(words) {
            let (name, range) = word.split_once(':').unwrap_or((word, ""));
            let lines = range.split_once('-').and_then(|(first, last)| first.parse().ok().zip(last.parse().ok()));
            let unknown = || (request.is_some() && name.contains(['.', '/'])).then(|| name.to_owned());
            let wanted = project.find(name).or_else(unknown).map(|path| RequestedFile { path, lines });
            all.extend(wanted.filter(|wanted| !all.contains(wanted)));
        }
    }
    all.truncate(MOST_WANTED);
    all
}

/// The reason on a `CANNOT:` line.
pub fn refusal_in(reply: &str) -> Option<String> {
    let reason = reply.lines().find_map(|line| line.trim_start_matches([' ', '*', '`']).strip_prefix("CANNOT:"))?;
    Some(reason.trim().trim_end_matches('.').chars().take(300).collect())
}
