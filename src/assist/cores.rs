//! More cases may wait for replies than there are cores to run their tests, so they take turns.

use std::sync::{Condvar, Mutex};

pub struct Cores {
    free: Mutex<usize>,
    freed: Condvar,
}

/// Given back when it is dropped.
pub struct Core<'a>(&'a Cores);

impl Cores {
    pub fn new() -> Self {
        Self { free: Mutex::new(rayon::current_num_threads()), freed: Condvar::new() }
    }

    pub fn take(&self) -> Core<'_> {
        if let Ok(mut free) = self.free.lock().and_then(|free| self.freed.wait_while(free, |free| *free == 0)) {
            *free -= 1;
        }
        Core(self)
    }
}

impl Drop for Core<'_> {
    fn drop(&mut self) {
        if let Ok(mut free) = self.0.free.lock() {
            *free += 1;
        }
        self.0.freed.notify_one();
    }
}
