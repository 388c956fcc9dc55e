//! Times a command.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

pub struct Measure {
    pub seconds: f64,
    pub megabytes: f64,
    pub output: String,
}

/// Runs a command, with its wall-clock time and its peak resident memory.
#[expect(clippy::zombie_processes, reason = "wait4 waits for it, and gives its peak memory too")]
pub fn measure(folder: &Path, words: &[&str]) -> Measure {
    let start = Instant::now();
    let child = Command::new(words[0]).args(&words[1..]).current_dir(folder).stdout(Stdio::piped()).spawn();
    let mut child = child.unwrap_or_else(|error| panic!("cannot start {}: {error}", words[0]));
    let mut output = String::new();
    child.stdout.take().expect("it is piped").read_to_string(&mut output).expect("the output is text");
    // SAFETY: `rusage` is plain data, and both pointers are to locals that outlive the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id() as libc::pid_t, &mut 0, 0, &mut usage);
        usage
    };
    Measure { seconds: start.elapsed().as_secs_f64(), megabytes: usage.ru_maxrss as f64 / 1024.0, output }
}

/// The run with the median time.
pub fn median(runs: usize, mut run: impl FnMut() -> Measure) -> Measure {
    let mut all: Vec<Measure> = (0..runs).map(|_| run()).collect();
    all.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    all.swap_remove(runs / 2)
}

/// The word before the last `words` in `output`.
pub fn states(output: &str, words: &str) -> String {
    let before = output.rsplit_once(words).map_or("", |(before, _)| before);
    before.split_whitespace().next_back().unwrap_or_default().to_owned()
}
