//! Formats and prints results: tables, progress bars, and views of one answer or one test.
//!
//! Commit messages, case files and model replies may contain control characters that a terminal would act on. All such
//! text is printed through `terminal`, which makes them harmless. The wording of scores and comparisons comes from
//! `compare`, so that the terminal and the HTML report say the same.

pub mod answer_view;
pub mod dry_run;
pub mod markdown;
pub mod progress;
pub mod tables;
pub mod terminal;
pub mod test_view;
pub mod unfinished;
