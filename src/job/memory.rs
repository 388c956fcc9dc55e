//! How much memory this process may use, and how much it does.

use std::path::Path;

/// What a search may take when the user sets no limit, in bytes.
pub(crate) fn default_limit() -> usize {
    let machine = system_value(libc::_SC_PHYS_PAGES).saturating_mul(system_value(libc::_SC_PAGESIZE));
    machine.min(container_limit().unwrap_or(usize::MAX)) / 2
}

/// The most that a search can take under `ulimit -v` or `-d`. An array that doubles reserves twice what it holds.
pub(crate) fn ceiling() -> usize {
    address_space().map_or(usize::MAX, |room| room / 3)
}

/// How many more bytes this process may map, if that is capped.
pub(super) fn address_space() -> Option<usize> {
    let room = |resource, field: usize| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: `getrlimit` writes only to `limit`.
        let is_capped = unsafe { libc::getrlimit(resource, &mut limit) } == 0 && limit.rlim_cur != libc::RLIM_INFINITY;
        is_capped.then(|| (limit.rlim_cur as usize).saturating_sub(own(field)))
    };
    [room(libc::RLIMIT_AS, MAPPED), room(libc::RLIMIT_DATA, DATA)].into_iter().flatten().min()
}

/// The fields of `/proc/self/statm`, by proc(5).
const MAPPED: usize = 0;
const RESIDENT: usize = 1;
const DATA: usize = 5;

/// The bytes that this process holds in memory.
pub(crate) fn resident() -> usize {
    own(RESIDENT)
}

/// Hands the system the pages that the threads of this job have freed, which the allocator would keep for a while.
pub(crate) fn give_back() {
    rayon::broadcast(|_| mimalloc::collect(true));
}

/// The bytes that the processes of a group hold in memory.
pub(crate) fn resident_in_group(group: u32) -> usize {
    let pages_of = |process: std::fs::DirEntry| {
        process.file_name().to_str()?.parse::<u32>().ok()?;
        let status = std::fs::read_to_string(process.path().join("stat")).ok()?;
        // By proc(5), the group is field 5 and the size field 24. Field 2, the name, may hold spaces.
        let fields: Vec<&str> = status.rsplit_once(") ")?.1.split(' ').collect();
        (fields.get(5 - 3)?.parse() == Ok(group)).then(|| fields.get(24 - 3)?.parse::<usize>().ok())?
    };
    let pages: usize = std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(pages_of).sum();
    pages * system_value(libc::_SC_PAGESIZE)
}

/// In bytes, and 0 on a system without `/proc`.
fn own(field: usize) -> usize {
    let sizes = std::fs::read_to_string("/proc/self/statm").ok();
    let pages = sizes.and_then(|sizes| sizes.split(' ').nth(field)?.parse::<usize>().ok());
    pages.map_or(0, |pages| pages * system_value(libc::_SC_PAGESIZE))
}

fn system_value(name: libc::c_int) -> usize {
    // SAFETY: `sysconf` takes no pointers.
    usize::try_from(unsafe { libc::sysconf(name) }).unwrap_or(usize::MAX)
}

/// The least limit of this process's control group and those above it.
fn container_limit() -> Option<usize> {
    let groups = std::fs::read_to_string("/proc/self/cgroup").ok()?;
    let own = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or("");
    let files = Path::new(own).ancestors().map(|group| Path::new("/sys/fs/cgroup").join(group).join("memory.max"));
    let first_version = Path::new("/sys/fs/cgroup/memory/memory.limit_in_bytes").to_owned();
    files.chain([first_version]).filter_map(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok()).min()
}
