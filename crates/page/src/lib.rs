//! The built designer, for the window and the server to show.
//!
//! In a debug build, `LEAT_UI_DIR` names a built designer to show in its place, so that an edit in
//! `ui/` needs no Rust build.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// False where Node.js was missing at the build.
pub const IS_THERE: bool = !FILES.is_empty() || (cfg!(debug_assertions) && option_env!("LEAT_UI_DIR").is_some());

/// By a path such as `/index.html`.
pub fn file(path: &str) -> Option<Cow<'static, [u8]>> {
    if let Some(folder) = std::env::var_os("LEAT_UI_DIR").filter(|_| cfg!(debug_assertions)) {
        let inside: PathBuf =
            Path::new(path).components().filter(|part| matches!(part, Component::Normal(_))).collect();
        return std::fs::read(Path::new(&folder).join(inside)).ok().map(Cow::Owned);
    }
    FILES.iter().find(|(name, _)| *name == path.trim_start_matches('/')).map(|(_, bytes)| Cow::Borrowed(*bytes))
}
