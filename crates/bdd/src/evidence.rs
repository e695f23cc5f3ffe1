//! Traces from onion rings, and invariants from sets of states.

use latchproof_aig::{Builder, Circuit, Signal};
use latchproof_engine::{Invariant, Trace, Work};
use rustc_hash::FxHashMap;

use crate::manager::{Bdd, Interrupted, Manager};
use crate::product::Product;
use crate::variables::{VariableKind, Variables};

/// The set `states` as a multiplexer for each of its nodes.
pub(crate) fn build_invariant(
    circuit: &Circuit,
    variables: &Variables,
    manager: &mut Manager,
    states: Bdd,
) -> Invariant {
    let mut builder = Builder::with_leaves_of(&circuit.graph);
    let mut nodes = manager.list_nodes(states);
    nodes.sort_by_key(|&node| std::cmp::Reverse(manager.level(manager.expand(node).0)));
    let mut signals = FxHashMap::from_iter([(Bdd::FALSE, Signal::FALSE)]);
    let get_signal = |signals: &FxHashMap<Bdd, Signal>, edge: Bdd| signals[&edge.regular()] ^ edge.is_complemented();
    for node in nodes {
        let (variable, cofactors) = manager.expand(node);
        let VariableKind::Current(latch) = variables.kinds[variable.index()] else {
            unreachable!("a set of states reads only current values")
        };
        let [low, high] = cofactors.map(|cofactor| get_signal(&signals, cofactor));
        signals.insert(node, builder.select(circuit.graph.latch(latch), high, low));
    }
    Invariant::new(builder.graph(), &[vec![get_signal(&signals, states)]])
}

/// A shortest trace to `bad_states`, which one of `rings` intersects. In its last step `bad_signal` is true.
pub(crate) fn build_trace(
    circuit: &Circuit,
    variables: &Variables,
    manager: &mut Manager,
    [transitions, constraints]: [&Product; 2],
    rings: &[Bdd],
    [bad_states, bad_signal]: [Bdd; 2],
) -> Trace {
    let make_state = |manager: &mut Manager, assignment: &[bool]| {
        let latches = variables.iter().filter(|&variable| variables.is_current(variable));
        manager.make_cube(latches.map(|variable| (variable, assignment[variable.index()])))
    };
    // An assignment to all variables for each step, from the last.
    let find_steps = |manager: &mut Manager| -> Result<Vec<Vec<bool>>, Interrupted> {
        let mut depth = 0;
        while manager.and(rings[depth], bad_states)? == Bdd::FALSE {
            depth += 1;
        }
        let failing = manager.and(rings[depth], bad_signal)?;
        let mut steps = vec![constraints.find_assignment(manager, failing)?];
        for &ring in rings[..depth].iter().rev() {
            let successor = make_state(manager, &steps[steps.len() - 1]);
            let successor = manager.shift_to_next(successor)?;
            let sources = manager.and(ring, successor)?;
            steps.push(transitions.find_assignment(manager, sources)?);
        }
        Ok(steps)
    };
    // Each operation is confined to one ring and one successor, so none is large.
    let node_limit = std::mem::replace(&mut manager.node_limit, usize::MAX);
    manager.work_limit = Work::MAX;
    let steps = find_steps(manager).expect("no limit is set");
    manager.node_limit = node_limit;
    Trace {
        initial: variables.read_leaves(circuit.graph.latches(), &steps[steps.len() - 1]),
        inputs: steps.iter().rev().map(|step| variables.read_leaves(circuit.graph.inputs(), step)).collect(),
    }
}
