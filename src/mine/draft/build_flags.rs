//! The macros and folders with which a C file is compiled: as recorded by the build, or inferred.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use crate::history::without_dots;
use crate::mine::patch::Patch;
use crate::syntax::conditionals::{conditions_at, groups};
use crate::syntax::pattern;
use crate::syntax::standard_names::is_system_header;

/// What a configure script finds on every current Unix, after `HAVE_`.
const EVERYWHERE: &str = "BOOL_T LONGLONG LONG_LONG LONG_LONG_INT SOCKLEN_T SA_FAMILY_T SSIZE_T UINT64_T UINT32_T UINT16_T UINT8_T UINTPTR_T \
    STRUCT_TIMEVAL STRUCT_TIMESPEC STRUCT_SOCKADDR_STORAGE STRUCT_SOCKADDR_IN6 STRUCT_IN6_ADDR STRUCT_ADDRINFO FD_MASK SIG_ATOMIC_T SOCKET SELECT POLL \
    RECV SEND FCNTL FCNTL_O_NONBLOCK GETADDRINFO FREEADDRINFO GETTIMEOFDAY CLOCK_GETTIME INET_NTOP INET_PTON MEMMOVE MEMCPY SNPRINTF VSNPRINTF \
    STRDUP STRNDUP STRNLEN STRCASECMP STRTOLL STRTOK_R STRSEP STRERROR SETENV GETLINE ASPRINTF SIGACTION SIGNAL PIPE MMAP";

#[derive(Deserialize)]
struct Command {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    #[serde(default)]
    arguments: Vec<String>,
}

/// From `compile_commands.json`.
#[derive(Default)]
pub struct Recorded {
    /// Inside the repository, from its top.
    pub folders: Vec<String>,
    pub definitions: Vec<String>,
}

impl Recorded {
    /// The flags of that file or, as for a header or a file since renamed, of its nearest neighbour.
    pub fn find(root: &Path, source: &str) -> Option<Self> {
        let mut folders: Vec<PathBuf> = std::fs::read_dir(root).ok()?.flatten().map(|entry| entry.path()).collect();
        folders.sort();
        let file = [root.to_owned()]
            .into_iter()
            .chain(folders)
            .map(|folder| folder.join("compile_commands.json"))
            .find(|file| file.is_file())?;
        let commands: Vec<Command> = serde_json::from_str(&crate::suite::read_text(&file).ok()?).ok()?;
        let inside = |command: &Command, path: &Path| {
            let whole = file.parent()?.join(&command.directory).join(path);
            Some(whole.canonicalize().unwrap_or_else(|_| without_dots(&whole)).strip_prefix(root).ok()?.to_owned())
        };
        let nearness = |command: &&Command| {
            inside(command, &command.file)
                .map(|path| path.iter().zip(Path::new(source)).take_while(|(a, b)| a == b).count())
        };
        let command = commands.iter().rev().max_by_key(nearness)?;
        let mut words =
            command.command.as_deref().and_then(shlex::split).unwrap_or_else(|| command.arguments.clone()).into_iter();
        let mut recorded = Self::default();
        while let Some(word) = words.next() {
            let Some(flag) =
                ["-I", "-isystem", "-iquote", "-D", "-U", "-std="].into_iter().find(|flag| word.starts_with(flag))
            else {
                continue;
            };
            let value = if word == flag { words.next()? } else { word[flag.len()..].to_owned() };
            if matches!(flag, "-D" | "-U" | "-std=") {
                recorded.definitions.push(format!("{flag}{value}"));
            } else if let Some(folder) = inside(command, Path::new(&value)) {
                recorded.folders.push(if folder.as_os_str().is_empty() {
                    ".".into()
                } else {
                    folder.to_string_lossy().into_owned()
                });
            }
        }
        Some(recorded)
    }
}

/// The answers that a configure script would give to the questions that these files ask of it.
pub fn as_configured<'a>(texts: impl Iterator<Item = &'a String>) -> BTreeMap<&'a str, &'static str> {
    static ASKED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?-u)(# *define +)?\b((?:[A-Z]+_+)?(?:HAVE|SIZEOF)_\w+|STDC_HEADERS|TIME_WITH_SYS_TIME)\b( +\d)?")
    });
    let mut answers = BTreeMap::new();
    for found in texts.flat_map(|text| ASKED.captures_iter(text)).filter(|found| found.get(1).is_none()) {
        let Some(name) = found.get(2).map(|name| name.as_str()) else { continue };
        let value = match (name.split_once("HAVE_"), name.split_once("SIZEOF_")) {
            (Some((_, what)), _) => {
                let header = what.strip_suffix("_H").map(|stem| format!("{}.h", stem.to_lowercase()));
                let is_header = header
                    .is_some_and(|header| is_system_header(&header) || is_system_header(&header.replacen('_', "/", 1)));
                (is_header || EVERYWHERE.split_whitespace().any(|known| known == what)).then_some("1")
            }
            (_, Some((_, "SHORT"))) => Some("2"),
            (_, Some((_, what))) if what == "INT" || what.contains("SOCK") => Some("4"),
            (_, Some((_, what))) => {
                (what.ends_with("_T") || what.contains("LONG") || what.starts_with("VOID")).then_some("8")
            }
            _ => Some("1"),
        };
        answers.extend(value.map(|value| (name, value)));
    }
    answers
}

/// Turns on the `#if` branches in which the fix stands, where defining a macro can do that.
pub fn to_reach_the_fix(patch: &Patch) -> Vec<String> {
    let mut flags = Vec::new();
    for file in patch.files.iter().filter(|file| file.language.is_c_family()) {
        let groups = groups(&file.new);
        for (condition, wanted) in file.edits.iter().flat_map(|edit| conditions_at(&groups, edit.hunk.new.start)) {
            let mut names = Vec::new();
            satisfy(condition, wanted, &mut names);
            // A compiler's own macros would mislead the system's headers.
            names.retain(|name| {
                !name.starts_with("__") && !name.starts_with("_MSC") && !file.new.contains(&format!("#define {name}\n"))
            });
            flags.extend(names.iter().map(|name| format!("-D{name}")));
        }
    }
    flags
}

/// The macros to define so that a condition comes out as wanted, given that none is defined yet.
fn satisfy<'a>(tokens: &'a [String], wanted: bool, names: &mut Vec<&'a str>) {
    let split = |operator: &str| {
        let mut depth = 0;
        tokens.iter().position(|token| {
            depth += crate::syntax::lexer::bracket_step(token);
            depth == 0 && token == operator
        })
    };
    if let Some((at, is_either)) = split("||").map(|at| (at, true)).or(split("&&").map(|at| (at, false))) {
        let (mut left, mut right) = (Vec::new(), Vec::new());
        satisfy(&tokens[..at], wanted, &mut left);
        satisfy(&tokens[at + 1..], wanted, &mut right);
        let needs_both = is_either != wanted;
        return names.extend(if needs_both {
            [left, right].concat()
        } else if right.is_empty() && !left.is_empty() {
            right
        } else {
            left
        });
    }
    match tokens {
        [not, rest @ ..] if not == "!" => satisfy(rest, !wanted, names),
        [defined, rest @ ..] if defined == "defined" => satisfy(rest, wanted, names),
        [open, inner @ .., _] if open == "(" => satisfy(inner, wanted, names),
        [name] if wanted && !name.starts_with(|first: char| first.is_ascii_digit()) => names.push(name),
        _ => {}
    }
}
