//! In a debug build, `LEAT_UI_DIR` names a built UI to show in place of the embedded one, so that
//! an edit in `ui/` needs no Rust build.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

use tauri::utils::assets::{AssetKey, AssetsIter, CspHash};

pub struct UiFolder(PathBuf);

impl UiFolder {
    pub fn from_environment() -> Option<Self> {
        let folder = std::env::var_os("LEAT_UI_DIR").filter(|_| cfg!(debug_assertions))?;
        Some(Self(folder.into()))
    }
}

impl tauri::Assets<tauri::Wry> for UiFolder {
    fn get(&self, key: &AssetKey) -> Option<Cow<'_, [u8]>> {
        let parts = Path::new(key.as_ref()).components();
        let inside: PathBuf = parts.filter(|part| matches!(part, Component::Normal(_))).collect();
        std::fs::read(self.0.join(inside)).ok().map(Cow::Owned)
    }

    fn iter(&self) -> Box<AssetsIter<'_>> {
        Box::new(std::iter::empty())
    }

    fn csp_hashes(&self, _page: &AssetKey) -> Box<dyn Iterator<Item = CspHash<'_>> + '_> {
        Box::new(std::iter::empty())
    }
}
