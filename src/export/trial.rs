//! One trial's events, for spreadsheets and for Wireshark.

use std::path::Path;
use std::time::Duration;

use pcap_file::DataLink;

use super::table::{Cell, delimited};
use super::{Encoded, write};
use crate::choice::{Choice, choice};
use crate::error::{Error, Result};
use crate::network::{Budget, NodeIndex};
use crate::plan::Protocol;
use crate::sim::{NO_MESSAGE, TracedReception};
use crate::study::trials::trace::{Frame, Trial};
use crate::units::{Db, Time};

/// MeshCore's, which is LoRa's private one.
const SYNC_WORD: u8 = 0x12;
const LORATAP_BYTES: u8 = 15;

choice! {
    /// A kind of file that one trial can be written as.
    pub enum TrialFile {
        Events = ("events", "Event log, CSV"),
        Measurements = ("measurements", "Radio measurements, CSV"),
        Capture = ("capture", "Frames, pcapng"),
    }
}

impl TrialFile {
    pub fn ending(self) -> &'static str {
        if self == Self::Capture { "pcapng" } else { "csv" }
    }
}

pub fn write_trial(trial: &Trial, file: TrialFile, path: &Path) -> Result<()> {
    let encoded = match file {
        TrialFile::Events => events(trial),
        TrialFile::Measurements => measurements(trial),
        TrialFile::Capture if trial.network.plan.trial.protocol.is_manet() => {
            super::ip_capture::encode(&trial.ip_packets)
        }
        TrialFile::Capture if trial.network.plan.trial.protocol == Protocol::Meshtastic => {
            return Err(Error::BadInput(
                "Meshtastic's packets have no bytes here, so there is no capture of them".into(),
            ));
        }
        TrialFile::Capture => capture(trial),
    };
    write(path, encoded)
}

fn millis(trial: &Trial, time: Time) -> Cell {
    ((trial.clock(time) * 1e6).round() / 1e3).into()
}

fn decibels(db: impl Into<Option<f64>>) -> Cell {
    db.into().map(|db| (db * 100.0).round() / 100.0 + 0.0).into()
}

fn name(trial: &Trial, node: NodeIndex) -> Cell {
    Cell::Text(trial.name_of(node))
}

fn events(trial: &Trial) -> Encoded {
    enum Event<'a> {
        Queued,
        Sent,
        Received(&'a TracedReception),
    }
    let log = &trial.log;
    let of_frame = |serial: usize| {
        let frame = &log.frames[serial];
        let Frame { air, wait, .. } = frame;
        let received = log.receptions_of(frame).iter().map(move |traced| (air.end, frame, Event::Received(traced)));
        wait.map(|[queued, _]| (queued, frame, Event::Queued))
            .into_iter()
            .chain([(air.start, frame, Event::Sent)])
            .chain(received)
    };
    let mut events: Vec<(Time, &Frame, Event<'_>)> = (0..log.frames.len()).flat_map(of_frame).collect();
    events.sort_by_key(|event| event.0);
    let names =
        |nodes: &[NodeIndex]| Cell::Text(nodes.iter().map(|&node| trial.name_of(node)).collect::<Vec<_>>().join(" > "));
    let rows = events.into_iter().map(|(at, frame, event)| {
        let content = frame.content;
        let sender = frame.air.sender;
        let (what, node, rest) = match event {
            Event::Queued => (
                "queued",
                sender,
                [frame.wait.map(|[_, due]| millis(trial, due)).into(), Cell::Empty, Cell::Empty, Cell::Empty],
            ),
            Event::Sent => ("sent", sender, [Cell::Empty, names(&log.way_of(frame)), Cell::Empty, Cell::Empty]),
            Event::Received(traced) => {
                let what = if traced.outcome.is_loss() { "lost" } else { "received" };
                (
                    what,
                    traced.reception.listener,
                    [Cell::Empty, Cell::Empty, traced.outcome.name().into(), names(&traced.culprits)],
                )
            }
        };
        let message = Some(content.message).filter(|&message| message != NO_MESSAGE);
        let numbers =
            [Some(frame.air.serial), message, Some(content.bytes.into())].map(|number| number.map(f64::from).into());
        let kind = [content.kind.name().into(), if content.is_routed { "routed" } else { "flood" }.into()];
        [millis(trial, at), name(trial, node), what.into(), name(trial, sender)]
            .into_iter()
            .chain(numbers)
            .chain(kind)
            .chain(rest)
            .collect()
    });
    let headers = [
        "time_ms",
        "node",
        "event",
        "sender",
        "frame",
        "message",
        "bytes",
        "packet_type",
        "route",
        "due_ms",
        "path",
        "outcome",
        "interferers",
    ];
    delimited(b',', &headers, rows)
}

fn measurements(trial: &Trial) -> Encoded {
    let rate = trial.network.plan.radio.phy.fixed_rate();
    let rows = trial.log.receptions.iter().map(|traced| {
        let frame = trial.log.frame_of(traced);
        let measured = trial.measure(traced);
        let line = |of: fn(Budget) -> Db| decibels(measured.budget.map(|budget| of(budget).0));
        let total = |budget: Budget| budget.path_loss_db + budget.shadowing_db;
        vec![
            millis(trial, frame.air.start),
            name(trial, frame.air.sender),
            name(trial, traced.reception.listener),
            measured.distance.map(|distance| distance.0.round()).into(),
            f64::from(frame.air.serial).into(),
            frame.content.kind.name().into(),
            decibels(measured.budget.map(|budget| budget.tx_power_dbm.0)),
            line(|budget| budget.path_loss_db),
            line(|budget| budget.shadowing_db),
            decibels(measured.fading.map(|fading| fading.0)),
            decibels(measured.budget.zip(measured.fading).map(|(budget, fading)| (total(budget) + fading).0)),
            line(|budget| budget.tx_gain_dbi - budget.tx_cable_db),
            line(|budget| budget.rx_gain_dbi - budget.rx_cable_db),
            decibels(measured.received.0),
            decibels(measured.interference.map(|power| power.0)),
            decibels(measured.snr.0),
            decibels(measured.sinr.0),
            rate.map(|rate| rate.bit_error_rate(measured.sinr.ratio()))
                .map(|rate| if rate < 1e-15 { 0.0 } else { rate })
                .into(),
            rate.map(|rate| rate.kbit_per_s as f64).into(),
            traced.outcome.name().into(),
        ]
    });
    let headers = "time_ms transmitter receiver distance_m packet_id packet_type tx_power_dbm path_loss_db shadowing_loss_db fading_loss_db \
                   total_loss_db tx_gain_db rx_gain_db rx_power_dbm interference_dbm snr_db sinr_db ber kbit_per_s outcome";
    delimited(b',', &headers.split(' ').collect::<Vec<_>>(), rows)
}

/// Each frame once, as it left its sender, so the header's signal fields are zero.
fn capture(trial: &Trial) -> Encoded {
    let frames = trial.log.frames.iter().filter_map(|frame| {
        let wire = trial.wire_frame(frame)?;
        let modem = trial.station_of(frame.air.sender).modem;
        let hertz = ((modem.frequency_mhz * 1e6).round() as u32).to_be_bytes();
        // The header counts bandwidth in steps of 125 kHz, so a narrower one reads as 0.
        let radio = [(modem.bandwidth_khz / 125.0) as u8, modem.sf, 0, 0, 0, 0, SYNC_WORD];
        let data = [&[0, 0, 0, LORATAP_BYTES][..], &hertz, &radio, &wire.to_bytes()].concat();
        Some((Duration::from_micros(frame.air.start.micros()), data))
    });
    super::pcapng::encode(DataLink::LORATAP, frames)
}
