//! Ctrl-C ends the program at once, unless answers are being collected: those are graded first.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static HAS_ARRIVED: AtomicBool = AtomicBool::new(false);

extern "C" fn on_signal(_: libc::c_int) {
    if HAS_ARRIVED.swap(true, SeqCst) || !IS_DEFERRED.load(SeqCst) {
        // SAFETY: `_exit` may be called in a signal handler.
        unsafe { libc::_exit(super::Exit::Interrupted as i32) }
    }
}

pub fn install() {
    // SAFETY: the handler only touches atomics and calls `_exit`.
    unsafe { libc::signal(libc::SIGINT, on_signal as *const () as libc::sighandler_t) };
}

/// From now on, being told to end is treated as Ctrl-C, so that a full-screen view can tidy up.
pub fn include_termination() {
    // Not SIGHUP: the terminal is gone by then, and crossterm would read from it for ever.
    for signal in [libc::SIGTERM, libc::SIGQUIT] {
        // SAFETY: as in `install`.
        unsafe { libc::signal(signal, on_signal as *const () as libc::sighandler_t) };
    }
}

/// While `work` runs, a first Ctrl-C is only noted.
pub fn deferred<T>(work: impl FnOnce() -> T) -> T {
    IS_DEFERRED.store(true, SeqCst);
    let outcome = work();
    IS_DEFERRED.store(false, SeqCst);
    outcome
}

/// Ctrl-C ends the program only once `work` is done, so that it leaves no file half written.
pub fn held_back<T>(work: impl FnOnce() -> T) -> T {
    let outcome = deferred(work);
    if has_arrived() {
        std::process::exit(super::Exit::Interrupted as i32);
    }
    outcome
}

pub fn has_arrived() -> bool {
    HAS_ARRIVED.load(SeqCst)
}
