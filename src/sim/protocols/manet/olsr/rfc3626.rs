//! The packet format of OLSR's first version.

use super::message::{Body, HelloLink, Message, Status, time_code};
use crate::sim::protocols::manet::packet::{Put, patch_length};
use crate::units::Time;

const HELLO_MESSAGE: u8 = 1;
const TC_MESSAGE: u8 = 2;
/// The neighbour type in the upper two bits, and the link type in the lower.
const LINK_CODES: [u8; 4] = [0b0001, 0b0011, 0b0110, 0b1010];

fn link_code(link: &HelloLink) -> u8 {
    LINK_CODES[match link.status {
        Status::Heard => 0,
        Status::Lost => 1,
        Status::Symmetric => 2 + usize::from(link.floods),
    }]
}

fn coded(time: Time) -> u8 {
    let (exponent, mantissa) = time_code(time, 16, 16, 15);
    mantissa << 4 | exponent
}

pub fn write_packet(out: &mut Vec<u8>, sequence: u16, messages: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    messages(out.put16(0).put16(sequence));
    patch_length(out, start, start);
}

pub fn write_message(out: &mut Vec<u8>, Message { announcement, ttl, hops }: &Message) {
    let start = out.len();
    let is_hello = matches!(announcement.body, Body::Hello { .. });
    out.put(&[if is_hello { HELLO_MESSAGE } else { TC_MESSAGE }, coded(announcement.validity), 0, 0])
        .put_nodes(&[announcement.originator])
        .put(&[*ttl, *hops])
        .put16(announcement.sequence);
    match &announcement.body {
        Body::Hello { willingness, links } => {
            out.put(&[0, 0, coded(announcement.interval), *willingness]);
            for code in LINK_CODES.into_iter().filter(|&code| links.iter().any(|link| link_code(link) == code)) {
                let block = out.len();
                out.put(&[code, 0, 0, 0]);
                for link in links.iter().filter(|link| link_code(link) == code) {
                    out.put_nodes(&[link.node]);
                }
                patch_length(out, block + 2, block);
            }
        }
        Body::Tc { ansn, links } => {
            out.put16(*ansn).put16(0);
            for &(node, _) in links.iter() {
                out.put_nodes(&[node]);
            }
        }
    }
    patch_length(out, start + 2, start);
}
