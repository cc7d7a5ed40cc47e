//! Walking a tree in name order, with ignore files honoured and symbolic links not followed.

use std::ops::ControlFlow;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use toolcrib_sdk::Result;

use crate::disk::{self, Descriptor, DescriptorFlags, DirectoryEntry, Disk, Io, Kind};
use crate::glob::Filter;
use crate::hidden;
use crate::listing::{Cursor, Listing};
use crate::page::{self, Page};

/// Each entry that brings ignore rules, and the file that holds them. Later rules win.
const IGNORE_FILES: [(&str, &str); 3] =
    [(".git", ".git/info/exclude"), (".gitignore", ".gitignore"), (".ignore", ".ignore")];
const MAX_IGNORE_FILE_BYTES: usize = 1 << 20;

pub struct Entry<'a> {
    pub folder: &'a Descriptor,
    pub name: &'a str,
    /// From where the walk began.
    pub path: &'a str,
    pub kind: Kind,
    pub is_ignored: bool,
}

/// Ignored entries are visited too, but not entered.
pub struct Walk {
    /// Absolute: of the entry being visited.
    path: String,
    start_length: usize,
    honours_ignores: bool,
    rules: Vec<Rules>,
    /// The names that lead to the first entry to visit, last first.
    resume_at: Vec<String>,
    ignored: usize,
    /// How many entries the host left out.
    pub hidden: u32,
    unreadable: Skipped,
}

/// One folder's ignore rules.
struct Rules {
    matcher: Gitignore,
    /// How much of an entry's path is that folder.
    prefix_length: usize,
    /// The rules of the folders above a repository don't reach into it.
    is_repository: bool,
}

type Visit<'a> = dyn FnMut(Entry) -> ControlFlow<()> + 'a;

impl Walk {
    pub fn new(disk: &Disk, start: &str, honours_ignores: bool) -> Self {
        let path = tidy(&disk.absolute(start));
        let mut walk = Self {
            start_length: path.len(),
            path,
            honours_ignores,
            rules: Vec::new(),
            resume_at: Vec::new(),
            ignored: 0,
            hidden: 0,
            unreadable: Skipped::default(),
        };
        let granted = disk.folders.iter().map(|folder| tidy(folder));
        let top = granted.filter(|folder| walk.path.starts_with(folder)).map(|top| top.len()).min();
        let above = walk.path.match_indices('/').map(|(at, _)| at + 1);
        let above = above.filter(|&end| top.is_some_and(|top| end >= top) && end < walk.path.len());
        for end in above.collect::<Vec<_>>() {
            if let Ok(folder) = disk::open(&disk.base, &walk.path[..end], DescriptorFlags::READ) {
                let has = |name: &str| folder.stat_at(disk::PathFlags::empty(), name).is_ok();
                walk.add_rules(&folder, end, has);
            }
        }
        walk
    }

    /// Passes over the entries before `cursor`, without entering their folders.
    pub fn resume(&mut self, cursor: Option<&Cursor>) {
        self.resume_at =
            cursor.iter().flat_map(|it| it.path.rsplit('/')).map(String::from).collect();
    }

    /// `folder` is where the walk starts.
    pub fn filter(&self, glob: &str, ignore_case: bool, folder: &Descriptor) -> Result<Filter> {
        Filter::new(glob, ignore_case, folder, &self.path[..self.start_length])
    }

    /// Visits what is in `folder`, down to `depth` levels.
    pub fn run(
        &mut self,
        folder: &Descriptor,
        depth: u32,
        visit: &mut Visit,
    ) -> Io<ControlFlow<()>> {
        let entries = disk::list(folder)?;
        self.hidden += hidden::take_count();
        let (prefix_length, rule_count) = (self.path.len(), self.rules.len());
        let has = |name: &str| entries.binary_search_by(|entry| (*entry.name).cmp(name)).is_ok();
        self.add_rules(folder, prefix_length, has);
        let first = self.resume_at.pop().unwrap_or_default();
        let flow =
            entries[entries.partition_point(|it| it.name < first)..].iter().try_for_each(|entry| {
                if entry.name != first {
                    self.resume_at.clear();
                }
                self.path.truncate(prefix_length);
                self.path.push_str(&entry.name);
                self.visit(folder, entry, depth, visit)
            });
        self.resume_at.clear();
        self.rules.truncate(rule_count);
        Ok(flow)
    }

    fn visit(
        &mut self,
        folder: &Descriptor,
        DirectoryEntry { name, type_: kind }: &DirectoryEntry,
        depth: u32,
        visit: &mut Visit,
    ) -> ControlFlow<()> {
        let is_folder = *kind == Kind::Directory;
        let is_ignored = self.honours_ignores && (name == ".git" || self.is_ignored(is_folder));
        self.ignored += usize::from(is_ignored);
        let path = &self.path[self.start_length..];
        // A folder on the way to the first entry was on an earlier page.
        if self.resume_at.is_empty() {
            visit(Entry { folder, name, path, kind: *kind, is_ignored })?;
        }
        if !is_folder || is_ignored || depth <= 1 {
            return ControlFlow::Continue(());
        }
        self.path.push('/');
        let inner = disk::open(folder, name, DescriptorFlags::READ);
        inner.and_then(|inner| self.run(&inner, depth - 1, visit)).unwrap_or_else(|_| {
            self.unreadable.add(&self.path[self.start_length..]);
            ControlFlow::Continue(())
        })
    }

    fn add_rules(&mut self, folder: &Descriptor, prefix_length: usize, has: impl Fn(&str) -> bool) {
        let files: Vec<_> = IGNORE_FILES.iter().filter(|(entry, _)| has(entry)).collect();
        if files.is_empty() || !self.honours_ignores {
            return;
        }
        let mut builder = GitignoreBuilder::new(".");
        for (_, path) in &files {
            let file = disk::open(folder, path, DescriptorFlags::READ);
            let bytes = file.and_then(|file| disk::read(&file, 0, MAX_IGNORE_FILE_BYTES));
            for line in encoding_rs::UTF_8.decode(&bytes.unwrap_or_default()).0.lines() {
                // Like git, skip a line that is not a pattern.
                let _ = builder.add_line(None, line);
            }
        }
        let matcher = builder.build().unwrap_or_else(|_| Gitignore::empty());
        self.rules.push(Rules { matcher, prefix_length, is_repository: files[0].0 == ".git" });
    }

    fn is_ignored(&self, is_folder: bool) -> bool {
        for rules in self.rules.iter().rev() {
            let verdict = rules.matcher.matched(&self.path[rules.prefix_length..], is_folder);
            if !verdict.is_none() || rules.is_repository {
                return verdict.is_ignore();
            }
        }
        false
    }

    /// Ends a search's reply with how to get the rest or, if it found nothing, where it looked.
    pub fn outcome(&self, listing: Listing) -> Page {
        let Listing { mut page, seen, offset, is_resumed, next, .. } = listing;
        if let Some(next) = next {
            page.note(format!(
                "For more matches, pass {}, or narrow the search.",
                next.to_argument()
            ));
        } else if seen == 0 && is_resumed {
            page.note("No more matches.");
        } else if seen == 0 {
            let start = &self.path[..(self.start_length - 1).max(1)];
            let hint = " To search ignored files too, pass no_ignore=true.";
            page.note(format!(
                "No matches in {start}.{}",
                if self.ignored > 0 { hint } else { "" }
            ));
        } else if seen <= offset {
            page.note(format!("`offset` is past the last match, which is number {seen}."));
        }
        self.note_left_out(&mut page);
        page
    }

    pub fn note_left_out(&self, page: &mut Page) {
        match self.hidden {
            0 => {}
            1 => page.note("1 hidden entry was left out, as it may hold secrets."),
            count => page
                .note(format!("{count} hidden entries were left out, as they may hold secrets.")),
        }
        if self.unreadable.count > 0 {
            let folders = page::count(self.unreadable.count, "folder");
            page.note(format!("Couldn't read {folders}: {}.", self.unreadable.examples()));
        }
    }
}

/// A search with no `path` would otherwise pass for one of every granted folder.
pub fn note_other_folders(page: &mut Page, disk: &Disk, start: &str) {
    let first = tidy(&disk.folders[0]);
    let others = disk.folders.iter().filter(|folder| !tidy(folder).starts_with(&first));
    let others: Vec<_> = others.map(String::as_str).collect();
    if start == "." && !others.is_empty() {
        let (first, others) = (&disk.folders[0], others.join(", "));
        page.note(format!("Only {first} was searched. Pass `path` to search: {others}"));
    }
}

/// An absolute path without `.` and `..`, ending in a slash.
fn tidy(path: &str) -> String {
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names.iter().fold("/".to_owned(), |path, name| path + name + "/")
}

/// How many entries were passed over for one reason, and the first few.
#[derive(Default)]
pub struct Skipped {
    pub count: usize,
    first: Vec<String>,
}

impl Skipped {
    pub fn add(&mut self, path: &str) {
        self.count += 1;
        if self.first.len() < 3 {
            self.first.push(page::clip(&page::one_line(path), path.len()).into_owned());
        }
    }

    pub fn examples(&self) -> String {
        self.first.join(", ") + if self.count > self.first.len() { ", …" } else { "" }
    }
}
