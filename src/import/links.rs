//! A table of observed links, one direction to a row.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Directory;
use super::columns::Column;
use super::table::Table;
use crate::error::Result;
use crate::plan::{ObservedLink, Plan};

/// Rows for one pair are pooled, and replace what the plan had for that pair. Returns how many pairs.
pub fn merge<'a>(tables: impl Iterator<Item = &'a Table>, directory: &Directory, plan: &mut Plan) -> Result<usize> {
    let mut by_pair = BTreeMap::<_, Vec<ObservedLink>>::new();
    for table in tables {
        let rows = table.parse_rows(|row| {
            let link = ObservedLink {
                from: directory.find(row.required(Column::From, "from")?)?,
                to: directory.find(row.required(Column::To, "to")?)?,
                snr_db: row.number(Column::Snr, "dB")?,
                count: row.whole(Column::Count)?,
            };
            link.check().map(|()| link)
        })?;
        rows.into_iter().for_each(|link| by_pair.entry((link.from, link.to)).or_default().push(link));
    }
    let pairs = by_pair.len();
    if pairs > 0 {
        let kept = plan.observed_links.iter().filter(|link| !by_pair.contains_key(&(link.from, link.to))).cloned();
        let mut links: Vec<_> = kept.chain(by_pair.values().map(|rows| pool(rows))).collect();
        links.sort_by_key(|link| (link.from, link.to));
        plan.observed_links = Arc::new(links);
    }
    Ok(pairs)
}

fn pool(rows: &[ObservedLink]) -> ObservedLink {
    if let [only] = rows {
        return only.clone();
    }
    let packets = |link: &ObservedLink| link.count.unwrap_or(1);
    let readings = rows.iter().filter_map(|link| Some((link.snr_db?, f64::from(packets(link)))));
    let (sum, weight) = readings.fold((0.0, 0.0), |(sum, total), (snr, weight)| (sum + snr * weight, total + weight));
    ObservedLink {
        snr_db: (weight > 0.0).then(|| sum / weight),
        count: Some(rows.iter().map(packets).fold(0, u32::saturating_add)),
        ..rows[0]
    }
}
