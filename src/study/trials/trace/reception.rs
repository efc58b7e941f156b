//! One reception in full: its signal, its cause in words, and its bytes.

use super::{Frame, Trial};
use crate::choice::Choice;
use crate::keyed::Purpose;
use crate::meshcore::region::transport_code;
use crate::meshcore::wire::{PayloadType, Route, WireFrame};
use crate::network::{Budget, NodeIndex};
use crate::plan::Protocol;
use crate::sim::{PacketKind, TracedReception};
use crate::units::{Db, Dbm, Metres};

/// The first byte of a multipart packet that holds an ACK, with one more to come.
const MULTIPART_ACK: u8 = 0x13;
/// An advert's flags follow its key, its time and its signature.
const ADVERT_FLAGS_OFFSET: usize = 100;
/// A repeater with a name and no position.
const ADVERT_FLAGS: u8 = 0x82;
const MAX_INTERFERERS_LISTED: usize = 5;

/// The signal levels of one reception: what a receiver could have measured, and what only the model knows.
pub struct Measurement {
    pub distance: Option<Metres>,
    /// `None` on an observed link and to a handheld assumed beside a repeater, whose strength is given rather than worked out.
    pub budget: Option<Budget>,
    pub fading: Option<Db>,
    pub received: Dbm,
    /// All that overlapped it, whenever it did.
    pub interference: Option<Dbm>,
    pub snr: Db,
    pub sinr: Db,
}

impl Trial {
    fn snr_of(&self, traced: &TracedReception) -> Db {
        Db::from_ratio(traced.reception.power.into()) + self.station_of(traced.reception.listener).modem.snr_floor()
    }

    /// The other frames at the listener while this one was, each with its SNR there.
    pub(crate) fn overlapping<'a>(&'a self, traced: &'a TracedReception) -> impl Iterator<Item = (&'a Frame, Db)> {
        let air = self.log.frame_of(traced).air;
        let listener = traced.reception.listener;
        let others = self
            .log
            .frames_during(air.start, air.end)
            .filter(move |other| other.air.serial != air.serial && other.air.start < air.end);
        others.filter_map(move |other| {
            let faded = self.log.receptions_of(other).iter().find(|traced| traced.reception.listener == listener);
            let mean = || Some(self.mean_signal(&other.air, listener)?.snr);
            Some((other, faded.map(|traced| self.snr_of(traced)).or_else(mean)?))
        })
    }

    pub fn measure(&self, traced: &TracedReception) -> Measurement {
        let listener = traced.reception.listener;
        let mean_signal = self.mean_signal(&self.log.frame_of(traced).air, listener);
        let snr = self.snr_of(traced);
        let noise = self.station_of(listener).noise;
        let interference: f64 = self.overlapping(traced).map(|(_, snr)| snr.ratio()).sum();
        Measurement {
            distance: mean_signal.and_then(|mean_signal| mean_signal.distance),
            budget: mean_signal.and_then(|mean_signal| mean_signal.budget),
            fading: mean_signal.map(|mean_signal| mean_signal.snr - snr),
            received: noise + snr,
            interference: (interference > 0.0).then(|| noise + Db::from_ratio(interference)),
            snr,
            sinr: snr - Db::from_ratio(1.0 + interference),
        }
    }

    /// The frame as bytes. Its header, path, codes and length are right; its payload is made up. `None` if it is no MeshCore frame.
    pub(crate) fn wire_frame(&self, frame: &Frame) -> Option<WireFrame> {
        let dispatch = frame.dispatch.as_ref().filter(|_| self.network.plan.trial.protocol == Protocol::MeshCore)?;
        let origin = *self.log.way_of(frame).first()?;
        let key = dispatch.packet.to(Purpose::Payload);
        let [from, to] = [origin, dispatch.addressee.unwrap_or(origin)].map(|node| self.scenario.prefix(node));
        let (payload_type, head) = match frame.content.kind {
            PacketKind::Channel => (PayloadType::ChannelText, Vec::new()),
            PacketKind::Text => (PayloadType::Text, vec![to[0], from[0]]),
            PacketKind::Path => (PayloadType::Path, vec![to[0], from[0]]),
            PacketKind::Request => (PayloadType::Request, Vec::new()),
            PacketKind::Ack => (PayloadType::Ack, Vec::new()),
            PacketKind::MultiAck => (PayloadType::Multipart, vec![MULTIPART_ACK]),
            PacketKind::Advert => (PayloadType::Advert, from.to_vec()),
            _ => return None,
        };
        let filler = (0..).map(|place| key.with(place).bits() as u8);
        let mut payload: Vec<u8> = head.into_iter().chain(filler).take(dispatch.payload_bytes.into()).collect();
        if let Some([flags, name @ ..]) =
            payload.get_mut(ADVERT_FLAGS_OFFSET..).filter(|_| payload_type == PayloadType::Advert)
        {
            *flags = ADVERT_FLAGS;
            for (byte, letter) in
                name.iter_mut().zip(self.name_of(origin).bytes().filter(u8::is_ascii).chain(std::iter::repeat(b' ')))
            {
                *byte = letter;
            }
        }
        let code = self
            .scenario
            .region_name(dispatch.region)
            .map(|name| transport_code(name, payload_type.index() as u8, &payload));
        let route =
            if frame.content.is_routed { Route::Direct } else { code.map_or(Route::Flood, |_| Route::ScopedFlood) };
        let path = dispatch
            .path
            .iter()
            .flat_map(|&relay| self.scenario.prefix(relay).into_iter().take(dispatch.hash_size.into()))
            .collect();
        Some(WireFrame {
            route,
            payload_type,
            codes: [code.unwrap_or(0), 0],
            hash_size: dispatch.hash_size,
            path,
            payload,
        })
    }

    /// When a frame was due against when it aired.
    fn timing(&self, frame: &Frame) -> String {
        let aired = self.clock(frame.air.start);
        match frame.wait.map(|[_, due]| (self.clock(due), (frame.air.start - due).millis())) {
            Some((due, late @ 1..)) => format!("due at {due:.3} s, aired {late} ms late at {aired:.3} s"),
            _ => format!("aired when due, at {aired:.3} s"),
        }
    }

    /// Named facts about a frame.
    pub(crate) fn describe_frame(&self, frame: &Frame) -> Vec<(&'static str, String)> {
        let names = |nodes: &[NodeIndex]| nodes.iter().map(|&node| self.name_of(node)).collect::<Vec<_>>().join(" > ");
        let ahead = frame.dispatch.as_ref().filter(|dispatch| frame.content.is_routed && !dispatch.path.is_empty());
        let style = if frame.content.is_routed { "routed" } else { "flooded" };
        let millis = (frame.air.end - frame.air.start).millis();
        let facts = [
            (
                "Packet",
                Some(format!("{}, {style}: {} bytes, {millis} ms", frame.content.kind.label(), frame.content.bytes)),
            ),
            ("Path", Some(names(&self.log.way_of(frame)))),
            ("Still to pass", ahead.map(|dispatch| names(&dispatch.path))),
            ("Sent", Some(self.timing(frame))),
            ("Bytes", self.wire_frame(frame).map(|wire| hex::encode(wire.to_bytes()))),
        ];
        facts.into_iter().filter_map(|(name, text)| Some((name, text?))).collect()
    }

    /// Named facts about a reception, its frame's among them.
    pub fn describe_reception(&self, traced: &TracedReception) -> Vec<(&'static str, String)> {
        let frame = self.log.frame_of(traced);
        let listener = traced.reception.listener;
        let measured = self.measure(traced);
        let floor = self.station_of(listener).modem.snr_floor();
        let mut others: Vec<_> = self.overlapping(traced).collect();
        others.sort_by(|a, b| b.1.0.total_cmp(&a.1.0));
        let interferer = |(other, snr): &(&Frame, Db)| {
            let blame = if traced.culprits.contains(&other.air.sender) { ", to blame" } else { "" };
            format!("{} ({:+.0} dB against it{blame})", self.name_of(other.air.sender), (*snr - measured.snr).0)
        };
        let relay = self
            .log
            .frames_of(frame.content.message)
            .find(|other| other.parent == Some(frame.air.serial) && other.air.sender == listener);
        let facts = [
            (
                "Signal",
                Some(format!(
                    "{:.1} dBm; SNR {:.1} dB, where {} is needed",
                    measured.received.0, measured.snr.0, floor.0
                )),
            ),
            (
                "Interferers",
                (!others.is_empty())
                    .then(|| others.iter().take(MAX_INTERFERERS_LISTED).map(interferer).collect::<Vec<_>>().join("\n")),
            ),
            ("Its relay", relay.map(|relay| self.timing(relay))),
        ];
        facts.into_iter().filter_map(|(name, text)| Some((name, text?))).chain(self.describe_frame(frame)).collect()
    }
}
