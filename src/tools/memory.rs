//! How much memory this process may use.

/// The machine's memory in bytes, or the container's if that is less.
pub(crate) fn available() -> usize {
    // SAFETY: `sysconf` takes no pointers.
    let [pages, page_size] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE]
        .map(|name| usize::try_from(unsafe { libc::sysconf(name) }).unwrap_or(usize::MAX));
    let container = std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok().and_then(|text| text.trim().parse().ok());
    pages.saturating_mul(page_size).min(container.unwrap_or(usize::MAX))
}
