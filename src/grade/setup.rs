//! Sets up the tools for a suite, and decides what its sandbox hides.
//!
//! Code in the sandbox must not find the answer. So the suite is hidden, since it holds the real fixes and the tests, and
//! so is each repository, whose history and work tree have the fixes too.

use super::Tools;
use crate::history::History;
use crate::sandbox::{Limits, Policy, Sandbox};
use crate::suite::Suite;
use crate::suite::cases::catalog::Catalog;
use crate::suite::results::cache::Cache;
use crate::suite::settings::Settings;
use crate::suite::settings::repos::{self, Repo};

impl Tools {
    pub fn for_suite(suite: &Suite, settings: &Settings, is_unsandboxed: bool) -> Self {
        with_repos(suite, settings, settings.all_repos(suite), is_unsandboxed)
    }

    /// For a repository that the settings may not name yet: its name, and tools that know it by that.
    pub fn including(&self, history: &History, suite: &Suite, settings: &Settings) -> (String, Self) {
        let name = settings.name_of(suite, &Catalog::read(suite), history);
        let mut all = settings.all_repos(suite);
        let is_it = |repo: &Repo| {
            repo.name.as_ref() == Some(&name) || repos::work_tree(&repo.path).as_ref() == Some(&history.root)
        };
        let entry = all.iter().find(|repo| is_it(repo)).map(|repo| repo.entry.clone()).unwrap_or_default();
        all.insert(0, Repo { name: Some(name.clone()), path: history.root.clone(), entry });
        (name, with_repos(suite, settings, all, self.sandbox.is_waived()))
    }
}

fn with_repos(suite: &Suite, settings: &Settings, repos: Vec<Repo>, is_waived: bool) -> Tools {
    let limits = &settings.limits;
    // A path may name a folder inside the repository, and the rest of it must be hidden too.
    let checkouts = repos.iter().flat_map(|repo| [Some(repo.path.clone()), repos::work_tree(&repo.path)]).flatten();
    let policy = Policy {
        read_only: settings.read_only.iter().map(|path| suite.named_path(path)).collect(),
        hidden: [suite.root().to_owned()].into_iter().chain(checkouts).collect(),
        limits: Limits {
            memory_mib: limits.memory,
            processes: limits.processes,
            disk_mib: limits.disk,
            output_mib: limits.output,
        },
        is_waived,
    };
    Tools::new(Sandbox::new(policy), repos, Cache::of(suite))
}
