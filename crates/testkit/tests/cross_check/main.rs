//! Every engine and reduction against explicit sets of states.

mod avy;
mod bdd;
mod bounded;
mod checker;
mod faults;
mod interpolation;
mod lassos;
mod mining;
mod pdr;
mod pipeline;
mod reductions;
mod reference;
mod shortening;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use latchproof::aig::Circuit;
use latchproof::engine::{Engine, Outcome, Stop, Trace};
use latchproof::verify::{Resources, check_invariant, check_trace};
use latchproof_cnf::Encoding;
use latchproof_reference::{Model, State};
use latchproof_sat::{CircuitSolver, CircuitSolverOptions, CnfSolverAdapter, Solver, SolverFactory};
use latchproof_testkit::{
    Audit, Audited, FaultInjectingSolver, FaultKind, Shape, counter, counter_text, find_shortest_failure,
    random_circuit,
};

type SharedAudit = Rc<RefCell<Audit>>;

fn create_circuit_solver() -> CircuitSolver {
    CircuitSolver::new(CircuitSolverOptions::default(), Stop::default())
}

fn create_varisat() -> CnfSolverAdapter {
    CnfSolverAdapter::varisat(Stop::default(), false)
}

fn audited<S: Solver + 'static>(
    audit: &SharedAudit,
    new_solver: impl Fn() -> S + 'static,
) -> SolverFactory<Audited<S>> {
    let audit = audit.clone();
    Rc::new(move || Audited::new(new_solver(), &audit))
}

/// The counter for the engine, and an audit whose copy of it has come through the `aiger` crate.
fn create_audited_counter(bad: State) -> (Arc<Encoding>, SharedAudit) {
    let model = Model::read_independently(&counter_text(bad)).unwrap();
    (Arc::new(Encoding::new(Arc::new(counter(bad)))), Audit::shared(Some(model)))
}

/// Random circuits that an engine can take as they are, each with an audit.
fn generate_audited_circuits(seeds: std::ops::Range<u64>) -> impl Iterator<Item = (Arc<Encoding>, SharedAudit)> {
    seeds.map(|seed| {
        let circuit = random_circuit(&mut fastrand::Rng::with_seed(seed), Shape::PLAIN);
        let audit = Audit::shared(Some(Model::new(&circuit).unwrap()));
        (Arc::new(Encoding::new(Arc::new(circuit))), audit)
    })
}

/// Runs `engine` with the minimum budget and passes each event to `observe`, until there is an outcome or an audit
/// error.
fn run_with_observer<E: Engine>(
    engine: &mut E,
    audit: &SharedAudit,
    mut observe: impl FnMut(&E, latchproof::engine::Event),
) -> Outcome {
    loop {
        let mut events = Vec::new();
        let outcome = engine.run(1, &mut |event| events.push(event));
        events.into_iter().for_each(|event| observe(engine, event));
        if !matches!(outcome, Outcome::Paused) || audit.borrow().error.is_some() {
            return outcome;
        }
    }
}

fn assert_all_audited(audit: &SharedAudit) {
    assert_eq!((&audit.borrow().error, audit.borrow().skipped), (&None, 0));
}

/// Runs `engine` on every property, and compares each outcome with the reference. Returns the unsolved properties, and
/// each failed property with its step.
fn solve_all_properties<E: Engine>(
    engine: &mut E,
    circuit: &Circuit,
    audit: &SharedAudit,
    mut observe: impl FnMut(&E, &[usize], latchproof::engine::Event),
) -> (Vec<usize>, Vec<(usize, usize)>) {
    let model = Model::new(circuit).unwrap();
    let (mut unsolved, mut failures): (Vec<usize>, _) = ((0..circuit.bad.len()).collect(), Vec::new());
    while !unsolved.is_empty() {
        let outcome = run_with_observer(engine, audit, |engine, event| observe(engine, &unsolved, event));
        assert_eq!(audit.borrow().error, None);
        let solved = match outcome {
            Outcome::Failed(trace) => {
                let failed: Vec<(usize, usize)> = unsolved
                    .iter()
                    .filter_map(|&property| Some((property, check_trace(circuit, &trace, &[property]).ok()?[0])))
                    .collect();
                failures.extend(&failed);
                failed.into_iter().map(|(property, _)| property).collect()
            }
            Outcome::Proved { properties, invariant, .. } => {
                let bad: Vec<_> = properties.iter().map(|&property| circuit.bad[property]).collect();
                assert_eq!(check_invariant(circuit, &invariant, &bad, &Resources::default()), Ok(()));
                assert!(properties.iter().all(|&property| find_shortest_failure(&model, property).is_none()));
                properties
            }
            _ => break,
        };
        assert!(!solved.is_empty());
        unsolved.retain(|property| !solved.contains(property));
        solved.into_iter().for_each(|property| engine.retire(property));
    }
    (unsolved, failures)
}

/// The states that a trace of the counter goes through.
fn get_counter_values(trace: &Trace, circuit: &Circuit) -> Vec<State> {
    let mut states = Vec::new();
    trace.replay(circuit, |_, values| {
        states.push((0..4).map(|bit| State::from(values.bit(circuit.graph.latch(bit))) << bit).sum())
    });
    states
}

/// Runs an engine on the counter with a fault injected at each query in turn. The audit must detect every wrong result,
/// and most corrupted models and cores; the others happen to be valid.
fn assert_injected_faults_are_detected<S: Solver + 'static, E: Engine>(
    bad: State,
    new_solver: impl Fn() -> S + Copy + 'static,
    new_engine: impl Fn(Arc<Encoding>, SolverFactory<Audited<FaultInjectingSolver<S>>>) -> E,
) {
    let caught_at = |fault: FaultKind, answer: isize| {
        let ((encoding, audit), countdown) = (create_audited_counter(bad), Rc::new(RefCell::new(answer)));
        let shared = countdown.clone();
        run_with_observer(
            &mut new_engine(encoding, audited(&audit, move || FaultInjectingSolver::new(new_solver(), fault, &shared))),
            &audit,
            |_, _| {},
        );
        let was_injected = *countdown.borrow() < 0;
        was_injected.then(|| audit.borrow().error.is_some().then(|| audit.borrow().entries.len() as isize))
    };
    let answers = (0..)
        .map_while(|answer| caught_at(FaultKind::WrongResult, answer).map(|caught| assert_eq!(caught, Some(answer))))
        .count();
    assert!(answers > 5);
    let corrupted = (0..answers as isize)
        .filter(|&answer| caught_at(FaultKind::CorruptEvidence, answer) == Some(Some(answer)))
        .count();
    assert!(2 * corrupted > answers, "only {corrupted} of {answers} corrupted models and cores were caught");
}
