//! What one file may cost, and the threads that files run on.

use std::cell::{Cell, RefCell};
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use starlark::codemap::FileSpanRef;
use starlark::eval::{BeforeStmtFunc, BeforeStmtFuncDyn, Evaluator};

pub const MAX_NESTING: usize = 1000;
const MAX_CALL_DEPTH: usize = 100;
/// A step is a call or a round of a loop.
const MAX_STEPS: u64 = 20_000_000;
/// For the evaluator's heap, and as much again for what is recorded.
const MAX_BYTES: usize = 128 << 20;
/// Enough for the deepest nesting, even in a debug build.
const STACK_BYTES: usize = 64 << 20;
const MAX_THREADS: usize = 8;

static THREADS: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
    let count = rayon::current_num_threads().min(MAX_THREADS);
    let threads = rayon::ThreadPoolBuilder::new()
        .num_threads(count)
        .stack_size(STACK_BYTES);
    threads.build().expect("the system starts a few threads")
});

pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    THREADS.install(work)
}

/// Evaluates several files side by side.
pub fn in_parallel<I: Sync, T: Send>(inputs: &[I], work: impl Fn(&I) -> T + Sync + Send) -> Vec<T> {
    THREADS.install(|| inputs.par_iter().with_max_len(1).map(work).collect())
}

// The evaluator gives a value's operators no context, so what they have to report goes through the thread.
thread_local! {
    static RECORDED_BYTES: Cell<usize> = const { Cell::new(0) };
    static HAS_GUESSED: Cell<bool> = const { Cell::new(false) };
    static FILE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// The file that this thread is running.
#[cfg(not(fuzzing))]
pub fn current_file() -> Option<String> {
    FILE.try_with(|file| file.try_borrow().ok()?.clone()).ok()?
}

/// Counts for one file. A file that it loads has its own, after which this one's go on.
pub struct Meter {
    outer_bytes: usize,
    outer_has_guessed: bool,
    outer_file: Option<String>,
}

impl Meter {
    pub fn start(file: String) -> Self {
        Self {
            outer_bytes: RECORDED_BYTES.replace(0),
            outer_has_guessed: HAS_GUESSED.replace(false),
            outer_file: FILE.replace(Some(file)),
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        RECORDED_BYTES.set(self.outer_bytes);
        HAS_GUESSED.set(self.outer_has_guessed);
        FILE.set(self.outer_file.take());
    }
}

/// For memory that the evaluator's own heap does not count.
pub fn charge(bytes: usize) -> Result<()> {
    RECORDED_BYTES.set(RECORDED_BYTES.get().saturating_add(bytes));
    ensure!(
        RECORDED_BYTES.get() <= MAX_BYTES,
        "its values are too large"
    );
    Ok(())
}

/// Notes that an opaque value decided which way the code went.
pub fn guess() {
    HAS_GUESSED.set(true);
}

pub fn has_guessed() -> bool {
    HAS_GUESSED.get()
}

/// Whether it has, since this was last called.
pub fn take_guess() -> bool {
    HAS_GUESSED.replace(false)
}

pub fn apply(evaluator: &mut Evaluator<'_, '_, '_>) -> Result<()> {
    evaluator.set_max_callstack_size(MAX_CALL_DEPTH)?;
    evaluator.set_max_tick_count(MAX_STEPS)?;
    evaluator.set_max_heap_size(MAX_BYTES)?;
    evaluator.before_stmt_for_dap(BeforeStmtFunc::from_dyn(Box::new(HeapCheck)));
    Ok(())
}

/// The limit that a failed statement ran into, if that is why it failed.
pub fn exceeded(evaluator: &Evaluator<'_, '_, '_>, error: &starlark::Error) -> Option<String> {
    if matches!(error.kind(), starlark::ErrorKind::StackOverflow(_)) {
        Some(format!("its calls nest more than {MAX_CALL_DEPTH} deep"))
    } else if evaluator.get_total_tick_count() > MAX_STEPS {
        Some(format!(
            "it takes more than {} million steps",
            MAX_STEPS / 1_000_000
        ))
    } else if is_heap_full(evaluator) || RECORDED_BYTES.get() > MAX_BYTES {
        Some(format!("it needs more than {} MiB", MAX_BYTES >> 20))
    } else {
        None
    }
}

fn is_heap_full(evaluator: &Evaluator<'_, '_, '_>) -> bool {
    evaluator.heap().peak_allocated_bytes() + evaluator.frozen_heap().allocated_bytes() > MAX_BYTES
}

/// The evaluator looks at its heap every thousand steps, and forty can double a list past any machine's memory.
struct HeapCheck;

impl<'e> BeforeStmtFuncDyn<'e> for HeapCheck {
    fn call<'v>(
        &mut self,
        _: FileSpanRef<'_>,
        _: bool,
        evaluator: &mut Evaluator<'v, '_, 'e>,
    ) -> starlark::Result<()> {
        if is_heap_full(evaluator) {
            return Err(anyhow::anyhow!("the heap is full").into());
        }
        Ok(())
    }
}
