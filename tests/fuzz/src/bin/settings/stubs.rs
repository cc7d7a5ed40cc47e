//! In place of the modules that reach the disk and the network.

pub mod os {
    use std::path::{Path, PathBuf};

    pub fn guest_path(path: &Path) -> String {
        path.to_string_lossy().into_owned()
    }

    pub fn real_path(path: &Path) -> PathBuf {
        path.to_owned()
    }
}

pub mod download {
    pub type Progress<'a> = &'a ();

    pub async fn from_web(_: &url::Url, _: Progress<'_>) -> anyhow::Result<Vec<u8>> {
        unreachable!("nothing is fetched")
    }
}

pub mod registry {
    pub async fn pull(_: &str, _: Option<&str>, _: &()) -> anyhow::Result<Vec<u8>> {
        unreachable!("nothing is fetched")
    }
}
