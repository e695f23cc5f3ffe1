//! Evidence between the word level and the bit level, and from one abstraction to a finer one.

use latchproof::aig::{self, Graph, NodeKind, PropertyId, Signal, Translation};
use latchproof::engine::{Candidates, Invariant, Trace};
use latchproof_btor::{
    ArrayAssignment, Assignment, BigUint, Frame, LeafOrigin, Lowered, Model, NodeId, Op, Prophecy, Simulator,
    TrackedAddress, Value, Witness,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::run::collect_word;

/// The values that `trace` gives to the inputs and unconstrained states, except for abstracted arrays.
pub fn extract_witness(lowered: &Lowered, trace: &Trace, property: PropertyId) -> Witness {
    let model = lowered.simplified();
    let compares_arrays =
        model.nodes().any(|(_, node)| node.op == Op::Eq && model.get_sort(node.operands[0]).is_array());
    let (mut frames, mut read_indices) = (Vec::new(), FxHashSet::default());
    let reads: Vec<NodeId> =
        model.nodes().filter(|(_, node)| node.op == Op::Read).map(|(_, node)| node.operands[1]).collect();
    trace.replay(lowered.circuit(), |step, simulator| {
        let get_word = |bits: &[Signal]| collect_word(bits.iter().map(|&bit| simulator.bit(bit)));
        let create_assignment = |(index, node): (usize, NodeId)| {
            let (sort, bits) = (model.get_sort(node), Some(lowered.get_bits(node)).filter(|bits| !bits.is_empty())?);
            if !sort.is_array() {
                return Some((index, Assignment::Bits(get_word(bits))));
            }
            let words = (0usize..).map(BigUint::from).zip(bits.chunks(sort.width() as usize).map(get_word));
            Some((index, Assignment::Array(ArrayAssignment { words: words.collect(), default: None })))
        };
        let states = model.states.iter().enumerate();
        let free_states = states.filter(|(_, state)| if step == 0 { state.init } else { state.next }.is_none());
        frames.push(Frame {
            states: free_states.map(|(index, state)| (index, state.node)).filter_map(create_assignment).collect(),
            inputs: model.inputs.iter().map(|input| input.node).enumerate().filter_map(create_assignment).collect(),
        });
        read_indices.extend(reads.iter().map(|&index| get_word(lowered.get_bits(index))));
    });
    // Words that nothing reads are dropped: Yosys refuses an index beyond the declared size of a memory.
    if !compares_arrays && matches!(property, PropertyId::Bad(_)) {
        for (&index, assignment) in frames.iter_mut().flat_map(|frame| &mut frame.states) {
            if let Assignment::Array(array) = assignment
                && model.get_sort(model.states[index].node).dimension_count() == 1
            {
                array.words.retain(|address, word| word.bits() > 0 && read_indices.contains(address));
            }
        }
    }
    Witness { properties: vec![property], frames }
}

/// Calls `visit` with each step of a witness that has been validated.
fn simulate(model: &Model, witness: &Witness, mut visit: impl FnMut(usize, &Simulator)) {
    let mut simulator = Simulator::new(model);
    for (step, frame) in witness.frames.iter().enumerate() {
        simulator.simulate_step(frame).expect("the witness lists unconstrained states only");
        visit(step, &simulator);
    }
}

/// The value with which a prophecy variable is right, if `simulator` is at the step that it selects.
fn guess_index(model: &Model, prophecy: &Prophecy, simulator: &Simulator) -> BigUint {
    let access = model.node(prophecy.access);
    let [first, second, _] = access.operands.map(|operand| simulator.get_value(operand));
    match access.op {
        Op::Read => second.as_bits().clone(),
        _ => first.as_array().find_difference(second.as_array()).unwrap_or_default(),
    }
}

/// The value of each tracked address in the run of `witness`.
fn compute_addresses(lowered: &Lowered, witness: &Witness) -> Vec<BigUint> {
    let (model, addresses) = (lowered.simplified(), &lowered.abstraction().addresses);
    let mut values = vec![BigUint::ZERO; addresses.len()];
    simulate(model, witness, |step, simulator| {
        for (address, value) in addresses.iter().zip(&mut values) {
            match address {
                TrackedAddress::Constant { value: constant, .. } => value.clone_from(constant),
                TrackedAddress::Frozen(node) => value.clone_from(simulator.get_value(*node).as_bits()),
                TrackedAddress::Prophecy(prophecy) => {
                    let holds = |&(node, expected): &(NodeId, bool)| simulator.get_value(node).is_true() == expected;
                    if step + prophecy.delay < witness.frames.len() && prophecy.trigger.iter().all(holds) {
                        *value = guess_index(model, prophecy, simulator);
                    }
                }
            }
        }
    });
    values
}

/// The run of the circuit that simulates `witness`: oracles and cells have their true values.
pub fn create_trace(lowered: &Lowered, witness: &Witness) -> Trace {
    let (model, circuit) = (lowered.simplified(), lowered.circuit());
    let (addresses, leaves) = (compute_addresses(lowered, witness), lowered.list_leaves());
    let mut trace = Trace::idle(circuit, witness.frames.len());
    simulate(model, witness, |step, simulator| {
        for &(origin, bits) in &leaves {
            let (node, value) = match origin {
                LeafOrigin::Node(node) => (Some(node), simulator.get_value(node).clone()),
                LeafOrigin::Cell { array, address } => {
                    (Some(array), simulator.get_value(array).as_array().read(&addresses[address]).clone())
                }
                LeafOrigin::Prophecy { address } => (None, Value::Bits(addresses[address].clone())),
                LeafOrigin::History { .. } => (None, Value::Bits(1u8.into())),
            };
            let state = node.and_then(|node| model.get_state(node));
            let has_free_next = state.is_some_and(|state| state.next.is_none());
            for (bit, signal) in list_bits(model, node, &value, bits.len()).zip(bits) {
                match circuit.graph.kind(signal.node()) {
                    NodeKind::Input(index) => trace.inputs[step][index] = bit,
                    NodeKind::Latch(index) if step == 0 => trace.initial[index] = bit,
                    NodeKind::Latch(index) if has_free_next => {
                        if let NodeKind::Input(input) = circuit.graph.kind(circuit.latches[index].next.node()) {
                            trace.inputs[step - 1][input] = bit;
                        }
                    }
                    _ => {}
                }
            }
        }
    });
    trace
}

/// The first `count` bits of `value`, which is a bit-vector or the value of the expanded array `node`.
fn list_bits(model: &Model, node: Option<NodeId>, value: &Value, count: usize) -> impl Iterator<Item = bool> {
    let sort = node.map(|node| model.get_sort(node));
    (0..count as u64).map(move |index| match (value, sort) {
        (Value::Array(_), Some(sort)) => {
            let width = u64::from(sort.width());
            value.get_word(sort, &(index / width).into()).bit(index % width)
        }
        _ => value.as_bits().bit(index),
    })
}

/// Rewrites formulas over the circuit of one abstraction for the circuit of a finer one.
///
/// The finer circuit is the coarser one with each oracle replaced by the finer value of its access, and with more
/// latches. The same substitution therefore keeps an invariant inductive.
pub struct Substitution {
    builder: aig::Builder,
    /// For the inputs and then the latches of the coarser circuit.
    images: Vec<Signal>,
}

impl Substitution {
    /// A leaf of an address that `fine` does not track becomes 0, which invalidates an invariant that reads it.
    pub fn new(coarse: &Lowered, fine: &Lowered) -> Substitution {
        let (source, target) = (coarse.circuit(), fine.circuit());
        let mut builder = aig::Builder::with_leaves_of(&target.graph);
        let mut translation = Translation::by_position(&target.graph, &target.graph);
        let fine_leaves: FxHashMap<LeafOrigin, &[Signal]> = fine.list_leaves().into_iter().collect();
        let mut images = source.graph.table(Signal::FALSE);
        for (origin, bits) in coarse.list_leaves() {
            let fine_bits = match origin {
                LeafOrigin::Node(node) => fine.get_bits(node),
                _ => fine_leaves.get(&origin).copied().unwrap_or_default(),
            };
            for (bit, &fine_bit) in bits.iter().zip(fine_bits) {
                images[bit.node()] = translation.copy(&target.graph, fine_bit, &mut builder);
            }
        }
        // The inputs that remain are the next values of latches without `next`.
        for (node, latch) in source.graph.latches().zip(&source.latches) {
            if let NodeKind::Latch(index) = builder.graph().kind(images[node].node())
                && matches!(source.graph.kind(latch.next.node()), NodeKind::Input(_))
                && images[latch.next.node()] == Signal::FALSE
            {
                let next = target.latches[index].next ^ latch.next.is_inverted();
                images[latch.next.node()] = translation.copy(&target.graph, next, &mut builder);
            }
        }
        Substitution { builder, images: source.graph.leaves().map(|leaf| images[leaf]).collect() }
    }

    fn create_translation(&self, graph: &Graph) -> Translation {
        Translation::with_leaves(graph, self.images.iter().copied())
    }

    pub fn apply_to_invariant(mut self, invariant: &Invariant) -> Invariant {
        let clauses = invariant.copy(&mut self.create_translation(&invariant.graph), &mut self.builder);
        Invariant { induction: invariant.induction, ..Invariant::new(self.builder.graph(), &clauses) }
    }

    pub fn apply_to_candidates(mut self, candidates: &Candidates) -> Candidates {
        let mut translation = self.create_translation(&candidates.graph);
        let mut claims = candidates.claims.clone();
        for signal in claims.iter_mut().flatten().flatten() {
            *signal = translation.copy(&candidates.graph, *signal, &mut self.builder);
        }
        Candidates { graph: self.builder.finish(), claims, induction: candidates.induction }
    }
}
