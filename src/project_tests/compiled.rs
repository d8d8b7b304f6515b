//! The test runners of Rust, Go and Java, and the build systems of C and C++.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::runners::{Runner, Survey, entering, folder_of, quoted, stem_of};
use crate::grade::BUILD_CACHE;
use crate::syntax::{Language, pattern};

impl Survey<'_> {
    pub(super) fn cargo(&self) -> Vec<Runner> {
        let (mut packages, mut targets, mut filters) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let sources = self.tests_where(|path| path.ends_with(".rs"));
        let paths: Vec<&str> =
            if sources.is_empty() { self.code_paths().collect() } else { sources.iter().copied().collect() };
        for path in &paths {
            let Some(folder) = self.tree.nearest(path, "Cargo.toml") else { continue };
            let manifest =
                self.tree.text(&format!("{folder}Cargo.toml")).and_then(|text| text.parse::<toml::Table>().ok());
            let Some(manifest) = manifest else { continue };
            packages.extend(
                manifest.get("package").and_then(|it| it.get("name")?.as_str()).map(|it| format!("--package={it}")),
            );
            let (target, filter) = match sources.is_empty() {
                true => ("--tests".into(), String::new()),
                false => self.cargo_target(folder, &path[folder.len()..], &manifest),
            };
            targets.insert(target);
            filters.insert(filter);
        }
        // An empty filter lets every test through.
        let filters =
            if filters.contains("") { Vec::new() } else { ["--".to_owned()].into_iter().chain(filters).collect() };
        let root = paths
            .first()
            .filter(|_| !self.tree.has("Cargo.toml"))
            .and_then(|path| self.tree.nearest(path, "Cargo.toml"));
        // Without debugging data a build is quicker, and a third of the size to copy.
        let command = format!(
            "export CARGO_TARGET_DIR=\"$PWD/{BUILD_CACHE}/cargo\" CARGO_PROFILE_DEV_DEBUG=0 RUSTFLAGS=--cap-lints=allow; {}cargo test --offline --no-fail-fast {{selection}}",
            entering(root.unwrap_or_default())
        );
        let has_packages = !packages.is_empty();
        Vec::from_iter(
            has_packages.then(|| Runner::new("cargo", &command, packages.into_iter().chain(targets).chain(filters))),
        )
    }

    /// The option that builds a file's tests, and the filter that picks them out. `path` is inside the package.
    fn cargo_target(&self, package: &str, path: &str, manifest: &toml::Table) -> (String, String) {
        let module = match stem_of(path) {
            "lib" | "main" => "",
            "mod" => stem_of(folder_of(path).trim_end_matches('/')),
            stem => stem,
        };
        let filter = if module.is_empty() { String::new() } else { format!("{module}::") };
        let declared = manifest.get("test").and_then(toml::Value::as_array).into_iter().flatten();
        let own = declared.clone().find(|test| test.get("path").and_then(toml::Value::as_str) == Some(path));
        let finds_tests = manifest.get("package").and_then(|it| it.get("autotests")?.as_bool()) != Some(false);
        match own.and_then(|test| test.get("name")?.as_str()) {
            Some(name) => (format!("--test={name}"), String::new()),
            None if folder_of(path) == "tests/" && finds_tests => (format!("--test={}", stem_of(path)), String::new()),
            None if path.starts_with("tests/") => ("--test=*".into(), filter),
            None if stem_of(path) != "main" && self.tree.has(&format!("{package}src/lib.rs")) => {
                ("--lib".into(), filter)
            }
            None if manifest.contains_key("lib") && stem_of(path) != "main" => ("--lib".into(), filter),
            None => ("--bins".into(), filter),
        }
    }

    pub(super) fn go(&self) -> Vec<Runner> {
        static TEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\("));
        let files = self.tests_where(|path| path.ends_with("_test.go"));
        let paths: Vec<&str> =
            if files.is_empty() { self.code_paths().collect() } else { files.iter().copied().collect() };
        let module = paths.first().and_then(|path| self.tree.nearest(path, "go.mod")).unwrap_or_default();
        let packages: BTreeSet<String> =
            paths.iter().filter_map(|path| Some(format!("./{}", folder_of(path.strip_prefix(module)?)))).collect();
        let texts: Vec<String> = files.iter().filter_map(|path| self.tree.text(path)).collect();
        let names: Vec<&str> =
            texts.iter().flat_map(|text| TEST.captures_iter(text)).map(|found| found.extract::<1>().1[0]).collect();
        let filter = (!names.is_empty()).then(|| format!("-run=^({})$", names.join("|")));
        let command = format!("{}go test -v -vet=off -count=1 {{selection}}", entering(module));
        vec![Runner::new("go test", &command, packages.into_iter().chain(filter))]
    }

    pub(super) fn maven(&self) -> Vec<Runner> {
        let classes = self.tests_where(|path| path.ends_with(".java"));
        let first = classes.first().copied().or(self.code_paths().next()).unwrap_or_default();
        let Some(module) = self.tree.nearest(first, "pom.xml") else { return Vec::new() };
        let names = classes.iter().map(|path| stem_of(path)).collect::<Vec<_>>().join(",");
        let mut selection = Vec::from_iter((!names.is_empty()).then(|| format!("-Dtest={names}")));
        match module {
            "" => {}
            _ if self.tree.has("pom.xml") => selection.extend(["-am", "-pl", module].map(String::from)),
            _ => selection.extend(["-f", module].map(String::from)),
        }
        // The settings that name a mirror are hidden, so Maven must not ask where each package came from.
        let command = "mvn -B -q -o test -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false \
            -Daether.enhancedLocalRepository.trackingFilename=none {selection}";
        vec![Runner::new("mvn", command, selection).reporting_to(format!("{module}target/surefire-reports"))]
    }

    /// The names of the touched test programs.
    fn test_programs(&self) -> BTreeSet<&str> {
        let is_program =
            |path: &str| Language::from_path(path).is_c_family() && !path.ends_with(['h']) && !path.ends_with(".hpp");
        self.tests_where(is_program).into_iter().map(stem_of).collect()
    }

    pub(super) fn cmake(&self) -> Vec<Runner> {
        static OPTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\boption\s*\(\s*(\w*TEST(?:S|ING)?)\s"));
        let Some(lists) = self.tree.text("CMakeLists.txt") else { return Vec::new() };
        let options =
            OPTION.captures_iter(&lists).map(|found| found.extract::<1>().1[0]).filter(|name| !is_negative(name));
        let options: BTreeSet<&str> = options.chain(["BUILD_TESTING"]).collect();
        let options: String = options.iter().map(|name| format!(" -D{name}=ON")).collect();
        // Without warnings, since today's compiler has more of them and the project may make them errors.
        let configure = format!(
            "{{ [ -f .build/cmake_install.cmake ] || cmake -S . -B .build{options} -DCMAKE_C_FLAGS=-w -DCMAKE_CXX_FLAGS=-w -DCMAKE_POLICY_VERSION_MINIMUM=3.5; }}"
        );
        let ctest = "ctest --test-dir .build --output-on-failure --output-junit \"$PWD/report.xml\"";
        let narrow = format!(
            "{configure} && cmake --build .build --target {{selection}} && {ctest} -R \"$(echo {{selection}} | tr ' ' '|')\""
        );
        let programs = self.test_programs();
        let whole =
            Runner::new("cmake", &format!("{configure} && cmake --build .build && {ctest}"), programs.iter().copied());
        (!programs.is_empty())
            .then(|| Runner::new("cmake", &narrow, programs.iter().copied()))
            .into_iter()
            .chain([whole])
            .collect()
    }

    pub(super) fn meson(&self) -> Vec<Runner> {
        static OPTION: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"option\(\s*'([\w-]*test(?:s|ing)?)'\s*,\s*type\s*:\s*'(boolean|feature)'"));
        if !self.tree.has("meson.build") {
            return Vec::new();
        }
        let declared: String =
            ["meson.options", "meson_options.txt"].iter().filter_map(|file| self.tree.text(file)).collect();
        let found =
            OPTION.captures_iter(&declared).map(|found| found.extract::<2>().1).filter(|[name, _]| !is_negative(name));
        let options: String = found
            .map(|[name, kind]| format!(" -D{name}={}", if kind == "boolean" { "true" } else { "enabled" }))
            .collect();
        let whole = format!(
            "{{ [ -f .build/build.ninja ] || meson setup .build --wrap-mode=nodownload -Dwerror=false{options}; }} && meson test -C .build"
        );
        let programs = self.test_programs();
        let commands = (!programs.is_empty()).then(|| format!("{whole} {{selection}}")).into_iter().chain([whole]);
        let runner = |command: String| {
            Runner::new("meson", &command, programs.iter().copied())
                .reporting_to(".build/meson-logs/testlog.junit.xml".into())
        };
        commands.map(runner).collect()
    }

    pub(super) fn make(&self) -> Vec<Runner> {
        static TARGET: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?m)^(?:[\w-]+ )*?(check|tests?|run[-_]tests?)(?: [\w -]+)? *:(?:[^=]|$)"));
        let makefile = |folder: &str| {
            ["GNUmakefile", "Makefile", "makefile"].iter().find_map(|name| self.tree.text(&format!("{folder}{name}")))
        };
        let targets_in =
            |text: &str| TARGET.captures_iter(text).map(|found| found[1].to_owned()).collect::<BTreeSet<_>>();
        let mut commands: Vec<String> = Vec::new();
        if let Some(text) = makefile("") {
            commands.extend(targets_in(&text).iter().map(|target| format!("make -s {target}")));
        } else if self.tree.has("configure") || self.tree.has("configure.ac") {
            let configure =
                if self.tree.has("configure") { "./configure" } else { "{ autoreconf -i && ./configure; }" };
            let own = self.tree.text("Makefile.in").map(|text| targets_in(&text)).filter(|all| !all.is_empty());
            let targets = own.unwrap_or(["check".to_owned()].into());
            commands.extend(
                targets
                    .iter()
                    .map(|target| format!("{{ [ -f Makefile ] || {configure}; }} && make -s && make -s {target}")),
            );
        }
        let folder =
            self.tests.first().and_then(|path| self.tree.nearest(path, "Makefile")).filter(|it| !it.is_empty());
        if let Some((folder, text)) = folder.and_then(|folder| Some((folder, makefile(folder)?))) {
            let build = if makefile("").is_some() { "make -s && " } else { "" };
            let target = targets_in(&text).pop_first().unwrap_or_default();
            commands.push(format!("{build}make -s -C {} {target}", quoted([folder])).trim_end().to_owned());
        }
        commands.iter().map(|command| Runner::new("make", command, Vec::<String>::new())).collect()
    }
}

/// An option such as `DISABLE_TESTS`.
fn is_negative(option: &str) -> bool {
    option.to_lowercase().split(['_', '-']).any(|word| matches!(word, "no" | "disable" | "skip" | "without"))
}
