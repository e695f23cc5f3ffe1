//! The indices of a graph: nodes, and signals that point at them.

use std::fmt;
use std::ops::{BitXor, Not};

use crate::table::{Table, TableKey};

/// The constant, an input, a latch or a gate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);

impl Node {
    /// The node whose plain signal is false.
    pub const CONSTANT: Node = Node(0);

    /// The node at this index of its graph.
    pub fn new(index: usize) -> Node {
        Node(index as u32)
    }

    /// The index in the graph, which is also the AIGER variable.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The signal that reads this node without inversion.
    pub fn signal(self) -> Signal {
        Signal(self.0 << 1)
    }
}

/// A node or its inverse. `signal ^ true` and `!signal` both invert.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Signal(u32);

impl Signal {
    /// Constant 0.
    pub const FALSE: Signal = Signal(0);
    /// Constant 1.
    pub const TRUE: Signal = Signal(1);

    /// The signal that an AIGER literal stands for.
    pub fn from_code(code: u32) -> Signal {
        Signal(code)
    }

    /// The AIGER literal.
    pub fn code(self) -> u32 {
        self.0
    }

    /// The node that this signal reads.
    pub fn node(self) -> Node {
        Node(self.0 >> 1)
    }

    /// Whether the signal is the inverse of its node.
    pub fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    /// Whether the signal is [`Signal::FALSE`] or [`Signal::TRUE`].
    pub fn is_constant(self) -> bool {
        self.0 < 2
    }
}

impl From<bool> for Signal {
    fn from(value: bool) -> Signal {
        Signal(value.into())
    }
}

impl Not for Signal {
    type Output = Signal;

    fn not(self) -> Signal {
        self ^ true
    }
}

impl BitXor<bool> for Signal {
    type Output = Signal;

    fn bitxor(self, invert: bool) -> Signal {
        Signal(self.0 ^ u32::from(invert))
    }
}

impl fmt::Debug for Signal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "#{}", self.0)
    }
}

/// A value for each node of a graph.
pub type PerNode<T> = Table<Node, T>;

impl TableKey for Node {
    #[inline(always)]
    fn to_index(self) -> usize {
        self.index()
    }
}
