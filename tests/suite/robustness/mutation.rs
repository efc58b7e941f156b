//! Seeded damage to a sample. `RIDGEHOP_FUZZ=SEED,TIMES` gives another seed and so many times the cases.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const NUMBERS: &[&str] = &[
    "0",
    "-0",
    "-1",
    "1",
    "2",
    "0.5",
    "255",
    "256",
    "65536",
    "4294967295",
    "4294967296",
    "18446744073709551615",
    "9223372036854775807",
    "-9223372036854775808",
    "1e308",
    "-1e308",
    "1e-320",
    "1e999",
    "NaN",
    "inf",
    "90",
    "-90",
    "180",
    "-180",
    "9999",
    "253402207200",
    "604800",
    "",
    "null",
    "None",
];
const SCRAPS: &[&str] = &[
    "\"", "'", "(", ")", "[", "]", "{", "}", "<", ">", "</", "&", ",", ";", ":", "\t", "\n", "\r", "\0", " ", "\\",
    "..", "-", "=", "#", "é", "e\u{301}", "\u{a0}", "\u{feff}", "🦊", "ß", "İ", "°", "−", "\"\"", "[]", "{}", "()",
    "ft", "W",
];

struct Damage(ChaCha8Rng);

impl Damage {
    fn below(&mut self, count: usize) -> usize {
        self.0.next_u32() as usize % count.max(1)
    }

    fn apply(&mut self, bytes: &mut Vec<u8>) {
        let at = self.below(bytes.len());
        let span = at..(at + 1 + self.below(24)).min(bytes.len());
        let is_numeric = |byte: &u8| byte.is_ascii_digit() || b".-".contains(byte);
        match self.below(12) {
            0..5 => {
                let start = at + bytes[at..].iter().position(is_numeric).unwrap_or(0);
                let start = start - bytes[..start].iter().rev().take_while(|byte| is_numeric(byte)).count();
                let end = start + bytes[start..].iter().take_while(|byte| is_numeric(byte)).count();
                bytes.splice(start..end, NUMBERS[self.below(NUMBERS.len())].bytes());
            }
            5 | 6 => _ = bytes.splice(at..at, SCRAPS[self.below(SCRAPS.len())].bytes()),
            7 => _ = bytes.drain(span),
            8 => {
                let copy = bytes[span].to_vec();
                let to = self.below(bytes.len());
                bytes.splice(to..to, copy);
            }
            9 if self.below(4) == 0 => bytes.truncate(at),
            _ => self.overwrite(bytes),
        }
    }

    fn overwrite(&mut self, bytes: &mut [u8]) {
        let at = self.below(bytes.len());
        let random = self.below(256) as u8;
        let value = [0, 1, 0x7f, 0x80, 0xff, random, random, random][self.below(8)];
        for byte in bytes.iter_mut().skip(at).take([1, 1, 1, 2, 4][self.below(5)]) {
            *byte = value;
        }
    }
}

/// Gives `read` the sample, which it must accept, and then damaged copies, at which it must not panic.
/// Binary samples keep their length, since their offsets would otherwise never hold.
pub fn fuzz(sample: impl AsRef<[u8]>, cases: usize, mut read: impl FnMut(&[u8]) -> bool) {
    let sample = sample.as_ref();
    assert!(read(sample), "the sample was refused: {}", String::from_utf8_lossy(sample));
    let wanted = std::env::var("RIDGEHOP_FUZZ").unwrap_or("1,1".into());
    let (seed, times) = wanted.split_once(',').unwrap();
    let mut damage = Damage(ChaCha8Rng::seed_from_u64(seed.parse().unwrap()));
    for case in 0..cases * times.parse::<usize>().unwrap() {
        let mut bytes = sample.to_vec();
        for _ in 0..=damage.below(3) {
            if sample.contains(&0) { damage.overwrite(&mut bytes) } else { damage.apply(&mut bytes) }
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| read(&bytes)));
        assert!(outcome.is_ok(), "case {case}: {:?}", String::from_utf8_lossy(&bytes));
    }
}

pub fn fuzz_text(sample: &str, cases: usize, mut read: impl FnMut(&str) -> bool) {
    fuzz(sample, cases, |bytes| read(&String::from_utf8_lossy(bytes)));
}
