//! Duty limits of the European licence-free bands (Decision (EU) 2025/105, ETSI EN 300 220-2), from
//! secondary sources in January 2027. A default for planning, not legal advice.

/// Lowest and highest frequency in MHz, and the duty limit in percent.
const DUTY_LIMITS: [(f64, f64, f64); 6] = [
    (433.05, 434.79, 10.0),
    (863.0, 865.0, 0.1),
    (865.0, 868.6, 1.0),
    (868.7, 869.2, 0.1),
    (869.4, 869.65, 10.0),
    (869.7, 870.0, 1.0),
];

/// `None` where no limit is known, as in the 915 MHz bands.
pub fn legal_duty_percent(frequency_mhz: f64) -> Option<f64> {
    DUTY_LIMITS.iter().find(|(low, high, _)| (*low..=*high).contains(&frequency_mhz)).map(|band| band.2)
}
