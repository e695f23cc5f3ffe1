//! Reset analysis, for designs that reset themselves in step 0.
//!
//! A design from Verilog often has uninitialised latches, and a constraint that asserts its reset input in step 0 only.
//! Ternary simulation then finds no constant latch. But if no logic reads an uninitialised latch in step 0, its initial
//! value is unobservable, so it can be set to the value that the reset assigns.

use std::sync::Arc;

use latchproof_aig::{Builder, Circuit, Graph, Latch, Node, NodeKind, Reset, Signal, Translation};
use latchproof_engine::{Clause, Invariant, Trace};

use crate::constants::find_constant_latches;
use crate::pass::{Reduction, WitnessMap};

/// Leaves and their constant values.
type Assignment = Vec<(Node, Signal)>;

/// Gives a reset value to each free latch that is not read in step 0 and is constant later, and replaces each input
/// that the constraints fix. Returns `None` if no latch identifies step 0, or if nothing changes.
pub fn propagate_reset_values(original: &Arc<Circuit>) -> Option<Reduction> {
    let graph = &original.graph;
    let latches = || graph.latches().zip(&original.latches);
    let identifies_first_step = |latch: &Latch| latch.next.is_constant() && latch.reset == Reset::To(!latch.next);
    let (node, latch) = latches().find(|(_, latch)| identifies_first_step(latch))?;
    let is_first = node.signal() ^ (latch.next == Signal::TRUE);

    let mut first_step_values: Assignment =
        latches().filter_map(|(node, latch)| Some((node, latch.reset.signal()?))).collect();
    let implied_in_first_step = find_implied_constants(original, &first_step_values);
    let later: Assignment =
        latches().map(|(node, latch)| (node, latch.next)).filter(|pair| pair.1.is_constant()).collect();
    let mut implied_later = graph.table(None);
    find_implied_constants(original, &later).into_iter().for_each(|(leaf, value)| implied_later[leaf] = Some(value));
    first_step_values.extend(&implied_in_first_step);

    let mut builder = Builder::with_leaves_of(graph);
    let fixed_inputs = implied_in_first_step.iter().filter(|(leaf, _)| matches!(graph.kind(*leaf), NodeKind::Input(_)));
    let fixed_inputs: Vec<(Node, Signal)> = fixed_inputs
        .filter_map(|&(input, value)| Some((input, builder.select(is_first, value, implied_later[input]?))))
        .collect();
    let resets = choose_resets(original, &first_step_values);
    if fixed_inputs.is_empty() && resets.iter().eq(original.latches.iter().map(|latch| &latch.reset)) {
        return None;
    }

    // The inputs stay, under constraints of their own, so that a trace has their values.
    let mut constraints: Vec<Signal> =
        fixed_inputs.iter().map(|&(input, value)| !builder.xor(input.signal(), value)).collect();
    let mut copy = create_copier(graph, &fixed_inputs, &mut builder);
    constraints.extend(original.constraints.iter().map(&mut copy));
    let bad = original.bad_signals().iter().map(&mut copy).collect();
    let latches = original.latches.iter().zip(resets).map(|(latch, reset)| Latch { next: copy(&latch.next), reset });
    let latches = latches.collect();
    drop(copy);
    let circuit = Circuit { graph: builder.finish(), latches, bad, constraints, ..Circuit::default() };
    Some(Reduction::new(circuit, ResetAnalysis { original: original.clone(), is_first }))
}

/// Both circuits have the same leaves, and reach the same states from step 1 on.
struct ResetAnalysis {
    original: Arc<Circuit>,
    /// A latch signal that is true only in step 0.
    is_first: Signal,
}

impl WitnessMap for ResetAnalysis {
    fn reconstruct_trace(&self, trace: Trace) -> Trace {
        trace
    }

    fn reconstruct_invariant(&self, reduced: &Invariant) -> Invariant {
        let (graph, is_first) = (&self.original.graph, self.is_first);
        let mut builder = Builder::with_leaves_of(graph);
        let mut clauses: Vec<Clause> = reduced.copy(&mut Translation::by_position(&reduced.graph, graph), &mut builder);
        clauses.iter_mut().for_each(|clause| clause.push(is_first));
        for (node, latch) in graph.latches().zip(&self.original.latches).filter(|(node, _)| *node != is_first.node()) {
            let has_value = |value: bool| node.signal() ^ !value;
            clauses.extend(latch.reset.constant().map(|reset| vec![!is_first, has_value(reset)]));
            clauses.extend(latch.next.is_constant().then(|| vec![is_first, has_value(latch.next == Signal::TRUE)]));
        }
        Invariant { graph: builder.finish(), clauses, induction: reduced.induction }
    }

    fn original_latch_index(&self, index: usize) -> Option<usize> {
        Some(index)
    }

    fn map_leaf_forward(&self, leaf: Signal) -> Option<Signal> {
        Some(leaf)
    }
}

/// Copies signals with some leaves replaced.
fn create_copier(graph: &Graph, replaced: &[(Node, Signal)], builder: &mut Builder) -> impl FnMut(&Signal) -> Signal {
    let mut translation = Translation::by_position(graph, graph);
    replaced.iter().for_each(|&(leaf, image)| translation.set(leaf, image));
    move |&signal| translation.copy_with(graph, signal, |left, right| builder.and_simplified(left, right))
}

/// The values of other leaves that are conjuncts of the constraints, given the known ones.
fn find_implied_constants(circuit: &Circuit, known: &Assignment) -> Assignment {
    let mut builder = Builder::with_leaves_of(&circuit.graph);
    let mut worklist =
        Vec::from_iter(circuit.constraints.iter().map(create_copier(&circuit.graph, known, &mut builder)));
    let (mut implied, mut is_visited) = (Vec::new(), builder.graph().table(false));
    while let Some(signal) = worklist.pop() {
        match builder.graph().kind(signal.node()) {
            NodeKind::Constant => {}
            NodeKind::Gate(_) if signal.is_inverted() => {}
            _ if std::mem::replace(&mut is_visited[signal.node()], true) => {}
            NodeKind::Gate(operands) => worklist.extend(operands),
            NodeKind::Input(_) | NodeKind::Latch(_) => implied.push((signal.node(), (!signal.is_inverted()).into())),
        }
    }
    implied
}

/// The reset of each latch. A free one gets a value only if it keeps that for ever: from a smaller set of reset
/// states, PDR was up to ten times slower.
fn choose_resets(circuit: &Circuit, first_step_values: &Assignment) -> Vec<Reset> {
    if circuit.latches.iter().all(|latch| latch.reset != Reset::Free) {
        return circuit.latches.iter().map(|latch| latch.reset).collect();
    }
    let (graph, mut builder) = (&circuit.graph, Builder::with_leaves_of(&circuit.graph));
    let next_states = circuit.latches.iter().map(|latch| &latch.next);
    let roots = next_states.chain(circuit.bad_signals()).chain(&circuit.constraints);
    let roots = Vec::from_iter(roots.map(create_copier(graph, first_step_values, &mut builder)));
    let mut is_read = builder.graph().cone(roots.iter().copied());
    first_step_values.iter().for_each(|&(leaf, _)| is_read[leaf] = true);
    let with_reset = |((node, &latch), next): ((Node, &Latch), Signal)| match is_read[node] {
        true => latch,
        false => Latch { reset: Reset::To((next == Signal::TRUE).into()), ..latch },
    };
    let latches = graph.latches().zip(&circuit.latches).zip(roots).map(with_reset).collect();
    let mut chosen = graph.table(None);
    for (latch, value) in find_constant_latches(&Circuit { graph: graph.clone(), latches, ..Circuit::default() }) {
        chosen[latch] = Some(Reset::To(value));
    }
    graph.latches().zip(&circuit.latches).map(|(node, latch)| chosen[node].unwrap_or(latch.reset)).collect()
}
