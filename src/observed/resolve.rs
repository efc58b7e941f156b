//! Which node does a hop's hash stand for?
//!
//! A hash is the first one to three bytes of a key. Only nodes that can relay are candidates, and
//! one that is too far from the node before or after it is ruled out. Two that remain are never
//! chosen between.

use crate::geo::LatLon;
use crate::meshcore::{PublicKey, Role};
use crate::units::Metres;

/// The longest hop that is believed. Links between summits reach about 150 km.
const MAX_HOP_LENGTH: Metres = Metres::from_km(250.0);
/// No key starts with 00 or FF.
const ONE_BYTE_IDS: f64 = 254.0;

/// A node whose public key is known, so that a hop's hash can be matched to it.
#[derive(Clone, Debug)]
pub struct KnownNode {
    pub key: PublicKey,
    pub role: Option<Role>,
    pub position: Option<LatLon>,
}

/// The node that one hop of a path stands for, or why that cannot be told.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hop {
    /// Its place among the known nodes. It is inferred if the hash has one byte or others were ruled out.
    Node {
        index: usize,
        is_inferred: bool,
    },
    Ambiguous,
    Unknown,
}

impl Hop {
    pub fn node(self) -> Option<usize> {
        if let Self::Node { index, .. } = self { Some(index) } else { None }
    }

    pub(crate) fn is_inferred(self) -> bool {
        matches!(self, Self::Node { is_inferred: true, .. })
    }
}

/// An index of nodes by public key, which tells whose a hop's hash is.
pub struct Resolver {
    /// In order of key.
    known: Vec<KnownNode>,
}

impl Resolver {
    /// Of two with one key, the first stays.
    pub fn new(known: impl IntoIterator<Item = KnownNode>) -> Self {
        let mut known: Vec<_> = known.into_iter().collect();
        known.sort_by(|a, b| a.key.cmp(&b.key));
        known.dedup_by(|later, kept| {
            let is_same = later.key.matches(kept.key.bytes());
            if is_same {
                kept.key = later.key.clone();
                kept.position = kept.position.or(later.position);
            }
            is_same
        });
        Self { known }
    }

    pub fn key(&self, index: usize) -> &PublicKey {
        &self.known[index].key
    }

    fn starting(&self, prefix: &[u8]) -> impl Iterator<Item = usize> {
        let short = &prefix[..prefix.len().min(3)];
        let first = self.known.partition_point(|known| known.key.bytes() < short);
        (first..self.known.len())
            .take_while(move |&index| self.key(index).matches(short))
            .filter(move |&index| self.key(index).matches(prefix))
    }

    /// Whoever alone has a key that starts so, whatever its role.
    pub fn find(&self, prefix: &[u8]) -> Option<usize> {
        let mut found = self.starting(prefix);
        found.next().filter(|_| found.next().is_none())
    }

    fn relays(&self, prefix: &[u8]) -> impl Iterator<Item = usize> {
        self.starting(prefix).filter(|&index| self.known[index].role != Some(Role::Companion))
    }

    /// True if either is unplaced.
    pub(crate) fn could_link(&self, first: usize, second: usize) -> bool {
        let positions = self.known[first].position.zip(self.known[second].position);
        first != second && positions.is_none_or(|(here, there)| here.distance_to(there) <= MAX_HOP_LENGTH)
    }

    /// The resolved path of one copy of a packet: its sender, each relay, and its observer.
    pub fn way(&self, sender: Option<&PublicKey>, path: &[Vec<u8>], observer: Option<&PublicKey>) -> Vec<Hop> {
        let end = |key: Option<&PublicKey>| Vec::from_iter(key.and_then(|key| self.find(key.bytes())));
        let between = path.iter().map(|hash| self.relays(hash).collect());
        let mut candidates: Vec<Vec<usize>> = [end(sender)].into_iter().chain(between).chain([end(observer)]).collect();
        let mut is_inferred: Vec<bool> =
            [false].into_iter().chain(path.iter().map(|hash| hash.len() == 1)).chain([false]).collect();
        // Inwards from both ends, whose keys are whole.
        let hops = 1..=path.len();
        for (hop, beside) in hops.clone().map(|hop| (hop, hop - 1)).chain(hops.rev().map(|hop| (hop, hop + 1))) {
            if let [neighbour] = candidates[beside][..] {
                let before = candidates[hop].len();
                candidates[hop].retain(|&candidate| self.could_link(candidate, neighbour));
                is_inferred[hop] |= candidates[hop].len() < before;
            }
        }
        let judge = |(candidates, is_inferred): (&Vec<usize>, bool)| match candidates[..] {
            [index] => Hop::Node { index, is_inferred },
            [] => Hop::Unknown,
            _ => Hop::Ambiguous,
        };
        candidates.iter().zip(is_inferred).map(judge).collect()
    }

    /// The share of these one-byte hops that were made by relays missing from the list. Some show by matching
    /// nobody, and as many more hide behind a known relay's id as that part of the ids is taken.
    pub(crate) fn unlisted_share(&self, hops: impl Iterator<Item = u8>) -> f64 {
        let is_free: Vec<bool> = (0..=u8::MAX).map(|id| self.relays(&[id]).next().is_none()).collect();
        let free = is_free[1..255].iter().filter(|&&is_free| is_free).count() as f64 / ONE_BYTE_IDS;
        let mut unmatched = 0.0;
        let mut all = 0.0;
        for id in hops {
            unmatched += f64::from(is_free[usize::from(id)]);
            all += 1.0;
        }
        if unmatched > 0.0 { (unmatched / all / free).min(1.0) } else { 0.0 }
    }
}
