//! Nodes and observers in the replies of services and apps.

use super::Entry;
use crate::geo::LatLon;
use crate::meshcore::{Role, region};
use crate::observed::{SeenNode, SeenRadio};
use crate::units::{Dbm, Metres, parse_number};

fn position(entry: Entry<'_>) -> Option<LatLon> {
    let lat = entry.number(&["lat", "adv_lat", "latitude"])?;
    let lon = entry.number(&["lon", "lng", "adv_lon", "longitude"])?;
    LatLon::new(lat, lon).ok().filter(|position| !position.is_placeholder())
}

/// Radios report 910.5250244 for 910.525.
fn seen_radio(frequency_mhz: f64, bandwidth_khz: f64, sf: f64, cr: Option<f64>) -> SeenRadio {
    SeenRadio {
        frequency_mhz: (frequency_mhz * 1000.0).round() / 1000.0,
        bandwidth_khz,
        sf: sf as u8,
        cr: cr.map(|cr| cr as u8),
    }
}

fn radio(entry: Entry<'_>) -> Option<SeenRadio> {
    if let Some(params) = entry.inner("params") {
        return Some(seen_radio(
            params.number(&["freq"])?,
            params.number(&["bw"])?,
            params.number(&["sf"])?,
            params.number(&["cr"]),
        ));
    }
    let mut numbers = entry.text(&["radio"])?.split(',').map_while(parse_number);
    Some(seen_radio(numbers.next()?, numbers.next()?, numbers.next()?, numbers.next()))
}

fn described(entry: Entry<'_>) -> SeenNode {
    let role_names = ["role", "nodeRole", "type", "nodeType"];
    let role = entry.count(&role_names).and_then(|number| Role::of_number(number.into()));
    // The listener's clock is asked before the sender's.
    let last_heard = entry.time(&["last_heard", "last_seen", "lastSeen", "last_modified", "lastmod", "last_advert"]);
    let scopes = entry.list("transported_scopes").filter_map(|name| region::canonical_name(name.0.as_str()?).ok());
    SeenNode {
        key: entry.key(&["public_key", "publicKey"]),
        name: entry.text(&["custom_name", "name", "adv_name", "displayName"]).map(str::to_owned),
        role: role.or_else(|| Role::from_text(entry.text(&role_names)?).ok()),
        position: position(entry),
        first_heard: entry.time(&["first_seen", "firstSeen"]),
        last_heard: entry.list("iatas").filter_map(|place| place.time(&["lastHeard"])).chain(last_heard).max(),
        radio: radio(entry),
        noise: entry.number(&["noise_floor"]).map(Dbm),
        height: entry.inner("meshmapper").and_then(|more| more.inner("site")?.number(&["heightM"])).map(Metres),
        hash_size: entry.count(&["hash_size"]).and_then(|size| size.try_into().ok()),
        default_region: entry.region(&["default_scope", "defaultScope"]),
        relayed_regions: scopes.collect(),
        relays: entry.count(&["relay_count_24h"]).zip(entry.count(&["unscoped_relay_count_24h"])).map(<[u32; 2]>::from),
    }
}

/// `None` without a key.
pub fn node(entry: Entry<'_>) -> Option<SeenNode> {
    Some(described(entry)).filter(|node| node.key.is_some())
}

/// With its id, which for CoreScope is usually its key too.
pub fn observer(entry: Entry<'_>) -> Option<(String, SeenNode)> {
    let observer = described(entry);
    let key = observer.key.clone().or_else(|| entry.key(&["id"]).filter(|key| key.bytes().len() == 32));
    Some((entry.text(&["id"])?.to_lowercase(), SeenNode { key, ..observer }))
}

/// The companion that an app's export was made on.
pub fn owner(export: Entry<'_>) -> Option<SeenNode> {
    let radio = export.inner("radio_settings").and_then(|settings| {
        let khz = settings.number(&["frequency"])?;
        let hz = settings.number(&["bandwidth"])?;
        Some(seen_radio(
            khz / 1000.0,
            hz / 1000.0,
            settings.number(&["spreading_factor"])?,
            settings.number(&["coding_rate"]),
        ))
    });
    Some(SeenNode {
        key: Some(export.key(&["public_key"]).filter(|key| key.bytes().len() == 32)?),
        name: export.text(&["name"]).map(str::to_owned),
        role: Some(Role::Companion),
        position: export.inner("position_settings").and_then(position),
        radio,
        ..SeenNode::default()
    })
}
