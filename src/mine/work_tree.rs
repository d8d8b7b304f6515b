//! Which uncommitted changes are the fix.

use anyhow::Result;

use crate::history::{FileChange, History, Id};
use crate::suite::decode;
use crate::syntax::Language;
use crate::syntax::mentions::has_word;
use crate::syntax::outline::{self, bare_name};
use crate::syntax::roles::{Role, role_of};

/// A new file belongs to the fix only if a changed one has come to use it. Any other is most likely a scratch file.
pub fn changes(history: &History, head: Id, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<FileChange>> {
    let all = history.uncommitted_changes(head, is_wanted)?;
    let text =
        |id: Option<Id>| id.and_then(|id| history.contents(id).ok()).map(|bytes| decode(&bytes)).unwrap_or_default();
    let (new, mut changed): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|it| it.old.is_none() && role_of(&it.path) != Role::Test);
    let versions: Vec<[String; 2]> =
        changed.iter().filter(|it| role_of(&it.path) == Role::Source).map(|it| [it.old, it.new].map(text)).collect();
    let is_newly_used = |name: &str| versions.iter().any(|[old, new]| has_word(new, name) && !has_word(old, name));
    changed.extend(new.into_iter().filter(|file| {
        let stem = file.path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
        let items = || outline::of_file(Language::from_path(&file.path), &text(file.new));
        role_of(&file.path) == Role::Source
            && (is_newly_used(stem)
                || items().iter().any(|item| item.owner.is_none() && is_newly_used(bare_name(item.name()))))
    }));
    Ok(changed)
}
