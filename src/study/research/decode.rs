//! What does this frame hold?

use serde::Serialize;

use crate::choice::Choice;
use crate::meshcore::wire::{PayloadType, Route, WireFrame};
use crate::meshcore::{PublicKey, Role};

/// The answer of `decode`: the fields of one MeshCore frame.
#[derive(Serialize)]
pub struct DecodeReport {
    pub route_type: usize,
    pub route: Route,
    pub payload_type: usize,
    pub payload_kind: PayloadType,
    pub transport_codes: Option<[u16; 2]>,
    pub hash_size: u8,
    pub hop_count: usize,
    /// For a trace, the SNR bytes of its hops.
    pub path: Vec<String>,
    pub payload_bytes: usize,
    pub payload: String,
    pub frame_bytes: usize,
    pub hash: String,
    /// Of those that were tried, the one whose code it carries.
    pub region: Option<String>,
    pub sender: Option<PublicKey>,
    pub advert: Option<AdvertFields>,
}

/// What an advert says about its sender.
#[derive(Serialize)]
pub struct AdvertFields {
    pub name: Option<String>,
    pub role: Option<Role>,
    pub lat: Option<f64>,
    pub lon: Option<f64>,
    /// By the sender's clock.
    pub time: Option<jiff::Timestamp>,
}

pub fn decode(frame: &WireFrame, regions: &[String]) -> DecodeReport {
    DecodeReport {
        route_type: frame.route.index(),
        route: frame.route,
        payload_type: frame.payload_type.index(),
        payload_kind: frame.payload_type,
        transport_codes: frame.route.has_codes().then_some(frame.codes),
        hash_size: frame.hash_size,
        hop_count: frame.hops().len(),
        path: frame.hops().map(hex::encode).collect(),
        payload_bytes: frame.payload.len(),
        payload: hex::encode(&frame.payload),
        frame_bytes: frame.byte_count(),
        hash: frame.hash(),
        region: frame.region(regions).cloned(),
        sender: frame.sender(),
        advert: frame.advert().map(|advert| AdvertFields {
            name: advert.name,
            role: advert.role,
            lat: advert.position.map(|position| position.lat),
            lon: advert.position.map(|position| position.lon),
            time: jiff::Timestamp::from_second(advert.epoch_seconds.into()).ok(),
        }),
    }
}

impl DecodeReport {
    pub fn rows(&self) -> Vec<(&'static str, String)> {
        let advert = self.advert.as_ref();
        let region = self.transport_codes.map(|[code, _]| match &self.region {
            Some(name) => format!("{name} (code {code:04x})"),
            None => format!("code {code:04x}, which is not that of any region tried"),
        });
        let path = if self.path.is_empty() { "empty".into() } else { self.path.join(" ") };
        let rows = [
            ("Kind", Some(self.payload_kind.label().into())),
            ("Route", Some(self.route.label().into())),
            ("Region", region),
            (if self.payload_kind == PayloadType::Trace { "SNR bytes" } else { "Path" }, Some(path)),
            ("Size", Some(format!("{} bytes, of which {} are payload", self.frame_bytes, self.payload_bytes))),
            ("Hash", Some(self.hash.clone())),
            ("Sender", self.sender.clone().map(String::from)),
            ("Name", advert.and_then(|advert| advert.name.clone())),
            ("Role", advert.and_then(|advert| Some(advert.role?.label().into()))),
            ("Position", advert.and_then(|advert| Some(format!("{}, {}", advert.lat?, advert.lon?)))),
            ("Sender's clock", advert.and_then(|advert| Some(advert.time?.to_string()))),
        ];
        rows.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}
