//! SPLAT!'s `.qth` site files: a name, a latitude, a longitude counted westwards, and an antenna height.

use super::features::Properties;
use crate::geo::{Axis, parse_angle, wrap_degrees};
use crate::units::{Metres, parse_quantity};

/// The site, if `text` is such a file.
pub fn read(text: &str) -> Option<Properties> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let [name, lat, west, height] = lines.take(5).collect::<Vec<_>>()[..] else { return None };
    // Four lines of whole numbers are more likely a column of something else.
    if ![lat, west].iter().all(|angle| angle.contains(['.', ' '])) {
        return None;
    }
    let lat = parse_angle(lat, Axis::Latitude)?;
    let west = parse_angle(west, Axis::Longitude).filter(|_| !west.contains(char::is_alphabetic))?;
    // A bare height is in feet.
    let metres =
        parse_quantity(height, "").map(|feet| feet * Metres::FOOT.0).or_else(|| parse_quantity(height, "m"))?;
    let numbers = [("lat", lat), ("lon", wrap_degrees(-west)), ("height_m", metres)];
    let numbers = numbers.map(|(header, number)| (header.to_owned(), format!("{number:.7}")));
    Some([("name".to_owned(), name.to_owned())].into_iter().chain(numbers).collect())
}
