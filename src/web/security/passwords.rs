//! `basic_auth_users`, and password checks that cannot hold up a scrape.
//!
//! bcrypt is slow on purpose. So a verdict is remembered, checks run one at a time off the
//! server's thread, and clients take turns.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, Weak};

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bcrypt::HashParts;
use hyper::header::HeaderValue;
use ring::hmac;
use ring::rand::SystemRandom;
use tokio::sync::Mutex as Turnstile;

use super::section::{Section, shown};
use crate::web::seats::Client;

/// Each step doubles the time, and at 16 one check takes seconds.
const COSTS: RangeInclusive<u32> = 4..=16;
/// How many verdicts of each kind are remembered.
const MAX_VERDICTS: usize = 4096;
/// bcrypt reads no further.
const PASSWORD_BYTES: usize = 72;

/// The hash of each user. There is at least one.
pub struct Users(BTreeMap<String, String>);

impl Users {
    pub fn parse(section: Section) -> Result<Self> {
        let mut users = BTreeMap::new();
        for (name, value) in section.into_entries() {
            let user = format!("basic_auth_users.{}", shown(&name));
            let hash = value.as_str().unwrap_or_default().trim();
            let parts = hash.parse::<HashParts>().ok().with_context(|| {
                format!("{user} must be a bcrypt hash, as `htpasswd -nBC 10 NAME` prints after the colon")
            })?;
            ensure!(
                COSTS.contains(&parts.get_cost()),
                "{user} must have a bcrypt cost from {} to {}",
                COSTS.start(),
                COSTS.end()
            );
            ensure!(!name.contains(':'), "{user}: a name cannot hold a colon");
            users.insert(name, hash.to_owned());
        }
        Ok(Self(users))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

/// A keyed digest, so that no password is kept.
type Token = [u8; 32];

/// The verdicts are kept apart, so that wrong guesses cannot push out a right password.
#[derive(Default)]
struct Verdicts {
    wrong: HashSet<Token>,
    right: HashSet<Token>,
}

/// Checks passwords. It outlives renewals of the configuration.
pub struct Checker {
    key: hmac::Key,
    verdicts: Mutex<Verdicts>,
    /// Each client's own line, whose head alone may wait for `bcrypt`.
    lines: Mutex<HashMap<Client, Weak<Turnstile<()>>>>,
    bcrypt: Arc<Turnstile<()>>,
}

impl Checker {
    pub fn new() -> Result<Self> {
        let key = hmac::Key::generate(hmac::HMAC_SHA256, &SystemRandom::new());
        Ok(Self {
            key: key.map_err(|_| anyhow!("the system gave no random numbers"))?,
            verdicts: Mutex::default(),
            lines: Mutex::default(),
            bcrypt: Arc::default(),
        })
    }

    /// Whether an `Authorization` header holds a user's password.
    pub async fn admits(
        &self,
        users: &Users,
        header: Option<&HeaderValue>,
        client: Client,
    ) -> bool {
        let Some((name, password)) = header.and_then(credentials) else {
            return false;
        };
        let (hash, is_user) = self.hash_for(users, &name);
        let known = [u8::from(is_user)];
        let token = self.token(&[&known, hash.as_bytes(), name.as_bytes(), b":", &password]);
        if let Some(verdict) = self.recall(&token) {
            return verdict;
        }
        let line = self.line_of(client);
        let _at_its_head = line.lock().await;
        if let Some(verdict) = self.recall(&token) {
            return verdict;
        }
        let (turn, hash) = (self.bcrypt.clone().lock_owned().await, hash.to_owned());
        // The turn lasts as long as the work, even if the connection does not.
        let check = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            bcrypt::verify(password, &hash).unwrap_or(false)
        });
        let verdict = check.await.unwrap_or(false) && is_user;
        self.remember(token, verdict);
        verdict
    }

    /// The hash to check, and whether it is that user's own. A stranger is given some user's hash,
    /// always the same one, so that the time taken is that of a real name even where costs differ.
    fn hash_for<'a>(&self, users: &'a Users, name: &str) -> (&'a str, bool) {
        let [high, low, ..] = self.token(&[name.as_bytes()]);
        let pick = usize::from(u16::from_be_bytes([high, low])) % users.count();
        let (decoy, own) = (users.0.values().nth(pick), users.0.get(name));
        (own.or(decoy).map_or("", String::as_str), own.is_some())
    }

    fn token(&self, parts: &[&[u8]]) -> Token {
        let tag = hmac::sign(&self.key, &parts.concat());
        tag.as_ref().try_into().expect("SHA-256 has 32 bytes")
    }

    fn recall(&self, token: &Token) -> Option<bool> {
        let verdicts = crate::lock(&self.verdicts);
        let is_right = verdicts.right.contains(token);
        (is_right || verdicts.wrong.contains(token)).then_some(is_right)
    }

    fn remember(&self, token: Token, is_right: bool) {
        let Verdicts { wrong, right } = &mut *crate::lock(&self.verdicts);
        let kind = if is_right { right } else { wrong };
        if kind.len() >= MAX_VERDICTS {
            kind.clear();
        }
        kind.insert(token);
    }

    fn line_of(&self, client: Client) -> Arc<Turnstile<()>> {
        let mut lines = crate::lock(&self.lines);
        lines.retain(|_, line| line.strong_count() > 0);
        let line = lines.get(&client).and_then(Weak::upgrade);
        let line = line.unwrap_or_default();
        lines.insert(client, Arc::downgrade(&line));
        line
    }
}

/// The user name and password in a `Basic` header.
fn credentials(header: &HeaderValue) -> Option<(String, Vec<u8>)> {
    let (scheme, encoded) = header.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("basic").then_some(())?;
    let decoded = BASE64_STANDARD.decode(encoded.trim()).ok()?;
    let colon = memchr::memchr(b':', &decoded)?;
    let name = str::from_utf8(&decoded[..colon]).ok()?;
    let password = decoded[colon + 1..].iter().take(PASSWORD_BYTES);
    Some((name.to_owned(), password.copied().collect()))
}

#[cfg(test)]
mod tests {
    use std::net::IpAddr;

    use tokio::task::JoinSet;

    use super::*;

    fn users() -> Users {
        let user = |name: &str, cost| (name.to_owned(), bcrypt::hash(name, cost).unwrap());
        Users([user("ann", 4), user("bob", 5)].into())
    }

    async fn admits(checker: &Checker, users: &Users, login: &str, host: u8) -> bool {
        let header = format!("Basic {}", BASE64_STANDARD.encode(login));
        let client = IpAddr::from([10, 0, 0, host]).into();
        (checker.admits(users, Some(&header.parse().unwrap()), client)).await
    }

    #[tokio::test]
    async fn a_stranger_costs_what_a_user_does_and_never_gets_in() {
        let (checker, users) = (Checker::new().unwrap(), users());
        let decoy = |number: u32| checker.hash_for(&users, &number.to_string()).0;
        let decoys: HashSet<_> = (0..64).map(decoy).collect();
        assert_eq!(decoys, users.0.values().map(String::as_str).collect());
        for login in ["eve:ann", "eve:bob", "ann:bob", "ann:", "ann"] {
            assert!(!admits(&checker, &users, login, 1).await, "{login}");
        }

        let _busy = checker.bcrypt.lock().await;
        tokio::select! {
            biased;
            _ = admits(&checker, &users, "eve:new", 1) => panic!("a stranger skipped the check"),
            () = tokio::task::yield_now() => {}
        }
    }

    #[tokio::test]
    async fn a_known_password_waits_for_no_check_however_many_were_wrong() {
        let (checker, users) = (Checker::new().unwrap(), users());
        assert!(admits(&checker, &users, "ann:ann", 1).await);
        for guess in 0..3 * MAX_VERDICTS {
            checker.remember(checker.token(&[&guess.to_le_bytes()]), false);
        }
        assert!(crate::lock(&checker.verdicts).wrong.len() <= MAX_VERDICTS);
        let _busy = checker.bcrypt.lock().await;
        tokio::select! {
            biased;
            is_admitted = admits(&checker, &users, "ann:ann", 1) => assert!(is_admitted),
            () = async {} => panic!("it waited"),
        }
    }

    #[tokio::test]
    async fn a_client_with_many_guesses_delays_another_by_one() {
        let shared = Arc::new((Checker::new().unwrap(), users()));
        let busy = shared.0.bcrypt.lock().await;
        let mut checks = JoinSet::new();
        let guesses = (0..20).map(|guess| (format!("ann:{guess}"), 1));
        for (login, host) in guesses.chain([("ann:ann".into(), 2)]) {
            let shared = shared.clone();
            checks.spawn(async move { admits(&shared.0, &shared.1, &login, host).await });
            tokio::task::yield_now().await;
        }
        drop(busy);
        let verdicts = checks.join_all().await;
        // Checks that end one after the other may be joined in either order. Without a line it would be 20.
        let place = verdicts.iter().position(|&is_right| is_right).unwrap();
        assert!(place <= 3, "{place}");
    }
}
