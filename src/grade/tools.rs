//! What this machine has for grading. Each part is looked for when first needed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::checks::test_check::RunCache;
use crate::compiler::{Dialect, Toolchain, VERSION_SOURCE, version_in};
use crate::history::{History, Id};
use crate::sandbox::{Dependencies, Sandbox, Scratch, Task};
use crate::suite::cases::spec::Spec;
use crate::suite::results::cache::Cache;
use crate::suite::settings::repos::Repo;
use crate::syntax::Language;

impl From<Language> for Dialect {
    fn from(language: Language) -> Self {
        if language == Language::Cpp { Self::Cpp } else { Self::C }
    }
}

pub struct Tools {
    pub toolchain: Toolchain,
    pub sandbox: Arc<Sandbox>,
    pub test_runs: RunCache,
    pub cache: Arc<Cache>,
    checkouts: Vec<Checkout>,
    /// For a case that has no repository here.
    nowhere: Checkout,
}

/// A repository as this machine has it.
#[derive(Default)]
pub struct Checkout {
    pub repo: Option<Repo>,
    /// A copy of the first build's cache of compiled dependencies.
    pub(super) build_cache: OnceLock<Scratch>,
    history: OnceLock<Option<Arc<History>>>,
    dependencies: OnceLock<Dependencies>,
    probes: Mutex<HashMap<String, String>>,
}

impl Checkout {
    pub fn name(&self) -> Option<&str> {
        self.repo.as_ref()?.name.as_deref()
    }

    pub fn history(&self) -> Option<Arc<History>> {
        self.history.get_or_init(|| History::open(&self.repo.as_ref()?.path).ok().map(Arc::new)).clone()
    }

    /// What it has installed.
    pub fn dependencies(&self) -> &Dependencies {
        self.dependencies
            .get_or_init(|| self.history().map(|it| Dependencies::of_checkout(&it.root)).unwrap_or_default())
    }

    /// What a script prints where this repository's tests run. It is run once.
    pub fn probe(&self, sandbox: &Sandbox, script: &str) -> String {
        let run = || {
            let repository = self.history().map(|history| history.root.clone());
            let task = Task {
                repository,
                dependencies: self.dependencies().clone(),
                ..Task::of_shell(script, Duration::from_secs(60))
            };
            let finished = sandbox.scratch().and_then(|scratch| sandbox.run(&scratch, &task));
            finished.map(|finished| finished.output.trim().to_owned()).unwrap_or_default()
        };
        self.probes.lock().map(|mut known| known.entry(script.into()).or_insert_with(run).clone()).unwrap_or_default()
    }
}

impl Tools {
    pub fn new(sandbox: Sandbox, repos: Vec<Repo>, cache: Cache) -> Self {
        let cache = Arc::new(cache);
        Self {
            toolchain: Toolchain::default(),
            sandbox: Arc::new(sandbox),
            test_runs: RunCache::kept_in(cache.clone()),
            cache,
            checkouts: repos.into_iter().map(|repo| Checkout { repo: Some(repo), ..Checkout::default() }).collect(),
            nowhere: Checkout::default(),
        }
    }

    /// The repository that the case names. Failing that, any that has its commit, since a commit is the same wherever it is.
    pub fn checkout_of(&self, case: &Spec) -> &Checkout {
        let named = self.checkouts.iter().filter(|it| it.name().is_some() && it.name() == case.repo());
        let has_it = |it: &&Checkout| {
            case.origin().is_none_or(|commit| it.history().is_some_and(|history| history.resolve(commit).is_ok()))
        };
        named.chain(&self.checkouts).find(has_it).unwrap_or(&self.nowhere)
    }

    pub fn history_of(&self, case: &Spec) -> Option<Arc<History>> {
        self.checkout_of(case).history()
    }

    /// The repository and its commit before the case's fix, if they are here.
    pub fn tree_before(&self, case: &Spec) -> Option<(Arc<History>, Id)> {
        let history = self.history_of(case)?;
        let parent = match case.commit() {
            Some(commit) => history.parent_of(commit)?,
            None => history.resolve(case.origin()?).ok()?,
        };
        Some((history, parent))
    }

    /// A test's command may call `cc` although CC names another compiler.
    fn c_compilers(&self, case: &Spec, language: Language) -> Option<String> {
        let chosen = self.toolchain.compiler(language).ok()?.version().to_owned();
        let (variable, usual) = if language == Language::Cpp { ("CXX", "c++") } else { ("CC", "cc") };
        if case.test.is_none() || std::env::var_os(variable).is_none() || self.sandbox.trouble().is_some() {
            return Some(chosen);
        }
        let command = format!("printf %s '{VERSION_SOURCE}' | {usual} -E -P - | xargs");
        let other = version_in(&self.nowhere.probe(&self.sandbox, &command));
        Some(if other.is_empty() || other == chosen { chosen } else { format!("{chosen} with {other} as {usual}") })
    }

    /// The case's language, and the version of what compiles or runs it here, if a verdict depends on that.
    pub fn toolchain_of(&self, case: &Spec) -> Option<(&'static str, String)> {
        let language = case.toolchain_language()?;
        let version = match language.tests.version_command {
            _ if language.is_c_family() => self.c_compilers(case, language)?,
            command => {
                let checkout = if case.tests().any(|test| test.tree) { self.checkout_of(case) } else { &self.nowhere };
                checkout.probe(&self.sandbox, command.filter(|_| self.sandbox.trouble().is_none())?)
            }
        };
        Some((language.name(), version.lines().next()?.to_owned()))
    }
}
