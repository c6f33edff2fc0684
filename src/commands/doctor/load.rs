//! What the settings cost the controller.

use std::time::Duration;

use super::findings::Finding;
use crate::collectors::{CollectorId, Options};

const HOUR: Duration = Duration::from_secs(3600);

pub fn rpcs_an_hour(options: &Options) -> Finding {
    let polls = |id: CollectorId| {
        // The configuration is read for the others' sake even with its own collector off.
        let for_others = (id == CollectorId::Config).then(|| id.default_interval());
        let interval = options.interval(id).or(for_others);
        interval.map_or(0.0, |interval| HOUR.div_duration_f64(interval))
    };
    let rpcs = |id: CollectorId| polls(id) * f64::from(id.about().rpcs);
    let fixed: f64 = CollectorId::ALL.into_iter().map(rpcs).sum();
    let lookups = polls(CollectorId::Queue) * options.max_lookups as f64;

    let mut text = format!("{} RPCs an hour, however often it is scraped", fixed.ceil());
    if lookups > 0.0 {
        text += &format!("; at most {} more to look up job arrays", lookups.ceil());
    }
    Finding::good(text)
}
