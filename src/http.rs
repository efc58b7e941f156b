//! The one HTTP client: time-outs, retries, a size limit and a disk cache with a cap.
//!
//! A reply is cached only after the caller has decoded it, so an error page or a download that
//! was cut short is never kept.

use std::fs;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

use reqwest::StatusCode;
use reqwest::header::{CACHE_CONTROL, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED, RETRY_AFTER};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::files::{MIB, read_limited};

const USER_AGENT: &str = concat!("Ridgehop/", env!("CARGO_PKG_VERSION"), " (LoRa mesh planner)");
/// However steadily it trickles, a reply may take no longer.
const LONGEST_REPLY: Duration = Duration::from_secs(300);
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];
/// OpenStreetMap's tile policy asks for at least this long where the headers give no lifetime.
const DEFAULT_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FetchError {
    #[error("the program is offline")]
    Offline,
    #[error("the server could not be reached")]
    Unreachable,
    #[error("the server did not answer in time")]
    TimedOut,
    /// With how long it asks to be left alone.
    #[error("the server is busy, and asks for a pause of {} s", .0.as_secs())]
    Busy(Duration),
    #[error("the server answered {0}")]
    Status(u16),
    #[error("the reply was unusable ({0})")]
    BadReply(String),
}

/// How long a cached reply is used without asking the server again.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    AsHeadersSay,
    For(Duration),
    Forever,
}

/// Where replies are kept, and how many bytes of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Cache {
    pub folder: PathBuf,
    pub cap: u64,
}

/// How much a client puts up with.
#[derive(Clone, Copy)]
pub struct Patience {
    pub reply_bytes: u64,
    /// For the first byte, and for each later part.
    pub silence: Duration,
    /// The longest `Retry-After` that is waited out.
    pub longest_pause: Duration,
}

impl Patience {
    pub const TILES: Self =
        Self { reply_bytes: 8 * MIB, silence: Duration::from_secs(20), longest_pause: Duration::from_secs(1) };
    pub const SERVICES: Self =
        Self { reply_bytes: 128 * MIB, silence: Duration::from_secs(30), longest_pause: Duration::from_secs(60) };
}

pub struct Client {
    patience: Patience,
    cache: Option<Cache>,
    offline: bool,
    /// Built on first use: it needs the system's certificates, which an offline run does not.
    connection: OnceLock<Option<reqwest::blocking::Client>>,
    written_since_trim: AtomicU64,
}

/// The first line of a cache file; the body follows.
#[derive(Clone, Serialize, Deserialize)]
struct Validity {
    expires: SystemTime,
    etag: Option<String>,
    last_modified: Option<String>,
}

impl Validity {
    fn kept(self, keep: Keep) -> Self {
        if let Keep::For(lifetime) = keep { Self { expires: SystemTime::now() + lifetime, ..self } } else { self }
    }
}

/// A reader that gives up at a set time.
struct Until<R>(R, Instant);

impl<R: Read> Read for Until<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if Instant::now() < self.1 { self.0.read(buffer) } else { Err(std::io::ErrorKind::TimedOut.into()) }
    }
}

impl Client {
    /// An offline client answers from the cache alone, however old.
    pub fn new(cache: Option<Cache>, offline: bool) -> Self {
        // The first write trims, in case earlier runs each wrote too little to.
        let written_since_trim = AtomicU64::new(cache.as_ref().map_or(0, |cache| cache.cap));
        Self { patience: Patience::TILES, cache, offline, connection: OnceLock::new(), written_since_trim }
    }

    pub fn with_patience(self, patience: Patience) -> Self {
        Self { patience, ..self }
    }

    /// A reply that is never cached.
    pub fn get_fresh(&self, url: &str) -> Result<Vec<u8>, FetchError> {
        Ok(self.download(url, None)?.1.unwrap_or_default())
    }

    pub fn is_offline(&self) -> bool {
        self.offline
    }

    /// Zero without a cache.
    pub fn cache_cap(&self) -> u64 {
        self.cache.as_ref().map_or(0, |cache| cache.cap)
    }

    pub fn is_cached(&self, url: &str) -> bool {
        self.cache_file(url).is_some_and(|file| file.exists())
    }

    pub fn get<T>(&self, url: &str, keep: Keep, decode: impl Fn(&[u8]) -> Result<T, String>) -> Result<T, FetchError> {
        let cached = self.read_cache(url).and_then(|(validity, body)| Some((decode(&body).ok()?, validity, body)));
        let Some((value, validity, body)) = cached else {
            let (validity, body) = self.download(url, None)?;
            let validity = validity.kept(keep);
            return self.accept(url, &validity, &body.unwrap_or_default(), decode);
        };
        if keep == Keep::Forever || validity.expires > SystemTime::now() {
            return Ok(value);
        }
        let renewed = self.download(url, Some(&validity));
        let renewed =
            renewed.and_then(|(validity, new)| self.accept(url, &validity.kept(keep), &new.unwrap_or(body), decode));
        Ok(renewed.unwrap_or(value))
    }

    fn accept<T>(
        &self,
        url: &str,
        validity: &Validity,
        body: &[u8],
        decode: impl Fn(&[u8]) -> Result<T, String>,
    ) -> Result<T, FetchError> {
        let value = decode(body).map_err(FetchError::BadReply)?;
        // A cache that cannot be written costs only a later download.
        let _ = self.write_cache(url, validity, body);
        Ok(value)
    }

    /// The body is `None` when the server says that the `known` copy is still good.
    fn download(&self, url: &str, known: Option<&Validity>) -> Result<(Validity, Option<Vec<u8>>), FetchError> {
        if self.offline {
            return Err(FetchError::Offline);
        }
        for pause in RETRY_PAUSES {
            match self.request(url, known) {
                Err(FetchError::Status(429 | 500..) | FetchError::BadReply(_)) => std::thread::sleep(pause),
                Err(FetchError::Busy(asked)) if asked <= self.patience.longest_pause => {
                    std::thread::sleep(asked.max(pause))
                }
                settled => return settled,
            }
        }
        self.request(url, known)
    }

    fn request(&self, url: &str, known: Option<&Validity>) -> Result<(Validity, Option<Vec<u8>>), FetchError> {
        let connection = self.connection.get_or_init(|| {
            let builder = reqwest::blocking::Client::builder().user_agent(USER_AGENT);
            builder.connect_timeout(Duration::from_secs(5)).timeout(self.patience.silence).build().ok()
        });
        let mut request = connection.as_ref().ok_or(FetchError::Unreachable)?.get(url);
        if let Some(etag) = known.and_then(|known| known.etag.as_ref()) {
            request = request.header(IF_NONE_MATCH, etag);
        } else if let Some(date) = known.and_then(|known| known.last_modified.as_ref()) {
            request = request.header(IF_MODIFIED_SINCE, date);
        }
        let reply = request.send().map_err(|cause| {
            if cause.is_timeout() && !cause.is_connect() { FetchError::TimedOut } else { FetchError::Unreachable }
        })?;
        let header = |name| Some(reply.headers().get(name)?.to_str().ok()?.to_owned());
        let lifetime = header(CACHE_CONTROL).and_then(|directives| {
            directives.split(',').find_map(|directive| directive.trim().strip_prefix("max-age=")?.parse::<u32>().ok())
        });
        let expires =
            SystemTime::now() + lifetime.map_or(DEFAULT_LIFETIME, |seconds| Duration::from_secs(seconds.into()));
        match (reply.status(), known) {
            (StatusCode::NOT_MODIFIED, Some(known)) => Ok((Validity { expires, ..known.clone() }, None)),
            (StatusCode::OK, _) => {
                let validity = Validity { expires, etag: header(ETAG), last_modified: header(LAST_MODIFIED) };
                let body = read_limited(Until(reply, Instant::now() + LONGEST_REPLY), self.patience.reply_bytes)
                    .map_err(|cause| FetchError::BadReply(cause.to_string()))?;
                Ok((validity, Some(body)))
            }
            (status, _) => Err(match header(RETRY_AFTER).and_then(|seconds| seconds.trim().parse().ok()) {
                Some(seconds) if matches!(status.as_u16(), 429 | 503) => FetchError::Busy(Duration::from_secs(seconds)),
                _ => FetchError::Status(status.as_u16()),
            }),
        }
    }

    fn cache_file(&self, url: &str) -> Option<PathBuf> {
        Some(self.cache.as_ref()?.folder.join(hex::encode(Sha256::digest(url))))
    }

    fn read_cache(&self, url: &str) -> Option<(Validity, Vec<u8>)> {
        let mut head = fs::read(self.cache_file(url)?).ok()?;
        let body = head.split_off(head.iter().position(|&byte| byte == b'\n')? + 1);
        Some((serde_json::from_slice(&head).ok()?, body))
    }

    fn write_cache(&self, url: &str, validity: &Validity, body: &[u8]) -> std::io::Result<()> {
        let (Some(cache), Some(file)) = (&self.cache, self.cache_file(url)) else { return Ok(()) };
        fs::create_dir_all(&cache.folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&cache.folder)?;
        draft.write_all(&[&serde_json::to_vec(validity)?, &b"\n"[..], body].concat())?;
        draft.persist(file)?;
        let size = body.len() as u64;
        if self.written_since_trim.fetch_add(size, Relaxed) + size > cache.cap / 20 {
            self.written_since_trim.store(0, Relaxed);
            cache.trim()?;
        }
        Ok(())
    }
}

impl Cache {
    /// Deletes the oldest replies until the rest fit under the cap, with room for the next writes.
    fn trim(&self) -> std::io::Result<()> {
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
            if kept > self.cap - self.cap / 20 {
                fs::remove_file(file)?;
            }
        }
        Ok(())
    }
}
