//! What every command starts from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Result, anyhow, bail};
use indicatif::ProgressBar;

use super::output::terminal::{counted, harmless, quoted, warn};
use crate::grade::{Tools, compiler_language};
use crate::history::History;
use crate::machine;
use crate::run::{Ledger, Trust};
use crate::sandbox::{Limits, Policy, Sandbox};
use crate::suite::Suite;
use crate::suite::cases::case::Case;
use crate::suite::cases::catalog::{Catalog, Selection, State};
use crate::suite::results::cache::Cache;
use crate::suite::results::overrules::Overrules;
use crate::suite::results::verdict_log::VerdictLog;
use crate::suite::settings::repos::{self, Repo};
use crate::suite::settings::{FILE, Settings};

pub struct Context {
    pub suite: Suite,
    pub settings: Settings,
    pub json: bool,
    pub tools: Tools,
    is_unsandboxed: bool,
    warns_of_overrules: Once,
    /// How to start a command on this suite.
    pub program: String,
}

fn tools(suite: &Suite, settings: &Settings, repos: Vec<Repo>, is_waived: bool) -> Tools {
    let limits = &settings.limits;
    // A path may name a folder inside the repository, all of which is the future.
    let futures = repos.iter().flat_map(|repo| [Some(repo.path.clone()), repos::work_tree(&repo.path)]).flatten();
    let policy = Policy {
        read_only: settings.read_only.iter().map(|path| suite.named_path(path)).collect(),
        hidden: [suite.root().to_owned()].into_iter().chain(futures).collect(),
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

impl Context {
    pub fn new(suite: Suite, settings: Settings, program: String, json: bool, is_unsandboxed: bool) -> Self {
        let tools = tools(&suite, &settings, settings.all_repos(&suite), is_unsandboxed);
        Self { suite, settings, json, tools, is_unsandboxed, warns_of_overrules: Once::new(), program }
    }

    pub fn reloaded(&self) -> Result<Self> {
        let settings = Settings::read(&self.suite, &mut Vec::new())?;
        Ok(Self::new(self.suite.clone(), settings, self.program.clone(), self.json, self.is_unsandboxed))
    }

    /// For a repository that the settings may not name yet: its name, and tools that know it by that.
    pub fn tools_for(&self, history: &History) -> (String, Tools) {
        let name = self.settings.name_of(&self.suite, &Catalog::read(&self.suite), history);
        let mut all = self.settings.all_repos(&self.suite);
        let is_it = |repo: &Repo| {
            repo.name.as_ref() == Some(&name) || repos::work_tree(&repo.path).as_ref() == Some(&history.root)
        };
        let entry = all.iter().find(|repo| is_it(repo)).map(|repo| repo.entry.clone()).unwrap_or_default();
        all.insert(0, Repo { name: Some(name.clone()), path: history.root.clone(), entry });
        (name, tools(&self.suite, &self.settings, all, self.is_unsandboxed))
    }

    /// The repository that is given by its path or its name, else that of the settings, else the one around the
    /// current folder.
    pub fn history(&self, given: Option<&Path>) -> Result<History> {
        let all = self.settings.all_repos(&self.suite);
        let of_setting = |path: &Path, setting: &str| {
            History::open(path).map_err(|fault| anyhow!("the setting `{setting}`: {fault:#}"))
        };
        let named = |name: &Path| all.iter().find(|repo| repo.name.as_deref().map(Path::new) == Some(name));
        let usual = self.settings.repo.as_ref().map(|repo| self.suite.named_path(repo));
        match given {
            Some(name) if let Some(repo) = named(name).filter(|_| !name.exists()) => {
                of_setting(&repo.path, &format!("repos.{}", name.display()))
            }
            Some(path) => History::open(path),
            None => match (usual, all.iter().find(|repo| repo.path.exists())) {
                (Some(path), _) if path.exists() => of_setting(&path, "repo"),
                (_, Some(repo)) => of_setting(&repo.path, "repos"),
                (Some(path), None) => of_setting(&path, "repo"),
                (None, None) => History::open(Path::new(".")),
            },
        }
    }

    /// With the cases of `--cases` files, for a command that reads their results.
    pub fn catalog_with(&self, extra: &super::flags::ExtraCases) -> Result<Catalog> {
        let mut catalog = self.catalog()?;
        catalog.add_named_files(&extra.files)?;
        Ok(catalog)
    }

    pub fn catalog(&self) -> Result<Catalog> {
        if !self.suite.root().is_dir() {
            bail!(
                "-C {}: there is no such folder. Check the path, or make a suite there with `mine` or `init`.",
                self.suite.root().display()
            );
        }
        Ok(Catalog::read(&self.suite))
    }

    /// The chosen cases, which may be none.
    pub fn select(&self, selection: &Selection) -> Result<(Catalog, Vec<Case>)> {
        let mut catalog = self.catalog()?;
        let cases = catalog.select(selection);
        catalog.warnings.iter().for_each(warn);
        Ok((catalog, cases?))
    }

    /// The chosen cases, for a command that has no use without some.
    pub fn require_cases(&self, selection: &Selection) -> Result<(Catalog, Vec<Case>)> {
        let (catalog, cases) = self.select(selection)?;
        if cases.is_empty() {
            bail!("{}", self.why_no_cases(&catalog, selection));
        }
        self.warn_of_missing_tools(&cases);
        Ok((catalog, cases))
    }

    pub fn why_no_cases(&self, catalog: &Catalog, selection: &Selection) -> String {
        let (program, folder) = (&self.program, State::Accepted.folder(&self.suite));
        match catalog.in_state(State::Draft).count() {
            _ if selection.narrows() => {
                format!("no case is left by --cases, --only and --tag. `{program} list` shows what there is.")
            }
            0 => format!(
                "there are no cases in {}/ or my_cases.json. `{program} mine REPO` drafts some, and -C names another suite.",
                folder.display()
            ),
            drafts => format!(
                "there are no accepted cases, only {}. Run `{program} accept --all`, or add --drafts.",
                counted(drafts, "draft")
            ),
        }
    }

    pub fn warn_of_missing_tools(&self, cases: &[Case]) {
        if let Some(trouble) =
            cases.iter().any(|case| case.test.is_some()).then(|| self.tools.sandbox.trouble()).flatten()
        {
            warn(format!(
                "{trouble}. Until then stored verdicts stay, and a new answer to a case with tests is compared with the real fix, or `skipped` if there is none."
            ));
        }
        if let Some(shortage) =
            machine::shortage().filter(|_| cases.iter().any(|case| case.test.is_some() || case.origin().is_some()))
        {
            warn(format!("tests may be lost, since {shortage}."));
        }
        let causes: BTreeSet<&str> = cases
            .iter()
            .filter_map(compiler_language)
            .filter_map(|language| self.tools.toolchain.compiler(language).err())
            .collect();
        for cause in causes {
            warn(format!(
                "{cause}. Until then stored verdicts stay, and new answers to its cases are `skipped` and kept for `{} grade`.",
                self.program
            ));
        }
    }

    /// For the file of `-o`. A new .json among the cases or the results would be read as one of them.
    pub fn refuse_to_replace_data(&self, file: &Path) -> Result<()> {
        let real = |path: &Path| Path::new(".").join(path).canonicalize().ok();
        let folder = real(file.parent().unwrap_or(file));
        let is_in = |part: &str| {
            real(&self.suite.path(part)).zip(folder.as_ref()).is_some_and(|(part, it)| it.starts_with(part))
        };
        let is_data =
            file.extension().is_some_and(|ending| ["json", "jsonl", "toml"].iter().any(|data| ending == *data));
        let is_the_suites =
            is_in("results") || is_in("cases") || file.ends_with(FILE) || file.ends_with("my_cases.json");
        if is_data && is_the_suites || file.exists() && !file.is_file() {
            bail!(
                "-o {}: this is a folder, a device or a place for the suite's own data. Name another file.",
                file.display()
            );
        }
        Ok(())
    }

    /// For a command that reads the results of the cases with these tags, or of all.
    pub fn viewing<'a>(&'a self, catalog: &'a Catalog, tags: &[String]) -> Result<Ledger<'a>> {
        Catalog::require_tags(tags, catalog.all())?;
        Ok(Ledger { tags: tags.to_vec(), ..self.ledger(catalog, &ProgressBar::hidden())? })
    }

    pub fn ledger<'a>(&'a self, catalog: &'a Catalog, bar: &ProgressBar) -> Result<Ledger<'a>> {
        let (bar, same_bar) = (bar.clone(), bar.clone());
        let (mut warnings, bar_to_suspend) = (Vec::new(), bar.clone());
        let overrules = Overrules::read(&self.suite, &mut warnings)?;
        self.warns_of_overrules.call_once(|| warnings.iter().for_each(warn));
        Ok(Ledger {
            suite: &self.suite,
            catalog,
            tools: &self.tools,
            overrules,
            log: VerdictLog::of(&self.suite),
            kept_verdicts: Default::default(),
            trust: Trust::Any,
            tags: Vec::new(),
            on_warning: Box::new(move |text| bar_to_suspend.suspend(|| warn(text))),
            on_graded: Box::new(move || bar.inc(1)),
            on_tested: Box::new(move |case| same_bar.set_message(format!("tested {}", harmless(case)))),
        })
    }
}

pub fn settings_of(suite: &Suite) -> Result<Settings> {
    let mut warnings = Vec::new();
    let settings = Settings::read(suite, &mut warnings);
    warnings.iter().for_each(warn);
    settings
}

/// How to start a command on the suite that `-C` names.
pub fn program_for(folder: Option<&Path>) -> String {
    let named = folder.filter(|folder| !folder.as_os_str().is_empty());
    named.map_or(invoked_as(), |folder| format!("{} -C {}", invoked_as(), quoted(&folder.to_string_lossy())))
}

/// So that a suggested command can be pasted, whether or not the program is installed.
pub fn invoked_as() -> String {
    let typed = PathBuf::from(std::env::args_os().next().unwrap_or("bugreplay".into()));
    let here = std::env::current_dir().unwrap_or_default();
    match typed.strip_prefix(&here).ok().filter(|inside| inside.components().count() > 1) {
        Some(inside) => quoted(&inside.to_string_lossy()),
        None => quoted(&typed.to_string_lossy()),
    }
}
