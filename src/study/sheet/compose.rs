//! Figures, shares and pins made from what many studies have: differences, amounts and nodes.

use super::{Figure, Pin, Share, Shares, Tone};
use crate::plan::Plan;
use crate::study::stats::Estimate;
use crate::study::wording::Named;
use crate::study::wording::figures::{compact, percent};

/// A bar of more parts than this cannot be read, so the smallest are joined.
const MAX_PARTS: usize = 5;
/// More pins than this would hide the map.
const MAX_PINS: usize = 20;

impl Figure {
    /// A number of things, where any at all is news of this tone.
    pub(crate) fn of_count(label: &str, count: usize, detail: impl Into<String>, tone: Tone) -> Self {
        Self { tone: (count > 0).then_some(tone), ..Self::new(label, compact(count as f64), detail) }
    }

    /// A share as [`Self::of_share`] has it, with its meaning and its sampling error as help.
    pub(crate) fn of_sampled_share(label: &str, meaning: &str, share: Estimate) -> Self {
        let range = share.range_as_percent().map(|range| format!(" Four plausible meshes in five give {range}."));
        let help = format!("{meaning}: {}.{}", share.as_percent(), range.unwrap_or_default());
        Self::of_share(label, share).with_help(help)
    }

    /// A difference of shares, in points, of which more is better. Unless it `is_measurable`, it has no tone.
    pub(crate) fn of_gain(label: &str, meaning: &str, gain: Estimate, is_measurable: bool) -> Self {
        let help = format!("{meaning}: {} points, with its 95% interval.", gain.as_points());
        let figure = Self::new(label, format!("{:+.1}", 100.0 * gain.mean), "points").with_help(help);
        figure.judged(gain.mean, is_measurable)
    }

    /// A change as a share of what there was, of which less is better.
    pub(crate) fn of_cost(label: &str, meaning: &str, change: Estimate) -> Self {
        let help = format!("{meaning}: {}%, with its 95% interval.", change.as_points());
        let decimals = usize::from(change.mean.abs() < 0.1);
        let value = format!("{:+.decimals$}%", 100.0 * change.mean);
        Self::new(label, value, "time on air").with_help(help).judged(-change.mean, change.is_clear())
    }

    fn judged(self, benefit: f64, is_measurable: bool) -> Self {
        if is_measurable {
            self.with_tone(if benefit > 0.0 { Tone::Good } else { Tone::Bad })
        } else {
            Self { detail: "within the noise".into(), ..self }
        }
    }
}

impl Shares {
    /// Each part is written as a percentage. `None` if there is nothing to share out.
    pub(crate) fn of_amounts<'a>(title: &str, amounts: impl IntoIterator<Item = (&'a str, f64)>) -> Option<Self> {
        Self::written_by(title, amounts, |amount, whole| match amount / whole {
            ..0.005 => "under 1%".into(),
            fraction => percent(fraction),
        })
    }

    /// Each part is written as its count.
    pub(crate) fn of_counts<'a>(title: &str, counts: impl IntoIterator<Item = (&'a str, usize)>) -> Option<Self> {
        let amounts = counts.into_iter().map(|(label, count)| (label, count as f64));
        Self::written_by(title, amounts, |count, _| count.to_string())
    }

    fn written_by<'a>(
        title: &str,
        amounts: impl IntoIterator<Item = (&'a str, f64)>,
        write: fn(f64, f64) -> String,
    ) -> Option<Self> {
        let mut amounts: Vec<_> = amounts.into_iter().filter(|(_, amount)| *amount > 0.0).collect();
        amounts.sort_by(|a, b| b.1.total_cmp(&a.1));
        if amounts.len() > MAX_PARTS {
            let rest = amounts.drain(MAX_PARTS - 1..).map(|(_, amount)| amount).sum();
            amounts.push(("Other", rest));
        }
        let whole: f64 = amounts.iter().map(|(_, amount)| amount).sum();
        let part = |&(label, amount): &(&str, f64)| Share {
            label: label.into(),
            fraction: amount / whole,
            value: write(amount, whole),
        };
        (whole > 0.0).then(|| Self { title: title.into(), parts: amounts.iter().map(part).collect() })
    }
}

impl Pin {
    /// On the first of `nodes`, numbered in their order. One without a position keeps its number and gets no pin.
    pub(crate) fn on_nodes<'a>(plan: &Plan, nodes: impl IntoIterator<Item = &'a Named>) -> Vec<Self> {
        let pin = |(node, number): (&Named, usize)| {
            Some(Self { number, position: plan.node(node.id)?.position?, label: node.name.clone() })
        };
        nodes.into_iter().zip(1..=MAX_PINS).filter_map(pin).collect()
    }
}
