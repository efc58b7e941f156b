//! The companion's answers, frame by frame.

use super::{FakeMesh, PIN, RADIO};

const RSSI: u8 = -99_i8 as u8;

fn padded(text: &str, bytes: usize) -> Vec<u8> {
    let mut padded = text.as_bytes().to_vec();
    padded.resize(bytes, 0);
    padded
}

fn number_at(body: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(*body[at..].first_chunk().unwrap())
}

impl FakeMesh {
    /// The reply, and then what comes back by air. Nothing does if the packet `is_lost`.
    pub fn handle(&mut self, body: &[u8], is_lost: bool) -> [Vec<Vec<u8>>; 2] {
        self.requests.push(body.to_vec());
        if ![2, 26, 36, 50, 55, 57].contains(&body[0]) {
            return [self.local(body), Vec::new()];
        }
        self.clock_s += 1;
        let (reply, pushes) = match body[0] {
            36 => self.trace(body),
            55 => (vec![0], self.discover(body)),
            _ => match self.contact_at(if body[0] == 2 { &body[7..13] } else { &body[1..33] }) {
                Some(target) => self.remote(target, body, is_lost),
                None => return [vec![vec![1, 2]], Vec::new()],
            },
        };
        self.transmitted_ms.push(self.now_ms);
        [vec![reply], if is_lost { Vec::new() } else { pushes }]
    }

    fn contact_at(&self, prefix: &[u8]) -> Option<usize> {
        self.contacts.keys().copied().find(|&number| self.repeaters[number].key.starts_with(prefix))
    }

    fn contact_frame(&self, number: usize) -> Vec<u8> {
        let repeater = &self.repeaters[number];
        let route = self.contacts[&number].as_ref();
        let mut path: Vec<u8> = route.into_iter().flatten().map(|&relay| self.repeaters[relay].key[0]).collect();
        path.resize(64, 0);
        let head = [2, 0, route.map_or(0xFF, |relays| relays.len() as u8)];
        let time = 1_754_700_000_u32.to_le_bytes();
        let [lat, lon] = repeater.position.map(|degrees| ((degrees * 1e6).round() as i32).to_le_bytes());
        [&[3][..], &repeater.key, &head, &path, &padded(&repeater.name, 32), &time, &lat, &lon, &time].concat()
    }

    fn local(&mut self, body: &[u8]) -> Vec<Vec<u8>> {
        let contact = body.get(1..33).and_then(|key| self.contact_at(key));
        vec![match (body[0], contact) {
            (22, _) => {
                let head = [13, 13, (self.max_contacts / 2) as u8, 40];
                let texts = [padded("14 Aug 2026", 12), padded("MeshcoreSim host", 40), padded("v1.17.1", 20)];
                [&head[..], &PIN.to_le_bytes(), &texts.concat(), &[self.is_repeating.into(), 0]].concat()
            }
            (1, _) => {
                let [frequency, bandwidth, sf, cr] = self.tuning;
                let radio = [&frequency.to_le_bytes()[..], &bandwidth.to_le_bytes(), &[sf as u8, cr as u8]].concat();
                [&[5, 1, 22, 22][..], &self.key, &[0; 12], &radio, hex::encode_upper(&self.key[..4]).as_bytes()]
                    .concat()
            }
            (6, _) if number_at(body, 1) < self.clock_s => vec![1, 6],
            (6, _) => {
                self.clock_s = number_at(body, 1);
                vec![0]
            }
            (4, _) => {
                let begin = [&[2][..], &(self.contacts.len() as u32).to_le_bytes()].concat();
                let end = [&[4][..], &1_754_700_000_u32.to_le_bytes()].concat();
                let contacts = self.contacts.keys().map(|&number| self.contact_frame(number));
                return [begin].into_iter().chain(contacts).chain([end]).collect();
            }
            (30, Some(number)) => self.contact_frame(number),
            (13, Some(number)) => {
                self.contacts.insert(number, None);
                vec![0]
            }
            (30 | 13, None) => vec![1, 2],
            (9, _) => {
                assert_eq!(body.len(), 148);
                let number = self.repeaters.iter().position(|repeater| repeater.key == body[1..33]).unwrap();
                let relay = |hash: &u8| self.repeaters.iter().position(|repeater| repeater.key[0] == *hash).unwrap();
                let route = (body[35] != 0xFF).then(|| body[36..][..body[35].into()].iter().map(relay).collect());
                self.contacts.insert(number, route);
                vec![0]
            }
            (10, _) => self.queue.pop_front().unwrap_or(vec![10]),
            (11, _) => {
                self.tuning = [number_at(body, 1), number_at(body, 5), body[9].into(), body[10].into()];
                vec![0]
            }
            (56, _) if body[1] == 1 => vec![24, 1, 0x9d, 0xff, RSSI, 22, 5, 0, 0, 0, 10, 0, 0, 0],
            _ => vec![1, 1],
        }]
    }

    fn sent(is_flood: bool, tag: &[u8]) -> Vec<u8> {
        [&[6, is_flood.into()][..], tag, &800_u32.to_le_bytes()].concat()
    }

    fn remote(&mut self, target: usize, body: &[u8], is_lost: bool) -> (Vec<u8>, Vec<Vec<u8>>) {
        let known = self.contacts[&target].clone();
        let key = self.repeaters[target].key;
        let tag = match body[0] {
            2 => [0; 4],
            26 => *key.first_chunk().unwrap(),
            _ => self.clock_s.to_le_bytes(),
        };
        let sent = Self::sent(known.is_none(), &tag);
        let route =
            known.clone().map_or_else(|| self.flood(target), |relays| self.works(&relays, target).then_some(relays));
        let Some(route) = route.filter(|_| !is_lost) else { return (sent, Vec::new()) };
        let answer = |data: Vec<u8>| {
            // The tag and the data are padded to whole blocks of the cipher.
            let zeros = vec![0; (4 + data.len()).next_multiple_of(16) - 4 - data.len()];
            [&[0x8C, 0][..], &tag, &data, &zeros].concat()
        };
        let listed = self.repeaters[target].listed;
        let push = match body[0] {
            26 => self.log_in(target, &body[33..]),
            50 if listed.is_some() => self.binary(target, &body[33..]).map(answer),
            57 if known.is_some() && body[33] == 1 => {
                let back: Vec<_> = route.iter().rev().map(|&relay| self.repeaters[relay].key[0]).collect();
                let regions = self.repeaters[target].allowed_regions();
                (body[35..] == back).then(|| answer([&self.clock_s.to_le_bytes()[..], regions.as_bytes()].concat()))
            }
            2 if listed == Some(true) => Some(self.command(target, &route, &String::from_utf8_lossy(&body[13..]))),
            _ => None,
        };
        let is_new_route = push.is_some() && known.is_none();
        if is_new_route {
            self.contacts.insert(target, Some(route));
        }
        (sent, is_new_route.then(|| [&[0x81][..], &key].concat()).into_iter().chain(push).collect())
    }

    fn log_in(&mut self, target: usize, password: &[u8]) -> Option<Vec<u8>> {
        let repeater = &mut self.repeaters[target];
        let is_admin = match repeater.listed {
            Some(is_admin) if password.is_empty() => is_admin,
            _ if password == repeater.admin_password.as_bytes() => true,
            _ if password == repeater.guest_password.as_bytes() => false,
            _ => return None,
        };
        repeater.listed = Some(is_admin);
        let permissions = [3 * u8::from(is_admin), 2];
        Some([&[0x85, is_admin.into()][..], &repeater.key[..6], &self.clock_s.to_le_bytes(), &permissions].concat())
    }

    fn binary(&self, target: usize, request: &[u8]) -> Option<Vec<u8>> {
        let repeater = &self.repeaters[target];
        Some(match *request {
            [1, ..] => {
                let levels = [4200, 0, repeater.noise_dbm, -97].map(i16::to_le_bytes).concat();
                let counters = [22, 15, 90, 7200, 7, 8, 13, 9].map(u32::to_le_bytes).concat();
                [
                    levels,
                    counters,
                    [0, 29, 0, 5].map(u16::to_le_bytes).concat(),
                    [360, 0].map(u32::to_le_bytes).concat(),
                ]
                .concat()
            }
            [6, 0, count, low, high, _, key_bytes, ..] => {
                let all = self.neighbours(target);
                let fitting = usize::from(count).min(130 / (usize::from(key_bytes) + 5));
                let page: Vec<_> = all.iter().skip(u16::from_le_bytes([low, high]).into()).take(fitting).collect();
                let mut data = [all.len() as u16, page.len() as u16].map(u16::to_le_bytes).concat();
                for &(from, quarters) in page {
                    data.extend(&self.repeaters[from].key[..key_bytes.into()]);
                    data.extend([42, 0, 0, 0, quarters as u8]);
                }
                data
            }
            [7, ..] => format!("{}\n{}\n", repeater.version, repeater.name).into_bytes(),
            _ => return None,
        })
    }

    fn command(&mut self, target: usize, route: &[usize], text: &str) -> Vec<u8> {
        let (mark, line) = if text.as_bytes().get(2) == Some(&b'|') { text.split_at(3) } else { ("", text) };
        let snr = self.hears(route.first().copied().unwrap_or(target), RADIO).unwrap();
        let repeater = &mut self.repeaters[target];
        let reply = format!("{mark}{}", repeater.run(line, self.now_ms));
        let head = [&[16, snr, 0, 0][..], &repeater.key[..6], &[0xFF, 1], &self.clock_s.to_le_bytes()].concat();
        self.queue.push_back([&head, reply.as_bytes()].concat());
        vec![0x83]
    }

    fn trace(&self, body: &[u8]) -> (Vec<u8>, Vec<Vec<u8>>) {
        let hashes = &body[10..];
        let follow = || {
            let mut sender = RADIO;
            let mut snrs = Vec::new();
            for hash in hashes.chunks(1 << (body[9] & 3)) {
                let fits = |&next: &usize| self.repeaters[next].key.starts_with(hash) && self.repeats(next);
                let mut heard =
                    (0..self.repeaters.len()).filter(fits).filter_map(|next| Some((next, self.hears(sender, next)?)));
                let (next, snr) = heard.next()?;
                snrs.push(snr);
                sender = next;
            }
            snrs.push(self.hears(sender, RADIO)?);
            Some([&[0x89, 0, hashes.len() as u8, body[9]][..], &body[1..9], hashes, &snrs].concat())
        };
        (Self::sent(false, &body[1..5]), Vec::from_iter(follow()))
    }

    fn discover(&self, body: &[u8]) -> Vec<Vec<u8>> {
        let answer = |number: usize| {
            let head = [0x8E, self.hears(number, RADIO)?, RSSI, 0, 0x92, self.hears(RADIO, number)?];
            let key = &self.repeaters[number].key[..if body[1] == 0x81 { 8 } else { 32 }];
            Some([&head[..], &body[3..7], key].concat())
        };
        (0..self.repeaters.len()).filter(|&number| self.repeats(number)).filter_map(answer).collect()
    }
}
