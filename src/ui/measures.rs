//! Lengths as the user wants them shown. The plan and every answer stay metric.

use egui::{Context, Id};

use crate::preferences::Units;
use crate::units::{Metres, parse_number};

#[derive(Clone, Copy)]
pub struct Measures(Units);

impl Measures {
    /// Widgets find them in the context, so that they need not be handed down.
    pub fn install(context: &Context, units: Units) {
        context.data_mut(|data| data.insert_temp(Id::unique("measures"), Self(units)));
    }

    pub fn of(context: &Context) -> Self {
        context.data(|data| data.get_temp(Id::unique("measures"))).unwrap_or(Self(Units::Metric))
    }

    /// The unit to show for a metric one, and how many of it make one of that.
    pub fn shown(self, unit: &str) -> (&str, f64) {
        match (self.0, unit) {
            (Units::Imperial, "m") => ("ft", 1.0 / Metres::FOOT.0),
            (Units::Imperial, "km") => ("mi", 1.0 / Metres::MILE.km()),
            (Units::Imperial, "km²") => ("mi²", 1.0 / Metres::MILE.km().powi(2)),
            _ => (unit, 1.0),
        }
    }

    /// A number in `unit`, converted, with as many decimals as it had.
    pub fn figure(self, text: &str, unit: &str) -> Option<String> {
        let decimals = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let converted = parse_number(&text.replace(',', ""))? * self.shown(unit).1;
        // One kilometre is not one mile.
        let decimals = decimals.max(usize::from(converted != 0.0 && converted.abs() < 3.0));
        Some(if text.starts_with('+') { format!("{converted:+.decimals$}") } else { format!("{converted:.decimals$}") })
    }

    /// An answer's sentence with its lengths converted.
    pub fn sentence(self, text: &str) -> String {
        let mut words: Vec<String> = text.split(' ').map(str::to_owned).collect();
        for place in 1..words.len() {
            let unit = words[place].trim_end_matches([',', '.', ';', ':', ')']).to_owned();
            let number = words[place - 1].trim_start_matches('(').to_owned();
            if let Some(figure) = self.figure(&number, &unit).filter(|_| self.shown(&unit).0 != unit) {
                words[place - 1] = words[place - 1].replace(&number, &figure);
                words[place] = words[place].replace(&unit, self.shown(&unit).0);
            }
        }
        words.join(" ")
    }

    /// A column's header as shown, and the metric unit of its cells if they are to be converted.
    pub fn column(self, header: &str) -> (String, Option<&str>) {
        let unit = header.rsplit(' ').next().filter(|unit| self.shown(unit).0 != *unit);
        (
            unit.map_or_else(
                || header.to_owned(),
                |unit| format!("{}{}", &header[..header.len() - unit.len()], self.shown(unit).0),
            ),
            unit,
        )
    }
}

/// The 1, 2 or 5 times a power of ten that is next below `value` and next above it; both are `value` if it is one.
pub fn round_numbers_beside(value: f64) -> [f64; 2] {
    let decade = 10_f64.powf(value.log10().floor());
    let steps = [1.0, 2.0, 5.0, 10.0].map(|step| step * decade);
    let below = steps.into_iter().rfind(|&step| step <= value).unwrap_or(decade);
    [below, steps.into_iter().find(|&step| step >= value).unwrap_or(value)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_keeps_all_but_its_lengths() {
        let text = "Blocked at 16.1 km, by 30 m; a mast (10 m) gains 5 dB over 259 km².";
        assert_eq!(
            Measures(Units::Imperial).sentence(text),
            "Blocked at 10.0 mi, by 98 ft; a mast (33 ft) gains 5 dB over 100 mi²."
        );
        assert_eq!(Measures(Units::Metric).sentence(text), text);
    }
}
