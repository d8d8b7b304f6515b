//! What every command starts with: the suite, its settings, the grading tools and the global flags.
//!
//! [`Context`] also has the steps that many commands share, such as selecting cases and opening the result store, so
//! that they all give the same warnings. It knows how the program was invoked, so a command that a message suggests can
//! be pasted as it stands.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Result, bail};
use indicatif::ProgressBar;

use super::output::terminal::{counted, harmless, quoted, warn};
use crate::grade::{Tools, compiler_language};
use crate::machine;
use crate::run::{ResultStore, Trust};
use crate::suite::Suite;
use crate::suite::cases::case::Case;
use crate::suite::cases::catalog::{Catalog, Selection, State};
use crate::suite::results::overrules::Overrules;
use crate::suite::results::verdict_log::VerdictLog;
use crate::suite::settings::Settings;

pub struct Context {
    pub suite: Suite,
    pub settings: Settings,
    pub json: bool,
    pub tools: Tools,
    warns_of_overrules: Once,
    /// How to start a command on this suite.
    pub program: String,
}

impl Context {
    pub fn new(suite: Suite, settings: Settings, program: String, json: bool, is_unsandboxed: bool) -> Self {
        let tools = Tools::for_suite(&suite, &settings, is_unsandboxed);
        Self { suite, settings, json, tools, warns_of_overrules: Once::new(), program }
    }

    pub fn reloaded(&self) -> Result<Self> {
        let settings = Settings::read(&self.suite, &mut Vec::new())?;
        Ok(Self::new(self.suite.clone(), settings, self.program.clone(), self.json, self.tools.sandbox.is_waived()))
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

    /// The next step once there are cases.
    pub fn how_to_run(&self) -> String {
        let endpoint = if self.settings.models.is_empty() { " --endpoint ollama" } else { "" };
        format!("Next: {} run -m MODEL{endpoint}", self.program)
    }

    pub fn why_no_cases(&self, catalog: &Catalog, selection: &Selection) -> String {
        let (program, folder) = (&self.program, State::Accepted.folder(&self.suite));
        match catalog.in_state(State::Draft).count() {
            _ if selection.narrows() => {
                format!("no case matches --cases, --only and --tag. `{program} list` shows what there is.")
            }
            0 => format!(
                "there are no cases in {}/ or my_cases.json. `{program} mine REPO` drafts some, and -C names another suite.",
                folder.display()
            ),
            drafts => format!(
                "there are no accepted cases, only {}. Run `{program} review` or `accept --all`, or add --drafts.",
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
            warn(format!("tests may fail to run, since {shortage}."));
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

    /// For a command that reads the results of the cases with these tags, or of all.
    pub fn viewing<'a>(&'a self, catalog: &'a Catalog, tags: &[String]) -> Result<ResultStore<'a>> {
        Catalog::require_tags(tags, catalog.all())?;
        Ok(ResultStore { tags: tags.to_vec(), ..self.store(catalog, &ProgressBar::hidden())? })
    }

    pub fn store<'a>(&'a self, catalog: &'a Catalog, bar: &ProgressBar) -> Result<ResultStore<'a>> {
        let (bar, same_bar) = (bar.clone(), bar.clone());
        let (mut warnings, bar_to_suspend) = (Vec::new(), bar.clone());
        let overrules = Overrules::read(&self.suite, &mut warnings)?;
        self.warns_of_overrules.call_once(|| warnings.iter().for_each(warn));
        Ok(ResultStore {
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
