//! The prompt for a written test. The writer has never seen this code, so it gets what a stranger needs.
//!
//! The task, the question and the fix are always sent. Every other part has a share of the room that is left, and what
//! one part does not use goes to the next.

use std::collections::BTreeSet;
use std::iter::once;

use super::project::Project;
use super::related_code::{RelatedCode, excerpt};
use super::reply::RequestedFile;
use crate::grade::Tools;
use crate::project_tests::Testing;
use crate::suite::cases::case::{Case, TestFiles};
use crate::suite::cases::prompt::fenced;
use crate::syntax::diff::diff_ops;
use crate::syntax::{Language, lexer, secrets};

const TASK: &str = include_str!("test_task.md");
const BUILD_FILES: [&str; 9] = [
    "Cargo.toml",
    "go.mod",
    "package.json",
    "pom.xml",
    "Makefile",
    "meson.build",
    "CMakeLists.txt",
    "pyproject.toml",
    "setup.py",
];
const SANITIZED: &str = "`cc`, `gcc`, `c++` and `clang` add AddressSanitizer by themselves, so a leak or an overrun fails the run. \
    Free all that the test allocates. Add `-fsanitize=undefined -fno-sanitize-recover=all` if the bug is undefined behaviour.";
const LINKING: &str = "With `-ffunction-sections -fdata-sections -Wl,--gc-sections`, only what the test reaches must be linked. \
    Use `-w`, and make standard output unbuffered.";

struct Part {
    title: &'static str,
    /// Of the room that is left when its turn comes, in hundredths.
    share: usize,
    pieces: Vec<String>,
}

pub struct TestPrompt {
    essentials: String,
    parts: Vec<Part>,
}

/// What there is to say of how code is built here.
pub struct TestEnvironment<'a> {
    pub tools: &'a Tools,
    pub testing: &'a Testing,
    pub toolchains: &'a str,
    /// Laid over the tree, so that its dependencies are those that are here.
    pub manifests: &'a TestFiles,
}

/// Its commit message, and its diff with each function whole.
pub fn the_fix(case: &Case) -> String {
    let message =
        case.source.as_ref().and_then(|source| source.message.as_deref()).map(|message| fenced("text", message));
    let diffs = case.code.iter().map(|code| {
        let [before, after] = [&code.before, &code.after].map(|text| text.lines().collect::<Vec<_>>());
        let ops = diff_ops(similar::Algorithm::Myers, &before, &after);
        let changes = ops.iter().flat_map(|op| op.iter_changes(&before, &after));
        let text: String = changes.map(|change| format!("{}{}\n", change.tag(), change.value())).collect();
        let place = code.line.map(|line| format!(", from line {line}")).unwrap_or_default();
        format!("{}{place}\n{}", code.path, fenced("diff", text.trim_end()))
    });
    let others = case.other_change.iter().filter(|it| it.before.trim() != it.after.trim()).map(|change| {
        let signed = |sign, text: &str| text.lines().map(|line| format!("{sign}{line}\n")).collect::<String>();
        let diff = signed('-', &change.before) + &signed('+', &change.after);
        format!(
            "{}, at line {}, which those who answer do not see\n{}",
            change.path,
            change.line,
            fenced("diff", diff.trim_end())
        )
    });
    message.into_iter().chain(diffs).chain(others).collect::<Vec<_>>().join("\n\n")
}

impl TestPrompt {
    pub fn new(project: &Project, machine: &TestEnvironment, room: usize) -> Self {
        let (case, around) = (project.case, RelatedCode::new(project));
        let sample = around.sample_test();
        let whole_file = room / 3 / case.code.iter().map(|code| &code.path).collect::<BTreeSet<_>>().len().max(1);
        let essentials = [
            TASK.trim_end().to_owned(),
            format!("# The question\n\n{}", case.question.trim()),
            format!("# The real fix\n\n{}", the_fix(case)),
            format!("# This machine\n\n{}", how_to_build(project, machine, sample.as_ref().map(|(path, _)| *path))),
        ];
        let build_file = |path: &str| {
            let text = machine
                .manifests
                .get(path)
                .map(|file| crate::suite::decode(&file.bytes))
                .or_else(|| project.text(path));
            let text = text?;
            let start = lexer::tokens(Language::from_path(path), &text).next().map_or(0, |token| token.line);
            Some(excerpt(path, &text, once(start..start + 60)))
        };
        let parts = [
            ("The changed files, before the fix", 50, around.changed_files(whole_file)),
            ("What the changed code uses", 50, around.declarations(whole_file)),
            ("Its callers, and theirs", 50, around.callers()),
            ("A test of the project, as a sample", 50, Vec::from_iter(sample.map(|(_, text)| text))),
            ("Some of the project's files", 50, vec![around.nearby_paths(60).join(" ")]),
            ("Its build", 60, BUILD_FILES.into_iter().filter_map(build_file).take(2).collect()),
        ];
        Self {
            essentials: essentials.join("\n\n"),
            parts: parts.map(|(title, share, pieces)| Part { title, share, pieces }).into(),
        }
    }

    /// Within `room` bytes, unless the essentials and the `feedback` need more.
    pub fn prompt(&self, project: &Project, wanted: &[RequestedFile], feedback: &str, room: usize) -> String {
        let mut left = room
            .saturating_sub(self.essentials.len() + feedback.len())
            .max(room / 3 * usize::from(!feedback.is_empty()));
        let each = left * 3 / 4 / wanted.len().max(1);
        let asked_for: Vec<String> = wanted.iter().map(|wanted| requested(project, wanted, each)).collect();
        left = left.saturating_sub(asked_for.iter().map(String::len).sum());
        let mut sections = vec![self.essentials.clone()];
        for Part { title, share, pieces } in &self.parts {
            let mut own = left * share / 100;
            let fits = |piece: &&String| own.checked_sub(piece.len()).map(|rest| own = rest).is_some();
            let shown: Vec<&str> = pieces.iter().filter(fits).map(String::as_str).collect();
            left -= shown.iter().map(|piece| piece.len()).sum::<usize>();
            sections.extend((!shown.is_empty()).then(|| format!("# {title}\n\n{}", shown.join("\n\n"))));
        }
        sections.extend(
            (!asked_for.is_empty()).then(|| format!("# The files that you asked for\n\n{}", asked_for.join("\n\n"))),
        );
        sections.extend((!feedback.is_empty()).then(|| feedback.to_owned()));
        secrets::redacted(&sections.join("\n\n"))
    }
}

fn requested(project: &Project, RequestedFile { path, lines }: &RequestedFile, most_bytes: usize) -> String {
    let Some(text) = project.text(path) else { return format!("{path} is not in the project, or cannot be shown.") };
    let (first, last) = lines.map_or((0, usize::MAX), |(first, last)| (first.saturating_sub(1), last));
    let mut size = 0;
    let fits = |line: &&str| {
        size += line.len() + 1;
        size <= most_bytes
    };
    excerpt(path, &text, once(first..last.min(first.saturating_add(text.lines().skip(first).take_while(fits).count()))))
}

fn how_to_build(project: &Project, machine: &TestEnvironment, sample: Option<&str>) -> String {
    let case = project.case;
    let mut lines = vec![machine.toolchains.to_owned()];
    lines
        .extend(project.tree.is_none().then(|| "The work folder has only the files that are listed below.".to_owned()));
    if case.language().is_c_family() {
        lines.extend(machine.tools.sandbox.can_sanitize().then(|| SANITIZED.to_owned()));
        lines.push(LINKING.to_owned());
        lines.extend(
            (!case.cflags.is_empty())
                .then(|| format!("The changed files were last compiled with: {}", case.cflags.join(" "))),
        );
        let generated = project.generated().take(2).map(|(path, text)| excerpt(path, text, once(0..80)));
        lines.extend(
            generated
                .map(|shown| format!("In place of a header that the build generates, the work folder has {shown}")),
        );
    }
    let example = project.tree.as_ref().zip(sample).and_then(|(tree, sample)| {
        let command = machine.testing.command_for(case, tree, sample, machine.tools)?;
        let shown = &command[..command.floor_char_boundary(500)];
        Some(format!("The project's own {sample} would probably be run as follows. Yours need not be, if a lighter way works.\n{}", fenced("text", shown)))
    });
    lines.into_iter().chain(example).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n\n")
}
