//! Reads the messages of gcc and clang.

use std::sync::LazyLock;

use regex::Regex;

use super::process::CompilerOutput;

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

#[derive(Clone, Debug, Default)]
pub struct CompileReport {
    pub errors: Vec<Diagnostic>,
    /// The compiler stopped before the end, so there may be errors that it did not report.
    pub gave_up: bool,
}

static ERROR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^(?:\./)*([^:\n]+):(\d+):(?:\d+:)? (fatal )?error: (.*)$").expect("valid"));
/// Hints differ between versions of a compiler, and from one use of a name to the next.
static HINT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"; did you mean.*| \(first use in this function\)| \[-[Wf].*\]$|; ISO C99 and later.*").expect("valid")
});
static BREAKDOWN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^(?:\S+: (?:internal compiler error|fatal error|out of memory|error: unable to execute)|virtual memory exhausted|LLVM ERROR)")
        .expect("valid")
});

impl CompileReport {
    pub(super) fn read(finished: &CompilerOutput) -> Self {
        let errors: Vec<_> = (ERROR.captures_iter(&finished.messages))
            .map(|found| Diagnostic {
                file: found[1].to_owned(),
                line: found[2].parse().unwrap_or(0),
                message: HINT.replace_all(&found[4], "").into_owned(),
            })
            .collect();
        let gave_up = !finished.succeeded && (errors.is_empty() || BREAKDOWN.is_match(&finished.messages));
        Self { errors, gave_up }
    }
}
