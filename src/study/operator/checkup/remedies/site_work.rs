//! Remedies that take a visit, or a new repeater.

use std::sync::Arc;

use super::{Approach, Effort, Remedies, Remedy};
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::meshcore::Firmware;
use crate::network::{Network, NodeIndex, ResolvedNode};
use crate::plan::{AntennaKind, LinkSource, Node, NodeKey, NodeSettings, Plan, Section, Value};
use crate::sim::{LossCause, Outcome};
use crate::study::graph::backbone::Backbone;
use crate::study::interface::StudyContext;
use crate::study::operator::checkup::diagnosis::{is_weakness, places, share, suspects};
use crate::study::operator::site::{Rules, Siting};
use crate::study::wording::figures::hundredths;
use crate::text::count_of;
use crate::units::{Metres, Units};

const UPDATE: Approach = Approach { effort: Effort::SiteVisit, mends: "Lets it relay longer path hashes" };
const REJOIN: Approach = Approach { effort: Effort::SiteVisit, mends: "Brings it back on the mesh" };
const STRENGTHEN: Approach = Approach { effort: Effort::SiteVisit, mends: "Strengthens its links" };
const QUIETEN: Approach = Approach { effort: Effort::SiteVisit, mends: "Lets it hear weaker signals" };

/// How many sites are tried for each kind of remedy.
const SITES: usize = 3;
/// An antenna is raised by this much, or to the usual height if that is more, and never past the limit.
const RAISE: Metres = Metres(5.0);
const MAX_MAST: Metres = Metres(30.0);
/// A site is noisy if its floor is this far above the others'.
const NOISY_DB: f64 = 6.0;
/// No real site is quieter than this much above thermal noise.
const QUIET_DB: f64 = 3.0;
const LOSSY_CABLE_DB: f64 = 3.0;
/// A search for a new site is slow, so it is made only if this share of the failures have no path.
const MIN_NO_PATH_SHARE: f64 = 0.2;

pub(super) fn suggest(remedies: &mut Remedies<'_>, context: &StudyContext<'_>) -> Result<()> {
    update_firmware(remedies);
    join_the_channel(remedies);
    if share(remedies.run, is_weakness) >= super::MIN_SHARE {
        raise(remedies, context.units);
        aim(remedies);
        quieten(remedies);
        replace_cable(remedies);
    }
    if share(remedies.run, |blame| blame.cause == LossCause::NoPath) >= MIN_NO_PATH_SHARE {
        add_sites(remedies, context)?;
    }
    Ok(())
}

fn update_firmware(remedies: &mut Remedies<'_>) {
    let blamed = places(remedies.run, |blame| blame.outcome == Some(Outcome::OldFirmware));
    let latest = Value::Choice(Firmware::ALL.len() - 1);
    for node in remedies.worst(blamed, SITES) {
        remedies.set("Update the firmware of {}", &[node], UPDATE, &[(NodeKey::Firmware, latest.clone())]);
    }
}

/// A repeater on other radio settings cannot be reached by air.
fn join_the_channel(remedies: &mut Remedies<'_>) {
    let modem = remedies.network.plan.radio.modem();
    let radio = [
        (NodeKey::Frequency, Value::Number(modem.frequency_mhz)),
        (NodeKey::Bandwidth, Value::Number(modem.bandwidth_khz)),
        (NodeKey::Sf, Value::Number(modem.sf.into())),
    ];
    for node in remedies.nodes_where(|node| !node.station.modem.can_decode(&modem)).into_iter().take(SITES) {
        remedies.set("Give {} the mesh's radio settings", &[node], REJOIN, &radio);
    }
}

/// The nodes that may be changed and have some fault, the worst first. `fault` is positive for those that have it.
fn faultiest(remedies: &Remedies<'_>, fault: impl Fn(&ResolvedNode) -> f64) -> Vec<NodeIndex> {
    let mut nodes = remedies.nodes_where(|node| fault(node) > 0.0);
    nodes.sort_by(|&a, &b| fault(remedies.node(b)).total_cmp(&fault(remedies.node(a))));
    nodes.truncate(SITES);
    nodes
}

/// Of the nodes that relay.
fn median(network: &Network, figure: impl Fn(&NodeSettings) -> f64) -> Option<f64> {
    let relays = network.nodes.iter().filter(|node| node.settings.repeat);
    let mut figures: Vec<f64> = relays.map(|node| figure(&node.settings)).collect();
    figures.sort_by(f64::total_cmp);
    figures.get(figures.len() / 2).copied()
}

/// The two relays between which the strongest signal crosses from the largest island to another.
fn across_the_gap(network: &Network) -> Option<[NodeIndex; 2]> {
    let mut is_on_main = vec![false; network.nodes.len()];
    for &node in Backbone::of(network).islands().first()? {
        is_on_main[node] = true;
    }
    let relays = |node: NodeIndex| network.nodes[node].settings.repeat;
    let crossing = network.signals().iter().filter(|signal| is_on_main[signal.from] && !is_on_main[signal.to]);
    let between_relays = crossing.filter(|signal| signal.compatible && relays(signal.from) && relays(signal.to));
    between_relays.max_by(|a, b| a.margin_db.total_cmp(&b.margin_db)).map(|signal| [signal.from, signal.to])
}

fn raise(remedies: &mut Remedies<'_>, units: Units) {
    let network = remedies.network;
    let Some(usual) = median(network, |settings| settings.height_m.0) else { return };
    let mut nodes = faultiest(remedies, |node| usual / 2.0 - node.settings.height_m.0);
    nodes.extend(remedies.worst(suspects(remedies.run, is_weakness), SITES));
    nodes.extend(across_the_gap(network).into_iter().flatten().filter(|&node| remedies.may_change(node)));
    for node in nodes {
        let resolved = remedies.node(node);
        let now = resolved.settings.height_m;
        let raised = Metres((now.0 + RAISE.0).max(usual).round());
        if resolved.node.position.is_some() && raised <= MAX_MAST {
            let title = format!("Raise the antenna of {{}} from {} to {}", units.length(now), units.length(raised));
            let mut settings = vec![(NodeKey::Height, Value::Number(raised.0))];
            // Entering a height also narrows the doubt about the site, which would pass for part of the gain.
            if !network.plan.has_entered(&resolved.node, NodeKey::Height)
                && !resolved.node.planned
                && resolved.station.doubt.0 > 0.0
            {
                settings.push((NodeKey::SiteDoubt, Value::Number(hundredths(resolved.station.doubt.0))));
            }
            remedies.set(&title, &[node], STRENGTHEN, &settings);
        }
    }
}

/// Turns a sector antenna towards each of its nearest relays, or puts up one that faces all ways.
fn aim(remedies: &mut Remedies<'_>) {
    let network = remedies.network;
    for node in remedies.nodes_where(|node| node.settings.antenna == AntennaKind::Sector).into_iter().take(SITES) {
        let omni = [NodeKey::Antenna, NodeKey::Gain].map(|key| (key, NodeSettings::default().get(key)));
        remedies.set("Put an omnidirectional antenna in place of the sector at {}", &[node], STRENGTHEN, &omni);
        let Some(here) = remedies.node(node).node.position else { continue };
        let others =
            NodeIndex::enumerate(&network.nodes).filter(|&(other, resolved)| other != node && resolved.settings.repeat);
        let mut others: Vec<_> =
            others.filter_map(|(other, resolved)| Some((other, resolved.node.position?))).collect();
        others.sort_by(|a, b| here.distance_to(a.1).0.total_cmp(&here.distance_to(b.1).0));
        for (other, there) in others.into_iter().take(SITES) {
            let bearing = here.bearing_to(there).round();
            let [name, towards] = [node, other].map(|end| remedies.names(&[end]));
            let title = format!("Turn the antenna of {name} to {bearing}°, towards {towards}");
            let id = remedies.node(node).node.id;
            remedies
                .add(title, &[node], STRENGTHEN, |plan| super::set(plan, id, NodeKey::Azimuth, Value::Number(bearing)));
        }
    }
}

fn quieten(remedies: &mut Remedies<'_>) {
    let network = remedies.network;
    // An observed link keeps the SNR that was read, whatever the noise.
    if network.plan.links.source == LinkSource::Observed {
        return;
    }
    let thermal = |settings: &NodeSettings| NodeSettings { noise_floor_dbm: None, ..settings.clone() }.noise().0;
    let Some(usual) = median(network, |settings| settings.noise().0) else { return };
    let quiet = |node: &ResolvedNode| usual.max(thermal(&node.settings) + QUIET_DB).round().clamp(-140.0, -40.0);
    for node in faultiest(remedies, |node| node.settings.noise().0 - quiet(node) - NOISY_DB) {
        let resolved = remedies.node(node);
        let (now, wanted) = (resolved.settings.noise().0, quiet(resolved));
        let title = format!("Find the noise at {{}}, and bring its floor from {now:.0} down to {wanted} dBm");
        remedies.set(&title, &[node], QUIETEN, &[(NodeKey::NoiseFloor, Value::Number(wanted))]);
    }
}

fn replace_cable(remedies: &mut Remedies<'_>) {
    let short_cable = NodeSettings::default().get(NodeKey::CableLoss);
    for node in faultiest(remedies, |node| node.settings.cable_loss_db.0 - LOSSY_CABLE_DB) {
        let title = format!(
            "Move the radio of {{}} up to its antenna, to save a cable that loses {} dB",
            remedies.node(node).settings.cable_loss_db.0
        );
        remedies.set(&title, &[node], STRENGTHEN, &[(NodeKey::CableLoss, short_cable.clone())]);
    }
}

/// The search that would join the two largest islands, if there are two with a relay and the ground is used.
pub fn gap_to_bridge(network: &Network) -> Option<Siting> {
    let backbone = Backbone::of(network);
    let has_relay = |island: &&Vec<usize>| island.iter().any(|&node| backbone.relays[node]);
    let is_split = backbone.islands().iter().filter(has_relay).count() > 1;
    (is_split && network.plan.links.source != LinkSource::Observed)
        .then_some(Siting::Connect { ends: None, needs_two_routes: false })
}

/// `plan` with the best new sites that `siting` finds in `searched`, if it finds any.
pub(super) fn new_sites(
    siting: &Siting,
    searched: &Arc<Network>,
    plan: &Plan,
    context: &StudyContext<'_>,
) -> Result<Option<Plan>> {
    // The search for remedies makes its own trials.
    let report = match siting.answer(searched, &Rules::default(), &StudyContext { trials: Some(1), ..*context }) {
        // The gap is too wide to search, its ends are not on known ground, or no route crosses it.
        Err(Error::BadInput(_) | Error::Failed(_)) => return Ok(None),
        report => report?,
    };
    let Some(proposal) = report.options.first().and_then(|option| option.proposal.as_ref()) else { return Ok(None) };
    let mut plan = plan.clone();
    proposal.edit().apply(&mut plan)?;
    Ok(Some(plan))
}

pub(super) fn places_of(sites: &[Arc<Node>]) -> String {
    let positions = sites.iter().filter_map(|site| site.position);
    positions.map(|at| format!("{:.5}, {:.5}", at.lat, at.lon)).collect::<Vec<_>>().join(" and ")
}

fn add_sites(remedies: &mut Remedies<'_>, context: &StudyContext<'_>) -> Result<()> {
    let network = &remedies.run.network;
    let Some(siting) = gap_to_bridge(network) else { return Ok(()) };
    let Some(plan) = new_sites(&siting, network, &network.plan, context)? else { return Ok(()) };
    let added = &plan.nodes()[network.nodes.len()..];
    remedies.list.push(Remedy {
        title: format!("Join two islands with {}, at {}", count_of(added.len(), "new repeater"), places_of(added)),
        nodes: added.iter().map(|node| node.id).collect(),
        effort: Effort::NewHardware,
        mends: "Gives messages a path",
        plan: Arc::new(plan),
        is_for_airtime: false,
    });
    Ok(())
}
