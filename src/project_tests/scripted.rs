//! The test runners of Python and JavaScript.

use std::collections::BTreeSet;

use serde_json::Value;

use super::runners::{Runner, Survey, entering, folder_of, quoted, stem_of};
use crate::syntax::Language;
use crate::syntax::languages::TestRunner;

const NODE_RUNNERS: [&str; 3] = ["vitest", "jest", "mocha"];
/// Those of mocha's options that say how tests are loaded.
const MOCHA_OPTIONS: [&str; 6] = ["--require", "-r", "--ui", "-u", "--import", "--loader"];

/// The JavaScript package whose tests a fix touched.
struct Package<'a> {
    folder: &'a str,
    tests: BTreeSet<&'a str>,
    /// Its `package.json`, and the one at the top.
    manifests: [String; 2],
    /// What `npm test` runs.
    script: String,
}

impl Survey<'_> {
    pub(super) fn pytest(&self) -> Vec<Runner> {
        let is_test = |path: &str| {
            path.ends_with(".py") && (stem_of(path).starts_with("test") || stem_of(path).ends_with("_test"))
        };
        let mut selection = self.tests_where(is_test);
        if selection.is_empty() {
            // Only data or helpers have changed, so their users are among the tests of the same top folder.
            selection = self.tests.iter().filter_map(|path| Some(path.split_once('/')?.0)).collect();
        }
        // Before any installed copy.
        let roots: BTreeSet<&str> = self.code_paths().map(|path| self.import_root(path)).collect();
        let roots = roots.iter().map(|root| if root.is_empty() { "." } else { root.trim_end_matches('/') });
        let path = quoted([roots.collect::<Vec<_>>().join(":")]);
        // The project's options may name plugins that are not here, or make a newer Python's warnings into errors.
        let options = ["", " -o addopts= -o filterwarnings="];
        let command =
            |options| format!("PYTHONPATH={path} python3 -m pytest -q{options} --junitxml=report.xml {{selection}}");
        options.map(|options| Runner::new("pytest", &command(options), selection.iter().copied())).into()
    }

    /// The folder around a file's outermost package.
    fn import_root<'p>(&self, path: &'p str) -> &'p str {
        let mut folder = folder_of(path);
        while !folder.is_empty() && self.tree.has(&format!("{folder}__init__.py")) {
            folder = folder_of(folder.trim_end_matches('/'));
        }
        folder
    }

    fn package(&self) -> Package<'_> {
        let tests = self.tests_where(|path| Language::from_path(path).tests.runner == Some(TestRunner::Node));
        let first = tests.first().copied().or(self.code_paths().next()).unwrap_or_default();
        let folder = self.tree.nearest(first, "package.json").unwrap_or_default();
        let manifests = [folder, ""].map(|folder| self.tree.text(&format!("{folder}package.json")).unwrap_or_default());
        let test_script = |manifest: &String| {
            Some(serde_json::from_str::<Value>(manifest).ok()?["scripts"]["test"].as_str()?.to_owned())
        };
        let script = manifests.iter().find_map(test_script).unwrap_or_default();
        Package { folder, tests, manifests, script }
    }

    /// The runner that the package's test script names, if the checkout has none.
    pub(super) fn missing_node_runner(&self) -> Option<&'static str> {
        let Package { folder, tests, script, .. } = self.package();
        let has_none = !tests.is_empty() && NODE_RUNNERS.iter().all(|name| self.installed(folder, name).is_none());
        NODE_RUNNERS.into_iter().find(|name| has_none && script.contains(name))
    }

    pub(super) fn node(&self) -> Vec<Runner> {
        let Package { folder: package, tests: scripts, manifests, script } = self.package();
        let inside = || scripts.iter().filter_map(|path| path.strip_prefix(package));
        let files: BTreeSet<&str> = inside().collect();
        // A touched file may hold only cases that its neighbours run.
        let folders: BTreeSet<&str> = inside().map(folder_of).filter(|folder| !folder.is_empty()).collect();
        let mut programs: Vec<&'static str> =
            NODE_RUNNERS.into_iter().filter(|name| self.installed(package, name).is_some()).collect();
        programs.sort_by_key(|name| {
            (!script.contains(name), !manifests.iter().any(|it| it.contains(&format!("\"{name}\""))))
        });
        let uses_nodes_own = script.contains("--test")
            || scripts.iter().any(|path| self.tree.text(path).is_some_and(|text| text.contains("node:test")));
        programs.insert(if uses_nodes_own { 0 } else { programs.len() }, "node");

        let mut runners = Vec::new();
        for program in programs {
            let start = format!("{}{}", entering(package), self.installed(package, program).unwrap_or(program.into()));
            let options = match program {
                "vitest" => "run --globals --coverage.enabled=false --reporter=tap-flat".into(),
                "jest" => "--ci --coverage=false --json".into(),
                "mocha" => format!("{}--exit --reporter tap", mocha_options(&script)),
                _ => "--test --test-reporter=tap".into(),
            };
            let selections = [&files]
                .into_iter()
                .chain(Some(&folders).filter(|it| !it.is_empty() && matches!(program, "vitest" | "jest")));
            let command = format!("{start} {options} {{selection}}");
            runners.extend(selections.map(|selection| Runner::new(program, &command, selection.iter().copied())));
        }
        runners
    }

    /// The path of a package's program, from the folder `package`.
    fn installed(&self, package: &str, program: &str) -> Option<String> {
        let mut folders = package.rmatch_indices('/').map(|(at, _)| &package[..=at]).chain([""]);
        let has_it = |folder: &str| {
            let wanted = self.tree.history.root.join(folder).join("node_modules");
            self.dependencies.node_modules().any(|it| *it == wanted && it.join(".bin").join(program).exists())
        };
        folders.position(has_it).map(|levels_up| format!("{}node_modules/.bin/{program}", "../".repeat(levels_up)))
    }
}

fn mocha_options(script: &str) -> String {
    let words = shlex::split(script).unwrap_or_default();
    let pairs = words.windows(2).filter(|pair| MOCHA_OPTIONS.contains(&pair[0].as_str()));
    pairs.map(|pair| quoted(pair) + " ").collect()
}
