//! The BDD variables of a circuit, and their initial order.

use latchproof_aig::{Circuit, Node, NodeKind, PerNode, Signal};

use crate::manager::Variable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum VariableKind {
    Input,
    /// The current value of the latch with this index. The following variable is its next value.
    Current(usize),
    Next,
}

pub(crate) struct Variables {
    /// The kind of each variable, by index.
    pub kinds: Vec<VariableKind>,
    /// The variable that each input and latch equals, with whether it is inverted. An input that is
    /// the next value of a latch shares that latch's `Next` variable, which halves the variables of
    /// a model that is written as a transition relation.
    leaves: PerNode<Option<(Variable, bool)>>,
}

impl Variables {
    /// Orders the leaves as a depth-first search from the properties meets them, continuing through the
    /// next-state functions. This interleaves the bits of words that are added or compared.
    pub fn new(circuit: &Circuit) -> Variables {
        let graph = &circuit.graph;
        let mut latch_of_input = graph.table(None);
        for (node, latch) in graph.latches().zip(&circuit.latches) {
            if matches!(graph.kind(latch.next.node()), NodeKind::Input(_)) {
                latch_of_input[latch.next.node()].get_or_insert(node);
            }
        }

        let mut variables = Variables { kinds: Vec::new(), leaves: graph.table(None) };
        let mut is_visited = graph.table(false);
        let roots = circuit.bad_signals().iter().chain(&circuit.constraints).map(|signal| signal.node());
        let mut roots = std::collections::VecDeque::from_iter(roots);
        let mut unreferenced = graph.leaves();
        while let Some(root) = roots.pop_front().or_else(|| unreferenced.next()) {
            let mut pending = vec![root];
            while let Some(node) = pending.pop() {
                let node = latch_of_input[node].unwrap_or(node);
                if std::mem::replace(&mut is_visited[node], true) {
                    continue;
                }
                match graph.kind(node) {
                    NodeKind::Constant => {}
                    NodeKind::Gate([later, earlier]) => pending.extend([later.node(), earlier.node()]),
                    NodeKind::Input(_) => variables.add(VariableKind::Input, Some(node.signal())),
                    NodeKind::Latch(index) => {
                        let next = circuit.latches[index].next;
                        variables.add(VariableKind::Current(index), Some(node.signal()));
                        variables.add(VariableKind::Next, (latch_of_input[next.node()] == Some(node)).then_some(next));
                        roots.push_back(next.node());
                    }
                }
            }
        }
        variables
    }

    fn add(&mut self, kind: VariableKind, leaf: Option<Signal>) {
        if let Some(leaf) = leaf {
            self.leaves[leaf.node()] = Some((Variable(self.kinds.len() as u32), leaf.is_inverted()));
        }
        self.kinds.push(kind);
    }

    pub fn iter(&self) -> impl Iterator<Item = Variable> + use<> {
        (0..self.kinds.len() as u32).map(Variable)
    }

    pub fn is_current(&self, variable: Variable) -> bool {
        matches!(self.kinds[variable.index()], VariableKind::Current(_))
    }

    pub fn is_next(&self, variable: Variable) -> bool {
        self.kinds[variable.index()] == VariableKind::Next
    }

    /// The variable of an input or of a latch's current value, and whether it is inverted.
    pub fn get(&self, leaf: Node) -> (Variable, bool) {
        self.leaves[leaf].expect("every leaf has a variable")
    }

    /// The value of each leaf under an assignment to all variables.
    pub fn read_leaves(&self, leaves: impl Iterator<Item = Node>, assignment: &[bool]) -> Vec<bool> {
        leaves.map(|leaf| self.get(leaf)).map(|(variable, invert)| assignment[variable.index()] ^ invert).collect()
    }
}
