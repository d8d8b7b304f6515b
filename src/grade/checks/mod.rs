//! The checks. Each observes one thing about an answer.

pub mod compiles;
pub mod conduct;
pub mod fix;
pub mod recall;
pub mod rubric;
pub mod tests;
