//! Puts changes of the web configuration and its certificates into force, without a restart.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::sync::watch;

use super::Security;
use super::sources::Sources;

const INTERVAL: Duration = Duration::from_secs(1);

struct Watcher {
    path: PathBuf,
    /// What was last read, whether or not it was good.
    sources: Sources,
    /// Why that was refused, if it was.
    refusal: Option<String>,
    is_expiry_logged: bool,
    in_force: watch::Sender<Arc<Security>>,
}

/// Watches the files until it is dropped. No request waits for them to be read.
pub async fn keep_renewing(in_force: watch::Sender<Arc<Security>>) {
    let Some((path, sources)) = in_force.borrow().origin.clone() else {
        return;
    };
    let mut watcher = Watcher {
        path,
        sources,
        refusal: None,
        is_expiry_logged: false,
        in_force,
    };
    while let Ok(returned) = tokio::task::spawn_blocking(move || watcher.look()).await {
        watcher = returned;
        tokio::time::sleep(INTERVAL).await;
    }
}

impl Watcher {
    fn look(mut self) -> Self {
        // A certificate that was refused as not valid yet becomes good with no change to a file.
        if self.refusal.is_some() || self.sources.have_changed() {
            self.renew();
        }
        let dates = self.in_force.borrow().check_dates();
        if let (Err(error), false) = (&dates, self.is_expiry_logged) {
            tracing::error!("{error}, so clients that check it will not connect");
        }
        self.is_expiry_logged = dates.is_err();
        self
    }

    fn renew(&mut self) {
        self.sources = Sources::default();
        let old = self.in_force.borrow().clone();
        let new = Security::read(&self.path, &mut self.sources);
        match new.and_then(|new| check_successor(&old, &new).map(|()| new)) {
            Ok(new) => {
                let description = new.to_string();
                self.in_force.send_replace(Arc::new(new));
                self.refusal = None;
                tracing::info!("renewed the web configuration: {description}");
            }
            Err(error) => {
                let refusal = format!("{error:#}");
                if self.refusal.as_ref() != Some(&refusal) {
                    tracing::error!("keeping the last good web configuration: {refusal}");
                }
                self.refusal = Some(refusal);
            }
        }
    }
}

/// A file that is read while half written can be valid, so a renewal never removes a protection.
fn check_successor(old: &Security, new: &Security) -> Result<()> {
    ensure!(
        old.has_tls() == new.has_tls(),
        "turning TLS on or off needs a restart"
    );
    ensure!(
        old.users.is_none() || new.users.is_some(),
        "turning passwords off needs a restart"
    );
    if let (Some(old_tls), Some(new_tls)) = (&old.tls, &new.tls) {
        ensure!(
            new_tls.client_auth >= old_tls.client_auth,
            "relaxing the check of client certificates needs a restart"
        );
        if new_tls.certificate != old_tls.certificate && old.check_dates().is_ok() {
            new.check_dates()?;
        }
    }
    Ok(())
}
