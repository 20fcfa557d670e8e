//! The allocator, which is also the last limit on what a BUILD file can ask for.

use std::alloc::{GlobalAlloc, Layout};

use mimalloc::MiMalloc;

use super::Exit;
use crate::bazel::starlark::current_file;

/// The evaluator checks its heap between steps, and one step such as `[0] * n` can ask for any amount.
const MAX_BLOCK: usize = 512 << 20;

/// Reading symbol tables takes and frees large buffers on every thread, which the system allocator pays for in page faults.
#[global_allocator]
static ALLOCATOR: BoundedAllocator = BoundedAllocator;

struct BoundedAllocator;

/// The parser is C, and takes a small block for each node. Call this before any thread starts.
pub fn share_with_parser() {
    let functions = tree_sitter::Allocator {
        malloc: libmimalloc_sys::mi_malloc,
        calloc: libmimalloc_sys::mi_calloc,
        realloc: libmimalloc_sys::mi_realloc,
        free: libmimalloc_sys::mi_free,
    };
    // SAFETY: the four are one allocator's, and nothing has been parsed yet.
    unsafe { tree_sitter::set_allocator(Some(functions)) }
}

/// An allocator cannot unwind, so all that it can do is to end the run.
fn check(size: usize) {
    if size > MAX_BLOCK
        && let Some(file) = current_file()
    {
        eprintln!(
            "error: evaluating {} asks for over {} MiB at once",
            crate::report::printable(&file),
            MAX_BLOCK >> 20
        );
        std::process::exit(Exit::Trouble as i32);
    }
}

// SAFETY: each call goes to mimalloc as it came.
unsafe impl GlobalAlloc for BoundedAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        check(layout.size());
        unsafe { MiMalloc.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        check(layout.size());
        unsafe { MiMalloc.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        check(size);
        unsafe { MiMalloc.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}
