//! When the next request may start, for all that share a server or a key.
//!
//! Requests are spread evenly over the minute, since a burst is what most limits punish. The limits come from the
//! user's settings, from what the server states, and from its throttling, which slows the pace until answers come again.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

const FIRST_EXTRA_SPACING: Duration = Duration::from_millis(200);
const LONGEST_EXTRA_SPACING: Duration = Duration::from_secs(10);
const MINUTE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub struct RateLimits {
    /// The least time from one request to the next.
    pub spacing: Duration,
    pub tokens_per_minute: Option<u64>,
}

#[derive(Default)]
pub struct RateLimiter {
    last_start: Cell<Option<Instant>>,
    paused_until: Cell<Option<Instant>>,
    /// A spacing of our own, which each throttling widens and each answer narrows.
    extra_spacing: Cell<Duration>,
    /// The requests of the last minute: when each began, and its tokens, which are a guess until it ends.
    recent: RefCell<VecDeque<(Instant, Rc<Cell<u64>>)>>,
    under_way: Cell<usize>,
    most_at_once: Cell<Option<usize>>,
    turn_ended: Notify,
}

/// A request that is under way.
pub struct Turn<'a> {
    limiter: &'a RateLimiter,
    tokens: Rc<Cell<u64>>,
}

impl Turn<'_> {
    pub fn end(self, tokens: u64) {
        self.tokens.set(tokens);
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.limiter.under_way.update(|count| count - 1);
        self.limiter.turn_ended.notify_waiters();
    }
}

impl RateLimiter {
    /// Waits until a request of about that many tokens may start. `on_wait` is told how long, and why.
    pub async fn take_turn(
        &self,
        limits: impl Fn() -> RateLimits,
        tokens: u64,
        on_wait: impl Fn(Duration, &'static str),
    ) -> Turn<'_> {
        loop {
            if self.most_at_once.get().is_some_and(|most| self.under_way.get() >= most) {
                self.turn_ended.notified().await;
                continue;
            }
            let (limits, now) = (limits(), Instant::now());
            let after = |gap: Duration| self.last_start.get().map(|start| start + gap);
            let earliest = [
                (after(limits.spacing), "requests_per_minute"),
                (limits.tokens_per_minute.and_then(|limit| self.room_for(tokens, limit)), "tokens_per_minute"),
                (after(self.extra_spacing.get()).max(self.paused_until.get()), "the endpoint's rate limit"),
            ];
            match earliest.into_iter().max() {
                Some((Some(start), limit)) if start > now => {
                    on_wait(start - now, limit);
                    // A request that ends may have used fewer tokens than was guessed.
                    let _ = timeout_at(start, self.turn_ended.notified()).await;
                }
                _ => return self.start(now, tokens),
            }
        }
    }

    fn start(&self, now: Instant, tokens: u64) -> Turn<'_> {
        let (mut recent, tokens) = (self.recent.borrow_mut(), Rc::new(Cell::new(tokens)));
        while recent.pop_front_if(|(start, _)| *start + MINUTE <= now).is_some() {}
        recent.push_back((now, tokens.clone()));
        self.last_start.set(Some(now));
        self.under_way.update(|count| count + 1);
        Turn { limiter: self, tokens }
    }

    /// When the last request has had its share of the minute, and no minute would hold more than the limit.
    fn room_for(&self, tokens: u64, limit: u64) -> Option<Instant> {
        let recent = self.recent.borrow();
        let mut counted =
            recent.iter().rev().map(|(start, used)| (*start, used.get())).filter(|(_, used)| *used > 0).peekable();
        let share = |(start, used): &(Instant, u64)| *start + MINUTE.mul_f64((*used as f64 / limit as f64).min(1.0));
        let (after_its_share, mut sum) = (counted.peek().map(share), tokens);
        let too_many = counted.find(|(_, used)| {
            sum = sum.saturating_add(*used);
            sum > limit
        });
        after_its_share.max(too_many.map(|(start, _)| start + MINUTE))
    }

    pub fn slow_down(&self, wait: Duration) {
        let now = Instant::now();
        // Requests that were under way together are throttled together, and count once.
        if self.paused_until.get().is_none_or(|end| end <= now) {
            self.extra_spacing.set((self.extra_spacing.get() * 2).clamp(FIRST_EXTRA_SPACING, LONGEST_EXTRA_SPACING));
        }
        self.paused_until.set(self.paused_until.get().max(Some(now + wait)));
    }

    /// From now on, no more requests than are under way beside the one that was refused.
    pub fn allow_fewer_at_once(&self) -> usize {
        let most = self.under_way.get().max(1).min(self.most_at_once.get().unwrap_or(usize::MAX));
        self.most_at_once.set(Some(most));
        most
    }

    pub fn speed_up(&self) {
        self.extra_spacing.set(self.extra_spacing.get().mul_f64(0.8));
    }
}
