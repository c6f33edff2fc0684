//! Not built yet.

use std::sync::Arc;

use anyhow::Result;

use super::site::Site;
use super::{Collector, Reading};
use crate::slurm::Slurm;

super::metric::metrics! {}

pub struct Nodes(pub Arc<Site>);

impl Collector for Nodes {
    fn poll(&mut self, _: &Slurm) -> Result<Reading> {
        let _ = &self.0;
        Ok(Reading::default())
    }
}
