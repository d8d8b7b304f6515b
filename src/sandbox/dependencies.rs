//! The packages that a project's tests need and git does not hold, as the user has installed them.
//!
//! Tests get no network, so they borrow these read-only. They are looked for on every run and never stored in a case,
//! which keeps a suite free of one machine's paths.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use glob::Pattern;
use walkdir::WalkDir;

use super::Scratch;
use crate::syntax::secrets::holds_secret;

const NODE_MODULES: &str = "node_modules";
/// Deep enough for `packages/GROUP/NAME/node_modules`.
const DEEPEST_PACKAGE: usize = 4;

#[derive(Clone, Default)]
pub struct Dependencies {
    pub paths: Vec<PathBuf>,
    /// They tell each package manager where its cache is, and to stay offline.
    pub variables: Vec<(String, String)>,
}

impl Dependencies {
    pub fn of_checkout(root: &Path) -> Self {
        let home = std::env::home_dir().unwrap_or_default();
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let cargo = variable("CARGO_HOME").unwrap_or_else(|| home.join(".cargo"));
        let go_path = variable("GOPATH").and_then(|all| std::env::split_paths(&all).next());
        let go = variable("GOMODCACHE").unwrap_or_else(|| go_path.unwrap_or_else(|| home.join("go")).join("pkg/mod"));
        // By its real path, since it may hold relative links that lead out of it.
        let maven = home.join(".m2/repository");
        let maven = maven.canonicalize().unwrap_or(maven);
        // Cargo finds the packages of a mirror only through the settings that name it.
        let cargo_settings = ["config.toml", "config"]
            .map(|name| cargo.join(name))
            .into_iter()
            .filter(|file| fs::read_to_string(file).is_ok_and(|text| !text.contains("token") && !holds_secret(&text)));
        let caches = [cargo.join("registry"), cargo.join("git"), go.clone(), maven.clone()];
        let paths = installed_in(root).into_iter().chain(caches).chain(cargo_settings).filter(|path| path.exists());
        let mut variables = [("CARGO_NET_OFFLINE", "true"), ("GOPROXY", "off"), ("GOTOOLCHAIN", "local")]
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .to_vec();
        variables.extend(go.exists().then(|| ("GOMODCACHE".into(), go.display().to_string())));
        variables
            .extend(maven.exists().then(|| ("MAVEN_OPTS".into(), format!("-Dmaven.repo.local={}", maven.display()))));
        Self { paths: paths.collect(), variables }
    }

    pub fn python_environment(&self) -> Option<&PathBuf> {
        self.paths.iter().find(|path| is_python_environment(path))
    }

    /// In any version.
    pub fn has_crate(&self, name: &str) -> bool {
        let registries = self.paths.iter().filter(|path| path.ends_with("registry")).filter_map(|path| path.to_str());
        let pattern =
            |registry| format!("{}/cache/*/{}-[0-9]*.crate", Pattern::escape(registry), Pattern::escape(name));
        registries.flat_map(|registry| glob::glob(&pattern(registry))).flatten().next().is_some()
    }

    pub fn node_modules(&self) -> impl Iterator<Item = &PathBuf> {
        self.paths.iter().filter(|path| path.ends_with(NODE_MODULES))
    }

    /// Gives the work folder each `node_modules` that the checkout has.
    pub(super) fn link_node_modules(&self, checkout: &Path, scratch: &Scratch) -> io::Result<()> {
        for folder in self.node_modules() {
            let inside = folder.strip_prefix(checkout).ok().and_then(Path::to_str);
            if let Some(inside) = inside.filter(|inside| !scratch.work().join(inside).exists()) {
                link_packages(folder, &scratch.clear(inside)?)?;
            }
        }
        Ok(())
    }
}

fn is_python_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").exists()
}

/// One Python environment, every `node_modules`, and Go's vendored modules.
fn installed_in(root: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut entries = WalkDir::new(root).min_depth(1).max_depth(DEEPEST_PACKAGE).sort_by_file_name().into_iter();
    let mut environments = Vec::new();
    while let Some(entry) = entries.next() {
        let Some(entry) = entry.ok().filter(|entry| entry.path().is_dir()) else { continue };
        let path = entry.path();
        if is_python_environment(path) {
            environments.push(path.to_owned());
        } else if path.ends_with(NODE_MODULES) || path.ends_with("vendor") && path.join("modules.txt").exists() {
            found.push(path.to_owned());
        } else if !entry.file_name().as_encoded_bytes().starts_with(b".") && !path.join("CACHEDIR.TAG").exists() {
            continue;
        }
        if entry.file_type().is_dir() {
            entries.skip_current_dir();
        }
    }
    let active = std::env::var_os("VIRTUAL_ENV").map(PathBuf::from);
    let rank = |path: &PathBuf| (Some(path) != active.as_ref(), path.components().count());
    found.extend(environments.into_iter().min_by_key(rank));
    found
}

/// A real folder of links, since runners write their caches into it. A relative link is copied as it is, so that a
/// workspace's own package leads to the case's code and not to the checkout's.
fn link_packages(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)?.flatten() {
        let (name, path) = (entry.file_name(), entry.path());
        match (name.to_string_lossy(), fs::read_link(&path)) {
            (text, _) if text.starts_with(".vite") || text == ".cache" => {}
            (_, Ok(target)) => symlink(target, to.join(&name))?,
            (text, _) if text.starts_with('@') => link_packages(&path, &to.join(&name))?,
            _ => symlink(&path, to.join(&name))?,
        }
    }
    Ok(())
}
