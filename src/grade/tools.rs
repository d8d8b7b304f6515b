//! What this machine has for grading. Each part is looked for when first needed.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::checks::tests::Runs;
use crate::compiler::{Dialect, Toolchain};
use crate::history::{History, Id};
use crate::sandbox::{Dependencies, Sandbox, Scratch};
use crate::suite::run_cache::RunCache;
use crate::suite::spec::Spec;
use crate::syntax::Language;

impl From<Language> for Dialect {
    fn from(language: Language) -> Self {
        if language == Language::Cpp { Self::Cpp } else { Self::C }
    }
}

pub struct Tools {
    pub toolchain: Toolchain,
    /// A copy of the first build's cache of compiled dependencies.
    pub(super) build_cache: OnceLock<Scratch>,
    pub sandbox: Arc<Sandbox>,
    pub test_runs: Runs,
    dependencies: OnceLock<Dependencies>,
    repo: Option<PathBuf>,
    history: OnceLock<Option<Arc<History>>>,
}

impl Tools {
    pub fn new(sandbox: Sandbox, repo: Option<PathBuf>, cache: Option<RunCache>) -> Self {
        Self {
            toolchain: Toolchain::default(),
            sandbox: Arc::new(sandbox),
            test_runs: cache.map(Runs::kept_in).unwrap_or_default(),
            build_cache: OnceLock::new(),
            dependencies: OnceLock::new(),
            repo,
            history: OnceLock::new(),
        }
    }

    /// The repository and its commit before the case's fix, if they are here.
    pub fn tree_before(&self, case: &Spec) -> Option<(Arc<History>, Id)> {
        let history = self.history()?;
        let parent = match case.commit() {
            Some(commit) => history.parent_of(commit)?,
            None => history.resolve(case.origin()?).ok()?,
        };
        Some((history, parent))
    }

    pub fn history(&self) -> Option<Arc<History>> {
        self.history.get_or_init(|| History::open(self.repo.as_ref()?).ok().map(Arc::new)).clone()
    }

    /// What the repository's checkout has installed.
    pub fn dependencies(&self) -> &Dependencies {
        self.dependencies
            .get_or_init(|| self.history().map(|it| Dependencies::of_checkout(&it.root)).unwrap_or_default())
    }
}
