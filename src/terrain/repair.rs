//! Turns elevation data into the surface that radio waves meet: water instead of the sea floor,
//! no spikes, and no pinholes.

use super::grid::{PER_METRE, VOID, encode};
use crate::geo::{Area, Projection, Raster, atlas};
use crate::units::Metres;

/// No polder or delta lies lower. Outside the basins below, anything deeper is sea floor.
const LOWEST_POLDER_M: f32 = -12.0;
/// A sample this far above or below all eight of its neighbours is an error, not a mountain.
const SPIKE_M: f32 = 150.0;
/// Voids are filled this many samples in from their rim. The middle of a larger one stays missing.
const VOID_REACH: usize = 3;
/// How far out the atlas's coasts can be.
const COAST_ERROR: Metres = Metres(1500.0);

/// Basins well below sea level: south, west, north, east, and the lowest ground or water surface.
const BASINS: [(f64, f64, f64, f64, f32); 14] = [
    (30.5, 35.1, 33.1, 35.8, -435.0),     // Dead Sea and Jordan valley
    (35.5, -117.3, 36.9, -116.4, -86.0),  // Death Valley
    (32.4, -116.4, 33.9, -115.2, -73.0),  // Salton Sea
    (36.4, 45.0, 50.5, 55.0, -28.0),      // Caspian Sea
    (28.7, 24.4, 30.6, 29.3, -133.0),     // Qattara and Siwa
    (29.0, 30.2, 29.7, 31.1, -45.0),      // Faiyum
    (42.3, 88.3, 43.0, 90.0, -154.0),     // Turpan
    (11.58, 42.25, 11.8, 42.48, -155.0),  // Lake Assal
    (12.9, 39.9, 14.7, 40.65, -125.0),    // Danakil
    (33.7, 5.8, 34.7, 8.0, -40.0),        // Chott Melrhir
    (-29.6, 136.6, -27.6, 138.0, -15.0),  // Lake Eyre
    (18.3, -71.95, 18.6, -71.3, -45.0),   // Lake Enriquillo
    (-49.9, -68.7, -49.3, -68.1, -105.0), // Laguna del Carbón
    (-40.6, -65.9, -40.1, -64.8, -72.0),  // Bajo del Gualicho
];

pub(super) fn repair(posts: &mut [u16], raster: &Raster) {
    flood_the_sea(posts, raster);
    remove_spikes(posts, raster.width);
    fill_voids(posts, raster.width);
}

fn flood_the_sea(posts: &mut [u16], raster: &Raster) {
    let sea_level = encode(0.0);
    let lowest_polder = encode(LOWEST_POLDER_M);
    let lowest = posts.iter().copied().min().unwrap_or(VOID);
    // Survey files give the sea as zero unless they show real depths; a tile may be all shallows.
    let has_sea_floor = lowest < if raster.projection == Projection::WebMercator { sea_level } else { lowest_polder };
    if !has_sea_floor {
        return;
    }
    let basins: Vec<_> = (BASINS.iter())
        .map(|&(south, west, north, east, floor)| (Area { south, west, north, east }, encode(floor)))
        .filter(|(area, _)| area.touches(&raster.area))
        .collect();
    let is_land = atlas::land_mask(raster);
    for (cell, post) in posts.iter_mut().enumerate().filter(|(_, post)| **post < sea_level) {
        *post = match basins.iter().find(|(area, _)| area.contains(raster.centre_of(cell))) {
            Some(&(_, floor)) => floor.max(*post),
            None if is_land[cell] && *post >= lowest_polder => *post,
            None => sea_level,
        };
    }
}

/// Makes sea of the voids that the atlas puts at sea. Its coast is rough, so the sea reaches on to the survey's own
/// shore, and keeps clear of any void that runs inland: that is ground which the survey left out.
pub(super) fn flood_voids_at_sea(posts: &mut [u16], raster: &Raster) {
    if !posts.contains(&VOID) {
        return;
    }
    let mut is_sea = atlas::land_mask(raster);
    for (flag, &post) in is_sea.iter_mut().zip(&*posts) {
        *flag = !*flag && post == VOID;
    }
    if !is_sea.contains(&true) {
        return;
    }
    let (across, down) = raster.cell_size(raster.height / 2);
    let steps = (COAST_ERROR.0 / across.0.min(down.0)).ceil() as usize;
    spread_through_voids(&mut is_sea, posts, raster.width, steps);
    let mut is_unknown: Vec<bool> = posts.iter().zip(&is_sea).map(|(&post, &sea)| post == VOID && !sea).collect();
    spread_through_voids(&mut is_unknown, posts, raster.width, 2 * steps);
    for (cell, post) in posts.iter_mut().enumerate() {
        if is_sea[cell] && !is_unknown[cell] {
            *post = encode(0.0);
        }
    }
}

/// Also marks the voids that lie within `steps` of a marked cell, by way of other voids.
fn spread_through_voids(marked: &mut [bool], posts: &[u16], width: usize, steps: usize) {
    let is_open = |marked: &[bool], cell: usize| posts.get(cell) == Some(&VOID) && !marked[cell];
    let mut front: Vec<usize> = (0..posts.len())
        .filter(|&cell| marked[cell] && neighbours(width, cell).any(|other| is_open(marked, other)))
        .collect();
    for _ in 0..steps {
        for other in std::mem::take(&mut front).into_iter().flat_map(|cell| neighbours(width, cell)) {
            if is_open(marked, other) {
                marked[other] = true;
                front.push(other);
            }
        }
    }
}

/// Those of the last row include cells past the end.
fn neighbours(width: usize, cell: usize) -> impl Iterator<Item = usize> + Clone {
    let row = cell / width;
    let column = cell % width;
    (row.saturating_sub(1)..=row + 1)
        .flat_map(move |row| {
            (column.saturating_sub(1)..(column + 2).min(width)).map(move |column| row * width + column)
        })
        .filter(move |&other| other != cell)
}

fn known_neighbours(posts: &[u16], width: usize, cell: usize) -> impl Iterator<Item = u16> + Clone {
    neighbours(width, cell).filter_map(|other| posts.get(other).copied().filter(|&post| post != VOID))
}

fn remove_spikes(posts: &mut [u16], width: usize) {
    let jump = (SPIKE_M * PER_METRE) as u16;
    for start in (0..posts.len()).step_by(width) {
        let row = &posts[start..start + width];
        if row.iter().zip(&row[1..]).fold(0, |steepest, (a, b)| a.abs_diff(*b).max(steepest)) <= jump {
            continue;
        }
        for cell in start..start + width {
            let post = posts[cell];
            let around = known_neighbours(posts, width, cell);
            let stands_alone = around.clone().all(|other| other.saturating_add(jump) < post)
                || around.clone().all(|other| post.saturating_add(jump) < other);
            if stands_alone && around.count() >= 3 {
                posts[cell] = VOID;
            }
        }
    }
}

fn fill_voids(posts: &mut [u16], width: usize) {
    for _ in 0..VOID_REACH {
        if !posts.contains(&VOID) {
            return;
        }
        let mean_around = |cell| {
            let around = known_neighbours(posts, width, cell);
            let mean = around.clone().map(usize::from).sum::<usize>().checked_div(around.count())?;
            Some((cell as u32, mean as u16))
        };
        // Whole rows of void, such as a survey's sea, have no rim to fill.
        let has_ground: Vec<bool> = posts.chunks(width).map(|row| row.iter().any(|&post| post != VOID)).collect();
        let rows =
            (0..has_ground.len()).filter(|&row| has_ground[row.saturating_sub(1)..].iter().take(3).any(|&has| has));
        let voids = rows.flat_map(|row| row * width..(row + 1) * width).filter(|&cell| posts[cell] == VOID);
        let filled: Vec<_> = voids.filter_map(mean_around).collect();
        for (cell, mean) in filled {
            posts[cell as usize] = mean;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Repairs three copies of `row` placed at (`south`, `west`), and returns the middle one.
    fn repaired(south: f64, west: f64, rows: [&[f32]; 3]) -> Vec<u16> {
        let area = Area { south, west, north: south + 0.003, east: west + 0.005 };
        let width = rows[0].len();
        let mut posts: Vec<_> = rows.concat().into_iter().map(encode).collect();
        repair(&mut posts, &Raster::new(area, Projection::Geographic, width, 3));
        posts[width..2 * width].to_vec()
    }

    #[test]
    fn the_sea_floor_and_a_void_in_it_become_the_water_surface() {
        let row = [20.0, -80.0, -32768.0, -80.0, 20.0];
        assert_eq!(repaired(60.1, 5.0, [&row; 3]), [20.0, 0.0, 0.0, 0.0, 20.0].map(encode));
    }

    #[test]
    fn land_below_sea_level_stays_there() {
        let flevoland = (52.45, 5.55);
        let north_sea = (54.0, 4.0);
        let row = [-4.0, -4.0, -30.0];
        assert_eq!(repaired(flevoland.0, flevoland.1, [&row; 3]), [-4.0, -4.0, 0.0].map(encode));
        assert_eq!(repaired(north_sea.0, north_sea.1, [&row; 3]), [0.0; 3].map(encode));
        assert_eq!(repaired(36.23, -116.8, [&[-80.0, -70.0]; 3]), [-80.0, -70.0].map(encode));
        assert_eq!(repaired(39.0, 51.0, [&[-700.0, -20.0]; 3]), [-28.0, -20.0].map(encode));
    }

    #[test]
    fn a_spike_goes_but_a_knife_edge_ridge_stays() {
        let flat = [100.0; 3];
        let peaked = [100.0, 900.0, 100.0];
        assert_eq!(repaired(47.0, 10.0, [&flat, &peaked, &flat]), flat.map(encode));
        assert_eq!(repaired(47.0, 10.0, [&peaked; 3]), peaked.map(encode));
    }
}
