//! The console lines for a node's settings, other than its regions.

use super::Configuration;
use super::script::Step;
use crate::error::message_error;
use crate::meshcore::console::{self, IntervalTooShort, Line};
use crate::meshcore::{Firmware, Role};
use crate::plan::{Key, NodeKey, NodeSettings, Section, Value};
use crate::radio::{Band, legal_duty_percent};

/// The settings that `get NAME` reads and `set NAME VALUE` writes as they are, and the release that brought each.
pub const PLAIN: [(NodeKey, &str, Firmware); 14] = [
    (NodeKey::Repeat, "repeat", Firmware::V1_13),
    (NodeKey::TxDelay, "txdelay", Firmware::V1_13),
    (NodeKey::DirectTxDelay, "direct.txdelay", Firmware::V1_13),
    (NodeKey::RxDelay, "rxdelay", Firmware::V1_13),
    (NodeKey::FloodMax, "flood.max", Firmware::V1_13),
    (NodeKey::FloodMaxUnscoped, "flood.max.unscoped", Firmware::V1_16),
    (NodeKey::FloodMaxAdvert, "flood.max.advert", Firmware::V1_16),
    (NodeKey::LoopDetect, "loop.detect", Firmware::V1_14),
    (NodeKey::Cad, "cad", Firmware::V1_17),
    (NodeKey::InterferenceThreshold, "int.thresh", Firmware::V1_13),
    (NodeKey::MultiAcks, "multi.acks", Firmware::V1_13),
    (NodeKey::FloodAdvertInterval, "flood.advert.interval", Firmware::V1_13),
    (NodeKey::AdvertInterval, "advert.interval", Firmware::V1_13),
    (NodeKey::AdvertHashSize, "path.hash.mode", Firmware::V1_14),
];
message_error! {
    /// Why there is no console line for a setting.
    pub struct NoCommand from IntervalTooShort;
}

fn on_or_off(is_on: bool) -> &'static str {
    if is_on { "on" } else { "off" }
}

/// The line that gives `key` the value that it has in `settings`, or why there is none.
pub fn line_for(key: NodeKey, settings: &NodeSettings) -> Result<Line, NoCommand> {
    let value = match key {
        NodeKey::TxPower => return chip_power(settings).map(console::set_tx),
        NodeKey::FloodAdvertInterval => {
            return console::set_flood_advert_interval(settings.flood_advert_hours).map_err(NoCommand::from);
        }
        NodeKey::AdvertInterval => {
            return console::set_advert_interval(settings.advert_minutes).map_err(NoCommand::from);
        }
        NodeKey::MultiAcks => u8::from(settings.multi_acks).to_string(),
        NodeKey::AdvertHashSize => (settings.advert_hash_size - 1).to_string(),
        _ => match settings.get(key) {
            Value::Flag(is_on) => on_or_off(is_on).into(),
            value => key.spec().text(&value),
        },
    };
    let (_, name, since) = PLAIN.into_iter().find(|row| row.0 == key).ok_or("The firmware has no such setting.")?;
    Ok(Line::new(format!("set {name} {value}")).since(since))
}

fn chip_power(settings: &NodeSettings) -> Result<i8, NoCommand> {
    let power = settings.tx_power_dbm;
    let Some(device) = settings.board.device() else {
        return Err(NoCommand::from(format!(
            "The plan counts on {} dBm at the antenna socket. There is no \"set tx\" line, because its board is not \
             known, and the wrong value can destroy an amplifier. Read \"board\" and \"get tx\", and enter the board.",
            power.0
        )));
    };
    device.tx_for(power).ok_or_else(|| {
        let distance = |given: &f64| (given - power.0).abs();
        let known = device.tx_settings().map(|(_, given)| given.0);
        let nearest = known.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(device.stock_power.0);
        format!(
            "There is no \"set tx\" line, because no safe setting of a {} is known to give {} dBm. The nearest gives \
             {nearest} dBm.",
            device.label, power.0
        )
        .into()
    })
}

/// Two assumed values can differ, as after a firmware update, and that asks nothing of the radio.
fn is_changed(key: NodeKey, before: &Configuration, after: &Configuration) -> bool {
    before.settings.get(key) != after.settings.get(key) && (before.knows(key) || after.knows(key))
}

/// `line` writes the setting as one side has it, and `read` shows it.
fn step(
    key: NodeKey,
    read: &str,
    [before, after]: [&Configuration; 2],
    line: impl Fn(&NodeSettings) -> Result<Line, NoCommand>,
) -> Step {
    match line(&after.settings) {
        Ok(command) => Step {
            read_first: Vec::from_iter((!before.is_fresh).then(|| read.to_owned())),
            commands: vec![command],
            undo: Vec::from_iter(line(&before.settings).ok().filter(|_| before.knows(key) && !before.is_fresh)),
            warnings: Vec::new(),
        },
        Err(reason) => Step::withheld(reason.to_string()),
    }
}

pub(super) fn steps(before: &Configuration, after: &Configuration) -> Vec<Step> {
    let mut steps = Vec::from_iter(power_step(before, after));
    for (key, name, _) in PLAIN {
        if after.settings.uses(after.role, key) && is_changed(key, before, after) {
            let mut step = step(key, &format!("get {name}"), [before, after], |settings| line_for(key, settings));
            if key == NodeKey::Repeat && !after.settings.repeat && !before.is_fresh {
                step.warnings.push(
                    "\"set repeat off\" cuts off everyone who hears no other repeater, also people who are not in the \
                     plan. Change the repeaters behind it first."
                        .into(),
                );
            }
            steps.push(step);
        }
    }
    steps.extend(duty_step(before, after));
    if after.role == Role::Repeater && is_changed(NodeKey::PowerSaving, before, after) {
        steps.push(step(NodeKey::PowerSaving, "powersaving", [before, after], |settings| {
            Ok(Line::new(format!("powersaving {}", on_or_off(settings.power_saving))).since(Firmware::V1_14))
        }));
    }
    steps
}

/// A value past the band's limit gets a line only if someone asked for it.
fn over_the_limit(mut step: Step, is_entered: bool, what: &str) -> Step {
    if is_entered {
        step.warnings.push(format!("This {what} is above the legal limit of its band."));
        step
    } else {
        Step::withheld(format!(
            "The {what} that the plan assumes is above the legal limit of its band. Enter a lower one."
        ))
    }
}

fn power_step(before: &Configuration, after: &Configuration) -> Option<Step> {
    let key = NodeKey::TxPower;
    // A board's stock power has differed between releases, so a new one is always set.
    if !before.is_fresh && !is_changed(key, before, after) {
        return None;
    }
    if !before.is_fresh && !after.knows(key) {
        return Some(Step::withheld("There is no \"set tx\" line, because its new power is only assumed.".into()));
    }
    let on_this_board = |side: &NodeSettings| NodeSettings { board: after.settings.board, ..side.clone() };
    let mut step = step(key, "get tx", [before, after], |side| line_for(key, &on_this_board(side)));
    let Some(device) = after.settings.board.device().filter(|_| !step.commands.is_empty()) else { return Some(step) };
    // Any other line is merely refused by a release that is too old, but this one may end at full power.
    let is_safe = |line: &Line| line.since == Firmware::V1_13 || after.known_firmware().is_some() || before.is_fresh;
    if !step.commands.iter().all(is_safe) {
        let reason = "There is no \"set tx\" line, because old firmware turns so low a value into a high one at a reboot. \
            Read \"ver\", and enter the firmware.";
        return Some(Step::withheld(reason.into()));
    }
    step.undo.retain(is_safe);
    step.read_first.insert(0, "board".into());
    step.warnings.push(format!(
        "\"set tx\" is the chip's power on a {}. Go on only if \"board\" names that: on another board the same value \
         gives another power, and can destroy its amplifier.",
        device.label
    ));
    let settings = &after.settings;
    let is_illegal = Band::at(after.position, settings.frequency_mhz)
        .is_some_and(|band| band.excess_power(&settings.modem(), settings.eirp(), settings.gain_dbi).is_some());
    Some(if is_illegal { over_the_limit(step, after.knows(key), "power") } else { step })
}

fn duty_step(before: &Configuration, after: &Configuration) -> Option<Step> {
    let key = NodeKey::Duty;
    let percent = after.settings.duty_limit_percent();
    let has_new_band = before.settings.frequency_mhz != after.settings.frequency_mhz;
    if percent == before.settings.duty_limit_percent() || !(before.knows(key) || after.knows(key) || has_new_band) {
        return None;
    }
    let firmware = if before.is_fresh { Some(after.settings.firmware) } else { after.known_firmware() };
    let line = |settings: &NodeSettings| console::set_duty(settings.duty_limit_percent(), firmware);
    let read = if line(&after.settings).text.starts_with("set af") { "get af" } else { "get dutycycle" };
    let step = step(key, read, [before, after], |settings| Ok(line(settings)));
    let is_illegal =
        legal_duty_percent(after.position, after.settings.frequency_mhz).is_some_and(|legal| percent > legal);
    Some(if is_illegal { over_the_limit(step, after.knows(key), "duty limit") } else { step })
}

pub(super) fn radio_step(before: &Configuration, after: &Configuration) -> Option<Step> {
    let [old, new] = [before, after].map(|side| side.settings.modem());
    let [undo, commands] = [old, new].map(|modem| vec![console::set_radio(&modem), Line::new("reboot")]);
    if before.is_fresh {
        return Some(Step { commands, ..Step::default() });
    }
    let warning = "After \"set radio\" and \"reboot\" it hears only the new settings, so a mistake needs a visit. Try \
        them first with \"tempradio\", and change the farthest repeater first.";
    (old != new).then(|| Step { read_first: vec!["get radio".into()], commands, undo, warnings: vec![warning.into()] })
}
