//! What every answer opens with: one sentence, a few figures that fit their tiles, and marks on the map.

use std::collections::BTreeSet;
use std::sync::Arc;

use ridgehop::plan::Plan;
use ridgehop::progress::Progress;
use ridgehop::study::interface::{Form, WindowInputs};
use ridgehop::study::operator::findings::findings;
use ridgehop::study::registry;
use ridgehop::study::sheet::{Figure, Sheet, Tone};
use ridgehop::terrain::Terrain;

use crate::support::{Folder, Mesh, assert_near, context, example, example_terrain, network};

/// Runs `ask` on what the window knows of `plan`, with its first node selected and its first and last as a pair.
fn in_window<T>(plan: &Plan, baseline: &Plan, ask: impl FnOnce(&WindowInputs<'_>) -> T) -> T {
    let ends = plan.nodes().first().zip(plan.nodes().last());
    ask(&WindowInputs {
        tab: 0,
        plan,
        network: Some(&network(plan, &example_terrain())),
        selection: &ends.iter().map(|(first, _)| first.id).collect(),
        is_selection_only: false,
        pair: ends.map(|(first, last)| [first.id, last.id]),
        baseline: Some(&Arc::new(baseline.clone())),
        packets: &Arc::default(),
        trial: 0,
        cursor_s: 1.0,
    })
}

/// The answer of a study with the window's default choices.
fn answer(name: &str, plan: &Plan, baseline: &Plan, trials: usize) -> Sheet {
    let choices = (registry::find(name).unwrap().default_choices)();
    let request = in_window(plan, baseline, |window| choices.request(window)).unwrap();
    request.run(&network(plan, &example_terrain()), &context(trials, &Progress::default())).unwrap().sheet()
}

fn figure<'a>(sheet: &'a Sheet, label: &str) -> &'a Figure {
    sheet.figures.iter().find(|figure| figure.label == label).unwrap_or_else(|| panic!("{:?}", sheet.figures))
}

#[track_caller]
fn assert_plain(text: &str) {
    let lower = text.to_lowercase();
    for word in ["_", "audience", "no lock", "hold-out", "held-out", "traffic.l", "radio.p"] {
        assert!(!lower.contains(word), "\"{word}\" in: {text}");
    }
}

/// Holds a sheet to the room that the window's panel has, and to operators' words.
#[track_caller]
pub fn assert_fits_the_panel(sheet: &Sheet) {
    let headline = &sheet.headline;
    println!("{headline} {:?}", Vec::from_iter(sheet.figures.iter().map(Figure::to_string)));
    let letters = |text: &str| text.chars().count();
    assert!(letters(headline) <= 115 && headline.ends_with('.') && !headline.contains(". "), "{headline}");
    assert!((2..=3).contains(&sheet.figures.len()), "{headline}");
    for figure in &sheet.figures {
        assert!(letters(&figure.label) <= 14 && letters(&figure.value) <= 7, "{figure}");
        assert!(letters(&figure.detail) <= 16 && !figure.help.is_empty(), "{figure}");
    }
    if let Some(shares) = &sheet.shares {
        assert_near(shares.parts.iter().map(|part| part.fraction).sum(), 1.0, 1e-9);
    }
    let charts = sheet.charts.iter().map(|chart| chart.title);
    let titles: Vec<_> = charts.chain(sheet.tables.iter().map(|table| table.title)).collect();
    assert_eq!(BTreeSet::from_iter(&titles).len(), titles.len(), "{titles:?}");
    let headers = sheet.tables.iter().flat_map(|table| &table.headers).map(String::as_str);
    for text in sheet.sentences().chain(titles).chain(headers) {
        assert_plain(text);
    }
}

#[test]
fn every_study_opens_with_one_sentence_and_figures_that_fit() {
    let ridges = ["energy", "solar", "why", "usage", "compare", "worth", "stress", "resilience", "preset"];
    let asked: [(&str, &[&str]); 4] = [
        ("cumberland-ridges", &ridges),
        ("aodv", &["protocols", "packets", "routes"]),
        ("crossing", &["touch"]),
        ("service-reference", &["transfers", "fidelity"]),
    ];
    // Calibration and tuning are held to the same in their own tests. Siting, the check-up, a replay and an
    // experiment are not.
    let mut seen = BTreeSet::from(["calibrate", "tune", "site", "checkup", "replay", "experiment"]);
    for (name, studies) in asked {
        let plan = example(name);
        for study in studies {
            assert_fits_the_panel(&answer(study, &plan, &plan, 2));
            seen.insert(study);
        }
    }
    let towns = Mesh::new().chain("A R1 R2 R3 R1").chain("R3 R4 R5 R6 R4").chain("R6 B").sends("A", 0).plan;
    assert_fits_the_panel(&answer("regions", &towns, &towns, 4));
    seen.insert("regions");
    assert_eq!(seen, registry::topics().map(|topic| topic.study.name).collect());
}

#[test]
fn a_difference_has_a_tone_only_beyond_its_noise() {
    let line = || Mesh::new().chain("A R1 R2 R3 B").sends("A", 0);
    let same = answer("compare", &line().plan, &line().plan, 8);
    let delivery = figure(&same, "Delivery");
    assert_eq!((delivery.detail.as_str(), delivery.tone), ("within the noise", None));
    // Two of the four listeners are behind R2, and neither it nor R3 sends any more.
    let cut = answer("compare", &line().node("R2", "repeat=off").plan, &line().plan, 8);
    assert_eq!(cut.headline, "With these changes, delivery falls from 100% to 50%.");
    let [delivery, airtime] = ["Delivery", "Airtime"].map(|label| figure(&cut, label));
    assert_eq!((delivery.value.as_str(), delivery.tone), ("-50.0", Some(Tone::Bad)));
    assert_eq!(airtime.tone, Some(Tone::Good));
}

#[test]
fn resilience_pins_its_weak_points_and_groups_whom_each_cuts_off() {
    let mut mesh = Mesh::new().chain("A R1 R2 R3 R4 R1").chain("A R2").chain("R3 R5 B");
    mesh = mesh.node("R3", "at=50,10").node("R5", "at=50.1,10");
    let sheet = answer("resilience", &mesh.plan, &mesh.plan, 1);
    assert_eq!(sheet.headline, "Losing R3 would cut off 2 nodes; it is the worst of 2 weak points.");
    let pins = Vec::from_iter(sheet.pins.iter().map(|pin| (pin.number, pin.label.as_str(), pin.position.lat)));
    assert_eq!(pins, [(1, "R3", 50.0), (2, "R5", 50.1)]);
    let groups = [("R3", vec![mesh.id("R5"), mesh.id("B")]), ("R5", vec![mesh.id("B")])];
    assert_eq!(
        sheet.node_groups,
        groups.map(|(name, ids)| (format!("Cut off without {name}"), BTreeSet::from_iter(ids)))
    );
}

#[test]
fn the_solar_chart_spans_one_year_of_named_months() {
    let plan = Mesh::new().node("R", "at=50,10 panel_w=5 battery_mah=3000").plan;
    let sheet = answer("solar", &plan, &plan, 1);
    assert_eq!(sheet.charts.len(), 2);
    for chart in sheet.charts {
        assert_eq!((chart.range, chart.ticks.len()), (Some([1.0, 365.0]), 12));
        for (month, (name, day)) in (1..).zip(chart.ticks) {
            let first = jiff::civil::date(2027, month, 1);
            assert_eq!((name, day), (first.strftime("%b").to_string().as_str(), f64::from(first.day_of_year())));
        }
    }
}

#[test]
fn findings_have_short_titles_and_name_settings_by_their_labels() {
    let mesh = Mesh::new()
        .set("duration_s=1 traffic.region=north")
        .chain("A R1 R2")
        .node("R1", "at=37.5,-122 key=aa1111")
        .node("R2", "key=aa2222")
        .node("R3", "at=50,10 gain_dbi=12")
        .sends("A", 5000);
    let found = findings(&network(&mesh.plan, &Terrain::default()));
    for finding in &found {
        assert!(finding.title.chars().count() <= 45, "{}", finding.title);
        assert_plain(&format!("{} {} {}", finding.title, finding.text, finding.fix));
    }
    let titled = |title: &str| found.iter().find(|finding| finding.title == title).unwrap();
    assert!(!titled("2 repeaters share an id").is_serious() && titled("1 node over the legal power").is_serious());
    assert!(titled("The frequency is not the local band").fix_with_key().ends_with("(radio.preset=us)."));
    assert!(titled("1 message after the trial ends").fix_with_key().contains("duration_s"));
}

/// Notes what a list offers, and may tick every box.
#[derive(Default)]
struct ListReader {
    ticks: bool,
    offered: Vec<String>,
}

impl Form for ListReader {
    fn heading(&mut self, _: &str) {}
    fn hint(&mut self, _: &str) {}
    fn flags(&mut self, _: &mut [(&str, bool)]) {}
    fn number(&mut self, _: &str, _: &str, _: &mut f64, _: [f64; 2], _: &'static str) {}
    fn optional_count(&mut self, _: &str, _: &mut Option<usize>, _: usize) {}
    fn selection_only(&mut self) {}

    fn flag(&mut self, _: &str, value: &mut bool) {
        *value |= self.ticks;
    }

    fn pick(&mut self, _: &str, _: &str, _: &str, options: &[&str]) -> Option<usize> {
        self.offered = options.iter().map(|&option| option.into()).collect();
        None
    }
}

/// B is heard 1 dB under what SF7 decodes, and SF8 gains 2.5 dB.
fn californian() -> Mesh {
    let mesh = Mesh::new().set("radio.preset=us duration_s=60").chain("A R1").node("R1", "at=37.5,-122");
    mesh.hears("B", "R1", -8.5).hears("R1", "B", -8.5).sends("A", 0)
}

#[test]
fn preset_change_offers_nearby_settings_and_other_bands_only_on_request() {
    let plan = californian().plan;
    let nearby = ["SF8", "125 kHz", "CR 4/6", "USA (Philadelphia)", "USA (Southern California)"];
    in_window(&plan, &plan, |window| {
        let mut form = ListReader { ticks: true, ..ListReader::default() };
        let ticked = (registry::find("preset").unwrap().default_choices)().form(window, &mut form).unwrap();
        assert_eq!(form.offered[1..], nearby);
        ticked.form(window, &mut form);
        assert!(form.offered.contains(&"EU, UK, Switzerland".into()));
    });
    let folder = Folder::new();
    plan.save(&folder.path("plan.ron")).unwrap();
    let result = folder.result("preset plan.ron --trials 8");
    assert_eq!(Vec::from_iter(result["tried"].as_array().unwrap().iter().map(|tried| &tried["name"])), nearby);
    assert_eq!(result["tried"][0]["radio"]["frequency_mhz"], 910.525);
    let text = folder.run("preset plan.ron --trials 8").stdout;
    assert!(text.starts_with("SF8 does best of 5 nearby settings: delivery rises from 50% to 100%."), "{text}");
}

#[test]
fn another_band_or_a_channel_over_the_edge_gets_a_caution() {
    let folder = Folder::new();
    let cautions = |mesh: Mesh, radio: &str| {
        mesh.plan.save(&folder.path("plan.ron")).unwrap();
        folder.result(&format!("preset plan.ron {radio} --trials 1"))["cautions"].to_string()
    };
    assert!(
        cautions(californian(), "eu").contains("another band. It needs other antennas or radios, and may be illegal")
    );
    assert!(cautions(californian(), "frequency_mhz=900").contains("outside the licence-free band"));
    assert_eq!(cautions(californian(), "sf=8"), "[]");
    // 869.618 MHz is 32 kHz from the top of its band.
    let european = Mesh::new().chain("A R1").node("R1", "at=50,10");
    assert!(cautions(european, "bandwidth_khz=125").contains("crosses the edge"));
}
