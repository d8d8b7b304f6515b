//! What this machine has for grading. Each part is looked for when first needed.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::compiler::{Dialect, Toolchain};
use crate::history::{History, Id};
use crate::sandbox::Sandbox;
use crate::suite::spec::Spec;
use crate::syntax::Language;

impl From<Language> for Dialect {
    fn from(language: Language) -> Self {
        if language == Language::Cpp { Self::Cpp } else { Self::C }
    }
}

pub struct Tools {
    pub toolchain: Toolchain,
    pub sandbox: Arc<Sandbox>,
    pub(super) test_runs: super::tests::Runs,
    repo: Option<PathBuf>,
    history: OnceLock<Option<Arc<History>>>,
}

impl Tools {
    pub fn new(sandbox: Sandbox, repo: Option<PathBuf>) -> Self {
        Self {
            toolchain: Toolchain::default(),
            sandbox: Arc::new(sandbox),
            test_runs: Default::default(),
            repo,
            history: OnceLock::new(),
        }
    }

    /// The repository and its commit before the case's fix, if they are here.
    pub fn tree_before(&self, case: &Spec) -> Option<(Arc<History>, Id)> {
        let history = self.history.get_or_init(|| History::open(self.repo.as_ref()?).ok().map(Arc::new)).clone()?;
        history.parent_of(case.commit()?).map(|parent| (history, parent))
    }
}
