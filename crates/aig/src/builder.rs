//! Building graphs in which no gate is constant, trivial or a copy of another.

use rustc_hash::FxHashMap;

use crate::{Graph, Node, PerNode, Signal};

/// Grows a [`Graph`] with constant folding and structural hashing.
#[derive(Clone, Debug, Default)]
pub struct Builder {
    graph: Graph,
    /// For each node, the first gate that has it as the larger operand, or the constant. Most nodes have no second such
    /// gate, so most lookups avoid the hash table and its cache misses.
    first_readers: PerNode<Signal>,
    other_gates: FxHashMap<[Signal; 2], Signal>,
}

impl Builder {
    /// A builder over this many inputs and latches.
    pub fn new(inputs: usize, latches: usize) -> Builder {
        Builder { graph: Graph::new(inputs, latches), ..Builder::default() }
    }

    /// A builder over as many inputs and latches as `graph` has.
    pub fn with_leaves_of(graph: &Graph) -> Builder {
        Builder::new(graph.input_count(), graph.latch_count())
    }

    /// A builder that adds to `graph`, whose signals keep their meaning.
    pub fn extending(graph: Graph) -> Builder {
        let mut builder = Builder { graph, ..Builder::default() };
        for gate in (builder.graph.node_count() - builder.graph.gate_count()..builder.graph.node_count()).map(Node::new)
        {
            builder.graph.operands(gate).inspect(|&operands| builder.insert_into_hash_table(operands, gate.signal()));
        }
        builder
    }

    /// The graph so far.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The finished graph.
    pub fn finish(self) -> Graph {
        self.graph
    }

    /// The conjunction, if it takes no new gate.
    pub fn find_and(&self, left: Signal, right: Signal) -> Option<Signal> {
        let operands = [left.max(right), left.min(right)];
        fold(operands).or_else(|| {
            let first = *self.first_readers.get(operands[0].node()).filter(|&&first| first != Signal::FALSE)?;
            if self.graph.operands(first.node()) == Some(operands) {
                Some(first)
            } else {
                self.other_gates.get(&operands).copied()
            }
        })
    }

    fn insert_into_hash_table(&mut self, operands: [Signal; 2], gate: Signal) {
        let larger = operands[0].node();
        self.first_readers.grow(larger.index() + 1, Signal::FALSE);
        if self.first_readers[larger] == Signal::FALSE {
            self.first_readers[larger] = gate;
        } else {
            self.other_gates.insert(operands, gate);
        }
    }

    /// `left && right`
    pub fn and(&mut self, left: Signal, right: Signal) -> Signal {
        self.find_and(left, right).unwrap_or_else(|| {
            let gate = self.graph.push_gate(left, right);
            self.insert_into_hash_table([left.max(right), left.min(right)], gate);
            gate
        })
    }

    /// `left && right` as a gate that later ones will not share. That is faster, for
    /// copying logic that has been hashed or will be.
    pub fn and_unshared(&mut self, left: Signal, right: Signal) -> Signal {
        fold([left.max(right), left.min(right)]).unwrap_or_else(|| self.graph.push_gate(left, right))
    }

    /// `left && right`, rewritten where a look at the operands' own operands shows a simpler form.
    /// These are the two-level rules of Brummayer and Biere, which never add a gate.
    pub fn and_simplified(&mut self, mut left: Signal, mut right: Signal) -> Signal {
        while let Some(simpler) = self.simplify(left, right).or_else(|| self.simplify(right, left)) {
            (left, right) = simpler;
        }
        self.and(left, right)
    }

    fn simplify(&self, gate: Signal, other: Signal) -> Option<(Signal, Signal)> {
        let [first, second] = self.graph.operands(gate.node())?;
        let below_other = self.graph.operands(other.node());
        let implied = |signal: Signal| {
            signal == other || (!other.is_inverted() && below_other.is_some_and(|pair| pair.contains(&signal)))
        };
        for (operand, sibling) in [(first, second), (second, first)] {
            if implied(!operand) {
                return Some((Signal::from(gate.is_inverted()), other));
            }
            if !gate.is_inverted() {
                if operand == other {
                    return Some((gate, Signal::TRUE));
                }
            } else if implied(operand) {
                return Some((!sibling, other));
            } else if other.is_inverted()
                && below_other.is_some_and(|pair| pair.contains(&operand) && pair.contains(&!sibling))
            {
                return Some((!operand, Signal::TRUE));
            }
        }
        None
    }

    /// `left || right`
    pub fn or(&mut self, left: Signal, right: Signal) -> Signal {
        !self.and(!left, !right)
    }

    /// `left != right`
    pub fn xor(&mut self, left: Signal, right: Signal) -> Signal {
        self.select(left, !right, right)
    }

    /// `if condition { then } else { otherwise }`
    pub fn select(&mut self, condition: Signal, then: Signal, otherwise: Signal) -> Signal {
        if then == otherwise {
            return then;
        }
        let (then, otherwise) = (self.and(condition, then), self.and(!condition, otherwise));
        self.or(then, otherwise)
    }

    /// The conjunction of any number of signals.
    pub fn all(&mut self, signals: impl IntoIterator<Item = Signal>) -> Signal {
        signals.into_iter().fold(Signal::TRUE, |so_far, signal| self.and(so_far, signal))
    }

    /// The disjunction of any number of signals.
    pub fn any(&mut self, signals: impl IntoIterator<Item = Signal>) -> Signal {
        !self.all(signals.into_iter().map(|signal| !signal))
    }
}

fn fold([larger, smaller]: [Signal; 2]) -> Option<Signal> {
    if smaller == Signal::FALSE || smaller == !larger {
        Some(Signal::FALSE)
    } else if smaller == Signal::TRUE || smaller == larger {
        Some(larger)
    } else {
        None
    }
}

/// Copies logic from one graph into a builder, on demand and each gate once.
#[derive(Clone, Debug)]
pub struct Translation {
    images: PerNode<Option<Signal>>,
    pending: Vec<Node>,
}

impl Translation {
    /// A translation that knows only the constant. Each leaf that is read must be [`set`](Self::set).
    pub fn new(source: &Graph) -> Translation {
        let mut images = source.table(None);
        images[Node::CONSTANT] = Some(Signal::FALSE);
        Translation { images, pending: Vec::new() }
    }

    /// A translation that gives the inputs, then the latches, these images.
    pub fn with_leaves(source: &Graph, images: impl IntoIterator<Item = Signal>) -> Translation {
        let mut translation = Translation::new(source);
        for (leaf, image) in source.leaves().zip(images) {
            translation.set(leaf, image);
        }
        translation
    }

    /// A translation that takes each input and latch to the one at the same index of `target`.
    pub fn by_position(source: &Graph, target: &Graph) -> Translation {
        let inputs = target.inputs().take(source.input_count());
        Translation::with_leaves(source, inputs.chain(target.latches()).map(Node::signal))
    }

    /// Fixes the image of a node.
    pub fn set(&mut self, node: Node, image: Signal) {
        self.images[node] = Some(image);
    }

    /// The image of a signal, if it has been set or copied.
    pub fn get(&self, signal: Signal) -> Option<Signal> {
        self.images[signal.node()].map(|image| image ^ signal.is_inverted())
    }

    /// The image of `signal`, whose gates are copied from `source` as far as needed.
    pub fn copy(&mut self, source: &Graph, signal: Signal, target: &mut Builder) -> Signal {
        self.copy_with(source, signal, |left, right| target.and(left, right))
    }

    /// As [`copy`](Self::copy), with each gate made by `and` from the images of its operands.
    pub fn copy_with(
        &mut self,
        source: &Graph,
        signal: Signal,
        mut and: impl FnMut(Signal, Signal) -> Signal,
    ) -> Signal {
        self.images.grow(source.node_count(), None);
        loop {
            if let Some(image) = self.get(signal) {
                return image;
            }
            let node = self.pending.pop().unwrap_or(signal.node());
            let [left, right] = source.operands(node).expect("every leaf that is read has an image");
            match (self.get(left), self.get(right)) {
                (Some(left), Some(right)) => self.set(node, and(left, right)),
                (_, None) => self.pending.extend([node, right.node()]),
                (None, _) => self.pending.extend([node, left.node()]),
            }
        }
    }
}
