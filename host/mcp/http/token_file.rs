//! The token of a server whose config holds none.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use crate::config::http::{check_token, default_token_files};
use crate::mcp::rounds::random;
use crate::platform;

const MAX_BYTES: u64 = 4 << 10;
const REMEDY: &str = "there is nowhere to keep a generated token. Set `token` or `token_file` under \
                      [http] in the config";

/// The file that holds the token, made if need be. `chosen` is the operator's own.
pub fn find_or_make(chosen: Option<PathBuf>) -> Result<PathBuf> {
    if let Some(path) = chosen {
        make_if_missing(&path).context("in `token_file` under [http]")?;
        return Ok(path);
    }
    let mut places: Vec<_> = default_token_files().collect();
    places.sort_by_key(|path| !path.exists());
    let mut fault = anyhow!("there is no home folder");
    for path in places {
        if let Err(error) = make_if_missing(&path) {
            fault = error;
            continue;
        }
        check_private(&path)?;
        return Ok(path);
    }
    Err(fault.context(REMEDY))
}

/// Fails if the file that a server would use is there and unfit. Makes none.
pub fn check(chosen: Option<PathBuf>) -> Result<()> {
    let found = match chosen {
        Some(path) => Some(path).filter(|path| path.exists()),
        None => {
            let generated = default_token_files().find(|path| path.exists());
            generated.as_deref().map(check_private).transpose()?;
            generated
        }
    };
    found.map_or(Ok(()), |path| read(&path).map(drop))
}

fn check_private(path: &Path) -> Result<()> {
    ensure!(
        platform::is_private_file(path)?,
        "other users can reach the token in {}. Delete the file, and a new one will be made",
        path.display()
    );
    Ok(())
}

pub fn read(path: &Path) -> Result<String> {
    let read = || {
        let file = path.metadata()?;
        ensure!(file.is_file() && file.len() <= MAX_BYTES, "it isn't a file of at most 4 KiB");
        check_token(&encoding_rs::UTF_8.decode(&std::fs::read(path)?).0)
    };
    read().with_context(|| format!("can't use the token file {}", path.display()))
}

fn make_if_missing(path: &Path) -> Result<()> {
    if path.exists() {
        return Ok(());
    }
    let make = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        if !folder.exists() {
            platform::make_private_folder(folder)?;
        }
        // Only its owner can read a draft, and nobody sees it half written.
        let mut file = crate::drafts::new_in(folder)?;
        writeln!(file, "{}", hex::encode(random::<32>()))?;
        file.as_file().sync_all()?;
        match file.persist_noclobber(path) {
            // Another server that started at the same moment has made it.
            Err(_) if path.exists() => Ok(()),
            persisted => Ok(persisted.map(drop)?),
        }
    };
    make().with_context(|| format!("can't write {}", path.display()))
}
