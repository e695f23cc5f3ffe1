//! Cancelling a run from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A request to stop, shared by its clones. Engines poll it, inside SAT calls too.
#[derive(Clone, Debug, Default)]
pub struct Stop {
    own: Arc<AtomicBool>,
    inherited: Vec<Arc<AtomicBool>>,
}

impl Stop {
    /// Asks everything that holds this token, or a child of it, to stop.
    pub fn request(&self) {
        self.own.store(true, Ordering::Relaxed);
    }

    /// Whether a stop has been requested.
    pub fn is_requested(&self) -> bool {
        self.inherited.iter().chain([&self.own]).any(|flag| flag.load(Ordering::Relaxed))
    }

    /// A token that stops with this one, and can also be stopped alone.
    pub fn child(&self) -> Stop {
        let inherited = self.inherited.iter().chain([&self.own]).cloned().collect();
        Stop { own: Arc::default(), inherited }
    }
}
