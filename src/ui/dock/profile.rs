//! A path's ground and Fresnel zone, its budget both ways, and what higher masts would do.

use std::sync::Arc;

use egui::{Frame, Grid, Label, Margin, Panel, RichText, ScrollArea, Ui};
use egui_plot::{FilledArea, GridInput, HLine, Line, LineStyle, PlotUi, Points, VLine, uniform_grid_spacer};

use crate::meshcore::Role;
use crate::plan::Plan;
use crate::propagation::{ClearancePoint, Clutter};
use crate::study::operator::path::{PathReport, Site, path};
use crate::terrain::{Cover, Terrain};
use crate::ui::kit::chart::{fixed_plot, key};
use crate::ui::kit::text::{self, strong};
use crate::ui::kit::theme;
use crate::ui::kit::units::DisplayUnits;
use crate::ui::kit::widgets::{hint, number_field, pick_choice};
use crate::ui::model::map::PathPoint;
use crate::ui::view::View;
use crate::units::Metres;

const BUDGET_WIDTH: f32 = 296.0;

/// The legs, and what they were worked out from. Each takes well under a millisecond.
struct Chain {
    plan: Arc<Plan>,
    terrain: Terrain,
    sites: Vec<Site>,
    legs: Vec<PathReport>,
}

/// The profile of the path, with the leg and the masts that are chosen for it.
#[derive(Default)]
pub struct ProfileTab {
    known: Option<Arc<Chain>>,
    leg: usize,
    shows_masts: bool,
    /// The antenna height at clicked points, if it is not a repeater's.
    point_height: Option<f64>,
    point_clutter: Option<Clutter>,
}

impl ProfileTab {
    fn sites(&self, view: View<'_>, plan: &Plan) -> Vec<Site> {
        let site = |(stop, letter): (&PathPoint, char)| match *stop {
            PathPoint::Node(id) => Site::of_node(plan, plan.node(id)?),
            PathPoint::Point(position) if view.handheld == Some(position) => {
                Some(Site::at(plan, "the handheld", Role::Companion, position))
            }
            PathPoint::Point(position) => {
                let mut site = Site::at(plan, letter, Role::Repeater, position);
                site.settings.height_m = self.point_height.map_or(site.settings.height_m, Metres);
                site.settings.clutter = self.point_clutter.unwrap_or(site.settings.clutter);
                Some(site)
            }
        };
        view.path.iter().zip(('A'..='Z').cycle()).filter_map(site).collect()
    }

    /// Works the legs out again, if the path or the plan has changed.
    fn follow(&mut self, view: View<'_>) {
        let plan = view.plan();
        let sites = self.sites(view, &plan);
        let is_known =
            |known: &Chain| Arc::ptr_eq(&known.plan, &plan) && known.terrain == view.terrain && known.sites == sites;
        if !self.known.as_deref().is_some_and(is_known) {
            let legs: Vec<_> = sites.array_windows().map(|[from, to]| path(&plan, &view.terrain, [from, to])).collect();
            self.leg = self.leg.min(legs.len().saturating_sub(1));
            self.known = Some(Arc::new(Chain { plan, terrain: view.terrain.clone(), sites, legs }));
        }
    }

    /// The legs to choose among. Draw it before [`Self::show`].
    pub fn header(&mut self, ui: &mut Ui, view: View<'_>) {
        self.follow(view);
        let Some(chain) = self.known.clone() else { return };
        let units = view.preferences.units;
        ui.horizontal_wrapped(|ui| {
            for (index, leg) in chain.legs.iter().enumerate() {
                let length = units.distance(Metres::from_km(leg.distance_km), 1);
                let name = format!("{} to {}, {length}", leg.from, leg.to);
                if chain.legs.len() == 1 {
                    ui.label(strong(name));
                } else {
                    ui.selectable_value(&mut self.leg, index, name);
                }
            }
            let is_clicked_point = |site: &&Site| site.node.is_none() && view.handheld != Some(site.position);
            if let Some(point) = chain.sites.iter().find(is_clicked_point) {
                let label = ui.label("Masts at points");
                self.point_height =
                    number_field(ui, &label, point.settings.height_m.0, [0.5, 300.0], false, "m").or(self.point_height);
                let label = ui.label("Surroundings at points");
                self.point_clutter = pick_choice(ui, &label, Some(point.settings.clutter)).or(self.point_clutter);
            }
        });
    }

    pub fn show(&mut self, ui: &mut Ui, view: View<'_>, path_cursor: &mut Option<f64>) {
        let chain = self.known.clone();
        let legs = chain.as_ref().map_or(&[][..], |chain| &chain.legs);
        let Some(leg) = legs.get(self.leg) else {
            hint(ui, "Click a link on the map, or take the Path tool and click two or more points.");
            return;
        };
        let side = Panel::right("budget").frame(Frame::new().inner_margin(Margin { left: 12, ..Margin::ZERO }));
        let width = BUDGET_WIDTH.min(0.5 * ui.available_width());
        side.resizable(false).exact_size(width).show(ui, |ui| self.details(ui, leg));
        let units = view.preferences.units;
        let caution = leg.caution.map(|caution| format!("Rough: {caution}."));
        let remarks: Vec<_> = [leg.sight(units), leg.describe_surroundings(), caution].into_iter().flatten().collect();
        ui.label(leg.summary(units));
        let remarks = RichText::new(remarks.join(" ")).size(text::DETAIL).weak();
        ui.add(Label::new(remarks).wrap());
        ground_plot(ui, path_cursor, legs);
    }

    fn details(&mut self, ui: &mut Ui, leg: &PathReport) {
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.shows_masts, false, "Link budget");
            ui.selectable_value(&mut self.shows_masts, true, "Mast height");
        });
        let (Some(forward), Some(back), Some(masts)) = (leg.forward, leg.back, &leg.masts) else {
            hint(ui, "Unknown without terrain.");
            return;
        };
        if self.shows_masts {
            let (unit, factor) = DisplayUnits::of(ui.ctx()).shown("m");
            key(ui, [leg.from.as_str(), leg.to.as_str()].into_iter().zip(theme::SERIES));
            let plot = fixed_plot(ui, &format!("Mast, {unit}"), "Margin, dB").include_y(0.0);
            plot.show(ui, |plot| {
                plot.hline(HLine::new("", 0.0).color(theme::UNKNOWN));
                for ((mast, name), colour) in masts.iter().zip([&leg.from, &leg.to]).zip(theme::SERIES) {
                    let points: Vec<_> = mast
                        .margins_db
                        .iter()
                        .zip(1..)
                        .map(|(margin, metres)| [f64::from(metres) * factor, margin.0])
                        .filter(|point| point[1].is_finite())
                        .collect();
                    plot.line(Line::new(name, points).color(colour).width(2.0));
                    plot.vline(VLine::new("", mast.height_m.0 * factor).color(colour).style(LineStyle::dashed_dense()));
                }
            });
            return;
        }
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            Grid::new("budget lines").striped(true).min_col_width(0.0).spacing([10.0, 0.0]).min_row_height(15.0).show(
                ui,
                |ui| {
                    for header in ["", "There", "Back", ""] {
                        ui.label(text::column_header(header));
                    }
                    ui.end_row();
                    let lines = forward.lines().into_iter().zip(back.lines());
                    for ((label, there, unit, is_total), (_, back, ..)) in
                        lines.filter(|(there, back)| there.3 || there.1 != 0.0 || back.1 != 0.0)
                    {
                        for text in [label.to_owned(), format!("{there:.1}"), format!("{back:.1}"), unit.to_owned()] {
                            let font = if is_total { text::bold } else { text::regular };
                            ui.label(RichText::new(text).font(font(text::SMALL)));
                        }
                        ui.end_row();
                    }
                },
            );
        });
    }
}

fn ground_plot(ui: &mut Ui, path_cursor: &mut Option<f64>, legs: &[PathReport]) {
    let points = || legs.iter().flat_map(|leg| &leg.clearance).flat_map(|clearance| &clearance.points);
    let lowest =
        points().map(|point| (point.ground_m.0).min(point.ray_m.0 - point.fresnel_radius_m.0)).fold(f64::MAX, f64::min);
    let [(across, x_scale), (up, y_scale)] = ["km", "m"].map(|unit| DisplayUnits::of(ui.ctx()).shown(unit));
    let has = |kind| legs.iter().any(|leg| leg.cover.contains(&Some(kind)));
    let covers = [
        (Cover::Trees, "Trees", theme::TREES),
        (Cover::BuiltUp, "Roofs", theme::ROOFS),
        (Cover::Water, "Water", theme::WATER),
    ];
    let covers = covers.into_iter().filter(|(kind, ..)| has(*kind)).map(|(_, name, colour)| (name, colour));
    let parts =
        [("Fresnel zone", theme::RAY), ("Earth's bulge", theme::UNKNOWN), ("Obstruction", theme::MARGINAL_LINK)];
    key(ui, parts.into_iter().chain(covers));
    let plot = fixed_plot(ui, across, &format!("{up} above the sea"))
        .y_grid_spacer(uniform_grid_spacer(height_steps))
        .include_x(0.0)
        .include_x(x_scale * legs.iter().map(|leg| leg.distance_km).sum::<f64>());
    let drawn = plot.set_margin_fraction(egui::vec2(0.01, 0.06)).show(ui, |plot| {
        let mut start_km = 0.0;
        for leg in legs {
            draw_leg(plot, leg, start_km, lowest - 10.0, [x_scale, y_scale]);
            start_km += leg.distance_km;
        }
        if let Some(km) = *path_cursor {
            plot.vline(VLine::new("", km * x_scale).color(theme::SELECTED));
        }
        plot.pointer_coordinate().filter(|_| plot.response().hovered())
    });
    *path_cursor = drawn.inner.map(|pointer| pointer.x / x_scale);
}

/// Steps of 1, 2 or 5 times a power of ten. With powers of ten alone, a low plot may get no height on its axis.
fn height_steps(input: GridInput) -> [f64; 3] {
    let power = 10.0_f64.powf(input.base_step_size.log10().floor());
    let mut steps = [2.0, 5.0].into_iter().map(|factor| factor * power);
    let step = steps.find(|step| *step > input.base_step_size).unwrap_or(10.0 * power);
    [step, 10.0 * step, 100.0 * step]
}

/// The earth's bulge is added to the ground, so that the ray is straight.
fn draw_leg(plot: &mut PlotUi<'_>, leg: &PathReport, start_km: f64, floor: f64, [x_scale, y_scale]: [f64; 2]) {
    let (Some(clearance), Some(worst)) = (&leg.clearance, leg.obstruction) else { return };
    let column = |height: &dyn Fn(&ClearancePoint) -> f64| {
        clearance.points.iter().map(|point| y_scale * height(point)).collect::<Vec<_>>()
    };
    let kms: Vec<_> = clearance.points.iter().map(|point| x_scale * (start_km + point.distance_m.km())).collect();
    let curve = |heights: &[f64]| kms.iter().zip(heights).map(|(&km, &height)| [km, height]).collect::<Vec<_>>();
    let ground = column(&|point| (point.ground_m + point.bulge_m).0);
    let ray = column(&|point| point.ray_m.0);
    let zone = [-1.0, 1.0].map(|side| column(&|point| point.ray_m.0 + side * point.fresnel_radius_m.0));
    let bottom = column(&|_| floor);
    let earth = column(&|point| floor + point.bulge_m.0);

    plot.add(
        FilledArea::new("", &kms, &earth, &ground).fill_color(theme::GROUND.gamma_multiply(0.75)).allow_hover(false),
    );
    plot.add(FilledArea::new("Earth's bulge", &kms, &bottom, &earth).fill_color(theme::UNKNOWN).allow_hover(false));
    plot.add(
        FilledArea::new("Fresnel zone", &kms, &zone[0], &zone[1])
            .fill_color(theme::RAY.gamma_multiply(0.3))
            .allow_hover(false),
    );
    plot.line(Line::new("", curve(&ground)).color(theme::GROUND));
    draw_cover(plot, &leg.cover, &kms, &ground, y_scale);
    let last = kms.len() - 1;
    plot.line(
        Line::new("", vec![[kms[0], ground[0]], [kms[0], ray[0]], [kms[last], ray[last]], [kms[last], ground[last]]])
            .allow_band(false)
            .color(theme::RAY)
            .width(1.5),
    );
    if worst.fresnel_share() < 0.6 {
        let summit = [x_scale * (start_km + worst.distance_m.km()), y_scale * (worst.ground_m + worst.bulge_m).0];
        plot.points(Points::new("Obstruction", vec![summit]).radius(4.0).color(theme::MARGINAL_LINK));
    }
}

/// Trees and roofs at their usual heights, and water. Only those at the two ends count in the loss.
fn draw_cover(plot: &mut PlotUi<'_>, cover: &[Option<Cover>], kms: &[f64], ground: &[f64], y_scale: f64) {
    for (kind, name, colour) in [(Cover::Trees, "Trees", theme::TREES), (Cover::BuiltUp, "Roofs", theme::ROOFS)] {
        if cover.contains(&Some(kind)) {
            let height = y_scale * Clutter::of_cover(kind).nominal_height().0;
            let top =
                |(ground, cover): (&f64, &Option<Cover>)| ground + if *cover == Some(kind) { height } else { 0.0 };
            let tops: Vec<f64> = ground.iter().zip(cover).map(top).collect();
            plot.add(FilledArea::new(name, kms, ground, &tops).fill_color(colour).allow_hover(false));
        }
    }
    let points: Vec<_> = cover.iter().zip(kms.iter().zip(ground)).collect();
    for stretch in points.chunk_by(|a, b| a.0 == b.0).filter(|stretch| *stretch[0].0 == Some(Cover::Water)) {
        let surface: Vec<_> = stretch.iter().map(|&(_, (&km, &height))| [km, height]).collect();
        plot.line(Line::new("Water", surface).color(theme::WATER).width(3.0).allow_hover(false));
    }
}
