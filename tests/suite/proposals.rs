//! What a proposal carries, and that applying it checks it again.

use ridgehop::geo::LatLon;
use ridgehop::meshcore::Role;
use ridgehop::plan::{Node, NodeKey, Origin, Plan, Value};
use ridgehop::study::proposal::{Edit, Proposal, ProposalError};
use ridgehop::terrain::Terrain;

use crate::support::{Mesh, example_terrain, network};

/// A chain whose middle repeater has an entered height, and a proposal to lengthen its delay.
fn longer_delay() -> (Plan, Proposal) {
    let mut mesh = Mesh::new().chain("A Ridge B").node("Ridge", "height_m=12");
    let edit = Edit::Settings(vec![(mesh.id("Ridge"), NodeKey::TxDelay, Value::Number(1.5))]);
    let proposal = Proposal::new(&network(&mesh.plan, &Terrain::default()), edit).unwrap();
    (mesh.plan, proposal)
}

fn set(plan: &mut Plan, name: &str, key: NodeKey, number: f64) {
    let id = plan.find(name).unwrap().id;
    plan.change_node(id, |node| node.settings.set(key, Value::Number(number)).unwrap());
}

#[test]
fn a_proposal_has_its_commands_and_the_origin_of_what_it_relies_on() {
    let (_, proposal) = longer_delay();
    let [script] = proposal.commands() else { panic!("one repeater is changed") };
    assert_eq!(script.node.name, "Ridge");
    assert_eq!(script.commands, ["set txdelay 1.5"]);

    let premise = |key| proposal.premises().iter().find(|premise| premise.key == key).unwrap();
    assert_eq!(
        (&premise(NodeKey::Height).value, premise(NodeKey::Height).origin),
        (&Value::Number(12.0), Origin::Node)
    );
    assert_eq!(premise(NodeKey::TxDelay).origin, Origin::Assumed);

    let warnings = proposal.warnings();
    assert!(warnings[0].starts_with("It relies on values that are only assumed") && warnings[0].contains("at Ridge"));
    assert!(warnings.iter().any(|warning| warning.contains("has no undo line")), "{warnings:?}");
}

#[test]
fn a_proposal_applies_to_the_plan_that_it_was_made_for() {
    let (mut plan, proposal) = longer_delay();
    proposal.apply(&mut plan, &Terrain::default()).unwrap();
    assert_eq!(plan.settings_of(plan.find("Ridge").unwrap()).tx_delay, 1.5);
    assert!(proposal.is_applied_in(&plan));
}

#[test]
fn an_edited_plan_is_refused_and_left_as_it_is() {
    let (plan, proposal) = longer_delay();
    let refusal = |edit: &dyn Fn(&mut Plan)| {
        let mut edited = plan.clone();
        edit(&mut edited);
        let before = edited.clone();
        let error = proposal.apply(&mut edited, &Terrain::default()).unwrap_err();
        assert_eq!(edited, before);
        error
    };
    let lowered = refusal(&|plan| set(plan, "Ridge", NodeKey::Height, 3.0)).to_string();
    assert!(lowered.ends_with("at Ridge is now 3, not 12"), "{lowered}");
    let deleted = refusal(&|plan| plan.remove_nodes(&[plan.find("Ridge").unwrap().id].into())).to_string();
    assert!(deleted.ends_with("Ridge is no longer in the plan"), "{deleted}");
    assert_eq!(refusal(&|plan| set(plan, "B", NodeKey::Height, 3.0)), ProposalError::PlanChanged);
}

#[test]
fn other_terrain_is_refused() {
    let (mut plan, proposal) = longer_delay();
    assert_eq!(proposal.apply(&mut plan, &example_terrain()), Err(ProposalError::TerrainChanged));
}

#[test]
fn an_edit_that_would_make_an_invalid_plan_is_refused() {
    let (mut plan, _) = longer_delay();
    let site = Node::new("New", Role::Repeater, Some(LatLon { lat: 36.5, lon: -84.2 }));
    let edit = Edit::Sites(vec![Node { profile: Some("solar".into()), ..site }]);
    let proposal = Proposal::new(&network(&plan, &Terrain::default()), edit).unwrap();
    let refusal = proposal.apply(&mut plan, &Terrain::default()).unwrap_err();
    assert_eq!(refusal.to_string(), "there is no profile \"solar\"");
    assert_eq!(plan.nodes().len(), 3);
}
