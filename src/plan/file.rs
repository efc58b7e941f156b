//! The plan as RON text, one node to a line so that a diff shows what changed.

use std::path::Path;
use std::sync::Arc;

use ron::extensions::Extensions;
use ron::ser::PrettyConfig;
use ron::value::RawValue;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::Plan;
use super::validate::Problem;
use crate::error::{Error, Result};
use crate::files::{self, MIB, TooManyParts};

const FORMAT_VERSION: u32 = 2;
const MAX_FILE_BYTES: u64 = 64 * MIB;
/// Nodes, links, positions, points and the like. One can take twenty times its text in memory.
const MAX_ENTRIES: usize = 1_500_000;
const MAX_NESTING: usize = 32;

/// The format that a plan was read in. It is the present one once the plan has been upgraded.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub struct Version(u32);

/// Why a plan's format cannot be read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum VersionError {
    #[error("plan formats start at version 1")]
    Zero,
    #[error("this plan has format {0} and needs a newer Ridgehop; this one reads up to format {FORMAT_VERSION}")]
    TooNew(u32),
}

impl Default for Version {
    fn default() -> Self {
        Self(FORMAT_VERSION)
    }
}

impl TryFrom<u32> for Version {
    type Error = VersionError;

    fn try_from(version: u32) -> Result<Self, VersionError> {
        match version {
            1..=FORMAT_VERSION => Ok(Self(version)),
            0 => Err(VersionError::Zero),
            _ => Err(VersionError::TooNew(version)),
        }
    }
}

impl From<Version> for u32 {
    fn from(version: Version) -> Self {
        version.0
    }
}

/// Looks for one of the plan's fields, and keeps the slice of text that is its value.
struct FieldSearch<'a, 'de> {
    name: &'a str,
    found: &'a mut Option<&'de RawValue>,
}

#[derive(Deserialize)]
#[serde(field_identifier)]
enum Name {
    Any(String),
}

impl<'de> Visitor<'de> for FieldSearch<'_, 'de> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a plan")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut fields: M) -> Result<(), M::Error> {
        while let Some((Name::Any(name), value)) = fields.next_entry()? {
            if name == self.name {
                *self.found = Some(value);
                break;
            }
        }
        Ok(())
    }
}

/// Whatever follows the field need not make sense.
fn field<'a>(text: &'a str, name: &str) -> Option<&'a RawValue> {
    let mut found = None;
    let mut reader = ron::Deserializer::from_str_with_options(text, &options()).ok()?;
    let _ = reader.deserialize_struct("Plan", &[], FieldSearch { name, found: &mut found });
    found
}

fn entry<'a>(text: &'a str, problem: &Problem) -> Option<&'a RawValue> {
    let entries: Vec<&RawValue> = options().from_str(field(text, problem.list)?.get_ron()).ok()?;
    entries.get(problem.index).copied()
}

fn unreadable(text: &str, path: &Path, error: ron::de::SpannedError) -> Error {
    use ron::Error as Ron;
    // A newer plan may trip over a field that it lists before its version.
    if let Some(raw) = field(text, "version")
        && let Ok(version) = raw.into_rust::<u32>()
        && let Err(cause) = Version::try_from(version)
    {
        return Error::at_line(path, line_of(text, raw), cause);
    }
    let line = error.span.start.line;
    let end = error.span.end;
    let read: String = text.lines().nth(end.line - 1).unwrap_or_default().chars().take(end.col - 1).collect();
    match (error.code, files::field_at(&read)) {
        (Ron::ExpectedNamedStructLike("Plan"), _) => Error::in_file(path, "this is not a Ridgehop plan"),
        (Ron::ExceededRecursionLimit, _) => {
            Error::at_line(path, line, "its brackets nest more deeply than a plan's can")
        }
        (
            cause @ (Ron::Message(_)
            | Ron::NoSuchStructField { .. }
            | Ron::MissingStructField { .. }
            | Ron::DuplicateStructField { .. }),
            _,
        )
        | (cause, None) => Error::at_line(path, line, cause),
        (cause, Some(field)) => Error::at_line(path, line, format_args!("{field}: {cause}")),
    }
}

/// The limit that a plan's text is over.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
enum SizeError {
    #[error("it is larger than the limit of {} MiB", MAX_FILE_BYTES / MIB)]
    Bytes,
    #[error(transparent)]
    Entries(#[from] TooManyParts),
}

fn check_size(text: &str) -> Result<(), SizeError> {
    if text.len() as u64 > MAX_FILE_BYTES {
        return Err(SizeError::Bytes);
    }
    Ok(files::limit_parts(text, b"(", MAX_ENTRIES, "entries in round brackets")?)
}

fn options() -> ron::Options {
    ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME).with_recursion_limit(MAX_NESTING)
}

fn line_of(text: &str, part: &RawValue) -> usize {
    let offset = part.trim().get_ron().as_ptr().addr().saturating_sub(text.as_ptr().addr());
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

impl Plan {
    pub fn load(path: &Path) -> Result<Self> {
        Self::from_ron(&files::read_text(path, MAX_FILE_BYTES)?, path)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        files::write_atomically(path, self.to_saved()?.as_bytes())
    }

    /// The text to save. What could not be opened again must not replace what can.
    pub fn to_saved(&self) -> Result<String> {
        let text = self.to_ron();
        let not_saved = |cause: &dyn std::fmt::Display| Error::Failed(format!("the plan was not saved: {cause}"));
        self.validate().map_err(|problem| not_saved(&problem))?;
        check_size(&text).map_err(|cause| not_saved(&cause))?;
        Ok(text)
    }

    /// `path` is named in errors.
    pub fn from_ron(text: &str, path: &Path) -> Result<Self> {
        check_size(text).map_err(|cause| Error::in_file(path, cause))?;
        let mut plan: Self = options().from_str(text).map_err(|error| unreadable(text, path, error))?;
        plan.validate().map_err(|problem| match entry(text, &problem) {
            Some(entry) => Error::at_line(path, line_of(text, entry), problem.cause),
            None => Error::in_file(path, problem.cause),
        })?;
        plan.upgrade();
        for variant in &mut plan.variants {
            Arc::make_mut(&mut variant.plan).upgrade();
        }
        if let Some(baseline) = &mut Arc::make_mut(&mut plan.work).baseline {
            Arc::make_mut(baseline).upgrade();
        }
        Ok(plan)
    }

    /// Brings a plan that was just read into the present format, with its nodes in order.
    fn upgrade(&mut self) {
        // Format 1 knew only bare ground, so an excess loss that was fitted there stands for the surroundings
        // already. They must not count twice.
        let uses_fitted_excess = self.links.excess_loss_db.is_none() && self.links.fitted_excess_db.0 > 0.0;
        if self.version == Version(1) && uses_fitted_excess {
            self.links.fitted_surroundings = 0.0;
        }
        self.version = Version::default();
        self.nodes.sort_by_key(|node| node.id);
    }

    /// The canonical text: equal plans give equal bytes.
    pub fn to_ron(&self) -> String {
        let layout = PrettyConfig::new().depth_limit(2).new_line("\n").indentor("  ");
        options().to_string_pretty(self, layout).expect("a plan holds only what RON can write") + "\n"
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::{NodeId, NodeKey, Origin};

    const SMALL: &str = r##"(
  version: 1,
  repeater: (height_m: 12, rx_delay: 3),
  profiles: {"solar": (tx_power_dbm: 14, height_m: 4)},
  nodes: [
    (id: 7, name: "Ås \"top\"", role: "repeater", position: (59.66, 10.78), profile: "solar",
      settings: (rx_delay: 0, regions: ["#no"])),
    (id: 2, name: "Pocket", role: "companion"),
  ],
  observed_links: [
    (from: 2, to: 7, count: 3),
  ],
)"##;

    fn read(text: &str) -> Result<Plan> {
        Plan::from_ron(text, Path::new("plan.ron"))
    }

    #[test]
    fn settings_resolve_from_plan_to_profile_to_node_and_zero_is_a_value() {
        let plan = read(SMALL).unwrap();
        let node = plan.node(NodeId(7)).unwrap();
        let settings = plan.settings_of(node);
        assert_eq!((settings.height_m.0, settings.tx_power_dbm.0, settings.rx_delay), (4.0, 14.0, 0.0));
        assert_eq!((settings.duty_limit_percent(), &settings.regions[..]), (10.0, &["no".to_owned()][..]));
        let origins = [NodeKey::Height, NodeKey::RxDelay, NodeKey::TxDelay].map(|key| plan.origin_of(node, key));
        assert_eq!(origins, [Origin::Profile, Origin::Node, Origin::Assumed]);
    }

    #[test]
    fn a_plan_reads_back_as_written_with_a_line_for_each_node() {
        let plan = read(SMALL).unwrap();
        let text = plan.to_ron();
        assert_eq!(read(&text).unwrap(), plan);
        assert!(text.contains("\n    (id: 2, name: \"Pocket\", role: \"companion\"),\n"), "{text}");
    }

    #[test]
    fn each_mistake_is_named_with_its_line() {
        let cases = [
            ("height_m: 12", "hieght_m: 12", 3, "hieght_m"),
            ("rx_delay: 0", "rx_delay: 21", 7, "rx_delay must be from 0 to 20, not 21"),
            ("rx_delay: 0", "rx_delay: NaN", 7, "rx_delay must be"),
            ("rx_delay: 0", "loop_detect: off", 7, "in quotes"),
            ("rx_delay: 0", "rx_delay: 0, rx_delay: 1", 7, "duplicate"),
            ("\"companion\"", "\"phone\"", 8, "is not one of repeater"),
            ("59.66", "99.66", 6, "latitude 99.66"),
            ("id: 2", "id: 7", 8, "another node has the id 7"),
            ("profile: \"solar\"", "profile: \"wind\"", 6, "no profile \"wind\""),
            ("from: 2", "from: 3", 11, "no node has the id 3"),
            ("count: 3", "cuont: 3", 11, "cuont"),
            ("count: 3", "count: -3", 11, "count: "),
            ("count: 3", "count: ", 11, "count: "),
            ("count: 3", "snr_db: inf", 11, "snr_db must be"),
            (
                "observed_links: [\n    (from: 2, to: 7, count: 3)",
                "tracks: [\n(node: 2, points: [])",
                11,
                "a track has from 1",
            ),
            ("version: 1,", "wings: 2, version: 9,", 2, "needs a newer Ridgehop"),
        ];
        for (right, wrong, line, cause) in cases {
            let message = read(&SMALL.replace(right, wrong)).unwrap_err().to_string();
            assert!(
                message.starts_with(&format!("plan.ron, line {line}: ")) && message.contains(cause),
                "{wrong}: {message}"
            );
        }
    }
}
