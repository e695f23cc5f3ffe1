//! Deterministic monitors that turn a liveness proof into a rank.
//!
//! The proof's safety problem guesses the step from which all stabilising constraints hold. A witness
//! cannot guess, so the monitor runs the problem's latches during *stable* steps, in which they all hold,
//! and restarts them after any other step. The rank is a binary number of monitor bits:
//!
//! 1. A counter for each stabiliser, the first being the most significant. It counts the steps in which
//!    that stabiliser is the first to be violated, and then all later bits are cleared.
//! 2. A bit that is 1 in a step that is not stable.
//! 3. The method's progress: the `count` latches of k-liveness, or the shoals that rlive has entered.
//! 4. The `seen` latches.
//!
//! No step lowers this number, and a step raises it if a *pending* acceptance signal is true in it. Some
//! signal is always pending. Liveness to safety has no counter: see [`CycleRank`].

use latchproof::aig::{Builder, Circuit, Latch, NodeKind, Reset, Signal, Translation};
use latchproof::engine::{Clause, Invariant, LivenessMethod, LivenessProof, Stabiliser};

use super::problem::{ProblemState, list_support};

/// The model with the monitors' latches after its own, and an invariant of that circuit.
pub(super) struct MonitoredModel {
    pub circuit: Circuit,
    pub invariant: Vec<Clause>,
    /// The K for which the invariant is K-inductive.
    pub induction: usize,
}

/// The rank of one justice property.
pub(super) struct Rank<'proof> {
    /// The most significant bit is first.
    pub bits: Vec<Signal>,
    /// For each justice signal and then each fairness signal, whether it is pending.
    pub is_pending: Vec<Signal>,
    /// Compares states whose `bits` are equal.
    pub cycle: Option<CycleRank<'proof>>,
}

/// The order that a proof by liveness to safety gives.
///
/// Write `G(s, c)` if the invariant holds in state `s` with `copy = c` and every `seen` true. `G` is closed
/// under stable steps of `s`, and `G(s, s)` is false. The monitor replaces its copy by `s` whenever `G`
/// holds. State `a` has advanced as far as `b` if `G(a, copy of b)`, or if the copies are equal and `a` has
/// seen as much.
pub(super) struct CycleRank<'proof> {
    pub invariant: &'proof Invariant,
    pub is_stable: Signal,
    pub copy_indices: Vec<usize>,
    pub copy: Vec<Signal>,
    pub seen: Vec<Signal>,
}

/// `G` needs a 1-inductive invariant. rlive is the only method that our search gives shoals.
pub(super) fn is_expressible(proof: &LivenessProof) -> bool {
    match proof.encoding.method {
        LivenessMethod::Loop => proof.invariant.induction == 1 && proof.encoding.shoals.is_empty(),
        LivenessMethod::Count(_) => proof.encoding.shoals.is_empty(),
        LivenessMethod::Walk => true,
    }
}

fn count_acceptance_signals(model: &Circuit, property: usize) -> usize {
    (model.justice[property].len() + model.fairness.len()).max(1)
}

/// The model's latches whose copies the invariant reads. Other copies can be taken to equal their latches.
fn list_copied_latches(model: &Circuit, property: usize, invariant: &Invariant) -> Vec<usize> {
    let first_copy = model.latches.len() + 1 + count_acceptance_signals(model, property);
    let to_index = |leaf| if let NodeKind::Latch(index) = leaf { index.checked_sub(first_copy) } else { None };
    Vec::from_iter(list_support(invariant).filter_map(to_index).collect::<std::collections::BTreeSet<usize>>())
}

pub(super) fn count_monitor_latches(model: &Circuit, property: usize, proof: &LivenessProof) -> usize {
    let count_bits = |stabiliser: &Stabiliser| if matches!(stabiliser, Stabiliser::Settles(_)) { 2 } else { 1 };
    let method_latch_count = match proof.encoding.method {
        LivenessMethod::Loop => 2 * list_copied_latches(model, property, &proof.invariant).len(),
        LivenessMethod::Count(k) => k,
        LivenessMethod::Walk => proof.encoding.shoals.len(),
    };
    proof.encoding.stabilisers.iter().map(count_bits).sum::<usize>()
        + 1
        + count_acceptance_signals(model, property)
        + method_latch_count
}

/// The signals that the three methods share.
struct MonitorState {
    acceptance_signals: Vec<Signal>,
    is_stable: Signal,
    /// This step and the previous one are stable, so the method's latches are valid.
    is_running: Signal,
    seen_latches: Vec<Signal>,
}

pub(super) struct MonitorBuilder<'model> {
    model: &'model Circuit,
    builder: Builder,
    translation: Translation,
    result: MonitoredModel,
}

impl<'model> MonitorBuilder<'model> {
    pub fn new(model: &'model Circuit, monitor_latch_count: usize) -> MonitorBuilder<'model> {
        let mut builder = Builder::new(model.graph.input_count(), model.latches.len() + monitor_latch_count);
        let mut translation = Translation::by_position(&model.graph, builder.graph());
        let mut copy = |signal: Signal| translation.copy(&model.graph, signal, &mut builder);
        let circuit = Circuit {
            latches: model
                .latches
                .iter()
                .map(|latch| Latch { next: copy(latch.next), reset: latch.reset.map(&mut copy) })
                .collect(),
            constraints: model.constraints.iter().copied().map(&mut copy).collect(),
            ..Circuit::default()
        };
        MonitorBuilder {
            model,
            builder,
            translation,
            result: MonitoredModel { circuit, invariant: Vec::new(), induction: 1 },
        }
    }

    pub fn finish(mut self) -> MonitoredModel {
        self.result.circuit.graph = self.builder.finish();
        debug_assert_eq!(self.result.circuit.latches.len(), self.result.circuit.graph.latch_count());
        self.result
    }

    fn read_model(&mut self, signal: Signal) -> Signal {
        self.translation.copy(&self.model.graph, signal, &mut self.builder)
    }

    /// New latches that reset to 0.
    fn add_latches(&mut self, count: usize) -> Vec<Signal> {
        let latches = &mut self.result.circuit.latches;
        let first_index = latches.len();
        latches.resize(first_index + count, Latch { next: Signal::FALSE, reset: Reset::To(Signal::FALSE) });
        (first_index..latches.len()).map(|index| self.builder.graph().latch(index)).collect()
    }

    fn set_next(&mut self, latch: Signal, next: Signal) {
        let NodeKind::Latch(index) = self.builder.graph().kind(latch.node()) else { unreachable!("it is a latch") };
        self.result.circuit.latches[index].next = next;
    }

    /// `latch' = enable && (value || event)`
    fn set_sticky_next(&mut self, latch: Signal, enable: Signal, value: Signal, event: Signal) {
        let next = self.builder.or(value, event);
        let next = self.builder.and(enable, next);
        self.set_next(latch, next);
    }

    fn mask_bits(&mut self, bits: &[Signal], enable: Signal) -> Vec<Signal> {
        bits.iter().map(|&bit| self.builder.and(bit, enable)).collect()
    }

    /// Adds `guard -> invariant(state)` to the invariant.
    fn add_invariant(&mut self, guard: Signal, invariant: &Invariant, state: ProblemState) {
        for mut clause in state.evaluate(invariant, &self.model.graph, &mut self.builder) {
            clause.push(!guard);
            self.result.invariant.push(clause);
        }
        self.result.induction = self.result.induction.max(invariant.induction);
    }

    /// Adds the invariant of the safety problem in the states before its start: with `start` at 0, and at 1
    /// if `can_start`.
    fn add_idle_invariant(&mut self, can_start: Signal, invariant: &Invariant, idle: ProblemState) {
        self.add_invariant(Signal::TRUE, invariant, idle);
        self.add_invariant(can_start, invariant, ProblemState { start: true, ..idle });
    }

    pub fn add_safety_proof(&mut self, bad: &[Signal], invariant: &Invariant) {
        self.result.circuit.bad = bad.iter().map(|&signal| self.read_model(signal)).collect();
        self.add_invariant(Signal::TRUE, invariant, ProblemState::default());
    }

    pub fn add_liveness_proof<'proof>(&mut self, property: usize, proof: &'proof LivenessProof) -> Rank<'proof> {
        let model = self.model;
        let mut acceptance_signals: Vec<Signal> =
            model.justice[property].iter().chain(&model.fairness).map(|&signal| self.read_model(signal)).collect();
        acceptance_signals.resize(count_acceptance_signals(model, property), Signal::TRUE);
        let mut rank = Rank { bits: Vec::new(), is_pending: vec![Signal::TRUE; acceptance_signals.len()], cycle: None };
        let is_stable = self.add_stabiliser_counters(&proof.encoding.stabilisers, &acceptance_signals, &mut rank);
        rank.bits.push(!is_stable);

        let was_stable = self.add_latches(1)[0];
        self.set_next(was_stable, is_stable);
        let (is_running, seen_latches) =
            (self.builder.and(is_stable, was_stable), self.add_latches(acceptance_signals.len()));
        let state = MonitorState { acceptance_signals, is_stable, is_running, seen_latches };
        let seen = match proof.encoding.method {
            LivenessMethod::Count(k) => self.add_k_liveness(k, &proof.invariant, &state, &mut rank),
            LivenessMethod::Walk => self.add_rlive(proof, &state, &mut rank),
            LivenessMethod::Loop => self.add_liveness_to_safety(property, &proof.invariant, &state, &mut rank),
        };
        for (is_pending, seen) in rank.is_pending.iter_mut().zip(seen) {
            *is_pending = self.builder.and(*is_pending, !seen);
        }
        rank
    }

    /// Returns whether all stabilising constraints hold.
    ///
    /// A stabiliser is proved only for a step in which the earlier ones hold, and also hold in the next step.
    /// So a latch that settles can rise once and then fall once, just before an earlier one is violated.
    fn add_stabiliser_counters(
        &mut self,
        stabilisers: &[Stabiliser],
        acceptance_signals: &[Signal],
        rank: &mut Rank,
    ) -> Signal {
        let (mut earlier_hold, mut earlier_counts) = (Signal::TRUE, Signal::FALSE);
        for &stabiliser in stabilisers {
            let (holds, counts) = match stabiliser {
                Stabiliser::Settles(signal) => {
                    let NodeKind::Latch(index) = self.model.graph.kind(signal.node()) else {
                        unreachable!("a latch settles")
                    };
                    let (value, next) = (
                        self.read_model(signal),
                        self.read_model(self.model.latches[index].next ^ signal.is_inverted()),
                    );
                    let changes = self.builder.xor(value, next);
                    let counts = self.builder.and(earlier_hold, changes);
                    let [once, twice] = self.add_latches(2)[..] else { unreachable!("there are two") };
                    let counts_again = self.builder.and(once, counts);
                    self.set_sticky_next(once, !earlier_counts, once, counts);
                    self.set_sticky_next(twice, !earlier_counts, twice, counts_again);
                    self.result.invariant.extend([vec![!once, value, !earlier_hold], vec![!twice, !earlier_hold]]);
                    rank.bits.extend([twice, once]);
                    (!changes, counts)
                }
                // The signal can stay false forever. Then only the acceptance signal that implies it is pending.
                Stabiliser::Holds(signal, acceptance_index) => {
                    let value = self.read_model(signal);
                    let is_first_violation = self.builder.and(earlier_hold, !value);
                    let counts = self.builder.and(is_first_violation, acceptance_signals[acceptance_index]);
                    let once = self.add_latches(1)[0];
                    self.set_sticky_next(once, !earlier_counts, once, counts);
                    self.result.invariant.push(vec![!once, !earlier_hold]);
                    rank.bits.push(once);
                    for (_, is_pending) in
                        rank.is_pending.iter_mut().enumerate().filter(|&(index, _)| index != acceptance_index)
                    {
                        *is_pending = self.builder.and(*is_pending, !is_first_violation);
                    }
                    (value, counts)
                }
            };
            earlier_hold = self.builder.and(earlier_hold, holds);
            earlier_counts = self.builder.or(earlier_counts, counts);
        }
        earlier_hold
    }

    /// `seen' = enable && (seen || acceptance signal)`
    fn set_seen_next(&mut self, state: &MonitorState, seen: &[Signal], enable: Signal) {
        for ((&latch, &value), &signal) in state.seen_latches.iter().zip(seen).zip(&state.acceptance_signals) {
            self.set_sticky_next(latch, enable, value, signal);
        }
    }

    /// Each method returns the effective values of the `seen` latches.
    fn add_k_liveness(
        &mut self,
        k: usize,
        invariant: &Invariant,
        state: &MonitorState,
        rank: &mut Rank,
    ) -> Vec<Signal> {
        let count_latches = self.add_latches(k);
        let (seen, count) =
            (self.mask_bits(&state.seen_latches, state.is_running), self.mask_bits(&count_latches, state.is_running));
        let hits: Vec<Signal> =
            seen.iter().zip(&state.acceptance_signals).map(|(&seen, &signal)| self.builder.or(seen, signal)).collect();
        let all_accepted = self.builder.all(hits);
        let keeps_seen = self.builder.and(state.is_stable, !all_accepted);
        self.set_seen_next(state, &seen, keeps_seen);
        for (index, &latch) in count_latches.iter().enumerate() {
            let is_reached = self.builder.and(if index == 0 { Signal::TRUE } else { count[index - 1] }, all_accepted);
            self.set_sticky_next(latch, state.is_stable, count[index], is_reached);
        }
        self.result.invariant.push(state.seen_latches.iter().map(|&latch| !latch).collect());

        let (method_indices, zeros) = (&Vec::from_iter(0..k), vec![Signal::FALSE; k.max(seen.len())]);
        let idle =
            ProblemState { seen: &zeros[..seen.len()], method_indices, method_values: &zeros, ..Default::default() };
        self.add_idle_invariant(state.is_stable, invariant, idle);
        let running = ProblemState { started: true, seen: &state.seen_latches, method_values: &count_latches, ..idle };
        self.add_invariant(state.is_running, invariant, running);
        rank.bits.extend(count.iter().chain(&seen));
        seen
    }

    /// A trace that enters a shoal stays within that shoal's invariant until it enters an earlier shoal.
    fn add_rlive(&mut self, proof: &LivenessProof, state: &MonitorState, rank: &mut Rank) -> Vec<Signal> {
        let (shoals, zeros) = (&proof.encoding.shoals, vec![Signal::FALSE; state.seen_latches.len()]);
        let idle = ProblemState { seen: &zeros, ..Default::default() };
        // Element i says that the trace has entered one of the first i shoals.
        let (mut has_entered, mut enters_now) = (vec![Signal::FALSE], Signal::FALSE);
        for (shoal, latch) in shoals.iter().zip(self.add_latches(shoals.len())) {
            let is_inside =
                ProblemState { started: true, ..idle }.evaluate_as_signal(shoal, &self.model.graph, &mut self.builder);
            let (is_inside, had_entered) =
                (self.builder.and(state.is_stable, is_inside), self.builder.and(state.is_running, latch));
            let value = self.builder.any([has_entered[has_entered.len() - 1], had_entered, is_inside]);
            let is_new = self.builder.and(value, !had_entered);
            enters_now = self.builder.or(enters_now, is_new);
            self.set_next(latch, value);
            has_entered.push(value);
        }
        let keeps_seen = self.builder.and(state.is_running, !enters_now);
        let seen = self.mask_bits(&state.seen_latches, keeps_seen);
        self.set_seen_next(state, &seen, state.is_stable);

        let running = ProblemState { started: true, seen: &seen, ..idle };
        for (shoal, pair) in shoals.iter().zip(has_entered.windows(2)) {
            let is_current = self.builder.and(pair[1], !pair[0]);
            self.add_invariant(is_current, shoal, running);
        }
        let [can_start, is_running] =
            [state.is_stable, state.is_running].map(|signal| self.builder.and(signal, !has_entered[shoals.len()]));
        self.add_idle_invariant(can_start, &proof.invariant, idle);
        self.add_invariant(is_running, &proof.invariant, running);
        rank.bits.extend(has_entered[1..].iter().chain(&seen));
        seen
    }

    fn add_liveness_to_safety<'proof>(
        &mut self,
        property: usize,
        invariant: &'proof Invariant,
        state: &MonitorState,
        rank: &mut Rank<'proof>,
    ) -> Vec<Signal> {
        let copy_indices = list_copied_latches(self.model, property, invariant);
        // Before the problem starts, its copy is the previous state.
        let (previous_latches, copy_latches) =
            (self.add_latches(copy_indices.len()), self.add_latches(copy_indices.len()));
        let [zeros, ones] = [Signal::FALSE, Signal::TRUE].map(|value| vec![value; state.seen_latches.len()]);
        let idle = ProblemState {
            seen: &zeros,
            method_indices: &copy_indices,
            method_values: &previous_latches,
            ..Default::default()
        };
        let running = ProblemState { started: true, seen: &state.seen_latches, method_values: &copy_latches, ..idle };
        self.add_idle_invariant(state.is_stable, invariant, idle);
        self.add_invariant(state.is_running, invariant, running);

        let has_advanced =
            ProblemState { seen: &ones, ..running }.evaluate_as_signal(invariant, &self.model.graph, &mut self.builder);
        let keeps_copy = self.builder.and(state.is_running, !has_advanced);
        let mut copy = Vec::new();
        for ((&index, &previous_latch), &copy_latch) in copy_indices.iter().zip(&previous_latches).zip(&copy_latches) {
            let value = self.builder.graph().latch(index);
            copy.push(self.builder.select(keeps_copy, copy_latch, value));
            self.set_next(previous_latch, value);
            self.set_next(copy_latch, copy[copy.len() - 1]);
        }
        let seen = self.mask_bits(&state.seen_latches, keeps_copy);
        self.set_seen_next(state, &seen, state.is_stable);
        rank.cycle = Some(CycleRank { invariant, is_stable: state.is_stable, copy_indices, copy, seen: seen.clone() });
        seen
    }
}
