//! Messages for the user, which float over the map.

use std::fmt::Display;

/// How long a notice that is no problem stays, once it has been shown.
const NOTICE_SECONDS: f64 = 10.0;
const MAX_SHOWN: usize = 4;

/// One message for the user.
pub struct Notice {
    pub text: String,
    pub is_problem: bool,
    /// When it was first shown, in the window's seconds.
    shown_at: Option<f64>,
}

/// The notices that have not yet expired or been dismissed, oldest first.
#[derive(Default)]
pub struct Notices(Vec<Notice>);

impl Notices {
    pub(crate) fn inform(&mut self, text: impl Display) {
        self.add(text.to_string(), false);
    }

    /// A problem stays until it is dismissed.
    pub(crate) fn report_problem(&mut self, text: impl Display) {
        self.add(text.to_string(), true);
    }

    fn add(&mut self, text: String, is_problem: bool) {
        self.dismiss(&text);
        self.0.push(Notice { text, is_problem, shown_at: None });
    }

    pub(crate) fn dismiss(&mut self, text: &str) {
        self.0.retain(|notice| notice.text != text);
    }

    /// Those that there is room for, newest first.
    pub fn shown(&self) -> impl Iterator<Item = &Notice> {
        self.0.iter().rev().take(MAX_SHOWN)
    }

    /// Removes those that have had their time. Says whether any others will expire.
    pub(crate) fn expire(&mut self, now: f64) -> bool {
        let is_fresh = |notice: &Notice| notice.shown_at.is_none_or(|shown_at| now - shown_at < NOTICE_SECONDS);
        self.0.retain(|notice| notice.is_problem || is_fresh(notice));
        for notice in self.0.iter_mut().rev().take(MAX_SHOWN) {
            notice.shown_at.get_or_insert(now);
        }
        self.0.iter().any(|notice| !notice.is_problem)
    }
}
