//! What each repeater adds, laid out for people.

use super::{MIN_ROUNDS, Verdict, Worth, WorthReport};
use crate::choice::Choice;
use crate::study::sheet::{Figure, Pin, Report, Shares, Sheet, Table, Tone};
use crate::study::wording::figures::{compact, or_dash};
use crate::text::count_of;

impl Worth {
    fn sentence(&self) -> String {
        let verdict = match self.verdict {
            Verdict::Harms => "does harm: more messages arrive without it",
            Verdict::Mixed => "covers land that no other repeater does, but costs some delivery",
            Verdict::Needed => "is needed: other nodes are cut off without it",
            Verdict::Helps => "helps: more messages arrive with it",
            Verdict::AddsArea => "covers land that no other repeater does, with no measurable effect on delivery",
            Verdict::Unclear => "has no measurable effect",
            Verdict::Unknown => "cannot be judged, because some of its links are unknown",
        };
        format!("{} {verdict}.", self.node.name)
    }
}

impl WorthReport {
    fn count(&self, verdicts: &[Verdict]) -> usize {
        self.repeaters.iter().filter(|worth| verdicts.contains(&worth.verdict)).count()
    }

    fn headline(&self) -> String {
        let all = self.repeaters.len();
        let costly = self.count(&[Verdict::Harms, Verdict::Mixed]);
        let judged = all - self.count(&[Verdict::Unknown]);
        match &self.repeaters[..] {
            [only] => only.sentence(),
            [worst, ..] if costly == 1 => worst.sentence(),
            [worst, ..] if costly > 1 => {
                format!("{costly} of {all} repeaters cost delivery, {} among them.", worst.node.name)
            }
            _ if judged == 0 => "Unknown: too little is known of the links to judge any repeater.".into(),
            _ if self.trials < MIN_ROUNDS => "There are too few trials so far to tell which repeaters do harm.".into(),
            _ if judged < all => format!("{judged} of {all} repeaters could be judged, and none does measurable harm."),
            _ => format!("None of the {all} repeaters does measurable harm."),
        }
    }

    fn figures(&self) -> Vec<Figure> {
        if let [only] = &self.repeaters[..] {
            return self.figures_of(only);
        }
        let of_all = format!("of {}", self.repeaters.len());
        vec![
            Figure::new("Needed", self.count(&[Verdict::Needed]).to_string(), &of_all)
                .with_help("Without one of these, some node has no two-way path to the mesh."),
            Figure::of_count("Help", self.count(&[Verdict::Helps]), &of_all, Tone::Good)
                .with_help("Besides those that are needed. They raise delivery by more than chance explains."),
            Figure::of_count("Cost delivery", self.count(&[Verdict::Harms, Verdict::Mixed]), &of_all, Tone::Bad)
                .with_help("They lower delivery by more than chance explains among so many repeaters."),
        ]
    }

    fn figures_of(&self, worth: &Worth) -> Vec<Figure> {
        let meaning = "What it adds to the other nodes' delivery";
        let delivery = worth.delivery.map(|gain| Figure::of_gain("Delivery", meaning, gain, worth.is_measurable));
        let area = worth.area_km2.map(|km2| {
            Figure::new("Its own land", compact(self.units.square_km_or_miles(km2)), self.units.pick("km²", "mi²"))
                .with_help("Where a handheld hears this repeater and no other.")
        });
        let connects = worth.connects.map(|nodes| {
            Figure::new("Depend on it", nodes.to_string(), "nodes")
                .with_help("Nodes that have no two-way path to the mesh without it.")
        });
        [delivery, area, connects].into_iter().flatten().collect()
    }
}

impl Report for WorthReport {
    fn sheet(&self) -> Sheet {
        let counts = Verdict::ALL.iter().map(|&verdict| (verdict.label(), self.count(&[verdict])));
        let costly = self.repeaters.iter().filter(|worth| matches!(worth.verdict, Verdict::Harms | Verdict::Mixed));
        let rows = self.repeaters.iter().map(|worth| {
            let cells = [
                worth.node.name.clone(),
                worth.verdict.label().into(),
                or_dash(worth.delivery.map(|delivery| delivery.as_points())),
                or_dash(worth.airtime_s.map(|airtime| airtime.signed())),
                or_dash(worth.area_km2.map(|area| format!("{:.0}", self.units.square_km_or_miles(area)))),
                or_dash(worth.connects),
            ];
            (vec![worth.node.id], cells)
        });
        let area = self.units.pick("Its own land, km²", "Its own land, mi²");
        let headers = ["Repeater", "Verdict", "Delivery, points", "Airtime, s", area, "Nodes that depend on it"];
        let known = self.repeaters.iter().filter(|worth| worth.verdict != Verdict::Unknown && worth.delivery.is_some());
        let mut points: Vec<_> = known.map(|worth| (worth.node.id, worth.measured_points())).collect();
        let unknown = self.repeaters.iter().any(|worth| worth.verdict == Verdict::Unknown).then(|| {
            "Unknown means that a position or terrain is missing, so that some of its links are not known.".into()
        });
        points.sort_by_key(|(id, _)| *id);
        let may_serve = |worth: &Worth| worth.verdict == Verdict::Harms && worth.area_km2.is_none();
        let unmapped = self
            .repeaters
            .iter()
            .any(may_serve)
            .then(|| "The land that a harmful repeater serves is not known, and people there may need it.".into());
        let backup = "Each is judged with the others in place: two that back each other up can both look spare.";
        let look_spare = self.count(&[Verdict::Harms, Verdict::Mixed, Verdict::Unclear]);
        let method = format!(
            "What each adds for the other nodes, from {} each. Ask about fewer for a sharper answer.",
            count_of(self.trials, "paired trial")
        );
        Sheet {
            headline: self.headline(),
            figures: self.figures(),
            shares: Shares::of_counts("The repeaters", counts).filter(|_| self.repeaters.len() > 1),
            cautions: unmapped.into_iter().chain((look_spare > 1).then(|| backup.into())).collect(),
            notes: unknown.into_iter().chain([method]).collect(),
            pins: Pin::on_nodes(&self.plan, costly.map(|worth| &worth.node)),
            tables: vec![Table::new("What each repeater adds", headers, 2, rows)],
            node_points: Some(("delivery that it adds", points)),
            ..Sheet::default()
        }
    }
}
