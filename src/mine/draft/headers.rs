//! Gathers the project's own headers that the touched C and C++ files include.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;

use super::build_flags::{self, Recorded};
use crate::compiler::includes;
use crate::history::{History, Id, without_dots};
use crate::mine::patch::Patch;
use crate::mine::paths::{Role, role_of};
use crate::suite::case::Files;
use crate::suite::decode;
use crate::suite::spec::{is_allowed_flag, stays_inside};
use crate::syntax::Language;
use crate::syntax::lexer::{self, Kind};

const MOST_HEADERS: usize = 400;
/// Folders whose headers stand in for the system's on other platforms.
const STAND_INS: [&str; 8] = ["compat", "win", "msvc", "port", "os400", "vms", "android", "fake"];

#[derive(Default)]
pub struct Build {
    pub headers: Files,
    pub flags: Vec<String>,
}

pub fn gather(history: &History, parent: Id, patch: &Patch, touched: &Files) -> Result<Build> {
    let is_c = |path: &str| Language::from_path(path).is_c_family();
    let Some(first) = touched.keys().find(|path| is_c(path)) else { return Ok(Build::default()) };
    let all: BTreeMap<String, Id> = history
        .files(parent, |name| is_c(name) || name.ends_with(".inc") || name.ends_with(".def"))?
        .into_iter()
        .collect();
    let recorded = Recorded::find(&history.root, first).unwrap_or_default();
    let mut build = Build::default();
    let (mut folders, mut missing) = (recorded.folders.clone(), BTreeSet::new());
    // What the fix includes is needed too.
    let mut waiting: Vec<(String, String)> = patch
        .files
        .iter()
        .filter(|file| is_c(&file.path))
        .map(|file| (file.path.clone(), format!("{}\n{}", file.old, file.new)))
        .collect();
    while let Some((path, text)) = waiting.pop() {
        for (name, is_quoted) in includes(&text) {
            let beside = without_dots(&Path::new(&path).with_file_name(name)).to_string_lossy().into_owned();
            let in_folders = || {
                folders.iter().map(|folder| without_dots(&Path::new(folder).join(name)).to_string_lossy().into_owned())
            };
            let is_there = |path: &String| {
                stays_inside(path)
                    && (all.contains_key(path) || !recorded.folders.is_empty() && history.root.join(path).is_file())
            };
            let found = Some(beside)
                .filter(|path| is_quoted && is_there(path))
                .or_else(|| in_folders().find(is_there))
                .or_else(|| {
                    let header = nearest(&all, name, is_quoted, first)?;
                    folders.push(
                        Some(header[..header.len() - name.len()].trim_end_matches('/'))
                            .filter(|folder| !folder.is_empty())
                            .unwrap_or(".")
                            .to_owned(),
                    );
                    Some(header.clone())
                });
            match found {
                Some(header)
                    if build.headers.len() < MOST_HEADERS
                        && !build.headers.contains_key(&header)
                        && !touched.contains_key(&header) =>
                {
                    // One that the build generates is not in git.
                    let bytes = all
                        .get(&header)
                        .map_or_else(|| Ok(std::fs::read(history.root.join(&header))?), |id| history.contents(*id))?;
                    build.headers.insert(header.clone(), decode(&bytes));
                    waiting.push((header, decode(&bytes)));
                }
                None if is_quoted || name == "config.h" => _ = missing.insert(name.to_owned()),
                _ => {}
            }
        }
    }
    let mut definitions = recorded.definitions;
    if recorded.folders.is_empty() && definitions.is_empty() {
        let probed = build_flags::as_configured(touched.values().chain(build.headers.values()));
        match missing
            .iter()
            .filter(|name| stays_inside(name) && name.contains("config"))
            .min_by_key(|name| name.len())
            .filter(|_| !probed.is_empty())
        {
            Some(name) => {
                let lines = probed.iter().map(|(name, value)| format!("#define {name} {value}\n"));
                build.headers.insert(format!("configured/{name}"), lines.collect());
                folders.push("configured".to_owned());
                definitions.push("-DHAVE_CONFIG_H".to_owned());
            }
            None => definitions.extend(probed.iter().map(|(name, value)| format!("-D{name}={value}"))),
        }
    }
    definitions.extend(build_flags::to_reach_the_fix(patch));
    folders.retain(|folder| {
        folder == "." || build.headers.keys().chain(touched.keys()).any(|path| Path::new(path).starts_with(folder))
    });
    let mut seen = BTreeSet::new();
    build.flags = folders
        .iter()
        .map(|folder| format!("-I{folder}"))
        .chain(definitions)
        .filter(|flag| is_allowed_flag(flag) && seen.insert(flag.clone()))
        .collect();
    Ok(build)
}

/// Of the headers with that name, the one nearest to the file being compiled.
fn nearest<'a>(all: &'a BTreeMap<String, Id>, name: &str, is_quoted: bool, source: &str) -> Option<&'a String> {
    let folder_of = |path: &'a str| path.strip_suffix(name).filter(|folder| folder.is_empty() || folder.ends_with('/'));
    let is_plausible = |path: &&'a String| {
        let Some(folder) = folder_of(path) else { return false };
        let is_stand_in =
            folder.to_lowercase().split('/').any(|part| STAND_INS.iter().any(|word| part.starts_with(word)))
                || role_of(path) == Role::Test;
        is_quoted
            || !is_stand_in
                && (folder.ends_with("include/")
                    || source.starts_with(folder)
                        && !name.starts_with("sys/")
                        && !crate::compiler::standard_names::is_system_header(name))
    };
    let shared = |path: &str| path.split('/').zip(source.split('/')).take_while(|(a, b)| a == b).count();
    all.keys()
        .filter(is_plausible)
        .min_by_key(|path| (role_of(path) == Role::Test, std::cmp::Reverse(shared(path)), path.len()))
}

pub fn looks_like_cpp(header: &str) -> bool {
    let words: Vec<&str> = lexer::tokens(Language::Cpp, header).map(|token| token.text).collect();
    !header.contains("extern \"C\"")
        && words.windows(2).any(|pair| matches!(pair, ["template", "<"] | ["public" | "private", ":"] | ["std", "::"]))
}

/// A header is stored only for the compiler, and comments are most of its size.
pub fn without_comments(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut next = 0;
    for comment in lexer::with_comments(Language::C, text).filter(|token| token.kind == Kind::Comment) {
        plain.extend([&text[next..comment.offset], " "]);
        next = comment.offset + comment.text.len();
    }
    plain.push_str(&text[next..]);
    let mut continues = false;
    let is_needed = |line: &&str| std::mem::replace(&mut continues, line.ends_with('\\')) || !line.is_empty();
    plain.lines().map(str::trim_end).filter(is_needed).flat_map(|line| [line, "\n"]).collect()
}
