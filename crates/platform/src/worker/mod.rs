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
