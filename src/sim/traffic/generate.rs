//! One trial's messages.

use super::{Message, MessageKind, Person, Traffic, TrafficProfile};
use crate::keyed::{Key, Purpose};
use crate::meshcore::frame;
use crate::network::NodeIndex;
use crate::sim::Span;
use crate::units::Time;

/// A person's direct messages go to this many others, so that routes get used again.
const CONTACTS: u64 = 3;
/// Longer than any trial, and short enough that times do not overflow.
const MAX_GAP_S: f64 = 1e9;

/// The times and keys of a Poisson process over the whole trial. It runs outwards from the start
/// of the measured span, so that the length of the warm-up does not move measured messages.
fn poisson(key: Key, mean_gap: f64, span: Span) -> impl Iterator<Item = (Time, Key)> {
    let outwards = move |direction: u64, limit: Time| {
        (0..).scan(Time::ZERO, move |offset, sequence: u64| {
            let key = key.with(2 * sequence + direction);
            let gap_s = mean_gap * key.to(Purpose::Timing).exponential();
            *offset += Time::from_seconds(gap_s.min(MAX_GAP_S));
            (*offset < limit).then_some((*offset, key))
        })
    };
    let before = outwards(1, span.margin).map(move |(offset, key)| (span.start() - offset, key));
    before.chain(outwards(0, span.duration + span.margin).map(move |(offset, key)| (span.start() + offset, key)))
}

/// The whole numbers `n` for which `first + n × period` falls in the trial, with those times.
fn recurrences(first: Time, period: Time, span: Span, from_the_start: bool) -> impl Iterator<Item = (Time, u64)> {
    let earlier = if from_the_start { (span.start() + first).0 / period.0 } else { 0 };
    let times =
        (0..).map(move |count| (span.start() + first + period * count - period * earlier, count.wrapping_sub(earlier)));
    times.take_while(move |(at, _)| *at < span.end() + span.margin)
}

impl TrafficProfile {
    fn draw_text_bytes(&self, key: Key) -> usize {
        let half = u64::from(self.text_bytes / 2);
        let bytes = u64::from(self.text_bytes) - half + key.with(0).below(2 * half + 1);
        bytes.min(frame::MAX_TEXT_BYTES as u64) as usize
    }
}

impl Traffic {
    /// With `is_lasting`, listed messages stand for a lasting load and recur, unmeasured, in the margins.
    pub fn generate(&self, trial: Key, spots: &[usize], span: Span, is_lasting: bool, messages: &mut Vec<Message>) {
        messages.clear();
        let mut add = |at: Time, message: Message| {
            let measured = (span.start()..span.end()).contains(&at) && message.kind != MessageKind::Background;
            let mut message = Message { at, measured, region: self.scope(&message, spots), ..message };
            self.address(&mut message, spots);
            messages.push(message);
        };
        for listed in self.listed.iter().take_while(|listed| listed.at < span.duration) {
            let period = if is_lasting { span.duration } else { Time::NEVER };
            for (at, count) in recurrences(listed.at, period, span, is_lasting) {
                let message = Message { at, key: trial.and(listed.key).with(count), ..*listed };
                let message = self.redrawn(message, listed.at, span);
                if (Time::ZERO..span.end() + span.margin).contains(&message.at) {
                    add(message.at, message);
                }
            }
        }
        for periodic in &self.periodic {
            let key = trial.and(periodic.message.key);
            let first = periodic
                .first
                .unwrap_or_else(|| Time::from_micros(key.to(Purpose::Timing).below(periodic.period.micros())));
            for (at, count) in recurrences(first, periodic.period, span, periodic.first.is_none()) {
                add(at, Message { key: key.with(count), ..periodic.message });
            }
        }
        for person in &self.people {
            for (purpose, gap) in self.profiles[person.profile].gaps {
                let Some(gap) = gap else { continue };
                for (at, key) in poisson(trial.and(person.key).to(purpose), gap, span) {
                    if let Some(message) = self.compose(trial, person, purpose, key) {
                        add(at, message);
                    }
                }
            }
        }
        for sensor in &self.sensors {
            let key = trial.and(sensor.key).to(Purpose::Alert);
            let Some((to, is_route_known)) =
                self.pick_addressee(trial, key, (sensor.node, sensor.key), &self.profiles[0])
            else {
                continue;
            };
            for (at, key) in poisson(key, sensor.gap, span) {
                let payload = frame::direct_text_payload(self.profiles[0].draw_text_bytes(key));
                let kind = MessageKind::Alert { to, urgent: sensor.urgent };
                add(at, Message { is_route_known, ..self.template(sensor.node, key, kind, payload) });
            }
        }
        for burst in &self.bursts {
            let people: Vec<_> = self
                .people
                .iter()
                .filter(|person| burst.profile.is_none_or(|profile| profile == person.profile))
                .collect();
            for number in 0..burst.messages {
                let key = trial
                    .to(Purpose::Burst)
                    .with(burst.at.0)
                    .with(burst.profile.unwrap_or(0) as u64)
                    .with(number.into());
                let at = span.start() + burst.at + Time(key.to(Purpose::Timing).below(burst.over.0 + 1));
                let sender = people.iter().max_by_key(|person| key.and(person.key)).filter(|_| at < span.end());
                if let Some(message) =
                    sender.and_then(|person| self.compose(trial, person, Purpose::ChannelMessage, key))
                {
                    add(at, message);
                }
            }
        }
        if !messages.is_sorted_by_key(|message| (message.at, message.from)) {
            messages.sort_unstable_by_key(|message| (message.at, message.from, message.key));
        }
    }

    /// The sender's home region for its share of channel messages, unless they have a scope of their own.
    fn scope(&self, message: &Message, spots: &[usize]) -> u8 {
        let (home, share) = self.kept_at_home(message, spots);
        if share > 0.0 && message.key.to(Purpose::Scope).uniform() < share { home } else { message.region }
    }

    /// A listed message that was due `offset` into its span, at another time in it and perhaps from another sender.
    fn redrawn(&self, message: Message, offset: Time, span: Span) -> Message {
        let Some(senders) = &self.redrawn_senders else { return message };
        let key = message.key.to(Purpose::Redraw);
        let at = message.at + Time::from_micros(key.below(span.duration.micros()));
        let at = at.0.checked_sub(offset.0).map_or(Time::NEVER, Time);
        // Only a message that anyone could have sent gets another sender.
        let is_from_anyone = message.kind == MessageKind::Channel && message.region == self.flood_style(message.from).1;
        let sender = senders.iter().filter(|_| is_from_anyone).max_by_key(|sender| key.and(sender.1));
        let (from, region) =
            sender.map_or((message.from, message.region), |sender| (sender.0, self.flood_style(sender.0).1));
        Message { at, from, region, ..message }
    }

    pub fn typical_message(&self, from: NodeIndex, at: Time, key: Key) -> Message {
        let payload =
            frame::channel_text_payload(self.nodes[from].name_bytes.into(), self.profiles[0].draw_text_bytes(key));
        // The people's hash size and scope, since the node itself may be a repeater.
        let style = self.people.first().map(|person| self.flood_style(person.node));
        let listed = self.listed.first().map(|message| (message.hash_size, message.region));
        let (hash_size, region) = style.or(listed).unwrap_or((1, 0));
        Message { at, hash_size, region, measured: true, ..self.template(from, key, MessageKind::Channel, payload) }
    }

    pub fn typical_direct_message(&self, [from, to]: [NodeIndex; 2], at: Time, key: Key) -> Message {
        let profile = &self.profiles[0];
        let kind = MessageKind::Direct { to };
        let payload_bytes = frame::direct_text_payload(profile.draw_text_bytes(key)) as u8;
        Message {
            kind,
            payload_bytes,
            is_route_known: key.to(Purpose::KnownRoute).uniform() < profile.known_routes,
            ..self.typical_message(from, at, key)
        }
    }

    /// `None` if there is nobody to send it to.
    fn compose(&self, trial: Key, person: &Person, purpose: Purpose, key: Key) -> Option<Message> {
        let profile = &self.profiles[person.profile];
        let from = person.node;
        let text_bytes = profile.draw_text_bytes(key);
        let (kind, is_route_known) = match purpose {
            Purpose::DirectMessage => {
                let contact =
                    trial.and(person.key).to(Purpose::Addressee).with(key.to(Purpose::Addressee).below(CONTACTS));
                let device = self.devices.iter().find(|device| device.0 == from)?;
                let (to, is_route_known) = self.pick_addressee(trial, contact, *device, profile)?;
                (MessageKind::Direct { to }, is_route_known)
            }
            Purpose::Request => {
                return Some(self.template(from, key, MessageKind::Request, profile.request_bytes.into()));
            }
            Purpose::RoomPost => {
                let is_route_known = trial.and(person.key).to(Purpose::KnownRoute).uniform() < profile.known_routes;
                (MessageKind::RoomPost { room: person.room?, text_bytes: text_bytes as u8 }, is_route_known)
            }
            _ => {
                let payload = frame::channel_text_payload(self.nodes[from].name_bytes.into(), text_bytes);
                return Some(self.template(from, key, MessageKind::Channel, payload));
            }
        };
        Some(Message { is_route_known, ..self.template(from, key, kind, frame::direct_text_payload(text_bytes)) })
    }

    /// Another device, and whether the two know their routes. The highest draw wins, so that one
    /// more device changes only the picks that it wins.
    fn pick_addressee(
        &self,
        trial: Key,
        pick: Key,
        (from, from_key): (NodeIndex, Key),
        profile: &TrafficProfile,
    ) -> Option<(NodeIndex, bool)> {
        let (to, to_key) =
            *self.devices.iter().filter(|device| device.0 != from).max_by_key(|device| pick.and(device.1))?;
        let pair = trial.to(Purpose::KnownRoute).with(from_key.bits() ^ to_key.bits());
        Some((to, pair.uniform() < profile.known_routes))
    }
}
