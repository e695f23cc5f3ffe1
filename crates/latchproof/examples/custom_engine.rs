//! Adds an engine to the portfolio. Its evidence is mapped back and verified like any other's, and the
//! test kit holds it against explicit sets of states.

use std::collections::BTreeSet;
use std::sync::Arc;

use latchproof::aig::Circuit;
use latchproof::engine::{Engine, Event, Outcome, Trace, Work};
use latchproof::{CustomEngine, Options};
use latchproof_testkit::{Shape, compare_with_reference, random_circuit};

/// Holds every input at 1, and waits for a bad state for longer and longer.
struct AllOnes {
    circuit: Arc<Circuit>,
    open: BTreeSet<usize>,
    steps: usize,
    work: Work,
}

impl Engine for AllOnes {
    fn run(&mut self, _budget: Work, _events: &mut dyn FnMut(Event)) -> Outcome {
        let circuit = &self.circuit;
        self.steps += 1;
        self.work += (self.steps * circuit.graph.node_count()) as Work;
        let mut trace = Trace::idle(circuit, self.steps);
        trace.inputs.iter_mut().for_each(|inputs| inputs.fill(true));
        let (mut is_run, mut fails) = (true, false);
        trace.replay(circuit, |_, values| {
            is_run &= circuit.constraints.iter().all(|&constraint| values.bit(constraint));
            fails |= is_run && self.open.iter().any(|&property| values.bit(circuit.bad[property]));
        });
        match (fails, is_run) {
            (true, _) => Outcome::Failed(trace),
            (false, true) => Outcome::Paused,
            (false, false) => Outcome::GaveUp("the constraints do not allow these inputs".into()),
        }
    }

    fn retire(&mut self, property: usize) {
        self.open.remove(&property);
    }

    fn work(&self) -> Work {
        self.work
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let new = |circuit: Arc<Circuit>, _| -> Box<dyn Engine> {
        Box::new(AllOnes { open: (0..circuit.bad.len()).collect(), circuit, steps: 0, work: 0 })
    };
    // Short slices let every engine have a turn on tiny circuits.
    let options = Options {
        engines: vec![CustomEngine { name: "all ones", new: Arc::new(new) }],
        slice: 10,
        ..Options::default()
    };
    let mut wins = 0;
    for seed in 0..500 {
        let circuit = random_circuit(&mut fastrand::Rng::with_seed(seed), Shape::ANY);
        compare_with_reference(&circuit, &options)?;
        wins += latchproof::check(circuit, options.clone())?
            .properties
            .iter()
            .filter(|result| result.engine == Some("all ones"))
            .count();
    }
    println!("every verdict agrees with the reference engine, and the new engine found {wins} of them");
    Ok(())
}
