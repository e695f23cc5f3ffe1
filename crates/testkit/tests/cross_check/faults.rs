//! Faults injected into an engine and into a reduction. They may lose a verdict, but must never change one.

use std::sync::Mutex;

use fastrand::Rng;
use latchproof::aig::{PropertyId, Reset, Signal};
use latchproof::engine::{Event, Work};
use latchproof::{CustomEngine, EngineKind, Options, Verdict};
use latchproof_reference::ExplicitEngine;

use crate::*;

/// Changes one next-state function, reset, bad signal or constraint, as a faulty pass might.
fn mutate_circuit(circuit: &Circuit, random: &mut Rng) -> Circuit {
    let mut other = circuit.clone();
    let signal = Signal::from_code(random.u32(..2 * circuit.graph.node_count() as u32));
    match (random.u8(..5), random.choice(&mut other.latches)) {
        (0, Some(latch)) => latch.next = signal,
        (1, Some(latch)) => latch.reset = Reset::To(random.bool().into()),
        (2, _) => other.constraints.clear(),
        (3, _) => other.constraints.push(signal),
        _ => other.bad[0] = signal,
    }
    other
}

/// The explicit engine, with its evidence mutated before it is returned.
struct FaultInjectingEngine(ExplicitEngine, Rng);

impl Engine for FaultInjectingEngine {
    fn run(&mut self, budget: Work, events: &mut dyn FnMut(Event)) -> Outcome {
        let mut outcome = self.0.run(budget, events);
        match &mut outcome {
            Outcome::Failed(trace) => self
                .1
                .choice(trace.inputs.iter_mut().flatten().chain(&mut trace.initial).collect::<Vec<_>>())
                .into_iter()
                .for_each(|bit| *bit ^= true),
            Outcome::Proved { invariant, .. } => drop(invariant.clauses.pop()),
            _ => {}
        }
        outcome
    }

    fn retire(&mut self, property: usize) {
        self.0.retire(property);
    }

    fn work(&self) -> Work {
        self.0.work()
    }
}

#[test]
fn no_injected_fault_gives_a_wrong_verdict() {
    let mut caught = [0; 2];
    for seed in 0..3000 {
        let mut random = Rng::with_seed(seed);
        let circuit = random_circuit(&mut random, Shape { justice: false, ..Shape::ANY });
        let (is_in_reduction, random) = (seed % 2 == 0, Mutex::new(random));
        let new = move |reduced: Arc<Circuit>, _| -> Box<dyn Engine> {
            let random = &mut random.lock().unwrap();
            let explicit = |circuit: &Circuit| ExplicitEngine::new(Model::new(circuit).unwrap(), usize::MAX);
            if is_in_reduction {
                Box::new(explicit(&mutate_circuit(&reduced, random)))
            } else {
                Box::new(FaultInjectingEngine(explicit(&reduced), random.fork()))
            }
        };
        let engines = vec![CustomEngine { name: "faulty", new: Arc::new(new) }];
        let options = Options { engine: EngineKind::Custom, engines, max_work: Some(2_000_000), ..Options::default() };
        let (report, model) = (latchproof::check(circuit.clone(), options).unwrap(), Model::new(&circuit).unwrap());
        for result in &report.properties {
            let PropertyId::Bad(position) = result.id else { unreachable!() };
            let fails = find_shortest_failure(&model, position).is_some();
            assert!(
                !matches!((&result.verdict, fails), (Verdict::Proved(_), true) | (Verdict::Failed(_), false)),
                "seed {seed}"
            );
        }
        caught[usize::from(is_in_reduction)] += report.faults.len();
    }
    assert!(caught.iter().all(|&count| count > 100), "{caught:?}");
}
