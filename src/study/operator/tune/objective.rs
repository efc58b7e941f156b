//! What the search climbs: delivery, with a price on each limit that is being pressed.
//!
//! The prices are Lagrange multipliers. They rise while a limit is near and fall back once it is not,
//! so a gain is given up only where a limit needs it.

use super::guard::AirtimeLimit;
use super::{Aim, Options};
use crate::sim::{NodeTally, Totals};
use crate::units::Time;

/// The search aims this far inside each limit, so that noise does not carry it over.
const LOSS_AIM: f64 = 0.7;
const LATENCY_AIM: f64 = 0.985;
const DUTY_AIM: f64 = 0.95;
const LATE_SHARE: f64 = 0.05;
/// How fast a price follows the breach of its limit.
const LOSS_RATE: f64 = 12.0;
const LATENCY_RATE: f64 = 6.0;
const AIRTIME_RATE: f64 = 0.05;
const DELIVERY_RATE: f64 = 2.0;
/// Each delivery of a flood brings a relay with it, so losing some always saves airtime. A share of the deliveries is
/// therefore priced at no less than this many times the same share of the airtime.
const MIN_DELIVERY_OVER_AIRTIME: f64 = 1.5;
/// A node's price moves at the full rate only if it expected this many messages.
const MESSAGES_FOR_FULL_WEIGHT: f64 = 500.0;

/// The score that the search maximises: its aim, less a penalty for each limit that is near.
pub struct Objective {
    aim: Aim,
    /// In one trial of the plan as it is.
    expected_deliveries: f64,
    addressed_messages: f64,
    airtime_s: f64,
    /// Of the plan as it is, which no other aim may cost.
    present_delivery: f64,
    delivery_price: f64,
    min_delivery_price: f64,
    min_delivery: Vec<f64>,
    max_latency: Option<Time>,
    airtime_limits: Vec<Option<AirtimeLimit>>,
    loss_prices: Vec<f64>,
    lateness_price: f64,
    airtime_prices: Vec<f64>,
}

pub fn deliveries(totals: &Totals) -> f64 {
    totals.read as f64
}

pub fn expected_deliveries(totals: &Totals) -> f64 {
    totals.meant as f64
}

fn airtime_s(totals: &Totals) -> f64 {
    totals.airtime_by_kind.iter().map(|airtime| airtime.seconds()).sum()
}

impl Objective {
    pub fn new(baseline: &Totals, trials: usize, airtime_limits: Vec<Option<AirtimeLimit>>, options: &Options) -> Self {
        let min_delivery_of = |node: &NodeTally| {
            node.deliveries as f64 / node.expected.max(1) as f64 - LOSS_AIM * options.max_loss_points / 100.0
        };
        let max_latency =
            |p95: Time| Time::from_seconds(p95.seconds() * LATENCY_AIM * (1.0 + options.slower_percent / 100.0));
        let present_delivery = deliveries(baseline) / expected_deliveries(baseline);
        let min_delivery_price = match options.aim {
            Aim::Airtime => MIN_DELIVERY_OVER_AIRTIME * Aim::Airtime.worth() / present_delivery.max(0.01),
            Aim::Delivery | Aim::Confirmations => 0.0,
        };
        Self {
            aim: options.aim,
            addressed_messages: baseline.addressed as f64 / trials as f64,
            airtime_s: airtime_s(baseline) / trials as f64,
            present_delivery,
            delivery_price: min_delivery_price,
            min_delivery_price,
            expected_deliveries: expected_deliveries(baseline) / trials as f64,
            // Assumed handhelds follow the plan's nodes, and have no limit of their own.
            min_delivery: baseline.nodes[..airtime_limits.len()].iter().map(min_delivery_of).collect(),
            max_latency: baseline.latency().quantile(1.0 - LATE_SHARE).map(max_latency),
            loss_prices: vec![0.0; airtime_limits.len()],
            lateness_price: 0.0,
            airtime_prices: vec![0.0; airtime_limits.len()],
            airtime_limits,
        }
    }

    /// How many more messages were late than the limit on the 95th percentile allows.
    fn excess_lateness(&self, totals: &Totals) -> f64 {
        self.max_latency
            .map_or(0.0, |max_latency| totals.latency().count_above(max_latency) - LATE_SHARE * deliveries(totals))
    }

    /// Plain delivery, on a scale that two runs of the same trials share.
    fn delivery(&self, totals: &Totals, trials: usize) -> f64 {
        deliveries(totals) / (self.expected_deliveries * trials as f64)
    }

    /// The figure that is aimed at, on such a scale. More is better.
    pub fn value(&self, totals: &Totals, trials: usize) -> f64 {
        match self.aim {
            Aim::Delivery => self.delivery(totals, trials),
            Aim::Confirmations => totals.confirmed as f64 / (self.addressed_messages * trials as f64),
            Aim::Airtime => -airtime_s(totals) / (self.airtime_s * trials as f64).max(f64::MIN_POSITIVE),
        }
    }

    pub fn lateness_price(&self) -> f64 {
        self.lateness_price
    }

    /// In the units of delivery.
    pub fn score(&self, totals: &Totals, trials: usize) -> f64 {
        let lateness = if self.lateness_price > 0.0 { self.lateness(totals, trials) } else { 0.0 };
        self.score_on_time(totals, trials) - self.lateness_price * lateness
    }

    /// The score as if lateness were free, and the lateness.
    pub fn score_and_lateness(&self, totals: &Totals, trials: usize) -> [f64; 2] {
        [self.score_on_time(totals, trials), self.lateness(totals, trials)]
    }

    fn lateness(&self, totals: &Totals, trials: usize) -> f64 {
        self.excess_lateness(totals) / (self.expected_deliveries * trials as f64)
    }

    fn score_on_time(&self, totals: &Totals, trials: usize) -> f64 {
        let prices = self.loss_prices.iter().zip(&self.airtime_prices).zip(&totals.nodes);
        let priced: f64 = prices
            .map(|((loss, air), node)| {
                loss * node.deliveries as f64 - air * self.expected_deliveries * node.airtime.seconds()
            })
            .sum();
        let gains = self.aim.worth() * self.value(totals, trials) + self.delivery_price * self.delivery(totals, trials);
        gains + priced / (self.expected_deliveries * trials as f64)
    }

    pub fn is_too_slow(&self, totals: &Totals) -> bool {
        self.excess_lateness(totals) > 0.2 * LATE_SHARE * deliveries(totals)
    }

    pub fn is_over_duty(&self, totals: &Totals, trials: usize) -> bool {
        let is_over = |(limit, node): (&Option<AirtimeLimit>, &NodeTally)| {
            // What it uses already has a relative error of about one over the root of the number of frames.
            let doubt = 4.0 / (node.transmissions as f64).sqrt();
            limit.is_some_and(|limit| {
                node.airtime.seconds() / trials as f64 > limit.legal_s.max(limit.present_s * (1.0 + doubt))
            })
        };
        self.airtime_limits.iter().zip(&totals.nodes).any(is_over)
    }

    /// Moves that one price, by `pace` times its usual step.
    pub fn reprice_lateness(&mut self, totals: &Totals, pace: f64) {
        let lateness = self.excess_lateness(totals) / deliveries(totals).max(1.0);
        self.lateness_price = (self.lateness_price + pace * LATENCY_RATE * lateness.min(LATE_SHARE)).max(0.0);
    }

    /// Moves the prices by what these trials of the present best show.
    pub fn reprice(&mut self, totals: &Totals, trials: usize) {
        let raise = |price: &mut f64, by: f64| *price = (*price + by).max(0.0);
        if self.aim != Aim::Delivery && expected_deliveries(totals) > 0.0 {
            let shortfall = self.present_delivery - deliveries(totals) / expected_deliveries(totals);
            self.delivery_price = (self.delivery_price + DELIVERY_RATE * shortfall).max(self.min_delivery_price);
        }
        self.reprice_lateness(totals, 1.0);
        for (index, node) in totals.nodes.iter().enumerate().take(self.loss_prices.len()) {
            let expected = node.expected as f64;
            let weight = (expected / MESSAGES_FOR_FULL_WEIGHT).min(1.0);
            let shortfall = self.min_delivery[index] - node.deliveries as f64 / expected.max(1.0);
            raise(&mut self.loss_prices[index], LOSS_RATE * weight * shortfall);
            if let Some(limit) = self.airtime_limits[index].map(|limit| (DUTY_AIM * limit.legal_s).max(limit.present_s))
            {
                let excess = node.airtime.seconds() / trials as f64 / limit - 1.0;
                raise(&mut self.airtime_prices[index], AIRTIME_RATE * excess / limit);
            }
        }
    }
}
