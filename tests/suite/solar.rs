//! The sun and the sky against pvlib 0.16.1, and a battery's year against sums.

use std::sync::Arc;

use ridgehop::geo::{Area, LatLon, Projection, Raster};
use ridgehop::solar::{Horizon, Light, Panel, Sun, Year};
use ridgehop::terrain::{Grid, Posts, Source, Terrain};
use ridgehop::units::Metres;
use serde_json::Value;

use crate::support::{Folder, Mesh, assert_near};

/// Seconds since 1970, apparent elevation and azimuth, from `solarposition.spa_python`.
const POSITIONS: [([f64; 2], f64, f64, f64); 12] = [
    ([37.8817, -121.9142], 1_829_409_000.0, 16.158, 138.512),
    ([56.5, -4.2], 1_800_014_400.0, 12.265, 173.768),
    ([-33.9, 151.2], 1_813_555_800.0, 13.572, 310.862),
    ([1.3, 103.8], 1_805_502_600.0, 19.414, 90.805),
    ([69.65, 18.96], 1_813_618_800.0, 3.340, 3.210),
    ([-54.8, -68.3], 1_822_417_200.0, 29.548, 313.405),
    ([37.8817, -121.9142], 1_940_961_600.0, 74.729, 169.314),
    ([56.5, -4.2], 1_709_194_500.0, 7.661, 116.493),
    ([-33.9, 151.2], 2_237_922_000.0, 27.271, 99.096),
    ([1.3, 103.8], 1_819_792_800.0, 16.297, 278.250),
    ([69.65, 18.96], 1_802_257_200.0, 6.141, 180.402),
    ([-54.8, -68.3], 1_813_590_000.0, 9.248, 21.979),
];
/// Position and altitude, tilt and azimuth, and kWh/m² in 2027, on 21 June and on 21 December. From `Location.get_clearsky`
/// (Ineichen, turbidity 3) and `get_total_irradiance` (isotropic, albedo 0.2), every five minutes.
const YIELDS: [([f64; 3], [f64; 2], [f64; 3]); 6] = [
    ([37.8817, -121.9142, 1159.0], [53.0, 180.0], [2459.3, 6.430, 5.719]),
    ([56.5, -4.2, 300.0], [70.0, 180.0], [1866.1, 6.246, 1.864]),
    ([-33.9, 151.2, 20.0], [49.0, 0.0], [2370.6, 5.374, 6.496]),
    ([1.3, 103.8, 10.0], [10.0, 90.0], [2628.2, 6.726, 6.950]),
    ([69.65, 18.96, 50.0], [85.0, 200.0], [1287.2, 6.035, 0.000]),
    ([-54.8, -68.3, 600.0], [0.0, 0.0], [1555.0, 0.517, 8.899]),
];

#[test]
fn the_sun_stands_where_pvlib_has_it() {
    for ([lat, lon], seconds, elevation, azimuth) in POSITIONS {
        let sun = Sun::seen_from(LatLon { lat, lon }, seconds);
        let off = (sun.elevation - elevation).hypot((sun.azimuth - azimuth) * elevation.to_radians().cos());
        println!("{off:.4}°");
        assert!(off < 0.02, "{sun:?}");
    }
}

#[test]
fn a_clear_sky_yields_what_pvlib_says() {
    for ([lat, lon, altitude], [tilt, azimuth], [year, june, december]) in YIELDS {
        let panel = Panel::new(tilt, azimuth, Horizon::LEVEL);
        let days: Vec<_> = Year::on_each(LatLon { lat, lon }, Metres(altitude), &[panel], 0.0)[0].sun_hours().collect();
        println!("{:.4} {:.4} {:.4}", days.iter().sum::<f64>() / year, days[171] / june, days[354] / december);
        assert_near(days.iter().sum(), year, 0.001 * year);
        assert_near(days[171], june, 0.005 * june);
        assert_near(days[354], december, 0.005 * december);
    }
}

/// A round hollow whose sides rise at 30°.
fn hollow(centre: LatLon) -> Terrain {
    let raster = Raster::new(Area::at(centre).grown(Metres(3000.0)), Projection::Geographic, 301, 301);
    let height = |cell| 100.0 + (raster.centre_of(cell).distance_to(centre).0 * 30_f64.to_radians().tan()) as f32;
    Terrain::new([Arc::new(Grid::new(Source::default(), raster, Posts::Cells, (0..raster.cell_count()).map(height)))])
}

#[test]
fn a_hollow_hides_the_low_sun_and_part_of_the_sky() {
    let centre = LatLon { lat: 47.0, lon: 11.0 };
    let horizon = Horizon::seen_from(&hollow(centre), centre, Metres(2.0)).unwrap();
    for (_, elevation) in horizon.points() {
        assert_near(elevation, 30.0, 0.2);
    }
    // A level surface under a horizon of 30° sees cos² 30° of an even sky.
    let panel = Panel::new(0.0, 0.0, horizon);
    let light = Light { direct: 1000.0, diffuse: 100.0, global: 0.0 };
    let under_sun_at = |elevation| panel.irradiance(&Sun { elevation, azimuth: 100.0, distance: 1.0 }, light);
    assert_near(under_sun_at(29.0), 75.0, 0.4);
    assert_near(under_sun_at(90.0), 1075.0, 0.4);
    assert_eq!(Horizon::seen_from(&Terrain::default(), centre, Metres(2.0)), None);
}

#[test]
fn full_cloud_leaves_a_quarter_on_a_level_panel() {
    let year = |overcast| {
        let [year] = Year::on_each(
            LatLon { lat: 50.0, lon: 8.0 },
            Metres(0.0),
            &[Panel::new(0.0, 0.0, Horizon::LEVEL)],
            overcast,
        );
        year.sun_hours().sum::<f64>()
    };
    assert_near(year(1.0) / year(0.0), 0.25, 1e-9);
    assert_near(year(0.6) / year(0.0), 0.55, 1e-9);
}

/// A repeater that draws 10 mA at 4 V, which is 0.96 Wh a day.
fn solar(settings: &str) -> (Value, String) {
    let folder = Folder::new();
    let mesh = Mesh::new().node("R", "idle_current_ma=10 voltage_v=4").node("R", settings);
    mesh.plan.save(&folder.path("plan.ron")).unwrap();
    (folder.result("solar plan.ron --trials 1")["nodes"][0].take(), folder.run("solar plan.ron --trials 1").stdout)
}

#[test]
fn on_the_equator_a_large_panel_leaves_the_battery_one_night_to_bridge() {
    let (node, text) = solar("at=0.5,30 panel_w=1000 panel_tilt_deg=0 battery_mah=2400");
    assert_near(node["outlook"]["dark_days"].as_f64().unwrap(), 9.5, 0.03);
    assert_near(node["smallest_battery_mah"].as_f64().unwrap(), 5.5 * 240.0, 11.0);
    assert!(text.starts_with("R survives the winter,") && text.contains("horizon is taken as level"), "{text}");
}

#[test]
fn the_smallest_sizes_just_keep_the_reserve() {
    let (node, text) = solar("at=56.5,-4.2 panel_w=0.8 battery_mah=2000");
    assert!(node["outlook"]["days_empty"].as_u64() > Some(10) && text.starts_with("R does not survive"), "{text}");
    let [panel_w, battery_mah] = ["smallest_panel_w", "smallest_battery_mah"].map(|key| node[key].as_f64().unwrap());
    let dark_days = |panel_w: f64, battery_mah: f64| {
        solar(&format!("at=56.5,-4.2 panel_w={panel_w} battery_mah={battery_mah}")).0["outlook"]["dark_days"]
            .as_f64()
            .unwrap()
    };
    assert!(dark_days(panel_w, 2000.0) >= 5.0 && dark_days(panel_w - 0.1, 2000.0) < 5.0);
    assert!(dark_days(0.8, battery_mah) >= 5.0 && dark_days(0.8, battery_mah - 20.0) < 5.0);
}

#[test]
fn the_size_to_buy_survives_a_dull_fortnight_and_the_bare_minimum_does_not() {
    let place = "at=53,9";
    let (node, text) = solar(place);
    assert!(text.starts_with("Buy a panel of") && text.contains("bare minimum"), "{text}");
    let survives = |panel_w: &Value, battery_mah: &Value| {
        let (node, _) = solar(&format!("{place} panel_w={panel_w} battery_mah={battery_mah}"));
        node["outlook"]["survives_dull_fortnight"].as_bool().unwrap()
    };
    assert!(survives(&node["to_buy"]["panel_w"], &node["to_buy"]["battery_mah"]));
    assert!(!survives(&node["smallest_panel_w"], &node["smallest_battery_mah"]));
    // A dull December day there puts under 0.1 kWh/m² on the panel. Fourteen days in the dark take 3,360 mAh.
    let [panel_w, battery_mah] = ["panel_w", "battery_mah"].map(|key| node["to_buy"][key].as_f64().unwrap());
    let shortfall_mah = 14.0 * (0.96 - 0.7 * 0.1 * panel_w) / 4.0 * 1000.0;
    assert!((shortfall_mah / 0.8..5000.0).contains(&battery_mah), "{panel_w} W, {battery_mah} mAh");
}

#[test]
fn no_panel_bridges_the_polar_night_and_the_south_has_its_winter_in_june() {
    let (node, text) = solar("at=78.2,15.6 panel_w=50 battery_mah=10000");
    assert!(node["smallest_panel_w"].is_null() && text.contains("It needs a battery of"), "{text}");
    // The sun is down there for 112 days, and for about a week on either side it is too low to be of use.
    let days = node["smallest_battery_mah"].as_f64().unwrap() / 240.0 - 5.0;
    assert!((112.0..126.0).contains(&days), "{days}");
    let (node, _) = solar("at=-45,170 panel_w=20 battery_mah=5000");
    assert!(
        node["azimuth_deg"] == 0.0 && node["outlook"]["lowest_on"].as_str().unwrap().contains("Ju"),
        "{}",
        node["outlook"]["lowest_on"]
    );
}
