//! Gathers the project's own headers that the touched C and C++ files include.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::Drafter;
use super::build_flags::{self, Recorded};
use super::source_file::SourceFile;
use crate::compiler::includes;
use crate::history::{Id, without_dots};
use crate::mine::patch::Patch;
use crate::suite::cases::case::Files;
use crate::suite::cases::spec::{is_allowed_flag, stays_inside};
use crate::suite::read_text;
use crate::syntax::Language;
use crate::syntax::conditionals::{conditions_at, groups};
use crate::syntax::roles::{Role, role_of};

const MOST_HEADERS: usize = 400;
/// Folders whose headers stand in for the system's on other platforms.
const STAND_INS: [&str; 6] = ["compat", "win", "msvc", "port", "android", "fake"];

/// No case is compiled on these systems, so the headers for them are not stored.
const OTHER_SYSTEMS: [&str; 7] = ["_WIN32", "_MSC_VER", "__VMS", "__OS400__", "__riscos__", "__MINGW32__", "MSDOS"];

#[derive(Default)]
pub struct Build {
    pub headers: BTreeMap<String, Arc<SourceFile>>,
    pub flags: Vec<String>,
}

pub fn gather(drafter: &Drafter, all: &BTreeMap<String, Id>, patch: &Patch, touched: &Files) -> Result<Build> {
    let history = drafter.history;
    let is_c = |path: &str| Language::from_path(path).is_c_family();
    let Some(first) = touched.keys().find(|path| is_c(path)) else { return Ok(Build::default()) };
    let recorded = Recorded::find(&history.root, first).unwrap_or_default();
    let turned_on = build_flags::to_reach_the_fix(patch);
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
        let groups = std::cell::LazyCell::new(|| groups(&text));
        let lines = text.lines().enumerate().filter(|(_, line)| line.contains("include"));
        let names_other_system = OTHER_SYSTEMS.iter().any(|name| text.contains(name));
        let is_read_here = |line: usize| {
            let is_foreign =
                |name: &String| OTHER_SYSTEMS.contains(&name.as_str()) && !turned_on.contains(&format!("-D{name}"));
            let needs_other_system = |(condition, wanted): (&[String], bool)| {
                wanted && condition.iter().any(is_foreign) && !condition.iter().any(|it| it == "!" || it == "||")
            };
            !names_other_system || !conditions_at(&groups, line).into_iter().any(needs_other_system)
        };
        for (name, is_quoted) in lines.filter(|(at, _)| is_read_here(*at)).flat_map(|(_, line)| includes(line)) {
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
                    let header = nearest(all, name, is_quoted, first)?;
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
                    let read = match all.get(&header) {
                        Some(id) => drafter.files.read(history, *id)?,
                        // One that the build generates is not in git.
                        None => SourceFile::new(read_text(&history.root.join(&header))?),
                    };
                    waiting.push((header.clone(), read.as_header().stored.clone()));
                    build.headers.insert(header, read);
                }
                None if is_quoted || name == "config.h" => _ = missing.insert(name.to_owned()),
                _ => {}
            }
        }
    }
    let mut definitions = recorded.definitions;
    if recorded.folders.is_empty() && definitions.is_empty() {
        let probed = build_flags::as_configured(
            touched.values().chain(build.headers.values().map(|header| &header.as_header().stored)),
        );
        match missing
            .iter()
            .filter(|name| stays_inside(name) && name.contains("config"))
            .min_by_key(|name| name.len())
            .filter(|_| !probed.is_empty())
        {
            Some(name) => {
                let lines = probed.iter().map(|(name, value)| format!("#define {name} {value}\n"));
                build.headers.insert(format!("configured/{name}"), SourceFile::new(lines.collect()));
                folders.push("configured".to_owned());
                definitions.push("-DHAVE_CONFIG_H".to_owned());
            }
            None => definitions.extend(probed.iter().map(|(name, value)| format!("-D{name}={value}"))),
        }
    }
    definitions.extend(turned_on);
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
                        && !crate::syntax::standard_names::is_system_header(name))
    };
    let shared = |path: &str| path.split('/').zip(source.split('/')).take_while(|(a, b)| a == b).count();
    all.keys()
        .filter(is_plausible)
        .min_by_key(|path| (role_of(path) == Role::Test, std::cmp::Reverse(shared(path)), path.len()))
}
