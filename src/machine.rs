//! Detects shortages of this machine: a full temporary folder, or a limit on the address space.
//!
//! Either one makes a working compiler or test fail in a way that looks like a wrong answer. Callers ask here before
//! they blame an answer or cache a result, and get a phrase that tells the user what to do.

use std::io::Write;

/// Less than this, and hardly a test can be built.
const LEAST_ROOM: usize = 1 << 20;

/// What programs print, or end with, when they are refused memory.
const SIGNS_OF_NO_MEMORY: [&str; 9] =
    ["memory", "alloc", "reserve", "mmap", "failed to map", "segmentation", "abort", "signal", "resource temporarily"];

/// The shortage that can explain a program's complaint, with the next step, as a part of a sentence.
pub fn shortage_behind(complaint: &str) -> Option<String> {
    let complaint = complaint.to_lowercase();
    let may_lack_memory = complaint.trim().is_empty() || SIGNS_OF_NO_MEMORY.iter().any(|it| complaint.contains(it));
    let was_full = complaint.contains("no space left on device");
    let was_full =
        was_full.then(|| "the temporary folder ran out of room. Make room in it, or set TMPDIR to another".into());
    was_full.or_else(lack_of_room).or_else(|| limit_on_address_space().filter(|_| may_lack_memory))
}

pub fn shortage() -> Option<String> {
    lack_of_room().or_else(limit_on_address_space)
}

pub fn lack_of_room() -> Option<String> {
    let fault = tempfile::tempfile().and_then(|mut file| file.write_all(&vec![0; LEAST_ROOM])).err()?;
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
            "`ulimit -v` limits the address space to {} MiB, and many programs cannot start under such a limit. Run it without that limit",
            limit.rlim_cur >> 20
        )
    })
}
