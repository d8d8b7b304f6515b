//! Shortages of this machine that make a working compiler or test look broken.

use std::io::Write;

/// Less than this, and hardly a test can be built.
const LEAST_ROOM: usize = 256 << 10;

/// The cause and the next step, as a part of a sentence.
pub fn shortage() -> Option<String> {
    lack_of_room().or_else(limit_on_address_space)
}

pub fn lack_of_room() -> Option<String> {
    let fault = tempfile::tempfile().and_then(|mut file| file.write_all(&[0; LEAST_ROOM])).err()?;
    Some(format!(
        "the temporary folder cannot be written to ({}). Make room in it, or set TMPDIR to another",
        fault.kind()
    ))
}

/// Sanitizers, Node, Go and Java reserve far more than they use, and do not start under such a limit.
fn limit_on_address_space() -> Option<String> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: it only writes to `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    (limit.rlim_cur != libc::RLIM_INFINITY).then(|| {
        format!(
            "`ulimit -v` limits the address space to {} MiB, which is the likely cause. Run it without that limit",
            limit.rlim_cur >> 20
        )
    })
}
