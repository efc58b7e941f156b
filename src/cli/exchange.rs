//! The commands that bring things in and take them out: import, export and decode.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use jiff::SignedDuration;
use serde::Serialize;
use serde_json::json;

use super::output::{Answer, table, warn};
use super::session::{Session, replacing};
use crate::device::Address;
use crate::error::{Error, Result};
use crate::export::MeshFormat;
use crate::geo::{Area, Outline};
use crate::import::{
    ColumnPreview, Contents, Filter, Heading, Import, ImportReport, Mapping, MeshServer, read_outline, read_radio,
};
use crate::meshcore::wire::WireFrame;
use crate::meshcore::{Role, region};
use crate::observed::{FRESH_HOURS, Survey};
use crate::preferences::{Home, Preferences};
use crate::study::interface::CommandInputs;
use crate::study::interface::values::{bounds, one_of, within};
use crate::text::count_of;
use crate::units::Metres;
use crate::{export, study};

/// The commands that read or write other programs' files.
#[derive(Subcommand, Serialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Exchange {
    /// Make or update a plan from files or from a mesh's server
    Import(ImportArguments),
    /// Write a plan's nodes and observed links for other programs
    Export(ExportArguments),
    /// Show what a frame holds
    Decode {
        /// The whole frame
        #[arg(value_name = "HEX")]
        frame: String,
        /// A region to try its code against (repeatable)
        #[arg(long, value_name = "NAME", value_parser = |name: &str| region::canonical_name(name).map(|_| name.to_owned()))]
        region: Vec<String>,
    },
}

/// What is typed after `import`.
#[derive(Args, Serialize)]
pub struct ImportArguments {
    /// CSV, TSV, xlsx, KML, KMZ, GPX, GeoJSON, JSON lists, .qth, contact lists, saved replies or `neighbors` output (- for standard
    /// input); the address of a CoreScope or Beacon server; node-map; or a companion radio, as a serial port, tcp://HOST:PORT
    /// or ble://NAME
    #[arg(required = true, value_name = "SOURCE")]
    #[serde(skip)]
    sources: Vec<PathBuf>,
    /// The plan to write. One that exists is updated, and keeps your edits
    #[arg(short, long, value_name = "PLAN", required_unless_present = "preview")]
    #[serde(skip)]
    output: Option<PathBuf>,
    /// Start afresh even if the plan exists
    #[arg(long)]
    replace: bool,
    /// Show the columns as understood and the rows refused, and write nothing
    #[arg(long)]
    preview: bool,
    /// Import the good rows even if others are refused
    #[arg(long)]
    skip_bad_rows: bool,
    /// Only nodes in this box
    #[arg(long, value_name = "SOUTH,WEST,NORTH,EAST", value_parser = bounds)]
    bounds: Option<Area>,
    /// Only nodes inside the polygons of this GeoJSON or KML file
    #[arg(long, value_name = "FILE", conflicts_with = "bounds")]
    #[serde(skip)]
    boundary: Option<PathBuf>,
    /// From servers and apps, only nodes heard within this many hours of the newest; 0 for all
    #[arg(long, value_name = "HOURS", default_value_t = FRESH_HOURS, value_parser = within([0.0, 1e6]))]
    max_age: f64,
    /// From servers and apps, only these roles
    #[arg(long, value_name = "A,B", value_delimiter = ',', default_value = "repeater", value_parser = one_of::<Role>())]
    roles: Vec<Role>,
    /// The repeater that gave a `neighbors` reply
    #[arg(long, value_name = "NAME")]
    at: Option<String>,
    /// What the rows of a table are, where its columns leave that open
    #[arg(long = "as", value_name = "KIND", value_parser = one_of::<Contents>())]
    #[serde(rename = "as")]
    contents: Option<Contents>,
    /// What a header means, like "North=lat", "Mast=height ft" or "Notes=ignore" (repeatable)
    #[arg(long, value_name = "HEADER=MEANING")]
    column: Vec<String>,
    /// The node whose signal a drive test measured, where the table does not say
    #[arg(long, value_name = "NAME")]
    from: Option<String>,
}

/// The header that a `--column` names, and its meaning.
fn column_mapping(text: &str) -> Result<(String, Option<Heading>)> {
    let wrong = |cause: String| Error::BadInput(format!("--column {text}: {cause}"));
    let (header, meaning) =
        text.rsplit_once('=').ok_or_else(|| wrong("write HEADER=MEANING, like North=lat".into()))?;
    if meaning.trim().eq_ignore_ascii_case("ignore") {
        return Ok((header.to_owned(), None));
    }
    let examples = "name, id, lat, lon, role, public_key, height, power, snr, rssi, from or to";
    let heading = Heading::parse(meaning).ok_or_else(|| {
        wrong(format!("after the = comes ignore, or a header that is understood, such as {examples}"))
    })?;
    Ok((header.to_owned(), Some(heading)))
}

/// What is typed after `export`.
#[derive(Args, Serialize)]
pub struct ExportArguments {
    #[serde(skip)]
    plan: PathBuf,
    /// Ending in .csv, .tsv, .xlsx, .kml, .kmz, .gpx or .geojson
    #[arg(short, long, value_name = "FILE")]
    #[serde(skip)]
    output: PathBuf,
    /// Write the observed links instead of the nodes, as CSV or TSV
    #[arg(long)]
    links: bool,
    /// Move each node to the middle of a square this many km wide, and leave out keys
    #[arg(long, value_name = "KM", value_parser = within([0.01, 1000.0]))]
    blur: Option<f64>,
}

pub fn answer(session: &mut Session, exchange: Exchange) -> Result<Answer> {
    match exchange {
        Exchange::Import(arguments) => import(session, arguments),
        Exchange::Export(ExportArguments { plan, output, links, blur }) => {
            let plan = session.open(&plan)?;
            replacing(&output, || export::write_mesh(&plan, &output, links, blur.map(Metres::from_km)))?;
            if !links && let Some(warning) = export::format_of::<MeshFormat>(&output)?.links_left_out(&plan) {
                warn(warning);
            }
            session.answer(&json!({ "nodes": plan.nodes().len() }), |_| format!("Wrote {}.", output.display()))
        }
        Exchange::Decode { frame, region } => decode(session, &frame, &region),
    }
}

impl Session {
    /// Reads the sources that are files or radios, and asks those that are servers with `ask`.
    pub fn gather(&self, sources: &[PathBuf], ask: impl Fn(&MeshServer) -> Result<Survey>) -> Result<Import> {
        let is_address = |text: &str| MeshServer::is_address(text) || Address::is_meant(text);
        let (addresses, files): (Vec<_>, Vec<_>) =
            sources.iter().cloned().partition(|source| source.to_str().is_some_and(is_address));
        let survey = |address: &PathBuf| {
            if let Some(radio) = address.to_str().filter(|text| Address::is_meant(text)) {
                return read_radio(&radio.parse()?, &self.progress);
            }
            let home = Home::find();
            let client = Preferences::load(home.as_ref())?.service_client(home.as_ref(), self.common.offline);
            ask(&MeshServer::new(&address.to_string_lossy(), client, &self.progress)?)
        };
        Import::gather(&files, addresses.iter().map(survey).collect::<Result<_>>()?)
    }
}

fn import(session: &mut Session, arguments: ImportArguments) -> Result<Answer> {
    let filter = Filter {
        within: arguments.boundary.as_deref().map(read_outline).transpose()?.or(arguments.bounds.map(Outline::of_area)),
        max_age: (arguments.max_age > 0.0).then(|| SignedDuration::from_secs_f64(3600.0 * arguments.max_age)),
        roles: arguments.roles,
        asked: arguments.at,
    };
    let columns = arguments.column.iter().map(|text| column_mapping(text)).collect::<Result<_>>()?;
    let mapping = Mapping { contents: arguments.contents, columns, sender: arguments.from };
    let updated = arguments
        .output
        .as_deref()
        .filter(|path| !arguments.replace && path.metadata().is_ok_and(|file| file.len() > 0));
    let not_a_plan = |error| Error::BadInput(format!("{error}\nIt was left as it is; --replace writes over it."));
    let existing = updated.map(|path| session.load(path)).transpose().map_err(not_a_plan)?.unwrap_or_default();
    let import = session.gather(&arguments.sources, |service| service.survey(&filter))?.mapped_for_all(&mapping)?;
    let (plan, mut report) = import.try_on(&existing, &filter)?;
    let radio = plan.radio.clone();
    let plan = session.adopt(plan)?;
    if plan.radio != radio {
        report.radio = None;
    }
    let Some(output) = arguments.output.as_ref().filter(|_| !arguments.preview) else {
        return session.answer(&report, describe_preview);
    };
    report.check_questions()?;
    for warning in &report.warnings {
        warn(warning);
    }
    match report.check_rows() {
        Err(refused) if arguments.skip_bad_rows => warn(refused),
        Err(refused) => {
            return Err(Error::BadInput(format!(
                "nothing was imported; --skip-bad-rows takes all but these rows\n{refused}"
            )));
        }
        Ok(()) => {}
    }
    if report.found_nothing() {
        let notes: String = report.notes.iter().map(|note| format!("\n{note}")).collect();
        return Err(Error::BadInput(format!(
            "found nothing to import, so {} was not written{notes}",
            output.display()
        )));
    }
    if let Some(finding) = &study::operator::findings::foreign_band(&plan) {
        warn(format!("{} {}", finding.text, finding.fix_with_key()));
    }
    if arguments.replace {
        replacing(output, || plan.save(output))?;
    } else {
        session.save(&plan, output)?;
    }
    let verb = if updated.is_some() { "Updated" } else { "Wrote" };
    let nodes = count_of(plan.nodes().len(), "node");
    session.answer(&report, |report| {
        let notes: String = report.notes.iter().chain(&report.radio).map(|note| format!("\n{note}")).collect();
        format!("{}. {verb} {}, which has {nodes}.{notes}", report.summary(), output.display())
    })
}

fn describe_preview(report: &ImportReport) -> String {
    let tables = report.tables.iter().map(|preview| {
        let cells = |column: &ColumnPreview| [column.header.clone(), column.meaning.clone(), column.example.clone()];
        let columns = table(["Column", "Understood as", "Example"], 3, preview.all_columns.iter().map(cells));
        format!("{}: {}, {}\n{columns}\n", preview.file, preview.kind(), count_of(preview.rows, "row"))
    });
    let objections =
        report.questions.iter().map(ToString::to_string).chain(report.refused.iter().map(ToString::to_string));
    let rest = objections.chain(report.warnings.iter().chain(&report.notes).chain(&report.radio).cloned());
    tables.chain(rest).chain([format!("If imported: {}.", report.summary())]).collect::<Vec<_>>().join("\n")
}

fn decode(session: &Session, digits: &str, regions: &[String]) -> Result<Answer> {
    let frame = WireFrame::from_hex(digits)?;
    let report = study::research::decode::decode(&frame, regions);
    session.answer(&report, |report| {
        table(["Field", "Value"], 2, report.rows().into_iter().map(|(name, value)| [name.to_owned(), value]))
    })
}
