//! A table of observed links, one direction to a row.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::columns::Column;
use super::table::Table;
use super::{Directory, Refusal};
use crate::plan::{ObservedLink, Plan};

/// Rows for one pair are pooled. Returns how many pairs.
pub fn merge_tables<'a>(
    tables: impl Iterator<Item = &'a Table>,
    directory: &Directory,
    plan: &mut Plan,
    refused: &mut Vec<Refusal>,
) -> usize {
    let mut by_pair = BTreeMap::<_, Vec<ObservedLink>>::new();
    for table in tables {
        let rows = table.parse_rows(refused, |row| {
            let link = ObservedLink {
                from: directory.find(row.required(Column::From, "from")?)?,
                to: directory.find(row.required(Column::To, "to")?)?,
                snr_db: row.number(Column::Snr, "dB")?,
                count: row.whole(Column::Count)?,
                inferred: false,
                measured: None,
            };
            link.check()?;
            Ok(link)
        });
        for link in rows {
            by_pair.entry((link.from, link.to)).or_default().push(link);
        }
    }
    merge(by_pair.values().map(|rows| pool(rows)), plan);
    by_pair.len()
}

/// Each replaces what the plan had for its pair, except that a reading or a proof is never given up for less.
pub fn merge(links: impl Iterator<Item = ObservedLink>, plan: &mut Plan) {
    let mut links = links.peekable();
    if links.peek().is_none() {
        return;
    }
    let mut by_pair: BTreeMap<_, _> =
        plan.observed_links.iter().map(|link| ((link.from, link.to), link.clone())).collect();
    for link in links {
        let old = by_pair.entry((link.from, link.to)).or_insert_with(|| link.clone());
        let reading = if link.snr_db.is_some() { &link } else { &*old };
        let inferred = link.inferred && old.inferred;
        *old = ObservedLink { snr_db: reading.snr_db, measured: reading.measured, inferred, ..link };
    }
    plan.observed_links = Arc::new(by_pair.into_values().collect());
}

fn pool(rows: &[ObservedLink]) -> ObservedLink {
    if let [only] = rows {
        return only.clone();
    }
    let packets = |link: &ObservedLink| link.count.unwrap_or(1);
    let readings = rows.iter().filter_map(|link| Some((link.snr_db?, f64::from(packets(link)))));
    let mut sum = 0.0;
    let mut weight = 0.0;
    for (snr_db, packets) in readings {
        sum += snr_db * packets;
        weight += packets;
    }
    ObservedLink {
        snr_db: (weight > 0.0).then(|| sum / weight),
        count: Some(rows.iter().map(packets).fold(0, u32::saturating_add)),
        ..rows[0]
    }
}
