//! Combinational logic over inputs and latches.

use crate::{Node, PerNode, Signal};

/// What a node is. Inputs and latches, the *leaves*, are each counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    /// Constant 0.
    Constant,
    /// The input at this index.
    Input(usize),
    /// The present value of the latch at this index.
    Latch(usize),
    /// The conjunction of two earlier signals.
    Gate([Signal; 2]),
}

/// And-gates over a fixed number of inputs and latches. A gate reads only earlier nodes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Graph {
    inputs: usize,
    latches: usize,
    gates: Vec<[Signal; 2]>,
}

impl Graph {
    /// A graph without gates.
    pub fn new(inputs: usize, latches: usize) -> Graph {
        Graph { inputs, latches, gates: Vec::new() }
    }

    /// Appends a gate as it is given. [`Builder`](crate::Builder) also folds and hashes.
    pub(crate) fn push_gate(&mut self, left: Signal, right: Signal) -> Signal {
        let gate = Node::new(self.node_count());
        assert!(
            left.node() < gate && right.node() < gate,
            "the operands {left:?} and {right:?} must precede gate {gate:?}"
        );
        self.gates.push([left.max(right), left.min(right)]);
        gate.signal()
    }

    /// The number of inputs.
    pub fn input_count(&self) -> usize {
        self.inputs
    }

    /// The number of latches.
    pub fn latch_count(&self) -> usize {
        self.latches
    }

    /// The number of gates.
    pub fn gate_count(&self) -> usize {
        self.gates.len()
    }

    /// The number of nodes, the constant included.
    pub fn node_count(&self) -> usize {
        self.first_gate() + self.gates.len()
    }

    fn first_gate(&self) -> usize {
        1 + self.inputs + self.latches
    }

    /// The input at this index.
    pub fn input(&self, index: usize) -> Signal {
        debug_assert!(index < self.inputs);
        Node::new(1 + index).signal()
    }

    /// The present value of the latch at this index.
    pub fn latch(&self, index: usize) -> Signal {
        debug_assert!(index < self.latches);
        Node::new(1 + self.inputs + index).signal()
    }

    /// Every node, in order.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + use<> {
        (0..self.node_count()).map(Node::new)
    }

    /// Every input, in order.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = Node> + use<> {
        (1..1 + self.inputs).map(Node::new)
    }

    /// Every latch, in order.
    pub fn latches(&self) -> impl ExactSizeIterator<Item = Node> + use<> {
        (1 + self.inputs..self.first_gate()).map(Node::new)
    }

    /// The inputs, then the latches.
    pub fn leaves(&self) -> impl ExactSizeIterator<Item = Node> + use<> {
        (1..self.first_gate()).map(Node::new)
    }

    /// Every gate with its operands, in order.
    pub fn gates(&self) -> impl DoubleEndedIterator<Item = (Node, [Signal; 2])> {
        let first = self.first_gate();
        self.gates.iter().enumerate().map(move |(offset, &operands)| (Node::new(first + offset), operands))
    }

    /// What this node is.
    pub fn kind(&self, node: Node) -> NodeKind {
        match node.index() {
            index if index >= self.first_gate() => NodeKind::Gate(self.gates[index - self.first_gate()]),
            index if index > self.inputs => NodeKind::Latch(index - self.inputs - 1),
            0 => NodeKind::Constant,
            index => NodeKind::Input(index - 1),
        }
    }

    /// The operands of a gate, the later one first; `None` for any other node.
    pub fn operands(&self, node: Node) -> Option<[Signal; 2]> {
        self.gates.get(node.index().wrapping_sub(self.first_gate())).copied()
    }

    /// `[select, then, otherwise]` if the node is the top gate of a multiplexer. In an exclusive
    /// or, `then` is the inverse of `otherwise`.
    pub fn as_multiplexer(&self, node: Node) -> Option<[Signal; 3]> {
        let [left, right] = self.operands(node)?;
        if !left.is_inverted() || !right.is_inverted() {
            return None;
        }
        let (left, right) = (self.operands(left.node())?, self.operands(right.node())?);
        [(0, 0), (0, 1), (1, 0), (1, 1)]
            .into_iter()
            .find(|&(first, second)| left[first] == !right[second])
            .map(|(first, second)| [left[first], !left[1 - first], !right[1 - second]])
    }

    /// A table that holds `value` for each node.
    pub fn table<T: Clone>(&self, value: T) -> PerNode<T> {
        PerNode::new(self.node_count(), value)
    }

    /// Marks the nodes that `roots` read within one step, the roots included.
    pub fn cone(&self, roots: impl IntoIterator<Item = Signal>) -> PerNode<bool> {
        let mut marked = self.table(false);
        for root in roots {
            marked[root.node()] = true;
        }
        for (gate, [left, right]) in self.gates().rev() {
            if marked[gate] {
                marked[left.node()] = true;
                marked[right.node()] = true;
            }
        }
        marked
    }
}
