//! Witness circuits, the certificate format of the Hardware Model Checking Competition.
//!
//! The witness is the model, with bad signals that are also true where the invariant does not hold. Each
//! justice property adds a [`monitor`] and a [`ranking`] relation, and K-induction adds a [`history`].

mod history;
mod monitor;
mod problem;
mod ranking;

use std::collections::HashSet;
use std::sync::Arc;

use latchproof::aig::{Builder, Circuit, Latch, PropertyId, Signal, Translation};
use latchproof::engine::Invariant;
use latchproof::{Proof, PropertyResult, Report, Verdict};

use self::monitor::{MonitorBuilder, count_monitor_latches, is_expressible};
use self::ranking::SecondState;

/// The evidence for the proved properties of a report.
#[derive(Clone, Debug)]
pub struct Certificate {
    /// The witness circuit. `None` if it would cover no property.
    pub witness: Option<Circuit>,
    /// The indices of the bad-state properties that it covers.
    pub bad_indices: Vec<usize>,
    /// The indices of the justice properties that it covers.
    pub justice_indices: Vec<usize>,
    /// The justice properties whose proofs have no witness circuit: those by liveness to safety whose
    /// invariant is inductive only over several steps.
    pub omitted_properties: Vec<PropertyId>,
}

/// The bad signals of the proved bad-state properties among `results`, and one invariant for them all.
pub fn merge_safety_proofs(model: &Circuit, results: &[PropertyResult]) -> Option<(Vec<Signal>, Invariant)> {
    let (mut bad, mut invariants, mut addresses) = (Vec::new(), Vec::new(), HashSet::new());
    for result in results {
        if let (PropertyId::Bad(index), Verdict::Proved(Proof::Safety(invariant))) = (result.id, &result.verdict) {
            bad.push(model.bad_signals()[index]);
            invariants.extend(addresses.insert(Arc::as_ptr(invariant)).then_some(&**invariant));
        }
    }
    (!bad.is_empty()).then(|| (bad, Invariant::conjunction(&model.graph, invariants)))
}

impl Certificate {
    /// The certificate of all proved properties of `report`.
    pub fn new(model: &Circuit, report: &Report) -> Certificate {
        let (mut bad_indices, mut liveness_proofs, mut omitted_properties) = (Vec::new(), Vec::new(), Vec::new());
        for result in &report.properties {
            match (result.id, &result.verdict) {
                (PropertyId::Bad(index), Verdict::Proved(_)) => bad_indices.push(index),
                (PropertyId::Justice(index), Verdict::Proved(Proof::Liveness(proof))) if is_expressible(proof) => {
                    liveness_proofs.push((index, &**proof))
                }
                (id, Verdict::Proved(_)) => omitted_properties.push(id),
                _ => {}
            }
        }
        let justice_indices: Vec<usize> = liveness_proofs.iter().map(|&(index, _)| index).collect();
        if bad_indices.is_empty() && justice_indices.is_empty() {
            return Certificate { witness: None, bad_indices, justice_indices, omitted_properties };
        }

        let latch_count =
            liveness_proofs.iter().map(|&(index, proof)| count_monitor_latches(model, index, proof)).sum();
        let mut monitors = MonitorBuilder::new(model, latch_count);
        if let Some((bad, invariant)) = merge_safety_proofs(model, &report.properties) {
            monitors.add_safety_proof(&bad, &invariant);
        }
        let ranks: Vec<_> =
            liveness_proofs.iter().map(|&(index, proof)| monitors.add_liveness_proof(index, proof)).collect();
        let monitored = monitors.finish();

        // The model's inputs and latches come first, which pairs them with those of the model.
        let source = &monitored.circuit;
        let second_state = SecondState::new(&source.graph, &ranks);
        let history_latch_count = history::count_latches(&monitored);
        let mut builder = Builder::new(
            source.graph.input_count() + second_state.input_count(),
            source.latches.len() + history_latch_count,
        );
        let mut translation = Translation::by_position(&source.graph, builder.graph());
        let mut copy = |signal: Signal| translation.copy(&source.graph, signal, &mut builder);
        let mut witness = Circuit {
            latches: source
                .latches
                .iter()
                .map(|latch| Latch { next: copy(latch.next), reset: latch.reset.map(&mut copy) })
                .collect(),
            constraints: source.constraints.iter().copied().map(&mut copy).collect(),
            bad: source.bad.iter().copied().map(&mut copy).collect(),
            ..Circuit::default()
        };
        let holds = history::add_history(&monitored, &mut witness.latches, &mut builder);
        witness.bad.resize(witness.bad.len().max(1), Signal::FALSE);
        witness.bad.iter_mut().for_each(|bad| *bad = builder.or(*bad, !holds));
        second_state.add_ranking(model, &source.graph, &ranks, &mut witness, &mut builder);
        witness.graph = builder.finish();
        Certificate { witness: Some(witness), bad_indices, justice_indices, omitted_properties }
    }

    /// `model` with only the covered properties. A checker takes a witness to cover all of its model's.
    pub fn build_submodel(&self, model: &Circuit) -> Circuit {
        Circuit {
            graph: model.graph.clone(),
            latches: model.latches.clone(),
            constraints: model.constraints.clone(),
            bad: self.bad_indices.iter().map(|&index| model.bad_signals()[index]).collect(),
            justice: self.justice_indices.iter().map(|&index| model.justice[index].clone()).collect(),
            fairness: if self.justice_indices.is_empty() { Vec::new() } else { model.fairness.clone() },
            ..Circuit::default()
        }
    }
}
