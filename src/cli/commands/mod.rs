//! A file for each command: its flags, and the calls to the stages that do its work.

pub mod accept_reject;
pub mod add_tests;
pub mod check;
pub mod diff;
pub mod doctor;
pub mod export;
pub mod grade;
pub mod init;
pub mod list;
pub mod mine;
pub mod models;
pub mod new;
pub mod overrule;
pub mod recall;
pub mod report;
pub mod review;
pub mod reword;
pub mod run;
pub mod setup;
pub mod show;
pub mod try_out;
