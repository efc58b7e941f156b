//! Excel workbooks. Each visible sheet with a header that is understood is a table.

use std::io::Cursor;
use std::path::Path;

use calamine::{DataRef, Reader, SheetVisible, Xlsx};
use csv::StringRecord;

use crate::error::{Error, Result};
use crate::import::table::{NO_HEADER, Table};

/// Cells further right are not read.
const COLUMN_LIMIT: u32 = 256;

fn text_of(cell: &DataRef<'_>) -> String {
    match cell {
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
        other => calamine::Data::from(other.clone()).to_string().trim().to_owned(),
    }
}

/// Cell by cell, since one stray cell far away would make a whole range too large to hold.
fn rows_of(workbook: &mut Xlsx<Cursor<&[u8]>>, sheet: &str) -> Result<Vec<(usize, Vec<String>)>, calamine::XlsxError> {
    let (mut cells, mut rows) = (workbook.worksheet_cells_reader(sheet)?, Vec::<(usize, Vec<String>)>::new());
    while let Some(cell) = cells.next_cell()? {
        let ((row, column), text) = (cell.get_position(), text_of(cell.get_value()));
        if text.is_empty() || column >= COLUMN_LIMIT {
            continue;
        } else if rows.last().is_none_or(|last| last.0 != row as usize + 1) {
            rows.push((row as usize + 1, Vec::new()));
        }
        if let Some((_, texts)) = rows.last_mut() {
            texts.resize(column as usize, String::new());
            texts.push(text);
        }
    }
    Ok(rows)
}

pub fn read(bytes: &[u8], path: &Path) -> Result<Vec<Table>> {
    let unreadable = |cause| Error::in_file(path, format_args!("this is not a readable .xlsx or .kmz file ({cause})"));
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let (mut tables, mut skipped) = (Vec::new(), Vec::new());
    let sheets = workbook.sheets_metadata().to_vec();
    for sheet in sheets
        .into_iter()
        .filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == calamine::SheetType::WorkSheet)
    {
        let rows = rows_of(&mut workbook, &sheet.name).map_err(unreadable)?;
        let (is_empty, place) = (rows.is_empty(), format!("{}, sheet {}", path.display(), sheet.name));
        match Table::of_rows(
            rows.into_iter().map(|(row, texts)| (row, StringRecord::from(texts))),
            Path::new(&place),
            "row",
        )? {
            Some(table) => tables.push(table),
            None if is_empty => {}
            None => skipped.push(format!("{place}: skipped, because it has no header that is understood")),
        }
    }
    tables.first_mut().ok_or_else(|| Error::in_file(path, NO_HEADER))?.warnings.extend(skipped);
    Ok(tables)
}
