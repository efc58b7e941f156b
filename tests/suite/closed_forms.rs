//! Cases whose answer can be worked out on paper.

use ridgehop::sim::Mechanism;

use crate::support::{Mesh, assert_near};

/// One-byte texts from senders with two- and three-letter names make 21-byte frames, of 377.856 ms.
const FRAME_S: f64 = 0.377_856;

/// Senders that cannot hear each other, at equal strength round one listener who is the whole audience.
fn hidden_senders(count: usize, per_hour: f64) -> Mesh {
    let mesh = (0..count)
        .fold(Mesh::new(), |mesh, number| mesh.hears("R", &format!("A{number}"), 10.0))
        .node("R", "repeat=off member_of=here");
    mesh.set(&format!(
        "traffic.channel_per_hour={per_hour} traffic.text_bytes=1 traffic.region=here duration_s=3600 warm_up_s=10"
    ))
}

/// The region's four bytes bring the frame to 25, and 410.624 ms.
const SCOPED_FRAME_S: f64 = FRAME_S + 0.032_768;

#[test]
fn many_hidden_senders_give_pure_alohas_throughput() {
    for load in [0.25, 0.5, 1.0] {
        let mesh = hidden_senders(100, load * 3600.0 / SCOPED_FRAME_S / 100.0).set("channel.model=classic");
        // A sender does not collide with itself, which leaves 99 parts in 100 of the load.
        assert_near(load * mesh.report(12).delivery.unwrap().mean, load * f64::exp(-2.0 * 0.99 * load), 0.003);
    }
}

#[test]
fn a_hidden_pair_collides_within_the_vulnerable_period() {
    let rate = 0.05;
    let delivery = |model| hidden_senders(2, rate * 3600.0).set(model).report(200).delivery.unwrap().mean;
    assert_near(delivery("channel.model=classic"), f64::exp(-rate * 2.0 * SCOPED_FRAME_S), 0.003);
    // A real receiver does without the first 26 symbols of the preamble.
    assert_near(delivery(""), f64::exp(-rate * (2.0 * SCOPED_FRAME_S - 26.0 * 0.004_096)), 0.003);
}

#[test]
fn a_chains_latency_is_its_airtimes_plus_half_of_each_relays_longest_wait() {
    let trials = Mesh::new().set("traffic.hash_size=3").chain("A R1 R2 R3 B").sends("A", 0).play_many(3000);
    let mean = trials.iter().map(|trial| trial.trace.deliveries.last().unwrap().2.seconds()).sum::<f64>() / 3000.0;
    // Frames of 37, 40, 43 and 46 bytes; each relay waits up to five times half of its own.
    let airtimes = 0.508_928 + 0.541_696 + 0.574_464 + 0.574_464;
    assert_near(mean, airtimes + 2.5 * (0.270 + 0.287 + 0.287), 0.04);
}

#[test]
fn a_duty_limit_binds_in_a_short_trial_as_it_would_in_a_long_one() {
    // A offers 21% of the air, and the repeater may use 5%.
    let mesh = Mesh::new()
        .chain("A R1 B")
        .node("R1", "duty_percent=5")
        .node("A", "duty_percent=100")
        .node("B", "member_of=far")
        .node("R1", "regions=far");
    let mut mesh = mesh.set("traffic.text_bytes=1 traffic.region=far duration_s=300 duty_at_start=steady");
    let mut group = ridgehop::plan::Group { name: "Talker".into(), members: vec![mesh.id("A")], ..Default::default() };
    group.traffic.set(ridgehop::plan::TrafficKey::ChannelRate, ridgehop::plan::Value::Number(1800.0)).unwrap();
    mesh.plan.groups.push(group);

    let report = mesh.report(200);
    assert!(report.nodes[1].duty_bound);
    assert_near(report.nodes[1].duty_percent, 5.0, 0.15);
    // What it may send, over what is offered.
    assert_near(report.delivery.unwrap().mean, 0.05 / SCOPED_FRAME_S / 0.5, 0.01);
    for hiding in [mesh.clone().set("duty_at_start=full"), mesh.without(Mechanism::DutyBudget)] {
        assert!(hiding.report(20).nodes[1].duty_percent > 15.0);
    }
}

#[test]
fn a_full_bucket_lets_the_first_hour_carry_twice_the_share() {
    let mesh = Mesh::new()
        .node("A", "duty_percent=1")
        .set("traffic.channel_per_hour=3000 traffic.text_bytes=1 duration_s=3600 hard_stop_s=3600");
    // 36 s in hand and 36 s earned, less the 1.155 s that must stay in the bucket.
    assert_near(mesh.report(4).nodes[0].airtime_s, 72.0 - 1.155, FRAME_S);
}
