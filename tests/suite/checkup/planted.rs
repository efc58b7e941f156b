//! Generated meshes, each sound or with one planted fault.

use std::sync::Arc;

use ridgehop::geo::LatLon;
use ridgehop::keyed::Key;
use ridgehop::meshcore::Role;
use ridgehop::network::Network;
use ridgehop::observed::Survey;
use ridgehop::plan::{Key as _, Node, NodeId, NodeKey, Plan};
use ridgehop::progress::Progress;
use ridgehop::study::graph::backbone::Backbone;
use ridgehop::study::interface::StudyContext;
use ridgehop::study::operator::checkup::{Action, checkup};
use ridgehop::study::trials::compare::paired;
use ridgehop::terrain::Terrain;
use ridgehop::units::Metres;

use crate::support::{context, example_terrain, network};

/// The settings that make each fault at one repeater. "gone" takes it down.
const FAULTS: [&str; 10] = [
    "repeat=off",
    "flood_max=1",
    "relay_unscoped=off",
    "firmware=1.13",
    "sf=10",
    "height_m=1",
    "antenna=sector gain_dbi=9 beamwidth_deg=60 azimuth_deg=away",
    "noise_floor_dbm=-95",
    "cable_loss_db=20",
    "gone",
];
/// A fault that costs less delivery than this is not one, and is planted in another mesh.
const MIN_COST: f64 = 0.08;
const REPEATERS: usize = 7;

struct Generated {
    plan: Plan,
    terrain: Terrain,
}

/// The weaker direction's margin between the last node and each of the others that it has signals with.
fn margins_of_last(plan: &Plan, terrain: &Terrain) -> Vec<f32> {
    let network = network(plan, terrain);
    let last = network.nodes.len() - 1;
    let margin = |other| Some(network.signal(last, other)?.margin_db.min(network.signal(other, last)?.margin_db));
    (0..last).filter_map(margin).collect()
}

/// Repeaters are added at random wherever they get a fair link to one or two others. Each then gets a user.
/// `None` if there turns out to be no room for them all.
fn generate(seed: u64, is_on_terrain: bool) -> Option<Generated> {
    let terrain = if is_on_terrain { example_terrain() } else { Terrain::default() };
    let mut plan = Plan::default();
    let model = if is_on_terrain { "delta-bullington" } else { "hata-suburban" };
    let settings =
        [("radio.preset", "us"), ("links.model", model), ("repeater.height_m", "15"), ("traffic.hash_size", "2")];
    for (key, value) in settings {
        plan.set(key, value).unwrap();
    }
    let is_inside = |at: LatLon| (36.47..36.71).contains(&at.lat) && (-84.39..-84.10).contains(&at.lon);
    let mut draws = (0..).map(|draw| Key::for_trial(seed, draw).uniform());
    let mut draw = || draws.next().unwrap();
    let start = LatLon { lat: 36.52 + 0.14 * draw(), lon: -84.33 + 0.16 * draw() };
    plan.add_node(Node::new("R0", Role::Repeater, Some(start)));
    for _ in 0..600 {
        let count = plan.nodes().len();
        let (role, from, reach_km) = match count {
            ..REPEATERS => (Role::Repeater, (draw() * count as f64) as usize, 14.0),
            _ if count < 2 * REPEATERS => (Role::Companion, count - REPEATERS, 0.8),
            _ => break,
        };
        let distance = Metres::from_km(reach_km * (0.15 + 0.85 * draw()));
        let position = plan.nodes()[from].position.unwrap().moved(360.0 * draw(), distance).tidied();
        let mut grown = plan.clone();
        let letter = if role == Role::Repeater { 'R' } else { 'C' };
        grown.add_node(Node::new(format!("{letter}{}", count % REPEATERS), role, Some(position)));
        let margins = margins_of_last(&grown, &terrain);
        // A signal this far short of a link still gets a frame through now and then.
        let links = margins.iter().filter(|&&margin| margin > -8.0).count();
        let best = margins.into_iter().fold(f32::MIN, f32::max);
        let is_fair = if role == Role::Repeater { links <= 2 && (1.0..20.0).contains(&best) } else { best > 12.0 };
        if is_fair && (is_inside(position) || !is_on_terrain) {
            plan = grown;
        }
    }
    (plan.nodes().len() == 2 * REPEATERS).then_some(Generated { plan, terrain })
}

impl Generated {
    /// A repeater that others depend on.
    fn victim(&self) -> Option<NodeId> {
        let backbone = Backbone::of(&network(&self.plan, &self.terrain));
        let stranded = |&relay: &usize| backbone.stranded_in(&backbone.without_nodes([relay])).len();
        backbone.single_points().into_iter().max_by_key(stranded).map(|relay| self.plan.nodes()[relay].id)
    }

    fn with_fault(&self, victim: NodeId, fault: &str) -> Plan {
        let mut plan = self.plan.clone();
        if fault == "gone" {
            plan.remove_nodes(&[victim].into());
            return plan;
        }
        // Straight away from the nearest repeater.
        let here = plan.node(victim).unwrap().position.unwrap();
        let others = plan.nodes().iter().filter(|node| node.role == Role::Repeater && node.id != victim);
        let nearest =
            others.filter_map(|node| node.position).min_by_key(|&there| here.distance_to(there).0 as u64).unwrap();
        let away = ((here.bearing_to(nearest) + 180.0) % 360.0).round().to_string();
        plan.change_node(victim, |node| {
            for (key, text) in fault.split(' ').filter_map(|setting| setting.split_once('=')) {
                let key = NodeKey::parse(key).unwrap();
                node.settings.set(key, key.spec().parse(&text.replace("away", &away)).unwrap()).unwrap();
            }
        });
        plan
    }

    fn actions(&self, plan: &Plan) -> Vec<Action> {
        let progress = Progress::default();
        let context = StudyContext { trials: None, ..context(0, &progress) };
        checkup(&network(plan, &self.terrain), &[], &Survey::default(), &context).unwrap().actions
    }

    fn after(&self, plan: &Plan, action: &Action) -> Plan {
        let mut plan = plan.clone();
        action.proposal.apply(&mut plan, &self.terrain).unwrap();
        plan
    }

    /// Whether `after` clearly delivers more once the repeater that most depend on is off.
    fn survives_better(&self, [before, after]: [&Plan; 2]) -> bool {
        let at_start = |plan: &Plan| Self { plan: plan.clone(), terrain: self.terrain.clone() };
        let victim = at_start(before).victim().unwrap();
        let [before, after] = [before, after].map(|plan| at_start(plan).with_fault(victim, "repeat=off"));
        let [gain, _] = self.gains([&before, &after]);
        gain.mean > 0.0 && gain.is_clear()
    }

    /// In delivery and in confirmations, on another seed than the check-up's.
    fn gains(&self, plans: [&Plan; 2]) -> [ridgehop::study::stats::Estimate; 2] {
        let networks: [Arc<Network>; 2] = plans.map(|plan| network(plan, &self.terrain));
        let progress = Progress::default();
        let report = paired(networks, &StudyContext { seed: 77, ..context(600, &progress) }, 0, drop).unwrap();
        [report.delivery.unwrap().gain, report.confirmed.unwrap().gain]
    }
}

/// Whether the first action is at the faulty repeater, or puts up a new one, and wins back half of what was lost.
fn is_mended(case: u64) -> bool {
    let fault = FAULTS[case as usize % FAULTS.len()];
    let is_on_terrain = (case / FAULTS.len() as u64).is_multiple_of(2);
    let planted = (0..200).find_map(|attempt| {
        let mesh = generate(1000 * case + attempt, is_on_terrain)?;
        let victim = mesh.victim()?;
        let faulty = mesh.with_fault(victim, fault);
        let [cost, _] = mesh.gains([&faulty, &mesh.plan]);
        (cost.mean >= MIN_COST).then_some((mesh, victim, faulty, cost.mean))
    });
    let (mesh, victim, faulty, cost) = planted.unwrap_or_else(|| panic!("{fault} never matters"));
    let actions = mesh.actions(&faulty);
    let Some(first) = actions.first() else {
        println!("missed: {fault}, which costs {cost:.2}: no action");
        return false;
    };
    let [gain, _] = mesh.gains([&faulty, &mesh.after(&faulty, first)]);
    let is_new = |id| faulty.node(id).is_none();
    let is_there = first.nodes.iter().any(|node| node.id == victim || (fault == "gone" && is_new(node.id)));
    let is_mended = is_there && first.nodes.len() < REPEATERS && gain.mean >= cost / 2.0;
    let verdict = if is_mended { "mended" } else { "missed" };
    println!("{verdict}: {fault}, which costs {cost:.2}: {} gains {:.2}", first.title, gain.mean);
    is_mended
}

#[test]
fn the_first_action_raises_a_low_mast() {
    assert!(is_mended(15));
}

#[test]
#[ignore = "takes minutes without optimisation"]
fn the_first_action_mends_nine_planted_faults_in_ten() {
    let mended = (0..60).filter(|&case| is_mended(case)).count();
    println!("{mended} of 60 were mended");
    assert!(mended >= 54);
}

#[test]
#[ignore = "takes minutes without optimisation"]
fn what_is_advised_for_a_sound_mesh_gains_again() {
    let has_false_action = |&case: &u64| {
        let mesh =
            (0..200).find_map(|attempt| generate(500_000 + 1000 * case + attempt, case.is_multiple_of(2))).unwrap();
        let mut before = mesh.plan.clone();
        let mut is_false = false;
        for action in mesh.actions(&mesh.plan) {
            let after = mesh.after(&mesh.plan, &action);
            let gains = mesh.gains([&before, &after]);
            let repeats = match action.nodes_safeguarded {
                0 => gains.iter().any(|gain| gain.mean > 0.0 && gain.is_clear()),
                _ => mesh.survives_better([&before, &after]),
            };
            println!("{case}: {} gains {}, and again {}", action.title, action.gain.as_points(), gains[0].as_points());
            is_false |= !repeats;
            before = after;
        }
        is_false
    };
    let misled = (0..40).filter(has_false_action).count();
    println!("{misled} of 40 got an action whose gain did not come again");
    assert!(misled <= 2);
}
