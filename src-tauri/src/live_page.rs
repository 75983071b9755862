//! For work on the page: with `UMPIRE_PAGE=ui/dist`, a debug build reads it from there on every reload.

use std::borrow::Cow;
use std::path::PathBuf;

use tauri::utils::assets::{AssetKey, AssetsIter, CspHash};
use tauri::{Assets, Context, Wry};

struct Folder(PathBuf);

impl Assets<Wry> for Folder {
    fn get(&self, key: &AssetKey) -> Option<Cow<'_, [u8]>> {
        std::fs::read(self.0.join(std::path::Path::new(key.as_ref()).file_name()?)).ok().map(Cow::Owned)
    }

    fn iter(&self) -> Box<AssetsIter<'_>> {
        Box::new(std::iter::empty())
    }

    fn csp_hashes(&self, _: &AssetKey) -> Box<dyn Iterator<Item = CspHash<'_>> + '_> {
        Box::new(std::iter::empty())
    }
}

pub fn if_asked_for(mut context: Context<Wry>) -> Context<Wry> {
    if let Some(folder) = std::env::var_os("UMPIRE_PAGE") {
        context.set_assets(Box::new(Folder(folder.into())));
    }
    context
}
