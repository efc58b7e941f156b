//! Should we change preset?

mod nearby;
mod report;
mod study;

use std::sync::Arc;

pub use self::report::PresetReport;
pub use self::study::PresetStudy;
use super::findings::findings;
use super::stress::stress_within;
use crate::error::{Error, Result};
use crate::network::Network;
use crate::plan::{Key, NodeKey, ObservedLink, Plan, Radio, RadioKey, Section, Value};
use crate::radio::{Band, Modem, Phy};
use crate::study::graph::backbone::Backbone;
use crate::study::interface::StudyContext;
use crate::study::sheet::Report;
use crate::study::trials::WORK;
use crate::study::trials::compare::paired;
use crate::study::wording::Named;
use crate::units::Db;

/// The noise floors that a plan accepts.
const MIN_NOISE_FLOOR_DBM: f64 = -140.0;
const MAX_NOISE_FLOOR_DBM: f64 = -40.0;
/// Frequencies within this share of each other are of one band. It spans 902 to 928 MHz, and parts 870 from 902.
const BAND_WIDTH_SHARE: f64 = 0.03;

/// Moves the nodes that are on the plan's channel, and carries what was measured over to the new one:
/// noise grows with the bandwidth, and an observation proves nothing below the new decoding floor.
pub fn move_to(plan: &mut Plan, network: &Network, modem: Modem) {
    let old_radio = std::mem::replace(&mut plan.radio, modem.into());
    let old = old_radio.modem();
    let more_noise = Db::from_ratio(modem.bandwidth_khz / old.bandwidth_khz);
    let moves = |id| network.index_of(id).is_some_and(|index| network.nodes[index].station.modem.can_decode(&old));
    for resolved in &network.nodes {
        let mut values = Vec::new();
        let own_radio = Radio::from(resolved.station.modem);
        let is_moved = moves(resolved.node.id);
        for &key in RadioKey::ALL.iter().filter(|&&key| plan.radio.get(key) != old_radio.get(key)) {
            // A node on another channel stays there, also in what it took from the plan's radio.
            let value = if is_moved { plan.radio.get(key) } else { own_radio.get(key) };
            values.extend(NodeKey::parse(key.spec().key).ok().map(|key| (key, value)));
        }
        if let Some(noise) = resolved.settings.noise_floor_dbm.filter(|_| is_moved) {
            let noise_dbm = (noise + more_noise).0.clamp(MIN_NOISE_FLOOR_DBM, MAX_NOISE_FLOOR_DBM);
            values.push((NodeKey::NoiseFloor, Value::Number(noise_dbm)));
        }
        plan.change_node(resolved.node.id, |node| {
            for (key, value) in values {
                node.settings.set(key, value).expect("a value in its range");
            }
        });
    }
    let is_as_sensitive = modem.bandwidth_khz == old.bandwidth_khz && modem.sf == old.sf;
    Arc::make_mut(&mut plan.observed_links).retain_mut(|link| {
        if is_as_sensitive || !moves(link.to) || !moves(link.from) {
            return moves(link.to) == moves(link.from);
        }
        let before = strength(network, link, old.snr_floor());
        let after = before - more_noise;
        link.snr_db = Some(after.0);
        let old_margin = before - old.snr_floor();
        let new_margin = after - modem.snr_floor();
        new_margin.0 >= old_margin.0.min(0.0)
    });
}

/// The link's SNR as the network has it. A lower bound is no reading: the prediction may have raised it.
fn strength(network: &Network, link: &ObservedLink, floor: Db) -> Db {
    let ends = network.index_of(link.from).zip(network.index_of(link.to));
    let as_observed = |(from, to)| {
        let signal = network.signal(from, to)?;
        Some(Db(signal.snr_db.into()) - network.gain_since_observed([from, to]))
    };
    ends.filter(|_| link.is_lower_bound()).and_then(as_observed).unwrap_or(link.snr(floor))
}

fn is_same_band(one: &Modem, other: &Modem) -> bool {
    (other.frequency_mhz / one.frequency_mhz - 1.0).abs() < BAND_WIDTH_SHARE
}

fn require_lora(modem: &Modem) -> Result<()> {
    if modem.phy != Phy::Lora {
        return Err(Error::BadInput("presets are for LoRa; compare two plans to try another kind of radio".into()));
    }
    Ok(())
}

/// That `moved` is in another band, and each rule that it breaks and `network` does not.
fn cautions(network: &Network, moved: &Network) -> Vec<String> {
    let [old, new] = [network, moved].map(|network| network.plan.radio.modem());
    let frequency = new.frequency_mhz;
    let place = network.plan.positions().next();
    let is_known_band = |modem: &Modem| place.is_some() && Band::at(place, modem.frequency_mhz).is_some();
    let mut cautions = Vec::new();
    if !is_same_band(&old, &new) {
        let law = if is_known_band(&new) { "" } else { ", and may be illegal here" };
        cautions.push(format!("{frequency} MHz is another band. It needs other antennas or radios{law}."));
    } else if is_known_band(&old) && !is_known_band(&new) {
        cautions.push(format!("{frequency} MHz is outside the licence-free band, and may be illegal here."));
    }
    let before = findings(network);
    let broken = findings(moved).into_iter().filter(|finding| finding.kind.is_legal());
    cautions.extend(broken.filter(|new| before.iter().all(|old| old.kind != new.kind)).map(|finding| finding.text));
    cautions
}

/// All of the answer but the capacity, and the network on the new settings.
fn try_modem(
    network: &Arc<Network>,
    modem: Modem,
    work: u64,
    context: &StudyContext<'_>,
) -> Result<(PresetReport, Arc<Network>)> {
    let plan = &network.plan;
    let moved = context.edited(network, |plan| move_to(plan, network, modem))?;
    let only_in = |one: &Network, other: &Network| -> Vec<[usize; 2]> {
        let ends = one.links().map(|link| [link.from.index(), link.to.index()]);
        ends.filter(|&[from, to]| !other.signal(from, to).is_some_and(|signal| signal.is_link())).collect()
    };
    let [before, after] = [network, &moved].map(|network| Backbone::of(network));
    let mut report = PresetReport {
        radio: modem.into(),
        links_lost: only_in(network, &moved).into_iter().map(|ends| ends.map(|node| Named::of(plan, node))).collect(),
        links_gained: only_in(&moved, network).len(),
        islands: [&before, &after].map(|backbone| backbone.islands().len()),
        stranded: Named::all(plan, before.stranded_in(&after)),
        effect: None,
        knee_per_hour: None,
        cautions: cautions(network, &moved),
        change: nearby::change(&plan.radio.modem(), &modem),
        changes_channel: !plan.radio.modem().can_decode(&modem),
    };
    (context.on_draft)(report.sheet());
    report.effect = Some(paired([Arc::clone(network), Arc::clone(&moved)], context, work, drop)?);
    Ok((report, moved))
}

pub fn preset(network: &Arc<Network>, modem: Modem, context: &StudyContext<'_>) -> Result<PresetReport> {
    require_lora(&modem)?;
    require_lora(&network.plan.radio.modem())?;
    let (mut report, moved) = try_modem(network, modem, WORK / 5, context)?;
    if report.effect.as_ref().is_some_and(|effect| effect.delivery.is_some()) {
        (context.on_draft)(report.sheet());
        let knee = |network: &Network| -> Result<Option<f64>> {
            let capacity = stress_within(network, &StudyContext { on_draft: &drop, ..*context }, WORK / 3)?;
            Ok(capacity.knee.map(|knee| knee * capacity.messages_per_hour))
        };
        report.knee_per_hour = Some([knee(network)?, knee(&moved)?]);
    }
    Ok(report)
}
