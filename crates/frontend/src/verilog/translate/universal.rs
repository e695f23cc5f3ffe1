//! `(* allconst *)` and `(* allseq *)`: an assumption that reads such a signal must hold for each of its values.

use latchproof_btor::NodeId;

use super::Translator;
use crate::verilog::location::{Result, SourceError};

/// Each assumption is copied once for each value of the signals, so their total width is limited.
const MAX_UNIVERSAL_WIDTH: usize = 12;

impl Translator<'_> {
    /// Replaces each constraint by its conjunction over all values of the universally quantified signals.
    pub(super) fn expand_universal_signals(&mut self) -> Result<()> {
        let mut total_width = 0;
        for wire in self.netlist.wires.iter().filter(|wire| wire.is_universal()) {
            let (variable, model) = (self.evaluate_bits(&wire.bits), self.builder.model());
            let assumed = Vec::from_iter(model.constraints.iter().map(|constraint| constraint.node));
            let functions = model.states.iter().flat_map(|state| state.init.into_iter().chain(state.next));
            let checked = model.bad.iter().chain(&model.fairness).map(|statement| statement.node);
            let other_roots =
                functions.chain(checked).chain(model.justice.iter().flat_map(|justice| justice.nodes.clone()));
            total_width += wire.bits.len();
            let cause = if total_width > MAX_UNIVERSAL_WIDTH {
                format!("with more than {MAX_UNIVERSAL_WIDTH} bits in all")
            } else if model.node(variable).op.arity() > 0 || model.mark_cone(other_roots)[variable.index()] {
                "if anything but an unregistered assumption reads it".into()
            } else {
                for (index, expanded) in self.expand_variable(variable, &assumed).into_iter().enumerate() {
                    self.builder.model_mut().constraints[index].node = expanded;
                }
                continue;
            };
            return Err(SourceError::new(
                wire.location,
                format!("`{}`: allconst and allseq cannot be modelled {cause}", wire.name),
            ));
        }
        Ok(())
    }

    /// For each of `roots`, its conjunction over all values of the leaf `variable`.
    fn expand_variable(&mut self, variable: NodeId, roots: &[NodeId]) -> Vec<NodeId> {
        let (source, width) = (self.builder.model().clone(), self.get_width(variable));
        let is_in_cone = source.mark_cone(roots.iter().copied());
        let mut images = Vec::from_iter(source.nodes().map(|(id, _)| id));
        let mut conjunctions = vec![self.builder.ones(1); roots.len()];
        for value in 0..1u32 << width {
            images[variable.index()] = self.builder.constant(width, value);
            for (id, node) in source.nodes().filter(|(id, _)| is_in_cone[id.index()]) {
                if !node.operands().is_empty() {
                    let operands = Vec::from_iter(node.operands().iter().map(|operand| images[operand.index()]));
                    images[id.index()] = self.builder.apply(node.op, &operands);
                }
            }
            for (conjunction, root) in conjunctions.iter_mut().zip(roots) {
                *conjunction = self.builder.and(*conjunction, images[root.index()]);
            }
        }
        conjunctions
    }
}
