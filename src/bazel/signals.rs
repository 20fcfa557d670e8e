//! Passes the signals that end a program on to the Bazel that linkdoc runs.

use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

const SIGNALS: [libc::c_int; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];

/// The child's id, or one of the two values below.
static CHILD: AtomicI32 = AtomicI32::new(NO_CHILD);
const NO_CHILD: i32 = 0;
const STARTING: i32 = -1;
/// A signal that has not been passed on yet. A child runs before its id is known.
static PENDING: AtomicI32 = AtomicI32::new(0);
static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static WAS_CAUGHT: AtomicBool = AtomicBool::new(false);

fn install() -> Result<()> {
    static IS_INSTALLED: Mutex<bool> = Mutex::new(false);
    let mut is_installed = IS_INSTALLED.lock().unwrap_or_else(PoisonError::into_inner);
    if !std::mem::replace(&mut *is_installed, true) {
        SIGNALS.into_iter().try_for_each(catch)?;
    }
    Ok(())
}

/// One that is ignored, as under `nohup`, stays so for the child too.
fn catch(signal: libc::c_int) -> Result<()> {
    // SAFETY: the first call only fills `old`. The handler uses only atomics and calls that are safe in one.
    unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut old);
        if old.sa_sigaction != libc::SIG_IGN {
            signal_hook_registry::register_sigaction(signal, handle)?;
        }
    }
    Ok(())
}

/// Also passes on those that Bazel, or a program that it runs, may have a use for.
pub fn relay_all() -> Result<()> {
    [libc::SIGQUIT, libc::SIGUSR1, libc::SIGUSR2, libc::SIGALRM]
        .into_iter()
        .try_for_each(catch)
}

/// Ends this process as a child has ended, so that a shell sees the same.
pub fn end_by(signal: libc::c_int) -> ! {
    // SAFETY: none of the calls touches the program's memory. The child has left any core file that is due.
    unsafe {
        libc::setrlimit(
            libc::RLIMIT_CORE,
            &libc::rlimit {
                rlim_cur: 0,
                rlim_max: 0,
            },
        );
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    std::process::exit(128 + signal)
}

fn handle(info: &libc::siginfo_t) {
    WAS_CAUGHT.store(true, SeqCst);
    let child = CHILD.load(SeqCst);
    // SAFETY: these signals carry a sender, and none of the calls touches the program's memory.
    unsafe {
        if child == NO_CHILD && !IS_DEFERRED.load(SeqCst) {
            libc::signal(info.si_signo, libc::SIG_DFL);
            libc::raise(info.si_signo);
        // A terminal's signal has reached Bazel already, and a third would kill its server.
        } else if child != NO_CHILD && info.si_pid() != 0 {
            PENDING.store(info.si_signo, SeqCst);
            pass_on();
        }
    }
}

fn pass_on() {
    let child = CHILD.load(SeqCst);
    if child != NO_CHILD
        && child != STARTING
        && let signal @ 1.. = PENDING.swap(0, SeqCst)
    {
        // SAFETY: the call touches none of the program's memory.
        unsafe { libc::kill(child, signal) };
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
    pub fn spawn(command: &mut Command) -> Result<(Child, Self)> {
        install()?;
        CHILD.store(STARTING, SeqCst);
        let forwarding = Self;
        let child = command.spawn()?;
        CHILD.store(i32::try_from(child.id())?, SeqCst);
        pass_on();
        Ok((child, forwarding))
    }
}

impl Drop for Forwarding {
    fn drop(&mut self) {
        CHILD.store(NO_CHILD, SeqCst);
    }
}
