//! Puts a kept version back, by the same steps as any other change.

use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use cap_std::fs::Dir;

use super::rename::Role;
use super::{Saver, attributes};
use crate::capabilities::files::activity::Activity;
use crate::capabilities::files::entry::Entry;
use crate::capabilities::files::error::{ErrorCode, Result};
use crate::capabilities::files::undo::{Action, Content, Settings, Version};
use crate::drafts;

/// `path` is the host's own path of `version`. What is there now is kept in turn.
pub fn restore(path: &Path, version: &Version, settings: Settings) -> anyhow::Result<()> {
    let (folder, name) = path.parent().zip(path.file_name()).context("it names no file")?;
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
        let role = if let Some(contents) = &version.record.link {
            source.dir.remove_file(&source.name)?;
            crate::capabilities::files::os::symlink(contents, &source)?;
            Role::Moved
        } else {
            let mut kept = version.open()?;
            io::copy(&mut kept, &mut draft)?;
            // Only root may give a file away. The contents matter more.
            let _ = attributes::copy(&kept, draft.as_file());
            draft.as_file().sync_data()?;
            Role::Restored
        };
        // This lets the next undo take the file away again.
        let keep = || self.keeper.keep(&target.path, Action::Created, Content::Nothing);
        let absence = found.is_none().then(keep).transpose()?.flatten();
        let moved = source.look_up()?.ok_or(ErrorCode::NoEntry)?;
        self.rename_as(role, &source, &moved, target)?;
        self.keeper.confirm(absence);
        Ok(())
    }
}
