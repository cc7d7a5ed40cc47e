//! Tells which searched folders have gained or lost an entry.
//!
//! It reads inotify directly. The `notify` crate reports on a thread of its own, some time later,
//! while a call must know of every link that was made before it began.

pub use self::system::Watcher;

#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "other systems poll"))]
pub enum Event {
    Entry {
        folder: String,
        name: String,
        is_folder: bool,
    },
    /// Nothing more is known about this folder and those beneath it.
    Lost(String),
}

#[cfg(target_os = "linux")]
mod system {
    use std::collections::HashMap;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, Reader, WatchFlags};

    use super::Event;
    use crate::capabilities::files::grant::links::Named;
    use crate::capabilities::files::os;

    pub struct Watcher {
        inotify: OwnedFd,
        /// The guest paths of each watch. Through links, one folder can have several.
        paths: HashMap<i32, Vec<String>>,
        max_watches: usize,
    }

    impl Watcher {
        pub fn new() -> Option<Self> {
            let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?;
            // The limit is shared with the user's editors, which fail when it runs out.
            let max_watches = limit.trim().parse::<usize>().ok()? / 32;
            let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            Some(Self { inotify, paths: HashMap::new(), max_watches })
        }

        /// False if the folder can't be watched.
        pub(in crate::capabilities::files::grant::links) fn add(&mut self, folder: &Named) -> bool {
            let is_local =
                || rustix::fs::statfs(&folder.on_host).is_ok_and(|it| !os::is_remote(&it));
            if self.paths.len() >= self.max_watches || !is_local() {
                return false;
            }
            let events =
                WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::MOVE_SELF;
            let Ok(watch) = inotify::add_watch(&self.inotify, &folder.on_host, events) else {
                return false;
            };
            let paths = self.paths.entry(watch).or_default();
            if !paths.contains(&folder.path) {
                paths.push(folder.path.clone());
            }
            true
        }

        pub fn take_events(&mut self) -> Vec<Event> {
            let (mut buffer, mut events) = ([MaybeUninit::uninit(); 4096], Vec::new());
            let mut reader = Reader::new(&self.inotify, &mut buffer);
            while let Ok(event) = reader.next() {
                let (flags, name) = (event.events(), event.file_name());
                if flags.contains(ReadFlags::QUEUE_OVERFLOW) {
                    events.push(Event::Lost("/".to_owned()));
                }
                for folder in self.paths.get(&event.wd()).into_iter().flatten().cloned() {
                    events.push(match name.map(|name| name.to_string_lossy().into_owned()) {
                        Some(name) => Event::Entry {
                            folder,
                            name,
                            is_folder: flags.contains(ReadFlags::ISDIR),
                        },
                        None => Event::Lost(folder),
                    });
                }
                if flags.contains(ReadFlags::IGNORED) {
                    self.paths.remove(&event.wd());
                }
            }
            events
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::Event;
    use crate::capabilities::files::grant::links::Named;

    pub enum Watcher {}

    impl Watcher {
        pub fn new() -> Option<Self> {
            None
        }

        pub(in crate::capabilities::files::grant::links) fn add(&mut self, _: &Named) -> bool {
            match *self {}
        }

        pub fn take_events(&mut self) -> Vec<Event> {
            match *self {}
        }
    }
}
