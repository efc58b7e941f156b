//! Undo and redo, by keeping the plan as it was before each named step.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{NodeId, Plan};

/// A step keeps a pointer for each node, so the history is bounded by those: about 200 MiB.
const MAX_POINTERS: usize = 25_000_000;
/// The rest of a plan counts as this many pointers.
const STEP_OVERHEAD_POINTERS: usize = 1000;

struct Step {
    label: String,
    plan: Arc<Plan>,
}

/// The current plan, with the earlier and later states that undo and redo return to.
#[derive(Default)]
pub struct History {
    plan: Arc<Plan>,
    done: VecDeque<Step>,
    undone: Vec<Step>,
    /// Whether the last step takes in further edits with its label.
    in_gesture: bool,
    /// Of the nodes that an undo took away, whose ids stay theirs.
    highest_undone_id: Option<NodeId>,
}

impl History {
    pub fn new(plan: Plan) -> Self {
        Self { plan: Arc::new(plan), ..Self::default() }
    }

    /// A new `Arc` after every change, so its address tells whether an answer is current.
    pub fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    /// A copy of the plan to change, and then to put in its place by an edit.
    pub fn draft(&self) -> Plan {
        let mut draft = Plan::clone(&self.plan);
        draft.retire_ids(self.highest_undone_id);
        draft
    }

    /// Edits with one label make one step until [`Self::end_gesture`]. One that changes nothing makes none.
    pub fn edit<T>(&mut self, label: &str, change: impl FnOnce(&mut Plan) -> T) -> T {
        let mut changed = self.draft();
        let result = change(&mut changed);
        if changed != *self.plan && changed != self.draft() {
            let before = std::mem::replace(&mut self.plan, Arc::new(changed));
            if !(self.in_gesture && self.undo_label() == Some(label)) {
                self.done.push_back(Step { label: label.to_owned(), plan: before });
            }
            let pointers_per_step = self.plan.nodes().len() + STEP_OVERHEAD_POINTERS;
            if self.done.len() * pointers_per_step > MAX_POINTERS {
                self.done.pop_front();
            }
            self.undone.clear();
            self.in_gesture = true;
        }
        result
    }

    /// The plan that an edit with this label would be undone to.
    pub(crate) fn before_step(&self, label: &str) -> &Arc<Plan> {
        match self.done.back() {
            Some(step) if self.in_gesture && step.label == label => &step.plan,
            _ => &self.plan,
        }
    }

    pub(crate) fn end_gesture(&mut self) {
        self.in_gesture = false;
    }

    pub(crate) fn undo_label(&self) -> Option<&str> {
        self.done.back().map(|step| step.label.as_str())
    }

    pub(crate) fn redo_label(&self) -> Option<&str> {
        self.undone.last().map(|step| step.label.as_str())
    }

    pub fn undo(&mut self) {
        if let Some(step) = self.done.pop_back() {
            let step = self.swap(step);
            self.undone.push(step);
        }
    }

    pub(crate) fn redo(&mut self) {
        if let Some(step) = self.undone.pop() {
            let step = self.swap(step);
            self.done.push_back(step);
        }
    }

    fn swap(&mut self, step: Step) -> Step {
        self.end_gesture();
        self.highest_undone_id = self.highest_undone_id.max(self.plan.highest_id());
        Step { plan: std::mem::replace(&mut self.plan, step.plan), ..step }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::meshcore::Role;
    use crate::plan::Node;

    #[test]
    fn a_node_placed_after_an_undo_does_not_take_the_id_of_the_one_that_was_undone() {
        let mut history = History::default();
        let place = |history: &mut History| history.edit("Add", |plan| plan.add_node(Node::new("", Role::Room, None)));
        let first = place(&mut history);
        history.undo();
        history.edit("Nothing", |_| ());
        assert_eq!(history.undo_label(), None);
        assert_ne!(place(&mut history), first);
    }

    #[test]
    fn a_gesture_is_one_step_and_a_new_edit_ends_redo() {
        let mut history = History::default();
        for gesture in [[9, 10], [11, 12]] {
            for sf in gesture {
                history.edit("Change SF", |plan| plan.radio.sf = sf);
            }
            history.end_gesture();
        }
        history.edit("Nothing", |_| ());
        let mut seen = Vec::new();
        for step in [History::undo, History::undo, History::undo, History::redo] {
            step(&mut history);
            seen.push(history.plan().radio.sf);
        }
        assert_eq!(seen, [10, 8, 8, 10]);
        history.edit("Change CR", |plan| plan.radio.cr = 6);
        assert_eq!((history.undo_label(), history.redo_label()), (Some("Change CR"), None));
    }
}
