//! The map: its legend, clusters, names and links, fitting, and the search for high ground.

use std::sync::Arc;

use egui::{Key, Modifiers, Rect, Shape, vec2};
use egui_kittest::kittest::Queryable;
use ridgehop::geo::{Area, LatLon, Projection, Raster};
use ridgehop::meshcore::Role;
use ridgehop::plan::{Node, Plan};
use ridgehop::terrain::{Grid, HighGround, Posts, Source, Terrain, bundled_example};
use ridgehop::ui::Command;
use ridgehop::units::{Metres, Units};

use super::{Window, launch, prepare};
use crate::support::{Folder, assert_near, example_terrain};

const TOWN: LatLon = LatLon { lat: 36.59, lon: -84.13 };

impl Window {
    /// On this plan, with no layer and no workers but the map's own.
    pub(super) fn paused(folder: &Folder) -> Self {
        let mut window = Self::sized(launch(folder), [1280.0, 720.0]);
        window.app_mut().request(Command::Pause);
        window.redraw();
        window
    }

    /// The texts that are painted on the map itself, without the copies that make their halos.
    pub(super) fn map_texts(&self) -> Vec<(String, Rect)> {
        let map = self.harness.get_by_label("Map").rect();
        let on_map = self.harness.output().shapes.iter().filter(|shape| shape.clip_rect == map);
        let texts = on_map.filter_map(|shape| match &shape.shape {
            Shape::Text(text) if text.override_text_color.is_none() => {
                Some((text.galley.text().to_owned(), text.visual_bounding_rect()))
            }
            _ => None,
        });
        texts.collect()
    }

    pub(super) fn look_at(&mut self, centre: LatLon, reach: Metres) {
        self.app_mut().request(Command::ShowArea(Area::at(centre).grown(reach)));
        self.redraw();
    }

    /// How many straight strips the links are drawn with. A plain line is one.
    fn strips(&self) -> usize {
        let textures = self.harness.ctx.tex_manager();
        let is_dashes = |id| textures.read().meta(id).is_some_and(|meta| meta.name == "dashes");
        let corners = self.harness.output().shapes.iter().map(|shape| match &shape.shape {
            Shape::Mesh(mesh) if is_dashes(mesh.texture_id) => mesh.vertices.len(),
            _ => 0,
        });
        corners.sum::<usize>() / 4
    }
}

/// The example, with a row of this many more repeaters, 40 m apart.
fn with_a_street(count: u32) -> Folder {
    let folder = prepare("cumberland-ridges");
    let mut plan = Plan::load(&folder.path("p.ron")).unwrap();
    for number in 0..count {
        let position = TOWN.moved(270.0, Metres(3000.0 + 40.0 * f64::from(number)));
        plan.add_node(Node::new(format!("House {number}"), Role::Repeater, Some(position)));
    }
    plan.save(&folder.path("p.ron")).unwrap();
    folder
}

#[test]
fn the_layer_choices_close_on_escape_and_on_a_click_elsewhere() {
    let folder = prepare("cumberland-ridges");
    let mut window = Window::paused(&folder);
    window.click("North knob on the map");
    window.click("Layers");
    window.click("Signal margin");
    assert!(window.shows("Thin (0–10 dB), Fair (10–20 dB), Strong (20+ dB)"));
    window.click_role(egui::Role::ComboBox, "From");
    window.click("Existing sites");
    assert!(window.shows("Backbone"), "a list inside leaves it open");
    window.press(Modifiers::NONE, Key::Escape);
    assert!(!window.shows("Backbone"));
    assert_eq!(window.state().selection.len(), 1, "that Escape was for the choices alone");
    window.click("Layers");
    window.click("Zoom in");
    assert!(!window.shows("Backbone"));
}

#[test]
fn a_cluster_opens_on_a_click_and_never_hides_a_selected_or_planned_node() {
    let folder = with_a_street(6);
    let mut window = Window::paused(&folder);
    assert!(window.shows("6 nodes near House 0") && !window.shows("House 3 on the map"));
    let [selected, planned] = ["House 3", "House 4"].map(|name| window.node(name).id);
    window.app_mut().request(Command::Select([selected].into()));
    window.edit("Plan it", move |plan| {
        plan.change_node(planned, |node| node.planned = true);
    });
    window.redraw();
    assert!(window.shows("House 3 on the map") && window.shows("House 4 on the map"));
    let width = |window: &Window| window.marker("House 3").distance(window.marker("House 4"));
    let before = width(&window);
    window.click("4 nodes near House 0");
    assert!(width(&window) >= 2.0 * before);
    // One click goes in by three levels at most, and the first three houses are still too close for that.
    window.click_containing("3 nodes near House");
    assert!((0..6).all(|number| window.shows(&format!("House {number} on the map"))));
}

#[test]
fn names_cover_no_other_name_no_marker_and_no_card() {
    let folder = prepare("congested-town");
    let mut window = Window::paused(&folder);
    for _ in 0..3 {
        let plan = window.plan();
        let names: Vec<_> = window.map_texts().into_iter().filter(|(text, _)| plan.find(text).is_ok()).collect();
        assert!(names.len() >= 3, "{names:?}");
        let markers = window.harness.query_all_by_label_contains(" on the map");
        let dots = markers.map(|marker| Rect::from_center_size(marker.rect().center(), vec2(8.0, 8.0)));
        let cards = ["Layers", "Add repeater", "Zoom in"].map(|name| window.harness.get_by_label(name).rect());
        let obstacles: Vec<_> = dots.chain(cards).collect();
        for (index, (name, rect)) in names.iter().enumerate() {
            let others = names[..index].iter().map(|(_, other)| other);
            assert!(!others.chain(&obstacles).any(|other| other.intersects(*rect)), "{name}");
        }
        window.click("Zoom in");
    }
}

#[test]
fn links_are_drawn_only_on_request_and_the_best_few_first() {
    let folder = prepare("congested-town");
    let mut window = Window::sized(launch(&folder), [1280.0, 720.0]);
    window.wait_until(Window::has_current_links);
    window.app_mut().request(Command::Pause);
    assert_eq!(window.strips(), 0);
    window.harness.hover_at(window.marker("South ridge"));
    window.redraw();
    // Each of the six has a halo.
    assert_eq!(window.strips(), 12);
    window.click("South ridge on the map");
    assert!(window.shows("Its best 6 links of "));
    window.click("Layers");
    window.click("All of a node's");
    assert!(window.strips() > 12);
    window.app_mut().request(Command::Escape);
    window.click("Backbone");
    let repeaters = window.plan().nodes().iter().filter(|node| node.role == Role::Repeater).count();
    assert_eq!(window.state().results.links.as_ref().unwrap().backbone.len(), repeaters - 1);
    assert!((1..repeaters).contains(&window.strips()));
}

#[test]
fn zoom_to_fit_leaves_out_a_far_node_without_terrain() {
    let folder = prepare("cumberland-ridges");
    let mut window = Window::paused(&folder);
    let before = window.marker("North knob");
    window.edit("Add", |plan| {
        plan.add_node(Node::new("Far away", Role::Repeater, Some(LatLon { lat: 44.0, lon: -70.0 })));
    });
    window.click("Zoom out");
    window.click("Zoom to fit");
    assert_eq!(window.marker("North knob"), before);
}

#[test]
fn the_opening_example_shows_no_ground_beyond_its_terrain() {
    let ground = bundled_example().bounds;
    for size in [[1280.0, 720.0], [1000.0, 1000.0]] {
        let folder = prepare("cumberland-ridges");
        let mut window = Window::sized(ridgehop::preferences::LaunchOptions { file: None, ..launch(&folder) }, size);
        window.app_mut().request(Command::Pause);
        window.wait_until(|window| window.state().map_view.is_some());
        let (view, _) = window.state().map_view.unwrap();
        assert!(ground.contains(view.north_west()) && ground.contains(view.south_east()), "{view:?}");
        window.click("Zoom to fit");
        assert!(window.plan().nodes().iter().all(|node| window.shows(&format!("{} on the map", node.name))));
    }
}

#[test]
fn contour_lines_have_round_heights_in_the_users_units() {
    let folder = prepare("cumberland-ridges");
    let mut window = Window::paused(&folder);
    window.look_at(LatLon { lat: 36.566, lon: -84.27 }, Metres(1500.0));
    for (units, unit, step) in [(Units::Metric, " m", 20), (Units::Imperial, " ft", 100)] {
        window.app_mut().request(Command::UseUnits(units));
        let heights = |window: &Window| -> Vec<u32> {
            let above_the_scale = window.map_texts().into_iter().filter(|(_, rect)| rect.bottom() < 690.0);
            above_the_scale.filter_map(|(text, _)| text.strip_suffix(unit)?.parse().ok()).collect()
        };
        window.wait_until(|window| heights(window).len() > 3);
        assert!(heights(&window).iter().all(|height| height % step == 0), "{:?}", heights(&window));
    }
}

#[test]
fn the_search_for_high_ground_finds_a_cones_tip_and_stays_off_missing_terrain() {
    let area = Area::at(TOWN).grown(Metres(1000.0));
    let raster = Raster::new(area, Projection::Geographic, 201, 201);
    let cone = |is_known: &dyn Fn(LatLon) -> bool| {
        let height = |point: LatLon| if is_known(point) { 800.0 - 0.2 * TOWN.distance_to(point).0 } else { f64::NAN };
        let heights = (0..raster.cell_count()).map(|cell| height(raster.centre_of(cell)) as f32);
        Terrain::new([Arc::new(Grid::new(Source::default(), raster, Posts::Cells, heights))])
    };
    let west = |metres| TOWN.moved(270.0, Metres(metres));
    let found = |terrain: &Terrain, start| match terrain.highest_near(start, Metres(500.0)) {
        HighGround::At { position, rise } => [TOWN.distance_to(position).0, rise.0],
        other => panic!("{other:?}"),
    };
    let whole = cone(&|_| true);
    // From near by it reaches the tip, and from further off it climbs as far as it may go.
    for (start, left, rise) in [(300.0, 0.0, 60.0), (800.0, 300.0, 100.0)] {
        let [found_left, found_rise] = found(&whole, west(start));
        assert_near(found_left, left, 15.0);
        assert_near(found_rise, rise, 3.0);
    }
    assert_eq!(whole.highest_near(TOWN, Metres(500.0)), HighGround::Here);
    let holed = cone(&|point| TOWN.distance_to(point).0 > 100.0);
    let HighGround::At { position, .. } = holed.highest_near(west(300.0), Metres(500.0)) else { panic!() };
    // The terrain itself fills in the rim of a void.
    assert!(holed.height_at(position).is_some() && (70.0..115.0).contains(&TOWN.distance_to(position).0));
    assert_eq!(holed.highest_near(TOWN, Metres(500.0)), HighGround::Unknown);
}

#[test]
fn a_new_repeater_can_snap_to_high_ground_in_one_step_of_undo() {
    let folder = prepare("cumberland-ridges");
    let mut window = Window::paused(&folder);
    let count = window.plan().nodes().len();
    let slope = window.marker("Middle ridge") + vec2(30.0, 30.0);
    window.click("Add repeater");
    let mut placed = Vec::new();
    for _ in 0..2 {
        window.click_at(slope);
        window.redraw();
        placed.push(window.plan().nodes()[count].position.unwrap());
        window.press(Modifiers::COMMAND, Key::Z);
        assert_eq!(window.plan().nodes().len(), count);
        window.click("Snap to the highest ground");
    }
    let [clicked, snapped] = [placed[0], placed[1]].map(|position| example_terrain().height_at(position).unwrap().0);
    assert!(snapped > clicked + 10.0 && placed[0].distance_to(placed[1]).0 < 501.0);
    assert!(window.shows(&format!("Moved {:.0} m, to ground that is ", placed[0].distance_to(placed[1]).0)));
}
