//! Justice properties as safety problems. [`LivenessMethod`] describes the circuits.

use std::collections::HashSet;

use latchproof_aig::{Builder, Circuit, Latch, Node, NodeKind, Reset, Signal, Translation};
use latchproof_engine::{LivenessEncoding, LivenessMethod, Stabiliser};

/// The Büchi acceptance conditions of a justice property: the signals that a counterexample makes true infinitely often.
pub fn get_acceptance_signals(model: &Circuit, property: usize) -> Vec<Signal> {
    let acceptance_signals = [model.justice[property].as_slice(), &model.fairness].concat();
    if acceptance_signals.is_empty() { vec![Signal::TRUE] } else { acceptance_signals }
}

/// A circuit whose one bad signal is unreachable only if the justice property holds.
pub fn encode_liveness(model: &Circuit, property: usize, encoding: &LivenessEncoding) -> Circuit {
    let (graph, acceptance_signals) = (&model.graph, get_acceptance_signals(model, property));
    let method_latch_count = match encoding.method {
        LivenessMethod::Loop => graph.latch_count(),
        LivenessMethod::Count(k) => k,
        LivenessMethod::Walk => 0,
    };
    let mut builder =
        Builder::new(graph.input_count() + 1, graph.latch_count() + 1 + acceptance_signals.len() + method_latch_count);
    let start = builder.graph().input(graph.input_count());
    let all_latches: Vec<Signal> = builder.graph().latches().map(Node::signal).collect();
    let (state, added) = all_latches.split_at(graph.latch_count());
    let (started, (seen, method_latches)) = (added[0], added[1..].split_at(acceptance_signals.len()));

    let mut translation = Translation::by_position(graph, builder.graph());
    let mut copy = |signal: Signal, builder: &mut Builder| translation.copy(graph, signal, builder);
    let copy_latch = |latch: &Latch| Latch {
        next: copy(latch.next, &mut builder),
        reset: latch.reset.map(|to| copy(to, &mut builder)),
    };
    let mut latches: Vec<Latch> = model.latches.iter().map(copy_latch).collect();
    let mut constraints: Vec<Signal> =
        model.constraints.iter().map(|&constraint| copy(constraint, &mut builder)).collect();

    let active = builder.or(started, start);
    for stabiliser in &encoding.stabilisers {
        let holds = match *stabiliser {
            Stabiliser::Holds(signal, _) => copy(signal, &mut builder),
            Stabiliser::Settles(signal) => {
                let NodeKind::Latch(index) = graph.kind(signal.node()) else {
                    unreachable!("a stabilising constraint names a latch")
                };
                !builder.xor(state[index], latches[index].next)
            }
        };
        constraints.push(builder.or(!active, holds));
    }
    let inputs = builder.graph().inputs().take(graph.input_count()).map(Node::signal).chain([Signal::FALSE]);
    let leaves: Vec<Signal> =
        inputs.chain(state.iter().copied()).chain([Signal::TRUE]).chain(seen.iter().map(|_| Signal::FALSE)).collect();
    for shoal in &encoding.shoals {
        let mut translation = Translation::with_leaves(&shoal.graph, leaves.iter().copied());
        let is_inside = shoal.copy_as_signal(&mut translation, &mut builder);
        constraints.push(builder.or(!active, !is_inside));
    }
    let mut hit = Vec::new();
    for (&seen, acceptance_signals) in seen.iter().zip(acceptance_signals) {
        let acceptance_signals = copy(acceptance_signals, &mut builder);
        let now = builder.and(active, acceptance_signals);
        hit.push(builder.or(seen, now));
    }

    let mut next = vec![active];
    let bad = match encoding.method {
        LivenessMethod::Loop => {
            next.extend(hit);
            next.extend(state.iter().zip(method_latches).map(|(&latch, &copy)| builder.select(started, copy, latch)));
            let equalities: Vec<Signal> =
                state.iter().zip(method_latches).map(|(&latch, &copy)| !builder.xor(latch, copy)).collect();
            builder.all([started].iter().chain(seen).chain(&equalities).copied())
        }
        LivenessMethod::Count(_) => {
            let all_accepted = builder.all(hit.iter().copied());
            next.extend(hit.iter().map(|&hit| builder.and(hit, !all_accepted)));
            method_latches.iter().fold(all_accepted, |carry, &count| {
                next.push(builder.or(count, carry));
                builder.and(count, all_accepted)
            })
        }
        LivenessMethod::Walk => {
            next.extend(hit);
            builder.all(seen.iter().copied())
        }
    };
    latches.extend(next.into_iter().map(|next| Latch { next, reset: Reset::To(Signal::FALSE) }));
    Circuit { graph: builder.finish(), latches, bad: vec![bad], constraints, ..Circuit::default() }
}

/// The model with the acceptance signals as its bad signals, for an engine that detects loops itself.
///
/// Added constraints keep a latch from taking a value that it cannot leave and that no counterexample ends with. They may
/// exclude a lasso, since the stabilising constraints hold only eventually, so the circuit cannot be used for a proof.
pub fn build_lasso_search_circuit(model: &Circuit, property: usize, stabilisers: &[Stabiliser]) -> Circuit {
    let known: HashSet<Stabiliser> = stabilisers.iter().copied().collect();
    let kept_true = stabilisers.iter().filter_map(|&stabiliser| {
        let Stabiliser::Holds(signal, _) = stabiliser else { return None };
        let NodeKind::Latch(index) = model.graph.kind(signal.node()) else { return None };
        known.contains(&Stabiliser::Settles(!signal)).then(|| model.latches[index].next ^ signal.is_inverted())
    });
    Circuit {
        graph: model.graph.clone(),
        latches: model.latches.clone(),
        bad: get_acceptance_signals(model, property),
        constraints: model.constraints.iter().copied().chain(kept_true).collect(),
        ..Circuit::default()
    }
}
