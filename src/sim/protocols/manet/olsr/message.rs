//! What HELLOs and TCs say, in either version's layout.

use std::sync::Arc;

use super::{rfc3626, rfc5444};
use crate::network::NodeIndex;
use crate::sim::PacketKind;
use crate::sim::protocols::manet::packet::{Encapsulation, Header};
use crate::units::Time;

/// The metric of a link that loses nothing.
pub const UNIT_METRIC: u32 = 1024;

/// This is the status of a link, as a HELLO gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Lost,
    Symmetric,
    Heard,
}

/// This is one link as a HELLO lists it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HelloLink {
    pub node: NodeIndex,
    pub status: Status,
    pub floods: bool,
    pub routes: bool,
    /// Towards the HELLO's sender, and away from it.
    pub metrics: [u32; 2],
}

/// This is the body of a HELLO or of a topology control (TC) message.
#[derive(Debug, PartialEq)]
pub enum Body {
    /// The links are in order of node.
    Hello { willingness: u8, links: Arc<[HelloLink]> },
    /// Advertised neighbours, and the metrics towards them.
    Tc { ansn: u16, links: Arc<[(NodeIndex, u32)]> },
}

/// An announcement is the part of a message that no relay changes.
#[derive(Debug, PartialEq)]
pub struct Announcement {
    pub originator: NodeIndex,
    pub sequence: u16,
    pub interval: Time,
    pub validity: Time,
    pub body: Body,
}

/// This is an OLSR message, with the hop counts that each relay changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub announcement: Arc<Announcement>,
    pub ttl: u8,
    pub hops: u8,
}

impl Message {
    pub fn write<const V2: bool>(&self, out: &mut Vec<u8>) {
        if V2 { rfc5444::write_message(out, self) } else { rfc3626::write_message(out, self) }
    }
}

/// This is an OLSR packet, which carries all the messages that were waiting together.
#[derive(Clone, Debug, PartialEq)]
pub struct OlsrPacket<const V2: bool> {
    pub sequence: u16,
    pub messages: Arc<[Message]>,
}

impl<const V2: bool> Header for OlsrPacket<V2> {
    const ENCAPSULATION: Encapsulation = if V2 {
        Encapsulation::Udp { port: 269, group: [224, 0, 0, 109] }
    } else {
        Encapsulation::Udp { port: 698, group: [255; 4] }
    };

    fn kind(&self) -> PacketKind {
        let has_tc = self.messages.iter().any(|message| matches!(message.announcement.body, Body::Tc { .. }));
        if has_tc { PacketKind::LinkState } else { PacketKind::Hello }
    }

    fn write(&self, out: &mut Vec<u8>, _: bool) {
        let messages = |out: &mut Vec<u8>| {
            for message in self.messages.iter() {
                message.write::<V2>(out);
            }
        };
        if V2 {
            rfc5444::write_packet(out, self.sequence, messages)
        } else {
            rfc3626::write_packet(out, self.sequence, messages)
        }
    }
}

/// The exponent and mantissa of the shortest time of the form `unit × (1 + mantissa / steps) × 2^exponent` that covers
/// `time`.
pub fn time_code(time: Time, units_a_second: u64, steps: u64, max_exponent: u32) -> (u8, u8) {
    let in_steps = (time.micros() * units_a_second * steps).div_ceil(1_000_000).max(steps);
    let exponent = (in_steps / steps).ilog2();
    match in_steps.div_ceil(1 << exponent) - steps {
        mantissa if mantissa < steps && exponent <= max_exponent => (exponent as u8, mantissa as u8),
        _ if exponent < max_exponent => (exponent as u8 + 1, 0),
        _ => (max_exponent as u8, steps as u8 - 1),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_coded_as_in_the_examples_of_rfc_3626() {
        let codes = [2, 6, 15, 30].map(|seconds| time_code(Time::from_millis(1000 * seconds), 16, 16, 15));
        assert_eq!(codes, [(5, 0), (6, 8), (7, 14), (8, 14)]);
    }
}
