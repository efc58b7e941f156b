//! Asks a CoreScope server, a Beacon server or the official node map.

mod beacon;
mod corescope;

use std::sync::Arc;
use std::time::Duration;

use jiff::SignedDuration;
use reqwest::Url;

use super::replies::ReplyError;
use super::{Filter, replies};
use crate::error::{Error, Result};
use crate::http::{Client, FetchError, Keep};
use crate::observed::Survey;
use crate::progress::Progress;

const NODE_MAP: &str = "https://map.meshcore.io/api/v1/nodes";
/// The whole world comes in one reply, so it is asked for seldom.
const NODE_MAP_LIFETIME: Duration = Duration::from_secs(3600);
/// The newest packets, up to this many, give the links and the load.
const MAX_PACKETS: usize = 10_000;
/// Where each packet's observations cost a request, only this many are fetched.
const MAX_DETAILED_PACKETS: usize = 100;
/// No list is followed further, whatever the server claims.
const MAX_PAGES: usize = 5000;
/// Observers count as active for a packet if they report anything within this of it.
const NEARBY_TIME: SignedDuration = SignedDuration::from_mins(5);

/// A connection to a CoreScope server, a Beacon server or the node map.
pub struct MeshServer {
    client: Arc<Client>,
    /// Up to where `/api` begins. Its query, such as Beacon's `iatas`, goes with every list.
    base: Url,
    progress: Progress,
}

enum Kind {
    CoreScope,
    Beacon,
    NodeMap(Survey),
}

/// Whether an id can stand in a path as it is.
fn is_url_safe(id: &str) -> bool {
    id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

impl MeshServer {
    /// Whether `text` is meant as an address rather than a file.
    pub(crate) fn is_address(text: &str) -> bool {
        text == "node-map" || text.starts_with("http://") || text.starts_with("https://")
    }

    /// `address` is that of any page of the server, or `node-map`.
    pub fn new(address: &str, client: Arc<Client>, progress: &Progress) -> Result<Self> {
        let address = match address.trim() {
            "node-map" => NODE_MAP.to_owned(),
            bare if !bare.contains("://") => format!("https://{bare}"),
            whole => whole.to_owned(),
        };
        let parsed = Url::parse(&address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut base = parsed
            .ok_or_else(|| Error::BadInput("that is not a web address; write it like https://example.org".into()))?;
        let path = format!("{}/", base.path());
        base.set_path(path.split("/api/").next().unwrap_or_default().trim_end_matches('/'));
        base.set_fragment(None);
        Ok(Self { client, base, progress: progress.clone() })
    }

    /// The nodes, with the links and packets that concern those that pass `filter`.
    pub fn survey(&self, filter: &Filter) -> Result<Survey> {
        match self.kind()? {
            Kind::CoreScope => corescope::survey(self),
            Kind::Beacon => beacon::survey(self, filter),
            Kind::NodeMap(survey) => Ok(survey),
        }
    }

    /// The nodes, one packet with all its observations, and the traffic round it.
    pub(crate) fn around_packet(&self, hash: &str) -> Result<Survey> {
        let hash = hash.trim().to_lowercase();
        if hash.len() != 16 || hex::decode(&hash).is_err() {
            return Err(Error::BadInput("a packet's hash is 16 hex digits".into()));
        }
        match self.kind()? {
            Kind::CoreScope => corescope::around_packet(self, &hash),
            Kind::Beacon => beacon::around_packet(self, &hash),
            Kind::NodeMap(_) => Err(Error::BadInput("the node map holds no packets".into())),
        }
    }

    fn kind(&self) -> Result<Kind> {
        self.progress.begin("Contacting the server", 0);
        let is_node_map = Url::parse(NODE_MAP).is_ok_and(|map| map.host() == self.base.host());
        let has_nodes = |text: String| replies::tree(&text).is_ok_and(|reply| reply.get("nodes").is_some());
        if !is_node_map && self.text("/api/nodes", &[("limit", "1".into())])?.is_some_and(has_nodes) {
            return Ok(Kind::CoreScope);
        }
        // Beacon and the node map share this path.
        let client = Arc::clone(&self.client);
        let url = self.url("/api/v1/nodes", &[]);
        let decode = |bytes: &[u8]| match std::str::from_utf8(bytes).map(str::trim_start) {
            Ok(text) if text.starts_with('[') => {
                replies::read(text)?.map(Kind::NodeMap).ok_or(ReplyError::UnknownService)
            }
            Ok(text) if text.starts_with('{') && text.contains("\"items\"") => Ok(Kind::Beacon),
            _ => Err(ReplyError::UnknownService),
        };
        match self.progress.wait_for(move || client.get(&url, Keep::For(NODE_MAP_LIFETIME), decode))? {
            Err(FetchError::Status(400 | 404)) => Err(self.failure(ReplyError::UnknownService)),
            Err(FetchError::BadReply(cause)) if cause == ReplyError::UnknownService.to_string() => {
                Err(self.failure(ReplyError::UnknownService))
            }
            other => other.map_err(|cause| self.failure(cause)),
        }
    }

    fn url(&self, path: &str, query: &[(&str, String)]) -> String {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path().trim_end_matches('/')));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url.into()
    }

    /// Names the host alone, since the rest of an address may hold a password or a key.
    fn failure(&self, cause: impl std::fmt::Display) -> Error {
        Error::Failed(format!("{}: {cause}", self.base.host_str().unwrap_or_default()))
    }

    /// `None` if the server lacks this path, which CoreScope tells by sending its web page.
    fn text(&self, path: &str, query: &[(&str, String)]) -> Result<Option<String>> {
        let client = Arc::clone(&self.client);
        let url = self.url(path, query);
        match self.progress.wait_for(move || client.get_fresh(&url))? {
            Err(FetchError::Status(400 | 404)) => Ok(None),
            Err(cause) => Err(self.failure(cause)),
            Ok(bytes) => Ok(String::from_utf8(bytes).ok().filter(|text| text.trim_start().starts_with(['{', '[']))),
        }
    }

    fn read(&self, path: &str, text: &str) -> Result<Survey> {
        replies::read(text)
            .map(Option::unwrap_or_default)
            .map_err(|cause| self.failure(format_args!("{path}: {cause}")))
    }

    /// A part of a list must not pass for the whole.
    fn endless(&self, path: &str) -> Error {
        self.failure(format_args!("{path} never comes to an end"))
    }

    /// Empty if the server lacks this path.
    fn optional(&self, path: &str, query: &[(&str, String)]) -> Result<Survey> {
        self.text(path, query)?.map_or_else(|| Ok(Survey::default()), |text| self.read(path, &text))
    }

    fn packet(&self, path: &str) -> Result<(Survey, jiff::Timestamp)> {
        let survey = self.optional(path, &[])?;
        let heard = survey.packets.first().map(|packet| packet.first_heard);
        Ok((survey, heard.ok_or_else(|| Error::BadInput("the server has no packet with that hash".into()))?))
    }
}
