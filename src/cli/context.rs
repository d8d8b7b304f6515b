//! What every command starts from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use indicatif::ProgressBar;

use super::terminal::{counted, harmless, quoted, warn};
use crate::grade::{Tools, compiler_language};
use crate::history::History;
use crate::run::Ledger;
use crate::sandbox::{Limits, Policy, Sandbox};
use crate::suite::Suite;
use crate::suite::case::Case;
use crate::suite::catalog::{Catalog, Selection, State};
use crate::suite::overrules::Overrules;
use crate::suite::run_cache::RunCache;
use crate::suite::settings::{FILE, Settings};

pub struct Context {
    pub suite: Suite,
    pub settings: Settings,
    pub json: bool,
    pub tools: Tools,
    is_unsandboxed: bool,
    /// How to start a command on this suite.
    pub program: String,
}

fn tools(suite: &Suite, settings: &Settings, repo: Option<PathBuf>, is_waived: bool) -> Tools {
    let limits = &settings.limits;
    // The setting may name a folder inside the repository, all of which is the future.
    let whole_repo = repo
        .as_ref()
        .and_then(|repo| Some(repo.canonicalize().ok()?.ancestors().find(|it| it.join(".git").exists())?.to_owned()));
    let policy = Policy {
        read_only: settings.read_only.iter().map(|path| suite.named_path(path)).collect(),
        hidden: [suite.root().to_owned()].into_iter().chain(repo.clone()).chain(whole_repo).collect(),
        limits: Limits {
            memory_mib: limits.memory,
            processes: limits.processes,
            disk_mib: limits.disk,
            output_mib: limits.output,
        },
        is_waived,
    };
    Tools::new(Sandbox::new(policy), repo, Some(RunCache::of(suite)))
}

impl Context {
    pub fn new(suite: Suite, settings: Settings, program: String, json: bool, is_unsandboxed: bool) -> Self {
        let tools = tools(&suite, &settings, settings.repo.as_ref().map(|repo| suite.named_path(repo)), is_unsandboxed);
        Self { suite, settings, json, tools, is_unsandboxed, program }
    }

    pub fn reloaded(&self) -> Result<Self> {
        let settings = Settings::read(&self.suite, &mut Vec::new())?;
        Ok(Self::new(self.suite.clone(), settings, self.program.clone(), self.json, self.is_unsandboxed))
    }

    /// For a repository that the settings may not name yet.
    pub fn tools_for(&self, repo: &Path) -> Tools {
        tools(&self.suite, &self.settings, Some(repo.to_owned()), self.is_unsandboxed)
    }

    /// The repository that is given, else that of the settings, else the one around the current folder.
    pub fn history(&self, given: Option<&Path>) -> Result<History> {
        match (given, &self.settings.repo) {
            (Some(repo), _) => History::open(repo),
            (None, Some(repo)) => {
                History::open(&self.suite.named_path(repo)).map_err(|fault| anyhow!("the setting `repo`: {fault:#}"))
            }
            (None, None) => History::open(Path::new(".")),
        }
    }

    /// Whether the settings name the repository of these tools, or none yet.
    pub fn is_its_repository(&self, tools: &Tools) -> bool {
        self.tools.history().is_none_or(|own| tools.history().is_some_and(|other| own.root == other.root))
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
                "{trouble}. Until then a case with tests is compared with its real fix, or `skipped` if it has none."
            ));
        }
        let causes: BTreeSet<&str> = cases
            .iter()
            .filter_map(compiler_language)
            .filter_map(|language| self.tools.toolchain.compiler(language).err())
            .collect();
        for cause in causes {
            warn(format!(
                "{cause}. Until then its cases are `skipped`; their answers are kept for `{} grade`.",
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

    pub fn ledger<'a>(&'a self, catalog: &'a Catalog, bar: &ProgressBar) -> Result<Ledger<'a>> {
        let (bar, same_bar) = (bar.clone(), bar.clone());
        let overrules = Overrules::read(&self.suite)?;
        Ok(Ledger {
            suite: &self.suite,
            catalog,
            tools: &self.tools,
            overrules,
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
