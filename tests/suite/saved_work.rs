//! The baseline and the areas that are saved with a plan: who keeps them, who uses them, and who must not pass them on.

use std::sync::Arc;

use ridgehop::geo::{Area, LatLon, Outline, Place};
use ridgehop::plan::{Plan, SavedWork};

use crate::support::{Folder, example};

const SECRET: &str = "Aunt May's barn";
const VALLEY: Area = Area { south: 36.53, west: -84.3, north: 36.58, east: -84.24 };

/// `plain.ron` is the example, and `work.ron` the same with saved work. `before.ron` is its baseline.
fn prepare() -> (Folder, Arc<SavedWork>) {
    let folder = Folder::new();
    let mut plan = example("first-repeater");
    plan.save(&folder.path("plain.ron")).unwrap();
    let mut baseline = plan.clone();
    baseline.notes = SECRET.into();
    baseline.set("repeater.tx_power_dbm", "-9").unwrap();
    baseline.set("companion.tx_power_dbm", "-9").unwrap();
    baseline.save(&folder.path("before.ron")).unwrap();
    let barn =
        Place { name: SECRET.into(), position: LatLon { lat: 36.565_83, lon: -84.2725 }, height: None, weight: 1.0 };
    plan.work = Arc::new(SavedWork {
        baseline: Some(Arc::new(baseline)),
        area: Some(Arc::new(Outline::of_area(VALLEY))),
        permitted: Some([barn].into()),
        ..SavedWork::default()
    });
    plan.save(&folder.path("work.ron")).unwrap();
    (folder, plan.work)
}

#[test]
fn it_changes_no_answer_and_is_in_nothing_that_gets_shared() {
    let (folder, _) = prepare();
    assert!(folder.read("work.ron").contains("barn"));
    for command in ["run PLAN --trials 2 --json", "check PLAN --effective"] {
        let [plain, with_work] =
            ["plain.ron", "work.ron"].map(|plan| folder.run(&command.replace("PLAN", plan)).stdout);
        assert!(!plain.is_empty() && plain == with_work, "{command}");
    }
    for (command, file) in [
        ("report work.ron --trials 1 --blur 1 -o page.html", "page.html"),
        ("export work.ron -o nodes.geojson", "nodes.geojson"),
        ("run work.ron --trials 1 --output-dir runs", "runs/index.json"),
    ] {
        folder.result(command);
        assert!(!folder.read(file).contains("barn"), "{command}");
    }
}

#[test]
fn commands_that_rewrite_a_plan_keep_it_once() {
    let (folder, work) = prepare();
    folder.write("more.csv", "name,lat,lon\nExtra,36.55,-84.25\n");
    for command in [
        "variant work.ron keep first",
        "import more.csv -o work.ron",
        "site at work.ron 36.56,-84.27 --walk 0 --trials 1 -o work.ron",
        "variant work.ron restore first",
    ] {
        folder.result(command);
        let plan = Plan::load(&folder.path("work.ron")).unwrap();
        assert_eq!(plan.work, work, "{command}");
        assert!(plan.variants.iter().all(|variant| variant.plan.work == Arc::default()), "{command}");
    }
}

#[test]
fn compare_and_cover_take_what_is_saved_when_they_are_given_nothing_else() {
    let (folder, _) = prepare();
    assert_eq!(folder.result("compare work.ron --trials 2"), folder.result("compare before.ron plain.ron --trials 2"));
    assert!(folder.refusal("compare plain.ron").contains("no pinned baseline"));

    folder.write("barn.csv", format!("name,lat,lon\n{SECRET},36.56583,-84.2725\n"));
    let typed = folder.result("site cover plain.ron --bounds 36.53,-84.3,36.58,-84.24 --permitted barn.csv --trials 1");
    assert_eq!(folder.result("site cover work.ron --trials 1"), typed);
    assert_eq!(typed["options"][0]["sites"][0]["name"], SECRET);
}

#[test]
fn damaged_work_is_refused_with_its_cause() {
    for (work, cause) in [
        ("area: [[[(1, 2), (3, 4)]]]", "three corners"),
        ("places: [(position: (1, 2), weight: -1)]", "weight must be"),
        ("permitted: []", "from 1 to"),
        ("permitted: [(position: (1, 2), weight: 1, height_m: -5)]", "height_m"),
        ("baseline: (version: 2, work: (baseline: (version: 2)))", "of its own"),
        ("baseline: (version: 2, outages: [(node: 1, from_s: 0)])", "in the baseline"),
    ] {
        let refusal = Plan::from_ron(&format!("(version: 2, work: ({work}))"), "p.ron".as_ref()).unwrap_err();
        assert!(refusal.to_string().contains(cause), "{work}: {refusal}");
    }
}
