//! Calibration against planted truths, and replays of made-up packets.

use std::sync::Arc;

use ridgehop::geo::LatLon;
use ridgehop::keyed::Key;
use ridgehop::meshcore::Role;
use ridgehop::network::Network;
use ridgehop::plan::{Node, NodeKey, ObservedLink, Plan, Value};
use ridgehop::progress::Progress;
use ridgehop::study::operator::calibrate::calibrate;
use ridgehop::study::sheet::Report;
use ridgehop::units::Db;
use serde_json::json;

use crate::support::air::{advert, node, packet};
use crate::support::{Folder, assert_near, context, example, example_terrain, network};

#[test]
fn planted_heights_are_recovered_and_entered_values_stay() {
    let terrain = example_terrain();
    let progress = Progress::default();
    let mut truth = Plan::default();
    let area = ridgehop::geo::Area::around(example("cumberland-ridges").positions()).unwrap();
    let draw = |node: u64, part| Key::for_trial(7, node).with(part);
    for number in 0..30 {
        let position = LatLon {
            lat: area.south + (area.north - area.south) * draw(number, 0).uniform(),
            lon: area.west + (area.east - area.west) * draw(number, 1).uniform(),
        };
        truth.add_node(Node::new(number.to_string(), Role::Repeater, Some(position)));
    }
    let mut plan = truth.clone();
    let planted = |index: usize| [3.5, 10.0, 30.0][index % 3];
    for index in 0..30 {
        truth.change_node(truth.nodes()[index].id, |node| {
            node.settings.set(NodeKey::Height, Value::Number(planted(index))).unwrap()
        });
    }
    truth.links.excess_loss_db = Some(Db(6.0));
    let real = Network::to_depth(None, Arc::new(truth), &terrain, Db(40.0), &progress).unwrap();
    let reading = |signal: &ridgehop::network::Signal| {
        let snr = f64::from(signal.snr_db) + draw(signal.from.0.into(), 2 + u64::from(signal.to.0)).standard_normal();
        let [from, to] = [signal.from, signal.to].map(|end| plan.nodes()[end].id);
        (snr > -35.0).then_some(ObservedLink {
            from,
            to,
            snr_db: Some(snr),
            count: None,
            inferred: false,
            measured: None,
        })
    };
    plan.observed_links = Arc::new(real.signals().iter().filter_map(reading).collect());
    let entered = plan.nodes()[1].id;
    plan.change_node(entered, |node| node.settings.set(NodeKey::Height, Value::Number(10.0)).unwrap());

    let report = calibrate(&network(&plan, &terrain), &Default::default(), &context(1, &progress)).unwrap();
    let before = plan.clone();
    crate::sheets::assert_fits_the_panel(&report.sheet());
    report.sheet().proposal.unwrap().apply(&mut plan, &terrain).unwrap();
    let mut errors: Vec<f64> = (0..30)
        .map(|index| (plan.settings_of(&plan.nodes()[index]).height_m.0 / planted(index)).log2().abs())
        .collect();
    errors.sort_by(f64::total_cmp);
    println!(
        "median error {:.2} octaves, excess {:?}, {:?} to {:?}",
        errors[15], report.excess_loss_db, report.uncalibrated, report.calibrated
    );
    // Left as assumed, the median is out by 1.5 octaves.
    assert!(errors[15] < 0.3 && report.calibrated.rms_db.unwrap() < report.uncalibrated.rms_db.unwrap() / 2.0);
    assert_near(report.excess_loss_db.unwrap(), 6.0, 2.5);
    assert_eq!(plan.settings_of(plan.node(entered).unwrap()).height_m.0, 10.0);
    assert_eq!(plan.positions().collect::<Vec<_>>(), before.positions().collect::<Vec<_>>());
    plan.forget_calibration();
    assert_eq!(plan, before);
}

#[test]
fn a_drive_test_gives_the_excess_loss_which_then_holds_for_every_path() {
    // In free space at 869.618 MHz, 1 km costs 91.2 dB. The repeater radiates 24.5 dBm, and 20 dB more is planted.
    let rows = (1..=40).map(|km| {
        format!("Hill,{},10,{}\n", 50.0 + f64::from(km) / 111.195, 24.5 - 91.2 - 20.0 * f64::from(km).log10() - 20.0)
    });
    let folder = Folder::new();
    folder.write("n.csv", "name,lat,lon\nHill,50,10\n");
    folder.write("drive.csv", format!("Repeater,Latitude,Longitude,RSSI (dBm)\n{}", rows.collect::<String>()));
    folder.result("import n.csv -o p.ron --set links.model=free-space");
    assert!(folder.refusal("calibrate p.ron").contains("nothing to calibrate against"));
    assert_eq!(folder.result("import drive.csv -o p.ron")["drive_samples"], 40);
    let fit = folder.result("calibrate p.ron -o fit.ron");
    let [excess, at_the_site] =
        [&fit["excess_loss_db"], &fit["nodes"][0]["site_loss_db"]].map(|db| db.as_f64().unwrap());
    // One repeater cannot tell its own loss from the region's. Priors of 5 and 2 dB divide it as 25 to 4.
    assert_near(excess, 20.0 * 25.0 / 29.0, 1.0);
    assert_near(excess + at_the_site, 20.0, 1.0);
    let loss = |from: &str, options: &str| {
        folder.result(&format!("path {from} 50.008993,10 --plan fit.ron {options}"))["loss_db"].as_f64().unwrap()
    };
    assert_near(loss("Hill", ""), 111.2, 1.0);
    assert_near(loss("50,10", ""), 91.2 + excess, 1.0);
    assert_near(loss("50,10", "--set links.excess_loss_db=0"), 91.2, 0.5);
}

/// Calibrates free space on a drive from 1 to 20 km north. `reading` is given the km and the signal that free space
/// leaves there, in dBm. Gives the loss that is then added at 5, 10 and 16 km.
fn learnt_from(column: &str, reading: impl Fn(f64, f64) -> Option<f64>) -> [f64; 3] {
    let latitude = |km: f64| 50.0 + km / 111.195;
    let free_space = |km: f64| 91.2 + 20.0 * km.log10();
    let row = |km: f64| {
        let cell = reading(km, 24.5 - free_space(km)).map(|reading| reading.to_string());
        format!("Hill,{},10,{}\n", latitude(km), cell.unwrap_or_default())
    };
    let folder = Folder::new();
    let rows = (4..=80).map(|quarters| row(f64::from(quarters) / 4.0));
    folder.write("n.csv", "name,lat,lon\nHill,50,10\n");
    folder.write("drive.csv", format!("Repeater,Latitude,Longitude,{column}\n{}", rows.collect::<String>()));
    folder.result("import n.csv -o p.ron --set links.model=free-space");
    folder.result("import drive.csv -o p.ron");
    folder.result("calibrate p.ron -o fit.ron");
    let loss =
        |km| folder.result(&format!("path Hill {},10 --plan fit.ron", latitude(km)))["loss_db"].as_f64().unwrap();
    [5.0, 10.1, 16.0].map(|km| loss(km) - free_space(km))
}

#[test]
fn a_local_error_is_learnt_near_its_readings_alone() {
    let in_a_wood = |km: f64, dbm: f64| Some(if (9.0..=11.0).contains(&km) { dbm - 15.0 } else { dbm });
    let [before, within, beyond] = learnt_from("RSSI", in_a_wood);
    assert!(before.abs() < 1.0 && (5.0..15.0).contains(&within) && beyond.abs() < 1.0, "{before}, {within}, {beyond}");
}

#[test]
fn an_snr_at_the_ceiling_is_no_sign_of_loss_and_a_miss_is() {
    // Free space leaves an SNR of 27 dB or more, and the radio reports at most 12.
    assert!(learnt_from("SNR", |_, _| Some(12.0)).iter().all(|added| added.abs() < 1.0));
    // To go unheard at 5 km, the signal must lose 49 dB more.
    assert!(learnt_from("SNR", |km, _| (km < 3.0).then_some(12.0))[0] > 40.0);
}

#[test]
fn a_replay_sorts_observers_and_hops_and_counts_jointly() {
    // aa - bb - cc - dd - ee in a line, with a1 and a2 beside bb, and ff out of the model's reach.
    let folder = Folder::new();
    let mut nodes = ["aa", "bb", "cc", "dd", "ee", "ff", "a1", "a2", "a3"].map(|start| node(start, "repeater", 1.0));
    nodes[8]["first_seen"] = "2026-04-20T00:00:00Z".into();
    folder.write("n.json", json!({ "nodes": nodes }).to_string());
    folder.write("l.csv", "from,to,snr\naa,bb,9\nbb,cc,9\ncc,dd,9\ndd,ee,9\nbb,a1,9\nbb,a2,9\nbb,a3,9\n");
    let packets = [
        advert("aa", 1000, &[("a1", "bb11"), ("ff", "bb11")]),
        packet("0a000102", 1100, &[("cc", ""), ("dd", "")]),
        packet("0a000304", 1001, &[("a2", "")]),
    ];
    folder.write("p.json", json!({ "packets": packets }).to_string());
    folder.result("import n.json l.csv -o p.ron --set links.source=observed --set channel.fading_db=0 --set channel.error_curve_db=0");
    let replay = folder.result("replay p.ron 00000000000003e8 --from n.json p.json -o again.ron");
    let listed = |list: &str, describe: fn(&serde_json::Value) -> String| {
        replay[list].as_array().unwrap().iter().map(describe).collect::<Vec<_>>().join(" ").replace('"', "")
    };
    assert_eq!(
        listed("observers", |row| format!("{}:{}", row["name"], row["class"])),
        "cc:silent dd:silent ff:heard a1:heard a2:busy"
    );
    assert_eq!(
        listed("hops", |hop| format!("{}>{}:{}", hop["from"]["name"], hop["to"]["name"], hop["class"])),
        "aa>bb:proven bb>a1:proven bb>ff:unmodelled bb>cc:refuted cc>dd:refuted dd>ee:unconfirmable bb>a2:unconfirmable"
    );
    let mean = |name: &str| replay[name]["mean"].as_f64().unwrap();
    assert_eq!(
        (&replay["trials"], &replay["nodes_dropped"], &replay["frontier"][0]["name"]),
        (&json!(1000), &json!(1), &json!("cc"))
    );
    assert_eq!([&replay["observed"]["median_hops"], &replay["simulated"]["median_hops"]], [1.0, 1.0]);
    // The three beyond the silent cc come and go together.
    assert_near(mean("raw_reach") - mean("constrained_reach"), 3.0 * (1.0 - mean("silence_share")), 1e-9);
    assert!(mean("silence_share") < 0.15 && replay["union_recall"] == 1.0);
    assert_eq!(folder.result("replay p.ron 00000000000003e8 --from n.json p.json --links plan")["union_recall"], 0.5);
    assert!(folder.result("run again.ron --trials 5")["delivery"]["mean"].as_f64().unwrap() > 0.5);
    assert!(folder.refusal("replay p.ron 000000000000044c --from p.json").contains("only floods"));
}
