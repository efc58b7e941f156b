//! The one HTTP client: time-outs, retries, a size limit and a disk cache with a cap.
//!
//! A reply is cached only after the caller has decoded it, so an error page or a download that
//! was cut short is never kept.

mod cache;

use std::fmt::Display;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime};

use reqwest::header::{
    ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_RANGE, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED, LOCATION,
    RANGE, RETRY_AFTER,
};
use reqwest::redirect::{Attempt, Policy};
use reqwest::{StatusCode, Url};

pub use self::cache::Cache;
use self::cache::{Store, Validity};
use crate::files::{MIB, read_limited};

const USER_AGENT: &str = concat!("Ridgehop/", env!("CARGO_PKG_VERSION"), " (LoRa mesh planner)");
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_REDIRECTS: usize = 5;
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];
/// OpenStreetMap's tile policy asks for at least this long where the headers give no lifetime.
const DEFAULT_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

/// Why a download failed.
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
    #[error("the server redirects to {0}; give that address instead, if you trust it")]
    Redirected(String),
    #[error("the reply is larger than the limit of {} MiB", .0 / MIB)]
    TooLarge(u64),
    #[error("the server does not send parts of a file")]
    NoRanges,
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

/// The limits on the size of a reply and on the time that a client waits for it.
#[derive(Clone, Copy)]
pub struct HttpLimits {
    pub reply_bytes: u64,
    /// For the first byte, and for each later part.
    pub silence: Duration,
    /// However steadily it trickles, a reply may take no longer.
    pub reply_timeout: Duration,
    /// The longest `Retry-After` that is waited out.
    pub max_retry_after: Duration,
}

impl HttpLimits {
    pub const TILES: Self = Self {
        reply_bytes: 8 * MIB,
        silence: Duration::from_secs(20),
        reply_timeout: Duration::from_secs(60),
        max_retry_after: Duration::from_secs(1),
    };
    pub const SERVICES: Self = Self {
        reply_bytes: 128 * MIB,
        silence: Duration::from_secs(30),
        reply_timeout: Duration::from_secs(300),
        max_retry_after: Duration::from_secs(60),
    };
}

/// An HTTP client with limits and an optional disk cache.
pub struct Client {
    limits: HttpLimits,
    cache: Option<Store>,
    offline: bool,
    /// Built on first use: it needs the system's certificates, which an offline run does not.
    connection: OnceLock<Option<reqwest::blocking::Client>>,
}

/// What a request asks for.
#[derive(Clone, Copy)]
enum RequestKind<'a> {
    Whole,
    IfNewerThan(&'a Validity),
    Bytes(&'a Range<u64>),
}

/// A reader that gives up at a set time.
struct DeadlineReader<R> {
    reader: R,
    deadline: Instant,
}

impl<R: Read> Read for DeadlineReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if Instant::now() < self.deadline { self.reader.read(buffer) } else { Err(io::ErrorKind::TimedOut.into()) }
    }
}

impl Client {
    /// An offline client answers from the cache alone, however old.
    pub fn new(cache: Option<Cache>, offline: bool) -> Self {
        Self { limits: HttpLimits::TILES, cache: cache.map(Store::new), offline, connection: OnceLock::new() }
    }

    pub fn with_limits(self, limits: HttpLimits) -> Self {
        Self { limits, ..self }
    }

    /// A reply that is never cached.
    pub fn get_fresh(&self, url: &str) -> Result<Vec<u8>, FetchError> {
        Ok(self.download(url, RequestKind::Whole)?.1.unwrap_or_default())
    }

    pub(crate) fn is_offline(&self) -> bool {
        self.offline
    }

    /// Zero without a cache.
    pub(crate) fn cache_cap(&self) -> u64 {
        self.cache.as_ref().map_or(0, Store::cap)
    }

    pub fn is_cached(&self, url: &str) -> bool {
        self.cache.as_ref().is_some_and(|cache| cache.holds(url))
    }

    pub fn get<T, E: Display>(
        &self,
        url: &str,
        keep: Keep,
        decode: impl Fn(&[u8]) -> Result<T, E>,
    ) -> Result<T, FetchError> {
        let cached = self.cache.as_ref().and_then(|cache| cache.read(url, self.limits.reply_bytes, &decode));
        let Some((value, validity, body)) = cached else {
            let (validity, body) = self.download(url, RequestKind::Whole)?;
            let validity = validity.kept(keep);
            return self.accept(url, &validity, &body.unwrap_or_default(), decode);
        };
        if keep == Keep::Forever || validity.expires > SystemTime::now() {
            return Ok(value);
        }
        let renewed = self.download(url, RequestKind::IfNewerThan(&validity));
        let renewed =
            renewed.and_then(|(validity, new)| self.accept(url, &validity.kept(keep), &new.unwrap_or(body), decode));
        Ok(renewed.unwrap_or(value))
    }

    pub(crate) fn is_range_cached(&self, url: &str, bytes: &Range<u64>) -> bool {
        self.is_cached(&range_name(url, bytes))
    }

    /// A part of a file that never changes. It is shorter than `bytes` where the file ends first.
    pub(crate) fn get_range<T, E: Display>(
        &self,
        url: &str,
        bytes: Range<u64>,
        decode: impl Fn(&[u8]) -> Result<T, E>,
    ) -> Result<T, FetchError> {
        let name = range_name(url, &bytes);
        if let Some(cached) = self.cache.as_ref().and_then(|cache| cache.read(&name, self.limits.reply_bytes, &decode))
        {
            return Ok(cached.0);
        }
        let (validity, body) = self.download(url, RequestKind::Bytes(&bytes))?;
        self.accept(&name, &validity, &body.unwrap_or_default(), decode)
    }

    fn accept<T, E: Display>(
        &self,
        url: &str,
        validity: &Validity,
        body: &[u8],
        decode: impl Fn(&[u8]) -> Result<T, E>,
    ) -> Result<T, FetchError> {
        let value = decode(body).map_err(|cause| FetchError::BadReply(cause.to_string()))?;
        if let Some(cache) = &self.cache {
            // A cache that cannot be written costs only a later download.
            let _ = cache.write(url, validity, body);
        }
        Ok(value)
    }

    /// The body is `None` when the server says that the known copy is still good.
    fn download(&self, url: &str, wanted: RequestKind<'_>) -> Result<(Validity, Option<Vec<u8>>), FetchError> {
        if self.offline {
            return Err(FetchError::Offline);
        }
        for pause in RETRY_PAUSES {
            match self.request(url, wanted) {
                Err(FetchError::Status(429 | 500..) | FetchError::BadReply(_)) => std::thread::sleep(pause),
                Err(FetchError::Busy(asked)) if asked <= self.limits.max_retry_after => {
                    std::thread::sleep(asked.max(pause))
                }
                settled => return settled,
            }
        }
        self.request(url, wanted)
    }

    fn request(&self, url: &str, wanted: RequestKind<'_>) -> Result<(Validity, Option<Vec<u8>>), FetchError> {
        let connection = self.connection.get_or_init(|| {
            let builder =
                reqwest::blocking::Client::builder().user_agent(USER_AGENT).redirect(Policy::custom(redirect));
            builder.connect_timeout(CONNECT_TIMEOUT).timeout(self.limits.silence).build().ok()
        });
        let mut request = connection.as_ref().ok_or(FetchError::Unreachable)?.get(url);
        let known = if let RequestKind::IfNewerThan(known) = wanted { Some(known) } else { None };
        if let RequestKind::Bytes(bytes) = wanted {
            // A range of a compressed reply would count other bytes.
            request = request.header(RANGE, format!("bytes={}-{}", bytes.start, bytes.end - 1));
            request = request.header(ACCEPT_ENCODING, "identity");
        } else if let Some(etag) = known.and_then(|known| known.etag.as_ref()) {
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
        let is_as_wanted = match wanted {
            RequestKind::Bytes(bytes) => {
                let start = format!("bytes {}-", bytes.start);
                reply.status() == StatusCode::PARTIAL_CONTENT
                    && header(CONTENT_RANGE).is_some_and(|sent| sent.starts_with(&start))
            }
            _ => reply.status() == StatusCode::OK,
        };
        match (reply.status(), known) {
            (StatusCode::NOT_MODIFIED, Some(known)) => Ok((Validity { expires, ..known.clone() }, None)),
            _ if is_as_wanted => {
                let validity = Validity { expires, etag: header(ETAG), last_modified: header(LAST_MODIFIED) };
                let HttpLimits { reply_bytes, reply_timeout, .. } = self.limits;
                let reader = DeadlineReader { reader: reply, deadline: Instant::now() + reply_timeout };
                let body = read_limited(reader, reply_bytes).map_err(|cause| read_failure(&cause, reply_bytes))?;
                Ok((validity, Some(body)))
            }
            (status, _) if status.is_success() && matches!(wanted, RequestKind::Bytes(_)) => Err(FetchError::NoRanges),
            (status, _) if status.is_redirection() => {
                let target = header(LOCATION).and_then(|target| reply.url().join(&target).ok());
                let elsewhere = target.filter(|target| !is_same_server(reply.url(), target));
                Err(elsewhere.map_or(FetchError::Status(status.as_u16()), |target| {
                    FetchError::Redirected(target.origin().ascii_serialization())
                }))
            }
            (status, _) => Err(match header(RETRY_AFTER).and_then(|seconds| seconds.trim().parse().ok()) {
                Some(seconds) if matches!(status.as_u16(), 429 | 503) => FetchError::Busy(Duration::from_secs(seconds)),
                _ => FetchError::Status(status.as_u16()),
            }),
        }
    }
}

/// What a part of a file is cached under.
fn range_name(url: &str, bytes: &Range<u64>) -> String {
    format!("{url}#{}-{}", bytes.start, bytes.end)
}

/// Only the server that the user named is ever contacted.
fn redirect(attempt: Attempt<'_>) -> reqwest::redirect::Action {
    let stays = attempt.previous().last().is_some_and(|from| is_same_server(from, attempt.url()));
    if stays && attempt.previous().len() <= MAX_REDIRECTS { attempt.follow() } else { attempt.stop() }
}

/// A move up to HTTPS counts as staying.
fn is_same_server(from: &Url, to: &Url) -> bool {
    from.origin() == to.origin() || (from.host() == to.host() && to.scheme() == "https" && to.port().is_none())
}

/// A reply that was too slow or too large would be so again, and is not tried twice.
fn read_failure(cause: &io::Error, limit: u64) -> FetchError {
    let is_silent = cause.get_ref().and_then(|inner| inner.downcast_ref()).is_some_and(reqwest::Error::is_timeout);
    match cause.kind() {
        io::ErrorKind::FileTooLarge => FetchError::TooLarge(limit),
        kind if is_silent || kind == io::ErrorKind::TimedOut => FetchError::TimedOut,
        _ => FetchError::BadReply("it was cut short or damaged".into()),
    }
}
