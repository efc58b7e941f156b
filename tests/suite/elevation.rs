//! GeoTIFFs as surveys and GDAL write them. The places of projected points come from PROJ's `gdaltransform`.

use std::io::Cursor;

use tiff::encoder::TiffEncoder;
use tiff::tags::Tag;

use crate::support::{Folder, Reply, Server, assert_near, terrarium_tile};
use crate::terrain::ground;

const SIDE: u32 = 100;
const GEOGRAPHIC: [u16; 4] = [1024, 0, 1, 2];
const PROJECTED: [u16; 4] = [1024, 0, 1, 1];
/// In the middle of [`Tiff::inland`].
const MIDDLE: &str = "47.45, 8.55";

/// A GeoTIFF of floats, with a strip for each row.
#[derive(Clone)]
struct Tiff {
    keys: Vec<[u16; 4]>,
    numbers: Vec<(Tag, Vec<f64>)>,
    /// GDAL's metadata, by role.
    items: Vec<(&'static str, &'static str)>,
    compression: u16,
    is_sparse: bool,
}

impl Tiff {
    fn at(keys: &[[u16; 4]], [west, north]: [f64; 2], step: f64) -> Self {
        let numbers = vec![
            (Tag::ModelPixelScaleTag, vec![step, step, 0.0]),
            (Tag::ModelTiepointTag, vec![0.0, 0.0, 0.0, west, north, 0.0]),
        ];
        Self { keys: keys.to_vec(), numbers, items: Vec::new(), compression: 1, is_sparse: false }
    }

    fn inland() -> Self {
        Self::at(&[GEOGRAPHIC], [8.5, 47.5], 0.001)
    }

    fn with(mut self, role: &'static str, text: &'static str) -> Self {
        self.items.push((role, text));
        self
    }

    /// `sample` is given the column and the row. A sparse file leaves out the rows that start with NaN.
    fn bytes(&self, sample: impl Fn(u32, u32) -> f32) -> Vec<u8> {
        let mut bytes = Cursor::new(Vec::new());
        let mut tiff = TiffEncoder::new(&mut bytes).unwrap();
        let mut image = tiff.image_directory().unwrap();
        let mut offsets = Vec::new();
        let mut lengths = Vec::new();
        for row in 0..SIDE {
            let mut strip: Vec<u8> = (0..SIDE).flat_map(|column| sample(column, row).to_ne_bytes()).collect();
            if self.compression == 50_000 {
                // RFC 8878: a frame with a 1 KiB window, and one raw block that is the last.
                let block = ((strip.len() as u32) << 3 | 1).to_le_bytes();
                strip = [&[0x28, 0xb5, 0x2f, 0xfd, 0, 0], &block[..3], &strip].concat();
            }
            let is_left_out = self.is_sparse && sample(0, row).is_nan();
            offsets.push(if is_left_out { 0 } else { image.write_data(&strip[..]).unwrap() as u32 });
            lengths.push(if is_left_out { 0 } else { strip.len() as u32 });
        }
        for (tag, value) in [
            (Tag::ImageWidth, SIDE as u16),
            (Tag::ImageLength, SIDE as u16),
            (Tag::BitsPerSample, 32),
            (Tag::SampleFormat, 3),
            (Tag::PhotometricInterpretation, 1),
            (Tag::RowsPerStrip, 1),
            (Tag::Compression, self.compression),
        ] {
            image.write_tag(tag, value).unwrap();
        }
        image.write_tag(Tag::StripOffsets, &offsets[..]).unwrap();
        image.write_tag(Tag::StripByteCounts, &lengths[..]).unwrap();
        let directory = [&[1, 1, 0, self.keys.len() as u16], self.keys.as_flattened()].concat();
        image.write_tag(Tag::GeoKeyDirectoryTag, &directory[..]).unwrap();
        for (tag, numbers) in &self.numbers {
            image.write_tag(*tag, &numbers[..]).unwrap();
        }
        let items: String =
            self.items.iter().map(|(role, text)| format!("<Item role=\"{role}\">{text}</Item>")).collect();
        image.write_tag(Tag::Unknown(42112), &*format!("<GDALMetadata>{items}</GDALMetadata>")).unwrap();
        image.finish().unwrap();
        bytes.into_inner()
    }

    fn ground(&self, position: &str, sample: impl Fn(u32, u32) -> f32) -> Option<f64> {
        let folder = Folder::new();
        folder.write("f.tif", self.bytes(sample));
        ground(&folder, "--terrain f.tif", position).as_f64()
    }
}

#[test]
fn units_scale_and_offset_all_count() {
    let in_navd88_feet = Tiff::at(&[GEOGRAPHIC, [4096, 0, 1, 6360]], [8.5, 47.5], 0.001);
    let mut by_tie_point = Tiff::at(&[GEOGRAPHIC, [4096, 0, 1, 5703]], [8.5, 47.5], 0.001);
    by_tie_point.numbers[0].1[2] = 0.5;
    by_tie_point.numbers[1].1[5] = 20.0;
    for (tiff, metres) in [
        (Tiff::inland(), 1000.0),
        (Tiff::at(&[GEOGRAPHIC, [4099, 0, 1, 9002]], [8.5, 47.5], 0.001), 304.8),
        (in_navd88_feet.clone(), 304.8),
        (in_navd88_feet.with("unittype", "m"), 1000.0),
        (Tiff::inland().with("unittype", "ft"), 304.8),
        (Tiff::inland().with("unittype", "cm"), 10.0),
        (Tiff::inland().with("scale", "0.1").with("offset", "-30"), 70.0),
        (Tiff::inland().with("scale", "2").with("offset", "500").with("unittype", "feet"), 762.0),
        (by_tie_point, 520.0),
    ] {
        assert_near(tiff.ground(MIDDLE, |_, _| 1000.0).unwrap(), metres, 0.13);
    }
}

#[test]
fn a_label_of_feet_that_gdalwarp_may_have_left_behind_is_settled_by_other_terrain_or_refused() {
    let folder = Folder::new();
    folder.write("warped.tif", Tiff::inland().with("unittype", "US survey foot").bytes(|_, _| 600.0));
    let refusal = folder.refusal("path 47.45,8.52 47.45,8.58 --terrain warped.tif");
    assert!(
        refusal.contains("warped.tif: its heights may be feet or metres") && refusal.contains("-units ft"),
        "{refusal}"
    );
    for (other, metres) in [(590, 600.0), (190, 182.9)] {
        folder.write("coarse.tif", Tiff::at(&[GEOGRAPHIC], [8.0, 48.0], 0.01).bytes(|_, _| other as f32));
        assert_near(ground(&folder, "--terrain .", MIDDLE).as_f64().unwrap(), metres, 0.5);
        let server = Server::start(move |url| Reply::new(200, terrarium_tile(url, |_| other)));
        let with_tiles = format!("--terrain warped.tif --terrain-url {}", server.tile_url());
        assert_near(ground(&folder, &with_tiles, MIDDLE).as_f64().unwrap(), metres, 0.5);
    }
}

#[test]
fn a_projected_file_lies_where_proj_puts_it() {
    // Transverse Mercator on WGS 84, with its meridian, scale and false easting among the numbers.
    let keys = [
        [3072, 0, 1, 32767],
        [3075, 0, 1, 1],
        [3076, 0, 1, 9001],
        [3080, 34736, 1, 0],
        [3092, 34736, 1, 1],
        [3082, 34736, 1, 2],
    ];
    let mut spelled_out = Tiff::at(&[&[PROJECTED], &keys[..]].concat(), [150_000.0, 5_261_000.0], 10.0);
    spelled_out.numbers.push((Tag::GeoDoubleParamsTag, vec![9.5, 0.9999, 200_000.0]));
    let coded = |code, corner| Tiff::at(&[PROJECTED, [3072, 0, 1, code]], corner, 10.0).with("unittype", "m");
    // Each place is 750 units east and south of the corner, which is 74.5 pixels from the middle of the first.
    for (tiff, position) in [
        (coded(32632, [461_000.0, 5_261_000.0]), "47.4945589, 8.4921743"),
        (coded(27700, [420_000.0, 431_000.0]), "53.7681862, -1.6866807"),
        (coded(2227, [6_200_000.0, 2_101_000.0]), "37.7562854, -121.7484765"),
        (coded(2193, [1_750_000.0, 5_431_000.0]), "-41.2651169, 174.7996679"),
        (coded(28992, [190_000.0, 451_000.0]), "52.0394215, 5.9082550"),
        (spelled_out, "47.4796203, 8.8465140"),
    ] {
        assert_near(tiff.ground(position, |column, _| 10.0 * column as f32).unwrap(), 745.0, 4.0);
        assert_near(tiff.ground(position, |_, row| 10.0 * row as f32).unwrap(), 745.0, 4.0);
    }
}

#[test]
fn projected_tiles_meet_without_a_crack_and_end_at_their_edge() {
    let folder = Folder::new();
    for (name, west) in [("west.tif", 460_500.0), ("east.tif", 461_500.0)] {
        folder.write(name, Tiff::at(&[PROJECTED, [3072, 0, 1, 32632]], [west, 5_261_000.0], 10.0).bytes(|_, _| 400.0));
    }
    assert_eq!(folder.result("path 47.4985753,8.4848330 47.4945589,8.4921743 --terrain .")["terrain_missing"], false);
    assert!(ground(&folder, "--terrain .", "47.4910, 8.4900").is_null());
}

#[test]
fn a_matrix_places_a_file_even_upside_down() {
    let mut tiff = Tiff::inland();
    for (per_row, first_row, expected) in [(-0.001, 47.5, 195.0), (0.001, 47.4, 795.0)] {
        let matrix = [[0.001, 0.0, 0.0, 8.5], [0.0, per_row, 0.0, first_row], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
        tiff.numbers = vec![(Tag::ModelTransformationTag, matrix.concat())];
        assert_near(tiff.ground("47.48, 8.55", |_, row| 10.0 * row as f32).unwrap(), expected, 0.5);
    }
}

#[test]
fn omitted_blocks_and_undeclared_marks_are_missing_ground() {
    let sparse = Tiff { is_sparse: true, ..Tiff::inland() };
    for (tiff, mark) in [(sparse, f32::NAN), (Tiff::inland(), -9999.0), (Tiff::inland().with("unittype", "ft"), -999.0)]
    {
        let sample = |_, row| if row < 30 { mark } else { 0.0 };
        assert_eq!([tiff.ground("47.49, 8.55", sample), tiff.ground(MIDDLE, sample)], [None, Some(0.0)], "{mark}");
    }
}

#[test]
fn no_data_is_water_at_sea_but_not_where_it_runs_inland() {
    // The Strait of Dover, whose coasts are at about 1.39° and 1.85° east on this parallel.
    let strait = Tiff::at(&[GEOGRAPHIC], [1.1, 51.5], 0.01);
    let to_the_shore =
        |column, row| if (29..75).contains(&column) && (30..50).contains(&row) { f32::NAN } else { 40.0 };
    assert_eq!(strait.ground("51.1, 1.6", to_the_shore), Some(0.0));
    let into_kent = |column, row| if column < 75 && (25..50).contains(&row) { f32::NAN } else { 40.0 };
    assert_eq!([strait.ground("51.1, 1.6", into_kent), strait.ground("51.18, 1.2", into_kent)], [Some(0.0), None]);
}

#[test]
fn zstandard_is_read_and_what_is_not_names_its_cure() {
    assert_eq!(Tiff { compression: 50_000, ..Tiff::inland() }.ground(MIDDLE, |_, _| 321.0), Some(321.0));
    let folder = Folder::new();
    for (tiff, cure) in [
        (Tiff { compression: 34_887, ..Tiff::inland() }, "gdal_translate -co COMPRESS=DEFLATE"),
        (Tiff::inland().with("unittype", "dBm"), "no known unit of height"),
    ] {
        folder.write("f.tif", tiff.bytes(|_, _| 5.0));
        let refusal = folder.refusal("path 47.45,8.52 47.45,8.58 --terrain f.tif");
        assert!(refusal.contains(cure), "{refusal}");
    }
}

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let folder = Folder::new();
    let elevation = Tiff::inland().bytes(|_, _| 5.0);
    std::fs::create_dir(folder.path("dem")).unwrap();
    folder.write("dem/f.tif", &elevation);
    folder.write("n.csv", "name,lat,lon\nA,47.45,8.55\n");
    folder.result("import n.csv -o p.ron");
    std::fs::copy(folder.path("p.ron"), folder.path("plan.csv")).unwrap();
    for (command, cause) in [
        ("coverage p.ron --terrain dem/f.tif -o dem/../dem/f.tif", "inputs"),
        ("--terrain dem coverage p.ron -o dem/f.tif", "inputs"),
        ("import n.csv -o n.csv --replace", "inputs"),
        ("export plan.csv -o plan.csv", "inputs"),
        ("trace p.ron --events log.csv --measurements ./log.csv", "two outputs"),
    ] {
        assert!(folder.refusal(command).contains(cause), "{command}");
    }
    assert_eq!(std::fs::read(folder.path("dem/f.tif")).unwrap(), elevation);
    assert!(folder.read("n.csv").starts_with("name") && !folder.path("log.csv").exists());
    folder.result("coverage p.ron --terrain dem -o dem/map.png --size 8 --range-km 1");
}
