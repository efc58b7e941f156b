//! What the window remembers of its view, and how it fits a small screen.

use egui::{Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, Role, TouchPhase, vec2};
use egui_kittest::kittest::{NodeT, Queryable};

use ridgehop::ui::Command;

use super::{Window, launch, prepare};
use crate::support::assert_near;

/// What the test harness leaves round the window.
const HARNESS_MARGIN: f32 = 8.0;
const PANEL_WIDTH: f32 = 362.0;

#[test]
fn units_change_only_what_is_shown_and_the_view_is_remembered() {
    let folder = prepare("id-clashes");
    let mut window = Window::launch(launch(&folder));
    window.click_at(window.marker("Church"));
    let before = window.plan();
    for count in 0..101 {
        window.command(["units imperial", "units metric"][count % 2]);
    }
    assert_eq!(window.plan(), before);
    window.fill(Role::SpinButton, "Antenna height", "100");
    assert_eq!(window.settings("Church").height_m.0, 30.48);
    window.save();
    window.click("Zoom out");
    window.settle();
    let spot = window.marker("West end");
    window.close();
    let again = Window::launch(launch(&folder));
    assert!(again.marker("West end").distance(spot) < 1.0);
}

/// 1280 x 720, and the same at 200%.
#[test]
fn in_a_small_window_every_control_has_a_name_and_none_is_cut_off() {
    let folder = prepare("id-clashes");
    for size in [[1280.0, 720.0], [640.0, 360.0]] {
        let mut window = Window::sized(launch(&folder), size);
        let views = "start panel,workspace mesh,findings,settings,select all,node table,path profile,groups and,workspace improve,why is,play a trial,tune settings,compare,regions,preset change,calibrate,replay a,preferences,export the nodes,from a server";
        for view in views.split(',') {
            window.command(view);
            window.wait_until(|window| view != "play a trial" || window.state().playback.is_some());
            let controls = [
                Role::Button,
                Role::CheckBox,
                Role::RadioButton,
                Role::ComboBox,
                Role::TextInput,
                Role::SpinButton,
                Role::Slider,
                Role::Link,
            ];
            for control in controls.into_iter().flat_map(|role| window.harness.query_all_by_role(role)) {
                let name = control.accesskit_node().label().unwrap_or_default();
                assert!(name.contains(char::is_alphanumeric), "{view}: {control:?}");
                // In the smaller window, the node table scrolls sideways.
                let is_in_a_table = ["Receives", "On air", "Frames", "Useful", "Spare", "Contention"]
                    .iter()
                    .any(|header| name.starts_with(header));
                assert!(
                    (is_in_a_table && size[0] < 1000.0) || control.rect().right() <= size[0] + 0.5,
                    "{view} at {size:?}: {name} {:?}",
                    control.rect()
                );
            }
            window.press(Modifiers::NONE, Key::Escape);
        }
    }
}

#[test]
fn no_page_is_wider_than_the_panel() {
    for name in ["hidden-terminals", "aodv", "service-queues"] {
        let folder = prepare(name);
        let mut window = Window::sized(launch(&folder), [1280.0, 720.0]);
        window.wait_until(Window::has_current_links);
        window.app_mut().request(Command::Pause);
        for page in Command::listed().filter(|command| matches!(command, Command::Ask(_))) {
            window.app_mut().request(page.clone());
            window.redraw();
            let rail = window.harness.get_by_role_and_label(Role::Tab, "Mesh").rect();
            let edge = rail.right() + PANEL_WIDTH + HARNESS_MARGIN;
            let roles = [Role::Button, Role::CheckBox, Role::ComboBox, Role::TextInput, Role::SpinButton, Role::Label];
            for part in roles.into_iter().flat_map(|role| window.harness.query_all_by_role(role)) {
                let rect = part.rect();
                let is_cut = rect.top() > rail.top() && rect.left() < edge - HARNESS_MARGIN && rect.right() > edge;
                assert!(!is_cut, "{name}, {}: {part:?}", page.label());
            }
        }
    }
}

#[test]
fn the_map_has_three_fifths_of_a_small_window_and_nothing_resizes_it() {
    let folder = prepare("cumberland-ridges");
    let mut window = Window::sized(launch(&folder), [1280.0, 720.0].map(|side| side + 2.0 * HARNESS_MARGIN));
    let places = |window: &Window| (window.harness.get_by_label("Map").rect(), window.marker("North knob"));
    let before = places(&window);
    assert!(before.0.area() >= 0.6 * 1280.0 * 720.0, "{before:?}");
    for view in ["node table", "workspace site", "path profile", "play a trial"] {
        window.command(view);
        assert_eq!(places(&window), before, "{view}");
    }
}

#[test]
fn escape_closes_a_menu_and_leaves_the_selection() {
    let folder = prepare("id-clashes");
    let mut window = Window::launch(launch(&folder));
    window.click_at(window.marker("Church"));
    window.click("File");
    assert!(window.shows("Open recent"));
    window.press(Modifiers::NONE, Key::Escape);
    assert!(!window.shows("Open recent"));
    assert_eq!(window.state().selection.len(), 1);
}

#[test]
fn emoji_in_names_have_glyphs() {
    let folder = prepare("id-clashes");
    let mut window = Window::launch(launch(&folder));
    let church = window.node("Church").id;
    window.edit("Rename", move |plan| plan.change_node(church, |node| node.name = "🦊🥑🛰 Ñandú → Київ".into()));
    // The harness panics on a glyph that no bundled font has.
    window.app_mut().request(Command::Select([church].into()));
    window.wait_for("🦊🥑🛰 Ñandú → Київ");
}

#[test]
fn help_writes_the_guide_with_its_pictures_and_links() {
    let folder = prepare("id-clashes");
    let mut window = Window::launch(launch(&folder));
    window.click("Help");
    window.click("Open the guide");
    window.wait_for("first-steps.html");
    let mut unread = vec![folder.path("home/cache/manual/docs/guide/first-steps.html")];
    let mut reached = std::collections::BTreeSet::new();
    while let Some(path) = unread.pop() {
        let path = path.canonicalize().unwrap_or_else(|_| panic!("{} is missing", path.display()));
        if !reached.insert(path.clone()) || path.extension().is_none_or(|ending| ending != "html") {
            continue;
        }
        let page = std::fs::read_to_string(&path).unwrap();
        let starts = page.split("href=\"").skip(1).chain(page.split("src=\"").skip(1));
        let targets = starts.map(|rest| rest.split(['"', '#']).next().unwrap());
        let local = targets.filter(|target| !target.is_empty() && !target.contains("://"));
        unread.extend(local.map(|target| path.with_file_name(target)));
    }
    for file in ["pictures/window.png", "reference/settings.html", "how-it-works/accuracy.html"] {
        assert!(reached.iter().any(|path| path.ends_with(file)), "{file}");
    }
}

#[test]
fn a_turn_of_the_wheel_zooms_as_far_in_slow_frames_as_in_fast_ones() {
    let [fast, slow] = [1.0 / 60.0, 0.2].map(|frame_s| {
        let folder = prepare("cumberland-ridges");
        let mut window = Window::launch(launch(&folder));
        let apart = |window: &Window| window.marker("North knob").distance(window.marker("Middle ridge"));
        let before = apart(&window);
        window.harness.hover_at(window.marker("North knob") + vec2(20.0, 40.0));
        window.harness.step();
        let mut now = window.harness.ctx.input(|input| input.time);
        let unit = MouseWheelUnit::Line;
        let phase = TouchPhase::Move;
        let source = MouseWheelSource::Wheel;
        window.harness.event(Event::MouseWheel {
            unit,
            delta: vec2(0.0, 2.0),
            phase,
            source,
            modifiers: Modifiers::NONE,
        });
        for _ in 0..20 {
            now += frame_s;
            window.harness.input_mut().time = Some(now);
            window.harness.ctx.request_repaint();
            window.harness.step();
        }
        f64::from(apart(&window) / before)
    });
    assert!(fast > 1.3, "{fast}");
    assert_near(slow, fast, 0.03);
}

#[test]
fn the_lists_of_the_layers_menu_can_be_used_in_a_narrow_window() {
    let folder = prepare("cumberland-ridges");
    let mut window = Window::sized(launch(&folder), [900.0, 600.0]);
    window.click("Layers");
    window.click("Signal margin");
    window.click_role(Role::ComboBox, "From");
    window.click("Planned sites");
    let chosen = |window: &Window| window.harness.query_by_role_and_label(Role::ComboBox, "From")?.value();
    assert_eq!(chosen(&window).as_deref(), Some("Planned sites"));
    window.click("Layers");
    assert_eq!(chosen(&window), None);
    window.click("Layers");
    assert_eq!(chosen(&window).as_deref(), Some("Planned sites"));
}

#[test]
fn controls_stay_in_place_when_answers_arrive() {
    let folder = prepare("hidden-terminals");
    let mut window = Window::launch(launch(&folder));
    for (page, control) in [
        ("workspace mesh", "Settings"),
        ("select all", "Antenna height"),
        ("solar year", "Tables"),
        ("solar year", "Only the selected repeaters"),
    ] {
        window.app_mut().request(Command::Pause);
        window.command(page);
        let place = |window: &Window| window.harness.get_all_by_label(control).last().unwrap().rect();
        let before = place(&window);
        window.app_mut().request(Command::Resume);
        window.settle();
        assert!(window.state().report().is_some_and(|(_, is_current)| is_current));
        assert_eq!(place(&window), before, "{page}");
    }
}
