//! A capture file with one interface.

use std::time::Duration;

use pcap_file::DataLink;
use pcap_file::pcapng::PcapNgWriter;
use pcap_file::pcapng::blocks::enhanced_packet::EnhancedPacketBlock;
use pcap_file::pcapng::blocks::interface_description::InterfaceDescriptionBlock;

use super::Encoded;

pub fn encode(link: DataLink, frames: impl Iterator<Item = (Duration, Vec<u8>)>) -> Encoded {
    let mut writer = PcapNgWriter::new(Vec::new())?;
    writer.write_pcapng_block(InterfaceDescriptionBlock::new(link, 0))?;
    for (timestamp, frame) in frames {
        let original_len = frame.len() as u32;
        let data = frame.into();
        writer.write_pcapng_block(EnhancedPacketBlock { timestamp, original_len, data, ..Default::default() })?;
    }
    Ok(writer.into_inner())
}
