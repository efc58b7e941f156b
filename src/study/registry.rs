//! The one list of studies. The command line, the window and the HTML report all read it.

use super::interface::{Study, StudyEntry, Topic};
use super::{operator, research};

/// In the order of `ridgehop --help`, and of the tabs in each workspace.
pub(crate) static STUDIES: &[StudyEntry] = &[
    StudyEntry::of::<operator::checkup::CheckupStudy>(),
    StudyEntry::of::<operator::check::CheckStudy>(),
    StudyEntry::of::<operator::links::LinksStudy>(),
    StudyEntry::of::<operator::path::PathStudy>(),
    StudyEntry::of::<operator::reach::ReachStudy>(),
    StudyEntry::of::<operator::run::RunStudy>(),
    StudyEntry::of::<operator::site::SiteStudy>(),
    StudyEntry::of::<operator::energy::EnergyStudy>(),
    StudyEntry::of::<operator::solar::SolarStudy>(),
    StudyEntry::of::<operator::why::WhyStudy>(),
    StudyEntry::of::<operator::usage::UsageStudy>(),
    StudyEntry::of::<operator::tune::TuneStudy>(),
    StudyEntry::of::<operator::compare::CompareStudy>(),
    StudyEntry::of::<operator::worth::WorthStudy>(),
    StudyEntry::of::<operator::stress::StressStudy>(),
    StudyEntry::of::<operator::resilience::ResilienceStudy>(),
    StudyEntry::of::<operator::regions::RegionsStudy>(),
    StudyEntry::of::<operator::preset::PresetStudy>(),
    StudyEntry::of::<operator::calibrate::CalibrateStudy>(),
    StudyEntry::of::<operator::replay::ReplayStudy>(),
    StudyEntry::of::<research::routing::ProtocolsStudy>(),
    StudyEntry::of::<research::routing::PacketsStudy>(),
    StudyEntry::of::<research::routing::RoutesStudy>(),
    StudyEntry::of::<research::touch::TouchStudy>(),
    StudyEntry::of::<research::transfers::TransfersStudy>(),
    StudyEntry::of::<research::experiment::ExperimentStudy>(),
    StudyEntry::of::<research::fidelity::FidelityStudy>(),
];

/// The study with this name.
pub fn find(name: &str) -> Option<&'static StudyEntry> {
    STUDIES.iter().find(|study| study.name == name)
}

/// Every tab of every study.
pub fn topics() -> impl Iterator<Item = Topic> {
    STUDIES.iter().flat_map(StudyEntry::topics)
}

/// The first tab of the study `S`, which must be listed and have one.
pub fn topic<S: Study>() -> Topic {
    topics().find(|topic| topic.study.is::<S>()).expect("the study is registered, with a tab")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn names_and_titles_are_distinct() {
        let names: BTreeSet<_> = STUDIES.iter().map(|study| study.name).collect();
        assert_eq!(names.len(), STUDIES.len());
        let titles: BTreeSet<_> = topics().map(|topic| topic.page().title).collect();
        assert_eq!(titles.len(), topics().count());
    }

    #[test]
    fn every_study_can_be_reached() {
        for study in STUDIES {
            assert!((study.command)().is_some() || !study.tabs.is_empty(), "{}", study.name);
        }
    }
}
