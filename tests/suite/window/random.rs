//! Ten thousand random edits, undos and jobs. `RIDGEHOP_TEST_SEED` picks another run.

use egui::{Key, Modifiers, Role, vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use ridgehop::choice::Choice;
use ridgehop::geo::LatLon;
use ridgehop::keyed;
use ridgehop::meshcore::Role as NodeRole;
use ridgehop::network::Network;
use ridgehop::plan::{
    ChannelKey, Key as Setting, Kind, LinksKey, NodeId, NodeKey, RadioKey, Spec, TrafficKey, TrialKey,
};
use ridgehop::progress::Progress;
use ridgehop::study::proposal::{self, Proposal};
use ridgehop::ui::{Command, Edit};

use super::{Window, launch, prepare};
use crate::support::{Folder, example};

const STEPS: usize = 10_000;
/// Drawing is what takes time, so this many commands share a frame.
const STEPS_A_FRAME: usize = 25;
const MAX_NODES: usize = 40;
const EXAMPLES: [&str; 5] = ["cumberland-ridges", "service-gateways", "crossing", "storm-night", "bridged-hills"];

struct RandomUser {
    window: Window,
    folder: Folder,
    key: keyed::Key,
    draws: u64,
    /// The last that a proposal was made for, whose links the next can reuse.
    network: Option<Network>,
}

impl RandomUser {
    fn share(&mut self) -> f64 {
        self.draws += 1;
        self.key.with(self.draws).uniform()
    }

    fn below(&mut self, count: usize) -> usize {
        (self.share() * count as f64) as usize
    }

    fn one_of<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    fn some_nodes<C: FromIterator<NodeId>>(&mut self) -> C {
        let plan = self.window.plan();
        let wanted = self.one_of(&[1, 1, 2, 5]);
        (0..wanted.min(plan.nodes().len())).map(|_| self.one_of(plan.nodes()).id).collect()
    }

    /// Mostly on the bundled terrain.
    fn position(&mut self) -> LatLon {
        LatLon { lat: 36.44 + 0.3 * self.share(), lon: -84.42 + 0.35 * self.share() }
    }

    /// An end of the setting's range, or something near its lower end.
    fn text_for(&mut self, spec: &Spec) -> String {
        match spec.kind {
            Kind::Number { min, max, .. } => {
                let near = (min + (max - min).min(30.0) * self.share()).round();
                self.one_of(&[min, near, near, near, near, near, near, max]).to_string()
            }
            Kind::Flag => self.one_of(&["true", "false"]).into(),
            Kind::Choice { names, .. } => self.one_of(names).into(),
            Kind::OneOf { values, .. } => self.one_of(values).to_string(),
            _ => self.one_of(&["none", "east", "west"]).into(),
        }
    }

    fn change_a_setting(&mut self) {
        fn specs<K: Setting>() -> Vec<&'static Spec> {
            K::ALL.iter().map(|key| key.spec()).collect()
        }
        let (section, specs) = self.one_of(&[
            ("radio", specs::<RadioKey>()),
            ("repeater", specs::<NodeKey>()),
            ("links", specs::<LinksKey>()),
            ("channel", specs::<ChannelKey>()),
            ("traffic", specs::<TrafficKey>()),
            ("trial", specs::<TrialKey>()),
        ]);
        let spec = self.one_of(&specs);
        let path = format!("{section}.{}", spec.key);
        let text = self.text_for(spec);
        self.window.app_mut().request(Edit::checked("Change a setting", move |plan| plan.set(&path, &text)));
    }

    fn propose(&mut self, edit: proposal::Edit) -> Option<Proposal> {
        let state = self.window.state();
        let network =
            Network::update(self.network.as_ref(), state.plan(), &state.terrain, &Progress::default()).ok()?;
        Proposal::new(self.network.insert(network), edit).ok()
    }

    fn command(&mut self, listed: &[Command]) -> Option<Command> {
        let has_room = self.window.plan().nodes().len() < MAX_NODES;
        Some(match self.below(20) {
            0..=3 => Command::Undo,
            4 | 5 => Command::Redo,
            6 | 7 if has_room => Command::Place(self.one_of(NodeRole::ALL), self.position()),
            8 if has_room => Command::Duplicate,
            9 if self.window.state().selection.len() < 6 => Command::Delete,
            10 | 11 => Command::Select(self.some_nodes()),
            12 => Command::MakeRegion(self.some_nodes()),
            13 => {
                let key = self.one_of(NodeKey::ALL);
                let nodes: Vec<_> = self.some_nodes();
                let value = key.spec().parse(&self.text_for(key.spec())).ok()?;
                let settings = nodes.into_iter().map(|id| (id, key, value.clone())).collect();
                Command::Apply(self.propose(proposal::Edit::Settings(settings))?)
            }
            14 => {
                self.change_a_setting();
                return None;
            }
            _ => self.one_of(listed),
        })
    }

    /// Any control below the menus, but none that closes the plan.
    fn click_something(&mut self) {
        let roles = [Role::Button, Role::CheckBox, Role::RadioButton, Role::ComboBox, Role::Link, Role::Tab];
        let controls = roles.into_iter().flat_map(|role| self.window.harness.query_all_by_role(role));
        let kept_open =
            controls.filter(|control| control.accesskit_node().label().as_deref() != Some("Open as a plan"));
        let points: Vec<_> = kept_open.map(|control| control.rect().center()).filter(|point| point.y > 44.0).collect();
        if !points.is_empty() {
            let point = self.one_of(&points);
            self.window.click_at(point);
        }
    }

    fn use_the_pointer_or_a_file(&mut self) {
        match self.below(8) {
            0..=4 => self.click_something(),
            5 => {
                let from = egui::pos2(440.0 + 800.0 * self.share() as f32, 100.0 + 500.0 * self.share() as f32);
                self.window.hold_and_move(from, from + vec2(70.0, 40.0));
                self.window.button(from + vec2(10.0, 90.0), false);
            }
            6 => {
                let position = self.position();
                let number = self.draws;
                let table = format!("name,lat,lon\nImported {number},{},{}\n", position.lat, position.lon);
                self.window.drop_files(&[self.folder.write("nodes.csv", table)]);
                self.window.finish_jobs();
                if self.window.shows("Import into this plan") {
                    // It may be greyed out, and then the click does nothing.
                    let import =
                        self.window.harness.query_all_by_label("Import").last().map(|button| button.rect().center());
                    if let Some(point) = import {
                        self.window.click_at(point);
                    }
                }
            }
            // So that answers are drawn too.
            _ => self
                .window
                .wait_until(|window| window.has_current_links() || window.state().is_paused || !window.app().is_busy()),
        }
        if self.window.shows("File path") || self.window.shows("Import pasted text") {
            self.window.press(Modifiers::NONE, Key::Escape);
        }
    }
}

/// Those that leave the plan open and ask no question.
fn stays_in_the_plan(command: &Command) -> bool {
    use Command::*;
    let is_of_a_view = matches!(
        command,
        Enter(_) | Home(_) | Ask(_) | StartStudy(_) | UseTool(_) | ShowLayer(_) | ShowDock(_) | UseUnits(_)
    );
    let others = [SelectAll, Escape, ZoomToFit, PinBaseline, Play, StepBack, StepForward, Save];
    is_of_a_view || others.contains(command)
}

#[test]
fn ten_thousand_random_steps_can_all_be_undone() {
    let seed: u64 = std::env::var("RIDGEHOP_TEST_SEED").map_or(0, |text| text.parse().unwrap());
    let name = EXAMPLES[seed as usize % EXAMPLES.len()];
    let folder = prepare(name);
    let window = Window::launch(launch(&folder));
    let key = keyed::Key::for_trial(seed, 0);
    let mut user = RandomUser { window, folder, key, draws: 0, network: None };
    let listed = Vec::from_iter(Command::listed().filter(stays_in_the_plan));
    for frame in 0..STEPS / STEPS_A_FRAME {
        for _ in 0..STEPS_A_FRAME {
            if let Some(command) = user.command(&listed) {
                user.window.app_mut().request(command);
            }
        }
        user.window.harness.step();
        if frame % 5 == 0 {
            user.use_the_pointer_or_a_file();
        }
        assert_eq!(user.window.plan().validate(), Ok(()), "frame {frame}");
        // A worker's panic is caught, and shown in these words.
        assert!(!user.window.shows("an internal error"), "frame {frame}");
    }
    let app = user.window.app_mut();
    let mut undone = 0;
    while app.state().can_do(&Command::Undo) {
        app.request(Command::Undo);
        undone += 1;
    }
    assert!(undone > 200 && *app.state().plan() == example(name), "{undone}");
}
