//! The commands about single frames and profiles: airtime and loss.

use serde_json::json;

use super::args::Airtime;
use super::output::{Answer, table};
use super::session::Session;
use crate::error::Result;
use crate::meshcore::Firmware;
use crate::plan::Plan;
use crate::propagation::ModelKind;
use crate::radio::Modem;
use crate::study;
use crate::study::interface::CommandInputs;

pub fn airtime(session: &mut Session, arguments: &Airtime) -> Result<Answer> {
    let usual = session.adopt(Plan::default())?.radio.modem();
    let sf = arguments.sf.map_or(usual.sf, |sf| sf as u8);
    let cr = arguments.cr.map_or(usual.cr, |cr| cr as u8);
    let modem = Modem { bandwidth_khz: arguments.bw.unwrap_or(usual.bandwidth_khz), sf, cr, ..usual };
    let preamble = arguments.preamble.unwrap_or(Firmware::V1_17.preamble_symbols(sf));
    let airtime = modem.airtime(preamble, arguments.bytes.into());
    session.answer(
        &json!({ "airtime_us": airtime.micros(), "airtime_ms": airtime.millis(), "preamble": preamble }),
        |_| {
            let millis = airtime.micros() as f64 / 1000.0;
            let bandwidth = modem.bandwidth_khz;
            format!(
                "{millis} ms for {} bytes at SF{sf}, {bandwidth} kHz, CR 4/{cr}, with {preamble} preamble symbols",
                arguments.bytes
            )
        },
    )
}

pub fn loss(session: &mut Session, cases: &std::path::Path, model: Option<ModelKind>) -> Result<Answer> {
    let cases = study::research::loss::losses(cases, &*session.adopt(Plan::default())?, model)?;
    session.answer(&json!({ "cases": cases }), |_| {
        let rows = cases.iter().map(|case| {
            [case.id.as_str().map_or_else(|| case.id.to_string(), str::to_owned), format!("{:.2}", case.loss_db.0)]
        });
        table(["Case", if model == Some(ModelKind::DeltaBullington) { "Diffraction dB" } else { "Loss dB" }], 1, rows)
    })
}
