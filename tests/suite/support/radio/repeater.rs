//! A repeater's console, as the firmware's `CommonCLI.cpp` has it.

use std::collections::BTreeMap;

const STOCK: &str = "tx=22 af=1.0 repeat=on txdelay=0.5 direct.txdelay=0.3 rxdelay=0.0 flood.max=64 \
    flood.max.unscoped=64 flood.max.advert=8 loop.detect=off cad=off int.thresh=0 multi.acks=0 flood.advert.interval=47 \
    advert.interval=0 path.hash.mode=0 powersaving=off";
const FLOATS: [&str; 4] = ["af", "txdelay", "direct.txdelay", "rxdelay"];

/// All that a change can alter and an undo must restore.
#[derive(Clone, Debug, PartialEq)]
pub struct Stored {
    pub settings: BTreeMap<String, String>,
    /// Each with whether it floods, as in use and as saved. The first is `*`.
    pub regions: Vec<(String, bool)>,
    pub saved_regions: Vec<(String, bool)>,
    pub default_region: Option<String>,
}

#[derive(Clone)]
pub struct Repeater {
    pub key: [u8; 32],
    pub name: String,
    pub position: [f64; 2],
    pub version: String,
    pub board: String,
    pub noise_dbm: i16,
    pub stored: Stored,
    pub admin_password: String,
    pub guest_password: String,
    /// Whether the companion is listed, and if so whether as an admin.
    pub listed: Option<bool>,
    /// A setting whose changes it confirms and then forgets.
    pub forgets: Option<&'static str>,
    /// A frequency at which its antenna does not work.
    pub deaf_on_khz: Option<u32>,
    /// Every line that it was given.
    pub lines: Vec<String>,
    in_use: String,
    /// The radio settings of `tempradio`, from and until.
    trial: Option<(String, u64, u64)>,
}

/// Frequency in kHz, bandwidth in Hz, SF and CR.
pub fn tuning_of(text: &str) -> [u32; 4] {
    let numbers: Vec<f64> = text.split(',').map(|number| number.parse().unwrap()).collect();
    [1000.0 * numbers[0], 1000.0 * numbers[1], numbers[2], numbers[3]].map(|number| number.round() as u32)
}

/// With the noise of a 32-bit float.
fn float_text(text: &str) -> String {
    let long = format!("{:.7}", text.parse::<f32>().unwrap());
    let short = long.trim_end_matches('0');
    if short.ends_with('.') { format!("{short}0") } else { short.to_owned() }
}

impl Repeater {
    pub fn new(key: [u8; 32], name: &str, position: [f64; 2], radio: &str) -> Self {
        let stock = STOCK.split_whitespace().filter_map(|pair| pair.split_once('=')).chain([("radio", radio)]);
        let regions = vec![("*".to_owned(), true)];
        Self {
            key,
            name: name.into(),
            position,
            version: "v1.17.1".into(),
            board: "RAK 4631".into(),
            noise_dbm: -97,
            stored: Stored {
                settings: stock.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
                saved_regions: regions.clone(),
                regions,
                default_region: None,
            },
            admin_password: "password".into(),
            guest_password: String::new(),
            listed: None,
            forgets: None,
            deaf_on_khz: None,
            lines: Vec::new(),
            in_use: radio.into(),
            trial: None,
        }
    }

    pub fn setting(&self, name: &str) -> &str {
        &self.stored.settings[name]
    }

    /// As its owner would, with nothing added to `lines`.
    pub fn configure(&mut self, lines: &[&str]) {
        for line in lines {
            let reply = self.run(line, 0);
            assert!(!reply.to_lowercase().contains("err") && !reply.contains("nknown"), "{line}: {reply}");
        }
        self.lines.clear();
    }

    pub fn tuning(&self, now_ms: u64) -> [u32; 4] {
        tuning_of(match &self.trial {
            Some((_, _, until)) if now_ms >= *until => self.setting("radio"),
            Some((radio, from, _)) if now_ms >= *from => radio,
            _ => &self.in_use,
        })
    }

    pub fn allowed_regions(&self) -> String {
        let allowed = self.stored.regions.iter().filter(|(_, floods)| *floods);
        allowed.map(|(name, _)| name.trim_start_matches('#')).collect::<Vec<_>>().join(",")
    }

    pub fn run(&mut self, line: &str, now_ms: u64) -> String {
        self.lines.push(line.to_owned());
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["ver"] => format!("{} (Build: 14 Aug 2026)", self.version),
            ["board"] => self.board.clone(),
            ["get", "public.key"] => format!("> {}", hex::encode_upper(self.key)),
            ["get", name] => self.get(name),
            ["set", name, value] => self.set(name, value),
            ["powersaving"] => self.setting("powersaving").into(),
            ["powersaving", value] => {
                self.set("powersaving", value);
                value.into()
            }
            ["tempradio", values] => {
                let (radio, minutes) = values.rsplit_once(',').unwrap();
                let [frequency, bandwidth, sf, cr] = self.tuning(now_ms);
                self.in_use = format!("{},{},{sf},{cr}", f64::from(frequency) / 1e3, f64::from(bandwidth) / 1e3);
                self.trial =
                    Some((radio.into(), now_ms + 2000, now_ms + 2000 + 60_000 * minutes.parse::<u64>().unwrap()));
                format!("OK - temp params for {minutes} mins")
            }
            ["region", ref words @ ..] => self.region(words),
            _ => "Unknown command".into(),
        }
    }

    fn get(&self, name: &str) -> String {
        // Names match by their start, so that a release without a setting answers with another.
        let fitting = self.stored.settings.iter().filter(|(known, _)| name.starts_with(*known));
        match fitting.max_by_key(|(known, _)| known.len()) {
            Some((known, value)) if known == "radio" => {
                let (frequency, rest) = value.split_once(',').unwrap();
                format!("> {},{rest}", float_text(frequency))
            }
            Some((known, value)) if FLOATS.contains(&&**known) => format!("> {}", float_text(value)),
            Some((_, value)) => format!("> {value}"),
            None => format!("??: {name}"),
        }
    }

    fn set(&mut self, name: &str, value: &str) -> String {
        let Some(stored) = self.stored.settings.get_mut(name) else { return format!("unknown config: {name} {value}") };
        if name == "advert.interval" && (1..60).contains(&value.parse::<u32>().unwrap()) {
            return "Error: interval range is 60-240 minutes".into();
        }
        if self.forgets != Some(name) {
            *stored =
                if FLOATS.contains(&name) { format!("{:?}", value.parse::<f64>().unwrap()) } else { value.into() };
        }
        if name == "radio" { "OK - reboot to apply" } else { "OK" }.into()
    }

    /// A whole name, or else the last that starts so.
    fn find_region(&self, name: &str) -> Option<usize> {
        let mut names = self.stored.regions.iter().map(|(known, _)| known.trim_start_matches('#'));
        let name = name.trim_start_matches('#');
        names.clone().position(|known| known == name).or_else(|| names.rposition(|known| known.starts_with(name)))
    }

    fn region(&mut self, words: &[&str]) -> String {
        let found = words.get(1).and_then(|name| self.find_region(name));
        let bare = |name: &str| name.trim_start_matches('#').to_owned();
        let exact = found.filter(|&place| bare(&self.stored.regions[place].0) == bare(words[1]));
        let allowed = self.allowed_regions();
        let Stored { regions, saved_regions, default_region, .. } = &mut self.stored;
        match (words, found) {
            (["list", "allowed"], _) => return if allowed.is_empty() { "-none-".into() } else { allowed },
            (["save"], _) => saved_regions.clone_from(regions),
            (["put", name], _) => match exact {
                Some(place) => regions[place].1 = true,
                None => regions.push((name.to_string(), true)),
            },
            (["remove", _], _) => match exact {
                Some(place) => _ = regions.remove(place),
                None => return "Err - not found".into(),
            },
            (["default"], _) => return format!(" default scope is {}", default_region.as_deref().unwrap_or("<null>")),
            (["default", name], _) => {
                *default_region = (*name != "<null>").then(|| {
                    let place = found.unwrap_or_else(|| {
                        regions.push((name.to_string(), true));
                        regions.len() - 1
                    });
                    regions[place].1 = true;
                    regions[place].0.clone()
                });
                saved_regions.clone_from(regions);
                return format!(" default scope is now {}", default_region.as_deref().unwrap_or("<null>"));
            }
            (["get", _], Some(place)) => {
                return format!(" {} {}", regions[place].0, if regions[place].1 { "F" } else { "" });
            }
            ([verb @ ("allowf" | "denyf"), _], Some(place)) => regions[place].1 = *verb == "allowf",
            ([_, _], None) => return "Err - unknown region".into(),
            _ => return "Err - ??".into(),
        }
        "OK".into()
    }
}
