//! The losses of the cells along one ray.
//!
//! Only the upper convex hull of the ground can form a horizon, so a block of cells is tested
//! against the hull of what lies before the block rather than against every sample.

use fearless_simd::f32x8;

use super::polar::{Bearings, Cell, Polar};
use super::{CellObstacles, Sweep};
use crate::geo::Ray;
use crate::propagation::clutter::{SLOPE_REACH_M, added_loss, end_loss, fall_of};
use crate::propagation::delta_bullington::{Chord, DeltaBullington, NO_GROUND, Obstruction, Summary};
use crate::propagation::empirical::free_space_at_1m;
use crate::propagation::itm::Itm;
use crate::propagation::{EFFECTIVE_EARTH_RADIUS, ModelKind};
use crate::simd::{Lanes, Level, Select, Simd, SimdBase, SimdFloat, SimdMask, WIDTH, dispatch, log10};
use crate::terrain::{Profile, Sampler, Terrain};
use crate::units::Metres;

/// How many samples short of a cell are read on its own path.
const OWN_SAMPLES: usize = 3;
/// A vertex this close to its neighbours' chord is dropped, or open sea would keep every sample.
const HULL_TOLERANCE_M: f32 = 0.02;
/// A ray in sight can be pinched below the hull, so the highest of every few samples is kept too.
const PEAK_WINDOW: usize = 8;
/// A sample is compared with neighbours up to this far away, before it is tried on the hull.
const MAX_LAG: usize = 6;
/// The earth's drop is this times the square of the distance.
const CURVATURE: f32 = (0.5 / EFFECTIVE_EARTH_RADIUS.0) as f32;

/// Which of a path's samples a ray reads: all near the site, and on a coarse raster only every few after that.
#[derive(Clone, Copy)]
struct Thinning {
    stride: f32,
}

impl Thinning {
    const FULL_SAMPLES: f32 = 64.0;

    /// The path's sample that the ray's `index` holds.
    #[inline(always)]
    fn sample(self, index: f32) -> f32 {
        index + (self.stride - 1.0) * (index - Self::FULL_SAMPLES).max(0.0)
    }

    /// The ray's last index at or before each of the path's samples.
    #[inline(always)]
    fn index<S: Simd>(self, samples: Lanes<S>) -> Lanes<S> {
        samples.min(((samples - Self::FULL_SAMPLES) / self.stride).floor().max(0.0) + Self::FULL_SAMPLES)
    }
}

/// As [`fall_of`] finds it for one path, from the heights at each cell and just short of it.
#[inline(always)]
fn fall_at_cells<S: Simd>(own: [Lanes<S>; OWN_SAMPLES + 1], spacing: Lanes<S>, length: Lanes<S>) -> Lanes<S> {
    let reach = (length * 0.5).min(SLOPE_REACH_M);
    let mut drop = Lanes::splat(length.simd, 0.0);
    for back in 0..OWN_SAMPLES {
        drop += (own[back] - own[back + 1]) * (reach / spacing - back as f32).max(0.0).min(1.0);
    }
    drop / reach
}

/// A tracer works out the losses along one ray after another, reusing its buffers.
pub struct Tracer<'a> {
    job: &'a Sweep,
    polar: &'a Polar,
    obstacles: &'a CellObstacles,
    /// From the site's own surroundings, along this ray.
    site_loss: f32,
    free_space_at_1m: f32,
    diffraction: DeltaBullington,
    itm: Option<Itm>,
    sampler: Sampler<'a>,
    step: f32,
    thinning: Thinning,
    /// Above sea level, from the site outwards, as far as it is known.
    ground: Vec<f32>,
    profile: Profile,
    /// For each block, the last sample that it and all later blocks take from the ray.
    shared: Vec<usize>,
    blocks: Vec<[[f32; WIDTH]; 5]>,
    /// Running totals of height above the site's ground, and of that times the index.
    sums: Vec<[f32; 2]>,
    hull: Vec<Vertex>,
    peaks: Vec<(f32, f32)>,
    /// The samples up to this one are in `hull` and `peaks`.
    absorbed: usize,
}

#[derive(Clone, Copy)]
struct Vertex {
    distance: f32,
    height: f32,
    /// The height less the earth's drop, in which horizons are straight lines.
    level: f32,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(job: &'a Sweep, polar: &'a Polar, obstacles: &'a CellObstacles, terrain: &'a Terrain) -> Self {
        // Two samples to a cell are as exact as the rays' own spacing. Longley-Rice needs them even.
        let stride = (polar.ray_spacing / job.site.step().0 as f32 / 2.0).floor().clamp(1.0, 8.0);
        Self {
            job,
            polar,
            obstacles,
            site_loss: 0.0,
            free_space_at_1m: free_space_at_1m(job.frequency_mhz).0 as f32,
            diffraction: DeltaBullington::standard(job.frequency_mhz),
            itm: (job.model.kind == ModelKind::Itm).then(|| job.model.itm(job.frequency_mhz)),
            sampler: Sampler::new(terrain),
            step: job.site.step().0 as f32,
            thinning: Thinning { stride: if job.model.kind == ModelKind::Itm { 1.0 } else { stride } },
            ground: Vec::new(),
            profile: Profile::default(),
            shared: Vec::new(),
            blocks: Vec::new(),
            sums: Vec::new(),
            hull: Vec::new(),
            peaks: Vec::new(),
            absorbed: 0,
        }
    }

    pub fn trace(&mut self, cells: &[Cell], losses: &mut [f32]) {
        dispatch!(Level::new(), simd => {
            self.read_ground(simd, cells);
            if self.ground.is_empty() {
                return losses.fill(f32::NAN);
            }
            let fall = fall_of(self.ground.iter().copied(), self.step, f32::INFINITY);
            self.site_loss = self.job.model.obstacles(self.job.site.end, fall).loss(self.job.frequency_mhz).0 as f32;
            for (block, (losses, cells)) in losses.chunks_mut(WIDTH).zip(cells.chunks(WIDTH)).enumerate() {
                losses.copy_from_slice(&self.block_losses(simd, block, cells)[..losses.len()]);
            }
        });
    }

    #[inline(always)]
    fn intervals<S: Simd>(&self, distance: Lanes<S>) -> Lanes<S> {
        (distance / self.step).ceil().max(2.0)
    }

    /// The last of the ray's samples that comes before a path's own.
    #[inline(always)]
    fn last_shared<S: Simd>(&self, intervals: Lanes<S>) -> Lanes<S> {
        self.thinning.index((intervals - (OWN_SAMPLES + 1) as f32).max(0.0))
    }

    /// Aims the ray through the middle of its cells and reads the ground along it.
    #[inline(always)]
    fn read_ground<S: Simd>(&mut self, simd: S, cells: &[Cell]) {
        self.blocks.clear();
        self.shared.clear();
        let mut east = Lanes::splat(simd, 0.0);
        let mut north = Lanes::splat(simd, 0.0);
        let mut farthest = Lanes::splat(simd, 0.0);
        for cells in cells.chunks(WIDTH) {
            let Bearings { distance, offset, homeward, east: to_east, north: to_north } =
                self.polar.of_cells(simd, cells);
            east += to_east;
            north += to_north;
            farthest = farthest.max(distance);
            self.shared.push(self.last_shared(self.intervals(distance)).reduce_min() as usize);
            self.blocks.push([
                distance.to_array(),
                offset[0].to_array(),
                offset[1].to_array(),
                homeward[0].to_array(),
                homeward[1].to_array(),
            ]);
        }
        for block in (1..self.shared.len()).rev() {
            self.shared[block - 1] = self.shared[block - 1].min(self.shared[block]);
        }
        let east = f64::from(crate::simd::sum(east));
        let north = f64::from(crate::simd::sum(north)) + 1e-30;
        let length = (east * east + north * north).sqrt();
        let site = self.job.site.position;
        let ray = Ray::heading(site, east / length, north / length);
        let count = self.last_shared(self.intervals(farthest)).reduce_max().max(OWN_SAMPLES as f32) as usize + 1;
        let step = self.job.site.step();
        let thinning = self.thinning;
        let in_full = if thinning.stride == 1.0 { count } else { count.min(Thinning::FULL_SAMPLES as usize) };
        self.ground.clear();
        self.sampler.along(site, &ray, Metres(0.0), step, in_full, &mut self.ground);
        if self.ground.len() == in_full {
            let first = Metres(step.0 * in_full as f64);
            let stride = Metres(step.0 * f64::from(thinning.stride));
            self.sampler.along(site, &ray, first, stride, count - in_full, &mut self.ground);
        }

        let mut totals = [0.0, 0.0];
        let base = self.ground.first().copied().unwrap_or_default();
        self.sums.clear();
        self.sums.extend(self.ground.iter().zip(0_i32..).map(|(height, index)| {
            let sample = thinning.sample(index as f32);
            let share = (height - base) * (sample - thinning.sample(index as f32 - 1.0));
            totals = [totals[0] + share, totals[1] + share * sample];
            totals
        }));
        self.hull.clear();
        self.peaks.clear();
        self.absorbed = 0;
    }

    /// A bit for each sample of the window from `first` that could be on the hull. One that lies below the chord of
    /// two others cannot, and in hills that settles most of them.
    #[inline(always)]
    fn hull_candidates<S: Simd>(&self, simd: S, first: usize) -> u64 {
        let [from, to] =
            [first.saturating_sub(MAX_LAG), first + PEAK_WINDOW + MAX_LAG - 1].map(|index| index as i32 as f32);
        let is_evenly_spaced =
            self.thinning.stride == 1.0 || from >= Thinning::FULL_SAMPLES || to <= Thinning::FULL_SAMPLES;
        if first <= MAX_LAG || !is_evenly_spaced {
            return (1 << PEAK_WINDOW) - 1;
        }
        let spacing = (self.thinning.sample(to) - self.thinning.sample(to - 1.0)) * self.step;
        let ground = &self.ground[first - MAX_LAG..first + PEAK_WINDOW + MAX_LAG];
        let heights = f32x8::from_slice(simd, &ground[MAX_LAG..][..PEAK_WINDOW]);
        let mut candidates = u64::MAX;
        for lag in [1, 3, MAX_LAG] {
            let before = f32x8::from_slice(simd, &ground[MAX_LAG - lag..][..PEAK_WINDOW]);
            let after = f32x8::from_slice(simd, &ground[MAX_LAG + lag..][..PEAK_WINDOW]);
            let reach = spacing * lag as f32;
            candidates &= (heights + reach * reach * CURVATURE).simd_ge((before + after) * 0.5).to_bitmask();
        }
        candidates
    }

    /// Takes whole windows of samples, to a little short of `last`, into the hull and the peaks.
    #[inline(always)]
    fn absorb<S: Simd>(&mut self, simd: S, last: usize) {
        let base = self.ground[0];
        while self.absorbed + PEAK_WINDOW + MAX_LAG <= last {
            let first = self.absorbed + 1;
            let window = &self.ground[first..first + PEAK_WINDOW];
            let point = |place: usize| {
                let distance = self.thinning.sample((first + place) as i32 as f32) * self.step;
                (distance, window[place % PEAK_WINDOW] - base)
            };
            let mut candidates = self.hull_candidates(simd, first);
            while candidates != 0 {
                let (distance, height) = point(candidates.trailing_zeros() as usize);
                candidates &= candidates - 1;
                let next = Vertex { distance, height, level: height - distance * distance * CURVATURE };
                while let [.., before, top] = self.hull[..] {
                    let rise = (top.level - before.level - HULL_TOLERANCE_M) * (next.distance - before.distance);
                    if rise > (next.level - before.level) * (top.distance - before.distance) {
                        break;
                    }
                    self.hull.pop();
                }
                self.hull.push(next);
            }
            let heights = f32x8::from_slice(simd, window);
            self.peaks.push(point(heights.simd_eq(heights.reduce_max()).to_bitmask().trailing_zeros() as usize));
            self.absorbed += PEAK_WINDOW;
        }
    }

    #[inline(always)]
    fn block_losses<S: Simd>(&mut self, simd: S, block: usize, cells: &[Cell]) -> [f32; WIDTH] {
        let parts = &self.blocks[block];
        let length = Lanes::load_array(simd, parts[0]).max(1.0);
        let offset = [Lanes::load_array(simd, parts[1]), Lanes::load_array(simd, parts[2])];
        let homeward = [Lanes::load_array(simd, parts[3]), Lanes::load_array(simd, parts[4])];
        let intervals = self.intervals(length);
        let spacing = length / intervals;
        let last_shared = self.last_shared(intervals);
        let mut unknown = last_shared.simd_ge(self.ground.len() as f32);
        if unknown.all_true() {
            return [f32::NAN; WIDTH];
        }
        let last_shared = last_shared.min(self.ground.len() as f32 - 1.0);

        let mut own = [length; OWN_SAMPLES + 1];
        for (back, heights) in own.iter_mut().enumerate() {
            let metres = spacing * intervals.min(back as f32);
            *heights = self.sampler.heights(
                self.job.site.position,
                offset[0] + homeward[0] * metres,
                offset[1] + homeward[1] * metres,
            );
            unknown |= heights.is_nan();
        }
        let losses = if self.itm.is_some() {
            let mut own_by_lane = [[0.0; WIDTH]; OWN_SAMPLES + 1];
            for (by_lane, heights) in own_by_lane.iter_mut().zip(own) {
                *by_lane = heights.to_array();
            }
            let skipped = unknown.to_bitmask();
            Lanes::load_array(simd, self.itm_losses(intervals.to_array(), spacing.to_array(), own_by_lane, skipped))
        } else {
            self.absorb(simd, self.shared[block].min(self.ground.len() - 1));
            self.diffraction.loss_of(&self.summarise(length, intervals, last_shared, own))
        };
        let obstacles = Lanes::load_array(simd, self.obstacles.of(cells));
        let fall = fall_at_cells(own, spacing, length);
        let ends = end_loss(self.job.frequency_mhz, obstacles, self.job.cell_height.0 as f32, fall) + self.site_loss;
        let ground = losses - log10(length) * 20.0 - self.free_space_at_1m;
        unknown.select(Lanes::splat(simd, f32::NAN), losses + added_loss(ground, ends, length)).to_array()
    }

    #[inline(always)]
    fn summarise<S: Simd>(
        &self,
        length: Lanes<S>,
        intervals: Lanes<S>,
        last_shared: Lanes<S>,
        own: [Lanes<S>; OWN_SAMPLES + 1],
    ) -> Summary<S> {
        let simd = length.simd;
        let model = &self.diffraction;
        let base = self.ground[0];
        let start = self.job.site.end.height.0 as f32;
        let end_ground = own[0] - base;
        let chord = Chord {
            length,
            start: Lanes::splat(simd, start),
            slope: (end_ground + (self.job.cell_height.0 as f32 - start)) / length,
        };
        let nothing = Lanes::splat(simd, 0.0);
        let no_ground = Lanes::splat(simd, NO_GROUND);

        let mut totals = [[0.0; WIDTH]; 2];
        for (lane, last) in last_shared.to_array().into_iter().enumerate() {
            let [plain, weighted] = self.sums[last as i32 as usize];
            totals[0][lane] = plain;
            totals[1][lane] = weighted;
        }
        let mut sums = [Lanes::load_array(simd, totals[0]), Lanes::load_array(simd, totals[1])];
        let mut obstruction = Obstruction::none(simd);
        let spacing = length / intervals;
        for (back, heights) in own.into_iter().enumerate().skip(1) {
            let index = intervals - back as f32;
            let height = heights - base;
            let is_inner = index.simd_gt(0.0);
            sums = [sums[0] + is_inner.select(height, nothing), sums[1] + is_inner.select(height * index, nothing)];
            obstruction.add(model, &chord, index.max(1.0) * spacing, is_inner.select(height, no_ground));
        }
        for vertex in &self.hull {
            obstruction.add(model, &chord, Lanes::splat(simd, vertex.distance), Lanes::splat(simd, vertex.height));
        }
        for index in self.absorbed + 1..=last_shared.reduce_max() as usize {
            let height = Lanes::splat(simd, self.ground[index] - base);
            let index = index as i32 as f32;
            obstruction.add(
                model,
                &chord,
                Lanes::splat(simd, self.thinning.sample(index) * self.step),
                last_shared.simd_ge(index).select(height, no_ground),
            );
        }
        if obstruction.any_in_sight() {
            for &(distance, height) in &self.peaks {
                obstruction.add(model, &chord, Lanes::splat(simd, distance), Lanes::splat(simd, height));
            }
        }
        Summary { chord, obstruction, intervals, end_ground, sums }
    }

    /// Longley-Rice looks at the whole profile, so each cell gets one of its own.
    #[inline(never)]
    fn itm_losses(
        &mut self,
        intervals: [f32; WIDTH],
        spacing: [f32; WIDTH],
        own: [[f32; WIDTH]; OWN_SAMPLES + 1],
        skipped: u64,
    ) -> [f32; WIDTH] {
        std::array::from_fn(|lane| {
            let Some(itm) = self.itm.as_ref().filter(|_| skipped >> lane & 1 == 0) else { return f32::NAN };
            let count = intervals[lane] as usize + 1;
            self.profile.step = Metres(spacing[lane].into());
            self.profile.heights.clear();
            self.profile.heights.extend(&self.ground[..count.saturating_sub(own.len())]);
            self.profile.heights.extend(own.iter().take(count).rev().map(|heights| heights[lane]));
            itm.loss(&self.profile, [self.job.site.end.height, self.job.cell_height]).0 as f32
        })
    }
}
