//! The siting tools: against exhaustive search where links follow from distance alone, and on made-up ground.

use std::sync::Arc;

use ridgehop::geo::{Area, LatLon, Outline, Place, Projection, Raster};
use ridgehop::keyed::Key;
use ridgehop::meshcore::Role;
use ridgehop::plan::{Node, NodeId, NodeKey, Plan, Value};
use ridgehop::progress::Progress;
use ridgehop::study::graph::backbone::Backbone;
use ridgehop::study::operator::site::{DeviceAdvice, Goal, Rules, SiteReport, Siting, Target, Wanted};
use ridgehop::study::sheet::Report;
use ridgehop::terrain::{Grid, Posts, Source, Terrain};
use ridgehop::units::Metres;

use crate::support::{Folder, assert_near, context, example, example_terrain, network};

/// In Kansas, far from any water.
const ORIGIN: LatLon = LatLon { lat: 38.5, lon: -100.5 };
const RANGE_KM: f64 = 5.0;

fn at(east_km: f64, north_km: f64) -> LatLon {
    ORIGIN.moved(90.0, Metres::from_km(east_km)).moved(0.0, Metres::from_km(north_km)).tidied()
}

fn plan_of(nodes: &[(&str, LatLon)], settings: &str) -> Plan {
    let mut plan = Plan::default();
    for (key, value) in settings.split(' ').filter_map(|setting| setting.split_once('=')) {
        plan.set(key, value).unwrap();
    }
    for (name, position) in nodes {
        plan.add_node(Node::new(
            *name,
            if name.starts_with('C') { Role::Companion } else { Role::Repeater },
            Some(*position),
        ));
    }
    plan
}

/// Everything within 5 km is linked, and nothing else.
fn by_range(nodes: &[(&str, LatLon)]) -> Plan {
    plan_of(nodes, "links.model=fixed-range duration_s=60 traffic.channel_per_hour=60")
}

fn is_linked(a: LatLon, b: LatLon) -> bool {
    a.distance_to(b).km() <= RANGE_KM
}

fn place(position: LatLon, weight: f64) -> Place {
    Place { name: String::new(), position, height: None, weight }
}

fn only(sites: &[LatLon]) -> Rules {
    Rules { permitted: Some(sites.iter().map(|&site| place(site, 1.0)).collect()), ..Rules::default() }
}

fn scattered(key: Key, count: u64, [across, up]: [f64; 2]) -> Vec<LatLon> {
    (0..count)
        .map(|index| at(across * key.with(index).with(0).uniform(), up * (key.with(index).with(1).uniform() - 0.5)))
        .collect()
}

fn try_on(plan: &Plan, terrain: &Terrain, siting: &Siting, rules: &Rules) -> Option<SiteReport> {
    siting.answer(&network(plan, terrain), rules, &context(8, &Progress::default())).ok()
}

fn sites_of(report: &SiteReport, option: usize) -> Vec<LatLon> {
    report.options[option].sites.iter().map(|site| LatLon { lat: site.lat, lon: site.lon }).collect()
}

fn subsets(sites: &[LatLon]) -> impl Iterator<Item = Vec<LatLon>> {
    (0..1_u32 << sites.len())
        .map(move |bits| (0..sites.len()).filter(|site| bits >> site & 1 == 1).map(|site| sites[site]).collect())
}

/// Those of `sites` that a chain of them joins to `start`.
fn joined(start: LatLon, sites: &[LatLon]) -> Vec<LatLon> {
    let mut reached = vec![start];
    let mut rest = sites.to_vec();
    while let Some(next) = rest.iter().position(|&site| reached.iter().any(|&other| is_linked(site, other))) {
        reached.push(rest.remove(next));
    }
    reached.split_off(1)
}

#[test]
fn covering_places_matches_exhaustive_search() {
    for key in (0..25).map(|case| Key::for_trial(1, case)) {
        let home = at(7.0, 0.0);
        let sites = scattered(key.with(1), 11, [14.0, 14.0]);
        let places: Arc<[Place]> = scattered(key.with(2), 30, [16.0, 20.0])
            .into_iter()
            .zip(1..)
            .map(|(position, weight)| place(position, f64::from(weight)))
            .collect();
        let share = |sites: &[LatLon]| {
            let is_served = |place: &&Place| sites.iter().chain([&home]).any(|&site| is_linked(site, place.position));
            places.iter().filter(is_served).map(|place| place.weight).sum::<f64>() / 465.0
        };
        let allowed: Vec<_> = subsets(&sites).filter(|set| joined(home, set).len() == set.len()).collect();
        let best = allowed.iter().filter(|set| set.len() <= 3).map(|set| share(set)).fold(0.0, f64::max);
        let ask = |wanted| {
            try_on(
                &by_range(&[("R", home)]),
                &Terrain::default(),
                &Siting::Cover { target: Target::Places(Arc::clone(&places)), wanted },
                &only(&sites),
            )
        };
        let Some(report) = ask(Wanted::Sites(3)) else {
            assert_eq!(best, share(&[]));
            continue;
        };
        let option = (0..report.options.len()).find(|&option| share(&sites_of(&report, option)) == best).unwrap();
        assert!(option == 0 || report.options[option].harms());
        let chosen = sites_of(&report, option);
        let found = &report.options[option];
        assert_near(found.covered.unwrap(), best, 1e-9);
        for (built, site) in found.sites.iter().enumerate() {
            assert_eq!(joined(home, &chosen[..=built]).len(), built + 1);
            assert_near(site.gain.unwrap(), share(&chosen[..=built]) - share(&chosen[..built]), 1e-9);
        }
        let goal = best.midpoint(share(&[]));
        let fewest = allowed.iter().filter(|set| share(set) >= goal).map(Vec::len).min();
        let report = ask(Wanted::Share(goal)).unwrap();
        assert_eq!(
            report.options.iter().filter(|option| option.covered >= Some(goal)).map(|option| option.sites.len()).min(),
            fewest
        );
    }
}

#[test]
fn connecting_matches_exhaustive_search() {
    let mut solved = [0, 0];
    for key in (0..40).map(|case| Key::for_trial(2, case)) {
        let from = at(0.0, 0.0);
        let to = at(11.0, 0.0);
        let standing = scattered(key, 1, [11.0, 8.0])[0];
        let sites = scattered(key.with(9), 11, [11.0, 6.0]);
        let connects = |relays: &[LatLon]| joined(from, relays).into_iter().any(|relay| is_linked(relay, to));
        for needs_two_routes in [false, true] {
            // By Menger's theorem, there are two such routes if no one relay is needed.
            let works = |set: &Vec<LatLon>| {
                let relays = [&set[..], &[standing]].concat();
                connects(&relays)
                    && !(needs_two_routes
                        && (0..relays.len()).any(|gone| !connects(&[&relays[..gone], &relays[gone + 1..]].concat())))
            };
            let fewest = subsets(&sites).filter(|set| set.len() <= 7).filter(works).map(|set| set.len()).min();
            let siting = Siting::Connect { ends: Some([NodeId(1), NodeId(2)]), needs_two_routes };
            let report = try_on(
                &by_range(&[("Ca", from), ("Cb", to), ("R", standing)]),
                &Terrain::default(),
                &siting,
                &only(&sites),
            );
            let options: Vec<_> = report
                .iter()
                .flat_map(|report| (0..report.options.len()).map(|option| sites_of(report, option)))
                .collect();
            assert_eq!(options.iter().map(Vec::len).min(), fewest);
            assert!(
                options.iter().all(works)
                    && options.iter().enumerate().all(|(index, option)| !options[..index].contains(option))
            );
            solved[usize::from(needs_two_routes)] += usize::from(fewest.is_some());
        }
    }
    assert!(solved[0] >= 25 && solved[1] >= 10, "{solved:?}");
}

#[test]
fn the_map_of_resilience_counts_who_is_no_longer_stranded() {
    // In a line of five, R2 strands one, R3 two and R4 one. R6 is apart.
    let nodes = [
        ("R1", at(0.0, 0.0)),
        ("R2", at(4.0, 0.0)),
        ("R3", at(8.0, 0.0)),
        ("R4", at(12.0, 0.0)),
        ("R5", at(16.0, 0.0)),
        ("R6", at(0.0, 8.0)),
    ];
    let rules = only(&[at(8.0, 1.0), at(0.0, 4.0), at(18.0, 4.0)]);
    let report =
        try_on(&by_range(&nodes), &Terrain::default(), &Siting::Best { within: None, goal: Goal::Resilience }, &rules)
            .unwrap();
    let heat = report.heat.as_ref().unwrap();
    let values =
        [at(8.0, 1.0), at(0.0, 4.0), at(18.0, 4.0)].map(|site| heat.values[heat.raster.cell_at(site).unwrap()]);
    assert_eq!(
        (values, heat.values.iter().filter(|value| !value.is_nan()).count(), report.options.len()),
        ([2.0, 1.0, 0.0], 3, 2)
    );
}

#[test]
fn the_best_site_for_delivery_bridges_the_gap_and_for_coverage_stands_farthest_out() {
    let plan = by_range(&[("Ca", at(0.0, 0.0)), ("R", at(3.0, 0.0)), ("Cb", at(11.0, 0.0))]);
    let best =
        |goal| try_on(&plan, &Terrain::default(), &Siting::Best { within: None, goal }, &Rules::default()).unwrap();
    let report = best(Goal::Delivery);
    let site = sites_of(&report, 0)[0];
    assert!(
        is_linked(site, at(3.0, 0.0)) && is_linked(site, at(11.0, 0.0)) && report.verdict.contains("helps the mesh"),
        "{}",
        report.verdict
    );
    // Of two discs of 5 km whose centres are 5 km apart, each has 47.8 km² to itself.
    let report = best(Goal::Coverage);
    assert_near(report.heat.as_ref().unwrap().values.iter().copied().fold(0.0, f32::max).into(), 47.8, 2.0);
    assert_near(sites_of(&report, 0)[0].distance_to(at(3.0, 0.0)).km(), 4.8, 0.2);
}

#[test]
fn a_site_that_jams_a_working_mesh_is_called_harmful() {
    // Two relays that cannot hear each other, both answering at once, collide at the far end.
    let nodes = [("Ca", at(0.0, 0.0)), ("R", at(3.5, 3.0)), ("Cb", at(7.0, 0.0))];
    let plan =
        plan_of(&nodes, "links.model=fixed-range repeater.tx_delay=0 traffic.channel_per_hour=60 channel.fading_db=0");
    let report = try_on(
        &plan,
        &Terrain::default(),
        &Siting::Spot { position: at(3.5, -3.0), walk: Metres(0.0) },
        &Rules::default(),
    )
    .unwrap();
    assert!(report.options[0].harms() && report.verdict.contains("harms the mesh"), "{}", report.verdict);
    assert_near(report.spot.unwrap().covers_km2, 25.0 * std::f64::consts::PI, 1.5);
}

/// Ground of these heights for each km east and north of the origin.
fn ground(height: impl Fn(f64, f64) -> f64) -> Terrain {
    let raster = Raster::new(Area::at(ORIGIN).grown(Metres::from_km(12.0)), Projection::Geographic, 267, 267);
    let km = |index: usize| (index as f64 - 133.0) * 24.0 / 267.0;
    let heights = (0..raster.cell_count()).map(|cell| height(km(cell % 267), -km(cell / 267)) as f32);
    Terrain::new([Arc::new(Grid::new(Source::default(), raster, Posts::Cells, heights))])
}

#[test]
fn sites_keep_off_the_sea_and_out_of_no_go_areas() {
    // A strait runs north and south, with an island in it.
    let terrain =
        ground(|east, north| (30.0 * (east.abs() - 3.0)).max(60.0 - 100.0 * east.hypot(north - 2.0)).max(0.0));
    let plan = by_range(&[("Ca", at(-4.0, 0.0)), ("Cb", at(4.0, 0.0))]);
    let siting = Siting::Connect { ends: None, needs_two_routes: false };
    let report = try_on(&plan, &terrain, &siting, &Rules::default()).unwrap();
    assert!(sites_of(&report, 0).len() == 1 && sites_of(&report, 0)[0].distance_to(at(0.0, 2.0)).0 < 700.0);
    let island = Outline::of_area(Area::at(at(0.0, 2.0)).grown(Metres(900.0)));
    let report = try_on(&plan, &terrain, &siting, &Rules { no_go: vec![island.into()], ..Rules::default() }).unwrap();
    // The only way left is round the end of the strait.
    let sites: Vec<_> = (0..report.options.len()).flat_map(|option| sites_of(&report, option)).collect();
    assert!(sites_of(&report, 0).len() > 4 && sites.iter().all(|&site| site.distance_to(at(0.0, 2.0)).0 > 900.0));
    assert!(sites.iter().all(|&site| terrain.height_at(site).is_none_or(|height| height.0 > 0.0)));
}

#[test]
fn a_lake_among_hills_is_no_site() {
    let terrain = ground(|east, north| 300.0 + 200.0 * (east.hypot(north) - 0.5).clamp(0.0, 1.0));
    let within = Some(Arc::new(Outline::of_area(Area::at(ORIGIN).grown(Metres(1500.0)))));
    let heat = try_on(&by_range(&[]), &terrain, &Siting::Best { within, goal: Goal::Coverage }, &Rules::default())
        .unwrap()
        .heat
        .unwrap();
    let is_barred = |position| heat.values[heat.raster.cell_at(position).unwrap()].is_nan();
    assert!(is_barred(ORIGIN) && is_barred(at(0.2, 0.1)) && !is_barred(at(1.0, 0.0)));
}

/// A plan with one repeater `km` east of the origin, and the report on a spot at the origin, on level ground.
fn beside(km: f64, settings: &str, rules: &Rules) -> (Plan, SiteReport) {
    let plan = plan_of(&[("R", at(km, 0.0))], &format!("traffic.channel_per_hour=0 {settings}"));
    let siting = Siting::Spot { position: ORIGIN, walk: Metres(0.0) };
    let report = try_on(&plan, &ground(|_, _| 100.0), &siting, rules).unwrap();
    (plan, report)
}

fn rules_with(settings: &[(NodeKey, f64)]) -> Rules {
    let mut rules = Rules::default();
    for &(key, value) in settings {
        rules.settings.set(key, Value::Number(value)).unwrap();
    }
    rules
}

#[test]
fn a_stronger_device_is_advised_only_where_the_way_out_is_weak_and_the_power_is_legal() {
    let advice = |settings: &str, own_dbm: f64| {
        let rules = rules_with(&[(NodeKey::TxPower, own_dbm)]);
        let spot = beside(11.0, &format!("repeater.height_m=5 {settings}"), &rules).1.spot.unwrap();
        (spot.chance, spot.device.unwrap())
    };
    // Between equals, more power leaves the way back as weak as it was.
    assert_eq!(advice("radio.preset=us", 22.0).1, DeviceAdvice::Keep);

    let loud = "radio.preset=us repeater.tx_power_dbm=36";
    let (before, DeviceAdvice::Stronger { power_dbm, chance, .. }) = advice(loud, 22.0) else { panic!("no advice") };
    // The US limit is 30 dBm into the antenna, which the 2 W board is over.
    assert!(power_dbm.0 == 30.0 && chance > before + 0.05, "{before} to {chance}");
    assert_eq!(advice(loud, 30.0), (chance, DeviceAdvice::LimitReached));
    assert!(matches!(advice(loud, 33.0).1, DeviceAdvice::OverTheLimit { .. }));
    // Europe's frequency is in no band of Kansas.
    assert_eq!(advice("repeater.tx_power_dbm=36", 22.0).1, DeviceAdvice::LimitUnknown);
}

#[test]
fn the_advised_mast_does_what_was_said_and_is_then_left_alone() {
    let on = |height_m: f64| beside(9.0, "radio.preset=us", &rules_with(&[(NodeKey::Height, height_m)])).1;
    let low = on(3.0);
    let advice = low.spot.as_ref().unwrap().mast;
    let height = advice.change().unwrap();
    assert!((4.0..20.0).contains(&height.0), "{advice:?}");
    assert!(low.sheet().notes[0].starts_with(&format!("Raise the antenna to {} m", height.0)));

    let [lower, raised, tallest] = [height.0 - 1.0, height.0, 20.0].map(|height| on(height).spot.unwrap());
    assert_eq!((Some(raised.chance), raised.covers_km2), (advice.advised.chance, advice.advised.covers_km2));
    let at_3_m = advice.given.chance.unwrap();
    let gets_most = |chance: f64, km2: f64| {
        let is_likely = chance - at_3_m >= 0.8 * (tallest.chance - at_3_m) || chance >= tallest.chance - 0.05;
        is_likely && km2 >= tallest.covers_km2 * 2.0 / 3.0
    };
    assert!(gets_most(raised.chance, raised.covers_km2) && !gets_most(lower.chance, lower.covers_km2));
    assert_eq!(raised.mast.change(), None);
}

#[test]
fn a_fair_chance_without_a_sure_link_names_the_weak_one() {
    let reports =
        [6.0, 8.0, 10.0, 11.5].map(|km| beside(km, "radio.preset=us repeater.height_m=6", &Rules::default()).1);
    let is_weak =
        |report: &&SiteReport| report.spot.as_ref().is_some_and(|spot| spot.two_way.is_empty() && spot.chance > 0.5);
    let report = reports.iter().find(is_weak).unwrap();
    assert!(report.verdict.contains("its best link, with R, has a chance of"), "{}", report.verdict);
    let sheet = report.sheet();
    let row = &sheet.tables.iter().find(|table| table.title == "Whom it reaches").unwrap().rows[0];
    assert!(row.cells[1] == "Weak" && !row.cells.contains(&"-".to_owned()), "{:?}", row.cells);
    assert_eq!(
        sheet.figures.iter().map(|figure| &figure.label[..]).collect::<Vec<_>>(),
        ["Joins the mesh", "Serves", "Delivery"]
    );
}

#[test]
fn the_lowest_mast_and_the_better_spot_hold_when_built() {
    let plan = example("cumberland-ridges");
    let terrain = example_terrain();
    let folder = Folder::new();
    let mut sparse = plan.clone();
    sparse.remove_nodes(&plan.nodes().iter().map(|node| node.id).filter(|id| id.0 != 1).collect());
    sparse.save(&folder.path("plan.ron")).unwrap();
    let spots = (0..12).map(|step| LatLon { lat: 36.55 + 0.01 * f64::from(step), lon: -84.3 }.tidied());
    let mut raised = 0;
    for position in spots {
        let report =
            try_on(&sparse, &terrain, &Siting::Spot { position, walk: Metres(0.0) }, &Rules::default()).unwrap();
        let good_links_at = |height: u32| {
            let mut built = sparse.clone();
            let mut node = Node::new("New", Role::Repeater, Some(position));
            node.settings.set(NodeKey::Height, Value::Number(height.into())).unwrap();
            built.add_node(node);
            let network = network(&built, &terrain);
            let is_good = |link: &&ridgehop::network::Signal| network.chance(link) >= 0.9;
            network.links().filter(is_good).count()
        };
        let lowest = report.spot.unwrap().lowest_mast_m;
        assert_eq!(lowest, (1..=60).find(|&height| good_links_at(height) == 2), "{position}");
        raised += usize::from(lowest > Some(1));
    }
    assert!(raised > 0);

    // The example's mast stands below the crest, and reaches one side only.
    let mut valleys = example("first-repeater");
    valleys.remove_nodes(&[NodeId(1)].into());
    valleys.save(&folder.path("plan.ron")).unwrap();
    let result = folder.result("site at plan.ron 36.5655,-84.2665 --walk 800 --trials 16 --option 2 -o moved.ron");
    assert_eq!(result["spot"]["two_way"].as_array().unwrap().len(), 1);
    let moved = Plan::load(&folder.path("moved.ron")).unwrap();
    assert!(
        moved.nodes()[2].planned
            && moved.nodes()[2].position.unwrap().distance_to(LatLon { lat: 36.5655, lon: -84.2665 }).0 <= 800.0
    );
    assert_eq!(Backbone::of(&network(&moved, &terrain)).islands().len(), 1);
    assert!(result["options"][1]["delivery"]["gain"]["mean"].as_f64() > Some(0.5));
}

#[test]
fn covered_ground_agrees_with_the_coverage_map() {
    let folder = Folder::new();
    let bounds = "--bounds 36.5,-84.38,36.62,-84.22";
    plan_of(&[("R", LatLon { lat: 36.485, lon: -84.230_83 })], "companion.clutter=forest")
        .save(&folder.path("plan.ron"))
        .unwrap();
    let result = folder.result(&format!(
        "site cover plan.ron {bounds} --sites 2 --mast 6 --device heltec-v4 --margin 5 --trials 2 -o after.ron"
    ));
    let share = |plan: &str| {
        let areas = &folder.result(&format!("coverage {plan} {bounds} --layer two-way --size 300 -o map.png"))["areas"];
        areas["counted_km2"].as_f64().unwrap() / areas["total_km2"].as_f64().unwrap()
    };
    assert_near(result["covered_before"].as_f64().unwrap(), share("plan.ron"), 0.01);
    assert_near(result["options"][0]["covered"].as_f64().unwrap(), share("after.ron"), 0.01);
    let after = Plan::load(&folder.path("after.ron")).unwrap();
    let settings = after.settings_of(after.find("Site 2").unwrap());
    assert_eq!(
        (settings.height_m.0, settings.tx_power_dbm.0, result["options"].as_array().unwrap().len()),
        (6.0, 28.0, 3)
    );
    assert_eq!(Backbone::of(&network(&after, &example_terrain())).islands().len(), 1);
}

#[test]
fn lists_and_limits_are_read_from_files() {
    let folder = Folder::new();
    let row = |name: &str, position: LatLon, last: &str| format!("{name};{};{};{last}\n", position.lat, position.lon);
    by_range(&[("R", ORIGIN)]).save(&folder.path("plan.ron")).unwrap();
    folder.write(
        "towns.csv",
        ["name;lat;lon;population\n".into(), row("East", at(8.0, 0.0), "12 000"), row("West", at(-8.0, 0.0), "4000")]
            .concat(),
    );
    folder.write(
        "sites.csv",
        ["name;lat;lon;height (ft)\n".into(), row("Silo", at(4.0, 0.0), "100"), row("Barn", at(-4.0, 0.0), "")]
            .concat(),
    );
    let Area { south, west, north, east } = Area::at(at(4.0, 0.0)).grown(Metres(50.0));
    folder.write("park.geojson", format!(r#"{{"type":"Polygon","coordinates":[[[{west},{south}],[{east},{south}],[{east},{north}],[{west},{north}]]]}}"#));
    let first = |more: &str| {
        let option = folder.result(&format!(
            "site cover plan.ron --places towns.csv --permitted sites.csv --sites 1 --trials 2 {more}"
        ))["options"][0]
            .take();
        (
            option["sites"][0]["name"].as_str().unwrap().to_owned(),
            option["sites"][0]["height_m"].as_f64().unwrap(),
            option["covered"].as_f64().unwrap(),
        )
    };
    assert_eq!(first(""), ("Silo".into(), 30.48, 0.75));
    assert_eq!(first("--mast-limit 12"), ("Silo".into(), 12.0, 0.75));
    assert_eq!(first("--no-go park.geojson"), ("Barn".into(), 10.0, 0.25));

    folder.result("site best plan.ron --map best.png --trials 2");
    assert!(image::open(folder.path("best.png")).unwrap().to_rgba8().pixels().any(|pixel| pixel[3] == 255));
    folder.write("bad.csv", "name,lat,lon,weight\nA,38.5,-100.5,1\nB,38.5,-100.4,-2\n");
    for (command, cause) in [
        ("cover plan.ron --places bad.csv", "bad.csv, line 3: a weight"),
        ("cover plan.ron --area towns.csv", "no polygon"),
        ("cover plan.ron", "--places"),
        ("cover plan.ron --bounds 30,-110,40,-100", "more than 400 km"),
        ("cover plan.ron --places towns.csv --sites 21", "21"),
        ("connect plan.ron", "no two islands"),
        ("connect plan.ron R R", "two different nodes"),
        ("connect plan.ron R Nobody", "no node is called"),
        ("at plan.ron 38.5,-100.5 --mast 20 --mast-limit 10", "above the limit"),
        ("at plan.ron 38.5,-100.5 --set links.source=observed", "observations alone"),
        ("best plan.ron --map best.kmz", ".png or .tif"),
    ] {
        let refusal = folder.refusal(&format!("site {command}"));
        assert!(refusal.contains(cause), "{command}: {refusal}");
    }
    let ran = folder.run("site at plan.ron 38.5,-100.5 --set links.model=itm");
    assert!(ran.code == 1 && ran.stderr.contains("terrain is missing at"), "{}", ran.stderr);
}
