//! What was seen on each path, and what the model predicts there for each guess at its two ends.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use crate::error::Result;
use crate::geo::LatLon;
use crate::keyed::{Key, Purpose};
use crate::meshcore::{Role, SATURATED_SNR_DB};
use crate::network::{Budget, Station};
use crate::plan::{MAX_LOCAL_ERRORS, NodeId, NodeKey, NodeSettings, Origin, Plan};
use crate::progress::Progress;
use crate::propagation::{End, Model, Paths, Surroundings, Terminal};
use crate::terrain::Terrain;
use crate::units::{Db, Metres};

/// Losses are tabled for masts and surroundings from a quarter to four times the assumed height, an octave apart.
pub const OCTAVES: f32 = 2.0;
const LEVELS: usize = 5;
/// Where a node may really be: as advertised, then two rings of six.
pub const SPOTS: usize = 13;
const RINGS: [Metres; 2] = [Metres(100.0), Metres(250.0)];
/// Unobserved pairs beyond this many, or this many for each observed one, are sampled.
const MAX_UNOBSERVED: usize = 6000;
const UNOBSERVED_PER_OBSERVED: usize = 8;
/// No guess brings a path back from this far under the floor, so it needs no table.
const MAX_SHORTFALL_DB: f32 = 45.0;
/// Drive-test samples this close together are not independent, and count as one.
const DRIVE_CELL: Metres = Metres(150.0);
const MAX_DRIVE_SPOTS: usize = MAX_LOCAL_ERRORS;
pub const SPOTS_PER_RING: usize = 6;
/// Losses are cut off here, so that the tables hold no infinity.
const MAX_LOSS_DB: f64 = 400.0;

/// One end of a path: a node or a spot of a drive test, with the unknowns that may be fitted for it.
pub struct Site {
    /// `None` for a spot of a drive test.
    pub id: Option<NodeId>,
    pub position: LatLon,
    pub settings: NodeSettings,
    /// As it is before calibration.
    pub station: Station,
    pub has_free_loss: bool,
    pub has_free_height: bool,
    pub has_free_noise: bool,
    pub has_free_position: bool,
}

/// What is known of one direction of a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Seen {
    /// Nobody was listening.
    Nothing,
    /// It never showed in the packets, which it may not have had the chance to.
    Unobserved,
    /// A drive test listened in vain.
    Missed,
    Heard {
        is_inferred: bool,
    },
    /// In dB over the decoding floor.
    Reading {
        margin: f32,
        is_lower_bound: bool,
    },
}

impl Seen {
    pub fn is_heard(self) -> bool {
        matches!(self, Self::Heard { .. } | Self::Reading { .. })
    }

    fn reading(snr: f64, is_lower_bound: bool, listener: &NodeSettings) -> Self {
        Self::Reading { margin: (snr - listener.modem().snr_floor().0) as f32, is_lower_bound }
    }
}

/// A pair of sites, with what was observed between them and a table of the predicted loss.
pub struct Path {
    pub ends: [usize; 2],
    /// From the first end, and from the second.
    pub seen: [Seen; 2],
    /// It is from a drive test that logged no misses, so it is here only because it was heard.
    pub hides_misses: bool,
    /// How many like it it stands for.
    pub weight: f32,
    pub distance: Metres,
    /// The margin over the floor, each way, were there no loss.
    lossless: [f32; 2],
    /// By the height of the surroundings, of the first mast and of the second.
    losses: [[[f32; LEVELS]; LEVELS]; LEVELS],
    /// What moving each end to each spot adds to the loss.
    shifts: [[f32; SPOTS]; 2],
    min_loss: f32,
}

/// All the sites and paths that calibration fits the model to.
pub struct Evidence {
    pub sites: Vec<Site>,
    pub paths: Vec<Path>,
    /// Observed links that cannot be held against the model, for want of a position or of terrain.
    pub unusable_links: usize,
}

impl Site {
    pub fn spot(&self, number: usize) -> LatLon {
        let Some(index) = number.checked_sub(1) else { return self.position };
        let ring = index / SPOTS_PER_RING;
        // The outer ring is turned by half a step.
        let bearing = 60.0 * index as f64 + 30.0 * ring as f64;
        self.position.moved(bearing, RINGS[ring]).tidied()
    }

    pub fn height(&self, octaves: f32) -> Metres {
        Metres(self.settings.height_m.0 * libm::exp2(octaves.into()))
    }
}

impl Path {
    /// Whether it says how strong a signal is, and not only that there is one.
    pub fn has_level(&self) -> bool {
        self.seen.iter().any(|seen| matches!(seen, Seen::Reading { .. } | Seen::Missed))
    }

    pub fn is_heard(&self) -> bool {
        self.seen.iter().any(|seen| seen.is_heard())
    }

    /// The margin over the floor each way, with surroundings and masts so many octaves over the assumed, at these spots.
    #[inline]
    pub fn margins(&self, surroundings: f32, masts: [f32; 2], spots: [usize; 2]) -> [f32; 2] {
        let [(plane, deeper), (row, down), (column, across)] = [surroundings, masts[0], masts[1]].map(|octaves| {
            let level = ((octaves + OCTAVES) as usize).min(LEVELS - 2);
            (level, octaves + OCTAVES - level as f32)
        });
        let between = |low: f32, high: f32, share: f32| low + share * (high - low);
        let in_row = |losses: &[f32; LEVELS]| between(losses[column], losses[column + 1], across);
        let in_plane = |losses: &[[f32; LEVELS]; LEVELS]| between(in_row(&losses[row]), in_row(&losses[row + 1]), down);
        let tabled = between(in_plane(&self.losses[plane]), in_plane(&self.losses[plane + 1]), deeper);
        let loss = tabled + self.shifts[0][spots[0]] + self.shifts[1][spots[1]];
        self.lossless.map(|lossless| lossless - loss.max(self.min_loss))
    }

    /// `None` if terrain is missing.
    fn table(plan: &Plan, terrain: &Terrain, sites: &[Site], (ends, seen, weight): UntabledPath) -> Option<Self> {
        let model = plan.links.model();
        let both = ends.map(|end| &sites[end]);
        let stations = both.map(|site| &site.station);
        let frequency = stations[0].path_frequency_mhz(stations[1]);
        let lossless = [0, 1]
            .map(|from| Budget::new(stations[from], stations[1 - from], Db(0.0), &plan.links).over_floor().0 as f32);
        let end_at = |end: usize, spot: usize, height: Metres| {
            let cover = terrain.cover().at(both[end].spot(spot));
            End { height, surroundings: Surroundings::new(both[end].settings.clutter, cover) }
        };
        let mut paths = Paths::new(model, terrain);
        let assumed = both.map(|site| site.height(0.0));
        let mut bare_loss = |spots: [usize; 2], ends: [End; 2]| {
            let [from, to] = [0, 1].map(|end| Terminal::new(terrain, both[end].spot(spots[end]), ends[end]));
            paths.bare_loss(frequency, &from, &to, Db(f64::INFINITY))
        };
        let whole = |model: &Model, bare, ends| model.whole_loss(&bare, frequency, ends).0.min(MAX_LOSS_DB) as f32;
        let as_assumed = stations.map(Station::end);
        let bare_as_assumed = bare_loss([0, 0], as_assumed)?;
        let base = whole(&model, bare_as_assumed, as_assumed);
        let mut path = Self {
            ends,
            seen,
            hides_misses: false,
            weight,
            distance: both[0].position.distance_to(both[1].position),
            lossless,
            losses: [[[base; LEVELS]; LEVELS]; LEVELS],
            shifts: [[0.0; SPOTS]; 2],
            min_loss: base,
        };
        if !path.is_heard() && lossless[0].max(lossless[1]) - base < -MAX_SHORTFALL_DB {
            return Some(path);
        }
        let profile = model.needs_terrain().then(|| terrain.profile(both[0].position, both[1].position)).flatten();
        for (row, column) in (0..LEVELS).flat_map(|row| (0..LEVELS).map(move |column| (row, column))) {
            let levels = [row, column];
            let heights = [0, 1].map(|end| {
                if both[end].has_free_height { both[end].height(levels[end] as f32 - OCTAVES) } else { assumed[end] }
            });
            let raised = [0, 1].map(|end| End { height: heights[end], ..as_assumed[end] });
            let bare = match &profile {
                _ if heights == assumed => bare_as_assumed,
                Some(profile) => model.bare_loss_over(profile, frequency, heights),
                None => bare_loss([0, 0], raised)?,
            };
            for (level, plane) in path.losses.iter_mut().enumerate() {
                let surroundings_scale = libm::exp2(level as f64 - f64::from(OCTAVES));
                plane[row][column] = whole(&Model { surroundings_scale, ..model }, bare, raised);
            }
        }
        for (end, spot) in
            (0..2).filter(|&end| both[end].has_free_position).flat_map(|end| (1..SPOTS).map(move |spot| (end, spot)))
        {
            let spots = if end == 0 { [spot, 0] } else { [0, spot] };
            let moved = [0, 1].map(|end| end_at(end, spots[end], assumed[end]));
            path.shifts[end][spot] = bare_loss(spots, moved).map_or(0.0, |bare| whole(&model, bare, moved) - base);
        }
        let moved = path.shifts.iter().flatten().map(|shift| base + shift);
        path.min_loss = path.losses.iter().flatten().flatten().copied().chain(moved).fold(base, f32::min);
        Some(path)
    }
}

impl Evidence {
    /// `plan` must hold nothing that was fitted.
    pub fn gather(plan: &Plan, terrain: &Terrain, progress: &Progress) -> Result<Self> {
        let ends = plan.observed_links.iter().flat_map(|link| [link.from, link.to]);
        let linked: BTreeSet<_> = ends.collect();
        let driven: BTreeSet<_> = plan.drive_samples.iter().map(|sample| sample.from).collect();
        let has_ground =
            |position: &LatLon| !plan.links.model().needs_terrain() || terrain.height_at(*position).is_some();
        let site = |id: &NodeId| {
            let node = plan.node(*id)?;
            let is_free = |key| matches!(plan.origin_of(node, key), Origin::Assumed | Origin::Plan);
            let settings = plan.settings_of(node);
            Some(Site {
                id: Some(*id),
                position: node.position.filter(has_ground)?,
                station: Station::of_node(plan, terrain, node, &settings),
                settings,
                has_free_loss: is_free(NodeKey::SiteLoss),
                has_free_height: is_free(NodeKey::Height),
                has_free_noise: is_free(NodeKey::NoiseFloor),
                has_free_position: node.unconfirmed_position().is_some() && plan.links.model().needs_terrain(),
            })
        };
        let mut sites: Vec<Site> = linked.union(&driven).filter_map(site).collect();
        let places: BTreeMap<NodeId, usize> =
            sites.iter().enumerate().filter_map(|(place, site)| Some((site.id?, place))).collect();
        let mut observed = BTreeMap::<[usize; 2], [Seen; 2]>::new();
        for link in plan.observed_links.iter() {
            let Some((&from, &to)) = places.get(&link.from).zip(places.get(&link.to)) else { continue };
            let reading = link.snr_db.map(|snr| Seen::reading(snr, link.is_lower_bound(), &sites[to].settings));
            let both_ways = observed.entry([from.min(to), from.max(to)]).or_insert([Seen::Unobserved; 2]);
            both_ways[usize::from(from > to)] = reading.unwrap_or(Seen::Heard { is_inferred: link.inferred });
        }
        let among: Vec<usize> = places.iter().filter(|(id, _)| linked.contains(id)).map(|(_, &place)| place).collect();
        let mut wanted = unobserved(plan, &sites, &among, &observed);
        wanted.extend(observed.into_iter().map(|(ends, seen)| (ends, seen, 1.0)));
        wanted.extend(drive_spots(plan, terrain, &places, &mut sites));
        progress.begin("Working out paths", wanted.len());
        let tabled = wanted.into_par_iter().map(|wanted| {
            progress.advance(1);
            progress.check().map(|()| Path::table(plan, terrain, &sites, wanted))
        });
        let mut paths: Vec<Path> = tabled.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let misses = plan.drive_samples.iter().filter(|sample| sample.snr_db.is_none() && sample.rssi_dbm.is_none());
        let with_misses: BTreeSet<_> = misses.map(|sample| Some(sample.from)).collect();
        for path in paths.iter_mut().filter(|path| sites[path.ends[1]].id.is_none()) {
            path.hides_misses = !with_misses.contains(&sites[path.ends[0]].id);
        }
        let links = paths.iter().filter(|path| sites[path.ends[1]].id.is_some()).flat_map(|path| path.seen);
        Ok(Self {
            unusable_links: plan.observed_links.len() - links.filter(|seen| seen.is_heard()).count(),
            sites,
            paths,
        })
    }

    /// For each site, how many of its paths have a level.
    pub fn levels_by_site(&self) -> Vec<usize> {
        let mut counts = vec![0; self.sites.len()];
        for end in self.paths.iter().filter(|path| path.has_level()).flat_map(|path| path.ends) {
            counts[end] += 1;
        }
        counts
    }

    pub fn is_between_nodes(&self, path: &Path) -> bool {
        self.sites[path.ends[1]].id.is_some()
    }
}

/// The ends of a path, what was seen each way, and its weight.
type UntabledPath = ([usize; 2], [Seen; 2], f32);

fn unobserved(
    plan: &Plan,
    sites: &[Site],
    among: &[usize],
    observed: &BTreeMap<[usize; 2], [Seen; 2]>,
) -> Vec<UntabledPath> {
    let pairs = among.len() * among.len().saturating_sub(1) / 2;
    let kept = MAX_UNOBSERVED.max(UNOBSERVED_PER_OBSERVED * observed.len());
    let share = (kept as f64 / pairs.max(1) as f64).min(1.0);
    let is_kept = |&[first, second]: &[usize; 2]| {
        Key::fixed(Purpose::Calibration).with(first as u64).with(second as u64).uniform() < share
            && !observed.contains_key(&[first, second])
            && sites[first].settings.modem().can_decode(&sites[second].settings.modem())
            && sites[first].position.distance_to(sites[second].position) <= plan.links.max_range()
    };
    let all = among
        .iter()
        .enumerate()
        .flat_map(|(place, &first)| among[place + 1..].iter().map(move |&second| [first, second]));
    all.filter(is_kept).map(|ends| (ends, [Seen::Unobserved; 2], (1.0 / share) as f32)).collect()
}

/// Adds a site for each cell of each node's drive test, with the cell's median sample.
fn drive_spots(
    plan: &Plan,
    terrain: &Terrain,
    places: &BTreeMap<NodeId, usize>,
    sites: &mut Vec<Site>,
) -> Vec<UntabledPath> {
    let handheld = plan.default_settings(Role::Companion);
    let mut cells = BTreeMap::<_, Vec<(f64, bool, LatLon)>>::new();
    for sample in plan.drive_samples.iter() {
        let Some(&from) = places.get(&sample.from) else { continue };
        let cell = sample.position.blurred(DRIVE_CELL);
        // Where the SNR is at its ceiling, the RSSI still tells.
        let by_rssi = sample.rssi_dbm.map(|rssi| rssi - handheld.noise().0);
        let is_saturated = sample.snr_db.is_some_and(|snr| snr >= SATURATED_SNR_DB);
        let snr = if is_saturated {
            by_rssi.into_iter().chain(sample.snr_db).reduce(f64::max)
        } else {
            sample.snr_db.or(by_rssi)
        };
        let is_lower_bound = is_saturated && by_rssi.is_none();
        let entry = (snr.unwrap_or(f64::NEG_INFINITY), is_lower_bound, sample.position);
        cells.entry((from, cell.lat.to_bits(), cell.lon.to_bits())).or_default().push(entry);
    }
    let stride = cells.len().div_ceil(MAX_DRIVE_SPOTS).max(1);
    let mut spot = |from: usize, mut samples: Vec<(f64, bool, LatLon)>| {
        samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (snr, is_lower_bound, position) = samples[samples.len() / 2];
        let seen = if snr.is_finite() { Seen::reading(snr, is_lower_bound, &handheld) } else { Seen::Missed };
        sites.push(Site {
            id: None,
            position,
            settings: handheld.clone(),
            station: Station::new(plan, terrain, &handheld, Some(position)),
            has_free_loss: false,
            has_free_height: false,
            has_free_noise: false,
            has_free_position: false,
        });
        ([from, sites.len() - 1], [seen, Seen::Nothing], 1.0)
    };
    cells.into_iter().step_by(stride).map(|((from, ..), samples)| spot(from, samples)).collect()
}
