//! Tests of the real binary. They need no Slurm and no root.

mod accounting;
mod capacity;
mod clients;
mod doctor;
mod golden;
mod history;
mod privacy;
mod queue;
mod report;
mod scheduler;
mod status_page;
pub mod support;
mod web;
