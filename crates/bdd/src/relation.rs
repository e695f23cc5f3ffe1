//! The partitioned transition relation (Burch, Clarke and Long, 1991), built one operation at a time.

use latchproof_aig::{Circuit, Node, NodeKind, PerNode, Signal};

use crate::manager::{Bdd, Interrupted, Manager, Variable};
use crate::variables::Variables;

/// A circuit as functions. A step exists where all `conjuncts` are true.
#[derive(Default)]
pub(crate) struct Relation {
    /// `next == f(current, inputs)` for each latch, and each constraint that reads an input.
    pub conjuncts: Vec<Bdd>,
    /// The constraints that read only latches.
    pub state_constraints: Vec<Bdd>,
    /// The constraints among `conjuncts`.
    pub input_constraints: Vec<Bdd>,
    /// Each bad signal.
    pub bad: Vec<Bdd>,
}

#[derive(Clone, Copy)]
enum Root {
    Constraint,
    Bad,
    NextState(Node),
}

pub(crate) struct RelationBuilder {
    pub relation: Relation,
    /// The function of each gate that has been built and is still needed.
    functions: PerNode<Option<Bdd>>,
    /// How many gates and roots that are not yet built read each node.
    reader_counts: PerNode<u32>,
    roots: Vec<(Signal, Root)>,
    pending: Vec<Node>,
}

impl RelationBuilder {
    pub fn new(circuit: &Circuit) -> RelationBuilder {
        let graph = &circuit.graph;
        let mut roots =
            Vec::from_iter(split_conjunctions(circuit).into_iter().map(|signal| (signal, Root::Constraint)));
        roots.extend(circuit.bad_signals().iter().map(|&signal| (signal, Root::Bad)));
        roots.extend(graph.latches().zip(&circuit.latches).map(|(node, latch)| (latch.next, Root::NextState(node))));
        roots.reverse();

        let cone = graph.cone(roots.iter().map(|&(signal, _)| signal));
        let mut reader_counts = graph.table(0);
        let operands = graph.gates().filter(|&(gate, _)| cone[gate]).flat_map(|(_, operands)| operands);
        operands.chain(roots.iter().map(|&(signal, _)| signal)).for_each(|signal| reader_counts[signal.node()] += 1);
        let functions = graph.table(None);
        RelationBuilder { relation: Relation::default(), functions, reader_counts, roots, pending: Vec::new() }
    }

    pub fn roots(&self, circuit: &Circuit) -> impl Iterator<Item = Bdd> {
        let Relation { conjuncts, state_constraints, bad, .. } = &self.relation;
        let complete = conjuncts.iter().chain(state_constraints).chain(bad).copied();
        circuit.graph.nodes().filter_map(|node| self.functions[node]).chain(complete)
    }

    /// Builds the rest of the relation. After an interruption it continues with the same gate.
    pub fn build(
        &mut self,
        circuit: &Circuit,
        variables: &Variables,
        manager: &mut Manager,
    ) -> Result<(), Interrupted> {
        while let Some(&(signal, root)) = self.roots.last() {
            let function = self.build_signal(circuit, signal, variables, manager)?;
            match root {
                Root::Bad => self.relation.bad.push(function),
                Root::NextState(latch) => {
                    let next = manager.make_variable(Variable(variables.get(latch).0.0 + 1));
                    self.relation.conjuncts.push(manager.equal(next, function)?);
                }
                Root::Constraint if manager.find_support(function).iter().all(|&read| variables.is_current(read)) => {
                    self.relation.state_constraints.push(function);
                }
                Root::Constraint => {
                    self.relation.conjuncts.push(function);
                    self.relation.input_constraints.push(function);
                }
            }
            self.release(signal);
            self.roots.pop();
        }
        Ok(())
    }

    fn build_signal(
        &mut self,
        circuit: &Circuit,
        signal: Signal,
        variables: &Variables,
        manager: &mut Manager,
    ) -> Result<Bdd, Interrupted> {
        loop {
            if let Some(function) = self.get(signal) {
                return Ok(function);
            }
            let node = self.pending.pop().unwrap_or(signal.node());
            self.functions[node] = Some(match circuit.graph.kind(node) {
                NodeKind::Constant => Bdd::FALSE,
                NodeKind::Input(_) | NodeKind::Latch(_) => {
                    let (variable, invert) = variables.get(node);
                    manager.make_variable(variable) ^ invert
                }
                NodeKind::Gate(operands) => {
                    let [Some(left), Some(right)] = operands.map(|operand| self.get(operand)) else {
                        let missing = operands.into_iter().rfind(|&operand| self.get(operand).is_none());
                        self.pending.extend([node].into_iter().chain(missing.map(Signal::node)));
                        continue;
                    };
                    let function = manager.and(left, right).inspect_err(|_| self.pending.push(node))?;
                    operands.into_iter().for_each(|operand| self.release(operand));
                    function
                }
            });
        }
    }

    fn get(&self, signal: Signal) -> Option<Bdd> {
        self.functions[signal.node()].map(|function| function ^ signal.is_inverted())
    }

    fn release(&mut self, signal: Signal) {
        self.reader_counts[signal.node()] -= 1;
        if self.reader_counts[signal.node()] == 0 {
            self.functions[signal.node()] = None;
        }
    }
}

/// The constraints, with each conjunction replaced by its operands.
fn split_conjunctions(circuit: &Circuit) -> Vec<Signal> {
    let mut is_seen = circuit.graph.table([false; 2]);
    let (mut conjuncts, mut pending) = (Vec::new(), Vec::from_iter(circuit.constraints.iter().rev().copied()));
    while let Some(signal) = pending.pop() {
        if !std::mem::replace(&mut is_seen[signal.node()][usize::from(signal.is_inverted())], true) {
            match circuit.graph.operands(signal.node()).filter(|_| !signal.is_inverted()) {
                Some(operands) => pending.extend(operands),
                None => conjuncts.push(signal),
            }
        }
    }
    conjuncts
}
