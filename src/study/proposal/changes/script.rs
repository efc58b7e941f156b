//! One node's console lines, with what to read first, how to undo them and what to beware of.

use serde::Serialize;

use super::{Configuration, regions, settings};
use crate::choice::Choice;
use crate::meshcore::console::Line;
use crate::meshcore::{Firmware, Role};
use crate::study::wording::Named;

const NO_UNDO: &str = "A present value that the plan only assumes has no undo line. Type the \"Read first\" lines and \
    write down the replies. To undo, set those values again.";
const CHECK_UNDO: &str = "The undo lines restore the plan's values. If a \"Read first\" line gives another value, \
    restore that one instead.";

/// What to type into one node's console.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Script {
    #[serde(flatten)]
    pub node: Named,
    /// Lines that change nothing, and show the present values.
    pub read_first: Vec<String>,
    pub commands: Vec<String>,
    /// Only for the present values that are known.
    pub undo: Vec<String>,
    /// They belong with the commands wherever those are shown.
    pub warnings: Vec<String>,
}

/// The part of a script that changes one thing. Its lines are offered all together or not at all.
#[derive(Default)]
pub(super) struct Step {
    pub read_first: Vec<String>,
    pub commands: Vec<Line>,
    /// Empty where the present value is not known, or cannot be set again.
    pub undo: Vec<Line>,
    pub warnings: Vec<String>,
}

impl Step {
    /// A change that gets no command, and why.
    pub fn withheld(reason: String) -> Self {
        Self { warnings: vec![reason], ..Self::default() }
    }
}

impl Script {
    /// `None` if there is nothing to type and nothing to say. A companion has no console.
    pub(in crate::study) fn between(node: Named, before: &Configuration, after: &Configuration) -> Option<Self> {
        if after.role == Role::Companion {
            return None;
        }
        let mut steps = settings::steps(before, after);
        steps.extend(regions::steps(before, after));
        // Last, because it ends with a reboot, after which the node may be out of reach.
        steps.extend(settings::radio_step(before, after));

        let mut script =
            Self { node, read_first: Vec::new(), commands: Vec::new(), undo: Vec::new(), warnings: Vec::new() };
        let mut needed = Firmware::V1_13;
        for step in steps {
            match step.commands.iter().find(|line| line.since > after.settings.firmware) {
                Some(line) => script.warn(format!(
                    "\"{}\" is left out: before firmware {} it may be refused, or lost at a reboot. Update the firmware.",
                    line.text,
                    line.since.name()
                )),
                None => {
                    needed = step.commands.iter().chain(&step.undo).map(|line| line.since).fold(needed, Firmware::max);
                    script.add(step, before, after.settings.firmware);
                }
            }
        }
        regions::save_once(&mut script.commands);
        regions::save_once(&mut script.undo);
        if after.known_firmware().is_none() && needed > Firmware::V1_13 {
            script.read_first.insert(0, "ver".into());
            let release = needed.name();
            script
                .warn(format!("The plan does not give its firmware. Go on only if \"ver\" shows {release} or later."));
        }
        (!script.commands.is_empty() || !script.warnings.is_empty()).then_some(script)
    }

    fn add(&mut self, step: Step, before: &Configuration, firmware: Firmware) {
        for warning in step.warnings {
            self.warn(warning);
        }
        for line in step.read_first {
            push_new(&mut self.read_first, line);
        }
        if step.commands.is_empty() {
            return;
        }
        self.commands.extend(step.commands.into_iter().map(|line| line.text));
        if before.is_fresh {
            self.warn("It is not built yet. These lines set it up after a fresh install of the firmware.".into());
        } else if step.undo.is_empty() || step.undo.iter().any(|line| line.since > firmware) {
            self.warn(NO_UNDO.into());
        } else {
            self.undo.extend(step.undo.into_iter().map(|line| line.text));
            self.warn(CHECK_UNDO.into());
        }
    }

    fn warn(&mut self, warning: String) {
        push_new(&mut self.warnings, warning);
    }
}

fn push_new(list: &mut Vec<String>, item: String) {
    if !list.contains(&item) {
        list.push(item);
    }
}
