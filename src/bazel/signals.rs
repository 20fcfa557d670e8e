//! Passes the signals that end a program on to the Bazel that linkdoc runs.

use std::process::Child;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

const SIGNALS: [libc::c_int; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];

static CHILD: AtomicI32 = AtomicI32::new(0);
static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static WAS_CAUGHT: AtomicBool = AtomicBool::new(false);

fn install() -> Result<()> {
    static IS_INSTALLED: Mutex<bool> = Mutex::new(false);
    let mut is_installed = IS_INSTALLED.lock().unwrap_or_else(PoisonError::into_inner);
    if !std::mem::replace(&mut *is_installed, true) {
        for signal in SIGNALS {
            // SAFETY: the handler uses only atomics and calls that are safe in one.
            unsafe { signal_hook_registry::register_sigaction(signal, handle) }?;
        }
    }
    Ok(())
}

fn handle(info: &libc::siginfo_t) {
    WAS_CAUGHT.store(true, SeqCst);
    let child = CHILD.load(SeqCst);
    // SAFETY: these signals carry a sender, and none of the calls touches the program's memory.
    unsafe {
        if child == 0 && !IS_DEFERRED.load(SeqCst) {
            libc::signal(info.si_signo, libc::SIG_DFL);
            libc::raise(info.si_signo);
        // A terminal's signal has reached Bazel already, and a third would kill its server.
        } else if child != 0 && info.si_pid() != 0 {
            libc::kill(child, info.si_signo);
        }
    }
}

/// While it is on, a signal only asks to stop. Returns whether it was on.
pub fn defer(is_deferred: bool) -> Result<bool> {
    install()?;
    Ok(IS_DEFERRED.swap(is_deferred, SeqCst))
}

pub fn was_caught() -> bool {
    WAS_CAUGHT.load(SeqCst)
}

/// Signals go to a child for as long as this lives.
pub struct Forwarding;

impl Forwarding {
    pub fn to(child: &Child) -> Result<Self> {
        CHILD.store(i32::try_from(child.id())?, SeqCst);
        install()?;
        Ok(Self)
    }
}

impl Drop for Forwarding {
    fn drop(&mut self) {
        CHILD.store(0, SeqCst);
    }
}
