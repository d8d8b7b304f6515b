//! Works out which of this machine's files sandboxed code may read.
//!
//! Paths are invisible unless they are listed. The list has the system folders, a few files of `/etc`, the toolchains
//! on `PATH`, and what the user names. Toolchains are often installed in the home folder, beside keys and projects, so
//! they are recognised by their layout and added one by one. Where a visible and a hidden folder are nested, the inner
//! one decides. Both back ends build their rules from this list.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{Network, Task};

const SYSTEM: [&str; 11] =
    ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/opt", "/nix/store", "/System", "/Library", "/Applications"];
/// Most of /etc stays out: it has password hashes, keys, and the credentials of package managers.
const SYSTEM_SETTINGS: [&str; 14] = [
    "alternatives",
    "ld.so.cache",
    "passwd",
    "group",
    "hosts",
    "nsswitch.conf",
    "services",
    "protocols",
    "ssl/certs",
    "ssl/openssl.cnf",
    "crypto-policies",
    "java*",
    // Not its settings.xml, which may hold credentials.
    "maven/m2.conf",
    "maven/logging",
];
/// Beside a `bin` or `shims`, one of these shows that the folder above is the toolchain.
const PARTS: [&str; 5] = ["lib", "libexec", "versions", "installs", "tools"];

#[derive(Clone)]
pub struct VisiblePaths {
    pub home: PathBuf,
    pub visible: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    pub path: OsString,
    /// A Python virtual environment is first on PATH.
    pub has_python_environment: bool,
}

impl VisiblePaths {
    pub fn new(named: &[PathBuf], private: &[PathBuf]) -> Self {
        let home =
            std::env::home_dir().and_then(|home| home.canonicalize().ok()).filter(|home| home.parent().is_some());
        let mut paths = Self {
            home: home.unwrap_or("/home/sandbox".into()),
            visible: SYSTEM.iter().map(PathBuf::from).filter(|folder| folder.exists()).collect(),
            hidden: Vec::new(),
            path: OsString::new(),
            has_python_environment: named.iter().any(|folder| folder.join("pyvenv.cfg").exists()),
        };
        let secrets =
            ["credentials", "credentials.toml"].map(|file| paths.tool_home("CARGO_HOME", ".cargo").join(file));
        let hidden = private.iter().cloned().chain(secrets).chain([std::env::temp_dir()]);
        paths.hidden = hidden.filter_map(|path| path.canonicalize().ok()).collect();
        let settings = SYSTEM_SETTINGS.iter().filter_map(|name| glob::glob(&format!("/etc/{name}")).ok());
        paths.visible.extend(settings.flatten().flatten());

        let is_private = |folder: &Path| {
            private
                .iter()
                .flat_map(|it| it.canonicalize())
                .any(|it| folder.starts_with(&it) && !paths.home.starts_with(&it))
        };
        let own_path = std::env::var_os("PATH").unwrap_or("/usr/bin:/bin".into());
        let on_path =
            std::env::split_paths(&own_path).filter(|folder| folder.is_absolute()).flat_map(|it| it.canonicalize());
        let on_path: Vec<PathBuf> =
            on_path.filter(|folder| !is_private(folder) && !paths.home.starts_with(folder)).collect();
        // As pipx and its like install them.
        let entries = on_path
            .iter()
            .filter(|folder| folder.starts_with(&paths.home))
            .flat_map(std::fs::read_dir)
            .flatten()
            .flatten();
        let links = entries
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()))
            .flat_map(|link| link.path().canonicalize());
        let linked: Vec<PathBuf> = links.filter(|target| target.is_file() && !is_private(target)).collect();
        on_path.iter().for_each(|folder| paths.add_programs(folder));
        linked.iter().for_each(|program| paths.add_installed(program));
        paths.add(&paths.tool_home("RUSTUP_HOME", ".rustup"));
        named.iter().for_each(|folder| paths.add(folder));
        let named = named.iter().flat_map(|folder| folder.join("bin").canonicalize());
        paths.path = std::env::join_paths(named.chain(on_path)).unwrap_or(own_path);
        paths
    }

    pub fn widened_for(&self, task: &Task) -> Self {
        let mut paths = self.clone();
        task.read_only.iter().chain(&task.dependencies.paths).for_each(|path| paths.add(path));
        // One that the user named in the settings outranks one that was found.
        if let Some(environment) = task.dependencies.python_environment().filter(|_| !self.has_python_environment) {
            let folders = [environment.join("bin")].into_iter().chain(std::env::split_paths(&self.path));
            paths.path = std::env::join_paths(folders).unwrap_or(paths.path);
            paths.has_python_environment = true;
        }
        task.programs.iter().for_each(|program| paths.add_installed(program));
        if task.network == Network::Open {
            ["/etc/resolv.conf", "/etc/ssl/cert.pem", "/etc/pki/tls/certs", "/etc/pki/ca-trust"]
                .iter()
                .for_each(|it| paths.add(it.as_ref()));
        }
        paths
    }

    /// A program, and the packages or the virtual environment in which it is installed.
    fn add_installed(&mut self, program: &Path) {
        let Ok(real) = program.canonicalize() else { return };
        let packages = real.ancestors().filter(|folder| folder.ends_with("node_modules")).last();
        let environments =
            [program, &real].map(|path| path.ancestors().nth(2).filter(|folder| folder.join("pyvenv.cfg").exists()));
        packages.into_iter().chain(environments.into_iter().flatten()).for_each(|folder| self.add(folder));
        self.add(program);
    }

    pub fn tool_home(&self, variable: &str, usual: &str) -> PathBuf {
        std::env::var_os(variable).map_or_else(|| self.home.join(usual), PathBuf::from)
    }

    /// Whether the nearest listed folder around a path is a visible one.
    fn shows(&self, path: &Path) -> bool {
        let nearest =
            |folders: &[PathBuf]| folders.iter().filter(|it| path.starts_with(it)).map(|it| it.as_os_str().len()).max();
        nearest(&self.visible) > nearest(&self.hidden).max(nearest(std::slice::from_ref(&self.home)))
    }

    /// Under the name given and under its real one, since scripts and links use either.
    fn add(&mut self, path: &Path) {
        let Ok(real) = path.canonicalize() else { return };
        let given =
            std::path::absolute(path).ok().filter(|given| !given.components().any(|part| part.as_os_str() == ".."));
        for path in [real.clone()].into_iter().chain(given) {
            if !self.shows(&path) {
                self.visible.push(path);
            }
        }
        // A virtual environment only links to its interpreter.
        let settings = std::fs::read_to_string(real.join("pyvenv.cfg")).unwrap_or_default();
        let base = settings.lines().find_map(|line| line.strip_prefix("home")?.trim().strip_prefix('='));
        if let Some(base) =
            base.map(|base| Path::new(base.trim())).filter(|base| !base.starts_with(&real) && !self.shows(base))
        {
            self.add_programs(base);
        }
    }

    /// A folder of programs, and the toolchain that it belongs to.
    fn add_programs(&mut self, folder: &Path) {
        let around = folder.parent().unwrap_or(folder);
        let is_environment = ["pyvenv.cfg", "conda-meta"].iter().any(|mark| around.join(mark).exists());
        // Elsewhere in the home folder, a `bin` beside a `lib` is as likely one of the user's projects.
        let is_installed = around
            .strip_prefix(&self.home)
            .map_or(true, |inside| inside.as_os_str().as_encoded_bytes().starts_with(b"."));
        let holds_private = self.hidden.iter().chain([&self.home]).any(|private| private.starts_with(around));
        if around == self.home.join(".local") {
            self.add(&around.join("lib"));
        } else if !holds_private
            && (is_environment || is_installed && PARTS.iter().any(|part| around.join(part).is_dir()))
        {
            self.add(around);
        }
        self.add(folder);
    }
}
