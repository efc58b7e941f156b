//! What one node knows at one moment of a trial: its routes, its MPRs or its zone.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::routed_scenario;
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::geo::LatLon;
use crate::keyed::Key;
use crate::network::{Network, NodeIndex};
use crate::plan::{NodeId, Protocol};
use crate::sim::{NodeSet, RouteEntry, RoutingLog, Tally, simulator};
use crate::study::interface::StudyContext;
use crate::study::sheet::{Figure, Lines, Report, Row, Sheet, Table, Tone};
use crate::study::trials::trace::name_of;
use crate::study::wording::Named;
use crate::text::count_of;
use crate::units::Time;

/// The answer of `routes`: one node's routing table and neighbour sets at one moment.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TablesReport {
    pub protocol: Protocol,
    pub node: Named,
    /// From the start of the measured span.
    pub at_s: f64,
    pub routes: Vec<Route>,
    pub sets: BTreeMap<NodeSet, Vec<String>>,
    #[serde(skip)]
    members: BTreeMap<NodeSet, BTreeSet<NodeId>>,
    /// The hops that packets would take from here, by each node's own table.
    #[serde(skip)]
    hops: Vec<[LatLon; 2]>,
}

/// One row of a routing table.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Route {
    #[serde(skip)]
    id: Option<NodeId>,
    pub destination: String,
    pub next_hop: String,
    pub hops: Option<u8>,
    pub sequence: Option<u32>,
    pub metric: Option<u32>,
    pub lifetime_s: Option<f64>,
    pub via: Vec<String>,
}

/// Runs the trial with this number again and looks in, which changes nothing in it.
pub fn tables(
    network: &Network,
    node: NodeId,
    trial: u64,
    at_s: f64,
    context: &StudyContext<'_>,
) -> Result<TablesReport> {
    let index = network.index_of(node).ok_or_else(|| Error::BadInput("that node is not in the plan".into()))?;
    let scenario = routed_scenario(network, context)?;
    let span = scenario.span;
    let at = Time::from_seconds(scenario.span.start().seconds() + at_s);
    if at_s < -span.margin.seconds() || at > scenario.tables_kept_until() {
        let [from, to] = [Time::ZERO, scenario.tables_kept_until()].map(|time| time.seconds() - span.start().seconds());
        return Err(Error::BadInput(format!("the trial runs from {from} to {to} s, and {at_s} s is outside it")));
    }
    let mut simulator =
        simulator(&scenario, (Tally::new(&scenario), RoutingLog::inspecting(vec![at])), context.progress);
    simulator.run(Key::for_trial(context.seed, trial))?;
    let all = simulator.recorder().1.tables.remove(0);
    let name = |node: NodeIndex| name_of(network, node);
    let id = |node: NodeIndex| network.nodes.get(node.index()).map(|resolved| resolved.node.id);
    let route = |entry: &RouteEntry| Route {
        id: id(entry.destination),
        destination: name(entry.destination),
        next_hop: name(entry.next_hop),
        hops: entry.hops,
        sequence: entry.sequence,
        metric: entry.metric,
        lifetime_s: entry.expires.map(|expires| (expires - at).seconds()),
        via: entry.via.iter().copied().map(name).collect(),
    };
    let mut hops = BTreeSet::new();
    for entry in &all[index].routes {
        let onward = |&node: &NodeIndex| Some(all[node].route_to(entry.destination)?.next_hop);
        let path: Vec<NodeIndex> = match entry.via.is_empty() {
            true => std::iter::successors(Some(NodeIndex::new(index)), onward).take(all.len()).collect(),
            false => [&[NodeIndex::new(index)], &entry.via[..], &[entry.destination]].concat(),
        };
        hops.extend(path.array_windows::<2>());
    }
    let position = |node: NodeIndex| id(node).and_then(|_| network.station_at(node.index(), at_s).position);
    let sets = all[index].sets.iter();
    Ok(TablesReport {
        protocol: network.plan.trial.protocol,
        node: Named::of(&network.plan, index),
        at_s,
        routes: all[index].routes.iter().map(route).collect(),
        sets: sets.clone().map(|(set, nodes)| (*set, nodes.iter().copied().map(name).collect())).collect(),
        members: sets.map(|(set, nodes)| (*set, nodes.iter().copied().filter_map(id).collect())).collect(),
        hops: hops
            .into_iter()
            .filter_map(|[from, to]: [NodeIndex; 2]| Some([position(from)?, position(to)?]))
            .collect(),
    })
}

impl TablesReport {
    fn figures(&self) -> Vec<Figure> {
        let next_hops: BTreeSet<_> = self.routes.iter().map(|route| &route.next_hop).collect();
        let routes = Figure::new("Routes", self.routes.len().to_string(), "in its table")
            .with_help("At this moment of this one trial.");
        let next_hops = Figure::new("Next hops", next_hops.len().to_string(), "neighbours")
            .with_help("The neighbours that its routes start through.");
        let longest =
            self.routes.iter().filter_map(|route| route.hops).max().map(|hops| {
                Figure::new("Longest", hops.to_string(), "hops").with_help("The longest route in its table.")
            });
        [routes, next_hops].into_iter().chain(longest).collect()
    }

    /// With only the columns that the protocol fills.
    fn route_table(&self) -> Table {
        type Cell = fn(&Route) -> Option<String>;
        let columns: [(&str, Cell); 7] = [
            ("Destination", |route| Some(route.destination.clone())),
            ("Next hop", |route| Some(route.next_hop.clone())),
            ("Via", |route| (!route.via.is_empty()).then(|| route.via.join(", "))),
            ("Hops", |route| route.hops.map(|hops| hops.to_string())),
            ("Metric", |route| route.metric.map(|metric| metric.to_string())),
            ("Sequence", |route| route.sequence.map(|sequence| sequence.to_string())),
            ("Expires in, s", |route| route.lifetime_s.map(|seconds| format!("{seconds:.1}"))),
        ];
        let columns: Vec<_> =
            columns.into_iter().filter(|column| self.routes.iter().any(|route| column.1(route).is_some())).collect();
        let row = |route: &Route| Row {
            nodes: route.id.into_iter().collect(),
            cells: columns.iter().map(|column| column.1(route).unwrap_or_else(|| "-".into())).collect(),
        };
        let text_columns = 2 + usize::from(self.routes.iter().any(|route| !route.via.is_empty()));
        Table {
            headers: columns.iter().map(|column| column.0.to_owned()).collect(),
            rows: self.routes.iter().map(row).collect(),
            ..Table::new("Routes", [], text_columns, [])
        }
    }
}

impl Report for TablesReport {
    fn sheet(&self) -> Sheet {
        let set = |(set, names): (&NodeSet, &Vec<String>)| {
            (
                self.members[set].iter().copied().collect(),
                [set.label().into(), if names.is_empty() { "none".into() } else { names.join(", ") }],
            )
        };
        // Each node takes the colour of the most telling set that it is in.
        let mut coloured = BTreeSet::new();
        let groups =
            [NodeSet::Mprs, NodeSet::Peripheral, NodeSet::Neighbours, NodeSet::Zone].into_iter().filter_map(|set| {
                let members: BTreeSet<_> =
                    self.members.get(&set)?.iter().copied().filter(|&node| coloured.insert(node)).collect();
                (!members.is_empty()).then(|| (set.label().to_owned(), members))
            });
        Sheet {
            headline: format!(
                "At {:.1} s, {} has {} under {}.",
                self.at_s,
                self.node.name,
                count_of(self.routes.len(), "route"),
                self.protocol.label()
            ),
            figures: self.figures(),
            tables: vec![self.route_table(), Table::new("Sets", ["Set", "Nodes"], 2, self.sets.iter().map(set))],
            node_groups: groups.collect(),
            lines: vec![Lines {
                name: "Routes".into(),
                tone: Tone::Good,
                is_dashed: false,
                segments: self.hops.clone(),
            }],
            ..Sheet::default()
        }
    }
}
