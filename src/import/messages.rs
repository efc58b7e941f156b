//! A table of messages, which becomes the plan's only traffic.

use std::sync::Arc;

use super::columns::Column;
use super::table::{Row, RowError, Table};
use super::{Directory, Refusal};
use crate::error::Result;
use crate::meshcore::frame::MAX_PAYLOAD_BYTES;
use crate::plan::{ListedMessage, NodeKey, Plan, Value};

fn parse(row: &Row<'_>, directory: &Directory) -> Result<ListedMessage, RowError> {
    row.check_grouping(Column::AtSeconds, |_| true)?;
    let at_ms = match (row.whole(Column::AtMillis)?, row.number(Column::AtSeconds, "s")?) {
        (Some(millis), _) => millis,
        (None, Some(seconds @ 0.0..)) => (seconds * 1000.0).round() as u32,
        _ => return Err("a message needs a time of 0 or more".into()),
    };
    let too_long = |bytes| format!("payload_bytes must be from 1 to {MAX_PAYLOAD_BYTES}, not {bytes}");
    let message = ListedMessage {
        at_ms,
        from: directory.find(row.required(Column::From, "from")?)?,
        to: row.text(Column::To).map(|to| directory.find(to)).transpose()?,
        payload_bytes: row
            .whole(Column::PayloadBytes)?
            .map(|bytes| u8::try_from(bytes).map_err(|_| too_long(bytes)))
            .transpose()?,
        text: row.text(Column::Text).map(str::to_owned),
        region: row.known(Column::Region).map(str::to_owned),
    };
    message.check()?;
    Ok(message)
}

/// Returns how many messages there now are, or zero if the tables hold none and nothing changed.
pub fn replace<'a>(
    tables: impl Iterator<Item = &'a Table>,
    directory: &Directory,
    plan: &mut Plan,
    refused: &mut Vec<Refusal>,
) -> usize {
    let mut messages: Vec<_> =
        tables.flat_map(|table| table.parse_rows(refused, |row| parse(row, directory))).collect();
    messages.sort_by_key(|message| message.at_ms);
    let Some(last) = messages.last() else { return 0 };
    plan.trial.duration_s = 60.0 * f64::from(last.at_ms / 60_000 + 1);
    let traffic = &mut plan.traffic;
    traffic.channel_per_hour = 0.0;
    traffic.direct_per_hour = 0.0;
    traffic.room_posts_per_hour = 0.0;
    traffic.requests_per_hour = 0.0;
    traffic.adverts = false;
    plan.repeater.set(NodeKey::AlertRate, Value::Number(0.0)).expect("zero is a valid rate");
    plan.messages = Arc::new(messages);
    plan.messages.len()
}
