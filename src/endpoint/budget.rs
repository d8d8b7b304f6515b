//! Keeps a run within `max_cost`.
//!
//! The cost of an answer is known only once it has arrived. So each request is assumed to cost as much as the most
//! expensive one so far, and may start only if that would fit, together with the requests under way. Until a first cost
//! is known, requests go one at a time. If the endpoint turns out to report no cost, the run stops, since the limit
//! could not be enforced.

use super::Stop;
use crate::suite::results::answers::Reply;

/// Sums of prices are not exact.
const SLACK: f64 = 1e-9;

pub struct Budget {
    most: Option<f64>,
    spent: f64,
    /// The cost of the most expensive request so far, which each request under way is expected to match.
    highest_cost: Option<f64>,
    under_way: usize,
    is_cost_unknown: bool,
}

pub enum Grant {
    Now,
    /// Once a request under way has ended.
    Later,
    Never(Stop),
}

impl Budget {
    pub fn new(most: Option<f64>, costs: &[f64]) -> Self {
        let costs = || costs.iter().copied();
        Self {
            most,
            spent: costs().sum(),
            highest_cost: costs().reduce(f64::max),
            under_way: 0,
            is_cost_unknown: false,
        }
    }

    pub fn request(&mut self) -> Grant {
        if let Some(most) = self.most {
            let expected = self.spent + self.highest_cost.unwrap_or(0.0) * (self.under_way + 1) as f64;
            let is_over = expected > most + SLACK;
            if self.is_cost_unknown {
                let next = "Give `input_price` and `output_price` in the model's entry, or drop `max_cost`";
                let cause = format!("`max_cost` cannot be enforced, since the endpoint reports no cost. {next}.");
                return Grant::Never(Stop::bad_setting(cause));
            } else if self.under_way > 0 && (is_over || self.highest_cost.is_none()) {
                return Grant::Later;
            } else if is_over {
                return Grant::Never(self.stop(most));
            }
        }
        self.under_way += 1;
        Grant::Now
    }

    fn stop(&self, most: f64) -> Stop {
        Stop::new(format!(
            "the run has cost ${:.4}, and another answer could take it past `max_cost` (${most}). Raise --max-cost to go on.",
            self.spent
        ))
    }

    /// Counts a try that failed, and says if there is no room for another.
    pub fn pay_for_failed_try(&mut self, cost: f64) -> Option<Stop> {
        self.add(cost);
        let expected = self.spent + self.highest_cost.unwrap_or(0.0) * self.under_way as f64;
        self.most.filter(|most| expected > most + SLACK).map(|most| self.stop(most))
    }

    /// Says if an agent, whose case has cost this much so far, must stop.
    pub fn check_unfinished(&self, cost: f64) -> Option<Stop> {
        let most = self.most.filter(|most| self.spent + cost > most + SLACK)?;
        Some(Self { spent: self.spent + cost, ..*self }.stop(most))
    }

    /// `paid` is the part of the reply's cost that its failed tries have had counted already.
    pub fn settle(&mut self, reply: &Reply, paid: f64) {
        self.under_way -= 1;
        // An answer whose counts were lost may have cost as much as any.
        let cost = reply.cost.map(|cost| cost - paid).or(self.highest_cost.filter(|_| reply.answer.is_some()));
        cost.into_iter().for_each(|cost| self.add(cost));
        self.is_cost_unknown = self.highest_cost.is_none() && reply.answer.is_some();
    }

    fn add(&mut self, cost: f64) {
        self.spent += cost;
        self.highest_cost = Some(self.highest_cost.map_or(cost, |highest_cost| highest_cost.max(cost)));
    }
}
