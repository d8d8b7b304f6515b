//! An old commit names old versions of its dependencies, which the user's caches may not hold. Then it is built with
//! the checkout's manifests, and so with the versions that are here.

use super::runners::{entering, folder_of, quoted};
use crate::grade::trial::Trial;
use crate::history::Snapshot;
use crate::suite::case::{HiddenTest, TestFile, TestFiles};
use crate::suite::spec::Test;
use crate::syntax::Language;

/// The files to lay over the tree. There are none if its own will do.
pub fn manifests_for(trial: &Trial, tree: &Snapshot) -> TestFiles {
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
    let (probe, choices) = match trial.case.language() {
        Language::Go => {
            let module = tree.nearest(path, "go.mod").unwrap_or_default();
            let package = format!("./{}", folder_of(&path[module.len()..]));
            let probe = format!("{}go list -deps -test {}", entering(module), quoted([package]));
            (probe, vec![of_today(["go.mod", "go.sum"].map(|name| format!("{module}{name}")).into())])
        }
        Language::Rust => {
            let root = if tree.has("Cargo.toml") { "" } else { tree.nearest(path, "Cargo.toml").unwrap_or_default() };
            let lock = || [format!("{root}Cargo.lock")].into_iter();
            let manifests = tree.paths().filter(|path| path.ends_with("Cargo.toml")).map(String::from);
            let probe = format!("{}cargo tree --offline --workspace", entering(root));
            (probe, vec![of_today(lock().collect()), of_today(lock().chain(manifests).collect())])
        }
        _ => return TestFiles::new(),
    };
    let resolves = |files: &TestFiles| {
        let spec = Test { command: probe.clone(), tree: true, ..Test::default() };
        trial.passes_with_the_bug(HiddenTest { spec, files: files.clone() })
    };
    // Go builds nothing outside a module, so a tree from before modules needs today's in any case.
    let last_resort = choices[0].clone().into_iter().filter(|(path, _)| !tree.has(path)).collect();
    [TestFiles::new()].into_iter().chain(choices).find(resolves).unwrap_or(last_resort)
}
