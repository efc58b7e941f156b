//! What becomes of observed links when a real repeater's antenna is raised or turned.

use serde_json::Value;

use crate::support::{Folder, assert_near};

/// Over the ground of the built-in example. The mast at Valley is known only if `height` is given.
fn observed(height: &str) -> Folder {
    let folder = Folder::new();
    folder.write("n.csv", format!("name,lat,lon,height\nValley,36.5497,-84.2314,{height}\nRidge,36.56583,-84.2725,\n"));
    folder.write("l.csv", "from,to,snr\nValley,Ridge,-4\nRidge,Valley,-6\n");
    folder.result("import n.csv l.csv -o p.ron");
    folder
}

fn links(folder: &Folder, plan: &str) -> Vec<Value> {
    folder.result(&format!("links {plan} --all"))["links"].as_array().unwrap().clone()
}

fn snrs(folder: &Folder, plan: &str) -> Vec<f64> {
    links(folder, plan).iter().map(|link| link["snr_db"].as_f64().unwrap()).collect()
}

fn change(folder: &Folder, table: &str) {
    folder.write("change.csv", table);
    folder.result("import change.csv -o p.ron");
}

#[test]
fn a_raised_mast_moves_its_readings_by_the_predicted_difference_and_lowering_it_undoes_that() {
    let folder = observed("4");
    let loss = |height: u32| {
        let path =
            folder.result(&format!("path 36.5497,-84.2314 36.56583,-84.2725 --heights {height},10 --plan p.ron"));
        path["loss_db"].as_f64().unwrap()
    };
    let gain = loss(4) - loss(25);
    assert!(gain > 3.0);
    for source in ["blend", "observed"] {
        let plan = format!("p.ron --set links.source={source}");
        change(&folder, "name,height\nValley,25\n");
        let raised = snrs(&folder, &plan);
        assert_near(raised[0], -4.0 + gain, 0.05);
        assert_near(raised[1], -6.0 + gain, 0.05);
        change(&folder, "name,height\nValley,4\n");
        assert_eq!(snrs(&folder, &plan), [-4.0, -6.0]);
    }
}

#[test]
fn a_height_that_replaces_an_assumed_one_is_how_the_mast_stood() {
    let folder = observed("");
    change(&folder, "name,height\nValley,25\n");
    assert_eq!(snrs(&folder, "p.ron"), [-4.0, -6.0]);
}

#[test]
fn new_readings_are_of_the_new_mast() {
    let folder = observed("4");
    change(&folder, "name,height\nValley,25\n");
    change(&folder, "from,to,snr\nValley,Ridge,3\nRidge,Valley,1\n");
    assert_eq!(snrs(&folder, "p.ron"), [3.0, 1.0]);
}

#[test]
fn a_sector_that_is_turned_away_loses_its_observed_link() {
    let folder = observed("4");
    // Ridge lies at 296° from Valley.
    change(&folder, "name,azimuth,beamwidth\nValley,296,60\n");
    assert_eq!(snrs(&folder, "p.ron"), [-4.0, -6.0]);
    change(&folder, "name,azimuth,beamwidth\nValley,326,60\n");
    assert_near(snrs(&folder, "p.ron")[0], -7.0, 0.1);
    change(&folder, "name,azimuth,beamwidth\nValley,116,60\n");
    assert!(links(&folder, "p.ron").iter().all(|link| link["is_link"] == false));
}

#[test]
fn against_a_baseline_even_an_assumed_mast_is_raised() {
    let folder = observed("");
    folder.write("l.csv", "from,to,snr\nValley,Ridge,-10\nRidge,Valley,-10\n");
    folder.result("import l.csv -o p.ron --set links.source=observed");
    folder.write("before.ron", folder.read("p.ron"));
    change(&folder, "name,height\nValley,40\n");
    let gain = &folder.result("compare before.ron p.ron --trials 40")["delivery_difference"];
    assert!(gain["mean"].as_f64().unwrap() > 2.0 * gain["ci95"].as_f64().unwrap(), "{gain}");
}
