//! Small pieces of wording, and what makes text safe to pass on.

/// "1 node", "2 nodes".
pub fn count_of(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Whether a spreadsheet would run it. Some drop the spaces in front, and a `'` there would be lost on the way back.
pub(crate) fn looks_like_formula(text: &str) -> bool {
    let is_passed_over = |c: char| c.is_whitespace() || c.is_control() || ['\'', '\u{feff}', '\u{200b}'].contains(&c);
    text.trim_start_matches(is_passed_over).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}
