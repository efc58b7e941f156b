//! NHDP's HELLOs and OLSRv2's TCs in the general MANET packet format, RFC 5444.
//!
//! Addresses share their head, and a value that is the same for a whole block is written once.

use super::message::{Body, HelloLink, Message, Status, time_code};
use crate::network::NodeIndex;
use crate::sim::protocols::manet::packet::{Put, address, patch_length};
use crate::units::Time;

/// Each message type, and its flags: a HELLO's header has the originator alone, and a TC's has every field.
/// Addresses have four bytes.
const HELLO_HEADER: [u8; 2] = [0, 0x83];
const TC_HEADER: [u8; 2] = [1, 0xF3];

const INTERVAL_TIME: u8 = 0;
const VALIDITY_TIME: u8 = 1;
const MPR_WILLING: u8 = 7;
const CONT_SEQ_NUM: u8 = 8;

const LOCAL_IF: u8 = 2;
const LINK_STATUS: u8 = 3;
const LINK_METRIC: u8 = 7;
const MPR: u8 = 8;
const NBR_ADDR_TYPE: u8 = 9;

const HAS_VALUE: u8 = 0x10;
const IS_MULTIVALUE: u8 = 0x04;
const HAS_INDEX_RANGE: u8 = 0x20;
const HAS_HEAD: u8 = 0x80;
const ROUTABLE_ORIG: u8 = 3;
/// A metric of both the link and the neighbour, towards the sender and away from it.
const INCOMING: u16 = 0xA000;
const OUTGOING: u16 = 0x5000;
const INCOMING_LINK: u16 = 0x8000;
const OUTGOING_NEIGHBOUR: u16 = 0x1000;
/// So that two bytes for each address fit a TLV's short length.
const BLOCK_ADDRESSES: usize = 127;

/// The 12-bit form of the least metric `(257 + mantissa) × 2^exponent - 256` that is no less than `metric`.
fn metric_code(metric: u32) -> u16 {
    let exponent = (metric + 255).ilog2() - 8;
    (exponent << 8 | ((metric + 256).div_ceil(1 << exponent) - 257)) as u16
}

fn coded(time: Time) -> u8 {
    let (exponent, mantissa) = time_code(time, 1024, 8, 31);
    exponent << 3 | mantissa
}

fn tlv_block(out: &mut Vec<u8>, tlvs: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    tlvs(out.put16(0));
    patch_length(out, start, start + 2);
}

fn tlv(out: &mut Vec<u8>, kind: u8, value: &[u8]) {
    out.put(&[kind, HAS_VALUE, value.len() as u8]).put(value);
}

/// A value for each of the first addresses of a block.
fn address_tlv<const N: usize>(
    out: &mut Vec<u8>,
    kind: u8,
    values: impl ExactSizeIterator<Item = [u8; N]> + Clone,
    addresses: usize,
) {
    let Some(first) = values.clone().next() else { return };
    let count = values.len();
    let is_varied = values.clone().any(|value| value != first);
    let is_partial = count < addresses;
    out.put(&[kind, HAS_VALUE | (u8::from(is_varied) * IS_MULTIVALUE) | (u8::from(is_partial) * HAS_INDEX_RANGE)]);
    if is_partial {
        out.put(&[0, count as u8 - 1]);
    }
    let written = if is_varied { count } else { 1 };
    out.put(&[(written * N) as u8]);
    for value in values.take(written) {
        out.put(&value);
    }
}

fn address_block(
    out: &mut Vec<u8>,
    nodes: impl ExactSizeIterator<Item = NodeIndex> + Clone,
    tlvs: impl FnOnce(&mut Vec<u8>),
) {
    let first = address(nodes.clone().next().unwrap_or_default());
    out.push(nodes.len() as u8);
    let head =
        if nodes.len() == 1 { 0 } else { 2 + usize::from(nodes.clone().all(|node| address(node)[2] == first[2])) };
    if head > 0 {
        out.put(&[HAS_HEAD, head as u8]).put(&first[..head])
    } else {
        out.put(&[0])
    };
    for node in nodes {
        out.put(&address(node)[head..]);
    }
    tlv_block(out, tlvs);
}

/// `links` must list the MPRs, the other symmetric links, the heard and the lost, in that order.
fn link_block(out: &mut Vec<u8>, links: &[HelloLink]) {
    let leading = |holds: fn(&HelloLink) -> bool| links[..links.partition_point(holds)].iter();
    let metric = |flags: u16, metric| (flags | metric_code(metric)).to_be_bytes();
    address_block(out, links.iter().map(|link| link.node), |out| {
        address_tlv(out, LINK_STATUS, links.iter().map(|link| [link.status as u8]), links.len());
        let incoming = leading(|link| link.status != Status::Lost);
        let flags = |link: &HelloLink| if link.status == Status::Symmetric { INCOMING } else { INCOMING_LINK };
        address_tlv(out, LINK_METRIC, incoming.map(|link| metric(flags(link), link.metrics[0])), links.len());
        let symmetric = leading(|link| link.status == Status::Symmetric);
        address_tlv(out, LINK_METRIC, symmetric.map(|link| metric(OUTGOING, link.metrics[1])), links.len());
        let relays = leading(|link| link.floods || link.routes);
        address_tlv(out, MPR, relays.map(|link| [u8::from(link.floods) | u8::from(link.routes) << 1]), links.len());
    });
}

pub fn write_packet(out: &mut Vec<u8>, sequence: u16, messages: impl FnOnce(&mut Vec<u8>)) {
    const HAS_SEQUENCE: u8 = 0x08;
    messages(out.put(&[HAS_SEQUENCE]).put16(sequence));
}

pub fn write_message(out: &mut Vec<u8>, Message { announcement, ttl, hops }: &Message) {
    let start = out.len();
    let times = |out: &mut Vec<u8>| {
        tlv(out, INTERVAL_TIME, &[coded(announcement.interval)]);
        tlv(out, VALIDITY_TIME, &[coded(announcement.validity)]);
    };
    match &announcement.body {
        Body::Hello { willingness, links } => {
            out.put(&HELLO_HEADER).put16(0).put_nodes(&[announcement.originator]);
            tlv_block(out, |out| {
                times(out);
                tlv(out, MPR_WILLING, &[willingness << 4 | willingness]);
            });
            address_block(out, [announcement.originator].into_iter(), |out| tlv(out, LOCAL_IF, &[0]));
            let mut links = links.to_vec();
            links.sort_by_key(|link| (link.status == Status::Lost, link.status, !(link.floods || link.routes)));
            for links in links.chunks(BLOCK_ADDRESSES) {
                link_block(out, links);
            }
        }
        Body::Tc { ansn, links } => {
            out.put(&TC_HEADER)
                .put16(0)
                .put_nodes(&[announcement.originator])
                .put(&[*ttl, *hops])
                .put16(announcement.sequence);
            tlv_block(out, |out| {
                times(out);
                tlv(out, CONT_SEQ_NUM, &ansn.to_be_bytes());
            });
            for links in links.chunks(BLOCK_ADDRESSES) {
                address_block(out, links.iter().map(|link| link.0), |out| {
                    tlv(out, NBR_ADDR_TYPE, &[ROUTABLE_ORIG]);
                    address_tlv(
                        out,
                        LINK_METRIC,
                        links.iter().map(|link| (OUTGOING_NEIGHBOUR | metric_code(link.1)).to_be_bytes()),
                        links.len(),
                    );
                });
            }
        }
    }
    patch_length(out, start + 2, start);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metrics_span_the_twelve_bits() {
        assert_eq!([1, 256, 257, 1024, 16_776_960].map(metric_code), [0, 0xFF, 0x100, 0x23F, 0xFFF]);
    }
}
