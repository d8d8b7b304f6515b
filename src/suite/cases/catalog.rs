//! The index of a suite's cases, and the selection of those that a command works on.
//!
//! A case's state is the folder that its file is in: `cases/`, `cases/drafts/` or `cases/rejected/`. Accepting or
//! rejecting it just moves the file. The catalog reads only the case files, and loads the source files that they name
//! on demand. An error in a file is held back until a command needs cases of that state, so that a half-edited draft
//! does not stop a run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, bail};
use rayon::prelude::*;

use super::case::Case;
use super::spec::{RECALL_TAG, Spec};
use crate::suite::disk::{self, LARGEST_FILE, LARGEST_RECORD, read_typed};
use crate::suite::parse::{Place, Record};
use crate::suite::results::answers::{Entry, Run};
use crate::suite::results::{CaseKind, Outcome, Results, Row};
use crate::suite::{Suite, did_you_mean, schema};

const HOME_MADE_CASES: &str = "my_cases.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Accepted,
    Draft,
    Rejected,
}

impl State {
    pub const ALL: [Self; 3] = [Self::Accepted, Self::Draft, Self::Rejected];

    pub fn folder(self, suite: &Suite) -> PathBuf {
        suite.path(match self {
            Self::Accepted => "cases",
            Self::Draft => "cases/drafts",
            Self::Rejected => "cases/rejected",
        })
    }
}

#[derive(Debug)]
pub struct CatalogEntry {
    pub spec: Spec,
    pub state: State,
    pub place: Place,
    identity: OnceLock<Identity>,
}

/// What ties stored answers and verdicts to a case.
#[derive(Debug)]
pub struct Identity {
    pub prompt_hash: String,
    pub fingerprint: String,
}

/// Which cases a command works on.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub drafts: bool,
    pub files: Vec<PathBuf>,
    pub only: Vec<String>,
    pub tags: Vec<String>,
    /// Recall cases are large, so they are asked only by name or tag, or where there is nothing else.
    pub spares_recall: bool,
}

impl Selection {
    pub fn narrows(&self) -> bool {
        !(self.files.is_empty() && self.only.is_empty() && self.tags.is_empty())
    }
}

pub struct Catalog {
    suite: Suite,
    cases: BTreeMap<String, CatalogEntry>,
    /// Kept until a command needs that state, so that a half-edited draft does not stop a run.
    faults: Vec<(State, String)>,
    pub warnings: Vec<String>,
}

impl Catalog {
    pub fn read(suite: &Suite) -> Self {
        let mut catalog =
            Self { suite: suite.clone(), cases: BTreeMap::new(), faults: Vec::new(), warnings: Vec::new() };
        for state in State::ALL {
            let mut files = case_files(&state.folder(suite));
            if state == State::Accepted {
                let apart = [State::Draft.folder(suite), State::Rejected.folder(suite)];
                files.retain(|file| !apart.iter().any(|folder| file.starts_with(folder)));
                files.extend(Some(suite.path(HOME_MADE_CASES)).filter(|file| file.exists()));
            }
            catalog.add_files(&files, state);
        }
        catalog
    }

    fn add_files(&mut self, files: &[PathBuf], state: State) {
        let read: Vec<_> = files.par_iter().map(|file| read_file(file)).collect();
        for (specs, warnings) in read {
            self.warnings.extend(warnings);
            for spec in specs {
                if let Err(fault) = spec
                    .and_then(|(spec, place)| self.add(CatalogEntry { spec, state, place, identity: OnceLock::new() }))
                {
                    self.faults.push((state, format!("{fault:#}")));
                }
            }
        }
    }

    fn add(&mut self, listed: CatalogEntry) -> Result<()> {
        if let Some(first) = self.cases.get(&listed.spec.id) {
            let id = &listed.spec.id;
            bail!("{}: duplicate id `{id}`, also used at {}. Rename one of them.", listed.place, first.place);
        }
        self.cases.insert(listed.spec.id.clone(), listed);
        Ok(())
    }

    /// Fails with every fault in the files of these states.
    pub fn require(&self, states: &[State]) -> Result<()> {
        all_or_faults(
            self.faults
                .iter()
                .filter(|(state, _)| states.contains(state))
                .map(|(_, fault)| Err::<(), _>(anyhow!("{fault}"))),
        )?;
        Ok(())
    }

    pub fn all(&self) -> impl Iterator<Item = &CatalogEntry> {
        self.cases.values()
    }

    pub fn in_state(&self, state: State) -> impl Iterator<Item = &CatalogEntry> {
        self.all().filter(move |listed| listed.state == state)
    }

    pub fn get(&self, id: &str) -> Option<&CatalogEntry> {
        self.cases.get(id)
    }

    /// Whether a new draft of this id would clash with a case, with its snippets, or with a file that could not be read
    /// as one.
    pub fn is_taken(&self, id: &str) -> bool {
        let folder = Path::new("snippets").join(id);
        let uses_folder = |CatalogEntry { spec, .. }: &CatalogEntry| {
            let mut named = spec
                .files
                .iter()
                .chain(&spec.snippet_file)
                .chain(spec.tests().flat_map(|test| &test.files))
                .chain(spec.recall.iter().map(|it| &it.file));
            named.any(|path| Path::new(path.trim_start_matches("./")).starts_with(&folder))
        };
        self.get(id).is_some()
            || self.suite.path(&folder).exists() && self.all().any(uses_folder)
            || State::ALL.iter().any(|state| state.folder(&self.suite).join(format!("{id}.toml")).exists())
    }

    pub fn find(&self, id: &str) -> Result<&CatalogEntry> {
        self.get(id).ok_or_else(|| {
            let hint = did_you_mean(id, self.cases.keys().map(String::as_str));
            anyhow!("no case has the id `{id}`.{hint} `bugreplay list --drafts` shows the ids.")
        })
    }

    pub fn load(&self, listed: &CatalogEntry) -> Result<Case> {
        Case::load(&self.suite, listed.spec.clone(), &listed.place.file)
            .map_err(|fault| anyhow!("{}: {fault:#}", listed.place))
    }

    /// It outlives the case's files in memory, which a large suite could not keep all at once.
    pub fn identity<'a>(&self, listed: &'a CatalogEntry) -> Result<&'a Identity> {
        if let Some(identity) = listed.identity.get() {
            return Ok(identity);
        }
        let case = self.load(listed)?;
        let fingerprint = case.fingerprint().to_owned();
        Ok(listed.identity.get_or_init(|| Identity { fingerprint, prompt_hash: case.prompt_hash }))
    }

    /// The entry that a row was graded from.
    pub fn entry_of<'a>(&self, run: &'a Run, row: &Row) -> Option<&'a Entry> {
        let identity = self.get(&row.case).and_then(|listed| self.identity(listed).ok());
        let prompt_hash = identity.map(|identity| identity.prompt_hash.as_str());
        run.entry(&row.case, row.attempt, prompt_hash).filter(|_| row.outcome != Outcome::Error)
    }

    pub fn load_all(&self, chosen: &[&CatalogEntry]) -> Result<Vec<Case>> {
        all_or_faults(chosen.par_iter().map(|listed| self.load(listed)).collect::<Vec<_>>())
    }

    /// The chosen cases, in order of id. Those of `--cases` files join the catalog.
    pub fn select(&mut self, selection: &Selection) -> Result<Vec<Case>> {
        let states: &[State] = if selection.drafts { &[State::Accepted, State::Draft] } else { &[State::Accepted] };
        let named = self.add_named_files(&selection.files)?;
        if named.is_none() {
            self.require(states)?;
        }
        let offered = |listed: &CatalogEntry| {
            named.as_ref().map_or(states.contains(&listed.state), |ids| ids.contains(&listed.spec.id))
        };
        for id in &selection.only {
            let listed = self.find(id)?;
            match listed.state {
                _ if offered(listed) => {}
                _ if named.is_some() => bail!("--only {id}: the file given to --cases has no such case."),
                State::Rejected => bail!("--only {id}: that case is rejected. `bugreplay accept {id}` brings it back."),
                _ => bail!("--only {id}: that case is a draft. Add --drafts, or accept it first."),
            }
        }
        let mut chosen: Vec<&CatalogEntry> = self.all().filter(|listed| offered(listed)).collect();
        Self::require_tags(&selection.tags, chosen.iter().copied())?;
        chosen.retain(|CatalogEntry { spec, .. }| {
            (selection.only.is_empty() || selection.only.contains(&spec.id))
                && (selection.tags.is_empty() || selection.tags.iter().any(|tag| spec.has_tag(tag)))
        });
        let names_recall = !selection.only.is_empty() || selection.tags.iter().any(|tag| tag == RECALL_TAG);
        if selection.spares_recall && !names_recall && chosen.iter().any(|listed| listed.spec.recall.is_none()) {
            chosen.retain(|listed| listed.spec.recall.is_none());
        }
        self.load_all(&chosen)
    }

    pub fn require_tags<'a>(wanted: &[String], cases: impl Iterator<Item = &'a CatalogEntry>) -> Result<()> {
        let cases: Vec<&Spec> = cases.map(|listed| &listed.spec).collect();
        if let Some(tag) = wanted.iter().find(|tag| !cases.iter().any(|spec| spec.has_tag(tag))) {
            let known = cases.iter().flat_map(|spec| &spec.tags).map(String::as_str);
            bail!("--tag {tag}: no case has that tag.{} `bugreplay list` shows the tags.", did_you_mean(tag, known));
        }
        Ok(())
    }

    /// The repositories that these results have cases of, each with those results, if there are several.
    pub fn by_repo(&self, results: &Results) -> Vec<(&str, Results)> {
        let repo_of = |row: &Row| self.get(&row.case).and_then(|listed| listed.spec.repo()).unwrap_or("(other)");
        let names: BTreeSet<&str> =
            results.rows.iter().filter(|row| row.kind() == CaseKind::Bug).map(repo_of).collect();
        let own = |name| (name, results.only(|row| row.kind() == CaseKind::Bug && repo_of(row) == name));
        if names.len() > 1 { names.into_iter().map(own).collect() } else { Vec::new() }
    }

    pub fn add_named_files(&mut self, paths: &[PathBuf]) -> Result<Option<Vec<String>>> {
        if paths.is_empty() {
            return Ok(None);
        }
        let files: Vec<_> =
            paths.iter().flat_map(|path| if path.is_dir() { case_files(path) } else { vec![path.clone()] }).collect();
        let mut named =
            Self { suite: self.suite.clone(), cases: BTreeMap::new(), faults: Vec::new(), warnings: Vec::new() };
        named.add_files(&files, State::Accepted);
        named.require(&State::ALL)?;
        let ids = named.cases.keys().cloned().collect();
        self.cases.append(&mut named.cases);
        self.warnings = named.warnings;
        Ok(Some(ids))
    }

    /// Moves the files of these cases, untouched, into the folder of another state.
    pub fn move_to(&self, chosen: &[&CatalogEntry], state: State) -> Result<()> {
        let mut moves = BTreeMap::new();
        for listed in chosen.iter().filter(|listed| listed.state != state) {
            let from = &listed.place.file;
            let is_chosen = |other: &CatalogEntry| chosen.iter().any(|listed| listed.spec.id == other.spec.id);
            if let Some(other) = self.all().find(|other| other.place.file == *from && !is_chosen(other)) {
                bail!("{} also holds `{}`. Name all of its cases, or edit the file.", from.display(), other.spec.id);
            }
            let inside = from.strip_prefix(listed.state.folder(&self.suite)).unwrap_or(Path::new(HOME_MADE_CASES));
            let to = state.folder(&self.suite).join(inside);
            if to.exists() {
                bail!("{} exists already. Rename {} and try again.", to.display(), from.display());
            }
            moves.insert(from, to);
        }
        for (from, to) in moves {
            disk::make_parent(&to)?;
            std::fs::rename(from, &to)
                .with_context(|| format!("cannot move {} to {}", from.display(), to.display()))?;
        }
        Ok(())
    }
}

/// All the values, or one error that lists every fault.
fn all_or_faults<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut faults = Vec::new();
    let values = results
        .into_iter()
        .filter_map(|result| result.map_err(|fault| faults.push(format!("{fault:#}"))).ok())
        .collect();
    if faults.is_empty() { Ok(values) } else { Err(anyhow!(faults.join("\n"))) }
}

fn case_files(folder: &Path) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    // Editors and archivers leave hidden files beside the real ones.
    walk.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .flatten()
        .filter(|entry| {
            entry.file_type().is_file() && (has_extension(entry.path(), "toml") || has_extension(entry.path(), "json"))
        })
        .map(walkdir::DirEntry::into_path)
        .collect()
}

fn has_extension(file: &Path, wanted: &str) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// Each case of a file or what is wrong with it, and the warnings.
fn read_file(file: &Path) -> (Vec<Result<(Spec, Place)>>, Vec<String>) {
    let mut warnings = Vec::new();
    let checked = |record: &Record, spec: Spec| match spec.flaw() {
        Some((field, cause)) => Err(anyhow!("{}: {cause}", record.place_of(field))),
        None => Ok((spec, record.place_of("id"))),
    };
    let is_toml = has_extension(file, "toml");
    let specs = read_typed(file, if is_toml { LARGEST_RECORD } else { LARGEST_FILE }).and_then(|text| {
        if is_toml {
            let record = Record::new(file, 1, &text);
            return Ok(vec![checked(&record, record.toml(&schema::CASE, &mut warnings)?)]);
        }
        let records = Record::json_array(file, &text)?;
        Ok(records.iter().map(|record| checked(record, record.json(&schema::CASE, &mut warnings)?)).collect())
    });
    (specs.unwrap_or_else(|fault| vec![Err(fault)]), warnings)
}
