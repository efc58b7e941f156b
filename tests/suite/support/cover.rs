//! Land cover laid out as WorldCover's files are: a palette, square Deflate blocks, and every directory first.

use std::io::Write;
use std::sync::Arc;

use ridgehop::geo::{Area, LatLon, Projection, Raster};
use ridgehop::terrain::{Cover, Grid, LandCover, Patch, Posts, Source, Terrain};

const BLOCK: usize = 1024;
const SHORT: u16 = 3;
const LONG: u16 = 4;
const DOUBLE: u16 = 12;
/// The room for the directories and their values.
const HEADER_BYTES: usize = 28_000;

/// A TIFF tag's number, type, count and bytes.
type Entry = (u16, u16, usize, Vec<u8>);

fn shorts(tag: u16, values: &[u16]) -> Entry {
    (tag, SHORT, values.len(), values.iter().flat_map(|value| value.to_le_bytes()).collect())
}

fn longs(tag: u16, values: &[usize]) -> Entry {
    (tag, LONG, values.len(), values.iter().flat_map(|&value| (value as u32).to_le_bytes()).collect())
}

fn doubles(tag: u16, values: &[f64]) -> Entry {
    (tag, DOUBLE, values.len(), values.iter().flat_map(|value| value.to_le_bytes()).collect())
}

/// Square images of `area` with these sides. Only the last has pixels, in the blocks that touch `filled`.
fn geotiff(area: Area, sides: &[usize], filled: Area, class: impl Fn(LatLon) -> u8) -> Vec<u8> {
    let mut header = b"II*\0\x08\0\0\0".to_vec();
    let mut blocks = Vec::new();
    for (image, &side) in sides.iter().enumerate() {
        let across = side.div_ceil(BLOCK);
        let pixel = (area.east - area.west) / side as f64;
        let at = |column: f64, row: f64| LatLon { lat: area.north - row * pixel, lon: area.west + column * pixel };
        let mut starts = vec![0; across * across];
        let mut lengths = vec![0; across * across];
        for block in (0..across * across).filter(|_| image + 1 == sides.len()) {
            let [left, top] = [block % across, block / across].map(|blocks| (blocks * BLOCK) as f64);
            if Area::around([at(left, top), at(left + BLOCK as f64, top + BLOCK as f64)]).unwrap().touches(&filled) {
                let centre = |cell: usize| at(left + (cell % BLOCK) as f64 + 0.5, top + (cell / BLOCK) as f64 + 0.5);
                let mut packer = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
                packer.write_all(&Vec::from_iter((0..BLOCK * BLOCK).map(centre).map(&class))).unwrap();
                let packed = packer.finish().unwrap();
                starts[block] = HEADER_BYTES + blocks.len();
                lengths[block] = packed.len();
                blocks.extend(packed);
            }
        }
        let mut entries = vec![
            longs(254, &[usize::from(image > 0)]),
            longs(256, &[side]),
            longs(257, &[side]),
            shorts(258, &[8]),
            shorts(259, &[8]),
            shorts(262, &[3]),
            shorts(277, &[1]),
            shorts(320, &[0; 768]),
            longs(322, &[BLOCK]),
            longs(323, &[BLOCK]),
            longs(324, &starts),
            longs(325, &lengths),
        ];
        if image == 0 {
            entries.push(doubles(33550, &[pixel, pixel, 0.0]));
            entries.push(doubles(33922, &[0.0, 0.0, 0.0, area.west, area.north, 0.0]));
            entries.push(shorts(34735, &[1, 1, 0, 3, 1024, 0, 1, 2, 1025, 0, 1, 1, 2048, 0, 1, 4326]));
        }
        write_directory(&mut header, entries, image + 1 < sides.len());
    }
    assert!(header.len() <= HEADER_BYTES);
    header.resize(HEADER_BYTES, 0);
    [header, blocks].concat()
}

fn write_directory(file: &mut Vec<u8>, entries: Vec<Entry>, has_next: bool) {
    let values_at = file.len() + 2 + 12 * entries.len() + 4;
    let mut values = Vec::new();
    file.extend((entries.len() as u16).to_le_bytes());
    for (tag, kind, count, mut bytes) in entries {
        file.extend([tag, kind].into_iter().flat_map(u16::to_le_bytes).chain((count as u32).to_le_bytes()));
        if bytes.len() <= 4 {
            bytes.resize(4, 0);
            file.extend(bytes);
        } else {
            file.extend(((values_at + values.len()) as u32).to_le_bytes());
            values.extend(bytes);
        }
    }
    file.extend((if has_next { (values_at + values.len()) as u32 } else { 0 }).to_le_bytes());
    file.extend(values);
}

/// A file of 3° with its south-west corner here, in which only the overview of 75 m has pixels.
pub fn world_cover_tile(south: f64, west: f64, filled: Area, class: impl Fn(LatLon) -> u8) -> Vec<u8> {
    geotiff(Area { south, west, north: south + 3.0, east: west + 3.0 }, &[36_000, 9000, 4500], filled, class)
}

/// `area` is as many degrees wide as it is high.
pub fn land_cover_file(area: Area, class: impl Fn(LatLon) -> u8) -> Vec<u8> {
    geotiff(area, &[BLOCK], area, class)
}

/// Level ground at 100 m round 50° north and 10° east.
pub fn plain(cover: impl Fn(LatLon) -> Option<Cover>) -> Terrain {
    let raster =
        Raster::new(Area { south: 49.6, west: 9.4, north: 50.4, east: 10.6 }, Projection::Geographic, 400, 400);
    let cells = (0..raster.cell_count()).map(|cell| cover(raster.centre_of(cell))).collect();
    let ground = Grid::new(Source::default(), raster, Posts::Cells, (0..raster.cell_count()).map(|_| 100.0));
    let patch = Patch { source: Source::default(), raster, cells };
    Terrain::with_cover([Arc::new(ground)], LandCover::new([Arc::new(patch)]))
}
