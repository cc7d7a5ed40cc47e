//! Puts a kept version back, by the same steps as any other change.

use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use cap_std::fs::Dir;

use super::{Saver, attributes};
use crate::capabilities::files::activity::Activity;
use crate::capabilities::files::entry::Entry;
use crate::capabilities::files::error::{ErrorCode, Result};
use crate::capabilities::files::os;
use crate::capabilities::files::undo::{Action, Content, Settings, Version};
use crate::drafts;

/// `path` is the host's own path of `version`. What is there now is kept in turn.
pub fn restore(path: &Path, version: &Version, settings: Settings) -> anyhow::Result<()> {
    let (folder, name) = path.parent().zip(path.file_name()).context("it names no file")?;
    ensure!(path.is_symlink() || !path.is_dir(), "a folder is there now. Move it away first");
    std::fs::create_dir_all(folder)?;
    let dir = Arc::new(Dir::open_ambient_dir(folder, cap_std::ambient_authority())?);
    let name = name.to_string_lossy().into_owned();
    let target = Entry { dir, name, path: version.record.path.clone() };
    let activity = Arc::new(Activity::new("toolcrib undo", &Default::default()));
    let restored = Saver::new(activity, settings, None).restore(version, folder, &target);
    restored
        .map_err(|error| anyhow!(error.denial.unwrap_or_else(|| error.code.message().to_owned())))
}

impl Saver {
    fn restore(&mut self, version: &Version, folder: &Path, target: &Entry) -> Result<()> {
        let found = self.lock(target)?;
        if version.record.action == Action::Created {
            return self.remove_file(target);
        }
        let mut draft = drafts::new_in(folder)?;
        let name = draft.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
        let source = Entry { dir: target.dir.clone(), path: name.clone(), name };
        let mut kept = None;
        if let Some(contents) = &version.record.link {
            source.dir.remove_file(&source.name)?;
            os::symlink(contents, &source)?;
        } else {
            let kept = kept.insert(version.open()?);
            io::copy(kept, &mut draft)?;
            // A file that is there now gives the draft its own. Only root may give a file away.
            let _ = attributes::copy(kept, draft.as_file());
            draft.as_file().sync_data()?;
        }
        // This lets the next undo take the file away again.
        let keep = || self.keeper.keep(&target.path, Action::Created, Content::Nothing);
        let absence = found.is_none().then(keep).transpose()?.flatten();
        let moved = source.look_up()?.ok_or(ErrorCode::NoEntry)?;
        self.rename_as(kept.is_some(), &source, &moved, target)?;
        self.keeper.confirm(absence);
        // What was private then must not become public now. Only the owner can see to that.
        let _ = kept.map(|kept| attributes::narrow(&target.open()?, &kept));
        Ok(())
    }
}
