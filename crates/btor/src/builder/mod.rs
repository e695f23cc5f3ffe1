//! Construction of models, with sort checking, structural hashing and rewriting.

mod rewrite;

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use crate::evaluate::create_mask;
use crate::model::{Input, Model, Node, NodeId, State};
use crate::op::{Op, SortError};
use crate::sort::Sort;

/// Grows a [`Model`].
#[derive(Clone, Debug, Default)]
pub struct Builder {
    model: Model,
    ids: FxHashMap<Node, NodeId>,
    constant_indices: FxHashMap<BigUint, u32>,
    /// Whether rewriting is off.
    is_verbatim: bool,
    /// The number of rewrites in progress.
    rewrite_depth: u32,
}

impl Builder {
    /// A builder of an empty model.
    pub fn new() -> Builder {
        Builder::default()
    }

    /// A builder that hashes but does not rewrite, so that the model is the one that was written.
    pub fn verbatim() -> Builder {
        Builder { is_verbatim: true, ..Builder::default() }
    }

    /// A builder that adds to `model`, whose nodes keep their ids.
    pub fn extending(model: Model) -> Builder {
        let ids = model.nodes().map(|(id, &node)| (node, id)).collect();
        let constant_indices = model.constants.iter().cloned().zip(0..).collect();
        Builder { model, ids, constant_indices, ..Builder::default() }
    }

    /// The model so far.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The model so far, for adding statements and wires.
    pub fn model_mut(&mut self) -> &mut Model {
        &mut self.model
    }

    /// The finished model.
    pub fn finish(self) -> Model {
        self.model
    }

    fn intern(&mut self, node: Node) -> NodeId {
        *self.ids.entry(node).or_insert_with(|| {
            self.model.nodes.push(node);
            NodeId::new(self.model.nodes.len() - 1)
        })
    }

    /// Appends an input.
    pub fn add_input(&mut self, sort: Sort, name: Option<String>) -> NodeId {
        let node = self.intern(Node::new(Op::Input(self.model.inputs.len() as u32), sort, &[]));
        self.model.inputs.push(Input { node, name });
        node
    }

    /// Appends a state without `init` and `next`.
    pub fn add_state(&mut self, sort: Sort, name: Option<String>) -> NodeId {
        let node = self.intern(Node::new(Op::State(self.model.states.len() as u32), sort, &[]));
        self.model.states.push(State { node, name, init: None, next: None });
        node
    }

    fn get_state_mut(&mut self, state: NodeId, value: NodeId) -> &mut State {
        assert_eq!(self.model.get_sort(state), self.model.get_sort(value), "`value` has the sort of `state`");
        let Op::State(index) = self.model.node(state).op else { panic!("{state:?} is not a state") };
        &mut self.model.states[index as usize]
    }

    /// Sets the initial value of a state, which must have its sort. [`Op::Fill`] makes a constant array.
    pub fn set_init(&mut self, state: NodeId, value: NodeId) {
        self.get_state_mut(state, value).init = Some(value);
    }

    /// Sets the next value of a state, which must have its sort.
    pub fn set_next(&mut self, state: NodeId, value: NodeId) {
        self.get_state_mut(state, value).next = Some(value);
    }

    /// The constant `value` modulo 2^`width`.
    pub fn constant(&mut self, width: u32, value: impl Into<BigUint>) -> NodeId {
        let mut value = value.into();
        if value.bits() > width.into() {
            value &= create_mask(width);
        }
        let index = *self.constant_indices.entry(value).or_insert_with_key(|value| {
            self.model.constants.push(value.clone());
            self.model.constants.len() as u32 - 1
        });
        self.intern(Node::new(Op::Constant(index), Sort::bit_vector(width), &[]))
    }

    /// The constant of `width` zeros.
    pub fn zero(&mut self, width: u32) -> NodeId {
        self.constant(width, 0u8)
    }

    /// The constant of `width` ones.
    pub fn ones(&mut self, width: u32) -> NodeId {
        self.constant(width, create_mask(width))
    }

    /// A node that is equivalent to `op` applied to `operands`.
    pub fn try_apply(&mut self, op: Op, operands: &[NodeId]) -> Result<NodeId, SortError> {
        let sorts: Vec<Sort> = operands.iter().map(|&operand| self.model.get_sort(operand)).collect();
        let mut node = Node::new(op, op.infer_sort(&sorts)?, operands);
        if self.is_verbatim {
            return Ok(self.intern(node));
        }
        // A constant goes last, so that the rules need to match one order only.
        let sort_key = |id: NodeId| (self.model.get_constant(id).is_some(), id);
        if op.is_commutative() && sort_key(operands[0]) > sort_key(operands[1]) {
            node.operands.swap(0, 1);
        }
        Ok(self.ids.get(&node).copied().unwrap_or_else(|| {
            let id = self.rewrite(node).unwrap_or_else(|| self.intern(node));
            self.ids.insert(node, id);
            id
        }))
    }

    /// As [`try_apply`](Self::try_apply).
    ///
    /// # Panics
    /// If the sorts of `operands` do not fit `op`.
    pub fn apply(&mut self, op: Op, operands: &[NodeId]) -> NodeId {
        self.try_apply(op, operands).unwrap_or_else(|error| panic!("{op:?}: {error}"))
    }

    /// `~operand`
    pub fn not(&mut self, operand: NodeId) -> NodeId {
        self.apply(Op::Not, &[operand])
    }

    /// `left & right`
    pub fn and(&mut self, left: NodeId, right: NodeId) -> NodeId {
        self.apply(Op::And, &[left, right])
    }

    /// `left | right`
    pub fn or(&mut self, left: NodeId, right: NodeId) -> NodeId {
        self.apply(Op::Or, &[left, right])
    }

    /// `left == right`
    pub fn eq(&mut self, left: NodeId, right: NodeId) -> NodeId {
        self.apply(Op::Eq, &[left, right])
    }

    /// `condition ? then : otherwise`
    pub fn ite(&mut self, condition: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        self.apply(Op::Ite, &[condition, then, otherwise])
    }

    /// `operand[high:low]`
    pub fn slice(&mut self, operand: NodeId, high: u32, low: u32) -> NodeId {
        self.apply(Op::Slice { high, low }, &[operand])
    }

    /// `{high, low}`
    pub fn concat(&mut self, high: NodeId, low: NodeId) -> NodeId {
        self.apply(Op::Concat, &[high, low])
    }

    /// Copies one node of `source`, whose operands `map` translates. An input or state is appended.
    pub fn copy_node(&mut self, source: &Model, id: NodeId, map: impl Fn(NodeId) -> NodeId) -> NodeId {
        let node = source.node(id);
        match node.op {
            Op::Constant(index) => self.constant(node.sort.width(), source.constants[index as usize].clone()),
            Op::Input(index) => self.add_input(node.sort, source.inputs[index as usize].name.clone()),
            Op::State(index) => self.add_state(node.sort, source.states[index as usize].name.clone()),
            op => self.apply(op, &node.operands().iter().map(|&operand| map(operand)).collect::<Vec<_>>()),
        }
    }
}

impl Model {
    /// An equivalent model after rewriting, without dead logic. Inputs, states and statements keep their indices.
    pub fn simplify(&self) -> Model {
        // Rewriting leaves dead nodes behind, which the second copy drops.
        self.copy_live_nodes(Builder::new()).copy_live_nodes(Builder::verbatim())
    }

    fn copy_live_nodes(&self, mut builder: Builder) -> Model {
        let is_live = self.mark_cone(self.list_live_roots());
        let mut images = vec![NodeId::default(); self.node_count()];
        for (id, node) in self.nodes() {
            if is_live[id.index()] || matches!(node.op, Op::Input(_) | Op::State(_)) {
                images[id.index()] = builder.copy_node(self, id, |operand| images[operand.index()]);
            }
        }
        let mut model = builder.finish();
        for (copy, state) in model.states.iter_mut().zip(&self.states) {
            copy.init = state.init.map(|init| images[init.index()]);
            copy.next = state.next.map(|next| images[next.index()]);
        }
        model.copy_statements(self, |id| Some(images[id.index()]));
        model
    }
}
