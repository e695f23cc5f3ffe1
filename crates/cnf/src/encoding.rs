//! The transition relation of a circuit in CNF.

use std::sync::Arc;

use latchproof_aig::{Circuit, Node, NodeKind, PerNode, Signal};
use latchproof_sat::{GateDefinitions, Literal, PerVariable, Variable, VariableOrigin};

use crate::eliminate::{Gate, eliminate};
use crate::function::GateFunction;
use crate::gate_kind::GateKind;

/// A latch in an [`Encoding`]. There are no primed variables: its next value is a literal.
#[derive(Clone, Copy, Debug)]
pub struct LatchLiterals {
    /// True if the latch is 1 now.
    pub current: Literal,
    /// True if it will be 1 in the next step.
    pub next: Literal,
    /// Its value in step 0, unless that is free.
    pub reset: Option<bool>,
}

/// The next-state functions, bad signals and constraints of a circuit whose resets are 0, 1 or free.
///
/// The inputs and latches are free variables, numbered as their nodes are. A latch's default is its
/// reset value.
#[derive(Debug)]
pub struct Encoding {
    /// The circuit.
    pub circuit: Arc<Circuit>,
    /// Its clauses.
    pub definitions: GateDefinitions,
    /// Its latches, in order.
    pub latches: Vec<LatchLiterals>,
    /// Its bad signals, in order.
    pub bad: Vec<Literal>,
    /// Its constraints.
    pub constraints: Vec<Literal>,
    literals: PerNode<Option<Literal>>,
}

impl Encoding {
    /// Encodes `circuit`, which must have no reset functions. Its outputs are not eliminated, so queries can read them.
    pub fn new(circuit: Arc<Circuit>) -> Encoding {
        assert!(!circuit.has_reset_functions(), "reset functions must be eliminated before encoding");
        let graph = &circuit.graph;
        let mut gates = collect_gate_functions(&circuit);
        eliminate(&mut gates, graph.node_count());

        let mut definitions = GateDefinitions::default();
        let mut literals = graph.table(None);
        let mut renamed = GateFunction::default();
        for node in graph.nodes() {
            let origin = VariableOrigin { node: node.index() as u32, step: 0 };
            literals[node] = match graph.kind(node) {
                NodeKind::Constant => Some(Literal::FALSE),
                NodeKind::Input(_) => Some(definitions.add_free(false, origin)),
                NodeKind::Latch(index) => {
                    Some(definitions.add_free(circuit.latches[index].reset.constant() == Some(true), origin))
                }
                NodeKind::Gate(_) => gates[Variable::new(node.index())].function.take().map(|function| {
                    let rename = |literal: &Literal| {
                        literals[Node::new(literal.variable().index())].expect("fan-ins are kept")
                            ^ literal.is_negated()
                    };
                    for (old, new) in function.0.iter().zip(&mut renamed.0) {
                        new.clear();
                        old.clauses().for_each(|clause| new.push(clause.iter().map(rename)));
                    }
                    renamed.as_literal().unwrap_or_else(|| renamed.define(&mut definitions, origin))
                }),
            };
        }

        let literal = |signal: &Signal| literals[signal.node()].expect("roots are kept") ^ signal.is_inverted();
        let latches = graph.latches().zip(&circuit.latches).map(|(node, latch)| LatchLiterals {
            current: literal(&node.signal()),
            next: literal(&latch.next),
            reset: latch.reset.constant(),
        });
        Encoding {
            latches: latches.collect(),
            bad: circuit.bad_signals().iter().map(literal).collect(),
            constraints: circuit.constraints.iter().map(literal).collect(),
            definitions,
            literals,
            circuit,
        }
    }

    /// The literal of a signal, unless its gate was eliminated.
    pub fn literal(&self, signal: Signal) -> Option<Literal> {
        self.literals[signal.node()].map(|literal| literal ^ signal.is_inverted())
    }

    /// The literals of a clause that an engine has found on this encoding.
    pub fn clause(&self, clause: &[Signal]) -> Vec<Literal> {
        clause.iter().map(|&signal| self.literal(signal).expect("the clause reads what is encoded")).collect()
    }

    /// The signal that a literal stands for.
    pub fn signal(&self, literal: Literal) -> Signal {
        Node::new(self.definitions.origin(literal.variable()).node as usize).signal() ^ literal.is_negated()
    }

    /// The index of the input that a variable stands for.
    pub fn input_index(&self, variable: Variable) -> Option<usize> {
        variable.index().checked_sub(1).filter(|&index| index < self.circuit.graph.input_count())
    }

    /// The index of the latch that a variable stands for.
    pub fn latch_index(&self, variable: Variable) -> Option<usize> {
        variable.index().checked_sub(1 + self.circuit.graph.input_count()).filter(|&index| index < self.latches.len())
    }
}

/// Returns the function of each gate in the cone of a root. Variable indices equal node indices.
fn collect_gate_functions(circuit: &Circuit) -> PerVariable<Gate> {
    let literal = |signal: Signal| Variable::new(signal.node().index()).is(!signal.is_inverted());
    let mut gates = PerVariable::new(circuit.graph.node_count(), Gate::default());
    let mut needed = circuit.graph.table(false);
    let next_states = circuit.latches.iter().map(|latch| &latch.next);
    for &root in next_states.chain(&circuit.bad).chain(&circuit.outputs).chain(&circuit.constraints) {
        needed[root.node()] = true;
        gates[literal(root).variable()].is_frozen = true;
    }
    for node in circuit.graph.nodes().rev() {
        if let Some(kind) = needed[node].then(|| GateKind::classify(&circuit.graph, node)).flatten() {
            kind.operands().iter().for_each(|operand| needed[operand.node()] = true);
            gates[Variable::new(node.index())].function.insert(GateFunction::default()).set_gate(kind, literal);
        }
    }
    gates
}
