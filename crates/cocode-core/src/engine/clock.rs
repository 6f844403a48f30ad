//! Time limits that can be paused. They run on tokio's clock, which a test can fake.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

#[derive(Clone)]
pub struct Stopwatch(Arc<Mutex<State>>);

struct State {
    banked: Duration,
    since: Instant,
    pauses: u32,
}

impl State {
    fn elapsed(&self) -> Duration {
        self.banked + if self.pauses == 0 { self.since.elapsed() } else { Duration::ZERO }
    }

    fn bank(&mut self) -> &mut Self {
        (self.banked, self.since) = (self.elapsed(), Instant::now());
        self
    }
}

pub struct Pause(Stopwatch);

impl Drop for Pause {
    fn drop(&mut self) {
        self.0.0.lock().bank().pauses -= 1;
    }
}

impl Stopwatch {
    pub fn start() -> Self {
        Self(Arc::new(State { banked: Duration::ZERO, since: Instant::now(), pauses: 0 }.into()))
    }

    pub fn reset(&self) {
        self.0.lock().bank().banked = Duration::ZERO;
    }

    pub fn pause(&self) -> Pause {
        self.0.lock().bank().pauses += 1;
        Pause(self.clone())
    }

    pub async fn reaches(&self, limit: Duration) {
        loop {
            let left = limit.saturating_sub(self.0.lock().elapsed());
            if left.is_zero() {
                return;
            }
            // The floor keeps a watch that was paused just short of its limit from spinning.
            sleep(left.max(Duration::from_millis(20))).await;
        }
    }
}
