//! Settings by their dotted paths, as `--set` and sweeps give them.

use super::{Cable, Key, NodeKey, Overrides, Plan, Section, ValueError};
use crate::choice::{Choice, UnknownChoice, find_name};
use crate::error::{Error, Result, bad_input};
use crate::radio::PRESETS;

/// Why a setting could not be set by its dotted path.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SetError {
    #[error("the value is empty; write none to unset one")]
    EmptyValue,
    #[error(
        "\"{0}\" is not one of radio, repeater, companion, links, channel, traffic, trial, routing, mac, mobility, \
         wire, bridge, balancer, server, client"
    )]
    UnknownSection(String),
    /// The path names no bridge, server or group of clients.
    #[error("none of the {list} fits; write {list}.NAME.KEY, or {list}.NAME.up.KEY (or down, or both) for its wire")]
    UnknownEntry { list: String },
    /// There is no such key, preset, board or kind of radio.
    #[error(transparent)]
    UnknownName(#[from] UnknownChoice),
    #[error(transparent)]
    Value(#[from] ValueError),
}

bad_input!(SetError);

impl Plan {
    /// Applies the `--set` options.
    pub fn set_all(&mut self, settings: &[(String, String)]) -> Result<()> {
        settings.iter().try_for_each(|(path, text)| {
            self.set(path, text).map_err(|cause| Error::BadInput(format!("--set {path}: {cause}")))
        })?;
        self.validate_wired().map_err(|problem| Error::BadInput(format!("--set: {problem}")))
    }

    /// Sets a plan-wide setting by its dotted path, such as `radio.sf`. Those of `trial` need no prefix.
    pub fn set(&mut self, path: &str, text: &str) -> Result<(), SetError> {
        fn in_section<S: Section>(section: &mut S, key: &str, text: &str) -> Result<(), SetError> {
            let key = S::Key::parse(key)?;
            section.set(key, &key.spec().parse(text)?);
            Ok(())
        }
        fn in_defaults(defaults: &mut Overrides<NodeKey>, key: &str, text: &str) -> Result<(), SetError> {
            if key == "device" {
                defaults.choose_board(Choice::parse(text)?);
                return Ok(());
            }
            defaults.set_text(key, text)
        }
        if text.trim().is_empty() {
            return Err(SetError::EmptyValue);
        }
        match path.trim().split_once('.').unwrap_or(("trial", path)) {
            ("radio", "preset") => {
                self.use_preset(&PRESETS[find_name(&PRESETS.map(|preset| preset.name), text)?]);
                Ok(())
            }
            ("radio", "phy") => {
                self.use_phy(Choice::parse(text)?);
                Ok(())
            }
            ("radio", key) => in_section(&mut self.radio, key, text),
            ("repeater", key) => in_defaults(&mut self.repeater, key, text),
            ("companion", key) => in_defaults(&mut self.companion, key, text),
            ("links", key) => in_section(&mut self.links, key, text),
            ("channel", key) => in_section(&mut self.channel, key, text),
            ("traffic", key) => in_section(&mut self.traffic, key, text),
            ("trial", key) => in_section(&mut self.trial, key, text),
            ("routing", key) => in_section(&mut self.routing, key, text),
            ("mac", key) => in_section(&mut self.mac, key, text),
            ("mobility", key) => in_section(&mut self.mobility, key, text),
            ("wire", key) => in_section(&mut self.wire, key, text),
            ("bridge", key) => in_section(&mut self.bridge, key, text),
            ("balancer", key) => in_section(&mut self.balancer, key, text),
            ("server", key) => in_section(&mut self.server, key, text),
            ("client", key) => in_section(&mut self.client, key, text),
            (list @ ("bridges" | "servers" | "clients"), path) => self.set_listed(list, path, text),
            (other, _) => Err(SetError::UnknownSection(other.to_owned())),
        }
    }

    /// Sets a setting of one entry of a list, by a path such as `far.up.delay_ms`. Bridges go by their number, from 1.
    fn set_listed(&mut self, list: &str, path: &str, text: &str) -> Result<(), SetError> {
        let result = match list {
            "servers" => (self.servers.iter_mut())
                .find_map(|server| set_entry(&server.name, &mut server.settings, &mut server.wire, path, text)),
            "clients" => (self.clients.iter_mut())
                .find_map(|group| set_entry(&group.name, &mut group.settings, &mut group.wire, path, text)),
            _ => self.bridges.iter_mut().zip(1_u32..).find_map(|(bridge, number)| {
                set_entry(&number.to_string(), &mut bridge.settings, &mut bridge.wire, path, text)
            }),
        };
        result.unwrap_or_else(|| Err(SetError::UnknownEntry { list: list.to_owned() }))
    }
}

/// Sets `KEY`, or `both.KEY`, `up.KEY` or `down.KEY` of the wire, if `path` is `name` and one of those.
fn set_entry<K: Key>(
    name: &str,
    settings: &mut Overrides<K>,
    cable: &mut Cable,
    path: &str,
    text: &str,
) -> Option<Result<(), SetError>> {
    let key = path.strip_prefix(name)?.strip_prefix('.')?;
    Some(match key.split_once('.') {
        None => settings.set_text(key, text),
        Some(("both", key)) => cable.both.set_text(key, text),
        Some(("up", key)) => cable.up.set_text(key, text),
        Some(("down", key)) => cable.down.set_text(key, text),
        Some(_) => return None,
    })
}
