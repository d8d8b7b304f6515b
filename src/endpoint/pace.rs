//! When the next request may start, for all that share a server or a key.

use std::cell::Cell;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

const FIRST_BRAKE: Duration = Duration::from_millis(200);
const HARDEST_BRAKE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Pace {
    last_start: Cell<Option<Instant>>,
    resting_until: Cell<Option<Instant>>,
    /// A spacing of our own, which each throttling widens and each answer narrows.
    brake: Cell<Duration>,
}

impl Pace {
    /// Waits for a turn, and takes it. `on_wait` is told how long, and why.
    pub async fn take_turn(&self, spacing: Duration, on_wait: impl Fn(Duration, &'static str)) {
        loop {
            let after = |gap: Duration| self.last_start.get().map(|start| start + gap);
            let (own, throttled) = (after(spacing), after(self.brake.get()).max(self.resting_until.get()));
            let now = Instant::now();
            let Some(start) = own.max(throttled).filter(|start| *start > now) else {
                return self.last_start.set(Some(now));
            };
            on_wait(start - now, if own > throttled { "requests_per_minute" } else { "the endpoint's rate limit" });
            sleep_until(start).await;
        }
    }

    pub fn rest(&self, wait: Duration) {
        let now = Instant::now();
        // Requests that were under way together are throttled together, and count once.
        if self.resting_until.get().is_none_or(|end| end <= now) {
            self.brake.set((self.brake.get() * 2).clamp(FIRST_BRAKE, HARDEST_BRAKE));
        }
        self.resting_until.set(self.resting_until.get().max(Some(now + wait)));
    }

    pub fn ease(&self) {
        self.brake.set(self.brake.get().mul_f64(0.8));
    }
}
