//! The worst frame of every action in the window, on three plans, as a Markdown table.
//!
//! A frame's cost is the processor time of the window's thread, laid out and turned into triangles.
//! An argument picks the plans whose names hold it. `PATIENCE_MS` lengthens the waits for answers.
#![allow(clippy::unwrap_used, reason = "in a benchmark, a panic is the failure report")]

mod driver;
#[allow(dead_code, reason = "each benchmark uses a part of it")]
mod plans;

use std::path::Path;
use std::time::Duration;

use driver::Driver;
use egui::{Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, Pos2, TouchPhase, pos2, vec2};
use ridgehop::geo::{Area, LatLon};
use ridgehop::meshcore::Role;
use ridgehop::network::Network;
use ridgehop::plan::{NodeKey, Value};
use ridgehop::preferences::{Home, LaunchOptions};
use ridgehop::progress::Progress;
use ridgehop::study::operator::tune::TuneStudy;
use ridgehop::study::proposal::{self, Proposal};
use ridgehop::study::registry;
use ridgehop::ui::{App, Command, Edit, LayerCommand, MapCommand};

const ON_THE_MAP: Pos2 = pos2(900.0, 300.0);

struct Benchmark {
    window: Driver,
    /// Each action and its figure.
    rows: Vec<(String, String)>,
}

impl Benchmark {
    fn time(&mut self, name: &str, action: impl FnOnce(&mut Driver)) {
        self.window.worst_ms = 0.0;
        self.window.gave_up = false;
        action(&mut self.window);
        self.window.linger();
        let figure = format!("{:.1}{}", self.window.worst_ms, if self.window.gave_up { "†" } else { "" });
        eprintln!("{name}: {figure}");
        self.rows.push((name.to_owned(), figure));
    }

    /// An edit, up to its new links, and then its undoing.
    fn time_edit(&mut self, name: &str, edit: impl FnOnce(&mut Driver)) {
        self.time(name, |window| {
            let before = window.app.state().plan();
            edit(window);
            assert!(window.app.state().plan() != before, "{name} changed nothing");
            window.wait_until(has_links);
            window.linger();
            window.send(Command::Undo);
            window.wait_until(has_links);
        });
    }
}

fn has_links(app: &App) -> bool {
    app.state().results.links.as_ref().is_some_and(|links| app.state().is_current(&links.network))
}

fn has_figures(app: &App) -> bool {
    app.state().report().is_some_and(|(_, is_current)| is_current)
}

fn has_answer(app: &App) -> bool {
    app.state().sheet().is_some_and(|(_, is_current)| is_current)
}

fn write(window: &mut Driver, path: &Path) {
    window.give_path(path);
    window.wait_until(|_| path.exists());
}

fn position_of(window: &Driver, index: usize) -> LatLon {
    window.app.state().plan().positions().nth(index).unwrap()
}

fn listed(is_wanted: impl Fn(&Command) -> bool) -> Vec<Command> {
    Command::listed().filter(is_wanted).collect()
}

fn looking(bench: &mut Benchmark) {
    bench.time("Point at the map", |window| {
        for step in 0..30_u8 {
            window.frame(vec![Event::PointerMoved(ON_THE_MAP + vec2(step.into(), 0.0))]);
        }
    });
    bench.time("Pan", |window| window.drag(pos2(600.0, 150.0), pos2(690.0, 250.0)));
    bench.time("Zoom", |window| {
        let unit = MouseWheelUnit::Line;
        let phase = TouchPhase::Move;
        let modifiers = Modifiers::NONE;
        let notch =
            Event::MouseWheel { unit, delta: vec2(0.0, 1.0), phase, modifiers, source: MouseWheelSource::Wheel };
        for _ in 0..8 {
            window.frame(vec![notch.clone()]);
        }
    });
    bench.time("Zoom to fit", |window| window.send(Command::ZoomToFit));
    bench.time("Show all links", |window| window.click_each(&["Layers", "All links"]));
    bench.window.click_each(&["A node's best", "Layers"]);
    bench.window.command("Show: Node table");
    bench.time("Sort the node table", |window| window.click_each(&["Node", "Receives, %"]));
    for (name, key, text) in [("Search", Key::F, "er 1"), ("Command palette", Key::K, "export")] {
        bench.time(name, |window| {
            window.press(Modifiers::COMMAND, key);
            for letter in text.split_inclusive(|_| true) {
                window.type_text(letter);
            }
            window.press(Modifiers::NONE, Key::Escape);
        });
    }
    bench.time("Place and drag the handheld", |window| {
        window.send(MapCommand::SetHandheld(Some(position_of(window, 3))));
        let grip = window.find("The handheld").unwrap();
        window.drag(grip, grip + vec2(20.0, 10.0));
    });
    bench.window.send(MapCommand::SetHandheld(None));
    bench.time("Draw a path and drag its end", |window| {
        window.command("Tool: Path");
        for point in [ON_THE_MAP, pos2(640.0, 450.0), pos2(1040.0, 420.0)] {
            window.click_at(point);
        }
        window.drag(ON_THE_MAP, ON_THE_MAP + vec2(20.0, 10.0));
    });
    for command in listed(|command| matches!(command, Command::ShowDock(_))) {
        bench.time(&command.full_label(), |window| window.send(command));
    }
    for _ in 0..3 {
        bench.window.send(Command::Escape);
    }
}

fn layers(bench: &mut Benchmark, folder: &Path) {
    for command in listed(|command| matches!(command, Command::ShowLayer(_))) {
        let Command::ShowLayer(layer) = command else { continue };
        bench.time(&command.full_label(), |window| {
            window.send(command);
            window
                .wait_until(|app| matches!(&app.state().results.layer, Some(Ok((view, _))) if view.map.layer == layer));
        });
    }
    bench.window.command("Layer: Signal margin");
    bench.time("Export the layer", |window| {
        window.send(Command::ShowArea(Area::at(position_of(window, 0)).grown(ridgehop::units::Metres(3000.0))));
        window.linger();
        window.command("Export the layer: PNG picture");
        write(window, &folder.join("layer.png"));
    });
    bench.window.send(Command::ZoomToFit);
}

fn editing(bench: &mut Benchmark) {
    let first = bench.window.app.state().plan().nodes()[0].id;
    let position = position_of(&bench.window, 0);
    bench.time_edit("Add a repeater", |window| window.send(Command::Place(Role::Repeater, position)));
    bench.time("Select a node", |window| window.send(Command::Select([first].into())));
    let drag = |window: &mut Driver| {
        let name = format!("{} on the map", window.app.state().plan().nodes()[0].name);
        // In a crowd, only the marker under the pointer has a name.
        let (area, size) = window.app.state().map_view.unwrap();
        let northing = |lat| ridgehop::geo::Projection::WebMercator.northing(lat);
        let down = (northing(area.north) - northing(position.lat)) / (northing(area.north) - northing(area.south));
        let across = (position.lon - area.west) / (area.east - area.west);
        let share = vec2(across as f32 - 0.5, down as f32 - 0.5);
        let guess = window.find("Map").unwrap() + share * vec2(size[0] as f32, size[1] as f32);
        let marker = window.find(&name).unwrap_or(guess);
        window.drag(marker, marker + vec2(12.0, -6.0));
    };
    bench.time_edit("Drag a node", drag);
    bench.time_edit("Rename a node", |window| {
        window.click("Name, position and role");
        window.fill("Name", "Renamed");
        window.click("Name, position and role");
    });
    bench.time_edit("Change a node's number", |window| window.fill("Antenna height", "17"));
    bench.time_edit("Delete a node", |window| window.send(Command::Delete));
    bench.time("Select all", |window| window.send(Command::SelectAll));
    bench.time_edit("Drag all", drag);
    bench.time_edit("Change a number of all", |window| window.fill("Antenna height", "17"));
    bench.time_edit("Change a flag of all", |window| {
        window.click("Battery and solar");
        window.click("On mains power");
    });
    bench.time_edit("Change a choice of all", |window| {
        window.click("Antenna and cable");
        window.click_each(&["Antenna", "Sector"]);
    });
    bench.time_edit("Duplicate all", |window| window.send(Command::Duplicate));
    bench.window.send(Command::SelectAll);
    bench.time_edit("Delete all", |window| window.send(Command::Delete));
    bench.window.command("Settings");
    bench.time_edit("Change the plan's radio", |window| window.fill("Spreading factor", "9"));
    bench.time("Redo and undo", |window| {
        window.send(Command::Redo);
        window.send(Command::Undo);
    });
    let delay = |id| (id, NodeKey::TxDelay, Value::Number(1.1));
    bench.window.wait_until(has_links);
    let state = bench.window.app.state();
    let delays = state.plan().nodes().iter().map(|node| delay(node.id)).collect();
    let network = Network::update(
        state.results.links.as_ref().map(|links| &*links.network),
        state.plan(),
        &state.terrain,
        &Progress::default(),
    )
    .unwrap();
    let proposal = Proposal::new(&network, proposal::Edit::Settings(delays)).unwrap();
    bench.time("Pin a baseline", |window| window.send(Command::PinBaseline));
    bench.time_edit("Accept a proposal for every node", |window| window.send(Command::Apply(proposal)));
}

fn asking(bench: &mut Benchmark, folder: &Path) {
    let plan = bench.window.app.state().plan();
    for command in listed(|command| matches!(command, Command::Ask(_))) {
        let topic = command.label();
        bench.time(&format!("Ask: {topic}"), |window| {
            let chosen = match topic {
                "Why is it lost?" | "Connect" => 2,
                "Routes" | "Solar year" => 1,
                _ => 0,
            };
            window.send(Command::Select(plan.nodes()[..chosen].iter().map(|node| node.id).collect()));
            window.send(command);
            match topic {
                "Play a trial" => return window.wait_until(|app| app.state().playback.is_some()),
                "Tune settings" => {
                    window.click("Options");
                    window.fill("Search for", "1");
                    window.command("Start tuning");
                }
                "My repeater" => window.fill("Position", &position_of(window, 0).to_string()),
                "Cover an area" => {
                    let places = plan.positions().take(12).map(|place| format!("{},{}\n", place.lat, place.lon));
                    std::fs::write(folder.join("places.csv"), "lat,lon\n".to_owned() + &String::from_iter(places))
                        .unwrap();
                    window.click("Load places…");
                    window.give_path(&folder.join("places.csv"));
                }
                // These plans have no packets, transfers or tracks to ask about.
                "Replay a packet" | "Transfers" | "In touch?" => return,
                _ => {}
            }
            window.wait_until(|app| has_answer(app) || !app.is_busy());
        });
        for command in [Command::StopStudy(registry::topic::<TuneStudy>()), Command::ZoomToFit] {
            bench.window.send(command);
        }
    }
    bench.window.send(LayerCommand::UnpinBaseline);
}

fn playing(bench: &mut Benchmark, folder: &Path) {
    bench.window.command("Play a trial");
    bench.window.wait_until(|app| app.state().playback.is_some());
    let play = |window: &mut Driver| {
        window.send(Command::Play);
        for _ in 0..20 {
            std::thread::sleep(Duration::from_millis(16));
            window.frames(1);
        }
        for command in [Command::StepForward, Command::StepBack] {
            window.send(command);
        }
    };
    bench.time("Play and step through a message", play);
    bench.time("Play and step through everything", |window| {
        window.click("Everything");
        play(window);
    });
    bench.time("Plot the trial", |window| window.click("Plots"));
    bench.time("Export the trial", |window| {
        window.command("Export the trial: Frames, pcapng");
        write(window, &folder.join("trial.pcapng"));
    });
    bench.window.command("Workspace: Mesh");
}

fn filing(bench: &mut Benchmark, folder: &Path, plan: &Path) {
    bench.time("Export the nodes", |window| {
        window.send(Command::ExportMesh);
        window.click("Export…");
        write(window, &folder.join("nodes.csv"));
    });
    bench.time("Edit, and keep it for recovery", |window| {
        window.send(Edit::new("Rename the plan", |plan| plan.name = "Edited".into()));
        window.wait_until(|_| folder.join("recovery").read_dir().is_ok_and(|mut kept| kept.next().is_some()));
    });
    bench.time("Save", |window| {
        window.send(Command::SaveAs);
        write(window, &folder.join("saved.ron"));
    });
    bench.time("Preview an import", |window| {
        window.send(Command::Import);
        window.give_path(&folder.join("nodes.csv"));
        while window.find("Import").is_none() {
            window.linger();
        }
    });
    bench.time("Apply the import", |window| window.click("Import"));
    bench.time("Preferences", |window| {
        window.send(Command::Preferences);
        window.click("OK");
    });
    bench.time("Save again, and open", |window| {
        window.send(Command::Save);
        window.wait_until(|app| !app.state().document.has_unsaved_changes());
        window.send(Command::OpenFile(plan.to_owned()));
        window.wait_until(|app| app.state().document.path.as_deref() == Some(plan) && has_figures(app));
    });
    bench.time("Write a report", |window| {
        window.send(Command::Report);
        write(window, &folder.join("report.html"));
    });
}

fn measure(workload: &plans::Workload, max_wait: Duration) -> Vec<(String, String)> {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path();
    let terrain = workload.terrain.clone();
    let home = Some(Home::in_folder(folder));
    let file = Some(workload.plan.clone());
    let launch = LaunchOptions { home, file, terrain, offline: true, seed: 1, ..LaunchOptions::default() };
    let mut bench = Benchmark { window: Driver::open(launch, max_wait), rows: Vec::new() };
    bench.time("The first frame", |window| window.frames(1));
    bench.time("The first answers", |window| {
        for _ in 0..3 {
            window.wait_until(has_figures);
        }
    });
    looking(&mut bench);
    layers(&mut bench, folder);
    editing(&mut bench);
    let mut layers = bench.window.app.state().layers.clone();
    layers.layer = None;
    bench.window.send(LayerCommand::Set(layers));
    asking(&mut bench, folder);
    playing(&mut bench, folder);
    filing(&mut bench, folder, &workload.plan);
    bench.rows
}

fn main() {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let max_wait = Duration::from_millis(std::env::var("PATIENCE_MS").map_or(150, |text| text.parse().unwrap()));
    let workloads: Vec<_> = plans::all().into_iter().filter(|workload| workload.name.contains(&wanted)).collect();
    let columns: Vec<_> = workloads.iter().map(|workload| measure(workload, max_wait)).collect();
    let names: Vec<_> = workloads.iter().map(|workload| workload.name).collect();
    println!("| Worst frame, ms | {} |\n|---|{}", names.join(" | "), "--:|".repeat(names.len()));
    for (row, (action, _)) in columns[0].iter().enumerate() {
        let figures: Vec<_> = columns.iter().map(|column| column[row].1.as_str()).collect();
        println!("| {action} | {} |", figures.join(" | "));
    }
    println!(
        "\n† The answer had not come after {} s, so the frames that show it are not counted.",
        40.0 * max_wait.as_secs_f64()
    );
}
