//! The clock: poll at a fixed rate, back off, expire, and encode once for every scrape to come.

mod board;
mod clock;
pub mod exposition;
mod health;
mod poller;

pub use board::{Board, Published, Status};
pub use clock::{keep_polling, poll_to_completion};
pub use health::{Health, METRICS};
pub use poller::Poller;
