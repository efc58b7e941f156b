//! Serves the tests' fake radio on loopback and prints its address, so that the Measure workspace can be tried without
//! hardware. Behind it stand the repeaters of `scenarios/valley-chain.ron`, with made-up readings.

#[allow(dead_code, unused_imports, clippy::unwrap_used, reason = "it is written for the tests")]
#[path = "../tests/suite/support/radio/mod.rs"]
mod radio;

use self::radio::{FakeMesh, Faults, RADIO, Shared};

const US_PRESET: &str = "910.525,62.5,7,5";
/// Each repeater's name and position, and the SNRs of the hop that leads to it: there and back.
const CHAIN: [(&str, [f64; 2], [f64; 2]); 5] = [
    ("Sawmill", [36.574, -84.166], [8.0, 6.5]),
    ("Crossroads", [36.558, -84.15], [5.25, 7.0]),
    ("Quarry", [36.542, -84.142], [9.0, 4.5]),
    ("Orchard", [36.51, -84.158], [1.5, 3.0]),
    ("Mill", [36.494, -84.174], [-2.0, 0.75]),
];

fn main() {
    let mut mesh = FakeMesh::new(US_PRESET);
    for (number, (name, position, snr_db)) in CHAIN.into_iter().enumerate() {
        mesh.add(name, position, US_PRESET);
        mesh.link(number.checked_sub(1).unwrap_or(RADIO), number, snr_db);
        // It knows the companion as an admin, so it asks for no password.
        mesh.repeaters[number].listed = Some(true);
    }
    let served = Shared::new(mesh).on_loopback(Faults::default());
    println!("{}", served.address);
    loop {
        std::thread::park();
    }
}
