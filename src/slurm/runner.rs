//! Starts a client with no shell and a controlled environment, and sees that it ends.

mod client;
mod complaints;

use std::env;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::{Call, Identity, MARK, Target};
use client::Client;

/// The variables that a client needs to find its libraries, configuration and credentials.
const PASSED_ON: [&str; 9] = [
    "PATH",
    "HOME",
    "LD_LIBRARY_PATH",
    "SLURM_CONF",
    "SLURM_CONF_SERVER",
    "SLURM_JWT",
    "SLURM_SACK_SOCKET",
    "SLURM_SACK_KEY",
    "SLURM_SACK_JWKS",
];

const FIXED: [(&str, &str); 4] = [
    // With TZ unset, glibc looks at a file for every time that it prints.
    ("TZ", "UTC0"),
    ("LC_ALL", "C"),
    ("SLURM_TIME_FORMAT", "%s"),
    // Otherwise an array's task list is cut at 64 bytes.
    ("SLURM_BITSTR_LEN", "0"),
];

/// How long a client may run.
#[derive(Clone, Copy, Debug)]
pub struct Deadlines {
    /// For every call but a job query to slurmdbd.
    pub controller: Duration,
    /// For a job query to slurmdbd.
    pub database: Duration,
}

/// Runs the clients.
pub struct Runner {
    bin_dir: Option<PathBuf>,
    deadlines: Deadlines,
    controller_turn: Mutex<()>,
    stopped: AtomicBool,
}

impl Runner {
    /// Takes the clients from `bin_dir`, or else from `PATH`.
    pub fn new(bin_dir: Option<PathBuf>, deadlines: Deadlines) -> Self {
        Self {
            bin_dir,
            deadlines,
            controller_turn: Mutex::new(()),
            stopped: AtomicBool::new(false),
        }
    }

    /// Where a Slurm client is, or an error that says where it was looked for.
    pub fn locate(&self, program: &str) -> Result<PathBuf> {
        match &self.bin_dir {
            Some(dir) => find(program, [dir.clone()])
                .with_context(|| format!("there is no {program} in {}", dir.display())),
            None => find(program, search_path())
                .with_context(|| format!("there is no {program} on PATH")),
        }
    }

    pub(super) fn start(&self, call: &Call, mark: &str) -> Result<Client<'_>> {
        self.spawn(self.locate(call.program)?, call, mark)
    }

    fn spawn(&self, path: PathBuf, call: &Call, mark: &str) -> Result<Client<'_>> {
        let turn = (call.target == Target::Controller).then(|| crate::lock(&self.controller_turn));
        ensure!(!self.is_stopped(), "shutting down");
        let inherited = PASSED_ON.map(|name| Some((name, env::var_os(name)?)));
        let child = Command::new(&path)
            .args(call.args.iter().map(|arg| arg.replace(MARK, mark)))
            .env_clear()
            .envs(inherited.into_iter().flatten())
            .envs(FIXED)
            .envs(
                call.marks_times
                    .then(|| ("SLURM_TIME_FORMAT", format!("%s{mark}"))),
            )
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0)
            .spawn()
            .with_context(|| format!("cannot run {}", path.display()))?;
        let allowed = match call.target {
            Target::Database => self.deadlines.database,
            Target::Controller | Target::Unlocked => self.deadlines.controller,
        };
        Ok(Client::new(child, call, allowed, &self.stopped, turn))
    }

    /// Asks `id` for the name, because a static binary cannot load the host's LDAP or SSSD modules.
    pub(super) fn identity(&self) -> Identity {
        let name = || {
            let call = Call::new("id", Target::Unlocked, "id", &["-un"], |_, _| String::new());
            let path = find("id", search_path().into_iter().chain(["/usr/bin".into()]))?;
            let mut name = String::new();
            let mut client = self.spawn(path, &call, "").ok()?;
            client.read_to_string(&mut name).ok()?;
            Some(name.trim().to_owned())
        };
        Identity {
            uid: rustix::process::geteuid().as_raw(),
            name: name(),
        }
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }

    pub(super) fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
    }
}

fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

fn find(program: &str, dirs: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
    dirs.into_iter().map(|dir| dir.join(program)).find(|path| {
        path.metadata()
            .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    })
}
