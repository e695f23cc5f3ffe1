//! A sequential circuit with its properties, as AIGER 1.9 describes it.

use std::fmt;
use std::str::FromStr;

use crate::{Graph, Node, NodeKind, PerNode, Signal};

/// The value of a latch in step 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reset {
    /// Any value.
    Free,
    /// The value of this signal in step 0: usually a constant, but it may read inputs and latches.
    To(Signal),
}

impl Reset {
    /// The reset value, if it is 0 or 1.
    pub fn constant(self) -> Option<bool> {
        self.signal().filter(|signal| signal.is_constant()).map(|signal| signal == Signal::TRUE)
    }

    /// The signal that the latch starts at, unless it is free.
    pub fn signal(self) -> Option<Signal> {
        match self {
            Reset::Free => None,
            Reset::To(signal) => Some(signal),
        }
    }

    /// The same reset with its signal replaced.
    pub fn map(self, replace: impl FnOnce(Signal) -> Signal) -> Reset {
        self.signal().map(replace).map_or(Reset::Free, Reset::To)
    }
}

/// How a latch starts and steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Latch {
    /// Its value in the following step.
    pub next: Signal,
    /// Its value in step 0.
    pub reset: Reset,
}

/// Which section of the file a symbol names an entry of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum SymbolKind {
    Input,
    Latch,
    Output,
    Bad,
    Constraint,
    Justice,
    Fairness,
}

impl SymbolKind {
    pub(crate) const ALL: [SymbolKind; 7] =
        [Self::Input, Self::Latch, Self::Output, Self::Bad, Self::Constraint, Self::Justice, Self::Fairness];

    pub(crate) fn letter(self) -> u8 {
        b"ilobcjf"[self as usize]
    }
}

/// A line of the symbol table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// The section.
    pub kind: SymbolKind,
    /// The index within the section.
    pub position: usize,
    /// The name, with bytes that are not UTF-8 replaced.
    pub name: String,
}

/// A property by its index, written `b3` or `j0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PropertyId {
    /// A bad state must not be reached.
    Bad(usize),
    /// No infinite run may make all signals of a justice set true again and again.
    Justice(usize),
}

impl fmt::Display for PropertyId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            PropertyId::Bad(index) => write!(formatter, "b{index}"),
            PropertyId::Justice(index) => write!(formatter, "j{index}"),
        }
    }
}

impl FromStr for PropertyId {
    type Err = ();

    fn from_str(text: &str) -> Result<PropertyId, ()> {
        match text.split_at_checked(1).map(|(letter, digits)| (letter, digits.parse())) {
            Some(("b", Ok(index))) => Ok(PropertyId::Bad(index)),
            Some(("j", Ok(index))) => Ok(PropertyId::Justice(index)),
            _ => Err(()),
        }
    }
}

/// A sequential circuit. Its signals point into `graph`, and its resets are acyclic.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Circuit {
    /// The logic of one step.
    pub graph: Graph,
    /// An entry for each latch of the graph.
    pub latches: Vec<Latch>,
    /// Plain outputs. They are the properties only if there is no other property.
    pub outputs: Vec<Signal>,
    /// The bad-state section. [`Circuit::bad_signals`] gives what is checked.
    pub bad: Vec<Signal>,
    /// Signals that are true in every step of a run, the failing one included.
    pub constraints: Vec<Signal>,
    /// The signals of each justice property.
    pub justice: Vec<Vec<Signal>>,
    /// Signals that belong to every justice property.
    pub fairness: Vec<Signal>,
    /// The symbol table, sorted by kind and index.
    pub symbols: Vec<Symbol>,
    /// What follows the `c` line.
    pub comment: Vec<u8>,
    /// The literals that an ASCII file gave to its inputs and latches, if it did not number them in
    /// order; else empty. Witness circuits may refer to them.
    pub file_literals: Vec<u32>,
}

impl Circuit {
    fn outputs_are_properties(&self) -> bool {
        self.bad.is_empty() && self.justice.is_empty()
    }

    /// The signals of the properties `b0`, `b1` and so on.
    pub fn bad_signals(&self) -> &[Signal] {
        if self.outputs_are_properties() { &self.outputs } else { &self.bad }
    }

    /// Every property, the bad states first.
    pub fn properties(&self) -> impl Iterator<Item = PropertyId> + use<> {
        let bad = (0..self.bad_signals().len()).map(PropertyId::Bad);
        bad.chain((0..self.justice.len()).map(PropertyId::Justice))
    }

    /// Whether the circuit has this property.
    pub fn has_property(&self, property: PropertyId) -> bool {
        match property {
            PropertyId::Bad(index) => index < self.bad_signals().len(),
            PropertyId::Justice(index) => index < self.justice.len(),
        }
    }

    /// The name that the symbol table gives to an entry of a section.
    pub fn symbol(&self, kind: SymbolKind, index: usize) -> Option<&str> {
        let found = self.symbols.binary_search_by_key(&(kind, index), |symbol| (symbol.kind, symbol.position));
        found.ok().map(|index| self.symbols[index].name.as_str())
    }

    /// The name that the symbol table gives to a property.
    pub fn property_name(&self, property: PropertyId) -> Option<&str> {
        match property {
            PropertyId::Bad(index) if self.outputs_are_properties() => self.symbol(SymbolKind::Output, index),
            PropertyId::Bad(index) => self.symbol(SymbolKind::Bad, index),
            PropertyId::Justice(index) => self.symbol(SymbolKind::Justice, index),
        }
    }

    /// Whether some latch resets to a signal other than 0 or 1.
    pub fn has_reset_functions(&self) -> bool {
        self.latches.iter().filter_map(|latch| latch.reset.signal()).any(|signal| !signal.is_constant())
    }

    /// Marks the nodes that can influence `roots` in any number of steps.
    pub fn cone_of_influence(&self, roots: impl IntoIterator<Item = Signal>) -> PerNode<bool> {
        let mut marked = self.graph.table(false);
        let mut pending: Vec<Signal> = roots.into_iter().collect();
        while let Some(signal) = pending.pop() {
            if std::mem::replace(&mut marked[signal.node()], true) {
                continue;
            }
            match self.graph.kind(signal.node()) {
                NodeKind::Gate(operands) => pending.extend(operands),
                NodeKind::Latch(index) => {
                    pending.push(self.latches[index].next);
                    pending.extend(self.latches[index].reset.signal());
                }
                NodeKind::Constant | NodeKind::Input(_) => {}
            }
        }
        marked
    }

    /// The nodes in an order that computes step 0, where a latch reads its reset signal.
    ///
    /// # Errors
    /// A node on a cycle of resets. [`read`](crate::read) returns no such circuit.
    pub fn reset_order(&self) -> Result<Vec<Node>, Node> {
        let order = topological_order(self.graph.node_count(), |index| match self.graph.kind(Node::new(index)) {
            NodeKind::Gate(operands) => operands.map(|operand| Some(operand.node().index())),
            NodeKind::Latch(index) => [self.latches[index].reset.signal().map(|to| to.node().index()), None],
            NodeKind::Constant | NodeKind::Input(_) => [None; 2],
        });
        order.map(|order| order.into_iter().map(Node::new).collect()).map_err(Node::new)
    }
}

/// Orders `0..count` so that each item follows those that it `get_dependencies`, or gives an item on a cycle.
pub(crate) fn topological_order(
    count: usize,
    get_dependencies: impl Fn(usize) -> [Option<usize>; 2],
) -> Result<Vec<usize>, usize> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        Unvisited,
        OnStack,
        Done,
    }
    let mut visits = vec![Visit::Unvisited; count];
    let mut order = Vec::with_capacity(count);
    let mut stack = Vec::new();
    for root in 0..count {
        if visits[root] == Visit::Unvisited {
            stack.push(root);
        }
        while let Some(&item) = stack.last() {
            visits[item] = Visit::OnStack;
            match get_dependencies(item).into_iter().flatten().find(|&read| visits[read] != Visit::Done) {
                Some(read) if visits[read] == Visit::OnStack => return Err(read),
                Some(read) => stack.push(read),
                None => {
                    visits[item] = Visit::Done;
                    order.push(item);
                    stack.pop();
                }
            }
        }
    }
    Ok(order)
}
