//! Tables of what was heard on air: drive tests, and packet logs.

use std::collections::HashSet;
use std::sync::Arc;

use super::columns::Column;
use super::table::{Row, Table};
use super::{Directory, Refusal};
use crate::meshcore::wire::WireFrame;
use crate::observed::{SeenPacket, Sighting, Survey};
use crate::plan::{DriveSample, Plan};

fn parse(row: &Row<'_>, directory: &Directory) -> Result<DriveSample, String> {
    let named =
        [Column::From, Column::PublicKey, Column::Id, Column::Name].into_iter().find_map(|column| row.text(column));
    let sample = DriveSample {
        from: directory.find(named.ok_or("the row names no repeater")?)?,
        position: row.position()?.ok_or("the row has no position")?,
        snr_db: row.number(Column::Snr, "dB")?,
        rssi_dbm: row.number(Column::Rssi, "dBm")?,
    };
    sample.check().map(|()| sample)
}

/// New samples replace the plan's of the same node and spot. Returns how many were read.
pub fn merge<'a>(
    tables: impl Iterator<Item = &'a Table>,
    directory: &Directory,
    plan: &mut Plan,
    refused: &mut Vec<Refusal>,
) -> usize {
    let samples: Vec<_> = tables.flat_map(|table| table.parse_rows(refused, |row| parse(row, directory))).collect();
    let spot = |sample: &DriveSample| (sample.from, sample.position.lat.to_bits(), sample.position.lon.to_bits());
    let (spots, count): (HashSet<_>, _) = (samples.iter().map(spot).collect(), samples.len());
    if count > 0 {
        let kept = plan.drive_samples.iter().filter(|sample| !spots.contains(&spot(sample))).cloned();
        plan.drive_samples = Arc::new(kept.chain(samples).collect());
    }
    count
}

/// Corrupt frames are a fact of any log, so they are counted rather than refused.
pub fn packets(table: &Table) -> Survey {
    let mut unreadable = Vec::new();
    let packets = table.parse_rows(&mut unreadable, |row| {
        let frame = WireFrame::from_hex(row.required(Column::Frame, "raw_hex")?)?;
        let sighting = Sighting {
            observer: row.text(Column::Observer).unwrap_or_default().to_lowercase(),
            at: row.time()?.ok_or("no time")?,
            snr_db: row.number(Column::Snr, "dB")?,
            path: frame.hops().map(Vec::from).collect(),
        };
        Ok(SeenPacket::of_frame(frame, sighting))
    });
    Survey { packets, unreadable: unreadable.len(), ..Survey::default() }
}
