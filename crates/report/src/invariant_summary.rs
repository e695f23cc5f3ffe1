//! An invariant in the design's names: a short one in full, a long one by its size and its registers.

use std::collections::{BTreeMap, HashMap};

use latchproof::aig::Signal;
use latchproof::engine::Stabiliser;
use latchproof::notation::{Design, write_invariant};
use latchproof::{Proof, PropertyResult, Verdict};

use crate::input::Simplifier;
use crate::messages::{pluralise, truncate_list};

/// An invariant with more clauses, or with four times as many gates, is neither simplified nor printed.
const MAX_CLAUSE_COUNT: usize = 300;
const MAX_LINE_COUNT: usize = 12;

pub(crate) struct InvariantSummary {
    pub clause_count: usize,
    /// The registers that it reads, the most frequent first.
    pub registers: Vec<String>,
    /// The whole text, if it has at most [`MAX_LINE_COUNT`] lines.
    pub lines: Option<Vec<String>>,
    /// The stabilising constraints of a liveness proof.
    pub stabilisers: Vec<String>,
}

/// Sums pairs of a latch index and a count by register name. The highest sum comes first.
pub(crate) fn sum_by_register(design: &Design, usage: impl Iterator<Item = (usize, usize)>) -> Vec<(String, usize)> {
    let (graph, mut counts) = (&design.circuit.graph, BTreeMap::new());
    for (latch, count) in usage.filter(|&(latch, count)| count > 0 && latch < graph.latch_count()) {
        *counts.entry(design.names.register(graph, graph.latch(latch).node())).or_default() += count;
    }
    let mut registers = Vec::from_iter(counts);
    registers.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    registers
}

/// The results that share each invariant, in the order of their first. A result without a proof is alone in its group.
pub(crate) fn group_by_invariant<'a>(results: impl Iterator<Item = &'a PropertyResult>) -> Vec<Vec<PropertyResult>> {
    let (mut groups, mut group_indices) = (Vec::<Vec<PropertyResult>>::new(), HashMap::new());
    for result in results {
        let index = match &result.verdict {
            Verdict::Proved(proof) => {
                *group_indices.entry(std::ptr::from_ref(proof.invariant())).or_insert(groups.len())
            }
            _ => groups.len(),
        };
        groups.resize_with(groups.len().max(index + 1), Vec::new);
        groups[index].push(result.clone());
    }
    groups
}

impl InvariantSummary {
    /// Summarises the proof that `results` share. `None` if they are not proved.
    pub fn new(design: &Design, results: &[PropertyResult], simplify: Simplifier) -> Option<InvariantSummary> {
        let Verdict::Proved(proof) = &results.first()?.verdict else { return None };
        let original = proof.invariant();
        let is_small = original.clauses.len().max(original.graph.gate_count() / 4) <= MAX_CLAUSE_COUNT;
        let is_printable = is_small && matches!(proof, Proof::Safety(_));
        let simplified = is_printable.then(|| simplify(results)).flatten();
        let invariant = simplified.as_ref().unwrap_or(original);
        let stabilisers = match proof {
            Proof::Liveness(proof) => proof.encoding.stabilisers.as_slice(),
            Proof::Safety(_) => &[],
        };
        let registers = sum_by_register(design, invariant.latch_usage().into_iter().enumerate());
        Some(InvariantSummary {
            clause_count: invariant.clauses.len(),
            registers: registers.into_iter().map(|(name, _)| name).collect(),
            lines: is_printable
                .then(|| write_invariant(invariant, design))
                .filter(|lines| lines.len() <= MAX_LINE_COUNT),
            stabilisers: stabilisers.iter().map(|&stabiliser| format_stabiliser(design, stabiliser)).collect(),
        })
    }

    pub fn format_lines(&self) -> Vec<String> {
        let size = pluralise(self.clause_count, "clause", "clauses");
        let mut lines = match self.lines.as_deref() {
            Some([line]) if line == "1" => vec!["invariant: 1 (the property holds in every state)".into()],
            Some([line]) => vec![format!("invariant: {line}")],
            Some(lines) => {
                ["invariant:".into()].into_iter().chain(lines.iter().map(|line| format!("  {line}"))).collect()
            }
            None if self.registers.is_empty() => vec![format!("invariant: {size}")],
            None => vec![format!("invariant: {size} over {}", truncate_list(&self.registers))],
        };
        if !self.stabilisers.is_empty() {
            lines.push(format!("eventually always: {}", truncate_list(&self.stabilisers)));
        }
        lines
    }
}

fn format_stabiliser(design: &Design, stabiliser: Stabiliser) -> String {
    // The name of the signal's bit, and the bit's value when the signal is true.
    let find_name = |signal: Signal| match design.names.home(signal.node()) {
        Some((word, bit)) => {
            let word = &design.names.words()[word];
            (format!("{}{}", word.name, word.selector(&[bit])), bit.signal == signal)
        }
        None => (design.names.register(&design.circuit.graph, signal.node()), !signal.is_inverted()),
    };
    match stabiliser {
        Stabiliser::Settles(signal) => format!("{} is constant", find_name(signal).0),
        Stabiliser::Holds(signal, _) => {
            let (name, value) = find_name(signal);
            format!("{name} is {}", u8::from(value))
        }
    }
}
