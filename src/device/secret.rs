//! Text that must reach no plan, log, history or report.

use std::fmt;

use zeroize::Zeroizing;

/// A password or a chat. It has no `Display` and no `Serialize`, its `Debug` shows nothing, and it is wiped when dropped.
#[derive(Clone, Default, PartialEq)]
pub struct Secret(Zeroizing<String>);

impl Secret {
    pub fn new(text: String) -> Self {
        Self(Zeroizing::new(text))
    }

    /// Only for sending a password to where it belongs, and for showing a chat to its owner.
    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(..)")
    }
}
