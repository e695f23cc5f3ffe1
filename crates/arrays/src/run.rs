//! A counterexample of an abstraction, seen at the word level.

use latchproof::aig::{PropertyId, Signal};
use latchproof::engine::Trace;
use latchproof_btor::{BigUint, Lowered, Model, NodeId, Op};

/// The maximum of steps times circuit nodes. A longer trace is not analysed.
const MAX_RECORDED_BITS: usize = 1 << 30;

/// A node in one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TimedNode {
    pub step: usize,
    pub node: NodeId,
}

impl TimedNode {
    /// Another node in the same step.
    pub fn with_node(self, node: NodeId) -> TimedNode {
        TimedNode { node, ..self }
    }

    /// For a state, the `init` or `next` that gives it its value in this step.
    pub fn get_definition(self, model: &Model) -> Option<TimedNode> {
        let state = model.get_state(self.node)?;
        let node = if self.step == 0 { state.init } else { state.next }?;
        Some(TimedNode { node, step: self.step.saturating_sub(1) })
    }
}

/// The number with these bits, least significant first.
pub fn collect_word(bits: impl IntoIterator<Item = bool>) -> BigUint {
    let mut word = BigUint::ZERO;
    bits.into_iter().zip(0..).filter(|&(bit, _)| bit).for_each(|(_, index)| word.set_bit(index, true));
    word
}

/// The values of the bit-vector nodes in each step, and which of them the failure depends on.
pub struct AbstractRun<'a> {
    pub lowered: &'a Lowered,
    pub trace: &'a Trace,
    /// By node index.
    is_abstracted: Vec<bool>,
    /// For each step, a bit for each node of the circuit.
    values: Vec<Vec<u64>>,
    /// By step and node index.
    is_relevant: Vec<Vec<bool>>,
}

impl<'a> AbstractRun<'a> {
    /// `trace` violates `property`, in its last step if that is a bad-state property. `None` if it is too long.
    pub fn new(lowered: &'a Lowered, trace: &'a Trace, property: PropertyId) -> Option<AbstractRun<'a>> {
        let (graph, model) = (&lowered.circuit().graph, lowered.simplified());
        if trace.inputs.len() * (graph.node_count() + 8 * model.node_count()) > MAX_RECORDED_BITS {
            return None;
        }
        let mut values = Vec::new();
        trace.replay(lowered.circuit(), |_, simulator| {
            let mut bits = vec![0; graph.node_count().div_ceil(64)];
            for node in graph.nodes() {
                bits[node.index() / 64] |= u64::from(simulator.bit(node.signal())) << (node.index() % 64);
            }
            values.push(bits);
        });
        let is_abstracted = lowered.abstraction().mark_abstracted_nodes(model);
        // Every value of a lasso is relevant, since the loop must close.
        let is_relevant = vec![vec![matches!(property, PropertyId::Justice(_)); model.node_count()]; values.len()];
        let mut run = AbstractRun { lowered, trace, is_abstracted, values, is_relevant };
        if let PropertyId::Bad(index) = property {
            run.justify_failure(model.bad[index].node);
        }
        Some(run)
    }

    pub fn model(&self) -> &'a Model {
        self.lowered.simplified()
    }

    pub fn step_count(&self) -> usize {
        self.values.len()
    }

    fn get_signal(&self, signal: Signal, step: usize) -> bool {
        let index = signal.node().index();
        (self.values[step][index / 64] >> (index % 64) & 1 == 1) != signal.is_inverted()
    }

    fn list_bits(&self, at: TimedNode) -> impl Iterator<Item = bool> {
        self.lowered.get_bits(at.node).iter().map(move |&signal| self.get_signal(signal, at.step))
    }

    pub fn is_true(&self, at: TimedNode) -> bool {
        self.get_signal(self.lowered.get_bits(at.node)[0], at.step)
    }

    pub fn get_word(&self, at: TimedNode) -> BigUint {
        collect_word(self.list_bits(at))
    }

    pub fn is_relevant(&self, at: TimedNode) -> bool {
        self.is_relevant[at.step][at.node.index()]
    }

    /// The relevant nodes that apply `op` to an abstracted array, earliest first.
    pub fn list_accesses(&self, op: Op) -> Vec<TimedNode> {
        let nodes =
            self.model().nodes().filter(|(_, node)| node.op == op && self.is_abstracted[node.operands[0].index()]);
        let nodes: Vec<NodeId> = nodes.map(|(id, _)| id).collect();
        let all = (0..self.step_count()).flat_map(|step| nodes.iter().map(move |&node| TimedNode { step, node }));
        all.filter(|&at| self.is_relevant(at)).collect()
    }

    /// The operands that determine the value of a node: the selected branch, or one controlling operand.
    pub fn list_justifying_operands(&self, at: TimedNode) -> Vec<NodeId> {
        let node = self.model().node(at.node);
        let [a, b, c] = node.operands;
        match node.op {
            Op::Ite => vec![a, if self.is_true(at.with_node(a)) { b } else { c }],
            Op::And | Op::Or => {
                let is_controlling =
                    |id: &NodeId| self.list_bits(at.with_node(*id)).all(|bit| bit == (node.op == Op::Or));
                let controlling = [a, b].into_iter().filter(is_controlling);
                let preferred = controlling.min_by_key(|&id| (!self.is_relevant(at.with_node(id)), id));
                preferred.map_or(vec![a, b], |operand| vec![operand])
            }
            _ => node.operands().to_vec(),
        }
    }

    /// Marks what the bad state and the constraints depend on. An array is relevant as a whole.
    fn justify_failure(&mut self, bad: NodeId) {
        let model = self.model();
        let constraints = (0..self.step_count())
            .flat_map(|step| model.constraints.iter().map(move |constraint| TimedNode { step, node: constraint.node }));
        let mut worklist: Vec<TimedNode> = constraints.collect();
        worklist.push(TimedNode { step: self.step_count() - 1, node: bad });
        while let Some(at) = worklist.pop() {
            if !std::mem::replace(&mut self.is_relevant[at.step][at.node.index()], true) {
                worklist.extend(at.get_definition(model));
                worklist.extend(self.list_justifying_operands(at).into_iter().map(|operand| at.with_node(operand)));
            }
        }
    }
}
