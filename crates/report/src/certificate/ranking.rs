//! The justice and fairness signals of a witness, which compare the ranks of two states.
//!
//! A signal is false if the first state has advanced at least as far as the second in every property's
//! rank, and the model's corresponding signal is pending in the first state.

use latchproof::aig::{Builder, Circuit, Graph, Node, NodeKind, Signal, Translation};

use super::monitor::Rank;
use super::problem::ProblemState;

/// The inputs and latches that the ranks read. Each gets an extra input for its value in the second state.
pub(super) struct SecondState {
    leaves: Vec<Node>,
}

/// `left >= right`, or `tie` if they are equal. Each pair has one bit of both, the most significant first.
fn compare_numbers(bit_pairs: &[[Signal; 2]], tie: Signal, builder: &mut Builder) -> Signal {
    bit_pairs.iter().rev().fold(tie, |lower_result, &[left, right]| {
        let differs = builder.xor(left, right);
        builder.select(differs, left, lower_result)
    })
}

impl SecondState {
    pub fn new(source: &Graph, ranks: &[Rank]) -> SecondState {
        let cycles = ranks.iter().flat_map(|rank| &rank.cycle).flat_map(|cycle| cycle.copy.iter().chain(&cycle.seen));
        let in_cone = source.cone(ranks.iter().flat_map(|rank| &rank.bits).chain(cycles).copied());
        SecondState { leaves: source.leaves().filter(|&leaf| in_cone[leaf]).collect() }
    }

    pub fn input_count(&self) -> usize {
        self.leaves.len()
    }

    /// Sets the justice and fairness signals of `witness`, and its `INTERVENTION` comment.
    pub fn add_ranking(
        &self,
        model: &Circuit,
        source: &Graph,
        ranks: &[Rank],
        witness: &mut Circuit,
        builder: &mut Builder,
    ) {
        if ranks.is_empty() {
            return;
        }
        let (mut first, mut second) = (Translation::by_position(source, builder.graph()), Translation::new(source));
        let mut comment = format!("INTERVENTION {}\n", self.leaves.len());
        for (offset, &leaf) in self.leaves.iter().enumerate() {
            let target = builder.graph().input(source.input_count() + offset);
            second.set(leaf, target);
            let original = match source.kind(leaf) {
                NodeKind::Latch(index) => builder.graph().latch(index),
                _ => leaf.signal(),
            };
            comment += &format!("{} {}\n", original.code(), target.code());
        }
        witness.comment = comment.into_bytes();

        let mut read_pairs = |signals: &[Signal], builder: &mut Builder| -> Vec<[Signal; 2]> {
            signals
                .iter()
                .map(|&signal| [first.copy(source, signal, builder), second.copy(source, signal, builder)])
                .collect()
        };
        let mut has_advanced = Signal::TRUE;
        for rank in ranks {
            let mut tie = Signal::TRUE;
            if let Some(cycle) = &rank.cycle {
                let (copy, seen) = (read_pairs(&cycle.copy, builder), read_pairs(&cycle.seen, builder));
                let equal_bits: Vec<Signal> = copy.iter().map(|&[left, right]| !builder.xor(left, right)).collect();
                let has_seen_as_much = compare_numbers(&seen, Signal::TRUE, builder);
                let is_in_same_round = builder.all(equal_bits.into_iter().chain([has_seen_as_much]));
                let state = ProblemState {
                    start: false,
                    started: true,
                    seen: &vec![Signal::TRUE; seen.len()],
                    method_indices: &cycle.copy_indices,
                    method_values: &Vec::from_iter(copy.iter().map(|pair| pair[1])),
                };
                let is_in_later_round = state.evaluate_as_signal(cycle.invariant, &model.graph, builder);
                let is_stable = read_pairs(&[cycle.is_stable], builder)[0][0];
                tie = builder.any([!is_stable, is_in_same_round, is_in_later_round]);
            }
            let bits = read_pairs(&rank.bits, builder);
            let comparison = compare_numbers(&bits, tie, builder);
            has_advanced = builder.and(has_advanced, comparison);
        }

        // The properties share the fairness signals. One is pending if it is pending for any property.
        let mut is_fairness_pending = vec![Signal::FALSE; model.fairness.len()];
        for rank in ranks {
            let is_pending: Vec<Signal> =
                rank.is_pending.iter().map(|&signal| first.copy(source, signal, builder)).collect();
            let (justice, fairness) = is_pending.split_at(is_pending.len() - model.fairness.len());
            witness.justice.push(justice.iter().map(|&is_pending| !builder.and(has_advanced, is_pending)).collect());
            is_fairness_pending
                .iter_mut()
                .zip(fairness)
                .for_each(|(any, &is_pending)| *any = builder.or(*any, is_pending));
        }
        witness.fairness =
            is_fairness_pending.into_iter().map(|is_pending| !builder.and(has_advanced, is_pending)).collect();
    }
}
