//! Runs a compiler on untrusted code, within limits.

use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

use crate::machine;

const CPU_SECONDS: libc::rlim_t = 10;
const MEMORY_BYTES: libc::rlim_t = 1 << 30;
const OUTPUT_BYTES: libc::rlim_t = 4 << 20;
/// Only for a compiler that blocks. Processor time is the real limit, as it does not depend on the load.
const WALL_TIME: Duration = Duration::from_secs(120);
/// What a compiler needs in order to find its own parts. Keys and include paths stay out.
const KEPT_VARIABLES: [&str; 5] = ["PATH", "LD_LIBRARY_PATH", "SDKROOT", "DEVELOPER_DIR", "TMPDIR"];

pub struct CompilerOutput {
    pub succeeded: bool,
    pub output: String,
    pub messages: String,
}

pub fn run_limited(mut command: Command) -> io::Result<CompilerOutput> {
    let (output, messages) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let is_kept = |name: &str| KEPT_VARIABLES.contains(&name) || name.starts_with("NIX_");
    let kept = std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_kept));
    command.env_clear().envs(kept).env("LC_ALL", "C");
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(messages.try_clone()?).process_group(0);
    let limits = [
        (libc::RLIMIT_CPU, CPU_SECONDS),
        (libc::RLIMIT_AS, MEMORY_BYTES),
        (libc::RLIMIT_FSIZE, OUTPUT_BYTES),
        (libc::RLIMIT_CORE, 0),
    ];
    // SAFETY: the closure only calls setrlimit, which is safe between fork and exec.
    unsafe {
        command.pre_exec(move || {
            for (resource, most) in limits {
                // It fails where a lower limit holds already, which is as good.
                libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most });
            }
            Ok(())
        });
    }
    let mut child = command.spawn()?;
    let status = match child.wait_timeout(WALL_TIME)? {
        Some(status) => status,
        None => {
            // SAFETY: the child has not been reaped, so the group is still the one that it leads.
            unsafe { libc::killpg(child.id() as libc::pid_t, libc::SIGKILL) };
            child.wait()?
        }
    };
    // Its messages go to a file, so a full disk would look like code without errors.
    if !status.success() && machine::lack_of_room().is_some() {
        return Err(io::ErrorKind::StorageFull.into());
    }
    let text = |mut file: std::fs::File| {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut bytes).map(|_| String::from_utf8_lossy(&bytes).into_owned())
    };
    Ok(CompilerOutput { succeeded: status.success(), output: text(output)?, messages: text(messages)? })
}
