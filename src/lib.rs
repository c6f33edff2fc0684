//! A Prometheus exporter for the Slurm scheduler.
//!
//! This library is the inside of the `slurm-exporter` binary and promises no stable interface.
//! Data flows one way: [`slurm`] reads, [`analysis`] judges, [`state`] remembers, [`collectors`]
//! count, [`cache`] polls and encodes, [`web`] serves, and [`commands`] puts them together.

pub mod analysis;
pub mod cache;
pub mod collectors;
pub mod commands;
pub mod slurm;
pub mod state;
mod thousands;
mod versioned;
pub mod web;

#[cfg(test)]
mod testing;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex even if a panic poisoned it, so that one collector's panic stays its own.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
