//! The lassos that simulation finds are the model's.

use latchproof::aig::{Builder, Latch, Reset, Signal};
use latchproof::verify::check_lasso;
use latchproof_liveness::{StabiliserLimits, build_lasso_search_circuit, find_stabilisers};
use latchproof_reference::find_lasso;
use latchproof_simulation::LassoSimulation;

use crate::*;

fn simulate(model: &Circuit, seed: u64, budget: u64) -> Option<Trace> {
    let limits = StabiliserLimits { query_budget: u64::MAX, total_budget: u64::MAX };
    let problem = build_lasso_search_circuit(model, 0, &find_stabilisers(model, 0, create_circuit_solver(), limits));
    match LassoSimulation::new(Arc::new(problem), seed, usize::MAX).run(budget, &mut |_| {}) {
        Outcome::Failed(lasso) => Some(lasso),
        _ => None,
    }
}

#[test]
fn random_circuits() {
    let (mut failing, mut found) = (0, 0);
    for seed in 0..3000 {
        let model = random_circuit(&mut fastrand::Rng::with_seed(seed), Shape { reset_functions: false, ..Shape::ANY });
        if !model.justice.is_empty() {
            failing += usize::from(find_lasso(&Model::new(&model).unwrap(), 0, &Stop::default()).flatten().is_some());
            if let Some(lasso) = simulate(&model, seed, 20_000) {
                check_lasso(&model, &lasso, 0).unwrap();
                found += 1;
            }
        }
    }
    assert!(failing > 100 && 10 * found > 9 * failing, "{found} of {failing}");
}

#[test]
fn long_loop_is_closed_despite_deadlocks_and_copied_inputs() {
    const BITS: usize = 6;
    const COPIES: usize = 40;
    let mut builder = Builder::new(COPIES, BITS + COPIES);
    let graph = builder.graph().clone();
    let (mut next, mut carry) = (Vec::new(), graph.input(0));
    for bit in (0..BITS).map(|position| graph.latch(position)) {
        next.push(builder.xor(bit, carry));
        carry = builder.and(bit, carry);
    }
    next.extend((0..COPIES).map(|position| graph.input(position)));
    let is_stuck = builder.all((1..5).map(|position| graph.latch(BITS + position)));
    let model = Circuit {
        graph: builder.finish(),
        latches: next.into_iter().map(|next| Latch { next, reset: Reset::To(Signal::FALSE) }).collect(),
        constraints: vec![!is_stuck],
        justice: vec![vec![carry]],
        ..Circuit::default()
    };
    let lasso = simulate(&model, 0, 20_000_000).unwrap();
    assert!(lasso.inputs.len() - check_lasso(&model, &lasso, 0).unwrap() >= 1 << BITS);
}
