//! A lane for each node: waiting, deferred, sending, receiving and lost, against time.

use egui::{
    Align2, Color32, FontId, Mesh, Rangef, Rect, Response, Role, ScrollArea, Sense, Stroke, Ui, WidgetInfo, pos2, vec2,
};

use crate::choice::Choice;
use crate::network::NodeIndex;
use crate::plan::NodeId;
use crate::study::trials::trace::Activity;
use crate::ui::command::{Command, PlaybackCommand};
use crate::ui::controls::row_click;
use crate::ui::kit::theme;
use crate::ui::kit::units::round_numbers_beside;
use crate::ui::model::playback::{Picked, Playback};
use crate::ui::view::View;
use crate::units::Time;

const LANE_HEIGHT: f32 = 20.0;
const NAMES_WIDTH: f32 = 140.0;
/// How strongly what is not the followed message shows.
const OTHER_MESSAGES_OPACITY: f32 = 0.3;

/// Its colour, and the part of a lane's height that it takes, so that shape tells them apart too.
pub fn look(activity: Activity) -> (Color32, Rangef) {
    match activity {
        Activity::Waiting => (theme::UNKNOWN, Rangef::new(0.44, 0.56)),
        Activity::Deferred => (theme::DOUBTFUL, Rangef::new(0.36, 0.64)),
        Activity::Lost => (theme::BAD, Rangef::new(0.64, 0.94)),
        Activity::Receiving => (theme::GOOD, Rangef::new(0.06, 0.36)),
        Activity::Sending => (theme::RAY, Rangef::new(0.06, 0.94)),
    }
}

/// Between time and the screen.
#[derive(Clone, Copy)]
struct Axis {
    across: Rangef,
    window: [f64; 2],
}

impl Axis {
    fn x(self, time: Time) -> f32 {
        let share = (time.seconds() - self.window[0]) / (self.window[1] - self.window[0]);
        self.across.min + self.across.span() * share.clamp(-0.1, 1.1) as f32
    }

    fn share(self, x: f32) -> f64 {
        ((x - self.across.min) / self.across.span()).clamp(0.0, 1.0).into()
    }

    fn time(self, x: f32) -> Time {
        Time::from_seconds(self.window[0] + self.share(x) * (self.window[1] - self.window[0]))
    }

    fn points(self, count: f32) -> Time {
        Time::from_seconds(f64::from(count / self.across.span()) * (self.window[1] - self.window[0]))
    }

    fn bar(self, [start, end]: [Time; 2], lane_top: f32, activity: Activity) -> Rect {
        let left = self.x(start);
        let part = look(activity).1;
        Rect::from_x_y_ranges(
            left..=self.x(end).max(left + 1.0),
            lane_top + LANE_HEIGHT * part.min..=lane_top + LANE_HEIGHT * part.max,
        )
    }
}

fn ruler(ui: &mut Ui, view: View<'_>, playback: &Playback, axis: Axis) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 16.0), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Time ruler"));
    if let Some(pointer) = response.interact_pointer_pos() {
        view.send(PlaybackCommand::Seek(axis.time(pointer.x)));
    }
    let [_, step] = round_numbers_beside(axis.points(70.0).seconds());
    let offset = playback.trial.clock(Time::ZERO);
    let decimals = (-step.log10().floor()).max(0.0) as usize;
    for tick in (((axis.window[0] + offset) / step).ceil() as i64..)
        .map(|count| count as f64 * step)
        .take_while(|tick| tick - offset < axis.window[1])
    {
        let x = axis.x(Time::from_seconds(tick - offset));
        ui.painter().vline(x, rect.y_range(), ui.visuals().widgets.noninteractive.bg_stroke);
        ui.painter().text(
            pos2(x + 3.0, rect.top()),
            Align2::LEFT_TOP,
            format!("{tick:.decimals$} s"),
            FontId::proportional(11.0),
            ui.visuals().weak_text_color(),
        );
    }
}

/// What lies at `time` in a node's lane, at this share of its height.
fn hit(playback: &Playback, node: NodeIndex, time: Time, down: f32, slack: Time) -> Option<Picked> {
    let lane = &playback.trial.timeline[node];
    let log = &playback.trial.log;
    let order = if down > 0.5 {
        [Activity::Lost, Activity::Sending, Activity::Receiving]
    } else {
        [Activity::Sending, Activity::Receiving, Activity::Lost]
    };
    let mut own = playback
        .message
        .into_iter()
        .flat_map(|message| log.frames_of(message))
        .filter(|frame| frame.air.start <= time + slack && time <= frame.air.end + slack);
    let is_here = |index: &usize| {
        log.receptions[*index].reception.listener == node && log.receptions[*index].outcome.is_loss() == (down > 0.5)
    };
    own.find_map(|frame| frame.receptions.clone().find(is_here)).map(|index| Picked::Reception(index as u32)).or_else(
        || {
            order.into_iter().chain([Activity::Waiting]).find_map(|activity| {
                let event = lane.at(activity, time, slack)?.event?;
                Some(if matches!(activity, Activity::Lost | Activity::Receiving) {
                    Picked::Reception(event)
                } else {
                    Picked::Frame(event)
                })
            })
        },
    )
}

fn paint(ui: &Ui, playback: &Playback, axis: Axis, rect: Rect, nodes: &[NodeIndex]) {
    let trial = &playback.trial;
    let log = &playback.trial.log;
    let mut mesh = Mesh::default();
    let top_of = |node: NodeIndex| {
        nodes.iter().position(|&other| other == node).map(|row| rect.top() + row as f32 * LANE_HEIGHT)
    };
    let strength = if playback.message.is_some() { OTHER_MESSAGES_OPACITY } else { 1.0 };
    for (&node, row) in nodes.iter().zip(0_u16..) {
        for &activity in Activity::ALL {
            let colour = look(activity).0.gamma_multiply(if activity == Activity::Deferred { 1.0 } else { strength });
            for span in trial.timeline[node].spans(activity, playback.window[0], playback.window[1], axis.points(2.0)) {
                mesh.add_colored_rect(axis.bar(span, rect.top() + f32::from(row) * LANE_HEIGHT, activity), colour);
            }
        }
    }
    let activity_of =
        |index: usize| if log.receptions[index].outcome.is_loss() { Activity::Lost } else { Activity::Receiving };
    for frame in playback.message.into_iter().flat_map(|message| log.frames_of(message)) {
        let mut add = |node, span, activity| {
            if let Some(top) = top_of(node) {
                mesh.add_colored_rect(axis.bar(span, top, activity), look(activity).0);
            }
        };
        for index in frame.receptions.clone() {
            add(log.receptions[index].reception.listener, [frame.air.start, frame.air.end], activity_of(index))
        }
        if let Some([queued, due]) = frame.wait {
            add(frame.air.sender, [queued, due], Activity::Waiting);
        }
        add(frame.air.sender, [frame.air.start, frame.air.end], Activity::Sending);
    }
    let painter = ui.painter_at(Rect::from_x_y_ranges(axis.across, rect.y_range()));
    painter.add(mesh);
    let picked = playback.picked.map(|picked| match picked {
        Picked::Frame(serial) => {
            (log.frames[serial as usize].air, log.frames[serial as usize].air.sender, Activity::Sending)
        }
        Picked::Reception(index) => {
            let traced = &log.receptions[index as usize];
            (log.frame_of(traced).air, traced.reception.listener, activity_of(index as usize))
        }
    });
    if let Some(bar) =
        picked.and_then(|(air, node, activity)| Some(axis.bar([air.start, air.end], top_of(node)?, activity)))
    {
        painter.rect_stroke(bar, 0.0, Stroke::new(1.5, ui.visuals().strong_text_color()), egui::StrokeKind::Outside);
    }
    painter.vline(axis.x(playback.cursor), rect.y_range(), Stroke::new(1.5, theme::SELECTED));
}

fn react(
    ui: &Ui,
    view: View<'_>,
    playback: &Playback,
    axis: Axis,
    response: &Response,
    nodes: &[NodeIndex],
) -> Option<Command> {
    let pointer = response.hover_pos().or(response.interact_pointer_pos())?;
    let (zoom, sideways) = ui.input(|input| (input.zoom_delta(), input.smooth_scroll_delta.x));
    if zoom != 1.0 || sideways != 0.0 || response.dragged() {
        let moved = response.drag_delta().x + sideways;
        view.send(PlaybackCommand::MoveWindow {
            factor: (1.0 / zoom).into(),
            anchor: axis.share(pointer.x),
            shift: (-moved / axis.across.span()).into(),
        });
    }
    let row = (pointer.y - response.rect.top()) / LANE_HEIGHT;
    let node = *nodes.get(row as usize).filter(|_| response.clicked())?;
    if pointer.x >= axis.across.min {
        let time = axis.time(pointer.x);
        let picked = hit(playback, node, time, row.fract(), axis.points(2.0));
        view.send(PlaybackCommand::Pick(time, picked));
    }
    row_click(ui, response, playback.trial.id_of(node)?)
}

/// `wanted` is a node whose lane is to be brought into view.
pub fn show(ui: &mut Ui, view: View<'_>, playback: &Playback, wanted: Option<NodeId>) -> Option<Command> {
    let whole = ui.available_rect_before_wrap();
    let axis = Axis {
        across: Rangef::new(whole.left() + NAMES_WIDTH.min(whole.width() / 3.0), whole.right() - 12.0),
        window: playback.window.map(Time::seconds),
    };
    ui.spacing_mut().item_spacing.y = 0.0;
    ruler(ui, view, playback, axis);
    let trial = playback.trial.clone();
    let mut lanes = ScrollArea::vertical().id_salt("lanes").auto_shrink(false).min_scrolled_height(0.0);
    if let Some(row) = wanted.and_then(|id| playback.lanes.iter().position(|&node| trial.id_of(node) == Some(id))) {
        lanes = lanes.vertical_scroll_offset((row as f32 - 1.0).max(0.0) * LANE_HEIGHT);
    }
    let drawn = lanes.show_rows(ui, LANE_HEIGHT, playback.lanes.len(), |ui, rows| {
        let nodes = playback.lanes[rows].to_vec();
        let (rect, response) = ui.allocate_exact_size(
            vec2(ui.available_width(), nodes.len() as f32 * LANE_HEIGHT),
            Sense::CLICK | Sense::DRAG,
        );
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Timeline lanes"));
        let names = ui.painter_at(rect.with_max_x(axis.across.min - 4.0));
        for (&node, row) in nodes.iter().zip(0_u16..) {
            let lane = Rect::from_min_size(
                rect.min + vec2(0.0, f32::from(row) * LANE_HEIGHT),
                vec2(rect.width(), LANE_HEIGHT),
            );
            if trial.id_of(node).is_some_and(|id| view.selection.contains(&id)) {
                ui.painter().rect_filled(lane, 0.0, ui.visuals().selection.bg_fill.gamma_multiply(0.45));
            }
            ui.painter().hline(
                lane.x_range(),
                lane.bottom(),
                Stroke::new(0.5, ui.visuals().widgets.noninteractive.bg_stroke.color),
            );
            names.text(
                lane.left_center(),
                Align2::LEFT_CENTER,
                trial.name_of(node),
                FontId::proportional(12.0),
                ui.visuals().text_color(),
            );
        }
        paint(ui, playback, axis, rect, &nodes);
        react(ui, view, playback, axis, &response, &nodes)
    });
    drawn.inner
}
