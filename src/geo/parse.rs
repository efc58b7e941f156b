//! Coordinates as people type and paste them.

use std::str::FromStr;

use super::{LatLon, PositionError};
use crate::units::parse_number;

/// Whether an angle is a latitude or a longitude.
#[derive(Clone, Copy, PartialEq)]
pub enum Axis {
    Latitude,
    Longitude,
}

/// Every way of splitting a position is tried, so its length is bounded.
const MAX_POSITION_LENGTH: usize = 200;

/// Reads decimal degrees, or degrees with minutes and seconds, signed or with a compass letter.
pub fn parse_angle(text: &str, axis: Axis) -> Option<f64> {
    if let Some(degrees) = parse_number(text) {
        return Some(degrees);
    }
    let text = text.trim().to_uppercase();
    let letters = if axis == Axis::Latitude { ['N', 'S'] } else { ['E', 'W'] };
    let bare = text.strip_prefix(letters).or(text.strip_suffix(letters)).unwrap_or(&text).trim();
    let unsigned = bare.strip_prefix(['-', '−']);
    let negative = match (unsigned.is_some(), text.contains(letters[0]), text.contains(letters[1])) {
        (true, true, _) => return None,
        (minus, _, south_or_west) => minus || south_or_west,
    };
    let parts = (unsigned.unwrap_or(bare).split(|c: char| c.is_whitespace() || "°º'′’\"″”:".contains(c)))
        .filter(|part| !part.is_empty())
        .map(parse_number)
        .collect::<Option<Vec<f64>>>()?;
    let (_, leading) = parts.split_last()?;
    let well_formed = parts.len() <= 3
        && parts[0] >= 0.0
        && leading.iter().all(|part| part.fract() == 0.0)
        && parts[1..].iter().all(|part| (0.0..60.0).contains(part));
    let degrees: f64 = parts.iter().zip([1.0, 60.0, 3600.0]).map(|(part, per)| part / per).sum();
    well_formed.then_some(if negative { -degrees } else { degrees })
}

/// The middle of a Maidenhead square of 4, 6, 8 or 10 characters, such as JO59jw.
fn parse_locator(text: &str) -> Option<LatLon> {
    const PAIRS: [(u8, u8); 5] = [(b'A', 18), (b'0', 10), (b'A', 24), (b'0', 10), (b'A', 24)];
    let mut corner = [-180.0, -90.0];
    let mut size = [360.0, 180.0];
    if ![4, 6, 8, 10].contains(&text.len()) {
        return None;
    }
    for (pair, (first, count)) in text.as_bytes().chunks(2).zip(PAIRS) {
        for axis in 0..2 {
            size[axis] /= f64::from(count);
            let step = pair[axis].to_ascii_uppercase().checked_sub(first).filter(|step| *step < count)?;
            corner[axis] += size[axis] * f64::from(step);
        }
    }
    Some(LatLon { lat: corner[1] + size[1] / 2.0, lon: corner[0] + size[0] / 2.0 }.tidied())
}

/// The longitude and latitude of well-known text like `POINT (-121.9 37.8)`, as GIS programs write it.
fn parse_wkt_point(text: &str) -> Option<[f64; 2]> {
    let (kind, numbers) = text.strip_suffix(')')?.split_once('(')?;
    let kind = kind.trim_start_matches("SRID=4326;").to_uppercase().replace(' ', "");
    let mut numbers = numbers.split_whitespace().map(parse_number);
    ["POINT", "POINTZ", "POINTM", "POINTZM"].contains(&&*kind).then_some([numbers.next()??, numbers.next()??])
}

impl FromStr for LatLon {
    type Err = PositionError;

    /// Latitude then longitude, a grid locator or a WKT point. Text that can be split in two ways is refused, not
    /// guessed at.
    fn from_str(text: &str) -> Result<Self, PositionError> {
        if let Some(position) = parse_locator(text.trim()) {
            return Ok(position);
        }
        if let Some([lon, lat]) = parse_wkt_point(text.trim()) {
            return Self::new(lat, lon);
        }
        let pair = text.trim().trim_start_matches('(').trim_end_matches(')');
        for separator in [";", ", ", ",", " "].into_iter().filter(|_| pair.len() <= MAX_POSITION_LENGTH) {
            let mut readings = pair.match_indices(separator).filter_map(|(at, _)| {
                let lat = parse_angle(&pair[..at], Axis::Latitude)?;
                Some((lat, parse_angle(&pair[at + separator.len()..], Axis::Longitude)?))
            });
            if let Some(first) = readings.next() {
                if readings.any(|other| other != first) {
                    break;
                }
                return Self::try_from(first);
            }
        }
        Err(PositionError::Unreadable(text.chars().take(MAX_POSITION_LENGTH).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_spellings_of_a_position_agree() {
        for text in [
            "37.875,-121.9",
            " (37.875, -121.9) ",
            "37.875 -121.9",
            "37,875; -121,9",
            "37,875, -121,9",
            "37,875 -121,9",
            "37.875N 121.9W",
            "POINT (-121.9 37.875)",
            "Point Z(-121.9 37.875 12)",
            "N37 52.5, W121 54",
            "37°52'30\"N 121°54'00\"W",
        ] {
            let position: LatLon = text.parse().unwrap();
            assert!((position.lat - 37.875).abs() + (position.lon + 121.9).abs() < 1e-9, "{text}");
        }
    }

    #[test]
    fn doubtful_or_impossible_positions_are_refused() {
        for text in ["", "37.8", "91, 0", "0, 181", "37 52 12", "12E, 50N", "-5N, 3", "nan, 1", "5 70', 3"] {
            assert!(text.parse::<LatLon>().is_err(), "{text}");
        }
    }
}
