//! The type of a node's place in the dense numbering of one network.

use std::ops::{Index, IndexMut};

/// A node's place in a network's list of nodes. In a trial, the assumed handhelds are numbered after the nodes.
///
/// Unlike a [`NodeId`](crate::plan::NodeId), it changes when an earlier node is removed. It indexes any slice or
/// vector that has an entry for each node. The bare number is for vector lanes, packed keys and wire encodings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct NodeIndex(pub u32);

impl NodeIndex {
    /// The node at this position in a list of nodes.
    #[inline(always)]
    pub const fn new(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline(always)]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Every node of a list that has `count` of them, in order.
    #[inline]
    pub fn all(count: usize) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + Clone {
        (0..count).map(Self::new)
    }

    /// Pairs each entry of a list that has one for each node with its node.
    #[inline]
    pub fn enumerate<T>(entries: impl IntoIterator<Item = T>) -> impl Iterator<Item = (Self, T)> {
        (0..).map(Self).zip(entries)
    }

    /// Which of the assumed handhelds or spots that follow the plan's nodes this is; `None` for one of those nodes.
    #[inline(always)]
    pub(crate) const fn after_plan_nodes(self, plan_nodes: usize) -> Option<usize> {
        self.index().checked_sub(plan_nodes)
    }
}

impl<T> Index<NodeIndex> for [T] {
    type Output = T;

    #[inline(always)]
    fn index(&self, node: NodeIndex) -> &T {
        &self[node.index()]
    }
}

impl<T> IndexMut<NodeIndex> for [T] {
    #[inline(always)]
    fn index_mut(&mut self, node: NodeIndex) -> &mut T {
        &mut self[node.index()]
    }
}

impl<T> Index<NodeIndex> for Vec<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, node: NodeIndex) -> &T {
        &self[node.index()]
    }
}

impl<T> IndexMut<NodeIndex> for Vec<T> {
    #[inline(always)]
    fn index_mut(&mut self, node: NodeIndex) -> &mut T {
        &mut self[node.index()]
    }
}
