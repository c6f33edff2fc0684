//! The rules, as pure functions: why a job waits, how efficient it was, what a node has to offer.

pub mod advice;
pub mod capacity;
pub mod efficiency;
pub mod history;
pub mod progress;
pub mod ready_age;
pub mod waiting;
