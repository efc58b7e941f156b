//! A trial's IP packets as pcapng. Each has an Ethernet header made up for it, which shows the hop.

use std::time::Duration;

use pcap_file::DataLink;
use pcap_file::pcapng::PcapNgWriter;
use pcap_file::pcapng::blocks::enhanced_packet::EnhancedPacketBlock;
use pcap_file::pcapng::blocks::interface_description::InterfaceDescriptionBlock;

use super::Encoded;
use crate::sim::IpPacket;

const IPV4: [u8; 2] = [0x08, 0x00];

/// Locally administered, and ending as the node's IP address does.
fn hardware_address(node: Option<u32>) -> [u8; 6] {
    node.map_or([0xFF; 6], |node| {
        let [.., high, low] = (node + 1).to_be_bytes();
        [2, 0, 0, 0, high, low]
    })
}

pub(super) fn encode(packets: &[IpPacket]) -> Encoded {
    let mut writer = PcapNgWriter::new(Vec::new())?;
    writer.write_pcapng_block(InterfaceDescriptionBlock {
        linktype: DataLink::ETHERNET,
        snaplen: 0,
        options: Vec::new(),
    })?;
    for packet in packets {
        let frame =
            [&hardware_address(packet.next_hop)[..], &hardware_address(Some(packet.sender)), &IPV4, &packet.bytes]
                .concat();
        writer.write_pcapng_block(EnhancedPacketBlock {
            interface_id: 0,
            timestamp: Duration::from_nanos(packet.at.0),
            original_len: frame.len() as u32,
            data: frame.into(),
            options: Vec::new(),
        })?;
    }
    Ok(writer.into_inner())
}
