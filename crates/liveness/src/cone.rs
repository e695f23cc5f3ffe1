//! A justice property in its cone of influence, and mapping its evidence to the model.

use std::sync::Arc;

use latchproof_aig::{Builder, Circuit, Node, Signal, Translation};
use latchproof_engine::{Invariant, LivenessEncoding, LivenessMethod, LivenessProof, Stabiliser};
use latchproof_reduce::extract_cone_with_leaves;

use crate::encoding::get_acceptance_signals;

/// The cone of influence of one justice property, the fairness constraints and the constraints.
///
/// A proof for the cone is one for the model. A lasso of the cone must be extended until the other latches repeat as well;
/// see [`extend_lassos`](crate::extend_lassos).
pub struct JusticeCone {
    /// The cone. Its only justice property has the acceptance signals, and it has no fairness constraints.
    pub circuit: Arc<Circuit>,
    /// The index of the property in the model.
    pub property_index: usize,
    /// The model's index of each input of the cone.
    pub(crate) input_indices: Vec<usize>,
    /// The model's index of each latch of the cone.
    pub(crate) latch_indices: Vec<usize>,
}

impl JusticeCone {
    /// The cone of a justice property of a model without reset functions.
    pub fn new(model: &Arc<Circuit>, property_index: usize) -> JusticeCone {
        let (mut cone, leaves) = extract_cone_with_leaves(model, &get_acceptance_signals(model, property_index));
        cone.justice = vec![std::mem::take(&mut cone.bad)];
        let (inputs, latches) = leaves.split_at(cone.graph.input_count());
        JusticeCone {
            circuit: Arc::new(cone),
            property_index,
            input_indices: inputs.iter().map(|input| input.index() - 1).collect(),
            latch_indices: latches.iter().map(|latch| latch.index() - 1 - model.graph.input_count()).collect(),
        }
    }

    /// The proof for the model that a proof for the cone stands for.
    pub fn reconstruct_proof(&self, model: &Circuit, proof: &LivenessProof) -> LivenessProof {
        let LivenessEncoding { method, stabilisers, shoals } = &proof.encoding;
        let first_latch = 1 + self.input_indices.len();
        let map_latch = |signal: Signal| {
            model.graph.latch(self.latch_indices[signal.node().index() - first_latch]) ^ signal.is_inverted()
        };
        let map_stabiliser = |stabiliser: &Stabiliser| match *stabiliser {
            Stabiliser::Settles(signal) => Stabiliser::Settles(map_latch(signal)),
            Stabiliser::Holds(signal, index) => Stabiliser::Holds(map_latch(signal), index),
        };
        let map_shoal =
            |shoal: &Arc<Invariant>| Arc::new(self.reconstruct_invariant(model, shoal, LivenessMethod::Walk));
        LivenessProof {
            encoding: LivenessEncoding {
                method: *method,
                stabilisers: stabilisers.iter().map(map_stabiliser).collect(),
                shoals: shoals.iter().map(map_shoal).collect(),
            },
            invariant: self.reconstruct_invariant(model, &proof.invariant, *method),
        }
    }

    /// Renumbers the leaves from the cone's encoding to the model's. [`LivenessMethod`] describes their order.
    fn reconstruct_invariant(&self, model: &Circuit, invariant: &Invariant, method: LivenessMethod) -> Invariant {
        let (input_count, latch_count) = (model.graph.input_count(), model.graph.latch_count());
        let first_method_latch = latch_count + 1 + self.circuit.justice[0].len();
        let (method_latches, method_latch_count) = match method {
            LivenessMethod::Loop => (self.latch_indices.clone(), latch_count),
            LivenessMethod::Count(k) => ((0..k).collect(), k),
            LivenessMethod::Walk => (Vec::new(), 0),
        };
        let inputs = self.input_indices.iter().copied().chain([input_count]);
        let latches = self.latch_indices.iter().copied().chain(latch_count..first_method_latch);
        let latches = latches.chain(method_latches.into_iter().map(|index| first_method_latch + index));
        let leaves =
            inputs.chain(latches.map(|index| input_count + 1 + index)).map(|index| Node::new(1 + index).signal());
        let mut builder = Builder::new(input_count + 1, first_method_latch + method_latch_count);
        let clauses = invariant.copy(&mut Translation::with_leaves(&invariant.graph, leaves), &mut builder);
        Invariant { graph: builder.finish(), clauses, induction: invariant.induction }
    }
}
