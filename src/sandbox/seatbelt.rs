//! macOS: the real file system, under a profile for `sandbox-exec`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use super::{Network, Scratch, Sight};

pub const ADVICE: &str = "Run bugreplay outside any other sandbox";
const BASE: &str = r#"(version 1)
(deny default)
(import "system.sb")
(allow process-fork process-exec sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm)
(allow signal (target same-sandbox))
(allow file-read* (subpath "/dev") (subpath "/private/var/select") (subpath "/private/var/db/timezone"))
(deny network*)
"#;

pub fn command(sight: &Sight, scratch: &Scratch, network: Network) -> Command {
    let real = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
    let mut rules: Vec<(PathBuf, &str)> =
        (sight.visible.iter().map(|path| (real(path), "allow file-read* file-read-data")))
            .chain(sight.hidden.iter().chain([&sight.home]).map(|path| (real(path), "deny file-read-data")))
            .chain([(real(&scratch.root().to_owned()), "allow file-read* file-read-data file-write*")])
            .collect();
    // The last rule that fits a path decides.
    rules.sort_by_key(|(path, _)| path.components().count());
    let (mut command, mut profile) = (Command::new("/usr/bin/sandbox-exec"), BASE.to_owned());
    for (index, (path, rule)) in rules.iter().enumerate() {
        // As a parameter, a path needs no quoting.
        let mut definition = OsString::from(format!("P{index}="));
        definition.push(path);
        command.arg("-D").arg(definition);
        profile += &format!("({rule} (subpath (param \"P{index}\")))\n");
    }
    profile += match network {
        Network::None => "",
        Network::OwnPorts => {
            r#"(allow network* (local ip "localhost:*") (remote ip "localhost:*") (subpath (param "SCRATCH")))"#
        }
        Network::Open => "(allow network* mach-lookup)",
    };
    command.arg("-D").arg(format!("SCRATCH={}", scratch.root().display()));
    command.args(["-p", &profile]);
    command
}
