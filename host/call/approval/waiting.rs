//! The calls that wait for `toolcrib approve`, in a folder that all of a user's servers share.
//!
//! Each is a file, named by the call's key: a line of JSON, and then the prompt. Every change is made
//! under one lock, so an answer is taken once.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{ANSWER_TIME, is_within};
use crate::{drafts, platform};

const FORMAT: u32 = 1;
const FOLDER: &str = "approvals";
const EXTENSION: &str = "call";
const WAITING_TIME: Duration = Duration::from_secs(60 * 60);
const MAX_CALLS: usize = 100;
const MAX_PROMPT_BYTES: usize = 1 << 20;
const MAX_HEADER_BYTES: usize = 1 << 10;
/// The lock is held for moments, so a longer wait means that its holder is suspended.
const LOCK_TIME: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct WaitingCalls {
    pub folder: PathBuf,
}

pub struct WaitingCall {
    calls: WaitingCalls,
    path: PathBuf,
    pub asked: SystemTime,
    pub prompt: String,
}

pub struct Answer {
    pub allowed: bool,
    pub time: SystemTime,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Header {
    format: u32,
    /// When the call was last made, or when it was answered.
    time: SystemTime,
    allowed: Option<bool>,
}

impl WaitingCalls {
    pub fn open() -> Result<Self> {
        Self::within(platform::state_folder().context("this user has no home folder")?)
    }

    /// Every folder in which this person's calls may be waiting.
    pub fn open_all() -> Result<Vec<Self>> {
        let others = platform::state_folders().into_iter().skip(1).filter(|state| state.is_dir());
        std::iter::once(Self::open()).chain(others.map(Self::within)).collect()
    }

    fn within(state_folder: PathBuf) -> Result<Self> {
        let folder = state_folder.join(FOLDER);
        platform::make_private_folder(&folder)
            .with_context(|| format!("can't use the folder {}", folder.display()))?;
        Ok(Self { folder })
    }

    /// Unless the answer settles the call, it waits from now on. An expired yes settles nothing.
    pub(super) fn take_answer_or_wait(&self, key: &str, prompt: &str) -> Result<Option<Answer>> {
        ensure!(
            prompt.len() <= MAX_PROMPT_BYTES,
            "its arguments are over the 1 MiB that a person is shown. Do it in smaller calls"
        );
        let _lock = self.lock()?;
        let path = self.folder.join(key).with_extension(EXTENSION);
        let mut others = self.sweep()?;
        let own = others.iter().position(|(other, _)| *other == path);
        let own = own.map(|position| others.remove(position).1);
        if let Some(Header { allowed: Some(allowed), time, .. }) = own.filter(Header::settles_call)
        {
            fs::remove_file(&path)?;
            return Ok(Some(Answer { allowed, time }));
        }
        // The oldest that has no answer makes room. Making its call again brings it back.
        others.sort_by_key(|(_, header)| (header.settles_call(), header.time));
        for (other, _) in &others[..others.len().saturating_sub(MAX_CALLS - 1)] {
            fs::remove_file(other)?;
        }
        self.save(&path, None, prompt)?;
        let expired = own.filter(|own| own.allowed == Some(true));
        Ok(expired.map(|own| Answer { allowed: true, time: own.time }))
    }

    /// The person has answered this call in a form, and that answer is the one that counts.
    pub(super) fn forget(key: &str) {
        let Some(state) = platform::state_folder() else { return };
        let _ = fs::remove_file(state.join(FOLDER).join(key).with_extension(EXTENSION));
    }

    pub fn unanswered(&self) -> Result<Vec<WaitingCall>> {
        let _lock = self.lock()?;
        let calls = self.sweep()?.into_iter().filter(|(_, header)| header.allowed.is_none());
        let read = |(path, header): (PathBuf, Header)| {
            let text = fs::read_to_string(&path)?;
            let prompt = text.split_once('\n').map_or("", |(_, prompt)| prompt).to_owned();
            Ok(WaitingCall { calls: self.clone(), path, asked: header.time, prompt })
        };
        calls.map(read).collect()
    }

    /// Removes the calls that are too old, and gives the rest. Another format is never trusted.
    fn sweep(&self) -> io::Result<Vec<(PathBuf, Header)>> {
        let mut calls = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            if path.extension().is_none_or(|extension| extension != EXTENSION) {
                continue;
            }
            let mut line = Vec::new();
            BufReader::new(File::open(&path)?.take(MAX_HEADER_BYTES as u64))
                .read_until(b'\n', &mut line)?;
            match serde_json::from_slice::<Header>(&line) {
                Ok(header) if header.format == FORMAT && is_within(header.time, WAITING_TIME) => {
                    calls.push((path, header));
                }
                _ => fs::remove_file(path)?,
            }
        }
        Ok(calls)
    }

    fn save(&self, path: &Path, allowed: Option<bool>, prompt: &str) -> Result<()> {
        let header = Header { format: FORMAT, time: SystemTime::now(), allowed };
        Ok(drafts::write(path, &[&serde_json::to_vec(&header)?, b"\n", prompt.as_bytes()])?)
    }

    /// Holds until the file is dropped.
    fn lock(&self) -> Result<File> {
        let path = self.folder.join("lock");
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let cannot_lock = || format!("can't lock {}", path.display());
        let file = options.create(true).write(true).open(&path).with_context(cannot_lock)?;
        platform::lock_within(&file, LOCK_TIME).with_context(cannot_lock)?;
        Ok(file)
    }
}

impl WaitingCall {
    /// False if the call is no longer waiting: it was answered elsewhere, or dropped.
    pub fn answer(&self, allowed: bool) -> Result<bool> {
        let _lock = self.calls.lock()?;
        let is_this = |(path, header): &(_, Header)| *path == self.path && header.allowed.is_none();
        let is_waiting = self.calls.sweep()?.iter().any(is_this);
        if is_waiting {
            self.calls.save(&self.path, Some(allowed), "")?;
        }
        Ok(is_waiting)
    }
}

impl Header {
    fn settles_call(&self) -> bool {
        self.allowed.is_some() && is_within(self.time, ANSWER_TIME)
    }
}
