//! An old commit names old versions of its dependencies, which the user's caches may not hold. Then it is built with
//! the versions that are here: by the checkout's `go.mod` or `Cargo.lock`, or by its own `Cargo.toml` made to fit.

use toml::{Table, Value};

use super::runners::{entering, folder_of, quoted};
use crate::grade::validation::TestValidator;
use crate::history::Snapshot;
use crate::suite::cases::case::{HiddenTest, TestFile, TestFiles};
use crate::suite::cases::spec::Test;
use crate::syntax::languages::TestRunner;

/// The files to lay over the tree. There are none if its own will do.
pub fn manifests_for(trial: &TestValidator, tree: &Snapshot) -> TestFiles {
    let Some(path) = trial.case.code.first().map(|code| code.path.as_str()) else { return TestFiles::new() };
    let history = &tree.history;
    let of_today = |paths: Vec<String>| -> TestFiles {
        // A lock file may be untracked, and a bare repository has no files.
        let read = |path: &str| {
            std::fs::read(history.root.join(path)).ok().or_else(|| history.read(history.resolve("HEAD").ok()?, path))
        };
        paths
            .into_iter()
            .filter_map(|path| Some((read(&path)?, path)))
            .map(|(bytes, path)| (path, TestFile::new(bytes)))
            .collect()
    };
    let (probe, choices) = match trial.case.language().tests.runner {
        Some(TestRunner::Go) => {
            let module = tree.nearest(path, "go.mod").unwrap_or_default();
            let package = format!("./{}", folder_of(&path[module.len()..]));
            let probe = format!("{}go list -deps -test {}", entering(module), quoted([package]));
            (probe, vec![of_today(["go.mod", "go.sum"].map(|name| format!("{module}{name}")).into())])
        }
        Some(TestRunner::Cargo) => {
            let root = if tree.has("Cargo.toml") { "" } else { tree.nearest(path, "Cargo.toml").unwrap_or_default() };
            let lock = of_today(vec![format!("{root}Cargo.lock")]);
            let is_here = |name: &str| trial.tools.checkout_of(trial.case).dependencies().has_crate(name);
            let all_fitted = |features| -> TestFiles {
                let fitted = |path: &str| {
                    let text = fitted_manifest(&tree.text(path)?, &is_here, features)?;
                    Some((path.to_owned(), TestFile::new(text.into())))
                };
                tree.paths()
                    .filter(|path| path.ends_with("Cargo.toml"))
                    .filter_map(fitted)
                    .chain(lock.clone())
                    .collect()
            };
            let probe = format!("{}cargo tree --offline --workspace", entering(root));
            (probe, vec![lock.clone(), all_fitted(Features::All), all_fitted(Features::OnlyItsOwn)])
        }
        _ => return TestFiles::new(),
    };
    let resolves = |files: &TestFiles| {
        let spec = Test { command: probe.clone(), tree: true, ..Test::default() };
        trial.passes_with_the_bug(HiddenTest { spec, files: files.clone() })
    };
    // With today's, a written test can at least use the packages that are here.
    let last_resort = choices[0].clone();
    [TestFiles::new()].into_iter().chain(choices).find(resolves).unwrap_or(last_resort)
}

#[derive(Clone, Copy, PartialEq)]
enum Features {
    All,
    /// A feature of a dependency may need a crate that is not here, even if nothing turns it on.
    OnlyItsOwn,
}

/// With any version of each crate that is here, and without those that are not. Cargo insists on resolving even the
/// ones that only another platform or feature would use.
fn fitted_manifest(text: &str, is_here: &dyn Fn(&str) -> bool, kept: Features) -> Option<String> {
    let (mut manifest, mut dropped): (Table, _) = (text.parse().ok()?, Vec::new());
    fit_dependencies(&mut manifest, is_here, &mut dropped);
    let is_dropped = |entry: &str| {
        kept == Features::OnlyItsOwn && entry.contains('/')
            || dropped.iter().any(|name| entry.trim_start_matches("dep:").split(['/', '?']).next() == Some(name))
    };
    let features = manifest.get_mut("features").and_then(Value::as_table_mut).into_iter().flat_map(Table::iter_mut);
    for entries in features.filter_map(|(_, entries)| entries.as_array_mut()) {
        entries.retain(|entry| !entry.as_str().is_some_and(is_dropped));
    }
    Some(manifest.to_string())
}

fn fit_dependencies(table: &mut Table, is_here: &dyn Fn(&str) -> bool, dropped: &mut Vec<String>) {
    for (key, inner) in table.iter_mut().filter_map(|(key, value)| Some((key, value.as_table_mut()?))) {
        if !key.ends_with("dependencies") {
            fit_dependencies(inner, is_here, dropped);
            continue;
        }
        inner.retain(|name, entry| {
            let is_local = entry.get("path").or(entry.get("workspace")).is_some();
            let is_kept = is_local || is_here(entry.get("package").and_then(Value::as_str).unwrap_or(name));
            dropped.extend((!is_kept).then(|| name.to_owned()));
            let version = if entry.is_str() { Some(entry) } else { entry.get_mut("version").filter(|_| !is_local) };
            version.into_iter().for_each(|version| *version = "*".into());
            is_kept
        });
    }
}
