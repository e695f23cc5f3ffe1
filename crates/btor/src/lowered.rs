//! The path from a model to its circuit: simplify, abstract large arrays, bit-blast.

use std::sync::Arc;

use latchproof_aig::{Circuit, Signal};

use crate::abstraction::{AbstractModel, Abstraction, LeafOrigin, build_abstract_model};
use crate::blast::{BlastError, Blasted, bit_blast, bit_blast_keeping};
use crate::model::{Model, NodeId};

/// A model as it was read, and the circuit that the engines check.
///
/// Unless it [is exact](Self::is_exact), the circuit over-approximates the model: its failures may be spurious.
#[derive(Clone, Debug)]
pub struct Lowered {
    /// The model as it was read. Witnesses are replayed on it.
    pub model: Arc<Model>,
    simplified: Arc<Model>,
    abstraction: Abstraction,
    /// `None` if every array is expanded.
    abstract_model: Option<AbstractModel>,
    blasted: Blasted,
}

impl Lowered {
    /// Lowers `model` with the default abstraction, which tracks no address yet.
    pub fn new(model: Model) -> Result<Lowered, BlastError> {
        Lowered::with_abstraction(model, Abstraction::default())
    }

    /// Lowers `model` with this abstraction, whose addresses must be [applicable](Abstraction::is_applicable).
    pub fn with_abstraction(model: Model, abstraction: Abstraction) -> Result<Lowered, BlastError> {
        let simplified = Arc::new(model.simplify());
        Lowered::build(Arc::new(model), simplified, abstraction)
    }

    /// The same model with another abstraction.
    pub fn replace_abstraction(&self, abstraction: Abstraction) -> Result<Lowered, BlastError> {
        Lowered::build(self.model.clone(), self.simplified.clone(), abstraction)
    }

    fn build(model: Arc<Model>, simplified: Arc<Model>, abstraction: Abstraction) -> Result<Lowered, BlastError> {
        let is_exact = !abstraction.mark_abstracted_nodes(&simplified).contains(&true);
        let abstract_model = (!is_exact).then(|| build_abstract_model(&simplified, &abstraction));
        let blasted = match &abstract_model {
            // Counterexample analysis needs the indices and data of writes, which nothing may read here.
            Some(AbstractModel { model, images, .. }) => bit_blast_keeping(model, images.iter().flatten().copied())?,
            None => bit_blast(&simplified)?,
        };
        Ok(Lowered { model, simplified, abstraction, abstract_model, blasted })
    }

    /// The circuit.
    pub fn circuit(&self) -> &Arc<Circuit> {
        &self.blasted.circuit
    }

    /// The model after rewriting, with the same inputs, states and statements. Node ids in this type refer to it.
    pub fn simplified(&self) -> &Model {
        &self.simplified
    }

    /// The abstraction that the circuit was built with.
    pub fn abstraction(&self) -> &Abstraction {
        &self.abstraction
    }

    /// Whether every array is expanded.
    pub fn is_exact(&self) -> bool {
        self.abstract_model.is_none()
    }

    /// Whether a state with this name is an abstracted array.
    pub fn is_abstracted_memory(&self, name: &str) -> bool {
        let mut states = self.simplified.states.iter();
        states.any(|state| state.name.as_deref() == Some(name) && self.get_bits(state.node).is_empty())
    }

    /// The signals of a node, as in [`Blasted::get_bits`]. An abstracted array has none.
    pub fn get_bits(&self, node: NodeId) -> &[Signal] {
        let image =
            self.abstract_model.as_ref().map_or(Some(node), |abstract_model| abstract_model.images[node.index()]);
        image.map_or(&[], |image| self.blasted.get_bits(image))
    }

    /// The words that the circuit's inputs and latches form. The only other leaves are the inputs that are the
    /// next values of latches without `next`.
    pub fn list_leaves(&self) -> Vec<(LeafOrigin, &[Signal])> {
        let Some(abstract_model) = &self.abstract_model else {
            let Model { inputs, states, .. } = &*self.simplified;
            let leaves = inputs.iter().map(|input| input.node).chain(states.iter().map(|state| state.node));
            return leaves.map(|leaf| (LeafOrigin::Node(leaf), self.blasted.get_bits(leaf))).collect();
        };
        abstract_model.leaves.iter().map(|&(origin, leaf)| (origin, self.blasted.get_bits(leaf))).collect()
    }
}
