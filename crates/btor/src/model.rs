//! A word-level transition system with its properties.

use num_bigint::BigUint;

use crate::op::Op;
use crate::sort::Sort;

/// A node of a [`Model`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    /// The node with this index.
    pub fn new(index: usize) -> NodeId {
        NodeId(index as u32)
    }

    /// The index in its model.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An operator applied to earlier nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// The operator.
    pub op: Op,
    /// The sort of the result.
    pub sort: Sort,
    /// The operands, padded to three. [`Node::operands`] omits the padding.
    pub operands: [NodeId; 3],
}

impl Node {
    pub(crate) fn new(op: Op, sort: Sort, operands: &[NodeId]) -> Node {
        let mut node = Node { op, sort, operands: Default::default() };
        node.operands[..operands.len()].copy_from_slice(operands);
        node
    }

    /// The operands, in BTOR2's order.
    pub fn operands(&self) -> &[NodeId] {
        &self.operands[..self.op.arity()]
    }
}

/// A value that is unconstrained in every step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// Its node.
    pub node: NodeId,
    /// Its symbol.
    pub name: Option<String>,
}

/// A register or a memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    /// Its node.
    pub node: NodeId,
    /// Its symbol.
    pub name: Option<String>,
    /// Its value in step 0, evaluated in step 0; unconstrained if `None`.
    pub init: Option<NodeId>,
    /// Its value in the next step; unconstrained if `None`.
    pub next: Option<NodeId>,
}

/// A bad-state property, a constraint, a fairness constraint or an output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    /// Its value: one bit, except for an output.
    pub node: NodeId,
    /// Its symbol.
    pub name: Option<String>,
    /// The comment on its line, in which Yosys gives the source location.
    pub comment: Option<String>,
}

impl Statement {
    /// A statement without a name.
    pub fn new(node: NodeId) -> Statement {
        Statement { node, name: None, comment: None }
    }
}

/// A property that fails if each of its nodes is true infinitely often.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Justice {
    /// One bit each.
    pub nodes: Vec<NodeId>,
    /// Its symbol.
    pub name: Option<String>,
    /// The comment on its line.
    pub comment: Option<String>,
}

/// A name for a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wire {
    /// The name.
    pub name: String,
    /// The value.
    pub node: NodeId,
}

/// A transition system over bit-vectors and arrays. [`Builder`](crate::Builder) adds the nodes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Model {
    pub(crate) nodes: Vec<Node>,
    pub(crate) constants: Vec<BigUint>,
    /// The inputs.
    pub inputs: Vec<Input>,
    /// The states.
    pub states: Vec<State>,
    /// The bad-state properties.
    pub bad: Vec<Statement>,
    /// What is true in every step.
    pub constraints: Vec<Statement>,
    /// What is true infinitely often.
    pub fairness: Vec<Statement>,
    /// The justice properties.
    pub justice: Vec<Justice>,
    /// The outputs, which are never properties.
    pub outputs: Vec<Statement>,
    /// The other named nodes.
    pub wires: Vec<Wire>,
}

impl Model {
    /// The node with this id.
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    /// The sort of a node.
    pub fn get_sort(&self, id: NodeId) -> Sort {
        self.node(id).sort
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Every node, operands first.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = (NodeId, &Node)> {
        self.nodes.iter().enumerate().map(|(index, node)| (NodeId::new(index), node))
    }

    /// The value of a node, if it is a constant.
    pub fn get_constant(&self, id: NodeId) -> Option<&BigUint> {
        match self.node(id).op {
            Op::Constant(index) => Some(&self.constants[index as usize]),
            _ => None,
        }
    }

    /// The state that a node is, if any.
    pub fn get_state(&self, id: NodeId) -> Option<&State> {
        match self.node(id).op {
            Op::State(index) => Some(&self.states[index as usize]),
            _ => None,
        }
    }

    /// The nodes of all properties and constraints.
    pub fn list_roots(&self) -> impl Iterator<Item = NodeId> {
        let statements = self.bad.iter().chain(&self.constraints).chain(&self.fairness);
        let justice = self.justice.iter().flat_map(|justice| justice.nodes.iter().copied());
        statements.map(|statement| statement.node).chain(justice)
    }

    /// The named outputs and the wires, each with its name.
    pub fn list_named_nodes(&self) -> impl Iterator<Item = (&str, NodeId)> {
        let outputs = self.outputs.iter().filter_map(|output| Some((output.name.as_deref()?, output.node)));
        outputs.chain(self.wires.iter().map(|wire| (wire.name.as_str(), wire.node)))
    }

    /// Marks, by node index, what `roots` read within one step.
    pub fn mark_cone(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<bool> {
        let mut is_marked = vec![false; self.nodes.len()];
        roots.into_iter().for_each(|root| is_marked[root.index()] = true);
        for (id, node) in self.nodes().rev() {
            if is_marked[id.index()] {
                node.operands().iter().for_each(|operand| is_marked[operand.index()] = true);
            }
        }
        is_marked
    }

    /// Marks, by node index, what `roots` depend on in any number of steps.
    pub fn mark_cone_of_influence(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<bool> {
        let (mut is_marked, mut worklist) = (vec![false; self.nodes.len()], Vec::from_iter(roots));
        while let Some(id) = worklist.pop() {
            if !std::mem::replace(&mut is_marked[id.index()], true) {
                worklist.extend(self.node(id).operands());
                worklist
                    .extend(self.get_state(id).into_iter().flat_map(|state| state.init.into_iter().chain(state.next)));
            }
        }
        is_marked
    }

    /// The nodes that states, statements and wires read. Logic outside their cone is dead.
    pub(crate) fn list_live_roots(&self) -> impl Iterator<Item = NodeId> {
        let functions = self.states.iter().flat_map(|state| state.init.into_iter().chain(state.next));
        let outputs = self.outputs.iter().map(|output| output.node);
        self.list_roots().chain(functions).chain(outputs).chain(self.wires.iter().map(|wire| wire.node))
    }

    /// The nodes in an order that evaluates step 0, in which a state reads its `init`.
    ///
    /// # Errors
    /// The node of a state whose initial value depends on itself.
    pub fn order_initial_step(&self) -> Result<Vec<NodeId>, NodeId> {
        let (mut is_entered, mut is_ordered) = (vec![false; self.nodes.len()], vec![false; self.nodes.len()]);
        let (mut order, mut stack) = (Vec::with_capacity(self.nodes.len()), Vec::new());
        for (root, _) in self.nodes() {
            stack.extend(Some(root).filter(|root| !is_ordered[root.index()]));
            while let Some(&id) = stack.last() {
                is_entered[id.index()] = true;
                let init = self.get_state(id).and_then(|state| state.init);
                match self.node(id).operands().iter().copied().chain(init).find(|read| !is_ordered[read.index()]) {
                    Some(read) if is_entered[read.index()] => {
                        return Err(stack.into_iter().rfind(|&id| self.get_state(id).is_some()).unwrap_or(read));
                    }
                    Some(read) => stack.push(read),
                    None => {
                        is_ordered[id.index()] = true;
                        order.extend(stack.pop());
                    }
                }
            }
        }
        Ok(order)
    }

    /// Replaces the statements and wires by those of `source`, with the nodes that `map` gives. Wires and
    /// outputs for which it gives none are dropped.
    pub fn copy_statements(&mut self, source: &Model, map: impl Fn(NodeId) -> Option<NodeId>) {
        let copy = |statement: &Statement| Some(Statement { node: map(statement.node)?, ..statement.clone() });
        let copy_all = |statements: &[Statement]| {
            statements.iter().map(|statement| copy(statement).expect("every root has an image")).collect()
        };
        (self.bad, self.constraints) = (copy_all(&source.bad), copy_all(&source.constraints));
        self.fairness = copy_all(&source.fairness);
        self.justice = source.justice.clone();
        for node in self.justice.iter_mut().flat_map(|justice| &mut justice.nodes) {
            *node = map(*node).expect("every root has an image");
        }
        self.outputs = source.outputs.iter().filter_map(copy).collect();
        self.wires =
            source.wires.iter().filter_map(|wire| Some(Wire { node: map(wire.node)?, ..wire.clone() })).collect();
    }
}
