//! How other threads and the passing of time reach the event loop.

use std::cell::OnceCell;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use super::App;

pub enum Event {
    Input(crossterm::event::Event),
    Update(Box<dyn FnOnce(&mut App) + Send>),
    /// Changes nothing on screen.
    Errand(Box<dyn FnOnce(&mut App) + Send>),
}

#[derive(Clone)]
pub struct Sender(mpsc::Sender<Event>);

impl Sender {
    pub(super) fn new() -> (Self, Receiver<Event>) {
        let (sender, receiver) = mpsc::channel();
        (Self(sender), receiver)
    }

    /// Has the event loop run `update` and redraw. False once the loop has ended.
    pub fn send(&self, update: impl FnOnce(&mut App) + Send + 'static) -> bool {
        self.0.send(Event::Update(Box::new(update))).is_ok()
    }

    /// Has the event loop run `errand`, which only sets other work going, and not redraw.
    pub fn send_errand(&self, errand: impl FnOnce(&mut App) + Send + 'static) -> bool {
        self.0.send(Event::Errand(Box::new(errand))).is_ok()
    }

    pub(super) fn send_input(&self, input: crossterm::event::Event) -> bool {
        self.0.send(Event::Input(input)).is_ok()
    }

    /// Runs `work` on a thread of its own, then `then` on the event loop.
    pub fn spawn<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
        then: impl FnOnce(&mut App, T) + Send + 'static,
    ) {
        thread::spawn(self.job(work, then));
    }

    fn job<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
        then: impl FnOnce(&mut App, T) + Send + 'static,
    ) -> Job {
        let sender = self.clone();
        Box::new(move || {
            let result = work();
            sender.send(move |app| then(app, result));
        })
    }
}

type Job = Box<dyn FnOnce() + Send>;

/// A thread that runs jobs in order. It starts with the first.
pub struct Worker {
    sender: Sender,
    jobs: OnceCell<mpsc::Sender<Job>>,
}

impl Worker {
    pub fn new(sender: &Sender) -> Self {
        Self { sender: sender.clone(), jobs: OnceCell::new() }
    }

    /// Runs `work` on the worker, then `then` on the event loop.
    pub fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
        then: impl FnOnce(&mut App, T) + Send + 'static,
    ) {
        let jobs = self.jobs.get_or_init(|| {
            let (jobs, queue) = mpsc::channel::<Job>();
            thread::spawn(move || queue.into_iter().for_each(|job| job()));
            jobs
        });
        // It fails only after a panic on the worker, which is already ending the program.
        let _ = jobs.send(self.sender.job(work, then));
    }

    /// Blocks until the jobs so far are done. Only for when the event loop has ended.
    pub(super) fn finish(&self) {
        let (done, wait) = mpsc::channel::<()>();
        self.run(move || drop(done), |_, ()| {});
        let _ = wait.recv();
    }
}

struct Timer {
    name: &'static str,
    due: Instant,
    run: fn(&mut App),
}

/// One-shot timers, at most one of each name. With none set, the event loop sleeps.
#[derive(Default)]
pub struct Timers(Vec<Timer>);

impl Timers {
    /// Runs `run` after `delay`, unless it is due already.
    pub fn within(&mut self, name: &'static str, delay: Duration, run: fn(&mut App)) {
        if self.0.iter().all(|timer| timer.name != name) {
            self.0.push(Timer { name, due: Instant::now() + delay, run });
        }
    }

    /// Runs `run` once this has not been called for `delay`.
    pub fn after_pause(&mut self, name: &'static str, delay: Duration, run: fn(&mut App)) {
        self.0.retain(|timer| timer.name != name);
        self.within(name, delay, run);
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.0.iter().map(|timer| timer.due).min()
    }

    pub(super) fn take_due(&mut self) -> Vec<fn(&mut App)> {
        let now = Instant::now();
        self.0.extract_if(.., |timer| timer.due <= now).map(|timer| timer.run).collect()
    }
}
