//! Making a K-inductive invariant inductive, with K - 1 copies of the past inputs and latches.

use latchproof::aig::{Builder, Circuit, Latch, Reset, Signal, Translation};

use super::monitor::MonitoredModel;

/// The inputs and latches in the present step or in a past one.
struct HistoryStep {
    leaves: Vec<Signal>,
    /// Whether the trace is long enough to have this step.
    is_valid: Signal,
    translation: Translation,
}

impl HistoryStep {
    fn new(circuit: &Circuit, leaves: Vec<Signal>, is_valid: Signal) -> HistoryStep {
        HistoryStep { translation: Translation::with_leaves(&circuit.graph, leaves.iter().copied()), leaves, is_valid }
    }

    fn read(&mut self, circuit: &Circuit, signal: Signal, builder: &mut Builder) -> Signal {
        self.translation.copy(&circuit.graph, signal, builder)
    }

    fn read_invariant(&mut self, monitored: &MonitoredModel, builder: &mut Builder) -> Signal {
        let mut holds = Signal::TRUE;
        for clause in &monitored.invariant {
            let literals: Vec<Signal> =
                clause.iter().map(|&signal| self.read(&monitored.circuit, signal, builder)).collect();
            let clause = builder.any(literals);
            holds = builder.and(holds, clause);
        }
        holds
    }
}

pub(super) fn count_latches(monitored: &MonitoredModel) -> usize {
    (monitored.induction - 1) * (monitored.circuit.graph.leaves().len() + 1)
}

/// Appends the history to `latches`, and returns the inductive invariant.
pub(super) fn add_history(monitored: &MonitoredModel, latches: &mut Vec<Latch>, builder: &mut Builder) -> Signal {
    let (circuit, graph) = (&monitored.circuit, builder.graph());
    let inputs = (0..circuit.graph.input_count()).map(|index| graph.input(index));
    let leaves = inputs.chain((0..latches.len()).map(|index| graph.latch(index))).collect();
    let mut later = HistoryStep::new(circuit, leaves, Signal::TRUE);
    let mut holds = later.read_invariant(monitored, builder);
    for _ in 1..monitored.induction {
        let mut add_delay = |next: Signal| {
            latches.push(Latch { next, reset: Reset::To(Signal::FALSE) });
            builder.graph().latch(latches.len() - 1)
        };
        let leaves = later.leaves.iter().copied().map(&mut add_delay).collect();
        let mut earlier = HistoryStep::new(circuit, leaves, add_delay(later.is_valid));
        let is_consistent = encode_consistency(monitored, &mut later, &mut earlier, builder);
        holds = builder.and(holds, is_consistent);
        later = earlier;
    }
    holds
}

/// Either `earlier` satisfies the invariant and leads to `later`, or the trace starts after `earlier`.
fn encode_consistency(
    monitored: &MonitoredModel,
    later: &mut HistoryStep,
    earlier: &mut HistoryStep,
    builder: &mut Builder,
) -> Signal {
    let circuit = &monitored.circuit;
    let mut is_transition = vec![later.is_valid, earlier.read_invariant(monitored, builder)];
    is_transition.extend(circuit.constraints.iter().map(|&constraint| earlier.read(circuit, constraint, builder)));
    let mut is_reset = Vec::new();
    for (node, latch) in circuit.graph.latches().zip(&circuit.latches) {
        let (value, next) = (later.read(circuit, node.signal(), builder), earlier.read(circuit, latch.next, builder));
        is_transition.push(!builder.xor(value, next));
        if let Some(reset) = latch.reset.signal() {
            let reset = later.read(circuit, reset, builder);
            is_reset.push(!builder.xor(value, reset));
        }
    }
    let (is_transition, is_reset) = (builder.all(is_transition), builder.all(is_reset));
    let starts_later = builder.or(!later.is_valid, is_reset);
    builder.select(earlier.is_valid, is_transition, starts_later)
}
