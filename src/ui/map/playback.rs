//! A trial at the time cursor: who is sending, how far the followed message has come, and where frames collide.

use std::collections::{BTreeMap, BTreeSet};

use egui::{Pos2, Shape, Stroke, TextureHandle, vec2};

use super::Scene;
use super::colours::MapColours;
use super::lines::Strips;
use super::markers::Symbol;
use crate::meshcore::Role;
use crate::network::NodeIndex;
use crate::sim::{Outcome, PacketKind};
use crate::ui::kit::theme;
use crate::ui::model::playback::{Picked, Playback};
use crate::units::Time;

/// With no message followed, what happened this recently stays on the map.
const RECENT_SPAN: Time = Time::from_millis(1500);

fn point(scene: &Scene<'_>, playback: &Playback, node: NodeIndex) -> Option<Pos2> {
    Some(
        scene.viewport.screen(playback.trial.position_at(node, playback.cursor)?)
            + if playback.trial.is_assumed(node) && !playback.trial.scenario.population.is_on_ground {
                vec2(-14.0, 12.0)
            } else {
                vec2(0.0, 0.0)
            },
    )
}

pub fn cross(centre: Pos2, colours: &MapColours) -> Vec<Shape> {
    let arms = [vec2(4.0, 4.0), vec2(4.0, -4.0)];
    let strokes = [Stroke::new(4.5, colours.halo), Stroke::new(2.2, theme::BAD)];
    strokes
        .into_iter()
        .flat_map(|stroke| arms.map(|arm| Shape::line_segment([centre - arm, centre + arm], stroke)))
        .collect()
}

/// Draws what goes under the markers, and returns what goes over them.
pub fn draw(scene: &Scene<'_>, playback: &Playback, dashes: &TextureHandle) -> Vec<Shape> {
    let trial = &playback.trial;
    let log = &playback.trial.log;
    let now = playback.cursor;
    let mut strips = Strips::new(dashes);
    let mut over = Vec::new();
    let mut collisions = BTreeMap::new();
    let mut readers = BTreeSet::new();
    let followed = playback.message.into_iter().flat_map(|message| log.frames_of(message));
    let recent = log.frames_during(now.saturating_sub(RECENT_SPAN), now).filter(|_| playback.message.is_none());
    let frames: Vec<_> = followed.chain(recent).filter(|frame| frame.air.start <= now).collect();
    // Of a message's tries and replies, only the latest of each is shown.
    let latest = [false, true].map(|is_reply| {
        frames
            .iter()
            .rfind(|frame| !frame.content.is_relay && is_a_reply(frame.content.kind) == is_reply)
            .map(|frame| frame.packet())
    });
    for frame in frames.iter().filter(|frame| playback.message.is_none() || latest.contains(&Some(frame.packet()))) {
        let is_on_air = frame.air.end > now;
        let colour = if is_a_reply(frame.content.kind) { scene.colours.accent } else { theme::GOOD };
        for traced in log.receptions_of(frame) {
            let Some((from, to)) =
                point(scene, playback, frame.air.sender).zip(point(scene, playback, traced.reception.listener))
            else {
                continue;
            };
            if traced.outcome.is_first_copy() {
                readers.insert((traced.reception.listener, frame.packet()));
                let done = if is_on_air {
                    (now - frame.air.start).seconds() / (frame.air.end - frame.air.start).seconds()
                } else {
                    1.0
                };
                strips.add_link([from, from.lerp(to, done as f32)], Stroke::new(1.8, colour), false, !is_on_air);
            } else if traced.outcome.is_collision() || traced.outcome == Outcome::TxBusy {
                collisions.insert((traced.reception.listener, frame.packet()), (to, is_on_air));
            }
        }
    }
    if let Some(Picked::Reception(index)) = playback.picked {
        let traced = &log.receptions[index as usize];
        let senders = traced
            .culprits
            .iter()
            .map(|&culprit| (culprit, theme::BAD))
            .chain([(log.frame_of(traced).air.sender, scene.colours.ink)]);
        for (sender, colour) in senders {
            let ends = point(scene, playback, sender).zip(point(scene, playback, traced.reception.listener));
            if let Some(ends) = ends {
                strips.add_link(ends.into(), Stroke::new(2.6, colour), colour == theme::BAD, true);
            }
        }
    }
    scene.painter.add(strips.into_shape());
    let assumed_users = NodeIndex::all(trial.timeline.len())
        .skip(trial.scenario.plan_nodes)
        .filter_map(|user| point(scene, playback, user));
    let mut people = Vec::new();
    for at in assumed_users {
        Symbol::plain(Role::Companion, scene.colours.no_value).draw(at, scene.colours, &mut people);
    }
    scene.painter.extend(people);
    for at in log.frames_during(now, now).filter_map(|frame| point(scene, playback, frame.air.sender)) {
        over.extend([13.0, 18.0].map(|radius| Shape::circle_stroke(at, radius, Stroke::new(2.0, theme::RAY))));
    }
    // A cross stays only where no other copy has made up for it.
    collisions.retain(|whose, (_, is_on_air)| *is_on_air || !readers.contains(whose));
    over.extend(
        collisions
            .into_values()
            .map(|(at, _)| at)
            .filter(|at| scene.viewport.rect.contains(*at))
            .flat_map(|at| cross(at + vec2(8.0, -9.0), scene.colours)),
    );
    over
}

fn is_a_reply(kind: PacketKind) -> bool {
    matches!(kind, PacketKind::Path | PacketKind::Ack | PacketKind::MultiAck | PacketKind::LinkAck)
}
