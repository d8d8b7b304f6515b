//! The sandbox on Linux: builds the `bwrap` command line.
//!
//! The command gets its own namespaces and an empty root, into which the visible paths are mounted read-only and the
//! scratch folders writable. A hidden path inside a visible one is covered with an empty mount. The work folder always
//! has the same path, so that what a build has cached stays valid from one answer to the next.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Network, Scratch, Task, VisiblePaths};

/// The same for every answer, so that what a build has cached stays valid.
pub const WORK: &str = "/sandbox/work";
const ISOLATION: &str =
    "--unshare-all --die-with-parent --new-session --cap-drop ALL --hostname localhost --proc /proc --dev /dev";
/// The watch counts processes only now and then; this holds in between. bash and dash name it differently.
const WITH_BACKSTOP: &str = r#"ulimit -u 4096 2>/dev/null || ulimit -p 4096 2>/dev/null; exec "$@""#;

pub fn advice(cause: &str) -> &'static str {
    if cause.contains("not installed") {
        "Install it (`apt install bubblewrap`, `dnf install bubblewrap`)"
    } else if cause.contains("mount proc") {
        // The kernel refuses a new /proc while parts of the old one are masked (containers/bubblewrap#284).
        "This container masks parts of /proc. Start it with `--security-opt systempaths=unconfined` (Docker) or `--security-opt unmask=ALL` (Podman)"
    } else {
        "Allow user namespaces (on Ubuntu, `sysctl kernel.apparmor_restrict_unprivileged_userns=0`; in a container, ask for them)"
    }
}

pub fn command(paths: &VisiblePaths, scratch: &Scratch, task: &Task) -> io::Result<Command> {
    let mut command =
        Command::new(super::find_program("bwrap").ok_or_else(|| io::Error::other("bubblewrap is not installed"))?);
    command.args(ISOLATION.split(' ')).args((task.network == Network::Open).then_some("--share-net"));

    let mount = |how: &str, from: Option<&Path>, to: &Path| {
        let words = [OsString::from(how)].into_iter().chain(from.into_iter().chain([to]).map(Into::into));
        (to.components().count(), words.collect::<Vec<_>>())
    };
    let mut mounts: Vec<_> = paths.visible.iter().map(|path| mount("--ro-bind", Some(path), path)).collect();
    let is_exposed = |path: &&PathBuf| paths.visible.iter().any(|visible| path.starts_with(visible));
    let (folders, files): (Vec<_>, Vec<_>) = paths.hidden.iter().filter(is_exposed).partition(|path| path.is_dir());
    let mut writable = vec![
        (scratch.temporary(), Path::new("/tmp")),
        (scratch.temporary(), Path::new("/dev/shm")),
        (scratch.home(), &paths.home),
        (scratch.work(), Path::new(WORK)),
    ];
    if let Some(repository) = task.repository.as_ref().filter(|repository| !paths.home.starts_with(repository)) {
        // Dependencies that are kept inside the repository are looked for inside the tree.
        for (path, inside) in
            paths.visible.iter().filter_map(|path| Some((path, path.strip_prefix(repository).ok()?.to_str()?)))
        {
            let is_there = || scratch.work().join(inside).read_dir().is_ok_and(|mut entries| entries.next().is_some());
            if !inside.is_empty() && path.is_dir() && !(task.dependencies.paths.contains(path) && is_there()) {
                std::fs::create_dir(scratch.clear(inside)?)?;
                mounts.push(mount("--ro-bind", Some(path), &Path::new(WORK).join(inside)));
            }
        }
        // An editable install points at the repository, and should find the answer there.
        if paths.has_python_environment {
            writable.push((scratch.work(), repository));
        }
    }
    let folders: Vec<_> = folders.into_iter().filter(|folder| writable.iter().all(|(_, to)| to != folder)).collect();
    mounts.extend(folders.iter().map(|folder| mount("--tmpfs", None, folder)));
    mounts.extend(files.iter().map(|file| mount("--ro-bind", Some(Path::new("/dev/null")), file)));
    mounts.extend(writable.iter().map(|(from, to)| mount("--bind", Some(from), to)));
    // A deeper mount lies on top, so a named folder shows inside a hidden one, and the other way round.
    mounts.sort_by_key(|(depth, _)| *depth);
    command.args(mounts.into_iter().flat_map(|(_, words)| words));
    // What is written to these would fill memory, where no limit counts it.
    for folder in folders.into_iter().map(PathBuf::as_path).chain(["/dev", "/"].map(Path::new)) {
        command.arg("--remount-ro").arg(folder);
    }
    command.args(["--chdir", WORK, "--", "/bin/sh", "-c", WITH_BACKSTOP, "sh"]);
    Ok(command)
}
