//! Remembers each run of a test command, so that one edit of a case is run once: in this process by a slot that
//! other threads wait on, and between commands by the suite's cache.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use serde::{Deserialize, Serialize};

use super::outcome::TestRun;
use crate::sandbox::Ending;
use crate::suite::results::cache::Cache;

/// Why tests cannot run, as a sentence without its full stop.
pub type Obstacle = String;
pub type Attempted = Result<Arc<TestRun>, Obstacle>;

pub struct RunCache {
    slots: Mutex<HashMap<String, Arc<OnceLock<Attempted>>>>,
    cache: Arc<Cache>,
    skips_cache: AtomicBool,
}

#[derive(Serialize, Deserialize)]
struct Stored<Run> {
    timeout_s: f64,
    run: Run,
}

impl RunCache {
    pub fn kept_in(cache: Arc<Cache>) -> Self {
        Self { cache, slots: Mutex::default(), skips_cache: AtomicBool::new(false) }
    }

    /// From now on, each test is run, whatever an earlier command found.
    pub fn distrust_cache(&self) {
        self.skips_cache.store(true, Relaxed);
    }

    pub fn once(&self, key: String, run: impl FnOnce() -> Attempted) -> Attempted {
        let slot = self.slots.lock().map(|mut slots| slots.entry(key).or_default().clone()).unwrap_or_default();
        slot.get_or_init(run).clone()
    }

    /// An earlier run, if it would have ended the same way under this timeout.
    pub fn earlier(&self, key: &str, timeout_s: f64) -> Option<Arc<TestRun>> {
        let stored: Stored<TestRun> = Some(&self.cache).filter(|_| !self.skips_cache.load(Relaxed))?.read(key)?;
        let holds = match stored.run.ending {
            Ending::Timeout => stored.timeout_s >= timeout_s,
            _ => stored.run.time.as_secs_f64() <= timeout_s,
        };
        holds.then(|| Arc::new(stored.run))
    }

    pub fn keep(&self, key: &str, timeout_s: f64, run: &TestRun) {
        self.cache.keep(key, &Stored { timeout_s, run });
    }
}
