//! What the colours of nodes mean: the answer on show, or a result that was chosen under Layers.

use std::sync::Arc;

use crate::plan::NodeId;
use crate::render::{Bands, Rgb, category_colour, server_colour};
use crate::study::coverage::Layer;
use crate::study::sheet::Sheet;
use crate::study::trials::run::{NodeReport, RunReport};
use crate::ui::kit::units::round_numbers_beside;
use crate::ui::model::layers::NodeColour;
use crate::ui::view::View;

/// With fewer simulated messages, a node's figure is mostly noise.
const MIN_MESSAGES: f64 = 30.0;

/// The colour of each node, and its key.
pub struct NodeColours {
    pub title: String,
    pub key: ColourKey,
    /// What grey means, if anything.
    pub grey: Option<&'static str>,
    is_answer: bool,
    colour: Box<dyn Fn(NodeId) -> Option<Rgb>>,
}

/// What the legend says of the colours of nodes.
pub enum ColourKey {
    Bands(Bands),
    Names(Vec<(String, Rgb)>),
    AsTheLayer,
}

/// A round top, so that the legend does not flicker as trials come in.
fn round_top(values: impl Iterator<Item = f64>) -> f32 {
    round_numbers_beside(values.fold(1.0, f64::max))[1] as f32
}

impl NodeColours {
    /// `None` while nodes are neutral.
    pub fn of(view: View<'_>) -> Option<Self> {
        // In the Mesh workspace only a comparison colours nodes. The check-up has its pins.
        let is_comparing = view.layers.shows_change && view.open_sheet().is_none();
        let shows_answer = view.studies.is_open() || is_comparing;
        let of_sheet = view.sheet().filter(|_| shows_answer).and_then(|(sheet, _)| Self::of_sheet(sheet));
        of_sheet.or_else(|| Self::of_run(view.report()?.0, view.layers.node_colour)).or_else(|| {
            (view.layers.layer == Some(Layer::BestServer)).then(|| Self {
                title: String::new(),
                key: ColourKey::AsTheLayer,
                grey: None,
                is_answer: false,
                colour: Box::new(|id| Some(server_colour(id))),
            })
        })
    }

    fn of_run(report: Arc<RunReport>, choice: NodeColour) -> Option<Self> {
        let value: fn(&NodeReport) -> Option<f64> = match choice {
            NodeColour::Plain => return None,
            NodeColour::Delivery => |node| Some(100.0 * node.delivery?),
            NodeColour::Contention => |node| Some(node.contention),
            NodeColour::Duty => |node| Some(node.duty_percent),
        };
        let (title, bands) = match choice {
            NodeColour::Contention => {
                let top = round_top(report.nodes.iter().filter_map(value));
                ("Contention score of each node", Bands::node_burden([0.1, 0.25, 0.5].map(|share| share * top), ""))
            }
            NodeColour::Duty => ("Time that each node is on air", Bands::node_burden([1.0, 5.0, 10.0], "%")),
            _ => ("Messages that each node gets", Bands::node_delivery()),
        };
        let messages = report.trials as f64 * (report.channel.messages + report.direct.messages);
        let is_noise = choice == NodeColour::Delivery && messages < MIN_MESSAGES;
        let has_grey = is_noise || report.nodes.iter().any(|node| value(node).is_none());
        let key = ColourKey::Bands(bands.clone());
        let colour = move |id| Some(bands.ink(value(report.node(id)?).filter(|_| !is_noise)? as f32)?.colour);
        let grey = has_grey.then_some("Too few messages to tell");
        Some(Self { title: title.into(), key, grey, is_answer: false, colour: Box::new(colour) })
    }

    fn of_sheet(sheet: Arc<Sheet>) -> Option<Self> {
        if !sheet.node_groups.is_empty() {
            let groups = sheet.node_groups.iter().enumerate().filter(|(_, (_, members))| !members.is_empty());
            let key =
                ColourKey::Names(groups.map(|(number, (name, _))| (name.clone(), category_colour(number))).collect());
            let colour =
                move |id| sheet.node_groups.iter().position(|(_, members)| members.contains(&id)).map(category_colour);
            return Some(Self { title: "Nodes".into(), key, grey: None, is_answer: true, colour: Box::new(colour) });
        }
        let (title, points) = sheet.node_points.as_ref()?;
        let title = format!("Nodes: {title}, in points");
        let bands = Bands::node_change(round_top(points.iter().map(|node| node.1.abs())) / 4.0);
        let key = ColourKey::Bands(bands.clone());
        let colour = move |id| {
            let (_, points) = sheet.node_points.as_ref()?;
            Some(bands.ink(points[points.binary_search_by_key(&id, |node| node.0).ok()?].1 as f32)?.colour)
        };
        Some(Self { title, key, grey: Some("No clear difference"), is_answer: true, colour: Box::new(colour) })
    }

    /// `None` is grey.
    pub fn colour(&self, id: NodeId) -> Option<Rgb> {
        (self.colour)(id)
    }

    /// Whether the answer on show picks this node out.
    pub fn marks(&self, id: NodeId) -> bool {
        self.is_answer && self.colour(id).is_some()
    }
}
