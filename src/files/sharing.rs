//! Sharing files with other processes, which Unix and Windows do differently.
//!
//! On Unix a lock is only advice, and an open file can be replaced. On Windows a lock bars readers too, and most
//! programs keep a file from being replaced while they have it open.

#[cfg(unix)]
pub use self::unix::{is_unused, lock_for_saving, mark_in_use, when_free};
#[cfg(windows)]
pub use self::windows::{is_unused, lock_for_saving, mark_in_use, when_free};

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    /// Where there are no locks, others cannot take one either, and so leave the file alone.
    pub fn mark_in_use(file: &File) {
        let _ = file.try_lock();
    }

    pub fn is_unused(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| file.try_lock().is_ok())
    }

    /// An open file is never in the way.
    pub fn when_free<T>(mut action: impl FnMut() -> io::Result<T>) -> io::Result<T> {
        action()
    }

    /// While the result lives, other saves of `path` wait.
    pub fn lock_for_saving(path: &Path) -> Option<File> {
        if !path.is_file() {
            return None;
        }
        let file = File::open(path).ok()?;
        file.lock().ok()?;
        Some(file)
    }
}

#[cfg(windows)]
mod windows {
    use std::ffi::OsString;
    use std::fs::File;
    use std::io;
    use std::os::windows::fs::OpenOptionsExt;
    use std::path::Path;
    use std::time::{Duration, Instant};

    const ERROR_ACCESS_DENIED: i32 = 5;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;
    const SHARE_NOTHING: u32 = 0;

    const LOCK_PREFIX: &str = ".ridgehop-lock-";
    /// Virus scanners, indexers and backup programs open a file for a moment.
    const MAX_WAIT: Duration = Duration::from_secs(3);
    const RETRY_INTERVAL: Duration = Duration::from_millis(20);

    /// Being open is mark enough.
    pub fn mark_in_use(_: &File) {}

    pub fn is_unused(path: &Path) -> bool {
        File::options().read(true).share_mode(SHARE_NOTHING).open(path).is_ok()
    }

    /// Repeats `action` for a while, if a file that is open elsewhere may be in its way.
    pub fn when_free<T>(mut action: impl FnMut() -> io::Result<T>) -> io::Result<T> {
        let deadline = Instant::now() + MAX_WAIT;
        loop {
            match action() {
                Err(cause) if matches!(cause.raw_os_error(), Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION)) => {
                    if Instant::now() > deadline {
                        let advice = format!("{cause}. If another program has it open, close it there and try again");
                        return Err(io::Error::new(cause.kind(), advice));
                    }
                    std::thread::sleep(RETRY_INTERVAL);
                }
                result => return result,
            }
        }
    }

    /// While the result lives, other saves of `path` wait. A lock on the file would bar the save itself, so this holds
    /// a file beside it, which Windows removes even after a kill.
    pub fn lock_for_saving(path: &Path) -> Option<File> {
        if !path.is_file() {
            return None;
        }
        let mut name = OsString::from(LOCK_PREFIX);
        name.push(path.file_name()?);
        let mut options = File::options();
        options.create(true).write(true).share_mode(SHARE_NOTHING).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
        when_free(|| options.open(path.with_file_name(&name))).ok()
    }
}
