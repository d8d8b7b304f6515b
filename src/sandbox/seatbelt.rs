//! macOS: the real file system, under a profile for `sandbox-exec`.
//!
//! This has never been run on a Mac. Its rules follow what other projects report of that undocumented language, and
//! `guards.rs` tries them at each start.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Network, Scratch, VisiblePaths};

pub const ADVICE: &str = "Run bugreplay outside any other sandbox";
const BASE: &str = r#"(version 1)
(deny default)
(import "system.sb")
(allow process-fork process-exec sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm)
(allow signal (target same-sandbox))
(allow file-read* (subpath "/dev") (subpath "/private/var/select") (subpath "/private/var/db/timezone"))
(deny network*)
(allow network-bind network-inbound network-outbound (subpath (param "SCRATCH")))
"#;
/// Apple's `cc` and `make` keep this cache in the user's own temporary folder, whatever TMPDIR says (reported:
/// ocaml/opam#4958).
const XCRUN_CACHE: &str = r#"(allow file-read* file-read-data file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/xcrun_db(-[A-Za-z0-9]+)?$"))
"#;

pub fn command(paths: &VisiblePaths, scratch: &Scratch, network: Network) -> Command {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut rules: Vec<(PathBuf, &str)> =
        (paths.visible.iter().map(|path| (real(path), "allow file-read* file-read-data")))
            .chain(paths.hidden.iter().chain([&paths.home]).map(|path| (real(path), "deny file-read-data")))
            .chain([(real(scratch.root()), "allow file-read* file-read-data file-write*")])
            .collect();
    // The last rule that fits a path decides.
    rules.sort_by_key(|(path, _)| path.components().count());
    let mut command = Command::new("/usr/bin/sandbox-exec");
    let paths = rules.iter().enumerate().map(|(index, (path, _))| (format!("P{index}="), path.clone()));
    for (name, path) in paths.chain([("SCRATCH=".into(), real(scratch.root()))]) {
        // As a parameter, a path needs no quoting.
        let mut definition = OsString::from(name);
        definition.push(path);
        command.arg("-D").arg(definition);
    }
    command.args(["-p", &profile(rules.iter().map(|(_, rule)| *rule), network)]);
    command
}

/// Each of `path_rules` is about the parameter of its number.
fn profile<'a>(path_rules: impl Iterator<Item = &'a str>, network: Network) -> String {
    let paths: String =
        path_rules.enumerate().map(|(at, rule)| format!("({rule} (subpath (param \"P{at}\")))\n")).collect();
    // Every outbound connection has a local end, so only the remote one can narrow it (reported:
    // anthropic-experimental/sandbox-runtime#131).
    let at_port = |port: &str| {
        format!(
            "(allow network-bind network-inbound (local ip \"localhost:{port}\"))\n(allow network-outbound (remote ip \"localhost:{port}\"))\n"
        )
    };
    let network = match network {
        Network::Loopback => at_port("*"),
        Network::RelayOnly(Some(port)) => at_port(&port.to_string()),
        Network::RelayOnly(None) => String::new(),
        Network::Open => "(allow network* mach-lookup)\n".into(),
    };
    format!("{BASE}{paths}{XCRUN_CACHE}{network}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outbound_rules(network: Network) -> Vec<String> {
        let text = profile(["deny file-read-data"].into_iter(), network);
        assert_eq!(text.matches('(').count(), text.matches(')').count());
        let opens =
            |line: &&str| line.starts_with("(allow") && (line.contains("network*") || line.contains("-outbound"));
        text.lines().filter(opens).filter(|line| !line.contains("SCRATCH")).map(str::to_owned).collect()
    }

    #[test]
    fn an_agent_reaches_the_relays_port_alone() {
        assert_eq!(
            outbound_rules(Network::RelayOnly(Some(4321))),
            [r#"(allow network-outbound (remote ip "localhost:4321"))"#]
        );
        assert_eq!(outbound_rules(Network::RelayOnly(None)), [""; 0]);
    }

    #[test]
    fn a_test_reaches_loopback_alone_and_may_listen_there() {
        assert_eq!(outbound_rules(Network::Loopback), [r#"(allow network-outbound (remote ip "localhost:*"))"#]);
        assert!(
            profile([].into_iter(), Network::Loopback)
                .contains(r#"network-bind network-inbound (local ip "localhost:*")"#)
        );
    }

    #[test]
    fn only_the_compilers_cache_may_be_written_outside_the_scratch_folder() {
        let text = profile([].into_iter(), Network::Loopback);
        let [rule] = text.lines().filter(|line| line.contains("file-write")).collect::<Vec<_>>()[..] else {
            panic!("{text}")
        };
        let allowed = regex::Regex::new(rule.split('"').nth(1).unwrap()).unwrap();
        let names = ["xcrun_db", "xcrun_db-cZTiPW1A", "xcrun_db/x", "other", "x/xcrun_db"];
        assert_eq!(
            names.map(|name| allowed.is_match(&format!("/private/var/folders/24/8k4/T/{name}"))),
            [true, true, false, false, false]
        );
    }
}
