//! `--watch`: runs a command again whenever something that it read is saved.
//!
//! It looks at paths, and holds on to no file. Excel and many editors save by writing another file and renaming it, and
//! a shared drive sends no notices.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::hash::BuildHasher;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use rustc_hash::FxBuildHasher;

use super::input::entries;
use super::output;
use crate::diagnostic::Result;
use crate::job;
use crate::tools::itself;
use crate::tools::process::Scratch;

/// Names the file to which a watched command, and each that it starts, adds the paths that it read.
const LOG: &str = "PIPELINE_WATCH_LOG";
const LOOK_EVERY: Duration = Duration::from_millis(100);
/// A save is over when nothing has changed for this long.
const QUIET: Duration = Duration::from_millis(300);
/// How long a file that has gone is waited for.
const AWAY: Duration = Duration::from_secs(3);

/// What tells one save from the next.
#[derive(Clone, PartialEq, Eq)]
enum Stamp {
    Missing,
    File { inode: u64, length: u64, modified: Option<SystemTime> },
    Folder(Vec<PathBuf>),
}

impl Stamp {
    fn of(path: &Path) -> Self {
        match path.metadata() {
            Ok(about) if about.is_dir() => Self::Folder(entries(path)),
            Ok(about) => Self::File { inode: about.ino(), length: about.len(), modified: about.modified().ok() },
            Err(_) => Self::Missing,
        }
    }
}

type Stamps = BTreeMap<PathBuf, Stamp>;

fn stamps<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Stamps {
    paths.into_iter().map(|path| (path.clone(), Stamp::of(path))).collect()
}

fn contents(path: &Path) -> u64 {
    let bytes = path.is_file().then(|| std::fs::read(path).ok());
    FxBuildHasher.hash_one((bytes, entries(path)))
}

/// If this command is being watched: what tells this run of it from the others.
pub(crate) fn stamp() -> Option<String> {
    std::env::var_os(LOG)?;
    SystemTime::UNIX_EPOCH.elapsed().ok().map(|time| time.as_micros().to_string())
}

/// If this command is being watched, says what it read.
pub(crate) fn tell_the_watcher() {
    let Some(log) = std::env::var_os(LOG) else { return };
    let paths = job::current().files.paths().into_iter().filter_map(|path| std::path::absolute(path).ok());
    let record: Vec<u8> = paths.flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat()).collect();
    // A watcher that has gone has taken its file with it.
    let _ = std::fs::OpenOptions::new().append(true).open(log).and_then(|mut log| log.write_all(&record));
}

/// Runs this program with `words` until the job must stop. `inputs` are watched whatever it reads.
pub(crate) fn run(words: &[OsString], inputs: &[PathBuf]) -> Result<()> {
    let scratch = Scratch::new()?;
    let mut paths: Vec<PathBuf> = inputs.iter().filter_map(|path| std::path::absolute(path).ok()).collect();
    loop {
        let before: BTreeMap<PathBuf, u64> = paths.iter().map(|path| (path.clone(), contents(path))).collect();
        let start = SystemTime::now();
        let log = scratch.write("read", "")?;
        itself::shown(words, LOG, &log)?;
        let record = std::fs::read(&log).unwrap_or_default();
        let read = record.split(|&byte| byte == 0).filter(|path| !path.is_empty());
        paths.extend(read.map(|path| PathBuf::from(OsStr::from_bytes(path))));
        paths.sort();
        paths.dedup();
        let seen = stamps(&paths);
        // A filter may write a file that it names, so during a check only new contents count as a save.
        let was_saved = |(path, stamp): (&PathBuf, &Stamp)| match before.get(path) {
            Some(&old) => old != contents(path),
            None => matches!(stamp, Stamp::File { modified: Some(time), .. } if *time > start),
        };
        let is_stale = seen.iter().any(was_saved);
        if !is_stale && job::must_stop().is_none() {
            output::to_stderr("watching for a save; Ctrl-C ends\n");
        }
        let Some(saved) = next_save(&seen, is_stale) else { return Ok(()) };
        let name = saved.and_then(|path| Some(format!("{} has changed; ", path.file_name()?.display())));
        output::to_stderr(format!("\n{}checking again\n\n", name.unwrap_or_default()));
    }
}

/// Waits until a save is over, and gives a path that changed if it knows one. `None` if the job must stop.
fn next_save(seen: &Stamps, is_stale: bool) -> Option<Option<PathBuf>> {
    let mut last = seen.clone();
    let mut changed_at = is_stale.then(Instant::now);
    while job::must_stop().is_none() {
        std::thread::sleep(LOOK_EVERY);
        let now = stamps(seen.keys());
        if now != last {
            changed_at = Some(Instant::now());
            last = now;
        }
        let mut changed = last.iter().filter(|(path, stamp)| seen[*path] != **stamp);
        let is_away = changed.clone().any(|(_, stamp)| *stamp == Stamp::Missing);
        if changed_at.is_some_and(|time| time.elapsed() >= if is_away { AWAY } else { QUIET }) {
            return Some(changed.next().map(|(path, _)| path.clone()));
        }
    }
    None
}
