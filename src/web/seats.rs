//! The bounds on connections: how many there are, for how long, and which one makes room.
//!
//! A full server never turns a newcomer away, since that could be Prometheus. It closes a
//! connection of the client that has the most.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustix::process::{Resource, getrlimit};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::{Instant, timeout_at};

const MAX_CONNECTIONS: u64 = 256;
/// From connecting to the end of the first request's headers, with any TLS handshake.
const FIRST_REQUEST: Duration = Duration::from_secs(10);
/// From one request to the next, with the reading of the response. It is above Prometheus' default
/// interval and no multiple of a usual one, so that a connection does not close as a scrape begins.
const NEXT_REQUEST: Duration = Duration::from_secs(97);
/// A connection this new is spared, so that busy ones cannot crowd out its handshake.
const GRACE: Duration = Duration::from_secs(2);

/// One machine, as far as addresses tell: with IPv6, a single one may hold a whole /64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Client(IpAddr);

impl From<IpAddr> for Client {
    fn from(address: IpAddr) -> Self {
        Self(match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        })
    }
}

#[derive(Clone, Copy)]
struct Activity {
    opened: Instant,
    last_request: Option<Instant>,
    is_evicted: bool,
}

struct Occupant {
    client: Client,
    activity: watch::Sender<Activity>,
}

/// The open connections.
pub struct Seats {
    free: Arc<Semaphore>,
    occupants: Mutex<Vec<Occupant>>,
}

/// One connection's right to stay open.
pub struct Seat {
    pub client: Client,
    activity: watch::Sender<Activity>,
    seats: Arc<Seats>,
    _permit: OwnedSemaphorePermit,
}

impl Seats {
    /// Leaves three quarters of the file descriptors to the collectors.
    pub fn within_descriptor_limit() -> Arc<Self> {
        let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
        Self::new((descriptors / 4).clamp(1, MAX_CONNECTIONS) as usize)
    }

    fn new(count: usize) -> Arc<Self> {
        Arc::new(Self {
            free: Arc::new(Semaphore::new(count)),
            occupants: Mutex::default(),
        })
    }

    /// Seats a new connection. If need be, it evicts another and waits for that to close.
    pub async fn take(self: &Arc<Self>, address: IpAddr) -> Seat {
        if self.free.available_permits() == 0 {
            self.evict_one();
        }
        let permit = self.free.clone().acquire_owned().await;
        let client = Client::from(address);
        let activity = watch::Sender::new(Activity {
            opened: Instant::now(),
            last_request: None,
            is_evicted: false,
        });
        crate::lock(&self.occupants).push(Occupant {
            client,
            activity: activity.clone(),
        });
        Seat {
            client,
            activity,
            seats: self.clone(),
            _permit: permit.expect("the semaphore is never closed"),
        }
    }

    fn evict_one(&self) {
        let mut occupants = crate::lock(&self.occupants);
        let mut counts = HashMap::<Client, usize>::new();
        for occupant in occupants.iter() {
            *counts.entry(occupant.client).or_default() += 1;
        }
        let now = Instant::now();
        let claim = |&index: &usize| {
            let Occupant { client, activity } = &occupants[index];
            let activity = *activity.borrow();
            let is_new = now < activity.opened + GRACE;
            let since = activity.last_request.filter(|_| !is_new);
            let since = since.unwrap_or(activity.opened);
            (Reverse(counts[client]), is_new, since)
        };
        if let Some(weakest) = (0..occupants.len()).min_by_key(claim) {
            let evicted = occupants.remove(weakest).activity;
            evicted.send_modify(|activity| activity.is_evicted = true);
        }
    }
}

impl Seat {
    pub fn note_request(&self) {
        self.activity
            .send_modify(|activity| activity.last_request = Some(Instant::now()));
    }

    /// Waits until the connection has made a request.
    pub async fn used(&self) {
        let mut activity = self.activity.subscribe();
        let _ = activity.wait_for(|now| now.last_request.is_some()).await;
    }

    /// Waits until the connection is evicted or out of time.
    pub async fn lost(&self) {
        let mut changes = self.activity.subscribe();
        loop {
            let activity = *changes.borrow_and_update();
            let deadline = match activity.last_request {
                Some(last) => last + NEXT_REQUEST,
                None => activity.opened + FIRST_REQUEST,
            };
            if activity.is_evicted || timeout_at(deadline, changes.changed()).await.is_err() {
                return;
            }
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        crate::lock(&self.seats.occupants)
            .retain(|occupant| !occupant.activity.same_channel(&self.activity));
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    async fn seated<const N: usize>(addresses: [&str; N]) -> (Arc<Seats>, Vec<Seat>) {
        let (seats, mut taken) = (Seats::new(N), Vec::new());
        for address in addresses {
            taken.push(seats.take(address.parse().unwrap()).await);
            sleep(GRACE).await;
        }
        (seats, taken)
    }

    fn next_evicted(seats: &Seats, taken: &[Seat]) -> Option<usize> {
        seats.evict_one();
        (taken.iter()).position(|seat| seat.activity.borrow().is_evicted)
    }

    #[tokio::test(start_paused = true)]
    async fn the_client_with_the_most_connections_loses_its_stalest() {
        let (seats, taken) = seated(["10.0.0.1", "fd00::1", "fd00::2", "fd00::3"]).await;
        taken[1].note_request();
        assert_eq!(next_evicted(&seats, &taken), Some(2));
    }

    #[tokio::test(start_paused = true)]
    async fn busy_connections_do_not_crowd_out_a_new_one() {
        let (seats, mut taken) = seated(["10.0.0.1", "10.0.0.1"]).await;
        taken.pop();
        taken.push(seats.take("10.0.0.1".parse().unwrap()).await);
        sleep(GRACE / 2).await;
        taken[0].note_request();
        assert_eq!(next_evicted(&seats, &taken), Some(0));
    }

    #[tokio::test(start_paused = true)]
    async fn each_request_buys_a_fixed_time() {
        let seats = Seats::new(2);
        let started = Instant::now();
        let silent = seats.take([10, 0, 0, 1].into()).await;
        silent.lost().await;
        assert_eq!(started.elapsed(), FIRST_REQUEST);

        let scraper = seats.take([10, 0, 0, 1].into()).await;
        let (started, minute) = (Instant::now(), Duration::from_secs(60));
        tokio::join!(scraper.lost(), async {
            scraper.note_request();
            sleep(minute).await;
            scraper.note_request();
        });
        assert_eq!(started.elapsed(), minute + NEXT_REQUEST);
    }
}
