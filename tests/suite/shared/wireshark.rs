//! Wireshark's own dissectors read the routing protocols' captures. It needs `tshark`.

use std::collections::BTreeSet;
use std::process::Command;

use crate::support::{Folder, example};

/// The distinct values of `field` in the frames that pass `filter`.
fn values(folder: &Folder, filter: &str, field: &str) -> BTreeSet<String> {
    let arguments = ["-n", "-o", "ip.check_checksum:TRUE", "-Y", filter, "-T", "fields", "-e", field, "-r"];
    let output = Command::new("tshark").args(arguments).arg(folder.path("air.pcapng")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout)
        .unwrap()
        .split(['\n', ','])
        .filter(|value| !value.is_empty())
        .map(str::to_owned)
        .collect()
}

#[test]
#[ignore = "needs tshark"]
fn tshark_finds_every_message_and_nothing_malformed() {
    let folder = Folder::new();
    example("dsr").save(&folder.path("plan.ron")).unwrap();
    let expected: [(&str, &[(&str, &str)]); 4] = [
        ("aodv", &[("aodv.type", "1 2 3")]),
        ("dsr", &[("dsr.option.type", "1 160 2 3 32 96")]),
        ("olsr", &[("olsr.message_type", "1 2"), ("olsr.vtime", "15 6"), ("olsr.link_type", "1 10 3 6")]),
        (
            "olsrv2",
            &[
                ("packetbb.msg.type", "0 1"),
                ("packetbb.msgtlv.type", "0 1 7 8"),
                ("packetbb.addrtlv.type", "2 3 7 8 9"),
            ],
        ),
    ];
    for (protocol, fields) in expected {
        folder.result(&format!(
            "trace plan.ron --capture air.pcapng --set protocol={protocol} --set routing.dsr_ack=network --set channel.fading_db=9"
        ));
        assert_eq!(
            values(&folder, "_ws.malformed || _ws.expert.severity >= warning", "frame.number"),
            BTreeSet::new(),
            "{protocol}"
        );
        for (field, wanted) in fields {
            assert_eq!(Vec::from_iter(values(&folder, field, field)).join(" "), *wanted, "{field}");
        }
    }
}
