//! Tables of what was heard on air: drive tests, and packet logs.

use std::collections::HashSet;
use std::sync::Arc;

use super::columns::Column;
use super::omissions::Omissions;
use super::table::{Row, RowError, Table};
use super::{Directory, ImportReport, spellings};
use crate::error::Result;
use crate::meshcore::wire::WireFrame;
use crate::observed::{SeenPacket, Sighting, Survey};
use crate::plan::{DriveSample, NodeId, Plan};

/// Reads the rows of one drive test. Apps log much that is no sample, and such rows are counted, not refused.
struct Reader<'a> {
    table: &'a Table,
    directory: &'a Directory,
    /// The node that the user says every row is of.
    sender: Option<NodeId>,
    /// Whether `repeater_id` holds hashes from the air, as in MeshMapper, and not the plan's ids.
    ids_are_hashes: bool,
    omissions: Omissions,
}

impl<'a> Reader<'a> {
    fn new(table: &'a Table, directory: &'a Directory) -> Result<Self> {
        let sender = table.mapping.sender.as_deref().map(|name| directory.find(name)).transpose()?;
        let ids = || table.rows().filter_map(|row| row.known(Column::Id));
        let ids_are_hashes = table.is_worded_for_repeaters(Column::Id)
            && ids().all(|id| hex::decode(id).is_ok())
            && !ids().all(|id| directory.has_id(id));
        Ok(Self { table, directory, sender, ids_are_hashes, omissions: Omissions::default() })
    }

    fn skip(&mut self, row: &Row<'_>, reason: &'static str) -> Vec<DriveSample> {
        self.omissions.add(reason, row.line(), format!("skipped, because {reason}"));
        Vec::new()
    }

    fn by_hash(&mut self, row: &Row<'_>, hash: &str) -> Option<NodeId> {
        let found = self.directory.find_relay(hash);
        if found.is_none() {
            let text =
                format!("a reading was skipped, because the hash {hash:.16} fits no repeater of the plan, or several");
            self.omissions.add("hash", row.line(), text);
        }
        found
    }

    fn read(&mut self, row: &Row<'_>) -> Result<Vec<DriveSample>, RowError> {
        let Some(position) = row.position()? else { return Ok(self.skip(row, "it has no position")) };
        let hops = row.whole(Column::HopStart)?.zip(row.whole(Column::HopLimit)?);
        if hops.is_some_and(|(start, left)| left < start) {
            return Ok(self.skip(row, "the packet was relayed, so the signal was not its sender's"));
        }
        let snr_db = row.number(Column::Snr, "dB")?;
        let rssi_dbm = row.number(Column::Rssi, "dBm")?;
        let is_heard = snr_db.is_some() || rssi_dbm.is_some();
        let mut samples = Vec::new();
        let listed = row.list(Column::Readings);
        for (hash, snr_db) in listed.iter().copied().filter_map(spellings::reading) {
            let sample = |from| DriveSample { from, position, snr_db: Some(snr_db), rssi_dbm: None };
            samples.extend(self.by_hash(row, hash).map(sample));
        }
        if listed.is_empty() {
            samples.extend(self.sender_of(row, is_heard)?.map(|from| DriveSample { from, position, snr_db, rssi_dbm }));
        }
        samples.iter().try_for_each(DriveSample::check)?;
        Ok(samples)
    }

    fn sender_of(&mut self, row: &Row<'_>, is_heard: bool) -> Result<Option<NodeId>, RowError> {
        if self.sender.is_some() {
            return Ok(self.sender);
        }
        let is_app_log = self.ids_are_hashes || self.table.has(Column::Path) || self.table.has(Column::Readings);
        let own_hash = || row.known(Column::PublicKey).or(row.known(Column::Id)).filter(|_| self.ids_are_hashes);
        let hash = own_hash().or(row.list(Column::Path).pop());
        let is_named = self.table.names_of(row).next().is_some();
        match hash {
            Some(hash) if is_heard => Ok(self.by_hash(row, hash)),
            None if is_named && (is_heard || !is_app_log) => {
                Ok(Some(self.directory.find_any(self.table.names_of(row))?))
            }
            None if is_heard && !is_app_log => Err("the row names no repeater".into()),
            _ => {
                self.skip(row, "it has no reading of a repeater");
                Ok(None)
            }
        }
    }
}

/// New samples replace the plan's of the same node and spot.
pub fn merge<'a>(
    tables: impl Iterator<Item = &'a Table>,
    directory: &Directory,
    plan: &mut Plan,
    report: &mut ImportReport,
) -> Result<()> {
    let mut samples = Vec::new();
    for table in tables {
        let mut reader = Reader::new(table, directory)?;
        samples.extend(table.parsed(&mut report.refused, |row| reader.read(row)).flatten());
        report.warnings.extend(reader.omissions.warnings(table));
    }
    report.drive_samples = samples.len();
    if !samples.is_empty() {
        let spot = |sample: &DriveSample| (sample.from, sample.position.lat.to_bits(), sample.position.lon.to_bits());
        let spots: HashSet<_> = samples.iter().map(spot).collect();
        let kept = plan.drive_samples.iter().filter(|sample| !spots.contains(&spot(sample))).cloned();
        plan.drive_samples = Arc::new(kept.chain(samples).collect());
    }
    Ok(())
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
