//! A survey, into a plan: the nodes that pass the filter, their links and regions, and the load.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;

use super::nodes::{Field, NodeRow};
use super::{Filter, ImportReport, links, nodes, traffic};
use crate::error::{Error, Result};
use crate::meshcore::PublicKey;
use crate::observed::{FoundLinks, RegionEvidence, Resolver, SeenNode, SeenRadio, Survey};
use crate::plan::{
    Key, MAX_NAME_BYTES, MAX_NODES, NodeId, NodeKey, ObservedLink, Plan, Radio, RadioKey, Section, Value, tidy_name,
};
use crate::radio::PRESETS;
use crate::text::count_of;

fn modem_settings(radio: SeenRadio) -> [(NodeKey, RadioKey, Option<f64>); 4] {
    [
        (NodeKey::Frequency, RadioKey::Frequency, Some(radio.frequency_mhz)),
        (NodeKey::Bandwidth, RadioKey::Bandwidth, Some(radio.bandwidth_khz)),
        (NodeKey::Sf, RadioKey::Sf, Some(radio.sf.into())),
        (NodeKey::Cr, RadioKey::Cr, radio.cr.map(f64::from)),
    ]
}

/// Beacon gives no coding rate, and its older releases round the frequency to 0.1 MHz. The true one is then
/// that of the `known` radio or of a preset, if either rounds to it.
fn unrounded(seen: SeenRadio, known: &Radio) -> SeenRadio {
    let tenths = 10.0 * seen.frequency_mhz;
    if seen.cr.is_some() || (tenths - tenths.round()).abs() > 1e-6 {
        return seen;
    }
    let candidates = [known.modem()].into_iter().chain(PRESETS.iter().map(|preset| preset.modem));
    let fitting = candidates.filter(|modem| {
        modem.bandwidth_khz == seen.bandwidth_khz && (10.0 * modem.frequency_mhz - tenths).abs() < 0.501
    });
    let best = fitting.min_by_key(|modem| modem.sf != seen.sf);
    SeenRadio { frequency_mhz: best.map_or(seen.frequency_mhz, |modem| modem.frequency_mhz), ..seen }
}

/// The commonest channel, with the commonest coding rate on it.
fn commonest_radio<'a>(nodes: impl Iterator<Item = &'a SeenNode>, otherwise: &Radio) -> Radio {
    let mut counts = BTreeMap::<_, (usize, SeenRadio)>::new();
    for radio in nodes.filter_map(|node| node.radio).map(|seen| unrounded(seen, otherwise)) {
        let key = (radio.frequency_mhz.to_bits(), radio.bandwidth_khz.to_bits(), radio.sf, radio.cr);
        let (count, _) = counts.entry(key).or_insert((0, radio));
        *count += 1;
    }
    let mut usual = otherwise.clone();
    let Some((_, commonest)) = counts.into_values().max_by_key(|(count, _)| *count) else { return usual };
    for (_, key, number) in modem_settings(commonest) {
        if let Some(value) = number.and_then(|number| key.spec().check(Value::Number(number)).ok()) {
            usual.set(key, &value);
        }
    }
    usual
}

fn row(
    node: &SeenNode,
    regions: Option<&RegionEvidence>,
    newest: Option<Timestamp>,
    radio: &Radio,
    has_own: impl Fn(NodeKey) -> bool,
) -> NodeRow {
    let name =
        node.name.as_deref().map(tidy_name).map(|name| name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned());
    let modem = node.radio.into_iter().flat_map(|seen| modem_settings(unrounded(seen, radio)));
    let own_modem = modem.map(|(key, plans, number)| {
        (key, number.filter(|&number| has_own(key) || radio.get(plans) != Value::Number(number)))
    });
    let numbers = [
        (NodeKey::NoiseFloor, node.noise.map(|noise| noise.0)),
        (NodeKey::Height, node.height.map(|height| height.0)),
        (
            NodeKey::AdvertHashSize,
            node.hash_size.map(f64::from).filter(|&size| size > 1.0 || has_own(NodeKey::AdvertHashSize)),
        ),
    ];
    let mut settings: Vec<_> =
        own_modem.chain(numbers).filter_map(|(key, number)| Some((key, Value::Number(number?)))).collect();
    if let Some(RegionEvidence { relayed, own, relays_unscoped }) = regions {
        let relayed: Vec<_> = relayed.iter().cloned().collect();
        let members = own.iter().chain(relayed.iter().filter(|name| Some(*name) != own.as_ref())).cloned().collect();
        let named = [
            (NodeKey::Regions, relayed),
            (NodeKey::MemberOf, members),
            (NodeKey::DefaultRegion, Vec::from_iter(own.clone())),
        ];
        settings.extend(
            named.into_iter().filter(|(_, names)| !names.is_empty()).map(|(key, names)| (key, Value::Regions(names))),
        );
        let is_news = |relays: &bool| !relays || has_own(NodeKey::RelayUnscoped);
        settings.extend(relays_unscoped.filter(is_news).map(|relays| (NodeKey::RelayUnscoped, Value::Flag(relays))));
    }
    // A value that the firmware cannot have is the source's mistake, and is passed over.
    let settings =
        settings.into_iter().filter_map(|(key, value)| Some(Field::Setting(key, key.spec().check(value).ok()?)));
    let identity = [name.clone().map(Field::Name), node.role.map(Field::Role), node.position.map(Field::Position)];
    NodeRow {
        source_id: None,
        public_key: node.key.clone(),
        name,
        heard: node.last_heard.filter(|heard| Some(*heard) <= newest),
        fields: identity.into_iter().flatten().chain(settings).collect(),
    }
}

fn ids_by_prefix(plan: &Plan) -> HashMap<[u8; 3], Vec<NodeId>> {
    let mut ids = HashMap::<_, Vec<_>>::new();
    for node in plan.nodes() {
        if let Some(key) = &node.public_key {
            ids.entry(key.prefix()).or_default().push(node.id);
        }
    }
    ids
}

fn find(plan: &Plan, ids: &HashMap<[u8; 3], Vec<NodeId>>, key: &PublicKey) -> Option<NodeId> {
    let has_key = |id: &NodeId| {
        plan.node(*id).and_then(|node| node.public_key.as_ref()).is_some_and(|own| own.matches(key.bytes()))
    };
    ids.get(&key.prefix())?.iter().copied().find(has_key)
}

pub fn merge(survey: &Survey, filter: &Filter, plan: &mut Plan, report: &mut ImportReport) -> Result<()> {
    let newest = survey.newest();
    let ids = ids_by_prefix(plan);
    let was_empty = plan.nodes().is_empty();
    let existing = |node: &SeenNode| find(plan, &ids, node.key.as_ref()?).and_then(|id| plan.node(id));
    let kept: Vec<_> = (survey.nodes.iter())
        .filter(|node| existing(node).is_some() || filter.admits(node, newest, &mut report.left_out))
        .collect();
    let radio = if was_empty {
        commonest_radio(kept.iter().copied().chain(survey.observers.values()), &plan.radio)
    } else {
        plan.radio.clone()
    };
    let resolver = plan.resolver(survey);
    let regions = survey.find_regions(&resolver);
    let rows: Vec<_> = (kept.iter().take(MAX_NODES + 1))
        .map(|node| {
            let evidence = node.key.as_ref().and_then(|key| regions.get(&resolver.find(key.bytes())?));
            row(node, evidence, newest, &radio, |key| existing(node).is_some_and(|old| old.settings.get(key).is_some()))
        })
        .collect();
    plan.radio = radio;
    if !rows.is_empty() {
        nodes::merge(rows, plan, report)?;
    }
    if survey.unreadable > 0 {
        report.notes.push(format!("{} could not be read.", count_of(survey.unreadable, "record")));
    }
    if survey.unexpanded > 0 {
        let packets = count_of(survey.unexpanded, "packet");
        report.notes.push(format!("The server gave only one observation of {packets}, so some links may be missing."));
    }
    if !survey.links.is_empty() || !survey.packets.is_empty() {
        merge_links(survey, &resolver, filter, plan, report)?;
    }
    report.traffic = survey.mix().filter(|_| plan.messages.is_empty() && !plan.nodes().is_empty());
    if let Some(mix) = report.traffic.clone() {
        report.notes.push(traffic::adopt(&mix, plan));
    }
    Ok(())
}

fn merge_links(
    survey: &Survey,
    resolver: &Resolver,
    filter: &Filter,
    plan: &mut Plan,
    report: &mut ImportReport,
) -> Result<()> {
    let asked = filter.asked.as_ref().map(|name| plan.find(name).map(|node| node.id)).transpose()?;
    if asked.is_none() && survey.links.iter().any(|link| link.to.is_none()) {
        return Err(Error::BadInput(
            "a neighbors reply does not say which repeater gave it; name that with --at".into(),
        ));
    }
    let ids = ids_by_prefix(plan);
    let FoundLinks { links, ambiguous, unknown, distrusted } = survey.find_links(resolver);
    let in_plan = |index| find(plan, &ids, resolver.key(index));
    let found = links.iter().filter_map(|link| {
        let from = in_plan(link.from)?;
        let to = link.to.map_or(asked, in_plan)?;
        let link = ObservedLink {
            from,
            to,
            snr_db: link.snr_db,
            count: Some(link.count),
            inferred: link.is_inferred,
            measured: None,
        };
        link.check().is_ok().then_some(link)
    });
    let found: Vec<_> = found.collect();
    report.links = found.len();
    report.links_inferred = found.iter().filter(|link| link.inferred).count();
    let notes = [
        (report.links_inferred, "link", "inferred from short hashes, or from a list without directions".to_owned()),
        (links.len() - found.len(), "link", "left out, for an end that is not in the plan".to_owned()),
        (ambiguous.len(), "short id", "shared by several relays, and so not used".to_owned()),
        (unknown.len(), "short id", "matching no known node".to_owned()),
        distrusted.map_or((0, "", String::new()), |(count, share)| {
            let why = format!(
                "left out, for resting on one-byte hashes while about {:.0}% of hops are by unlisted relays",
                100.0 * share
            );
            (count, "link", why)
        }),
    ];
    report.notes.extend(
        notes.iter().filter(|note| note.0 > 0).map(|(count, noun, what)| format!("{} {what}.", count_of(*count, noun))),
    );
    links::merge(found.into_iter(), plan);
    Ok(())
}
