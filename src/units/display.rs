//! Lengths and areas as text, in the units that the reader thinks in. Plans and JSON are always metric.

use super::Metres;
use crate::choice::choice;

choice! {
    /// The system of units in which lengths and areas are shown.
    pub enum Units {
        Metric = ("metric", "Metric"),
        Imperial = ("imperial", "Imperial"),
    }
}

impl Units {
    /// One of two wordings, such as a column's header.
    pub(crate) fn pick<T>(self, metric: T, imperial: T) -> T {
        match self {
            Self::Metric => metric,
            Self::Imperial => imperial,
        }
    }

    pub(crate) fn metres_or_feet(self, length: Metres) -> f64 {
        length.0 / self.pick(1.0, Metres::FOOT.0)
    }

    pub(crate) fn km_or_miles(self, distance: Metres) -> f64 {
        distance.0 / self.pick(1000.0, Metres::MILE.0)
    }

    pub(crate) fn square_km_or_miles(self, square_km: f64) -> f64 {
        square_km / self.pick(1.0, Metres::MILE.km().powi(2))
    }

    /// "230 m", to a whole unit.
    pub fn length(self, length: Metres) -> String {
        format!("{:.0} {}", self.metres_or_feet(length), self.pick("m", "ft"))
    }

    /// "6.5 m", with the decimals that a mast's height has.
    pub fn mast(self, height: Metres) -> String {
        format!("{} {}", self.mast_figure(height), self.pick("m", "ft"))
    }

    pub(crate) fn mast_figure(self, height: Metres) -> f64 {
        let steps = self.pick(100.0, 10.0);
        (self.metres_or_feet(height) * steps).round() / steps
    }

    /// "16.1 km".
    pub fn distance(self, distance: Metres, decimals: usize) -> String {
        format!("{:.decimals$} {}", self.km_or_miles(distance), self.pick("km", "mi"))
    }

    /// "12 km²", with a decimal while it is small.
    pub fn area(self, square_km: f64) -> String {
        let area = self.square_km_or_miles(square_km);
        format!("{area:.*} {}", usize::from(area < 10.0), self.pick("km²", "mi²"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_are_converted_before_they_are_rounded() {
        let texts = |units: Units| {
            let mast = units.mast(Metres(9.144));
            [units.length(Metres(30.4)), mast, units.distance(Metres(16_093.0), 1), units.area(2.59)]
        };
        assert_eq!(texts(Units::Metric), ["30 m", "9.14 m", "16.1 km", "2.6 km²"]);
        assert_eq!(texts(Units::Imperial), ["100 ft", "30 ft", "10.0 mi", "1.0 mi²"]);
    }
}
