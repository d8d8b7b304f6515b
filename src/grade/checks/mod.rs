//! The checks. Each observes one thing about an answer, and leaves the verdict to `judge`.

pub mod agent_rules;
pub mod compiles;
pub mod fix;
pub mod reading;
pub mod recall;
pub mod rubric;
pub mod simulation;
pub mod test_check;
