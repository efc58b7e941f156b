//! Values from upstream code: RadioLib, the MeshCore firmware, and the ITU's and NTIA's models.

use ridgehop::meshcore::{delays, region};
use ridgehop::radio::Modem;
use serde_json::Value;

use super::{rows, shared};
use crate::support::{Folder, assert_near};

#[test]
#[ignore = "needs the reference data"]
fn airtimes_match_exactly() {
    let rows = rows("vectors/airtime.csv");
    assert!(rows.len() > 100);
    for row in rows {
        let number = |column: &str| row[column].parse::<f64>().unwrap();
        let modem = Modem {
            phy: ridgehop::radio::Phy::Lora,
            frequency_mhz: 868.0,
            bandwidth_khz: number("bw_khz"),
            sf: number("sf") as u8,
            cr: number("cr") as u8,
        };
        let airtime = modem.airtime(number("preamble") as u16, number("bytes") as usize);
        assert_eq!(
            [airtime.micros() as f64, airtime.millis() as f64],
            [number("airtime_us"), number("airtime_ms")],
            "{row:?}"
        );
    }
}

#[test]
#[ignore = "needs the reference data"]
fn scores_and_receive_delays_match() {
    let rows = rows("vectors/delays.csv");
    assert!(rows.len() > 100);
    for row in rows {
        let number = |column: &str| row[column].parse::<f64>().unwrap();
        let score = delays::score(number("sf") as u8, number("snr_db") as f32, number("bytes") as usize);
        assert_near(score.into(), number("score"), 1e-6);
        assert_near(
            delays::rx_delay_ms(number("rx_delay_base") as f32, score, number("airtime_ms") as u32).into(),
            number("rx_delay_ms"),
            1.0,
        );
    }
}

#[test]
#[ignore = "needs the reference data"]
fn region_codes_match_exactly() {
    let rows = rows("vectors/transport_codes.csv");
    assert!(rows.len() > 10);
    for row in rows {
        let code = region::transport_code(
            &row["region"],
            row["payload_type"].parse().unwrap(),
            &hex::decode(&row["payload_hex"]).unwrap(),
        );
        assert_eq!(code.to_string(), row["code"], "{row:?}");
    }
}

#[test]
#[ignore = "needs the reference data"]
fn both_terrain_models_match_to_a_hundredth_of_a_decibel() {
    for (model, file, field, count) in
        [("delta-bullington", "delta_bullington", "delta_bullington_db", 203), ("itm", "itm", "loss_db", 315)]
    {
        let path = shared(&format!("vectors/propagation/{file}.jsonl"));
        let result = Folder::new().result(&format!("loss {} --model {model}", path.display()));
        assert_eq!(result["cases"].as_array().unwrap().len(), count);
        for (line, ours) in std::fs::read_to_string(path).unwrap().lines().zip(result["cases"].as_array().unwrap()) {
            let theirs: Value = serde_json::from_str(line).unwrap();
            assert_eq!(ours["id"], theirs["id"]);
            assert_near(ours["loss_db"].as_f64().unwrap(), theirs[field].as_f64().unwrap(), 0.01);
        }
    }
}
