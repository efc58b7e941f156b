//! A trial's IP packets as pcapng. Each has an Ethernet header made up for it, which shows the hop.

use std::time::Duration;

use pcap_file::DataLink;

use super::Encoded;
use crate::network::NodeIndex;
use crate::sim::IpPacket;

const IPV4: [u8; 2] = [0x08, 0x00];

/// Locally administered, and ending as the node's IP address does.
fn hardware_address(node: Option<NodeIndex>) -> [u8; 6] {
    node.map_or([0xFF; 6], |node| {
        let [.., high, low] = (node.0 + 1).to_be_bytes();
        [2, 0, 0, 0, high, low]
    })
}

pub(super) fn encode(packets: &[IpPacket]) -> Encoded {
    let frame = |packet: &IpPacket| {
        let [to, from] = [packet.next_hop, Some(packet.sender)].map(hardware_address);
        (Duration::from_nanos(packet.at.0), [&to[..], &from, &IPV4, &packet.bytes].concat())
    };
    super::pcapng::encode(DataLink::ETHERNET, packets.iter().map(frame))
}
