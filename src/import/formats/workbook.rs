//! Excel workbooks. Each visible sheet with a header that is understood is a table.

use std::io::Cursor;
use std::path::Path;

use calamine::{DataRef, Reader, SheetVisible, Xlsx, XlsxError};
use csv::StringRecord;

use crate::error::{Error, Result};
use crate::import::MAX_FILE_BYTES;
use crate::import::table::{MAX_COLUMNS, NO_HEADER, RawTable};

fn text_of(cell: &DataRef<'_>) -> String {
    match cell {
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
        other => calamine::Data::from(other.clone()).to_string().trim().to_owned(),
    }
}

/// Cell by cell, since one stray cell far away would make a whole range too large to hold. Cells can share their text,
/// and sheets their cells, so what is read is taken from `bytes_left`.
fn table_of(workbook: &mut Xlsx<Cursor<&[u8]>>, sheet: &str, place: &Path, bytes_left: &mut usize) -> Result<Sheet> {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(|cause| unreadable(place, cause))?;
    let mut failure = None;
    let mut is_empty = true;
    let mut next_cell = || {
        while let Some(cell) = reader.next_cell().map_err(|cause| unreadable(place, cause))? {
            let (row, column) = cell.get_position();
            let text = text_of(cell.get_value());
            *bytes_left = bytes_left
                .checked_sub(text.len() + 1)
                .ok_or_else(|| Error::in_file(place, "its cells hold more text than a file may"))?;
            if !text.is_empty() && (column as usize) < MAX_COLUMNS {
                is_empty = false;
                return Ok(Some((row as usize + 1, column as usize, text)));
            }
        }
        Ok(None)
    };
    let cells = std::iter::from_fn(|| match next_cell() {
        Ok(cell) => cell,
        Err(error) => {
            failure = Some(error);
            None
        }
    });
    let mut cells = cells.fuse().peekable();
    let rows = std::iter::from_fn(|| {
        let number = cells.peek()?.0;
        let mut record = StringRecord::new();
        while let Some((_, column, text)) = cells.next_if(|cell| cell.0 == number && cell.1 >= record.len()) {
            record.extend(std::iter::repeat_n("", column - record.len()).chain([&*text]));
        }
        Some((number, record))
    });
    let table = RawTable::of_rows(rows, place, "row")?;
    failure.map_or(Ok(Sheet { table, is_empty }), Err)
}

struct Sheet {
    table: Option<RawTable>,
    is_empty: bool,
}

fn unreadable(path: &Path, cause: XlsxError) -> Error {
    Error::in_file(path, format_args!("this is not a readable .xlsx or .kmz file ({cause})"))
}

pub fn read(bytes: &[u8], path: &Path) -> Result<Vec<RawTable>> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|cause| unreadable(path, cause))?;
    let mut tables = Vec::new();
    let mut skipped = Vec::new();
    let mut bytes_left = MAX_FILE_BYTES as usize;
    let sheets = workbook.sheets_metadata().to_vec();
    for sheet in sheets
        .into_iter()
        .filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == calamine::SheetType::WorkSheet)
    {
        let place = format!("{}, sheet {}", path.display(), sheet.name);
        let Sheet { table, is_empty } = table_of(&mut workbook, &sheet.name, Path::new(&place), &mut bytes_left)?;
        match table {
            Some(table) => tables.push(table),
            None if is_empty => {}
            None => skipped.push(place),
        }
    }
    // If no sheet is understood, the longest is kept, for the user to say what its headers mean.
    let longest = tables.iter().max_by_key(|table| table.row_count()).map(|table| table.path.clone());
    let is_understood = |table: &RawTable| table.columns().fits_any();
    let kept = longest.filter(|_| !tables.iter().any(is_understood));
    let others = tables.extract_if(.., |table| !is_understood(table) && Some(&table.path) != kept.as_ref());
    skipped.extend(others.map(|table| table.path.display().to_string()));
    let skipped = skipped.iter().map(|place| format!("{place}: skipped, because it has no header that is understood"));
    tables.first_mut().ok_or_else(|| Error::in_file(path, NO_HEADER))?.warnings.extend(skipped);
    Ok(tables)
}
