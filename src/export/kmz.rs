//! The picture as a KML ground overlay. It holds none of the user's text.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{Encoded, png};
use crate::geo::{Area, wrap_degrees};
use crate::render::{Band, Legend};
use crate::study::coverage::LayerMap;
use crate::units::Units;

pub fn encode(map: &LayerMap) -> Encoded {
    let Area { south, west, north, east } = map.raster.area;
    let Legend { title, bands, .. } = Legend::of(map);
    let west = wrap_degrees(west);
    let east = wrap_degrees(east);
    let range = bands.map_or_else(String::new, |bands| {
        let meanings: Vec<_> = bands.0.iter().map(Band::meaning).collect();
        format!(" Its bands are: {}.", meanings.join(", "))
    });
    let areas = map.areas().summary(Units::Metric);
    let credit = map.network.terrain.attribution();
    let document = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<kml xmlns="http://www.opengis.net/kml/2.2">
  <GroundOverlay>
    <name>{title}</name>
    <description>{areas}.{range} Hatched ground is unknown. {credit}</description>
    <color>b0ffffff</color>
    <Icon><href>layer.png</href></Icon>
    <LatLonBox><north>{north}</north><south>{south}</south><east>{east}</east><west>{west}</west></LatLonBox>
  </GroundOverlay>
</kml>
"#
    );
    pack([("doc.kml", document.into_bytes()), ("layer.png", png(map)?)])
}

pub fn pack<const N: usize>(files: [(&str, Vec<u8>); N]) -> Encoded {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Deflated))?;
        archive.write_all(&bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}
