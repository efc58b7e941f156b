//! Tries a search's drafts under the plan's traffic, and ranks them.

use std::sync::Arc;

use super::draft::Draft;
use super::report::{Alternative, MAX_OPTIONS, SiteReport};
use super::search::SiteSearch;
use crate::error::Result;
use crate::study::sheet::Report;
use crate::study::trials::WORK;
use crate::study::trials::compare::{Comparison, Side};

/// The simulation of each alternative may cost this many receptions.
const TRIAL_WORK: u64 = WORK / 10;

impl Alternative {
    fn effect(&self) -> String {
        let Some(delivery) = self.delivery else { return String::new() };
        match (delivery.gain.is_clear(), delivery.gain.mean > 0.0) {
            (true, true) => format!("; under load that helps the mesh, taking delivery from {}", delivery.as_percent()),
            (true, false) => {
                format!("; under load that harms the mesh, taking delivery from {}", delivery.as_percent())
            }
            (false, _) => {
                format!("; under load no change in delivery is measurable ({} points)", delivery.gain.as_points())
            }
        }
    }
}

impl SiteReport {
    /// Simulates the drafts, and puts any that harm the mesh last.
    pub(super) fn confirm(mut self, search: &SiteSearch<'_>, drafts: Vec<Draft>) -> Result<Self> {
        self.simulate(search, drafts, 1)?;
        self.rank_by(|option| f64::from(option.harms()));
        Ok(self)
    }

    /// The lowest first; equals keep their order.
    pub(super) fn rank_by(&mut self, rank: impl Fn(&Alternative) -> f64) {
        self.options.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
        self.options.truncate(MAX_OPTIONS);
        self.adopt_first_verdict();
    }

    /// Makes the drafts its options, each compared with the plan as it is, at `effort` times the usual cost.
    pub(super) fn simulate(&mut self, search: &SiteSearch<'_>, drafts: Vec<Draft>, effort: u64) -> Result<()> {
        let context = search.context;
        let networks = drafts.iter().map(|draft| draft.network(search)).collect::<Result<Vec<_>>>()?;
        let alternatives =
            drafts.iter().zip(&networks).map(|(draft, network)| draft.alternative(search.network, network));
        self.options = alternatives.collect::<Result<_>>()?;
        self.adopt_first_verdict();
        if drafts.iter().all(|draft| draft.spots.is_empty()) {
            return Ok(());
        }
        (context.on_draft)(self.sheet());
        let before = Side::new(Arc::clone(search.network), context.seed, context.progress)?.cached();
        for (index, (draft, network)) in drafts.into_iter().zip(networks).enumerate() {
            let after = Side::new(network, context.seed, context.progress)?;
            let compared = Comparison::new([&before, &after]).complete(context, effort * TRIAL_WORK, drop)?;
            let option = &mut self.options[index];
            option.delivery = compared.delivery;
            option.airtime_s = compared.airtime_s;
            option.trials = compared.trials;
            option.is_tried = true;
            option.verdict = format!("{}{}.", draft.summary, option.effect());
            self.adopt_first_verdict();
            (context.on_draft)(self.sheet());
        }
        if self.options.iter().all(|option| option.delivery.is_none()) && !search.network.nodes.is_empty() {
            self.notes
                .push("The plan has no messages between its nodes, so there was nothing to try under load.".into());
        }
        Ok(())
    }

    fn adopt_first_verdict(&mut self) {
        if let Some(best) = self.options.first() {
            self.verdict.clone_from(&best.verdict);
        }
    }
}
