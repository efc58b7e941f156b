//! Framing, addresses, the lines that can be sent, and damaged input.

use ridgehop::device::{
    Address, AddressError, Assignment, BrokerAddress, Deframer, DeviceError, ObserverPacket, Query, Radio, Reply,
    Secret, Transport,
};
use ridgehop::measure::survey::SurveyRequest;
use ridgehop::progress::Progress;

use super::{chat, flat, flood, plan_of};
use crate::robustness::mutation::{fuzz, fuzz_text};
use crate::support::context;
use crate::support::radio::{FAST, FakeMesh, PIN, Shared};

#[test]
fn frames_are_found_among_boot_messages_however_they_are_cut() {
    let stream = b"boot -> ok\r\n>\x02\x00\x01\x06>\x00\x00>>\x01\x00\x0a>\x05";
    for size in 1..stream.len() {
        let mut deframer = Deframer::default();
        let mut frames = Vec::new();
        for part in stream.chunks(size) {
            deframer.push(part);
            frames.extend(std::iter::from_fn(|| deframer.next_frame()));
        }
        assert_eq!(frames, [vec![1, 6], vec![10]], "{size}");
    }
}

#[test]
fn addresses_are_read_and_never_hold_a_password() {
    let tcp = |host: &str, port| Ok(Address::Tcp { host: host.into(), port });
    assert_eq!("tcp://radio.local".parse(), tcp("radio.local", 5000));
    assert_eq!("tcp://[::1]:4000".parse(), tcp("[::1]", 4000));
    assert_eq!("com12".parse(), Ok(Address::Serial("com12".into())));
    assert_eq!("ble://Ridge top".parse(), Ok(Address::Bluetooth("Ridge top".into())));
    assert_eq!("comet.csv".parse::<Address>(), Err(AddressError::NotARadio));
    assert_eq!("mqtt://ann:hunter2@broker".parse::<BrokerAddress>(), Err(AddressError::HasPassword));
    let broker: BrokerAddress = "wss://ann@broker:8443/mqtt?token=hunter2".parse().unwrap();
    assert_eq!(broker.to_string(), "wss://broker:8443/mqtt");
    assert_eq!(broker.user(), Some("ann"));
    assert_eq!("mqtts://ann@example.org@broker".parse::<BrokerAddress>().unwrap().user(), Some("ann@example.org"));
    assert!(!format!("{:?}", Secret::new("hunter2".into())).contains("hunter2"));
}

#[test]
fn no_dangerous_line_can_be_made_from_text() {
    let refused = "erase|reboot|poweroff|start ota|region load|password x|set prv.key 00|set guest.password x|setperm 00 0|\
        set freq 900|set name x|set txdelay 1\rerase|set txdelay 1e99|set txdelay NaN|region allowf a\rerase|set radio 1,2,3,4";
    for line in refused.split('|') {
        assert_eq!(Assignment::parse(line), None, "{line}");
    }
    assert_eq!(Assignment::parse("set dutycycle 10").unwrap().to_string(), "set af 9");
}

#[test]
fn a_region_that_only_starts_like_the_one_asked_for_is_another() {
    let query = Assignment::parse("region allowf #bay").unwrap().query();
    let read = |reply| Assignment::from_reply(&query, reply).map(|found| found.to_string());
    assert_eq!(read("#bay (#us) F").unwrap(), "region allowf #bay");
    assert_eq!(read("bay").unwrap(), "region denyf #bay");
    assert_eq!(read("#bayarea F").unwrap(), "region remove #bay");
    assert_eq!(read("Unknown command"), None);
}

#[test]
fn the_bluetooth_pin_is_never_read() {
    let [reply, _] = FakeMesh::new(FAST).handle(&[22, 3], false);
    let parsed = format!("{:?}", Reply::parse(&reply[0]).unwrap());
    assert!(parsed.contains("v1.17.1") && !parsed.contains(&PIN.to_string()), "{parsed}");
}

#[test]
fn parsers_of_frames_and_messages_survive_damage() {
    let mut mesh = FakeMesh::chain(2, FAST);
    let [near, far] = [0, 1].map(|number| mesh.repeaters[number].key);
    let requests = [
        vec![22, 3],
        vec![1; 12],
        [&[26][..], &far].concat(),
        vec![4],
        [&[50][..], &far, &[1, 0, 0, 0, 0]].concat(),
        [&[36][..], &[0; 9], &[near[0], far[0], near[0]]].concat(),
        vec![55, 0x80, 4, 1, 2, 3, 4],
    ];
    let mut frames: Vec<_> = requests.iter().flat_map(|request| mesh.handle(request, false).concat()).collect();
    frames.extend([chat("hello"), vec![17, 0, 0, 0, 1, 2, 0, 1, 2, 3, 4, 65], vec![27, 0, 0, 0, 1, 2, 7, 0, 1, 9]]);
    for frame in frames.iter().filter(|frame| frame[0] != 0x81) {
        fuzz(frame, 200, |bytes| {
            for length in 0..bytes.len() {
                Reply::parse(&bytes[..length]);
            }
            Reply::parse(bytes).is_some()
        });
    }
    let raw = hex::encode(flood(1, &[&near]));
    let message = format!(r#"{{"origin_id":"{}","direction":"rx","SNR":"-4","raw":"{raw}"}}"#, hex::encode(far));
    fuzz(message, 1000, |bytes| ObserverPacket::parse(bytes).is_some());
    for line in ["set radio 869.618,62.5,8,5", "set dutycycle 10", "region default #hills"] {
        fuzz_text(line, 500, |line| {
            let parsed = Assignment::parse(line);
            let sent = parsed.iter().map(Assignment::to_string).collect::<String>();
            assert!(sent.len() < 100 && !sent.contains(['\r', '\n', '\0']), "{sent}");
            parsed.is_some()
        });
    }
    fuzz_text("default scope is #hills", 300, |reply| Assignment::from_reply(&Query::DefaultRegion, reply).is_some());
}

/// Answers each request as the mesh does, but with one of its frames damaged.
struct Damaged {
    mesh: Shared,
    waiting: Vec<u8>,
    frames_left: usize,
    damage: Vec<u8>,
    clock: std::time::Duration,
}

impl Transport for Damaged {
    fn send(&mut self, bytes: &[u8]) -> std::io::Result<()> {
        // A damaged contact is asked for by a key that the mesh does not know.
        let frames =
            if bytes[3] == 9 { vec![vec![1, 3]] } else { self.mesh.lock().handle(&bytes[3..], false).concat() };
        for mut frame in frames {
            if self.frames_left == 0 {
                for (byte, change) in frame.iter_mut().skip(1).zip(&self.damage) {
                    *byte ^= change;
                }
            }
            self.frames_left = self.frames_left.wrapping_sub(1);
            self.waiting.extend([0x3E, frame.len() as u8, 0].into_iter().chain(frame));
        }
        Ok(())
    }

    fn receive(&mut self, wait: std::time::Duration) -> std::io::Result<Vec<u8>> {
        self.clock += wait;
        Ok(std::mem::take(&mut self.waiting))
    }

    fn clock(&self) -> std::time::Duration {
        self.clock
    }
}

#[test]
fn a_survey_through_a_radio_that_sends_nonsense_ends_with_a_valid_plan() {
    let mesh = FakeMesh::chain(2, FAST);
    let network = flat(&plan_of(&mesh));
    let request = SurveyRequest { count: 1, ..SurveyRequest::default() };
    let mut case = 0;
    fuzz([0; 24], 150, |damage| {
        case += 1;
        let mesh = Shared::new(mesh.clone());
        let clock = std::time::Duration::ZERO;
        let wire = Damaged { mesh, waiting: Vec::new(), frames_left: case % 25, damage: damage.to_vec(), clock };
        let progress = Progress::default();
        let survey = || {
            let mut radio = Radio::over(Box::new(wire), Box::new(drop), &progress)?;
            let preview = ridgehop::measure::survey::preview(&mut radio, &network, &request)?;
            ridgehop::measure::survey::run(&mut radio, &network, &request, &preview, &context(1, &progress), &drop)
        };
        survey().is_ok_and(|surveyed| {
            let mut plan = ridgehop::plan::Plan::clone(&network.plan);
            surveyed.enter(&mut plan);
            plan.validate().unwrap();
            true
        })
    });
}

#[test]
fn something_that_never_answers_is_no_radio() {
    struct Mute(std::time::Duration);
    impl Transport for Mute {
        fn send(&mut self, _: &[u8]) -> std::io::Result<()> {
            Ok(())
        }
        fn receive(&mut self, wait: std::time::Duration) -> std::io::Result<Vec<u8>> {
            self.0 += wait;
            Ok(b"$GPGGA,123519\r\n".to_vec())
        }
        fn clock(&self) -> std::time::Duration {
            self.0
        }
    }
    let opened = Radio::over(Box::new(Mute(Default::default())), Box::new(drop), &Progress::default());
    assert_eq!(opened.err(), Some(DeviceError::NotARadio));
}
