//! The extension point for user-defined generalisation.

use std::fmt;
use std::sync::Arc;

use latchproof_aig::Signal;

/// A cube whose negation is relatively inductive. Every operation preserves that, so a strategy cannot be unsound.
pub trait BlockedCube {
    /// The current literals, as signals of the preprocessed circuit.
    fn literals(&self) -> Vec<Signal>;

    /// The index of the frame at which the cube is blocked.
    fn frame(&self) -> usize;

    /// Removes the literals in `dropped` if the cube stays blocked without them, and returns whether it does. The
    /// unsatisfiable core may remove further literals.
    fn try_without(&mut self, dropped: &[Signal]) -> bool;
}

type GeneraliseFn = dyn Fn(&mut dyn BlockedCube) + Send + Sync;

/// A generalisation strategy: drops literals from each cube before its negation becomes a lemma.
#[derive(Clone)]
pub struct Strategy(Arc<GeneraliseFn>);

impl Strategy {
    /// Creates a strategy that calls `generalise` with each cube.
    pub fn new(generalise: impl Fn(&mut dyn BlockedCube) + Send + Sync + 'static) -> Strategy {
        Strategy(Arc::new(generalise))
    }

    pub(crate) fn apply(&self, cube: &mut dyn BlockedCube) {
        (self.0)(cube);
    }
}

impl fmt::Debug for Strategy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Strategy")
    }
}
