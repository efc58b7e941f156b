//! Land cover in a GeoTIFF, whole or block by block.
//!
//! The `tiff` library reads the directories, but it refuses the pixels of an image with a palette, as
//! WorldCover is. So the blocks are unpacked here, which also suits blocks that arrive one by one.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use tiff::decoder::{ChunkType, Decoder};
use tiff::tags::Tag;

use super::{Cover, Patch};
use crate::choice::Choice;
use crate::geo::{Area, LatLon, Projection, Raster};
use crate::terrain::formats::{DecodeError, MAX_SAMPLES, Placement, source};
use crate::units::Metres;

/// Finer cells are gathered, and the coarsest overview within this is read.
const MAX_CELL_SIZE: Metres = Metres(80.0);
const MAX_OVERVIEWS: usize = 32;

const UNCOMPRESSED: u16 = 1;
const LZW: u16 = 5;
const DEFLATE: [u16; 2] = [8, 32946];
const HORIZONTAL_PREDICTOR: u16 = 2;
const REDUCED_IMAGE: u32 = 1;

/// Where the blocks of one image are in the file, and on the map.
pub(super) struct Layout {
    raster: Raster,
    block_width: usize,
    block_height: usize,
    blocks: Vec<Range<u64>>,
    compression: u16,
    has_predictor: bool,
}

fn is_one_band_of_bytes(decoder: &mut Decoder<impl Read + Seek>) -> bool {
    decoder.find_tag_unsigned_vec::<u16>(Tag::BitsPerSample).is_ok_and(|bits| bits == Some(vec![8]))
}

/// The ground that the file covers; `None` if it is not one band of bytes.
pub fn area_if_land_cover(path: &Path) -> Result<Option<Area>, DecodeError> {
    let decoder = File::open(path).ok().and_then(|file| Decoder::new(BufReader::new(file)).ok());
    let Some(mut decoder) = decoder else { return Ok(None) };
    if !is_one_band_of_bytes(&mut decoder) {
        return Ok(None);
    }
    Layout::read(&mut decoder).map(|layout| Some(layout.raster.area))
}

pub(super) fn load(name: String, path: &Path) -> Result<Patch, DecodeError> {
    let mut decoder = Decoder::new(BufReader::new(File::open(path)?))?;
    let layout = Layout::read(&mut decoder)?;
    let file = decoder.inner();
    let width = layout.raster.width;
    let mut classes = vec![0; layout.raster.cell_count()];
    for (block, bytes) in layout.blocks.iter().enumerate() {
        let mut packed = Vec::new();
        file.seek(SeekFrom::Start(bytes.start))?;
        file.by_ref().take(bytes.end - bytes.start).read_to_end(&mut packed)?;
        let (columns, rows) = layout.pixels_of(block);
        let unpacked = layout.unpack(block, &packed)?;
        for (row, found) in rows.zip(unpacked.chunks(columns.len())) {
            classes[row * width..][columns.clone()].copy_from_slice(found);
        }
    }
    let source = source(name, &classes, false);
    let (raster, cells) = downsample(layout.raster, &classes)?;
    Ok(Patch { source, raster, cells })
}

impl Layout {
    /// From the start of a file whose directories all come first.
    pub(super) fn of_header(header: &[u8]) -> Result<Self, DecodeError> {
        Self::read(&mut Decoder::new(std::io::Cursor::new(header))?)
    }

    fn read(decoder: &mut Decoder<impl Read + Seek>) -> Result<Self, DecodeError> {
        let Placement { mut raster, warp: None, .. } = Placement::read(decoder)? else {
            return Err("land cover must be in latitude and longitude; use gdalwarp -t_srs EPSG:4326 -r mode".into());
        };
        let mut image = 0;
        for overview in 1..=MAX_OVERVIEWS {
            if !decoder.more_images() {
                break;
            }
            decoder.next_image()?;
            let (width, height) = decoder.dimensions()?;
            let coarser = Raster::new(raster.area, Projection::Geographic, width as usize, height as usize);
            let is_overview = decoder.find_tag_unsigned(Tag::NewSubfileType)? == Some(REDUCED_IMAGE);
            if is_overview && coarser.width < raster.width && coarser.cell_size(0).1 <= MAX_CELL_SIZE {
                image = overview;
                raster = coarser;
            }
        }
        decoder.seek_to_image(image)?;
        if !is_one_band_of_bytes(decoder) {
            return Err("land cover is one band of bytes, and this is not".into());
        }
        let (block_width, block_height) = decoder.chunk_dimensions();
        let block_width = block_width.max(1) as usize;
        let block_height = block_height.max(1) as usize;
        if raster.cell_count().max(block_width * block_height.min(raster.height)) > MAX_SAMPLES {
            return Err("this land cover has over 150 million pixels; give it overviews with gdaladdo -r mode".into());
        }
        let [starts, lengths] = match decoder.get_chunk_type() {
            ChunkType::Tile => [Tag::TileOffsets, Tag::TileByteCounts],
            ChunkType::Strip => [Tag::StripOffsets, Tag::StripByteCounts],
        };
        let starts = decoder.get_tag_u64_vec(starts)?;
        let lengths = decoder.get_tag_u64_vec(lengths)?;
        let blocks: Vec<_> =
            starts.into_iter().zip(lengths).map(|(start, length)| start..start.saturating_add(length)).collect();
        if blocks.len() != raster.width.div_ceil(block_width) * raster.height.div_ceil(block_height) {
            return Err("the GeoTIFF's blocks do not fill its image".into());
        }
        Ok(Self {
            raster,
            block_width,
            block_height,
            blocks,
            compression: decoder.find_tag_unsigned(Tag::Compression)?.unwrap_or(UNCOMPRESSED),
            has_predictor: decoder.find_tag_unsigned(Tag::Predictor)? == Some(HORIZONTAL_PREDICTOR),
        })
    }

    fn blocks_across(&self) -> usize {
        self.raster.width.div_ceil(self.block_width)
    }

    /// `None` off the image, and in a block that the file leaves out.
    pub(super) fn block_at(&self, point: LatLon) -> Option<usize> {
        let cell = self.raster.cell_at(point)?;
        let row = cell / self.raster.width;
        let column = cell % self.raster.width;
        let block = row / self.block_height * self.blocks_across() + column / self.block_width;
        (!self.blocks[block].is_empty()).then_some(block)
    }

    pub(super) fn bytes_of(&self, block: usize) -> Range<u64> {
        self.blocks[block].clone()
    }

    /// Its columns and rows, without the padding at the image's edges.
    fn pixels_of(&self, block: usize) -> (Range<usize>, Range<usize>) {
        let left = block % self.blocks_across() * self.block_width;
        let top = block / self.blocks_across() * self.block_height;
        (left..self.raster.width.min(left + self.block_width), top..self.raster.height.min(top + self.block_height))
    }

    /// The classes of [`Self::pixels_of`], in rows.
    fn unpack(&self, block: usize, packed: &[u8]) -> Result<Vec<u8>, DecodeError> {
        let (columns, rows) = self.pixels_of(block);
        let mut padded = vec![0; self.block_width * rows.len()];
        match self.compression {
            _ if self.blocks[block].is_empty() => {}
            UNCOMPRESSED => (&mut &*packed).read_exact(&mut padded)?,
            LZW => unpack_lzw(packed, &mut padded)?,
            method if DEFLATE.contains(&method) => flate2::read::ZlibDecoder::new(packed).read_exact(&mut padded)?,
            _ => return Err("its compression is not read; convert it with gdal_translate -co COMPRESS=DEFLATE".into()),
        }
        let mut classes = Vec::with_capacity(columns.len() * rows.len());
        for row in padded.chunks_mut(self.block_width) {
            if self.has_predictor {
                for column in 1..row.len() {
                    row[column] = row[column].wrapping_add(row[column - 1]);
                }
            }
            classes.extend_from_slice(&row[..columns.len()]);
        }
        Ok(classes)
    }

    /// One downloaded block.
    pub(super) fn patch(&self, name: &str, block: usize, packed: &[u8]) -> Result<Patch, DecodeError> {
        let classes = self.unpack(block, packed)?;
        let (columns, rows) = self.pixels_of(block);
        let (raster, cells) = downsample(part_of(&self.raster, columns, rows), &classes)?;
        Ok(Patch { source: source(format!("{name}, block {block}"), packed, true), raster, cells })
    }
}

fn unpack_lzw(mut packed: &[u8], mut room: &mut [u8]) -> Result<(), DecodeError> {
    let mut decoder = weezl::decode::Decoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
    while !room.is_empty() {
        let step = decoder.decode_bytes(packed, room);
        step.status?;
        if step.consumed_in + step.consumed_out == 0 {
            return Err("a block is cut short".into());
        }
        packed = &packed[step.consumed_in..];
        room = &mut room[step.consumed_out..];
    }
    Ok(())
}

/// The ranges may run past the raster's edges.
fn part_of(raster: &Raster, columns: Range<usize>, rows: Range<usize>) -> Raster {
    let area = Area {
        south: raster.latitude(rows.end as f64 - 0.5),
        west: raster.longitude(columns.start as f64 - 0.5),
        north: raster.latitude(rows.start as f64 - 0.5),
        east: raster.longitude(columns.end as f64 - 0.5),
    };
    Raster::new(area, Projection::Geographic, columns.len(), rows.len())
}

/// The commonest cover in each square of pixels that fits in [`MAX_CELL_SIZE`]. A tie goes to the taller.
fn downsample(pixels: Raster, classes: &[u8]) -> Result<(Raster, Vec<Option<Cover>>), DecodeError> {
    let side = ((MAX_CELL_SIZE.0 / pixels.cell_size(0).1.0) as usize).clamp(1, pixels.width.max(pixels.height));
    let width = pixels.width.div_ceil(side);
    let height = pixels.height.div_ceil(side);
    let covers: Vec<_> = (0..=u8::MAX).map(Cover::of_class).collect();
    let mut cells = Vec::with_capacity(width * height);
    for band in classes.chunks(side * pixels.width) {
        let mut votes = vec![[0_u32; Cover::ALL.len()]; width];
        for row in band.chunks(pixels.width) {
            for (votes, square) in votes.iter_mut().zip(row.chunks(side)) {
                for &class in square {
                    if let Some(cover) = covers[usize::from(class)].as_ref().map_err(DecodeError::clone)? {
                        votes[cover.index()] += 1;
                    }
                }
            }
        }
        let winner = |votes: &[u32; Cover::ALL.len()]| {
            let commonest = Cover::ALL.iter().rev().max_by_key(|cover| votes[cover.index()]);
            commonest.copied().filter(|cover| votes[cover.index()] > 0)
        };
        cells.extend(votes.iter().map(winner));
    }
    let area = part_of(&pixels, 0..width * side, 0..height * side).area;
    Ok((Raster::new(area, Projection::Geographic, width, height), cells))
}
