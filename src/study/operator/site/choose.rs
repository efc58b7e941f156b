//! Picks the few sites that serve most between them, while all of them stay joined to the mesh.
//!
//! A small case is settled by trying every set. A larger one starts greedily, exchanges sites one at
//! a time, and escapes each local optimum by dropping some sites and refilling (iterated local search).

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use rayon::prelude::*;

use super::demand::Served;
use crate::error::Result;
use crate::keyed::Key;
use crate::progress::Progress;
use crate::simd::{Level, dispatch};

/// Up to this many sets are all tried.
const MAX_EXHAUSTIVE_SETS: f64 = 200_000.0;
const RESTARTS: u64 = 4;
/// A perturbation that loses less than this share is kept, so that the search can leave a local optimum.
const TOLERANCE: f64 = 0.003;
/// Only the first so many sites serve as stepping stones to one that is out of reach.
const MAX_STEPPING_SITES: usize = 200;
const MAX_UNLINKED_TRIED: usize = 4;
/// What is known of the link between two sites.
const UNKNOWN: u8 = 0;
const UNLINKED: u8 = 1;
const LINKED: u8 = 2;

/// A search for the set of sites that covers most and stays joined to the mesh.
pub struct SetSearch<'a> {
    served: &'a [Served],
    /// `None` if all points weigh the same.
    weights: Option<&'a [f64]>,
    /// For each site, whether it links to the mesh. With no mesh, the sites need only join each other.
    joins_mesh: Option<&'a [bool]>,
    find_link: &'a (dyn Fn(usize, usize) -> bool + Sync),
    /// For each pair, in a triangular matrix: `UNKNOWN`, `UNLINKED` or `LINKED`.
    links: Vec<AtomicU8>,
    /// The sites that may be picked, with all that each serves, the most first.
    open: Vec<(usize, f64)>,
    level: Level,
}

impl<'a> SetSearch<'a> {
    /// There is at least one site.
    pub fn new(
        served: &'a [Served],
        weights: Option<&'a [f64]>,
        joins_mesh: Option<&'a [bool]>,
        find_link: &'a (dyn Fn(usize, usize) -> bool + Sync),
    ) -> Self {
        let links = std::iter::repeat_with(AtomicU8::default).take(served.len() * (served.len() + 1) / 2).collect();
        let mut set_search =
            Self { served, weights, joins_mesh, find_link, links, open: Vec::new(), level: Level::new() };
        set_search.open = (0..served.len()).map(|site| (site, set_search.coverage(&[site]))).collect();
        set_search.open.sort_by(|a, b| b.1.total_cmp(&a.1));
        set_search
    }

    pub fn exclude(&mut self, is_barred: impl Fn(usize) -> bool) {
        self.open.retain(|&(site, _)| !is_barred(site));
    }

    fn is_linked(&self, a: usize, b: usize) -> bool {
        let low = a.min(b);
        let high = a.max(b);
        let known = &self.links[high * (high + 1) / 2 + low];
        if known.load(Relaxed) == UNKNOWN {
            known.store(if (self.find_link)(low, high) { LINKED } else { UNLINKED }, Relaxed);
        }
        known.load(Relaxed) == LINKED
    }

    /// Whether `site` links to the mesh or to one of `sites`.
    fn attaches(&self, site: usize, sites: &[usize]) -> bool {
        self.joins_mesh.map_or(sites.is_empty(), |joins| joins[site])
            || sites.iter().any(|&other| self.is_linked(site, other))
    }

    /// Those of `sites` that a chain of links joins to the mesh.
    fn joined(&self, sites: &[usize]) -> Vec<usize> {
        let mut joined = Vec::new();
        let mut rest = sites.to_vec();
        while let Some(next) = rest.iter().position(|&site| self.attaches(site, &joined)) {
            joined.push(rest.remove(next));
        }
        joined
    }

    fn is_joined(&self, sites: &[usize]) -> bool {
        self.joined(sites).len() == sites.len()
    }

    fn union(&self, sites: &[usize]) -> Served {
        let mut union = Served::with_capacity(self.served[0].len());
        for &site in sites {
            union.union_with(&self.served[site]);
        }
        union
    }

    fn gain(&self, more: &Served, served: &Served) -> f64 {
        let fresh = more.as_slice().iter().zip(served.as_slice()).map(|(more, served)| more & !served);
        let Some(weights) = self.weights else {
            return dispatch!(self.level, _simd => fresh.map(|word| u64::from(word.count_ones())).sum::<u64>()) as f64;
        };
        let mut gain = 0.0;
        for (mut word, weights) in fresh.zip(weights.chunks(usize::BITS as usize)) {
            while word != 0 {
                gain += weights[word.trailing_zeros() as usize];
                word &= word - 1;
            }
        }
        gain
    }

    /// What `sites` cover together, in points or in their weights.
    pub fn coverage(&self, sites: &[usize]) -> f64 {
        self.gain(&self.union(sites), &self.union(&[]))
    }

    /// The site that `fits` and adds most to `sites`, if that is more than `min_gain`.
    fn best_addition(&self, sites: &[usize], mut min_gain: f64, fits: impl Fn(usize) -> bool) -> Option<(usize, f64)> {
        let served = self.union(sites);
        let mut best = None;
        for &(site, max_gain) in &self.open {
            if max_gain <= min_gain {
                break;
            }
            let gain = self.gain(&self.served[site], &served);
            if gain > min_gain && fits(site) {
                best = Some((site, gain));
                min_gain = gain;
            }
        }
        best
    }

    /// The shortest chain of at most `room` sites that leads from `sites` or the mesh to `goal`.
    fn chain_to(&self, goal: usize, sites: &[usize], room: usize) -> Option<Vec<usize>> {
        let mut unseen: Vec<_> = self
            .open
            .iter()
            .map(|open| open.0)
            .filter(|&site| site < MAX_STEPPING_SITES && site != goal && !sites.contains(&site))
            .collect();
        let mut chains = vec![vec![goal]];
        for _ in 1..room {
            let lengthen = |chain: &Vec<usize>| {
                let next: Vec<_> = unseen.extract_if(.., |candidate| self.is_linked(*candidate, chain[0])).collect();
                next.into_iter().map(|candidate| [&[candidate], &chain[..]].concat()).collect::<Vec<_>>()
            };
            chains = chains.iter().flat_map(lengthen).collect();
            if let Some(chain) = chains.iter().find(|chain| self.attaches(chain[0], sites)) {
                return Some(chain.clone());
            }
        }
        None
    }

    /// Adds what gains most for each site that it takes, until there are `count` or nothing gains.
    fn fill(&self, sites: &mut Vec<usize>, count: usize, excluded: &[usize]) {
        while sites.len() < count {
            let direct = self.best_addition(sites, 0.0, |site| !excluded.contains(&site) && self.attaches(site, sites));
            let (mut best, mut rate) = direct.map_or((Vec::new(), 0.0), |(site, gain)| (vec![site], gain));
            let mut tried = excluded.to_vec();
            // A site without a link needs room for at least one more to join it up.
            let tries = if count - sites.len() > 1 { MAX_UNLINKED_TRIED } else { 0 };
            for _ in 0..tries {
                let Some((goal, _)) =
                    self.best_addition(sites, rate, |site| !tried.contains(&site) && !self.attaches(site, sites))
                else {
                    break;
                };
                tried.push(goal);
                if let Some(chain) = self.chain_to(goal, sites, count - sites.len()) {
                    let each = self.gain(&self.union(&chain), &self.union(sites)) / chain.len() as f64;
                    if each > rate {
                        best = chain;
                        rate = each;
                    }
                }
            }
            if best.is_empty() {
                return;
            }
            sites.extend(best);
        }
    }

    /// Exchanges single sites for as long as that gains.
    fn swap_sites(&self, sites: &mut [usize]) {
        let mut unchanged = 0;
        for place in (0..sites.len()).cycle() {
            let others = [&sites[..place], &sites[place + 1..]].concat();
            let present = self.gain(&self.served[sites[place]], &self.union(&others));
            match self
                .best_addition(&others, present * (1.0 + 1e-9), |site| self.is_joined(&[&others[..], &[site]].concat()))
            {
                Some((site, _)) => {
                    sites[place] = site;
                    unchanged = 1;
                }
                None => unchanged += 1,
            }
            if unchanged == sites.len() {
                return;
            }
        }
    }

    /// `sites`, and for each of them the `depth` others that would best take its place.
    pub fn with_runners_up(&self, sites: &[usize], depth: usize) -> Vec<usize> {
        let mut all = sites.to_vec();
        for place in (0..sites.len()).cycle().take(depth * sites.len()) {
            let others = [&sites[..place], &sites[place + 1..]].concat();
            let runner_up = self.best_addition(&others, 0.0, |site| !all.contains(&site));
            all.extend(runner_up.map(|(site, _)| site));
        }
        all
    }

    fn local_search(
        &self,
        start: &[usize],
        count: usize,
        perturbations: u64,
        key: Key,
        progress: &Progress,
    ) -> Result<Vec<usize>> {
        let mut present = start.to_vec();
        let mut best = start.to_vec();
        for key in (0..perturbations).map(|perturbation| key.with(perturbation)) {
            progress.check()?;
            let mut sites = present.clone();
            sites.sort_by_key(|&site| key.with(site as u64));
            let draw = |which: u64, count: usize| key.with(u64::MAX - which).below(count as u64) as usize;
            let drop_count = [2, 2, 3, count][draw(0, 4)];
            let dropped = sites.split_off(sites.len().saturating_sub(drop_count));
            sites = self.joined(&sites);
            // The lesser of two draws favours the sites that serve much.
            let from = draw(1, self.open.len()).min(draw(2, self.open.len()));
            let mut additions = self.open[from..].iter().map(|open| open.0).filter(|site| !sites.contains(site));
            if let Some(addition) = additions.find(|&site| self.attaches(site, &sites)).filter(|_| draw(3, 3) > 0) {
                sites.push(addition);
            }
            self.fill(&mut sites, count, &dropped);
            self.fill(&mut sites, count, &[]);
            self.swap_sites(&mut sites);
            let coverage = self.coverage(&sites);
            if coverage > self.coverage(&best) {
                best = sites.clone();
            }
            if coverage >= self.coverage(&present) * (1.0 - TOLERANCE) {
                present = sites;
            }
            progress.advance(1);
        }
        Ok(best)
    }

    fn search(&self, start: &[usize], count: usize, perturbations: u64, progress: &Progress) -> Result<Vec<usize>> {
        let is_open = |site: &usize| self.open.iter().any(|open| open.0 == *site);
        let mut sites = self.joined(&start.iter().copied().filter(is_open).take(count).collect::<Vec<_>>());
        self.fill(&mut sites, count, &[]);
        self.swap_sites(&mut sites);
        progress.begin("Choosing sites", (RESTARTS * perturbations) as usize);
        let local_search = |chain| {
            self.local_search(&sites, count, perturbations, Key::for_trial(self.open.len() as u64, chain), progress)
        };
        let found = (0..RESTARTS).into_par_iter().map(local_search).collect::<Result<Vec<_>>>()?;
        Ok(found.into_iter().max_by(|a, b| self.coverage(a).total_cmp(&self.coverage(b))).unwrap_or(sites))
    }

    fn try_every_set(&self, sites: &mut Vec<usize>, from: usize, count: usize, best: &mut (Vec<usize>, f64)) {
        if sites.len() >= count {
            return;
        }
        for next in from..self.open.len() {
            sites.push(self.open[next].0);
            let coverage = self.coverage(sites);
            if (coverage, best.0.len()) > (best.1, sites.len()) && self.is_joined(sites) {
                *best = (sites.clone(), coverage);
            }
            self.try_every_set(sites, next + 1, count, best);
            sites.pop();
        }
    }

    /// At most `count` sites, none of them idle, in an order in which each can be built and adds most.
    pub fn choose(&self, start: &[usize], count: usize, perturbations: u64, progress: &Progress) -> Result<Vec<usize>> {
        let sets_of = |size: usize| {
            (0..size).map(|taken| self.open.len().saturating_sub(taken) as f64 / (taken + 1) as f64).product::<f64>()
        };
        let mut sites = if (1..=count).map(sets_of).sum::<f64>() <= MAX_EXHAUSTIVE_SETS {
            let mut best = (Vec::new(), 0.0);
            self.try_every_set(&mut Vec::new(), 0, count, &mut best);
            best.0
        } else {
            self.search(start, count, perturbations, progress)?
        };
        let without = |sites: &[usize], place: usize| [&sites[..place], &sites[place + 1..]].concat();
        while let Some(fewer) = (0..sites.len())
            .map(|place| without(&sites, place))
            .find(|fewer| self.coverage(fewer) >= self.coverage(&sites) && self.is_joined(fewer))
        {
            sites = fewer;
        }
        let mut ordered = Vec::new();
        loop {
            let served = self.union(&ordered);
            let next = sites.iter().copied().filter(|site| !ordered.contains(site) && self.attaches(*site, &ordered));
            match next
                .max_by(|&a, &b| self.gain(&self.served[a], &served).total_cmp(&self.gain(&self.served[b], &served)))
            {
                Some(site) => ordered.push(site),
                None => return Ok(ordered),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::study::operator::site::demand::served_where;

    #[test]
    fn the_search_alone_nearly_always_matches_trying_every_set() {
        let mut matched = 0;
        for case in 0..100 {
            let key = Key::for_trial(7, case);
            let at = |index: u64| [0, 1].map(|axis| 1000.0 * key.with(index).with(axis).uniform());
            let apart = |a: u64, b: u64| libm::hypot(at(a)[0] - at(b)[0], at(a)[1] - at(b)[1]);
            let served: Vec<Served> = (0..24)
                .map(|site| {
                    served_where((100..300_u32).map(|point| apart(site, point.into()) < 120.0 + 6.0 * site as f64))
                })
                .collect();
            let joins: Vec<_> = (0..24).map(|site| site == 0 || apart(site, 99) < 300.0).collect();
            let find_link = |a: usize, b: usize| apart(a as u64, b as u64) < 350.0;
            let set_search = SetSearch::new(&served, None, (case % 2 == 0).then_some(&joins), &find_link);
            let mut best = (Vec::new(), 0.0);
            set_search.try_every_set(&mut Vec::new(), 0, 4, &mut best);
            let found = set_search.search(&[], 4, 40, &Progress::default()).expect("nothing cancels it");
            assert!(set_search.is_joined(&found));
            matched += usize::from(set_search.coverage(&found) == best.1);
        }
        assert!(matched >= 97, "{matched}");
    }

    #[test]
    fn sites_that_serve_nothing_lead_to_one_that_does() {
        let served: Vec<Served> = (0..5).map(|site| served_where([site == 3].into_iter())).collect();
        let joins = [true, false, false, false, true];
        let find_link = |a: usize, b: usize| b == a + 1 && b < 4;
        let set_search = SetSearch::new(&served, None, Some(&joins), &find_link);
        assert_eq!(set_search.search(&[], 4, 0, &Progress::default()), Ok(vec![0, 1, 2, 3]));
        assert_eq!(set_search.search(&[], 3, 0, &Progress::default()), Ok(vec![]));
    }
}
