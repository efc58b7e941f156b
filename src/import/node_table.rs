//! A table of nodes. A cell beside the name and position that is not understood costs a warning, and not its row.

use std::collections::{BTreeMap, HashSet};

use super::columns::Column;
use super::directory::Directory;
use super::nodes::{self, Field, NodeRow};
use super::omissions::Omissions;
use super::table::{Row, RowError, Table};
use super::{Filter, ImportReport, spellings};
use crate::choice::Choice;
use crate::error::Result;
use crate::plan::{AntennaKind, Key, Kind, MAX_NAME_BYTES, MAX_NODES, NodeKey, Plan, Section, Value, tidy_name};
use crate::units::{parse_quantity, without_lone_comma};

/// The settings of a node that the plan's radio has too, under the same names. The kind comes first, since it resets
/// the frequency.
const RADIO_KEYS: [NodeKey; 5] = [NodeKey::Phy, NodeKey::Frequency, NodeKey::Bandwidth, NodeKey::Sf, NodeKey::Cr];

/// As well-known text starts.
const OTHER_SHAPES: [&str; 4] = ["LINESTRING", "POLYGON", "MULTILINESTRING", "MULTIPOLYGON"];

/// Why a cell gave no setting.
enum CellError {
    /// Words, or a 0 that stands for "not known".
    NotUnderstood(RowError),
    /// A number, but an impossible or a garbled one.
    OutOfRange(RowError),
    /// A number that can be read in two ways.
    Ambiguous(RowError),
}

fn setting(row: &Row<'_>, key: NodeKey) -> Option<Result<Value, CellError>> {
    let text = row.with_unit(Column::Setting(key))?;
    let fits = |text: &str| key.spec().parse(text).is_ok();
    if let Err(cause) = row.check_grouping(Column::Setting(key), fits) {
        return Some(Err(CellError::Ambiguous(cause)));
    }
    Some(spellings::setting(key, &text).map_err(|cause| {
        let cause = RowError::from(cause);
        let number = match key.spec().kind {
            Kind::Number { unit, .. } | Kind::OneOf { unit, .. } => parse_quantity(&text, unit).or(text.parse().ok()),
            _ => None,
        };
        let is_garbled = text
            .split(char::is_alphabetic)
            .next()
            .is_some_and(|start| spellings::starts_with_number(start) && parse_quantity(start, "").is_none());
        match number {
            _ if without_lone_comma(&text).is_some_and(|thousands| fits(&thousands)) => CellError::Ambiguous(cause),
            None if is_garbled && matches!(key.spec().kind, Kind::Number { .. }) => CellError::OutOfRange(cause),
            Some(number) if number != 0.0 => CellError::OutOfRange(cause),
            _ => CellError::NotUnderstood(cause),
        }
    }))
}

/// Reads the rows of one table.
struct Reader<'a> {
    table: &'a Table,
    plan: &'a Plan,
    /// The settings whose every cell is wrong, which shows that the header means something else.
    mistaken: Vec<NodeKey>,
    omissions: Omissions,
}

impl<'a> Reader<'a> {
    fn new(table: &'a Table, plan: &'a Plan) -> Self {
        let is_mistaken = |&key: &NodeKey| {
            let values = || table.rows().filter_map(|row| setting(&row, key));
            values().all(|value| value.is_err()) && values().nth(1).is_some()
        };
        let keys =
            table.columns().filter_map(|column| if let Column::Setting(key) = column { Some(key) } else { None });
        Self { table, plan, mistaken: keys.filter(is_mistaken).collect(), omissions: Omissions::default() }
    }

    /// What `read` makes of a cell, or else a warning.
    fn optional_cell<T>(
        &mut self,
        row: &Row<'_>,
        column: Column,
        read: impl FnOnce(&str) -> Result<T, RowError>,
    ) -> Option<T> {
        let result = read(row.known(column)?);
        if let Err(cause) = &result {
            self.leave_out(row, column, cause);
        }
        result.ok()
    }

    fn leave_out(&mut self, row: &Row<'_>, column: Column, cause: &RowError) {
        let header = self.table.header_of(column).unwrap_or_default();
        self.omissions.add(column.meaning(), row.line(), format!("the cell under \"{header}\" was not used: {cause}"));
    }

    /// `None` for the lines and polygons that a map's table has among its points.
    fn read(&mut self, row: &Row<'_>) -> Result<Option<NodeRow>, RowError> {
        let shape = row.known(Column::Position).unwrap_or_default();
        if OTHER_SHAPES.iter().any(|kind| shape.starts_with(kind)) {
            self.omissions.add("shape", row.line(), "skipped, because it is a line or an area");
            return Ok(None);
        }
        let source_id = row.name(Column::Id);
        let name = row.name(Column::Name);
        if name.iter().chain(&source_id).any(|text| text.len() > MAX_NAME_BYTES) {
            return Err(format!("a name or id has at most {MAX_NAME_BYTES} bytes").into());
        }
        let position = row.position()?;
        let settings = self.settings(row)?;
        let profiles = &self.plan.profiles;
        let profile = |name: &str| {
            let alike = || profiles.keys().find(|other| tidy_name(other) == tidy_name(name));
            let known = profiles.get_key_value(name).map(|(name, _)| name).or_else(alike);
            known.cloned().ok_or_else(|| format!("the plan has no profile \"{name}\"").into())
        };
        let fields = [
            name.clone().map(Field::Name),
            self.optional_cell(row, Column::Role, spellings::role).map(Field::Role),
            position.map(Field::Position),
            self.optional_cell(row, Column::Planned, spellings::is_planned).map(Field::Planned),
            self.optional_cell(row, Column::Profile, profile).map(Field::Profile),
        ];
        let settings = settings.into_iter().map(|(key, value)| Field::Setting(key, value));
        Ok(Some(NodeRow {
            source_id,
            public_key: self.optional_cell(row, Column::PublicKey, spellings::public_key),
            name,
            heard: self.optional_cell(row, Column::Heard, |_| row.time()).flatten(),
            fields: fields.into_iter().flatten().chain(settings).collect(),
        }))
    }

    fn settings(&mut self, row: &Row<'_>) -> Result<BTreeMap<NodeKey, Value>, RowError> {
        let mut settings = BTreeMap::new();
        settings.extend(
            row.known(Column::Role).and_then(spellings::meshtastic_role).map(|role| (NodeKey::MeshtasticRole, role)),
        );
        let is_directional = row.known(Column::Setting(NodeKey::Antenna)).is_some_and(spellings::is_directional);
        for column in self.table.columns() {
            let Column::Setting(key) = column else { continue };
            match setting(row, key) {
                None => {}
                Some(Ok(value)) => {
                    settings.insert(key, value);
                }
                Some(Err(_)) if key == NodeKey::Antenna && is_directional => {}
                Some(Err(CellError::Ambiguous(cause))) => return Err(cause),
                Some(Err(CellError::OutOfRange(cause))) if !self.mistaken.contains(&key) => return Err(cause),
                Some(Err(CellError::OutOfRange(cause) | CellError::NotUnderstood(cause))) => {
                    self.leave_out(row, column, &cause)
                }
            }
        }
        if !settings.contains_key(&NodeKey::Antenna) && self.is_sector(row, &settings, is_directional) {
            settings.insert(NodeKey::Antenna, Value::Choice(AntennaKind::Sector.index()));
        }
        Ok(settings)
    }

    /// For a row that does not say so itself. Lists give an omnidirectional antenna an azimuth of 0, or a beam of 360°.
    fn is_sector(&mut self, row: &Row<'_>, settings: &BTreeMap<NodeKey, Value>, is_directional: bool) -> bool {
        let number = |key| if let Some(Value::Number(number)) = settings.get(&key) { Some(*number) } else { None };
        let mut warn = |text| self.omissions.add(text, row.line(), text);
        match (number(NodeKey::Azimuth), number(NodeKey::Beamwidth)) {
            (_, Some(360.0)) => false,
            (Some(_), Some(_)) => true,
            (Some(azimuth), None) if azimuth != 0.0 || is_directional => {
                warn("the antenna has an azimuth and no beamwidth, so it is a sector of the default width");
                true
            }
            (None, beamwidth) if beamwidth.is_some() || is_directional => {
                warn("the antenna is directional and has no azimuth, so it is taken as omnidirectional");
                false
            }
            _ => false,
        }
    }
}

/// Gives a plan without nodes the radio that most of `rows` have, if they name a frequency.
fn adopt_radio(rows: &[NodeRow], plan: &mut Plan) -> Option<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    for row in rows {
        *counts.entry(RADIO_KEYS.map(|key| row.setting(key).map(|value| key.spec().text(value)))).or_default() += 1;
    }
    let (usual, _) = counts.into_iter().max_by_key(|(_, count)| *count)?;
    let [_, Some(frequency), ..] = &usual else { return None };
    // What the table leaves open is most likely as others have it there.
    if let Some(place) = rows.iter().find_map(NodeRow::position) {
        plan.adopt_local_preset(place);
    }
    for (key, text) in RADIO_KEYS.iter().zip(&usual) {
        if let Some(text) = text {
            plan.set(&format!("radio.{}", key.spec().key), text).expect("a node's radio has the plan's ranges");
        }
    }
    Some(format!("The radio is set to the one that most nodes have, on {frequency} MHz."))
}

/// The settings of the whole plan that an export carries. They go only into a plan that has no nodes yet.
fn adopt_link_settings(table: &Table, plan: &mut Plan, warnings: &mut Vec<String>) {
    for column in table.columns() {
        let Column::LinkSetting(key) = column else { continue };
        let Some((line, text)) = table.rows().find_map(|row| Some((row.line(), row.known(column)?))) else { continue };
        let cause = match key.spec().parse(text) {
            Ok(value) if plan.nodes().is_empty() || plan.links.get(key) == value => {
                plan.links.set(key, &value);
                continue;
            }
            Ok(_) => "the plan keeps its own".into(),
            Err(cause) => cause.to_string(),
        };
        warnings.push(format!("{}: links.{} was not used: {cause}", table.place(line), key.spec().key));
    }
}

pub fn merge(table: &Table, filter: &Filter, plan: &mut Plan, report: &mut ImportReport) -> Result<()> {
    let must_exist = (!table.column_set().makes_nodes()).then(|| Directory::new(plan));
    let mut reader = Reader::new(table, plan);
    let mut ids = HashSet::new();
    let rows = table.parsed(&mut report.refused, |row| {
        let Some(parsed) = reader.read(row)? else { return Ok(None) };
        if let Some(directory) = &must_exist {
            let names =
                [Column::PublicKey, Column::Id, Column::Name].into_iter().filter_map(|column| row.known(column));
            directory.find_any(names).map_err(|cause| format!("{cause}, and no column is understood as a position"))?;
        }
        match &parsed.source_id {
            Some(id) if !ids.insert(id.clone()) => Err(format!("an earlier row has the id \"{id}\" too").into()),
            _ => Ok(Some(parsed)),
        }
    });
    // One too many is enough to be refused.
    let rows: Vec<_> = rows
        .flatten()
        .filter(|row| filter.admits_place(row.position(), &mut report.left_out))
        .take(MAX_NODES + 1)
        .collect();
    report.warnings.extend(reader.omissions.warnings(table));
    adopt_link_settings(table, plan, &mut report.warnings);
    if plan.nodes().is_empty() && plan.radio == Default::default() {
        report.radio = adopt_radio(&rows, plan);
    }
    nodes::merge(rows, plan, report)
}
