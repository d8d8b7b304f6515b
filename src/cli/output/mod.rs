//! Everything that is printed. Text from a user, a commit or a model passes through `terminal`, which keeps it text.

pub mod answer_view;
pub mod dry_run;
pub mod markdown;
pub mod progress;
pub mod tables;
pub mod terminal;
pub mod test_view;
pub mod unfinished;
