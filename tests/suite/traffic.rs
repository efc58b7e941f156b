//! Traffic as people describe it.

use ridgehop::network::NodeIndex;
use ridgehop::plan::{Background, Burst, Group, TrafficKey, Value};
use ridgehop::progress::Progress;
use ridgehop::sim::{DisabledMechanisms, MessageKind, Scenario};
use ridgehop::terrain::Terrain;

use crate::support::{Mesh, assert_near, network};

fn village() -> Mesh {
    Mesh::new().chain("A R1 B").chain("C R1 D").set("duration_s=900")
}

#[test]
fn people_send_at_their_rates_however_many_share_a_companion() {
    let report = village().set("traffic.people=40 traffic.channel_per_hour=6 traffic.direct_per_hour=2").report(300);
    assert_near(report.channel.messages, 60.0, 1.5);
    assert_near(report.direct.messages, 20.0, 0.9);
}

#[test]
fn a_group_overrides_the_habits_of_its_members_only() {
    let mut mesh = village().set("traffic.channel_per_hour=8");
    let mut group = Group { name: "Net".into(), members: vec![mesh.id("A")], ..Group::default() };
    for (key, value) in [(TrafficKey::People, 5.0), (TrafficKey::HashSize, 3.0)] {
        group.traffic.set(key, Value::Number(value)).unwrap();
    }
    mesh.plan.groups.push(group);
    let messages: Vec<_> = mesh.play_many(200).into_iter().flat_map(|trial| trial.trace.air.messages).collect();
    assert!(messages.iter().all(|message| (message.from == NodeIndex(0)) == (message.hash_size == 3)));
    assert_near(messages.iter().filter(|message| message.from == NodeIndex(0)).count() as f64 / 200.0, 10.0, 0.7);
    assert_near(messages.iter().filter(|message| message.from != NodeIndex(0)).count() as f64 / 200.0, 6.0, 0.6);
}

#[test]
fn a_burst_falls_in_its_window_and_background_frames_keep_time_unscored() {
    let mut mesh = village();
    let from = mesh.id("D");
    mesh.plan.bursts.push(Burst { at_s: 100.0, over_s: 30.0, messages: 12, group: None });
    mesh.plan.background.push(Background { from, at_s: 300.0, every_s: Some(250.0), frame_bytes: 60 });
    let played = mesh.play();
    let times = |kind| {
        played
            .trace
            .air
            .messages
            .iter()
            .filter(|message| message.kind == kind)
            .map(|message| message.at.seconds())
            .collect::<Vec<_>>()
    };
    assert!(
        times(MessageKind::Channel).len() == 12
            && times(MessageKind::Channel).iter().all(|at| (100.0..=130.0).contains(at))
    );
    assert_eq!(
        played.starts_ms("D").into_iter().filter(|&start| start > 200_000.0).collect::<Vec<_>>(),
        [300_000.0, 550_000.0, 800_000.0]
    );
    assert!(
        played.trace.receptions.iter().all(|traced| played.trace.air.frames[traced.reception.frame as usize]
            .0
            .start
            .seconds()
            < 200.0)
    );
}

#[test]
fn the_warm_up_adds_unmeasured_traffic_and_moves_no_measured_message() {
    let measured = |warm_up_s: u64| {
        let messages =
            village().set(&format!("traffic.channel_per_hour=60 warm_up_s={warm_up_s}")).play().trace.air.messages;
        assert_eq!(messages.iter().any(|message| !message.measured), warm_up_s > 0);
        messages
            .iter()
            .filter(|message| message.measured)
            .map(|message| (message.at.0 - warm_up_s * 1_000_000_000, message.key))
            .collect::<Vec<_>>()
    };
    assert_eq!(measured(0), measured(200));
}

#[test]
fn without_companions_handhelds_are_assumed_and_are_not_the_audience() {
    let report = Mesh::new().chain("R1 R2 R3").set("traffic.channel_per_hour=0.2").report(500);
    assert_eq!((report.assumed_handhelds, report.nodes.len()), (3, 3));
    assert_near(report.channel.messages, 20.0 * 0.2 / 6.0, 0.1);
    assert!(report.delivery.unwrap().mean > 0.99);
}

#[test]
fn a_plan_with_nothing_to_send_has_no_delivery_rather_than_zero() {
    assert_eq!(village().report(3).delivery, None);
    assert_eq!(Mesh::new().set("traffic.channel_per_hour=4").report(3).delivery, None);
}

#[test]
fn traffic_past_the_limit_is_refused() {
    let plan = village().set("traffic.people=100000 traffic.channel_per_hour=3600").plan;
    let refusal =
        Scenario::new(&network(&plan, &Terrain::default()), DisabledMechanisms::default(), &Progress::default())
            .err()
            .unwrap();
    assert!(refusal.to_string().contains("the limit"), "{refusal}");
}
