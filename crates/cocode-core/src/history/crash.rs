//! Crash injection. A release build has none.

/// Ends the process, with no clean-up, at the nth call if `COCODE_CRASH_AT` is n.
#[cfg(debug_assertions)]
pub fn point() {
    use std::sync::LazyLock;
    use std::sync::atomic::{AtomicU32, Ordering};

    static FATAL: LazyLock<Option<u32>> =
        LazyLock::new(|| std::env::var("COCODE_CRASH_AT").ok()?.parse().ok());
    static PASSED: AtomicU32 = AtomicU32::new(0);
    if *FATAL == Some(PASSED.fetch_add(1, Ordering::Relaxed) + 1) {
        std::process::exit(86);
    }
}

#[cfg(not(debug_assertions))]
pub fn point() {}
