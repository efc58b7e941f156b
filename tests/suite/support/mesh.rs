//! Small meshes with set signal strengths, on a channel with no fading.

use std::sync::Arc;

use ridgehop::keyed::Key;
use ridgehop::meshcore::Role;
use ridgehop::network::NodeIndex;
use ridgehop::plan::{Background, Key as _, ListedMessage, Node, NodeId, NodeKey, ObservedLink, Plan};
use ridgehop::progress::Progress;
use ridgehop::sim::{
    Content, DisabledMechanisms, Mechanism, Outcome, PacketKind, Scenario, Trace, Transmission, simulator,
};
use ridgehop::study::trials::run::RunReport;
use ridgehop::terrain::Terrain;

/// On SF8, 62.5 kHz and CR 4/8, where a 37-byte frame lasts 508.928 ms and the floor is -10 dB.
/// A node's role follows its name's first letter: R repeats, S is a sensor, M a room, and the rest are companions.
#[derive(Clone)]
pub struct Mesh {
    pub plan: Plan,
    pub without: DisabledMechanisms,
}

impl Mesh {
    pub fn new() -> Self {
        let quiet = "links.source=observed radio.cr=8 channel.fading_db=0 channel.error_curve_db=0 traffic.channel_per_hour=0 \
            traffic.direct_per_hour=0 traffic.adverts=off repeater.alerts_per_hour=0 warm_up_s=0 duty_at_start=full";
        Self { plan: Plan::default(), without: DisabledMechanisms::default() }.set(quiet)
    }

    /// Two-way links at 10 dB between each of `names` and the next.
    pub fn chain(mut self, names: &str) -> Self {
        let names: Vec<_> = names.split(' ').collect();
        for name in names.iter() {
            self.id(name);
        }
        names.array_windows().fold(self, |mesh, [a, b]| mesh.hears(a, b, 10.0).hears(b, a, 10.0))
    }

    /// Plan-wide settings, as `key=value` with spaces between.
    pub fn set(mut self, settings: &str) -> Self {
        for (key, value) in settings.split_whitespace().filter_map(|setting| setting.split_once('=')) {
            self.plan.set(key, value).unwrap();
        }
        self
    }

    pub fn without(self, mechanism: Mechanism) -> Self {
        Self { without: [mechanism].into_iter().collect(), ..self }
    }

    pub fn id(&mut self, name: &str) -> NodeId {
        let role = [('R', Role::Repeater), ('S', Role::Sensor), ('M', Role::Room)]
            .into_iter()
            .find(|(letter, _)| name.starts_with(*letter));
        self.plan.find(name).map(|node| node.id).unwrap_or_else(|_| {
            // Keys that differ in their first byte, unless a test says otherwise.
            let public_key = Some(format!("{:02x}aabb", 1 + self.plan.nodes().len() % 250).try_into().unwrap());
            self.plan
                .add_node(Node { public_key, ..Node::new(name, role.map_or(Role::Companion, |(_, role)| role), None) })
        })
    }

    pub fn hears(mut self, listener: &str, sender: &str, snr_db: f64) -> Self {
        let link = ObservedLink {
            from: self.id(sender),
            to: self.id(listener),
            snr_db: Some(snr_db),
            count: None,
            inferred: false,
            measured: None,
        };
        Arc::make_mut(&mut self.plan.observed_links).push(link);
        self
    }

    pub fn node(mut self, name: &str, settings: &str) -> Self {
        let id = self.id(name);
        self.plan.change_node(id, |node| {
            for (key, text) in settings.split_whitespace().filter_map(|setting| setting.split_once('=')) {
                match key {
                    "key" => node.public_key = Some(text.to_owned().try_into().unwrap()),
                    "at" => node.position = Some(text.parse().unwrap()),
                    _ => {
                        let key = NodeKey::parse(key).unwrap();
                        node.settings.set(key, key.spec().parse(text).unwrap()).unwrap();
                    }
                }
            }
        });
        self
    }

    pub fn list(mut self, message: ListedMessage) -> Self {
        Arc::make_mut(&mut self.plan.messages).push(message);
        self
    }

    /// A channel message in a 37-byte frame.
    pub fn sends(mut self, from: &str, at_ms: u32) -> Self {
        let from = self.id(from);
        self.list(ListedMessage { at_ms, from, payload_bytes: Some(35), ..Default::default() })
    }

    /// A direct message in a 22-byte frame.
    pub fn texts(mut self, from: &str, to: &str, at_ms: u32) -> Self {
        let from = self.id(from);
        let to = Some(self.id(to));
        self.list(ListedMessage { at_ms, from, to, text: Some("hello".into()), ..Default::default() })
    }

    pub fn jams(mut self, from: &str, at_ms: u32, frame_bytes: u8) -> Self {
        let from = self.id(from);
        self.plan.background.push(Background { from, at_s: f64::from(at_ms) / 1000.0, every_s: None, frame_bytes });
        self
    }

    pub fn scenario(&self) -> Scenario {
        self.plan.validate().unwrap();
        Scenario::new(&super::network(&self.plan, &Terrain::default()), self.without, &Progress::default()).unwrap()
    }

    pub fn play(&self) -> Played {
        self.play_many(1).remove(0)
    }

    pub fn play_many(&self, trials: u64) -> Vec<Played> {
        let scenario = self.scenario();
        let progress = Progress::default();
        let mut simulator = simulator(&scenario, Trace::default(), &progress);
        let mut play = |trial| {
            simulator.run(Key::for_trial(1, trial)).unwrap();
            Played {
                trace: simulator.recorder().clone(),
                names: self.plan.nodes().iter().map(|node| node.name.clone()).collect(),
            }
        };
        (0..trials).map(&mut play).collect()
    }

    pub fn report(&self, trials: usize) -> RunReport {
        super::report(super::network(&self.plan, &Terrain::default()), self.without, trials)
    }
}

pub struct Played {
    pub trace: Trace,
    names: Vec<String>,
}

impl Played {
    fn index(&self, name: &str) -> NodeIndex {
        NodeIndex::new(self.names.iter().position(|other| other == name).unwrap())
    }

    /// What became of each frame at this node, in order.
    pub fn outcomes(&self, name: &str) -> Vec<Outcome> {
        self.trace
            .receptions
            .iter()
            .filter(|traced| traced.reception.listener == self.index(name))
            .map(|traced| traced.outcome)
            .collect()
    }

    pub fn sent(&self, name: &str) -> Vec<(Transmission, Content)> {
        self.trace.air.frames.iter().filter(|(frame, _)| frame.sender == self.index(name)).copied().collect()
    }

    pub fn starts_ms(&self, name: &str) -> Vec<f64> {
        self.sent(name).iter().map(|(frame, _)| frame.start.micros() as f64 / 1000.0).collect()
    }

    /// Each frame as its sender, its kind, whether it was routed, and its length.
    pub fn script(&self) -> Vec<(&str, PacketKind, bool, u16)> {
        self.trace
            .air
            .frames
            .iter()
            .map(|(frame, content)| (&*self.names[frame.sender], content.kind, content.is_routed, content.bytes))
            .collect()
    }
}
