//! The `pipeline` command.

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

/// mimalloc is faster for the many small blocks of trees and models. The system's allocator grows the checker's few
/// huge arrays in place, where mimalloc would copy them and double the peak.
struct BySize;

#[global_allocator]
static ALLOCATOR: BySize = BySize;

const fn is_small(size: usize) -> bool {
    size < 1 << 22
}

/// When the system refuses memory that no limit foresaw, the command ends as incomplete, where Rust would abort.
fn or_end(block: *mut u8) -> *mut u8 {
    const MESSAGE: &str = "incomplete: the system refused more memory; --max-memory stops a search before that\n";
    if block.is_null() {
        // SAFETY: the pointer and the length are those of `MESSAGE`, and neither call allocates.
        unsafe {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(3);
        }
    }
    block
}

// SAFETY: the size alone picks the allocator, and a block is freed or resized with the size that it was last given.
unsafe impl GlobalAlloc for BySize {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        or_end(unsafe { if is_small(layout.size()) { MiMalloc.alloc(layout) } else { System.alloc(layout) } })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        or_end(unsafe {
            if is_small(layout.size()) { MiMalloc.alloc_zeroed(layout) } else { System.alloc_zeroed(layout) }
        })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { if is_small(layout.size()) { MiMalloc.dealloc(block, layout) } else { System.dealloc(block, layout) } }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            match (is_small(layout.size()), is_small(size)) {
                (true, true) => or_end(MiMalloc.realloc(block, layout, size)),
                (false, false) => or_end(System.realloc(block, layout, size)),
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                    self.dealloc(block, layout);
                    moved
                }
            }
        }
    }
}

fn main() -> std::process::ExitCode {
    pipeline::main()
}
