//! The reference attenuation: the median loss beyond free space, in dB. Metres and radians.
//!
//! The model draws a straight line through two diffraction losses, then joins it to a two-ray
//! curve at short range and to a scatter line at long range.

use std::f64::consts::{FRAC_PI_2, PI, SQRT_2};

use libm::{cbrt, exp, log, log10};

use super::geometry::{End, Geometry, irregular_share};
use super::{Conditions, Polarization};

/// This holds the wave's frequency and the ground's impedance at that frequency.
pub struct Wave {
    mhz: f64,
    cube_root_mhz: f64,
    /// Radians per metre.
    number: f64,
    /// The ground's transfer impedance, real and imaginary.
    impedance: (f64, f64),
}

impl Wave {
    pub fn new(conditions: &Conditions) -> Self {
        let mhz = conditions.freq_mhz;
        let real = conditions.permittivity;
        let imaginary = 18_000.0 * conditions.conductivity / mhz;
        let root_real = ((libm::hypot(real - 1.0, imaginary) + real - 1.0) / 2.0).sqrt();
        let root_imaginary = imaginary / (2.0 * root_real);
        let norm = real * real + imaginary * imaginary;
        let impedance = match conditions.polarization {
            Polarization::Horizontal => (root_real, root_imaginary),
            Polarization::Vertical => (
                (root_real * real + root_imaginary * imaginary) / norm,
                (root_imaginary * real - root_real * imaginary) / norm,
            ),
        };
        Self { mhz, cube_root_mhz: cbrt(mhz), number: mhz / 47.7, impedance }
    }
}

#[derive(Clone, Copy)]
struct Line {
    intercept: f64,
    slope: f64,
}

impl Line {
    fn through(near: f64, near_loss: f64, far: f64, far_loss: f64) -> Self {
        let slope = (far_loss - near_loss) / (far - near);
        Self { intercept: near_loss - slope * near, slope }
    }

    fn at(self, distance: f64) -> f64 {
        self.intercept + self.slope * distance
    }
}

struct Case<'a> {
    wave: &'a Wave,
    path: &'a Geometry,
    /// The sum of the two horizon distances, over this terrain and over a smooth earth.
    horizons: f64,
    smooth_horizons: f64,
    /// The sum of the two horizon angles.
    bend: f64,
}

pub fn reference(wave: &Wave, path: &Geometry) -> f64 {
    let [first, second] = &path.ends;
    let horizons = first.horizon_distance + second.horizon_distance;
    let case = Case {
        wave,
        path,
        horizons,
        smooth_horizons: path.smooth_horizon(first) + path.smooth_horizon(second),
        bend: (first.horizon_angle + second.horizon_angle).max(-horizons / path.earth_radius),
    };
    let scale = cbrt(path.earth_radius * path.earth_radius) / wave.cube_root_mhz;
    let diffraction = case.diffraction_line(scale);
    let loss = if path.length < case.smooth_horizons {
        case.within_smooth_horizon(diffraction)
    } else {
        case.beyond_smooth_horizon(diffraction, scale)
    };
    loss.max(0.0)
}

impl Case<'_> {
    fn angle_at(&self, distance: f64) -> f64 {
        self.bend + distance / self.path.earth_radius
    }

    /// The RMS deviation of the ground within the first Fresnel zone.
    fn roughness(&self, distance: f64) -> f64 {
        let spread = self.path.irregularity * irregular_share(distance);
        0.78 * spread * exp(-0.5 * spread.sqrt().sqrt())
    }

    /// Vogler's normalised length of an arc, and his surface parameter K.
    fn normalised_arc(&self, length: f64, radius: f64) -> (f64, f64) {
        let curvature = cbrt(4.0 / 3.0 * 6370e3 / radius);
        let (real, imaginary) = self.wave.impedance;
        let surface = 0.017_778 * curvature / (self.wave.cube_root_mhz * (real * real + imaginary * imaginary).sqrt());
        ((1.607 - surface) * curvature * curvature * self.wave.cube_root_mhz * length / 1000.0, surface)
    }

    /// A blend of two knife edges and a rounded earth, weighted by roughness.
    fn diffraction_line(&self, scale: f64) -> Line {
        let wave = self.wave;
        let ends = &self.path.ends;
        let arcs = ends.map(|end| {
            self.normalised_arc(end.horizon_distance, 0.5 * end.horizon_distance.powi(2) / end.effective_height)
        });
        let height_gains = height_gain(arcs[0]) + height_gain(arcs[1]);
        let masts = ends[0].mast * ends[1].mast;
        let clutter = (5.0 * log10(1.0 + 1e-5 * masts * wave.mhz * self.roughness(self.smooth_horizons))).min(15.0);
        let siting = (1.0 + (ends[0].effective_height * ends[1].effective_height - masts) / (masts + 10.0)).sqrt();
        let loss_at = |distance: f64| {
            let angle = self.angle_at(distance);
            let between = distance - self.horizons;
            let edge = |end: &End| {
                let nu_squared = wave.number / (4.0 * PI) * angle * angle * end.horizon_distance * between
                    / (between + end.horizon_distance);
                if nu_squared < 5.76 {
                    6.02 + 9.11 * nu_squared.sqrt() - 1.27 * nu_squared
                } else {
                    12.953 + 10.0 * log10(nu_squared)
                }
            };
            let arc = (self.normalised_arc(between, between / angle).0 + arcs[0].0 + arcs[1].0).max(1.0);
            let rounded = 0.057_51 * arc - 10.0 * log10(arc) - height_gains - 20.0;
            let jaggedness = (self.path.irregularity * irregular_share(distance) * wave.number).min(6283.2);
            let weight = 25.1
                / (25.1
                    + ((siting + (self.bend * self.path.earth_radius + self.horizons) / distance) * jaggedness).sqrt());
            weight * rounded + (1.0 - weight) * (edge(&ends[0]) + edge(&ends[1])) + clutter
        };
        let near = self.smooth_horizons.max(self.horizons + 5.0 * scale);
        let far = near + 10.0 * scale;
        Line::through(near, loss_at(near), far, loss_at(far))
    }

    /// The direct ray and one reflection, blended with the diffraction line by roughness.
    fn two_ray(&self, distance: f64, diffraction: Line) -> f64 {
        let wave = self.wave;
        let [first, second] = self.path.ends.map(|end| end.effective_height);
        let grazing = (first + second) / (distance * distance + (first + second).powi(2)).sqrt();
        let (real, imaginary) = wave.impedance;
        let scattering = exp(-(wave.number * self.roughness(distance) * grazing).min(10.0));
        let gain = scattering / ((grazing + real).powi(2) + imaginary * imaginary);
        let mut reflection = [grazing * grazing - real * real - imaginary * imaginary, -2.0 * grazing * imaginary]
            .map(|part| part * gain);
        let strength = reflection[0].powi(2) + reflection[1].powi(2);
        if strength < grazing.max(0.25) {
            reflection = reflection.map(|part| part * (grazing / strength).sqrt());
        }
        let lag = 2.0 * wave.number * first * second / distance;
        let (sin, cos) = libm::sincos(if lag > FRAC_PI_2 { PI - FRAC_PI_2 * FRAC_PI_2 / lag } else { lag });
        let interference = -10.0 * log10((cos + reflection[0]).powi(2) + (reflection[1] - sin).powi(2));
        let weight = 1.0 / (1.0 + wave.mhz * self.path.irregularity / self.smooth_horizons.max(10e3));
        weight * interference + (1.0 - weight) * diffraction.at(distance)
    }

    /// A curve k₁·d + k₂·ln d through two-ray losses, which meets the diffraction line at the horizon.
    fn within_smooth_horizon(&self, diffraction: Line) -> f64 {
        let far = self.smooth_horizons;
        let far_loss = diffraction.at(self.smooth_horizons);
        let mut near = 0.04 * self.wave.mhz * self.path.ends[0].effective_height * self.path.ends[1].effective_height;
        let middle = if diffraction.intercept >= 0.0 {
            near = near.min(0.5 * self.horizons);
            near + 0.25 * (self.horizons - near)
        } else {
            (-diffraction.intercept / diffraction.slope).max(0.25 * self.horizons)
        };
        let middle_loss = self.two_ray(middle, diffraction);
        let through_three = || {
            let near_loss = self.two_ray(near, diffraction);
            let log_span = log(far / near);
            let rise = far_loss - near_loss;
            let span = far - near;
            let by_log = (span * (middle_loss - near_loss) - (middle - near) * rise)
                / (span * log(middle / near) - (middle - near) * log_span);
            let by_log = by_log.max(0.0);
            let by_distance = (rise - by_log * log_span) / span;
            (diffraction.intercept > 0.0 || by_log > 0.0).then(|| match by_distance {
                0.0.. => (by_distance, by_log),
                _ if rise > 0.0 => (0.0, rise / log_span),
                _ => (diffraction.slope, 0.0),
            })
        };
        let (by_distance, by_log) = (near < middle).then(through_three).flatten().unwrap_or_else(|| {
            (if far_loss > middle_loss { (far_loss - middle_loss) / (far - middle) } else { diffraction.slope }, 0.0)
        });
        far_loss + by_distance * (self.path.length - far) + by_log * log(self.path.length / far)
    }

    fn beyond_smooth_horizon(&self, diffraction: Line, scale: f64) -> f64 {
        let length = self.path.length;
        let earliest = self.smooth_horizons.max(self.horizons + 1.088 * scale * log(self.wave.mhz));
        let Some(scatter) = (length > earliest).then(|| self.scatter_line()).flatten() else {
            return diffraction.at(length);
        };
        let crossing = earliest.max((scatter.intercept - diffraction.intercept) / (diffraction.slope - scatter.slope));
        diffraction.at(length.min(crossing)) + scatter.slope * (length - crossing).max(0.0)
    }

    /// `None` where the antennas are too low, in wavelengths, for scatter to be defined.
    fn scatter_line(&self) -> Option<Line> {
        let near = self.horizons + 200e3;
        let far = self.horizons + 400e3;
        let far_gain = self.frequency_gain(far)?;
        // A large gain term is unreliable, so the nearer point then borrows the farther one's.
        let near_gain = if far_gain > 15.0 { far_gain } else { self.frequency_gain(near)? };
        let near_gain = if near_gain > 15.0 && far_gain >= 0.0 { far_gain } else { near_gain };
        let loss_at = |distance: f64, gain: f64| {
            let angle = self.angle_at(distance);
            let product = angle * distance;
            let (level, by_product, by_log) = match product {
                ..=10e3 => (133.4, 0.332e-3, -10.0),
                ..=70e3 => (104.6, 0.212e-3, -2.5),
                _ => (71.8, 0.157e-3, 5.0),
            };
            level + by_product * product + by_log * log10(product) + 10.0 * log10(self.wave.mhz * angle.powi(4))
                - 0.1 * (self.path.surface_refractivity - 301.0) * exp(-product / 40e3)
                + gain
        };
        Some(Line::through(near, loss_at(near, near_gain), far, loss_at(far, far_gain)))
    }

    /// H₀ of NBS Technical Note 101, section 9.2.
    fn frequency_gain(&self, distance: f64) -> Option<f64> {
        let [mut longer, mut shorter] = self.path.ends;
        if longer.horizon_distance < shorter.horizon_distance {
            std::mem::swap(&mut longer, &mut shorter);
        }
        let angle = longer.horizon_angle + shorter.horizon_angle + distance / self.path.earth_radius;
        let [r1, r2] = [longer, shorter].map(|end| 2.0 * self.wave.number * angle * end.effective_height);
        if r1.max(r2) < 0.2 {
            return None;
        }
        let offset = longer.horizon_distance - shorter.horizon_distance;
        let asymmetry = (distance - offset) / (distance + offset);
        let crossover = (distance * distance - offset * offset) * angle / (4.0 * distance);
        let refractivity = self.path.surface_refractivity;
        let by_climate = 0.031 - 2.32e-3 * refractivity + 5.67e-6 * refractivity * refractivity;
        let efficiency = crossover / 1755.6 * (1.0 + by_climate * exp(-(crossover / 8000.0).min(1.7).powi(6)));

        let mean = gain_curve(r1, efficiency).midpoint(gain_curve(r2, efficiency));
        let balance = (shorter.effective_height / longer.effective_height / asymmetry).clamp(0.1, 10.0);
        let correction = 6.0 * (0.6 - log10(efficiency.max(1.0))) * log10(asymmetry.max(0.1)) * log10(balance);
        let gain = (mean + correction.min(mean)).max(0.0);
        if efficiency >= 1.0 {
            return Some(gain);
        }
        let uniform_air = ((1.0 + SQRT_2 / r1) * (1.0 + SQRT_2 / r2)).powi(2) * (r1 + r2) / (r1 + r2 + 2.0 * SQRT_2);
        Some(efficiency * gain + (1.0 - efficiency) * 10.0 * log10(uniform_air))
    }
}

/// Interpolates between the curves fitted for scattering efficiencies of 1 to 5.
fn gain_curve(r: f64, efficiency: f64) -> f64 {
    const FITS: [(f64, f64); 5] = [(25.0, 24.0), (80.0, 45.0), (177.0, 68.0), (395.0, 80.0), (705.0, 105.0)];
    let inverse_square = 1.0 / (r * r);
    let curve = |index: usize| 10.0 * log10(1.0 + (FITS[index].0 * inverse_square + FITS[index].1) * inverse_square);
    let position = efficiency.clamp(1.0, 5.0) - 1.0;
    let index = position as usize;
    let beyond = position.fract();
    if beyond == 0.0 { curve(index) } else { (1.0 - beyond) * curve(index) + beyond * curve(index + 1) }
}

/// Vogler's height-gain function.
fn height_gain((arc, surface): (f64, f64)) -> f64 {
    let log_arc = log(arc.max(1.0));
    let low_antenna = 17.372 * log_arc - 117.0;
    if arc >= 200.0 {
        let weight = if arc < 2000.0 { 0.0134 * arc * exp(-0.005 * arc) } else { 0.0 };
        return (1.0 - weight) * (0.057_51 * arc - 4.343 * log_arc) + weight * low_antenna;
    }
    let depth = -log(surface);
    if surface < 1e-5 || arc * depth.powi(3) > 5495.0 {
        low_antenna
    } else {
        2.5e-5 * arc * arc / surface - 8.686 * depth - 15.0
    }
}
