//! The hourly counts on disk, in an embedded database.
//!
//! It is opened for each use and closed again, so that several programs can share it and none holds it in memory.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use redb::{
    Database, DatabaseError, ReadableDatabase, ReadableTable, ReadableTableMetadata, TableDefinition, TableError,
};

use super::hour::{Hour, HourNumber};
use crate::error::{Error, Result};
use crate::files::MIB;

/// By hour and source, as JSON.
const HOURS: TableDefinition<(i64, &str), &[u8]> = TableDefinition::new("hours");
const KEPT_HOURS: i64 = 90 * 24;
const MAX_STORED_BYTES: u64 = 128 * MIB;
const CACHE_BYTES: usize = 4 << 20;
const OPEN_ATTEMPTS: usize = 50;
const OPEN_RETRY: Duration = Duration::from_millis(100);

type Cause = Box<dyn std::error::Error>;

/// The hours of one source.
pub type Hours = BTreeMap<HourNumber, Hour>;

/// The file that holds what has been heard. The oldest hours go after 90 days, or when it holds too much.
#[derive(Clone, Debug, PartialEq)]
pub struct History {
    pub file: PathBuf,
    pub max_stored_bytes: u64,
}

impl History {
    pub fn at(file: PathBuf) -> Self {
        Self { file, max_stored_bytes: MAX_STORED_BYTES }
    }

    fn with_database<T>(&self, work: impl FnOnce(&Database) -> Result<T, Cause>) -> Result<T> {
        let open = || -> Result<Database, Cause> {
            self.file.parent().map_or(Ok(()), fs::create_dir_all)?;
            for _ in 0..OPEN_ATTEMPTS {
                match Database::builder().set_cache_size(CACHE_BYTES).create(&self.file) {
                    Err(DatabaseError::DatabaseAlreadyOpen) => std::thread::sleep(OPEN_RETRY),
                    opened => return Ok(opened?),
                }
            }
            Err("another program keeps it open".into())
        };
        let outcome = open().and_then(|database| work(&database));
        outcome.map_err(|cause| Error::Failed(format!("could not use the history {}: {cause}", self.file.display())))
    }

    /// Adds to what these hours have already, all at once or not at all.
    pub fn add(&self, source: &str, hours: &Hours) -> Result<()> {
        let Some(newest) = hours.keys().next_back() else { return Ok(()) };
        self.with_database(|database| {
            let transaction = database.begin_write()?;
            let mut table = transaction.open_table(HOURS)?;
            let mut has_grown = false;
            for (number, more) in hours {
                let key = (number.0, source);
                let stored: Option<Hour> =
                    table.get(key)?.map(|bytes| serde_json::from_slice(bytes.value())).transpose()?;
                has_grown |= stored.is_none();
                let mut hour = stored.unwrap_or_default();
                hour.add(more);
                table.insert(key, serde_json::to_vec(&hour)?.as_slice())?;
            }
            // Counting the bytes walks the whole table, so it is done once an hour.
            let mut stored_bytes = if has_grown { table.stats()?.stored_bytes() } else { 0 };
            loop {
                let oldest = table.first()?.map(|(key, _)| key.value().0);
                if oldest.is_none_or(|oldest| oldest > newest.0 - KEPT_HOURS && stored_bytes <= self.max_stored_bytes) {
                    break;
                }
                let removed_bytes = table.pop_first()?.map_or(0, |(_, bytes)| bytes.value().len());
                stored_bytes = stored_bytes.saturating_sub(removed_bytes as u64);
            }
            drop(table);
            Ok(transaction.commit()?)
        })
    }

    /// Gives `take` the source and the JSON of each hour from `first` to `last`.
    fn each(
        &self,
        [first, last]: [HourNumber; 2],
        mut take: impl FnMut(HourNumber, &str, &[u8]) -> Result<(), Cause>,
    ) -> Result<()> {
        if !self.file.exists() {
            return Ok(());
        }
        self.with_database(|database| {
            let transaction = database.begin_read()?;
            let table = match transaction.open_table(HOURS) {
                Err(TableError::TableDoesNotExist(_)) => return Ok(()),
                table => table?,
            };
            for row in table.range((first.0, "")..(last.0.saturating_add(1), ""))? {
                let (key, bytes) = row?;
                let (number, source) = key.value();
                take(HourNumber(number), source, bytes.value())?;
            }
            Ok(())
        })
    }

    /// From the first hour of `span` to its last.
    pub fn hours(&self, source: &str, span: [HourNumber; 2]) -> Result<Hours> {
        let mut hours = Hours::new();
        self.each(span, |number, its_source, bytes| {
            if its_source == source {
                hours.insert(number, serde_json::from_slice(bytes)?);
            }
            Ok(())
        })?;
        Ok(hours)
    }

    /// Each radio or broker that was listened to within `span`, with its number of hours.
    pub fn sources(&self, span: [HourNumber; 2]) -> Result<BTreeMap<String, usize>> {
        let mut sources = BTreeMap::<String, usize>::new();
        self.each(span, |_, source, _| {
            *sources.entry(source.to_owned()).or_default() += 1;
            Ok(())
        })?;
        Ok(sources)
    }
}
