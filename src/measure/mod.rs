//! Closing the loop with a real mesh: survey it, listen to it, and change it.
//!
//! The window and the command line call the same functions here. Each can be cancelled through the
//! [`Progress`](crate::progress::Progress) that its radio was opened with, and says what it is doing through a [`Say`].

mod keys;
mod settings;

pub mod apply;
pub mod info;
pub mod listen;
pub mod sample;
pub mod survey;

/// The airtime after which a survey stops, and so does the reading of present values.
pub const DEFAULT_BUDGET_S: f64 = 120.0;

/// Is told of each step as it begins, in a sentence.
pub type Say<'a> = &'a dyn Fn(String);

/// To be shown before anything that sends commands by air.
pub const MESSAGES_WARNING: &str = "Replies to commands wait in the same queue as your messages, so fetching them takes \
    your unread messages off the radio. Each is shown here once and is saved nowhere. Your phone will not get them.";

/// "9 Jan 2027 19:42 UTC".
pub(crate) fn time_text(time: jiff::Timestamp) -> String {
    time.strftime("%-d %b %Y %H:%M UTC").to_string()
}

/// "45 s", "12 min", "3.5 h" or "4.0 days".
pub(crate) fn span_text(seconds: f64) -> String {
    match seconds {
        ..120.0 => format!("{seconds:.0} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.1} h", seconds / 3600.0),
        _ => format!("{:.1} days", seconds / 86_400.0),
    }
}
