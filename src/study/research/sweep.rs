//! Lists of settings to try, written as `--set` takes them.

use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, message_error};
use crate::plan::Plan;

/// The most values in a list, and the most runs in an experiment.
pub(crate) const MAX_RUNS: usize = 10_000;
const MAX_SWEEPS: usize = 16;
/// For a key, and for a value.
const MAX_TEXT_BYTES: usize = 256;

message_error! {
    /// Why a list of values or settings cannot be read.
    pub struct SweepError;
}

/// One setting and the values that it takes: `KEY=A,B,C`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    pub key: String,
    pub values: Vec<String>,
}

/// Some settings with a value each: `KEY=A,OTHER=B`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variation(pub Vec<(String, String)>);

/// The items of a list such as `1,2,7..20`, in which a range of whole numbers includes both its ends.
pub(crate) fn expand(list: &str) -> Result<Vec<String>, SweepError> {
    let mut items = Vec::new();
    for item in list.split(',').map(str::trim) {
        match item.split_once("..").map(|(first, last)| (first.trim().parse::<i128>(), last.trim().parse::<i128>())) {
            None if item.is_empty() => return Err("the list has an empty place".into()),
            None => items.push(item.to_owned()),
            Some((Ok(first), Ok(last))) if first <= last => {
                items.extend((first..=last).take(MAX_RUNS + 1).map(|number| number.to_string()));
            }
            Some(_) => return Err(format!("\"{item}\" is not a rising range of whole numbers, like 7..20").into()),
        }
        if items.len() > MAX_RUNS {
            return Err(format!("a list has at most {MAX_RUNS} values").into());
        }
    }
    Ok(items)
}

/// A list of seeds, as [`expand`] takes it.
pub(crate) fn parse_seeds(list: &str) -> Result<Vec<u64>, SweepError> {
    let seed =
        |item: &String| item.parse().map_err(|_| format!("\"{item}\" is not a whole number from 0 to {}", u64::MAX));
    Ok(expand(list)?.iter().map(seed).collect::<Result<_, _>>()?)
}

/// Several sweeps with semicolons between, as the window takes them.
pub(crate) fn parse_sweeps(text: &str) -> Result<Vec<Sweep>, SweepError> {
    text.split(';').filter(|part| !part.trim().is_empty()).map(str::parse).collect()
}

/// Every combination, with the last sweep changing fastest.
pub fn combinations(sweeps: &[Sweep], max_count: usize) -> Result<Vec<Variation>> {
    let mut all = vec![Variation::default()];
    let mut keys = HashSet::new();
    for Sweep { key, values } in sweeps {
        if !keys.insert(key) {
            return Err(Error::BadInput(format!("{key} is swept twice")));
        } else if keys.len() > MAX_SWEEPS
            || values.is_empty()
            || values.iter().chain([key]).any(|text| text.len() > MAX_TEXT_BYTES)
        {
            return Err(Error::BadInput(format!(
                "up to {MAX_SWEEPS} settings can be swept, each over values of 1 to {MAX_TEXT_BYTES} bytes"
            )));
        } else if all.len() * values.len() > max_count {
            return Err(Error::BadInput(format!(
                "there is room for {max_count} combinations of settings, and these are more"
            )));
        }
        let with =
            |before: &Variation, value: &String| Variation([&before.0[..], &[(key.clone(), value.clone())]].concat());
        all = all.iter().flat_map(|before| values.iter().map(|value| with(before, value))).collect();
    }
    Ok(all)
}

impl FromStr for Sweep {
    type Err = SweepError;

    fn from_str(text: &str) -> Result<Self, SweepError> {
        let (key, values) = text.split_once('=').ok_or("write KEY=A,B,C, like radio.sf=7..9")?;
        Ok(Self { key: key.trim().to_owned(), values: expand(values)? })
    }
}

impl FromStr for Variation {
    type Err = SweepError;

    fn from_str(text: &str) -> Result<Self, SweepError> {
        let setting = |text: &str| text.split_once('=').map(|(key, value)| (key.trim().into(), value.trim().into()));
        let settings: Option<_> = text.split(',').map(setting).collect();
        settings
            .map(Self)
            .ok_or_else(|| format!("\"{text}\" is not KEY=VALUE, or several of those with commas between").into())
    }
}

impl fmt::Display for Sweep {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}={}", self.key, self.values.join(","))
    }
}

impl fmt::Display for Variation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let settings: Vec<_> = self.0.iter().map(|(key, value)| format!("{key}={value}")).collect();
        formatter.write_str(&settings.join(","))
    }
}

impl Serialize for Variation {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl Variation {
    pub fn of(&self, plan: &Plan) -> Result<Plan> {
        let mut plan = plan.clone();
        let refuse = |cause: &dyn fmt::Display| Error::BadInput(format!("{self}: {cause}"));
        for (key, value) in &self.0 {
            plan.set(key, value).map_err(|cause| refuse(&cause))?;
        }
        plan.validate_wired().map_err(|problem| refuse(&problem.cause))?;
        Ok(plan)
    }
}
