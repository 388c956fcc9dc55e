//! Starts a program in a process group that ends with this process, however that ends.
//!
//! A killed process runs no code. So each group has a keeper: a shell that waits on a pipe which only we hold open, and
//! kills its own group when the pipe closes.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use crate::diagnostic::{Place, Result, fail};
use crate::job::{self, Stop};

/// A compiler or a search needs this much to start at all.
const LEAST_MEMORY: usize = 64 << 20;
const OVERHEAD: usize = 32 << 20;
const WEIGH_EVERY: Duration = Duration::from_millis(100);

/// A running program and whatever it has started. Dropping it ends them all.
pub(crate) struct Group {
    pub(crate) child: Child,
    keeper: Child,
}

impl Group {
    pub(crate) fn start(command: &mut Command) -> Result<Self> {
        let name = command.get_program().display().to_string();
        Self::spawn(command).or_else(|error| fail(Place::NONE, format!("cannot start `{name}`: {error}")))
    }

    fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut keeper = Command::new("/bin/sh")
            .args(["-c", "trap '' HUP INT TERM; read line; kill -s KILL 0"])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        match command.process_group(keeper.id() as libc::pid_t).spawn() {
            Ok(child) => Ok(Self { child, keeper }),
            // Waiting closes the keeper's pipe.
            Err(error) => keeper.wait().and(Err(error)),
        }
    }

    /// Waits until the program ends, `deadline` passes, or the job must stop.
    pub(crate) fn wait(&mut self, deadline: Option<Instant>) -> std::result::Result<ExitStatus, Stop> {
        let memory = job::current().allowance().map(|allowance| allowance.memory.max(LEAST_MEMORY));
        let start = Instant::now();
        let mut weighed = start;
        loop {
            // Only a process that ignores SIGCHLD can lose a child, and the child has then ended.
            if let Some(status) = self.child.try_wait().map_err(|_| Stop::Interrupted)? {
                return Ok(status);
            }
            job::must_stop().map_or(Ok(()), Err)?;
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Err(Stop::Time);
            }
            if let Some(memory) = memory.filter(|_| weighed.elapsed() > WEIGH_EVERY) {
                weighed = Instant::now();
                if job::memory::resident_in_group(self.keeper.id()) > memory.saturating_add(OVERHEAD) {
                    return Err(Stop::Memory(memory));
                }
            }
            std::thread::sleep((start.elapsed() / 50).clamp(Duration::from_micros(300), Duration::from_millis(20)));
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // SAFETY: `kill` takes no pointers. The keeper has not been waited for, so its number is still this group's.
        unsafe { libc::kill(-(self.keeper.id() as libc::pid_t), libc::SIGKILL) };
        // The program itself may have left the group. Each error here says that a process is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
        let _ = self.keeper.wait();
    }
}
