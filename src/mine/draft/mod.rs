//! Makes a case of one commit, and proves it.

mod build_flags;
pub mod concepts;
mod context;
mod entries;
pub mod header;
mod includes;
pub mod question;

use super::judge::shapes;
use super::kind::Kind;
use super::message::Message;
use super::patch::Patch;
use super::symptom::{self, Clarity, Symptom};
use super::{Miner, Reason, reference};
use crate::grade::proof::{self, Proof};
use crate::history::Commit;
use crate::suite::case::{Case, Files};
use crate::suite::slug;
use crate::suite::spec::{Check, Code, Source, Spec};
use crate::suite::term::Term;
use crate::syntax::outline::bare_name;
use crate::syntax::{Language, secrets};

pub(super) const MOST_ENTRIES: usize = 3;
const MOST_PROMPT_LINES: usize = 260;
/// Only denials that there is a bug: a guess at a wrong cause turns up in right answers too.
const DENIALS: [&str; 4] = ["there is no bug", "no fix is needed", "no changes are needed", "the code is correct as"];

pub struct Draft {
    pub case: Case,
    pub proof: Proof,
    pub(super) clarity: Clarity,
}

/// `is_chosen` is for a commit that the user named: it is drafted whatever its size, and even if unsound.
pub fn draft(miner: &Miner, commit: &Commit, is_chosen: bool) -> Result<Draft, Reason> {
    let parent = commit.parent.ok_or(Reason::NoParent)?;
    let patch = Patch::of_fix(miner.history, commit, is_chosen).map_err(|_| Reason::Unreadable)?;
    let commit_id = commit.id.to_string();
    let code = entries::of(&patch, &commit_id);
    let first = code.first().ok_or(Reason::NoCode)?;
    if !is_chosen
        && (code.len() > MOST_ENTRIES
            || code.iter().map(|code| code.before.lines().count()).sum::<usize>() > MOST_PROMPT_LINES)
    {
        return Err(Reason::TooLong);
    }
    let touched = patch.files.iter().filter(|file| code.iter().any(|code| code.path == file.path));
    let mut tree: Files = touched.map(|file| (file.path.clone(), file.old.clone())).collect();
    let build = includes::gather(miner, parent, &patch, &tree).map_err(|_| Reason::Unreadable)?;
    let context = context::gather(&patch, &code, &build.headers);
    let is_cpp = tree.iter().any(|(path, text)| {
        Language::from_path(path) == Language::Cpp || path.ends_with(".h") && header::looks_like_cpp(text)
    });
    let language = if is_cpp && Language::from_path(&first.path).is_c_family() {
        Language::Cpp
    } else {
        Language::from_path(&first.path)
    };
    let shown = code.iter().map(|code| &code.after).chain(context.iter().map(|context| &context.text));
    if tree.values().chain(shown).chain(&build.flags).any(|text| secrets::holds_secret(text))
        || build.headers.values().any(|header| header.holds_secret)
    {
        return Err(Reason::Secret);
    }
    for (path, header) in build.headers {
        tree.entry(path).or_insert_with(|| header.stored.clone());
    }
    let message = Message::new(&commit.message);
    let kind = Kind::of(&message, &shapes(&patch), &patch);
    let id = free_id(miner, first, &commit_id);
    let spec = Spec {
        files: Some(format!("snippets/{id}")),
        id,
        instructions: Some(instructions(&code).to_owned()),
        must_not_say: DENIALS.map(|denial| Term::Substring(denial.to_owned())).into(),
        tags: vec![language.name().to_owned(), kind.tag().to_owned()],
        language: (language != Language::from_path(&first.path)).then(|| language.name().to_owned()),
        cflags: build.flags,
        source: Some(Source {
            commit: Some(commit_id),
            date: date(commit.time),
            message: Some(message.text()).filter(|text| !secrets::holds_secret(text)),
            ..Source::default()
        }),
        code,
        context,
        ..Spec::default()
    };
    let files = reference::files_of(miner.history, commit, &patch).map_err(|_| Reason::Unreadable)?;
    let bare = Case::new(spec, None, tree).and_then(|partial| reference::completed(&partial, &files));
    let bare = bare.map_err(|_| Reason::Unsound)?;
    if bare.fixed_texts().any(|(path, text)| {
        secrets::holds_secret(text) || bare.tree.get(path).is_some_and(|it| secrets::holds_secret(it))
    }) {
        return Err(Reason::Secret);
    }
    let case = with_words(bare, &message, kind, &patch, &commit.author);
    let (case, clarity) = case.map_err(|_| Reason::Unsound)?;
    let proof = proof::prove(&case, miner.tools);
    if !proof.is_sound() && !is_chosen {
        return Err(Reason::Unsound);
    }
    Ok(Draft { case, proof, clarity })
}

/// Adds the question and the concepts, which are tried against the rest of the case.
fn with_words(
    bare: Case,
    message: &Message,
    kind: Kind,
    patch: &Patch,
    author: &str,
) -> anyhow::Result<(Case, Clarity)> {
    let fair = symptom::candidates(message).into_iter().find(|it| question::flaw(&bare, &it.text, author).is_none());
    let symptom = fair.unwrap_or_else(|| Symptom { clarity: Clarity::Nothing, text: format!("{}.", kind.symptom()) });
    let (mut spec, tree) = bare.into_parts();
    spec.question = question::about(&symptom.text);
    spec.must_mention = concepts::propose(&spec, kind, patch);
    spec.advisory.extend((!spec.must_mention.is_empty()).then_some(Check::Concepts));
    Ok((Case::new(spec, None, tree)?, symptom.clarity))
}

fn instructions(code: &[Code]) -> &'static str {
    if code.iter().all(|code| code.symbol.is_some()) {
        "Explain the cause briefly, then give each changed function whole, in a code block."
    } else {
        "Explain the cause briefly, then give each excerpt that you change, whole, in a code block."
    }
}

fn free_id(miner: &Miner, code: &Code, commit: &str) -> String {
    let file = code.path.rsplit('/').next().unwrap_or_default();
    let stem = slug(code.symbol.as_deref().map_or(file.split('.').next().unwrap_or(file), bare_name));
    let id = |digits: usize| format!("{stem}-{}", &commit[..digits]);
    (7..commit.len()).map(id).find(|id| !miner.catalog.is_taken(id)).unwrap_or_else(|| id(commit.len()))
}

fn date(seconds: i64) -> Option<String> {
    let date = jiff::Timestamp::from_second(seconds).ok()?.to_zoned_datetime(jiff::tz::TimeZone::UTC).date();
    (date.year() > 0).then(|| date.to_string())
}
