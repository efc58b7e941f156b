//! A plan of each released format stays in `tests/plans`, unchanged, and must always open.

use std::collections::{BTreeMap, BTreeSet};

use ridgehop::plan::{NodeId, Order, Plan};
use ron::Value;
use serde::Deserialize;

use super::{EVERY_FIELD, plan};
use crate::support::Folder;

/// The value that `text` starts with, read with no knowledge of plans.
fn tree(text: &str) -> Value {
    Value::deserialize(&mut ron::Deserializer::from_str(text).unwrap()).unwrap()
}

#[track_caller]
fn assert_holds(whole: &Value, part: &Value, path: &str) {
    match (whole, part) {
        (Value::Map(whole), Value::Map(part)) => {
            for (key, value) in part.iter() {
                let path = format!("{path} {key:?}");
                assert_holds(whole.get(key).unwrap_or_else(|| panic!("{path} was lost")), value, &path);
            }
        }
        (Value::Seq(whole), Value::Seq(part)) if whole.len() == part.len() => {
            for (whole, part) in whole.iter().zip(part) {
                assert_holds(whole, part, path);
            }
        }
        _ => assert_eq!(whole, part, "{path}"),
    }
}

#[test]
fn format_1_opens_with_every_value_and_runs() {
    assert_opens_whole_and_runs(include_str!("../../plans/format-1.ron"));
}

#[test]
fn format_2_opens_with_every_value_and_runs() {
    assert_opens_whole_and_runs(EVERY_FIELD);
}

#[test]
fn an_excess_loss_fitted_over_bare_ground_is_not_joined_by_surroundings() {
    let scale = |text: &str| plan(text).links.fitted_surroundings;
    assert_eq!(scale("(version: 1, links: (fitted_excess_db: 18))"), 0.0);
    assert_eq!(scale("(version: 1, links: (fitted_excess_db: 18, excess_loss_db: 3))"), 1.0);
    assert_eq!(scale("(version: 1)"), 1.0);
    assert_eq!(scale("(version: 2, links: (fitted_excess_db: 18))"), 1.0);
    let saved_again = plan("(version: 1, links: (fitted_excess_db: 18))").to_ron();
    assert_eq!((scale(&saved_again), saved_again.contains("version: 2")), (0.0, true));
}

fn assert_opens_whole_and_runs(text: &str) {
    let plan = plan(text);
    assert_holds(&tree(&plan.to_ron()), &tree(&text.replace("version: 1", "version: 2")), "");
    let first = plan.settings_of(&plan.nodes()[0]);
    let second = plan.settings_of(&plan.nodes()[1]);
    assert_eq!((first.height_m.0, first.tx_power_dbm.0, second.gain_dbi.0, second.cr), (11.5, 19.5, 6.5, 8));
    assert_eq!((plan.radio.frequency_mhz, plan.trial.duration_s, plan.nodes()[5].id), (910.525, 60.5, NodeId(9)));
    assert_eq!(plan.commands[2].order, Order::RemoveServer("Rack 2".into()));
    let folder = Folder::new();
    folder.write("p.ron", text);
    assert_eq!(folder.result("run p.ron --trials 1")["transfers"].as_array().unwrap().len(), 2 + 3 + 4);
}

/// The refusal of an unknown field lists the fields that would do, so one is put into each struct in turn.
#[test]
fn the_newest_kept_plan_uses_every_field_and_setting() {
    let mut used = BTreeMap::<BTreeSet<String>, BTreeSet<String>>::new();
    for (at, _) in EVERY_FIELD.match_indices('(') {
        let Value::Map(fields) = tree(&EVERY_FIELD[at..]) else { continue };
        let spoilt = format!("{}(unheard_of: 0, {}", &EVERY_FIELD[..at], &EVERY_FIELD[at + 1..]);
        let refusal = Plan::from_ron(&spoilt, "p".as_ref()).unwrap_err().to_string();
        let known = refusal.rsplit_once("expected").unwrap().1.split('`').skip(1).step_by(2).map(str::to_owned);
        let names = fields.keys().map(|key| key.clone().into_rust::<String>().unwrap());
        used.entry(known.collect()).or_default().extend(names);
    }
    assert!(used.len() > 25);
    for (known, used) in used {
        assert_eq!(Vec::from_iter(known.difference(&used)), [""; 0], "no kept plan has these");
    }
}

#[test]
fn renumbering_a_plan_carries_every_mention_of_a_node_along() {
    let mut renumbered = plan(EVERY_FIELD);
    let names = ["Gauge", "Library", "Walker", "Farm", "Middle ridge", "North knob"];
    let nodes = names.iter().zip(101..).map(|(name, id)| format!("(id: {id}, name: \"{name}\", role: \"room\"),"));
    renumbered.renumber_to_match(&plan(&format!("(version: 1, nodes: [{}])", nodes.collect::<String>())));
    assert_eq!((renumbered.validate(), renumbered.tracks[0].node), (Ok(()), NodeId(103)));
}
