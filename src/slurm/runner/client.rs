//! A running client, read as a stream that ends in an error unless the client succeeded.

use std::io::{self, Read};
use std::process::{Child, ChildStderr, ChildStdout, ExitStatus};
use std::sync::MutexGuard;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::pipe::fcntl_setpipe_size;
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, kill_process_group, waitid, waitpgid,
};

use super::complaints::Complaints;
use crate::slurm::Call;

/// How soon a quiet client's deadline, exit or a shutdown is noticed.
const LONGEST_WAIT: Duration = Duration::from_millis(100);

/// A client writes 4 KiB at a time, and waking for each write costs more than parsing it. So after
/// a short read the pipe is left to fill for this long, and it is made large enough for that.
const GATHER: Duration = Duration::from_millis(2);
const PIPE_BYTES: usize = 256 << 10;

pub struct Client<'a> {
    program: &'static str,
    child: Child,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
    complaints: Complaints,
    status: Option<ExitStatus>,
    started: Instant,
    allowed: Duration,
    bytes: u64,
    max_bytes: u64,
    is_drained: bool,
    stopped: &'a AtomicBool,
    _turn: Option<MutexGuard<'a, ()>>,
}

impl<'a> Client<'a> {
    pub fn new(
        mut child: Child,
        call: &Call,
        allowed: Duration,
        stopped: &'a AtomicBool,
        turn: Option<MutexGuard<'a, ()>>,
    ) -> Self {
        // A pipe that stays at its usual size works too.
        let _ = child
            .stdout
            .as_ref()
            .map(|pipe| fcntl_setpipe_size(pipe, PIPE_BYTES));
        Self {
            program: call.program,
            stdout: child.stdout.take(),
            stderr: child.stderr.take(),
            child,
            complaints: Complaints::default(),
            status: None,
            started: Instant::now(),
            allowed,
            bytes: 0,
            max_bytes: call.max_bytes,
            is_drained: false,
            stopped,
            _turn: turn,
        }
    }

    fn failure(&self, what: &str) -> io::Error {
        let program = self.program;
        io::Error::other(match self.complaints.message() {
            Some(message) => format!("{program} {what}: {message}"),
            None => format!("{program} {what}"),
        })
    }

    fn check_limits(&self) -> io::Result<()> {
        if self.stopped.load(Ordering::Relaxed) {
            Err(self.failure("was ended by the shutdown"))
        } else if self.started.elapsed() > self.allowed {
            Err(self.failure(&format!("did not finish in {:?}", self.allowed)))
        } else if self.bytes > self.max_bytes {
            let limit = self.max_bytes >> 20;
            Err(self.failure(&format!("printed more than the limit of {limit} MiB")))
        } else {
            Ok(())
        }
    }

    /// Waits for either pipe, and says whether stdout and stderr can be read.
    fn await_output(&self, longest: Duration) -> io::Result<(bool, bool)> {
        let stdout = self.stdout.as_ref().map(|p| PollFd::new(p, PollFlags::IN));
        let stderr = self.stderr.as_ref().map(|p| PollFd::new(p, PollFlags::IN));
        let mut pipes: Vec<_> = stdout.into_iter().chain(stderr).collect();
        let timeout = Timespec::try_from(longest).map_err(io::Error::other)?;
        match poll(&mut pipes, Some(&timeout)) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let is_ready = |pipe: Option<&PollFd>| pipe.is_some_and(|p| !p.revents().is_empty());
        Ok((
            self.stdout.is_some() && is_ready(pipes.first()),
            self.stderr.is_some() && is_ready(pipes.last()),
        ))
    }

    /// Looks without reaping, so that the group's id cannot be reused before it is killed.
    fn has_exited(&self) -> io::Result<bool> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(waitid(WaitId::Pid(Pid::from_child(&self.child)), options)?.is_some())
    }

    fn end_group(&mut self) -> io::Result<ExitStatus> {
        let group = Pid::from_child(&self.child);
        // This fails only if nothing is left to kill.
        let _ = kill_process_group(group, Signal::KILL);
        let status = self.child.wait()?;
        // As process 1 of a container, the exporter inherits whatever the client started.
        while waitpgid(group, WaitOptions::empty()).is_ok() {}
        Ok(status)
    }

    fn verdict(&self, status: ExitStatus) -> io::Result<usize> {
        if !status.success() {
            Err(self.failure(&format!("failed ({status})")))
        } else if self.complaints.has_error() {
            Err(self.failure("reported an error"))
        } else {
            Ok(0)
        }
    }
}

impl Read for Client<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_drained {
            std::thread::sleep(GATHER);
        }
        // The pipes close a moment before the exit can be seen, so the wait starts short.
        let mut patience = Duration::from_micros(100);
        loop {
            self.check_limits()?;
            let wait = self.status.map_or(patience, |_| Duration::ZERO);
            let (stdout_ready, stderr_ready) = self.await_output(wait)?;
            if let Some(stderr) = self.stderr.as_mut().filter(|_| stderr_ready) {
                let length = stderr.read(buffer)?;
                self.bytes += length as u64;
                self.complaints.extend(&buffer[..length]);
                if length == 0 {
                    self.stderr = None;
                }
            }
            if let Some(stdout) = self.stdout.as_mut().filter(|_| stdout_ready) {
                let length = stdout.read(buffer)?;
                self.bytes += length as u64;
                if length > 0 {
                    self.is_drained = length < buffer.len();
                    return Ok(length);
                }
                self.stdout = None;
            }
            if stdout_ready || stderr_ready {
                patience = Duration::from_micros(100);
            } else if let Some(status) = self.status {
                return self.verdict(status);
            } else if self.has_exited()? {
                self.status = Some(self.end_group()?);
            } else {
                patience = LONGEST_WAIT.min(patience * 4);
            }
        }
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        if self.status.is_none() {
            let _ = self.end_group();
        }
    }
}
