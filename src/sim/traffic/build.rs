//! From the plan's description of traffic to its senders.

use std::collections::{BTreeSet, HashMap};

use super::{
    Burst, Message, MessageKind, NodeTraffic, PeriodicMessage, Person, Regions, Sensor, Traffic, TrafficProfile,
};
use crate::error::{Error, Result};
use crate::keyed::{Key, Purpose};
use crate::meshcore::region::bare;
use crate::meshcore::{Role, frame};
use crate::network::{Network, NodeIndex, Population};
use crate::plan::{self, NodeKey, Plan};
use crate::sim::participants::{Participant, Participants};
use crate::units::Time;

const MAX_REGIONS: usize = 127;
const MAX_ROOM_CLIENTS: usize = 20;

fn gap(per_hour: f64) -> Option<f64> {
    (per_hour > 0.0).then(|| 3600.0 / per_hour)
}

/// The plan's traffic settings, then each group's.
fn settings_by_group(plan: &Plan) -> Vec<plan::Traffic> {
    let of_group = |group: &plan::Group| {
        let mut settings = plan::Traffic { people: None, ..plan.traffic.clone() };
        group.traffic.apply(&mut settings);
        settings
    };
    std::iter::once(plan.traffic.clone()).chain(plan.groups.iter().map(of_group)).collect()
}

impl Traffic {
    pub(in crate::sim) fn new(
        network: &Network,
        population: &Population,
        participants: &Participants<'_>,
    ) -> Result<Self> {
        let plan = &network.plan;
        let members = &participants.members;
        let settings = settings_by_group(plan);
        let mut traffic =
            Self { plan_nodes: network.nodes.len(), people_are_audience: population.is_on_ground, ..Self::default() };
        traffic.name_regions(plan, &settings, members)?;

        // A node in several groups belongs to the last.
        let mut group_of: Vec<_> = members.iter().map(|member| (member.role == Role::Companion).then_some(0)).collect();
        for (index, group) in plan.groups.iter().enumerate() {
            for node in group.members.iter().filter_map(|&id| network.index_of(id)) {
                group_of[node] = Some(index + 1);
            }
        }
        traffic.nodes = members
            .iter()
            .zip(&group_of)
            .map(|(member, group)| traffic.describe(member, group.map(|group| &settings[group])))
            .collect();
        let regions_at = |repeater: Option<usize>| {
            let of_repeater = repeater.map_or(&[][..], |repeater| &members[repeater].settings.member_of);
            traffic.regions_of(&[of_repeater, &population.handheld.member_of].concat())
        };
        traffic.spots = population.spots.iter().map(|spot| regions_at(spot.repeater)).collect();
        traffic.region_sizes = (0..=traffic.regions.len() as u8)
            .map(|region| NodeIndex::all(members.len()).filter(|&node| traffic.is_member(node, region)).count() as u32)
            .collect();

        for (group, settings) in settings.iter().enumerate() {
            let devices: Vec<_> = NodeIndex::all(members.len())
                .filter(|&node| group_of[node] == Some(group) && !members[node].is_unknown)
                .collect();
            let people =
                if participants.assumed_people > 0 { Some(participants.assumed_people) } else { settings.people };
            traffic.add_people(members, devices, people, settings);
        }
        traffic.join_rooms(members);
        traffic.add_periodic(network, members);
        traffic.add_listed(network, members);
        let profile_of =
            |name: &String| plan.groups.iter().position(|group| group.name == *name).map(|index| index + 1);
        traffic.bursts = (plan.bursts.iter())
            .map(|burst| Burst {
                at: Time::from_seconds(burst.at_s),
                over: Time::from_seconds(burst.over_s),
                messages: burst.messages,
                profile: burst.group.as_ref().and_then(profile_of),
            })
            .collect();
        Ok(traffic)
    }

    fn name_regions(&mut self, plan: &Plan, settings: &[plan::Traffic], members: &[Participant<'_>]) -> Result<()> {
        let scopes = (settings.iter().map(|settings| &settings.region))
            .chain(plan.messages.iter().map(|message| &message.region))
            .chain(members.iter().map(|member| &member.settings.default_region));
        let keeps_local = settings.iter().any(|settings| settings.local_percent > 0.0);
        let homes = members.iter().filter_map(|member| member.settings.member_of.first()).filter(|_| keeps_local);
        let names: BTreeSet<&str> = scopes.flatten().chain(homes).map(|name| bare(name)).collect();
        if names.len() > MAX_REGIONS {
            return Err(Error::BadInput(format!(
                "traffic is scoped to {} regions, and the limit is {MAX_REGIONS}",
                names.len()
            )));
        }
        self.regions = names.into_iter().map(str::to_owned).collect();
        Ok(())
    }

    fn region_number(&self, name: Option<&String>) -> u8 {
        name.and_then(|name| self.regions.iter().position(|region| region == bare(name)))
            .map_or(0, |index| index as u8 + 1)
    }

    fn regions_of(&self, member_of: &[String]) -> Regions {
        Regions { membership: self.region_bits(member_of) | 1, home: self.region_number(member_of.first()) }
    }

    /// A node that people use floods as they do; any other, as it floods its adverts.
    fn describe(&self, member: &Participant<'_>, people: Option<&plan::Traffic>) -> NodeTraffic {
        let settings = &member.settings;
        let (hash_size, region) = people
            .map_or((settings.advert_hash_size, &settings.default_region), |people| (people.hash_size, &people.region));
        let is_in_regions = !member.is_assumed && !member.is_unknown;
        NodeTraffic {
            regions: if is_in_regions {
                self.regions_of(&settings.member_of)
            } else {
                Regions { membership: 0, home: 0 }
            },
            hash_size: if settings.firmware.has_long_hashes() { hash_size } else { 1 },
            region: self.region_number(region.as_ref()),
            local_share: people.map_or(0.0, |people| people.local_percent as f32 / 100.0),
            name_bytes: member.name_bytes as u8,
        }
    }

    /// Deals `people` out among `devices`; one each if the number is not given.
    fn add_people(
        &mut self,
        members: &[Participant<'_>],
        mut devices: Vec<NodeIndex>,
        people: Option<u32>,
        settings: &plan::Traffic,
    ) {
        let profile = self.profiles.len();
        self.profiles.push(TrafficProfile {
            gaps: [
                (Purpose::ChannelMessage, gap(settings.channel_per_hour)),
                (Purpose::DirectMessage, gap(settings.direct_per_hour)),
                (Purpose::RoomPost, gap(settings.room_posts_per_hour)),
                (Purpose::Request, gap(settings.requests_per_hour)),
            ],
            request_bytes: settings.request_bytes,
            text_bytes: settings.text_bytes,
            known_routes: settings.known_routes_percent / 100.0,
        });
        devices.sort_by_key(|&node| members[node].key);
        // Round the devices as often as needed. A seat is a person's number on one device.
        let seats = (0..).flat_map(|seat| devices.iter().map(move |&node| (node, seat)));
        let count = if devices.is_empty() { 0 } else { people.map_or(devices.len(), |people| people as usize) };
        for (node, seat) in seats.take(count) {
            self.people.push(Person { node, key: members[node].key.with(seat), profile, room: None });
            if seat == 0 {
                self.devices.push((node, members[node].key));
            }
        }
    }

    /// Each device that posts joins one room, picked at random, while that room has places left.
    fn join_rooms(&mut self, members: &[Participant<'_>]) {
        let rooms: Vec<NodeIndex> = NodeIndex::all(members.len())
            .filter(|&node| members[node].role == Role::Room && !members[node].is_unknown)
            .collect();
        let mut room_of = HashMap::new();
        let mut taken = HashMap::<NodeIndex, usize>::new();
        for person in
            self.people.iter_mut().filter(|person| self.profiles[person.profile].mean_gap(Purpose::RoomPost).is_some())
        {
            person.room = *room_of.entry(person.node).or_insert_with(|| {
                let open =
                    rooms.iter().filter(|&room| *room != person.node && taken.get(room) != Some(&MAX_ROOM_CLIENTS));
                let room = *open.max_by_key(|&&room| members[person.node].key.and(members[room].key))?;
                *taken.entry(room).or_default() += 1;
                self.clients.push((room, person.node));
                Some(room)
            });
        }
        self.clients.sort_unstable();
    }

    pub(super) fn template(&self, from: NodeIndex, key: Key, kind: MessageKind, payload_bytes: usize) -> Message {
        let (hash_size, region) = self.flood_style(from);
        Message {
            at: Time::ZERO,
            from,
            key,
            kind,
            payload_bytes: payload_bytes as u8,
            hash_size,
            region,
            is_route_known: false,
            measured: false,
            people: 0,
        }
    }

    fn add_periodic(&mut self, network: &Network, members: &[Participant<'_>]) {
        for (node, member) in NodeIndex::enumerate(members) {
            let settings = &member.settings;
            let adverts = [
                (Purpose::FloodAdvert, MessageKind::FloodAdvert, settings.flood_advert_hours * 3600.0),
                (Purpose::LocalAdvert, MessageKind::LocalAdvert, settings.advert_minutes * 60.0),
            ];
            let advertises = network.plan.traffic.adverts && settings.uses(member.role, NodeKey::AdvertInterval);
            for (purpose, kind, seconds) in adverts.into_iter().filter(|advert| advertises && advert.2 > 0.0) {
                let message = self.template(
                    node,
                    member.key.to(purpose),
                    kind,
                    frame::advert_payload(member.name_bytes, member.is_placed),
                );
                self.periodic.push(PeriodicMessage { message, period: Time::from_seconds(seconds), first: None });
            }
            if let Some(gap) =
                gap(settings.alerts_per_hour).filter(|_| member.role == Role::Sensor && !member.is_unknown)
            {
                self.sensors.push(Sensor { node, key: member.key, gap, urgent: settings.urgent_alerts });
            }
        }
        for background in &network.plan.background {
            let Some(node) = network.index_of(background.from) else { continue };
            let first = Time::from_seconds(background.at_s);
            let key = members[node].key.to(Purpose::Background).with(first.0);
            let message =
                self.template(NodeIndex::new(node), key, MessageKind::Background, background.frame_bytes.into());
            self.periodic.push(PeriodicMessage {
                message,
                period: background.every_s.map_or(Time::NEVER, Time::from_seconds),
                first: Some(first),
            });
        }
    }

    fn add_listed(&mut self, network: &Network, members: &[Participant<'_>]) {
        let plan = &network.plan;
        let mut sent = vec![0; members.len()];
        let is_unknown = |id| network.index_of(id).is_some_and(|node| members[node].is_unknown);
        for listed in
            plan.messages.iter().filter(|listed| !is_unknown(listed.from) && !listed.to.is_some_and(is_unknown))
        {
            let Some(from) = network.index_of(listed.from) else { continue };
            let text_bytes = listed.text.as_ref().map_or(plan.traffic.text_bytes.into(), String::len);
            let (kind, sized_from_text) = match listed.to.and_then(|to| network.index_of(to)) {
                Some(to) => (MessageKind::Direct { to: NodeIndex::new(to) }, frame::direct_text_payload(text_bytes)),
                None => (MessageKind::Channel, frame::channel_text_payload(members[from].name_bytes, text_bytes)),
            };
            sent[from] += 1;
            let key = members[from].key.to(Purpose::Listed).with(sent[from]);
            let mut message = self.template(
                NodeIndex::new(from),
                key,
                kind,
                listed.payload_bytes.map_or(sized_from_text, usize::from),
            );
            if members[from].role != Role::Companion {
                // Whoever is typing at it, the message is not one of its adverts.
                message.hash_size =
                    if members[from].settings.firmware.has_long_hashes() { plan.traffic.hash_size } else { 1 };
                message.region = self.region_number(plan.traffic.region.as_ref());
            }
            if listed.region.is_some() {
                message.region = self.region_number(listed.region.as_ref());
            }
            self.listed.push(Message { at: Time::from_millis(listed.at_ms.into()), ..message });
        }
        self.listed.sort_by_key(|message| (message.at, message.from));
        let senders =
            NodeIndex::all(network.nodes.len()).filter(|&node| sent[node] > 0 || members[node].role == Role::Companion);
        self.redrawn_senders =
            plan.trial.redraw_listed.then(|| senders.map(|node| (node, members[node].key)).collect());
    }
}
