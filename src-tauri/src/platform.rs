//! What differs from one operating system to the next.

use std::env;

/// Call it before any thread starts: it changes the environment.
pub fn prepare_display() -> anyhow::Result<()> {
    if !cfg!(target_os = "linux") {
        return Ok(());
    }
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    anyhow::ensure!(
        is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"),
        "there is no display to open the window on (neither DISPLAY nor WAYLAND_DISPLAY is set). \
         Start it from a desktop, or run the flow without a window: leat run FLOW"
    );

    // Without a GPU, WebKit's DMABUF renderer draws at half the frame rate or less.
    const NO_DMABUF: &str = "WEBKIT_DISABLE_DMABUF_RENDERER";
    if !std::path::Path::new("/dev/dri").exists() && !is_set(NO_DMABUF) {
        // SAFETY: no other thread exists yet that could read the environment.
        #[allow(unsafe_code)]
        unsafe {
            env::set_var(NO_DMABUF, "1");
        }
    }
    Ok(())
}

/// Ends on Ctrl-C or SIGTERM.
#[cfg(unix)]
pub async fn asked_to_stop() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        result = tokio::signal::ctrl_c() => result,
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
pub use tokio::signal::ctrl_c as asked_to_stop;
