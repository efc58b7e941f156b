//! Makes many requests of one server, a few at a time, and gives up on one that is down.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use crate::http::FetchError;
use crate::progress::Progress;

const PARALLEL_DOWNLOADS: usize = 6;
/// After this many failures in a row the server is taken to be down.
const MAX_FAILURES_IN_A_ROW: usize = 12;

/// What the download threads share.
struct Downloads<'a, K, T> {
    waiting: std::slice::Iter<'a, K>,
    failures_in_a_row: usize,
    results: BTreeMap<K, Result<T, FetchError>>,
}

/// Runs the request for each key. Keys are absent from the result if it gave up or was cancelled before their turn.
pub(super) fn fetch_all<K, T, R>(
    stage: &'static str,
    keys: &[K],
    progress: &Progress,
    request_for: impl Fn(K) -> R + Sync,
) -> BTreeMap<K, Result<T, FetchError>>
where
    K: Copy + Ord + Send + Sync,
    T: Send + 'static,
    R: FnOnce() -> Result<T, FetchError> + Send + 'static,
{
    progress.begin(stage, keys.len());
    let shared = Mutex::new(Downloads { waiting: keys.iter(), failures_in_a_row: 0, results: BTreeMap::new() });
    let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    let next = || {
        let Downloads { waiting, failures_in_a_row, .. } = &mut *lock();
        waiting.next().filter(|_| *failures_in_a_row < MAX_FAILURES_IN_A_ROW && !progress.is_cancelled())
    };
    // Threads of their own: waiting on the network must not hold up the pool that computes.
    std::thread::scope(|scope| {
        for _ in 0..PARALLEL_DOWNLOADS.min(keys.len()) {
            scope.spawn(|| {
                while let Some(&key) = next() {
                    let Ok(result) = progress.wait_for(request_for(key)) else { return };
                    let Downloads { failures_in_a_row, results, .. } = &mut *lock();
                    *failures_in_a_row = match result {
                        Ok(_) | Err(FetchError::Status(404) | FetchError::Offline) => 0,
                        Err(FetchError::Unreachable | FetchError::TimedOut) => {
                            *failures_in_a_row + MAX_FAILURES_IN_A_ROW / 2
                        }
                        Err(_) => *failures_in_a_row + 1,
                    };
                    results.insert(key, result);
                    progress.advance(1);
                }
            });
        }
    });
    shared.into_inner().unwrap_or_else(PoisonError::into_inner).results
}
