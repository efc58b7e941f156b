//! Replies on disk, a file each, named by the digest of their address.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Keep;
use crate::files::{self, MIB, digest};

/// The folder in which replies are kept, and the most bytes that it may hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Cache {
    pub folder: PathBuf,
    pub cap: u64,
}

/// When a cached reply expires, and the headers with which to ask whether it has changed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Validity {
    pub expires: SystemTime,
    pub etag: Option<String>,
    pub last_modified: Option<String>,
}

/// The first line of a file; the body follows.
#[derive(Serialize, Deserialize)]
struct Head {
    validity: Validity,
    /// Damage can leave a body that still decodes, such as JSON with one digit changed.
    sha256: String,
}

/// A disk cache in use, which reads, writes and trims its files.
pub struct Store {
    cache: Cache,
    written_since_trim: AtomicU64,
}

impl Validity {
    /// With the lifetime that `keep` sets, if it sets one.
    pub fn kept(self, keep: Keep) -> Self {
        if let Keep::For(lifetime) = keep { Self { expires: SystemTime::now() + lifetime, ..self } } else { self }
    }
}

impl Store {
    pub fn new(cache: Cache) -> Self {
        // The first write trims, in case earlier runs each wrote too little to.
        Self { written_since_trim: AtomicU64::new(cache.cap), cache }
    }

    pub fn cap(&self) -> u64 {
        self.cache.cap
    }

    fn file(&self, url: &str) -> PathBuf {
        self.cache.folder.join(digest(url.as_bytes()))
    }

    pub fn holds(&self, url: &str) -> bool {
        self.file(url).is_file()
    }

    /// The reply as decoded, and as it came. A damaged file is removed, so that it no longer passes for cached.
    pub fn read<T, E>(
        &self,
        url: &str,
        limit: u64,
        decode: impl Fn(&[u8]) -> Result<T, E>,
    ) -> Option<(T, Validity, Vec<u8>)> {
        let file = self.file(url);
        let mut head = files::read(&file, limit + MIB).ok()?;
        let mut parse = || {
            let body = head.split_off(head.iter().position(|&byte| byte == b'\n')? + 1);
            let head = serde_json::from_slice(&head).ok().filter(|head: &Head| head.sha256 == digest(&body))?;
            Some((decode(&body).ok()?, head.validity, body))
        };
        let cached = parse();
        if cached.is_none() {
            // If it cannot be removed, it fails the same check next time.
            let _ = fs::remove_file(file);
        }
        cached
    }

    pub fn write(&self, url: &str, validity: &Validity, body: &[u8]) -> io::Result<()> {
        let head = serde_json::to_vec(&Head { validity: validity.clone(), sha256: digest(body) })?;
        fs::create_dir_all(&self.cache.folder)?;
        let draft = files::draft(&self.cache.folder, &[&head, &b"\n"[..], body].concat())?;
        files::replace_with(draft, &self.file(url))?;
        let size = body.len() as u64;
        if self.written_since_trim.fetch_add(size, Relaxed) + size > self.cache.trim_margin() {
            self.written_since_trim.store(0, Relaxed);
            files::remove_abandoned_drafts(&self.cache.folder);
            self.cache.trim()?;
        }
        Ok(())
    }
}

impl Cache {
    /// How many bytes may be written between one trim and the next.
    fn trim_margin(&self) -> u64 {
        self.cap / 20
    }

    /// Deletes the oldest replies until the rest fit under the cap, with room for the next writes.
    fn trim(&self) -> io::Result<()> {
        let mut replies: Vec<_> = (fs::read_dir(&self.folder)?.flatten())
            .filter(|entry| hex::decode(entry.file_name().as_encoded_bytes()).is_ok_and(|hash| hash.len() == 32))
            .filter_map(|entry| {
                let about = entry.metadata().ok()?;
                Some((about.modified().ok()?, about.len(), entry.path()))
            })
            .collect();
        replies.sort();
        let mut kept = 0;
        for (_, size, file) in replies.into_iter().rev() {
            kept += size;
            if kept > self.cap - self.trim_margin() {
                fs::remove_file(file)?;
            }
        }
        Ok(())
    }
}
