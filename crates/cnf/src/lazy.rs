//! Encoding a graph that is still growing.

use latchproof_aig::{Graph, Node, PerNode, Signal};
use latchproof_sat::{GateDefinitions, Literal, VariableOrigin};

use crate::function::GateFunction;
use crate::gate_kind::GateKind;

/// Encodes cones on demand, each gate once. Leaves default to 0.
#[derive(Clone, Debug)]
pub struct LazyEncoder {
    literals: PerNode<Option<Literal>>,
    function: GateFunction,
    pending: Vec<Node>,
}

impl Default for LazyEncoder {
    fn default() -> LazyEncoder {
        LazyEncoder {
            literals: PerNode::new(1, Some(Literal::FALSE)),
            function: GateFunction::default(),
            pending: Vec::new(),
        }
    }
}

impl LazyEncoder {
    /// Maps `leaf` to an existing `literal`.
    pub fn set(&mut self, leaf: Node, literal: Literal) {
        self.literals.grow(leaf.index() + 1, None);
        self.literals[leaf] = Some(literal);
    }

    /// The literal of a signal, if it has been encoded.
    pub fn get(&self, signal: Signal) -> Option<Literal> {
        self.literals.get(signal.node())?.map(|literal| literal ^ signal.is_inverted())
    }

    /// The literal of a signal of `graph`, which, like `definitions`, is the same in every call.
    pub fn literal(&mut self, graph: &Graph, signal: Signal, definitions: &mut GateDefinitions) -> Literal {
        self.literals.grow(graph.node_count(), None);
        loop {
            if let Some(literal) = self.get(signal) {
                return literal;
            }
            let node = self.pending.pop().unwrap_or(signal.node());
            let Some(kind) = GateKind::classify(graph, node) else {
                self.literals[node] = Some(definitions.add_free(false, VariableOrigin::default()));
                continue;
            };
            if let Some(missing) = kind.operands().iter().find(|&&operand| self.get(operand).is_none()) {
                self.pending.extend([node, missing.node()]);
                continue;
            }
            let literal =
                |operand: Signal| self.literals[operand.node()].expect("it is encoded") ^ operand.is_inverted();
            self.function.set_gate(kind, literal);
            self.literals[node] = Some(
                self.function
                    .as_literal()
                    .unwrap_or_else(|| self.function.define(definitions, VariableOrigin::default())),
            );
        }
    }
}
