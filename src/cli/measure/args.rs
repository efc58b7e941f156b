//! What can be typed after `radio`.
//!
//! Addresses are taken as text and read later. They stay out of the manifest, and out of the parser's error messages,
//! in case one holds a password.

use std::path::PathBuf;

use clap::{Args, Subcommand, value_parser};
use jiff::Timestamp;
use serde::Serialize;

use crate::geo::LatLon;
use crate::measure::DEFAULT_BUDGET_S;
use crate::measure::listen::DEFAULT_DAYS;
use crate::measure::survey::DEFAULT_COUNT;
use crate::study::interface::values::within;
use crate::units::parse_time;

/// What is typed after `radio`.
#[derive(Args, Serialize)]
pub struct RadioArguments {
    #[command(subcommand)]
    #[serde(flatten)]
    pub action: Action,
}

#[derive(Subcommand, Serialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Action {
    /// List the ports where a radio may be
    Ports {
        /// Also look for companions on Bluetooth, for five seconds
        #[arg(long)]
        bluetooth: bool,
    },
    /// Connect, and show what is there; transmits nothing
    Info(Connection),
    /// Ask repeaters what they hear and how they are set
    Survey(SurveyArguments),
    /// Take one drive-test sample; transmits one short packet
    Sample(SampleArguments),
    /// Follow a radio's packet log or an MQTT broker, and keep a history; transmits nothing
    Listen(ListenArguments),
    /// Compare the history before and after a change
    History(HistoryArguments),
    /// Change repeaters from one plan to another
    Apply(ApplyArguments),
    /// Give repeaters their values from before an apply
    Undo(UndoArguments),
}

#[derive(Args, Serialize)]
pub struct Connection {
    /// A serial port such as /dev/ttyUSB0 or COM3, tcp://HOST:PORT, or ble://NAME
    #[serde(skip)]
    pub radio: String,
}

#[derive(Args, Serialize)]
pub struct SurveyArguments {
    #[command(flatten)]
    #[serde(skip)]
    pub connection: Connection,
    #[serde(skip)]
    pub plan: PathBuf,
    /// The plan to write, with the readings and the calibration
    #[arg(short, long, value_name = "PLAN")]
    #[serde(skip)]
    pub output: Option<PathBuf>,
    /// Ask this repeater (repeatable) [default: those that tell most]
    #[arg(long, value_name = "NAME")]
    pub node: Vec<String>,
    /// How many repeaters to choose
    #[arg(long, value_name = "N", default_value_t = DEFAULT_COUNT as u16, value_parser = value_parser!(u16).range(1..=500), conflicts_with = "node")]
    pub count: u16,
    /// Also read the settings, where you are an admin. This takes your unread messages off the radio, and prints them
    #[arg(long)]
    pub admin: bool,
    /// Ask for a password, or read it from standard input. It goes only to the repeaters that --node names
    #[arg(long, requires = "node")]
    pub ask_password: bool,
    /// Stop after this much airtime
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_BUDGET_S, value_parser = within([0.01, 3600.0]))]
    pub budget: f64,
    /// Begin again, even if a survey was stopped
    #[arg(long)]
    pub afresh: bool,
    /// Transmit. Without it, only the airtime is shown
    #[arg(long, requires = "output")]
    pub yes: bool,
}

#[derive(Args, Serialize)]
pub struct SampleArguments {
    #[command(flatten)]
    #[serde(skip)]
    pub connection: Connection,
    #[serde(skip)]
    pub plan: PathBuf,
    /// Where the radio is
    #[arg(long, value_name = "LAT,LON")]
    pub at: LatLon,
    /// The plan to write, with the sample
    #[arg(short, long, value_name = "PLAN")]
    #[serde(skip)]
    pub output: Option<PathBuf>,
}

#[derive(Args, Serialize)]
pub struct ListenArguments {
    /// A radio, or a broker: mqtt://, mqtts://, ws:// or wss://, and then [USER@]HOST[:PORT]
    #[serde(skip)]
    pub source: String,
    #[serde(skip)]
    pub plan: PathBuf,
    /// Stop after this long [default: at Ctrl-C]
    #[arg(long, value_name = "N", value_parser = within([0.0, 1e9]))]
    pub seconds: Option<f64>,
    /// The broker's topic, such as meshcore/SFO/+/packets [default: every observer's packets]
    #[arg(long)]
    pub topic: Option<String>,
    /// Ask for the broker's password, or read it from standard input
    #[arg(long)]
    pub ask_password: bool,
    /// The plan to write, with the links and the load that were heard
    #[arg(short, long, value_name = "PLAN")]
    #[serde(skip)]
    pub output: Option<PathBuf>,
}

#[derive(Args, Serialize)]
pub struct HistoryArguments {
    /// When the change was made, in UTC unless it has an offset [default: at the last apply]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub changed: Option<Timestamp>,
    /// How far to look on each side
    #[arg(long, value_name = "N", default_value_t = DEFAULT_DAYS, value_parser = value_parser!(u32).range(1..=45))]
    pub days: u32,
    /// A part of the name of the radio or broker that was listened to [default: the one with the most hours]
    #[arg(long, value_name = "NAME")]
    pub source: Option<String>,
    /// The plans before and after, whose predicted difference is shown beside the measured one
    #[arg(long, num_args = 2, value_names = ["BEFORE", "AFTER"])]
    #[serde(skip)]
    pub plans: Vec<PathBuf>,
}

#[derive(Args, Serialize)]
pub struct ApplyArguments {
    #[command(flatten)]
    #[serde(skip)]
    pub connection: Connection,
    /// The mesh as it is
    #[serde(skip)]
    pub baseline: PathBuf,
    /// The mesh as it is to be
    #[serde(skip)]
    pub proposal: PathBuf,
    /// Only this repeater (repeatable)
    #[arg(long, value_name = "NAME")]
    pub node: Vec<String>,
    /// Ask for the admin password, or read it from standard input. It goes only to the repeaters that --node names
    #[arg(long, requires = "node")]
    pub ask_password: bool,
    /// Read the present values and show the exact lines. By air, this takes your unread messages off the radio, and prints them
    #[arg(long)]
    pub read: bool,
    /// Stop reading after this much airtime
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_BUDGET_S, value_parser = within([0.01, 3600.0]))]
    pub budget: f64,
    /// Change the others even if some repeaters are refused
    #[arg(long, requires = "yes")]
    pub skip_refused: bool,
    /// Read, and then send the changes
    #[arg(long)]
    pub yes: bool,
}

#[derive(Args, Serialize)]
pub struct UndoArguments {
    #[command(flatten)]
    #[serde(skip)]
    pub connection: Connection,
    /// The journal of an apply [default: the newest with something to undo]
    #[serde(skip)]
    pub journal: Option<PathBuf>,
    /// Send the earlier values. Without it, they are only shown
    #[arg(long)]
    pub yes: bool,
}
