//! For a copy of this program that does work which may have to be killed.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::*;

/// Why a worker ended without a word.
pub enum Crash {
    StackOverflow,
    /// What Rust does when memory is refused.
    Abort,
}

/// Has `clean_up` called when this program returns from `main` or exits.
#[allow(unsafe_code, reason = "the standard library has no such hook")]
pub fn at_exit(clean_up: extern "C" fn()) {
    // SAFETY: the call only keeps the pointer, which is to a function of this program.
    unsafe { libc::atexit(clean_up) };
}
