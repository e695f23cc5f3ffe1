//! Shortened traces and lassos stay valid, and with an unlimited budget the traces are the shortest.

use latchproof::engine::Work;
use latchproof::verify::check_lasso;
use latchproof_pdr::{Pdr, PdrOptions};
use latchproof_shorten::{ShorteningBudget, ShorteningEngine, shorten_lasso};
use latchproof_simulation::{LassoSimulation, Simulation};
use latchproof_testkit::UNSAFE;

use crate::*;

const UNLIMITED: ShorteningBudget = ShorteningBudget { base: Work::MAX, percent: 0 };

fn create_solver_factory() -> SolverFactory<CnfSolverAdapter> {
    Rc::new(|| CnfSolverAdapter::cdcl(Stop::default()))
}

#[test]
fn simulated_trace_of_the_counter_becomes_the_shortest() {
    let (encoding, audit) = create_audited_counter(UNSAFE);
    let find_trace = |budget| {
        let simulation = Box::new(Simulation::new(encoding.circuit.clone(), 1, 100));
        let mut engine = ShorteningEngine::new(simulation, encoding.clone(), budget, create_solver_factory());
        let Outcome::Failed(trace) = run_with_observer(&mut engine, &audit, |_, _| {}) else { panic!("no trace") };
        get_counter_values(&trace, &encoding.circuit)
    };
    assert_eq!(find_trace(UNLIMITED), Vec::from_iter(0..=9));
    assert_eq!(find_trace(ShorteningBudget { base: 0, percent: 0 }).last(), Some(&9));
}

#[test]
fn traces_of_pdr_become_the_shortest() {
    for (encoding, audit) in generate_audited_circuits(0..500) {
        let model = Model::new(&encoding.circuit).unwrap();
        let pdr =
            Pdr::new(encoding.clone(), PdrOptions::default(), &(Rc::new(create_circuit_solver) as SolverFactory<_>));
        let mut engine = ShorteningEngine::new(Box::new(pdr), encoding.clone(), UNLIMITED, create_solver_factory());
        let (unsolved, failures) = solve_all_properties(&mut engine, &encoding.circuit, &audit, |_, _, _| {});
        assert!(unsolved.is_empty());
        // A shortened trace may also violate a property for which it was not shortened, so only single failures are compared.
        if let [(property, step)] = failures[..] {
            assert_eq!(find_shortest_failure(&model, property), Some(step));
        }
    }
}

#[test]
fn shortened_lassos_are_valid() {
    let (mut original_steps, mut shortened_steps) = (0, 0);
    for seed in 0..600 {
        let shape = Shape { inputs: 3, latches: 10, ..Shape::PLAIN };
        let circuit = random_circuit(&mut fastrand::Rng::with_seed(seed), shape);
        let circuit = Arc::new(Circuit { justice: vec![circuit.bad.clone()], ..circuit });
        let Outcome::Failed(lasso) = LassoSimulation::new(circuit.clone(), seed, 1000).run(50_000, &mut |_| {}) else {
            continue;
        };
        for budget in [0, 20_000, Work::MAX / 2] {
            let mut shortened = lasso.clone();
            shorten_lasso(&circuit, &circuit.bad, &mut shortened, budget, &create_solver_factory());
            assert!(check_lasso(&circuit, &shortened, 0).is_ok(), "seed {seed}, budget {budget}");
            assert!(shortened.inputs.len() <= lasso.inputs.len());
            if budget > 20_000 {
                original_steps += lasso.inputs.len();
                shortened_steps += shortened.inputs.len();
            }
        }
    }
    assert!(2 * shortened_steps < original_steps, "{shortened_steps} of {original_steps} steps remain");
}
