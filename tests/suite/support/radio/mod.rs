//! A fake companion radio with a mesh of repeaters behind it. It shares no code with the program, and is held to frames
//! that were recorded from the real firmware.

mod companion;
mod repeater;
mod wire;

use std::collections::{BTreeMap, VecDeque};

pub use self::repeater::{Repeater, Stored, tuning_of};
pub use self::wire::{Faults, Served, Shared};

/// Stands for the companion among the repeaters' numbers.
pub const RADIO: usize = usize::MAX;
/// Frames are so short on it that the program's pace costs a test little time.
pub const FAST: &str = "910.525,500,5,5";
pub const PIN: u32 = 987_654;

#[derive(Clone)]
pub struct FakeMesh {
    pub key: [u8; 32],
    pub tuning: [u32; 4],
    pub repeaters: Vec<Repeater>,
    /// By sender and listener.
    pub snr_db: BTreeMap<(usize, usize), f64>,
    /// By repeater, the relays of the route to it.
    pub contacts: BTreeMap<usize, Option<Vec<usize>>>,
    pub max_contacts: usize,
    /// Whether the companion itself is set to repeat.
    pub is_repeating: bool,
    /// The messages that wait for the app, as frames.
    pub queue: VecDeque<Vec<u8>>,
    /// Frames that it is about to send unasked.
    pub pushes: Vec<Vec<u8>>,
    /// Every frame that it was sent, and the times of those that made it transmit.
    pub requests: Vec<Vec<u8>>,
    pub transmitted_ms: Vec<u64>,
    pub now_ms: u64,
    clock_s: u32,
}

impl FakeMesh {
    pub fn new(radio: &str) -> Self {
        Self {
            key: [0x72; 32],
            tuning: tuning_of(radio),
            repeaters: Vec::new(),
            snr_db: BTreeMap::new(),
            contacts: BTreeMap::new(),
            max_contacts: 100,
            is_repeating: false,
            queue: VecDeque::new(),
            pushes: Vec::new(),
            requests: Vec::new(),
            transmitted_ms: Vec::new(),
            now_ms: 0,
            clock_s: 1_754_700_000,
        }
    }

    /// The companion, and then R1, R2 and so on in a line, 2 km apart. Each hears the one before at 5.25 dB less a dB
    /// for each hop, and the one after at 3 dB less than that.
    pub fn chain(count: usize, radio: &str) -> Self {
        let mut mesh = Self::new(radio);
        for number in 0..count {
            mesh.add(&format!("R{}", number + 1), [36.5 + 0.018 * number as f64, -84.25], radio);
            let outward = 5.25 - number as f64;
            mesh.link(number.checked_sub(1).unwrap_or(RADIO), number, [outward, outward - 3.0]);
        }
        mesh
    }

    /// As a contact without a route.
    pub fn add(&mut self, name: &str, position: [f64; 2], radio: &str) {
        let number = self.repeaters.len();
        let key = std::array::from_fn(|place| (17 + number * (3 + 2 * place) + 41 * place) as u8);
        self.repeaters.push(Repeater::new(key, name, position, radio));
        self.contacts.insert(number, None);
    }

    /// At the second, and at the first.
    pub fn link(&mut self, first: usize, second: usize, [there, back]: [f64; 2]) {
        self.snr_db.extend([((first, second), there), ((second, first), back)]);
    }

    pub fn stored(&self) -> Vec<Stored> {
        self.repeaters.iter().map(|repeater| repeater.stored.clone()).collect()
    }

    fn channel(&self, node: usize) -> [u32; 3] {
        let [frequency, bandwidth, sf, _] = self.repeaters.get(node).map_or(self.tuning, |its| its.tuning(self.now_ms));
        [frequency, bandwidth, sf]
    }

    /// In quarters of a dB.
    fn hears(&self, from: usize, to: usize) -> Option<u8> {
        let snr_db = self.snr_db.get(&(from, to)).filter(|_| self.channel(from) == self.channel(to))?;
        let deaf_on_khz = self.repeaters.get(to).and_then(|listener| listener.deaf_on_khz);
        (deaf_on_khz != Some(self.channel(to)[0])).then(|| (4.0 * snr_db).round() as i8 as u8)
    }

    fn is_linked(&self, first: usize, second: usize) -> bool {
        self.hears(first, second).and(self.hears(second, first)).is_some()
    }

    fn repeats(&self, node: usize) -> bool {
        self.repeaters[node].setting("repeat") == "on"
    }

    fn works(&self, relays: &[usize], target: usize) -> bool {
        let stops = [&[RADIO][..], relays, &[target]].concat();
        relays.iter().all(|&relay| self.repeats(relay)) && stops.array_windows().all(|&[a, b]| self.is_linked(a, b))
    }

    /// The relays of the first copy of an unscoped flood to arrive.
    fn flood(&self, target: usize) -> Option<Vec<usize>> {
        let mut routes = BTreeMap::new();
        let mut senders = VecDeque::from([(RADIO, Vec::new())]);
        while let Some((sender, relays)) = senders.pop_front() {
            for next in (0..self.repeaters.len()).filter(|&next| self.is_linked(sender, next)) {
                let is_new = !routes.contains_key(&next);
                routes.entry(next).or_insert(relays.clone());
                let repeater = &self.repeaters[next];
                let is_near = relays.len() < repeater.setting("flood.max").parse().unwrap();
                if is_new && is_near && self.repeats(next) && repeater.stored.regions[0].1 {
                    senders.push_back((next, [&relays[..], &[next]].concat()));
                }
            }
        }
        routes.remove(&target)
    }

    /// The strongest first, with quarters of a dB.
    fn neighbours(&self, node: usize) -> Vec<(usize, i8)> {
        let heard = (0..self.repeaters.len()).filter_map(|from| Some((from, self.hears(from, node)? as i8)));
        let mut heard: Vec<_> = heard.collect();
        heard.sort_by_key(|(_, quarters)| std::cmp::Reverse(*quarters));
        heard.truncate(50);
        heard
    }

    /// What a repeater's console answers on its cable, where it has more commands than by air.
    fn type_at(&mut self, node: usize, line: &str) -> String {
        let noise = self.repeaters[node].noise_dbm;
        match line {
            "stats-core" => r#"{"battery_mv":4200,"uptime_secs":7200,"errors":0,"queue_len":0}"#.into(),
            "stats-radio" => {
                format!(
                    r#"{{"noise_floor":{noise},"last_rssi":-97,"last_snr":7.25,"tx_air_secs":90,"rx_air_secs":360}}"#
                )
            }
            "stats-packets" => r#"{"recv":22,"sent":15,"flood_tx":7,"direct_tx":8,"flood_rx":13,"direct_rx":9}"#.into(),
            "neighbors" => {
                let line = |(from, quarters): &(usize, i8)| {
                    format!("{}:42:{quarters}", hex::encode_upper(&self.repeaters[*from].key[..4]))
                };
                let lines: Vec<_> = self.neighbours(node).iter().take(8).map(line).collect();
                if lines.is_empty() { "-none-".into() } else { lines.join("\n") }
            }
            _ => self.repeaters[node].run(line, self.now_ms),
        }
    }
}
