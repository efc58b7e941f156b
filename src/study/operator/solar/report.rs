//! The solar year, as figures and in words.

use serde::Serialize;

use super::{EFFICIENCY, Purchase};
use crate::solar::DAYS;
use crate::study::sheet::{Chart, Figure, Report, Series, Sheet, Table, Tone};
use crate::study::wording::Named;
use crate::study::wording::figures::{compact, or_dash};
use crate::text::count_of;

const CHARTED_NODES: usize = 6;
/// Each month, with its first day as a day of the year.
const MONTHS: [(&str, f64); 12] = [
    ("Jan", 1.0),
    ("Feb", 32.0),
    ("Mar", 60.0),
    ("Apr", 91.0),
    ("May", 121.0),
    ("Jun", 152.0),
    ("Jul", 182.0),
    ("Aug", 213.0),
    ("Sep", 244.0),
    ("Oct", 274.0),
    ("Nov", 305.0),
    ("Dec", 335.0),
];

/// The answer of `solar`: how each node gets through the year.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SolarReport {
    /// The reserve that the smallest sizes keep.
    pub dark_days_wanted: f64,
    /// Those most at risk first.
    pub nodes: Vec<SolarNode>,
}

/// One node's load and light, with the panel and the battery that it needs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SolarNode {
    #[serde(flatten)]
    pub node: Named,
    pub load_wh_per_day: f64,
    pub panel_w: Option<f64>,
    pub battery_mah: Option<f64>,
    pub tilt_deg: f64,
    pub azimuth_deg: f64,
    pub overcast_percent: f64,
    /// `None` unless it has both a panel and a battery.
    pub outlook: Option<Outlook>,
    /// `None` where no light reaches the panel.
    pub to_buy: Option<Purchase>,
    /// With its battery; if it has none, the panel that covers the darkest day. `None` if no panel would do.
    pub smallest_panel_w: Option<f64>,
    /// With its panel, or else with the smallest.
    pub smallest_battery_mah: Option<f64>,
    /// The share of the darkest month's light that the terrain takes; `None` where that is missing.
    pub shaded: Option<f64>,
    /// For each day, in hours of full sun.
    pub sun_hours: Vec<f64>,
}

/// How a node's own panel and battery get through the year.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Outlook {
    /// On so many days of the year it runs empty.
    pub days_empty: usize,
    /// How long it lasts without light, from its lowest.
    pub dark_days: f64,
    pub lowest_on: String,
    /// At the worst time of the year.
    pub survives_dull_fortnight: bool,
    /// Each day's lowest, in percent.
    pub charge: Vec<f64>,
}

impl SolarNode {
    fn purchase(&self) -> Option<String> {
        let Purchase { panel_w, battery_mah } = self.to_buy?;
        Some(format!("a panel of {panel_w} W and a battery of {battery_mah} mAh"))
    }

    fn headline(&self, wanted: f64) -> String {
        let name = &self.node.name;
        match (&self.outlook, self.purchase()) {
            (Some(Outlook { days_empty: days @ 1.., .. }), _) => {
                format!("{name} does not survive the winter: it runs empty on {} a year.", count_of(*days, "day"))
            }
            (Some(outlook), _) if outlook.survives_dull_fortnight => {
                format!("{name} survives the winter, even with a dull fortnight in it.")
            }
            (Some(_), _) => format!("{name} survives a usual winter, but a dull fortnight would empty it."),
            (None, Some(purchase)) => format!("Buy {purchase} for {name}, to survive a dull fortnight."),
            (None, None) => self.in_mean_weather(wanted),
        }
    }

    /// What the headline leaves out.
    fn details(&self, wanted: f64) -> Option<String> {
        let minimum = self.in_mean_weather(wanted);
        match (&self.outlook, self.purchase()) {
            (Some(outlook), Some(purchase)) if !outlook.survives_dull_fortnight => {
                Some(format!("{minimum} For a dull fortnight, buy {purchase}."))
            }
            (Some(_), _) => Some(minimum),
            (None, Some(_)) => Some(format!("As the bare minimum, {minimum}")),
            (None, None) => None,
        }
    }

    fn figures(&self, wanted: f64) -> Vec<Figure> {
        let state = match &self.outlook {
            None => Figure::new("It uses", compact(self.load_wh_per_day), "Wh a day")
                .with_help("Its draw under the plan's traffic."),
            Some(outlook) if outlook.days_empty > 0 => {
                Figure::of_count("Runs empty", outlook.days_empty, "days a year", Tone::Bad)
                    .with_help("In usual weather.")
            }
            Some(outlook) => Figure::new("Reserve", compact(outlook.dark_days), "dark days")
                .with_help(format!("How long it lasts without light from its lowest charge, on {}.", outlook.lowest_on))
                .with_tone(if outlook.survives_dull_fortnight && outlook.dark_days >= wanted {
                    Tone::Good
                } else {
                    Tone::Doubtful
                }),
        };
        let sizes = |panel_w: f64, battery_mah: f64, [panel, battery]: [&str; 2], help: &str| {
            // A size to buy is not rounded.
            let panel = Figure::new(panel, panel_w.to_string(), "W");
            let battery = Figure::new(battery, format!("{battery_mah:.0}"), "mAh");
            [panel, battery].map(|figure| figure.with_help(help))
        };
        let is_enough = self.outlook.as_ref().is_some_and(|outlook| outlook.survives_dull_fortnight);
        let to_buy = self.to_buy.filter(|_| !is_enough).map(|Purchase { panel_w, battery_mah }| {
            let help = "Together they survive a dull fortnight at the worst time of the year.";
            sizes(panel_w, battery_mah, ["Panel to buy", "Battery to buy"], help)
        });
        let own = self.panel_w.zip(self.battery_mah).map(|(panel_w, battery_mah)| {
            sizes(panel_w, battery_mah, ["Its panel", "Its battery"], "As the plan has it.")
        });
        [state].into_iter().chain(to_buy.or(own).into_iter().flatten()).collect()
    }

    fn in_mean_weather(&self, wanted: f64) -> String {
        let name = &self.node.name;
        let reserve = format!("to keep {wanted} dark days in hand");
        let panel = self.smallest_panel_w.map(|watts| format!("a panel of {watts} W"));
        let battery = self.smallest_battery_mah.map(|mah| format!("a battery of {mah} mAh"));
        let Some(outlook) = &self.outlook else {
            let missing = [panel.filter(|_| self.panel_w.is_none()), battery.filter(|_| self.battery_mah.is_none())];
            return match missing.into_iter().flatten().collect::<Vec<_>>().join(" and ") {
                sizes if !sizes.is_empty() => format!("{name} needs {sizes} {reserve}."),
                _ if self.panel_w.is_some() => format!("{name} uses more in a year than its panel gives."),
                _ if self.battery_mah.is_some() => {
                    format!("{name} has too small a battery {reserve}, whatever the panel.")
                }
                _ => format!("{name} has days without any light. Give it a battery to size the panel for."),
            };
        };
        let fix = match [panel, battery].into_iter().flatten().collect::<Vec<_>>().join(" or ") {
            _ if outlook.dark_days >= wanted && outlook.days_empty == 0 => String::new(),
            sizes if sizes.is_empty() => " It needs both a larger panel and a larger battery.".into(),
            sizes => format!(" It needs {sizes} {reserve}."),
        };
        match outlook.days_empty {
            0 => format!(
                "At its lowest, on {}, {name} has {:.1} dark days in hand.{fix}",
                outlook.lowest_on, outlook.dark_days
            ),
            _ => format!("Usual weather empties {name}.{fix}"),
        }
    }
}

impl Report for SolarReport {
    fn sheet(&self) -> Sheet {
        let by_day = |node: &SolarNode, values: &[f64]| {
            Series::exact(&node.node.name, (1..).map(f64::from).zip(values.iter().copied()))
        };
        let charted = || self.nodes.iter().take(CHARTED_NODES);
        let charge = charted().filter_map(|node| Some(by_day(node, &node.outlook.as_ref()?.charge))).collect();
        let light = charted().map(|node| by_day(node, &node.sun_hours)).collect();
        let charts = [
            ("Charge through the year", "Lowest charge, %", charge),
            ("Light on the panel", "Hours of full sun", light),
        ]
        .map(|(title, up, series)| Chart {
            title,
            across: "Time of year",
            up,
            range: Some([1.0, DAYS as f64]),
            ticks: MONTHS.into(),
            series,
            ..Chart::default()
        });
        let row = |node: &SolarNode| {
            let cells = [
                node.node.name.clone(),
                format!("{:.2}", node.load_wh_per_day),
                or_dash(node.panel_w),
                or_dash(node.battery_mah),
                or_dash(node.outlook.as_ref().map(|outlook| outlook.days_empty)),
                or_dash(node.outlook.as_ref().map(|outlook| format!("{:.1}", outlook.dark_days))),
                or_dash(node.to_buy.map(|purchase| purchase.panel_w)),
                or_dash(node.to_buy.map(|purchase| purchase.battery_mah)),
                or_dash(node.smallest_panel_w),
                or_dash(node.smallest_battery_mah),
                or_dash(node.shaded.map(|share| format!("{:.0}%", 100.0 * share))),
            ];
            (vec![node.node.id], cells)
        };
        let headers = [
            "Node",
            "Wh a day",
            "Panel, W",
            "Battery, mAh",
            "Days empty a year",
            "Reserve, dark days",
            "Panel to buy, W",
            "Battery to buy, mAh",
            "Smallest panel, W",
            "Smallest battery, mAh",
            "Winter shade",
        ];
        let judged = || self.nodes.iter().filter_map(|node| node.outlook.as_ref());
        let unknown = self.nodes.iter().filter(|node| node.shaded.is_none()).count();
        let first = self.nodes.first();
        let notes = [
            first.and_then(|node| node.details(self.dark_days_wanted)),
            (judged().count() > 1).then(|| format!("{} of {} with a panel and a battery run empty.", judged().filter(|outlook| outlook.days_empty > 0).count(), count_of(judged().count(), "node"))),
            self.nodes.first().map(|node| {
                format!("The panel of {} is tilted {}° and faces {}°, under a sky that is overcast {}% of the time; {:.0}% of the rated yield reaches the load.", node.node.name, node.tilt_deg, node.azimuth_deg, node.overcast_percent, 100.0 * EFFICIENCY)
            }),
        ];
        let cautions = [
            Some(
                "Snow, trees and buildings are not counted, nor that lithium cells must not be charged below freezing."
                    .into(),
            ),
            (unknown > 0).then(|| {
                format!("Terrain is missing at {}, where the horizon is taken as level.", count_of(unknown, "node"))
            }),
        ];
        Sheet {
            headline: first.map(|node| node.headline(self.dark_days_wanted)).unwrap_or_default(),
            figures: first.map(|node| node.figures(self.dark_days_wanted)).unwrap_or_default(),
            cautions: cautions.into_iter().flatten().collect(),
            notes: notes.into_iter().flatten().collect(),
            charts: charts.into_iter().filter(|chart| !chart.series.is_empty()).collect(),
            tables: vec![Table::new("Each node's year", headers, 1, self.nodes.iter().map(row))],
            ..Sheet::default()
        }
    }
}
