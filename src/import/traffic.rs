//! The load that was observed, as a plan's traffic.

use crate::meshcore::Role;
use crate::observed::TrafficMix;
use crate::plan::{Key, NodeKey, Plan, Section, TrafficKey, Value};
use crate::sim::ASSUMED_PEOPLE;
use crate::text::count_of;

/// Sets the plan's traffic so that a trial starts as many floods, of the same sizes, as were observed.
/// Says what was done. Traffic that the user has changed stays.
pub fn adopt(mix: &TrafficMix, plan: &mut Plan) -> String {
    let floods = mix.channel + mix.flooded_texts + mix.flood_adverts + mix.other_floods;
    let seen = format!("{} in {:.1} hours show {floods:.0} floods an hour", count_of(mix.packets, "packet"), mix.hours);
    if plan.traffic != plan.observed_traffic.clone().unwrap_or_default() {
        return format!("{seen}. The plan's traffic has been edited, so it stays as it is.");
    }
    let companions = plan.nodes().iter().filter(|node| node.role == Role::Companion).count() as u32;
    let people = f64::from(companions.max(ASSUMED_PEOPLE));
    // Retries are packets of their own, and each flooded text is answered by a flooded path: the simulator makes both.
    const TRIES: f64 = 2.0;
    // A channel message's payload beyond its text: header, time, the sender's name and half a block of padding.
    const CHANNEL_OVERHEAD: f64 = 25.5;
    let texts = mix.flooded_texts + mix.routed_texts;
    let has_regions = plan.nodes().iter().any(|node| node.settings.get(NodeKey::MemberOf).is_some());
    let figures = [
        (TrafficKey::People, Some(people)),
        (TrafficKey::ChannelRate, Some(mix.channel / people)),
        (TrafficKey::DirectRate, Some(texts / TRIES / people)),
        (TrafficKey::RequestRate, Some((mix.other_floods - mix.flooded_texts).max(0.0) / people)),
        (TrafficKey::KnownRoutes, (texts > 0.0).then(|| (100.0 * mix.routed_texts / texts).round())),
        (TrafficKey::TextBytes, mix.channel_bytes.map(|bytes| (bytes - CHANNEL_OVERHEAD).round().max(1.0))),
        (TrafficKey::RequestBytes, mix.other_bytes.map(f64::round)),
        (TrafficKey::HashSize, mix.hash_size.map(f64::from)),
        (TrafficKey::LocalShare, has_regions.then(|| (100.0 * mix.scoped_share).round())),
    ];
    for (key, number) in figures {
        let value = number.and_then(|number| key.spec().check(Value::Number((number * 1000.0).round() / 1000.0)).ok());
        if let Some(value) = value {
            plan.traffic.set(key, &value);
        }
    }
    if mix.flood_adverts > 0.0 && plan.repeater.get(NodeKey::FloodAdvertInterval).is_none() {
        let advertisers = plan.nodes().len() as f64 - f64::from(companions);
        let hours = (advertisers / mix.flood_adverts).round().clamp(3.0, 168.0);
        plan.repeater.set(NodeKey::FloodAdvertInterval, Value::Number(hours)).expect("within the range");
    }
    plan.observed_traffic = Some(plan.traffic.clone());
    format!("{seen}, which is now the plan's traffic. Observers miss some, so the real load is no lower.")
}
