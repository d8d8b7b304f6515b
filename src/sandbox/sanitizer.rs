//! Builds a command's C and C++ with AddressSanitizer, so that a leak or an overrun fails a test.
//!
//! Every build system takes flags in its own way, but all of them call the compiler by name. So scripts with those
//! names come first on PATH, and add the flags.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use super::{Ending, Sandbox, Task, find_program};

const COMPILERS: [&str; 6] = ["cc", "gcc", "clang", "c++", "g++", "clang++"];
pub(super) const FLAGS: &str = "-fsanitize=address -fno-omit-frame-pointer";
/// Code that handles a failed allocation should get to do so.
pub(super) const OPTIONS: &str = "allocator_may_return_null=1";
/// On some kernels a sanitized program fails to start at random, so it is started several times.
const PROBE: &str = r#"echo 'int main(void) { return 0; }' > probe.c && ${CC:-cc} probe.c -o probe &&
for round in 1 2 3 4 5 6 7 8 9 10 11 12; do ./probe || exit; done"#;

pub(super) fn write_wrappers(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    for name in COMPILERS {
        let real = find_program(name).and_then(|real| Some(real.parent()?.canonicalize().ok()?.join(name)));
        if let Some(real) = real.as_deref().and_then(Path::to_str).and_then(|real| shlex::try_quote(real).ok()) {
            fs::write(folder.join(name), format!("#!/bin/sh\nexec {real} {FLAGS} \"$@\"\n"))?;
            fs::set_permissions(folder.join(name), Permissions::from_mode(0o755))?;
        }
    }
    Ok(())
}

impl Sandbox {
    pub fn can_sanitize(&self) -> bool {
        let task = Task { is_sanitized: true, ..Task::of_shell(PROBE, Duration::from_secs(60)) };
        let probe = || self.scratch().and_then(|scratch| self.run(&scratch, &task));
        *self.can_sanitize.get_or_init(|| probe().is_ok_and(|finished| finished.ending == Ending::Status(0)))
    }
}
