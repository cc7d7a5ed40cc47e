//! Copying, moving and deleting a file or a whole folder: what the rules allow.
//!
//! A guest can't do these well by itself. It sees neither modes nor hidden entries, and can't know
//! beforehand whether every step will be allowed.

use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;

use super::Guard;
use super::change::{At, check_unpinned, lasting, parent};
use super::entry::Entry;
use super::error::{Error, ErrorCode, Result};
use super::guard::{Place, Use};
use super::os::identity;
use super::resolve::Target;
use super::rules::Verdict;
use super::saving::{Totals, Tree, changed_meanwhile, failed, refuse};

impl Guard<'_> {
    pub fn delete_tree(&mut self, at: At, is_recursive: bool) -> Result<Totals> {
        let mut top = self.unpinned(at)?;
        if top.existing()?.is_dir() && !is_recursive {
            return Err(ErrorCode::IsDirectory.into());
        }
        self.vet_deleted(&mut top)?;
        let tree =
            Tree::read(&top, top.existing()?, top.verdict.clone(), &mut |above, entry, found| {
                let mut target = self.judge_entry(above, entry, found, Use::Change)?;
                self.vet_deleted(&mut target)?;
                Ok(target.verdict)
            })?;
        self.saver().delete_tree(&top, &tree)?;
        Ok(tree.totals)
    }

    pub fn copy_tree(&mut self, from: At, to: At) -> Result<Totals> {
        let mut source = self.find_locked(from, true, Use::Read, |_| true)?;
        let target = lasting(self.unpinned(to)?)?;
        check_new_place(&source, &target)?;
        self.vet_copied(&mut source, &target.verdict)?;
        let place = Place { path: target.path.clone(), verdict: target.verdict.clone(), dir: None };
        let state = (source.verdict.clone(), place);
        let tree = Tree::read(&source, source.existing()?, state, &mut |above, entry, found| {
            let mut source = self.judge_entry(&above.0, entry, found, Use::Read)?;
            let copy = self.beneath(&above.1, &entry.name);
            self.check(&copy.path, &copy.verdict, Use::Change)?;
            self.vet_copied(&mut source, &copy.verdict)?;
            Ok((source.verdict, copy))
        })?;
        self.budget().spend_on_copy(tree.totals)?;
        self.grant.swept.sweep_beside(&target);
        self.saver().copy_tree(&source, &tree, &target)?;
        self.after_placing(&tree, &target)
    }

    /// Does what a rename would, where the system can't. So what is hidden moves too, and stays hidden.
    pub fn move_tree(&mut self, from: At, to: At) -> Result<Totals> {
        let (source, target) = self.vet_rename(from, to)?;
        check_new_place(&source, &target)?;
        let state = source.verdict.clone();
        let tree = Tree::read(&source, source.existing()?, state, &mut |above, entry, found| {
            self.call.activity().wait_for(None)?;
            let verdict = self.judge(above, parent(&entry.path), &entry.name);
            if found.is_file() && found.nlink() > 1 && self.is_hidden_file(found, verdict.clone()) {
                return Err(refuse(format!(
                    "{} holds a hidden file that has several hard links. On another disk they \
                     would be separate files, and not all of them hidden.",
                    source.path
                )));
            }
            Ok(verdict)
        })?;
        self.grant.swept.sweep_beside(&target);
        let on_host = [&source, &target].map(|it| self.grant.host_path(&it.path));
        self.saver().move_tree(&source, &tree, &target, on_host)?;
        self.after_placing(&tree, &target)
    }

    fn after_placing(&mut self, tree: &Tree, target: &Target) -> Result<Totals> {
        if !tree.top.found.is_file() {
            self.after_moving_into(parent(&target.path));
        }
        Ok(tree.totals)
    }

    /// Judges an entry as if the guest had named it. A refusal doesn't give away a hidden name.
    fn judge_entry(
        &mut self,
        above: &Verdict,
        entry: &Entry,
        found: &Metadata,
        to: Use,
    ) -> Result<Target> {
        self.call.activity().wait_for(None)?;
        let (path, dir) = (parent(&entry.path).to_owned(), Some(entry.dir.clone()));
        let folder = Place { path, verdict: above.clone(), dir };
        let verdict = self.judge_found(&folder, &entry.name, Some(found), true)?;
        if verdict.is_hidden() {
            let denial = format!(
                "{} has a hidden entry, which may hold secrets, so nothing was changed. Take its \
                 other entries one by one.",
                folder.path
            );
            return Err(Error::denied(ErrorCode::Access, denial));
        }
        self.check(&entry.path, &verdict, to)?;
        Ok(Target { entry: entry.clone(), verdict, found: Some(found.clone()) })
    }

    fn vet_deleted(&mut self, target: &mut Target) -> Result<()> {
        let found = target.existing()?;
        if found.is_file() && found.permissions().readonly() {
            return Err(refuse(format!("{} is marked read-only.", target.path)));
        }
        check_unpinned(target)?;
        self.vet_closed(target).map(drop)
    }

    fn vet_copied(&mut self, source: &mut Target, copy: &Verdict) -> Result<()> {
        let found = source.existing()?.clone();
        if found.is_symlink() && !source.verdict.is_alike_beneath(copy) {
            return Err(refuse(format!(
                "A copy of the link {} would get around what is hidden or read-only beneath it.",
                source.path
            )));
        }
        if !found.is_file() {
            return Ok(());
        }
        let file = source.open().map_err(failed(source))?;
        if identity(&Metadata::from_file(&file)?) != identity(&found) {
            return Err(changed_meanwhile(&source.path));
        }
        // Under a revealed name, nothing is screened.
        if let Some(mut screen) = self.vet(source, &file, &found, Use::Read)?
            && copy.is_revealed
            && !screen.is_clean(&file, 0..found.len())?
        {
            return Err(self.grant.holds_key(&source.path));
        }
        Ok(())
    }

    /// By its own name or by another of its names.
    fn is_hidden_file(&mut self, found: &Metadata, mut verdict: Verdict) -> bool {
        verdict.own = verdict.own.max(self.own_limit(found, Use::Read));
        self.judge_hard_links(identity(found), &mut verdict);
        verdict.is_hidden()
    }
}

fn check_new_place(source: &Target, target: &Target) -> Result<()> {
    source.existing()?;
    if target.found.is_some() {
        return Err(Error::denied(ErrorCode::Exist, format!("{} already exists.", target.path)));
    }
    match std::path::Path::new(&target.path).starts_with(&source.path) {
        true => Err(refuse(format!("{} can't go into itself.", source.path))),
        false => Ok(()),
    }
}
