//! Runs untrusted code: a model's answer, an agent, or the test command of someone else's case.
//!
//! A [`Policy`] says what may be read and used, and a [`Task`] is one command. The command can write only to its
//! scratch folders, can read the system and its toolchains (`visible_paths`), and by default has no network. Its
//! environment is cleared except for a fixed list of variables, so no API key gets in. `bubblewrap` isolates it on
//! Linux and `seatbelt` on macOS, and `watch` enforces the limits on both.
//!
//! `guards` tests the isolation before its first use. If that fails, nothing is run unless the user has passed
//! `--unsandboxed`. What a suite must hide is decided in `grade/setup.rs`.

mod bubblewrap;
mod dependencies;
pub mod guards;
mod sanitizer;
mod scratch;
mod seatbelt;
mod template;
mod visible_paths;
mod watch;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub use self::dependencies::Dependencies;
pub use self::scratch::Scratch;
use self::scratch::TempRoot;
pub use self::template::Template;
use self::visible_paths::VisiblePaths;
pub use self::watch::{Ending, Finished, Pause};

/// What lets a toolchain find its parts. No other variable gets in, so no key does.
const KEPT_VARIABLES: [&str; 16] = [
    "CC",
    "CXX",
    "SDKROOT",
    "DEVELOPER_DIR",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "CARGO_HOME",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "RBENV_ROOT",
    "NVM_DIR",
    "VOLTA_HOME",
    "JAVA_HOME",
    "GOROOT",
    "GOPATH",
    "GOMODCACHE",
];

/// What a command is likely to start without naming it.
const USUAL_PROGRAMS: [&str; 8] = ["cc", "c++", "make", "python3", "node", "go", "rustc", "java"];

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub memory_mib: u64,
    pub processes: u64,
    /// Beyond what the folder held at the start.
    pub disk_mib: u64,
    pub output_mib: u64,
}

#[derive(Clone)]
pub struct Policy {
    /// Folders that may be read, beyond the system and its toolchains.
    pub read_only: Vec<PathBuf>,
    /// Paths that cannot be read, even if they are inside a folder of `read_only`.
    pub hidden: Vec<PathBuf>,
    pub limits: Limits,
    /// The user has waived the sandbox. Only the limits hold.
    pub is_waived: bool,
}

/// One command to run in a scratch folder.
#[derive(Default)]
pub struct Task {
    pub command: Vec<OsString>,
    pub timeout: Duration,
    pub input: String,
    pub variables: Vec<(String, String)>,
    /// What it may read beyond the policy: files and folders, and programs with their installations.
    pub read_only: Vec<PathBuf>,
    pub programs: Vec<PathBuf>,
    pub network: Network,
    /// The folders that tests may read are not for an agent: one may hold a later release of the project.
    pub is_an_agent: bool,
    /// The repository whose tree is in the work folder.
    pub repository: Option<PathBuf>,
    /// What that repository's checkout has installed.
    pub dependencies: Dependencies,
    /// Its C and C++ are built with AddressSanitizer.
    pub is_sanitized: bool,
    /// Set from another thread to end it, as if its time were up.
    pub is_cancelled: Arc<AtomicBool>,
    pub pause: Pause,
}

/// On Linux, all but `Open` give the command a loopback of its own, on which nothing else listens.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Network {
    #[default]
    Loopback,
    /// The port of an agent's relay, if it has one.
    RelayOnly(Option<u16>),
    Open,
}

impl Task {
    pub fn of_shell(line: &str, timeout: Duration) -> Self {
        Self { command: ["sh", "-c", line].map(OsString::from).into(), timeout, ..Self::default() }
    }
}

pub struct Sandbox {
    policy: Policy,
    /// One set for tests, and one for agents.
    visible_paths: [OnceLock<VisiblePaths>; 2],
    trouble: OnceLock<Option<String>>,
    can_sanitize: OnceLock<bool>,
    temp_root: OnceLock<io::Result<TempRoot>>,
}

impl Sandbox {
    pub fn new(policy: Policy) -> Self {
        Self {
            policy,
            visible_paths: Default::default(),
            trouble: OnceLock::new(),
            can_sanitize: OnceLock::new(),
            temp_root: OnceLock::new(),
        }
    }

    /// A text that changes with whatever on this machine could change the outcome of a command.
    pub fn environment_of(&self, command: &str, dependencies: &Dependencies) -> String {
        let words = command.split(|letter: char| !letter.is_ascii_alphanumeric() && !"+-_.".contains(letter));
        let programs = words.chain(USUAL_PROGRAMS).collect::<BTreeSet<_>>().into_iter().filter_map(find_program);
        let folders = || self.policy.read_only.iter().chain(&dependencies.paths);
        let packages = folders().flat_map(|it| glob::glob(&format!("{}/lib/*/site-packages", it.display())));
        let toolchains = std::env::home_dir().map(|home| home.join(".rustup/toolchains"));
        let paths = programs.chain(folders().cloned()).chain(packages.flatten().flatten()).chain(toolchains);
        let stamps: Vec<_> = paths.map(|path| (path.metadata().and_then(|it| it.modified()).ok(), path)).collect();
        let Policy { limits, is_waived, .. } = &self.policy;
        format!("{stamps:?} {:?} {limits:?} {is_waived}", KEPT_VARIABLES.map(std::env::var_os))
    }

    /// Why nothing can run here and how to fix that, or None if the sandbox works.
    pub fn trouble(&self) -> Option<&str> {
        let probe = || {
            let absent = if self.is_waived() { self.scratch().map(|_| Vec::new()) } else { guards::absent(self) };
            let cause = match absent {
                Ok(breaches) if breaches.is_empty() => return None,
                Ok(breaches) => {
                    return Some(format!(
                        "the sandbox starts, but does not keep code from {}. Report this, or add --unsandboxed to run the code all the same",
                        breaches.join(" or from ")
                    ));
                }
                Err(fault) => fault.to_string(),
            };
            if let Some(shortage) = crate::machine::shortage_behind(&cause) {
                return Some(format!("the sandbox cannot start ({cause}): {shortage}"));
            }
            let next = if cfg!(target_os = "macos") { seatbelt::ADVICE } else { bubblewrap::advice(&cause) };
            Some(format!(
                "there is no working sandbox ({cause}). {next}, or add --unsandboxed to run the code without one"
            ))
        };
        self.trouble.get_or_init(probe).as_deref()
    }

    pub fn is_waived(&self) -> bool {
        self.policy.is_waived
    }

    pub fn scratch(&self) -> io::Result<Scratch> {
        match self.temp_root.get_or_init(TempRoot::new) {
            Ok(temp_root) => Scratch::new(temp_root),
            Err(fault) => Err(io::Error::new(fault.kind(), format!("cannot make a temporary folder: {fault}"))),
        }
    }

    /// The work folder as the command sees it.
    pub fn work_folder(&self, scratch: &Scratch) -> PathBuf {
        if self.has_own_file_system() { bubblewrap::WORK.into() } else { scratch.work() }
    }

    fn has_own_file_system(&self) -> bool {
        !self.policy.is_waived && !cfg!(target_os = "macos")
    }

    pub fn run(&self, scratch: &Scratch, task: &Task) -> io::Result<Finished> {
        match self.trouble() {
            Some(trouble) => Err(io::Error::other(trouble)),
            None => self.start(scratch, task),
        }
    }

    fn start(&self, scratch: &Scratch, task: &Task) -> io::Result<Finished> {
        let named = if task.is_an_agent { &[][..] } else { &self.policy.read_only };
        let paths = &self.visible_paths[usize::from(task.is_an_agent)]
            .get_or_init(|| VisiblePaths::new(named, &self.policy.hidden))
            .widened_for(task);
        task.repository.iter().try_for_each(|checkout| task.dependencies.link_node_modules(checkout, scratch))?;
        let mut command = match () {
            () if self.has_own_file_system() => bubblewrap::command(paths, scratch, task)?,
            () if self.policy.is_waived => Command::new("env"),
            () => seatbelt::command(paths, scratch, task.network),
        };
        command.args(&task.command).current_dir(scratch.work()).env_clear();
        command.envs(KEPT_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.envs([("LANG", "C.UTF-8"), ("TZ", "UTC"), ("NO_COLOR", "1")]).env("PATH", &paths.path);
        if self.has_own_file_system() {
            command.env("HOME", &paths.home).env("TMPDIR", Path::new("/tmp"));
        } else {
            let homes = [("RUSTUP_HOME", ".rustup"), ("CARGO_HOME", ".cargo")];
            command.envs(homes.map(|(name, usual)| (name, paths.tool_home(name, usual))));
            command.env("HOME", scratch.home()).env("TMPDIR", scratch.temporary());
        }
        if task.is_sanitized {
            sanitizer::write_wrappers(&scratch.temporary().join(".compilers"))?;
            let temporary = if self.has_own_file_system() { "/tmp".into() } else { scratch.temporary() };
            let folders = [temporary.join(".compilers")].into_iter().chain(std::env::split_paths(&paths.path));
            command.env("PATH", std::env::join_paths(folders).map_err(io::Error::other)?);
            let with_flags = |name| Some((name, format!("{} {}", std::env::var(name).ok()?, sanitizer::FLAGS)));
            command.envs(["CC", "CXX"].into_iter().filter_map(with_flags)).env("ASAN_OPTIONS", sanitizer::OPTIONS);
        }
        command.envs(task.dependencies.variables.iter().chain(&task.variables).cloned());
        watch::run(command, scratch, task, self.policy.limits)
    }
}

/// On PATH, whose relative entries are passed over: they would find a program in someone else's suite.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_absolute() && file.is_file())
}
