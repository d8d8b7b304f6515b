//! Caches proofs, and verdicts that needed a compile, in the suite's cache folder.
//!
//! A key covers what could change the result: the case, the answer, the toolchain, and this build of the program. Cases
//! with tests are not cached here, since they depend on everything that is installed; `test_check` caches their runs
//! one by one. A compile failure is not cached either, since installing a header could change it.

use std::sync::LazyLock;

use super::proof::Proof;
use super::{GRADER, Tools};
use crate::machine;
use crate::suite::cases::case::Case;
use crate::suite::cases::spec::Spec;
use crate::suite::results::Row;
use crate::suite::results::agent_work::Answer;
use crate::suite::stable_hash;

/// What may change a proof or a compile though the grader and the compiler's version are the same: another build of
/// this program, and the headers that the compiler finds.
static INSTALLATION: LazyLock<String> = LazyLock::new(|| {
    let paths = std::env::current_exe().into_iter().chain(["/usr/include", "/usr/local/include"].map(Into::into));
    let stamps: Vec<_> = paths.map(|path| path.metadata().map(|it| (it.len(), it.modified().ok())).ok()).collect();
    let variables = ["CC", "CXX", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "SDKROOT"].map(std::env::var_os);
    format!("{GRADER} {stamps:?} {variables:?}")
});

/// How much a proof has looked at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Depth {
    /// See [`super::proof::screen`].
    Screened,
    Proved,
    /// With the input that reveals the bug, and against the case's commit.
    Checked,
}

fn key_of_proof(case: &Case, tools: &Tools, depth: Depth) -> String {
    let machine = (depth != Depth::Screened)
        .then(|| (tools.toolchain_of(case), tools.tree_before(case).map(|(_, commit)| commit)));
    let is_edited = case.source.as_ref().is_some_and(|source| source.edited);
    let rest = format!("{:?}", (depth, &case.reference, case.commit(), is_edited, machine));
    stable_hash([INSTALLATION.as_str(), case.fingerprint(), &rest])
}

/// Not that of a case with tests, since those depend on all that is installed. Their runs are remembered one by one.
pub fn proof(case: &Case, tools: &Tools, depth: Depth, prove: impl FnOnce() -> Proof) -> Proof {
    if case.test.is_some() {
        return prove();
    }
    let key = key_of_proof(case, tools, depth);
    tools.cache.read(&key).unwrap_or_else(|| {
        let proof = prove();
        if machine::shortage().is_none() {
            tools.cache.keep(&key, &proof);
        }
        proof
    })
}

/// Only where a compile makes it slow.
fn key_of_verdict(case: &Spec, fingerprint: &str, answer: Answer, tools: &Tools) -> Option<String> {
    let (_, toolchain) = case.test.is_none().then(|| tools.toolchain_of(case))??;
    Some(stable_hash([INSTALLATION.as_str(), &case.id, fingerprint, &answer.hash(), &toolchain]))
}

pub fn verdict(case: &Spec, fingerprint: &str, answer: Answer, tools: &Tools) -> Option<Row> {
    tools.cache.read(&key_of_verdict(case, fingerprint, answer, tools)?)
}

/// Not one that the compiler decided, which a header that is installed later could turn.
pub fn keep_verdict(case: &Spec, fingerprint: &str, answer: Answer, tools: &Tools, row: &Row) {
    if let Some(key) =
        key_of_verdict(case, fingerprint, answer, tools).filter(|_| !row.does_not_compile() && row.outcome.counts())
    {
        tools.cache.keep(&key, row);
    }
}
