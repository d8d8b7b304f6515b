//! Makes a draft case from one fix, which is a commit or the uncommitted changes of a work tree.
//!
//! `entries` cuts out the changed functions, `context` adds the code that is needed to understand them, and `includes`
//! and `build_flags` gather what C and C++ need to compile. The question and the concepts come last, because they are
//! checked against the rest of the case so as not to give the fix away.
//!
//! A draft that seems to contain a secret is dropped. So is one that fails its proof, unless the user chose that fix.

mod build_flags;
pub mod concepts;
mod context;
mod entries;
mod includes;
pub mod question;
mod source_file;

use std::collections::BTreeMap;

use self::source_file::FileCache;
use super::bug_kind::BugKind;
use super::classifier::shapes;
use super::message::Message;
use super::patch::Patch;
use super::size::{self, SizeLimits};
use super::symptom::{self, Clarity};
use super::{Reason, reference};
use crate::grade::Tools;
use crate::grade::cache::{self, Depth};
use crate::grade::proof::{self, Proof};
use crate::history::{Commit, FileChange, History, Id};
use crate::project_tests::Found;
use crate::suite::cases::case::{Case, Files};
use crate::suite::cases::catalog::Catalog;
use crate::suite::cases::spec::{Code, Source, Spec};
use crate::suite::cases::term::Term;
use crate::suite::slug;
use crate::syntax::outline::bare_name;
use crate::syntax::{Language, secrets};

/// Only denials that there is a bug: a guess at a wrong cause turns up in right answers too.
const DENIALS: [&str; 4] = ["there is no bug", "no fix is needed", "no changes are needed", "the code is correct as"];

pub struct Draft {
    pub case: Case,
    proof: Proof,
    pub(super) clarity: Clarity,
}

pub struct Drafter<'a> {
    pub history: &'a History,
    pub catalog: &'a Catalog,
    pub tools: &'a Tools,
    /// Its name in the settings.
    repo: &'a str,
    files: FileCache,
}

struct Fix<'a> {
    /// The commit that has the bug.
    parent: Id,
    changes: Vec<FileChange>,
    origin: FixSource<'a>,
    /// The user named it, so it is drafted whatever its size, and even if unsound.
    is_chosen: bool,
}

enum FixSource<'a> {
    Commit(&'a Commit),
    /// With the id that the user gave.
    WorkTree(&'a str),
}

impl Draft {
    /// So that `accept` need not prove it again.
    pub fn remember_proof(&self, tools: &Tools) {
        cache::proof(&self.case, tools, Depth::Screened, || self.proof.clone());
    }

    /// What stands against a fix that the user chose, and that the miner would have left out.
    pub fn warnings(&self) -> Vec<String> {
        let (id, count) = (&self.case.id, self.case.code.len());
        let is_tangled = count > size::WITHOUT_TEST.entries && self.case.test.is_none();
        let tangled = is_tangled.then(|| {
            format!("{id} changes {count} places, and an answer must change them all. Remove each [[code]] that is no part of the fix.")
        });
        self.proof.problems.iter().map(|problem| format!("{id} is unsound: {problem}")).chain(tangled).collect()
    }

    /// The question gains what the test says of the bug.
    pub(super) fn with_test(self, found: Found) -> Self {
        let question = found.failure.and_then(|failure| question::with_failure(&self.case, &failure));
        let reworded = question.and_then(|question| with_question(&self.case, question, None).ok());
        Self { case: reworded.unwrap_or(self.case).with_test(found.test), ..self }
    }
}

impl<'a> Drafter<'a> {
    pub fn new(history: &'a History, repo: &'a str, catalog: &'a Catalog, tools: &'a Tools) -> Self {
        Self { history, repo, catalog, tools, files: FileCache::default() }
    }

    pub(super) fn of_commit(&self, commit: &Commit, is_chosen: bool) -> Result<Draft, Reason> {
        let parent = commit.parent.ok_or(Reason::NoParent)?;
        let changes = self.history.changes(commit).map_err(|_| Reason::Unreadable)?;
        self.draft(&Fix { parent, changes, origin: FixSource::Commit(commit), is_chosen })
    }

    /// Of changes that are not committed yet.
    pub fn of_work_tree(&self, id: &str, head: Id, changes: Vec<FileChange>) -> Result<Draft, Reason> {
        self.draft(&Fix { parent: head, changes, origin: FixSource::WorkTree(id), is_chosen: true })
    }

    fn draft(&self, fix: &Fix) -> Result<Draft, Reason> {
        let patch = Patch::of_fix(self.history, &fix.changes, fix.is_chosen).map_err(|_| Reason::Unreadable)?;
        let (raw_message, author) = match fix.origin {
            FixSource::Commit(commit) => (commit.message.as_str(), commit.author.as_str()),
            FixSource::WorkTree(_) => ("", ""),
        };
        let kind = BugKind::of(&Message::new(raw_message), &shapes(&patch), &patch);
        let bare = self.without_words(fix, &patch, kind)?;
        let symptoms = symptom::told(self.history, raw_message, &fix.changes, &patch);
        let quoted = question::quotations(&bare, symptoms, author);
        let observed = quoted.as_ref().is_none_or(|(_, clarity)| *clarity < Clarity::Named).then(|| {
            proof::observe(&bare, self.tools).filter(|report| question::flaw(&bare, report, author).is_none())
        });
        let (symptom, clarity) = match (quoted, observed.flatten()) {
            (Some((quoted, _)), Some(observed)) => (format!("{quoted} {observed}"), Clarity::Told),
            (Some(quoted), None) => quoted,
            (None, Some(observed)) => (observed, Clarity::Told),
            (None, None) => (format!("{}.", kind.symptom()), Clarity::Nothing),
        };
        let case =
            with_question(&bare, question::about(&symptom), Some((kind, &patch))).map_err(|_| Reason::Unsound)?;
        let proof = proof::screen(&case, self.tools);
        if proof.is_sound() || fix.is_chosen { Ok(Draft { case, proof, clarity }) } else { Err(Reason::Unsound) }
    }

    /// The case without its question and concepts, which are tried against the rest of it.
    fn without_words(&self, fix: &Fix, patch: &Patch, kind: BugKind) -> Result<Case, Reason> {
        let seed = match fix.origin {
            FixSource::Commit(commit) => commit.id.to_string(),
            FixSource::WorkTree(id) => id.to_owned(),
        };
        let code = entries::of(patch, &seed);
        let first = code.first().ok_or(Reason::NoCode)?;
        if !fix.is_chosen && !SizeLimits::of(patch).admit_code(&code) {
            return Err(Reason::TooLong);
        }
        let touched = patch.files.iter().filter(|file| code.iter().any(|code| code.path == file.path));
        let mut tree: Files = touched.map(|file| (file.path.clone(), file.old.clone())).collect();
        let all = self.files_in_reach(fix.parent, patch).map_err(|_| Reason::Unreadable)?;
        let build = includes::gather(self, &all, patch, &tree).map_err(|_| Reason::Unreadable)?;
        let is_cpp = patch.files.iter().any(|file| file.language == Language::Cpp && tree.contains_key(&file.path));
        let own_language = Language::from_path(&first.path);
        let language = if is_cpp && own_language.is_c_family() { Language::Cpp } else { own_language };
        let context = context::gather(self, &all, patch, &code, language, &build.headers);
        if tree.values().chain(&build.flags).any(|text| secrets::holds_secret(text))
            || build.headers.values().any(|header| header.as_header().holds_secret)
        {
            return Err(Reason::Secret);
        }
        for (path, header) in build.headers {
            tree.entry(path).or_insert_with(|| header.as_header().stored.clone());
        }
        let (id, source) = match fix.origin {
            FixSource::Commit(commit) => (free_id(self.catalog, first, &seed), source_of(commit)),
            FixSource::WorkTree(id) => {
                (id.to_owned(), Source { parent: Some(fix.parent.to_string()), ..Source::default() })
            }
        };
        let spec = Spec {
            files: Some(format!("snippets/{id}")),
            id,
            instructions: Some(instructions(&code).to_owned()),
            must_not_say: DENIALS.map(|denial| Term::Substring(denial.to_owned())).into(),
            tags: [language.name(), kind.tag(), size::tag(patch), self.repo].map(str::to_owned).into(),
            language: (language != own_language).then(|| language.name().to_owned()),
            cflags: build.flags,
            source: Some(Source { repo: Some(self.repo.to_owned()), ..source }),
            code,
            context,
            ..Spec::default()
        };
        let files = reference::files_of(self.history, &fix.changes, patch).map_err(|_| Reason::Unreadable)?;
        let case = Case::new(spec, None, tree).and_then(|partial| reference::completed(&partial, &files));
        let case = case.map_err(|_| Reason::Unsound)?;
        let others = case.other_change.iter().filter(|it| case.code.iter().all(|code| code.path != it.path));
        let unsearched =
            case.fixed_texts().map(|(_, text)| text).chain(others.filter_map(|it| case.tree.get(&it.path)));
        let holds_secret = unsearched.into_iter().any(|text| secrets::holds_secret(text));
        if holds_secret { Err(Reason::Secret) } else { Ok(case) }
    }

    /// The files that the touched ones could include or import.
    fn files_in_reach(&self, parent: Id, patch: &Patch) -> anyhow::Result<BTreeMap<String, Id>> {
        let is_wanted = |name: &str| {
            let language =
                if name.ends_with(".inc") || name.ends_with(".def") { Language::C } else { Language::from_path(name) };
            language.has_parser() && patch.files.iter().any(|file| file.language.is_kin_of(language))
        };
        Ok(self.history.files(parent, is_wanted)?.into_iter().collect())
    }
}

/// With `concepts_of`, the concepts are proposed anew. Otherwise those stay that the question does not have.
fn with_question(case: &Case, question: String, concepts_of: Option<(BugKind, &Patch)>) -> anyhow::Result<Case> {
    let mut spec = Spec::clone(case);
    question::set(&mut spec, question);
    let proposed = concepts_of.map(|(kind, patch)| concepts::propose(&spec, kind, patch));
    concepts::set(&mut spec, proposed.unwrap_or_default());
    Case::new(spec, None, case.tree.clone())
}

fn source_of(commit: &Commit) -> Source {
    Source {
        commit: Some(commit.id.to_string()),
        date: commit.date(),
        message: Some(Message::new(&commit.message).text()).filter(|text| !secrets::holds_secret(text)),
        ..Source::default()
    }
}

fn instructions(code: &[Code]) -> &'static str {
    if code.iter().all(|code| code.symbol.is_some()) {
        "Explain the cause briefly, then give each changed function whole, in a code block."
    } else {
        "Explain the cause briefly, then give each excerpt that you change, whole, in a code block."
    }
}

fn free_id(catalog: &Catalog, code: &Code, commit: &str) -> String {
    let file = code.path.rsplit('/').next().unwrap_or_default();
    let stem = slug(code.symbol.as_deref().map_or(file.split('.').next().unwrap_or(file), bare_name));
    let id = |digits: usize| format!("{stem}-{}", &commit[..digits]);
    (7..commit.len()).map(id).find(|id| !catalog.is_taken(id)).unwrap_or_else(|| id(commit.len()))
}
