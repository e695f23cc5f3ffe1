//! The word-level simulator. It replays witnesses on the model as it was read, without the bit-blaster.

use latchproof_aig::PropertyId;
use num_bigint::BigUint;

use crate::evaluate::evaluate;
use crate::model::{Model, NodeId};
use crate::op::Op;
use crate::value::Value;
use crate::witness::{Assignment, Frame, Witness};

/// Why a witness does not show a failure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum ReplayError {
    #[error("the model has no property {0}")]
    NoSuchProperty(PropertyId),
    #[error("the value of state {state} in frame {step} contradicts its `init` or `next`")]
    Contradiction { state: usize, step: usize },
    #[error("constraint c{constraint} fails in step {step}")]
    Constraint { constraint: usize, step: usize },
    #[error("the witness does not violate {0}")]
    NotViolated(PropertyId),
    #[error("the witness does not end in a loop")]
    NoLoop,
}

/// The values of a model's nodes in one step.
pub struct Simulator<'a> {
    model: &'a Model,
    values: Vec<Value>,
    step_count: usize,
}

impl<'a> Simulator<'a> {
    /// A simulator before step 0.
    pub fn new(model: &'a Model) -> Simulator<'a> {
        Simulator { model, values: vec![Value::Bits(BigUint::ZERO); model.node_count()], step_count: 0 }
    }

    /// The value of a node in the last step that was simulated.
    pub fn get_value(&self, node: NodeId) -> &Value {
        &self.values[node.index()]
    }

    /// The values that `next` gives the states, by state index.
    fn compute_next_state(&self) -> Vec<Option<Value>> {
        self.model.states.iter().map(|state| state.next.map(|next| self.get_value(next).clone())).collect()
    }

    /// Simulates the next step. Inputs and unconstrained states that `frame` does not list are 0.
    ///
    /// # Panics
    /// If the initial values are cyclic.
    pub fn simulate_step(&mut self, frame: &Frame) -> Result<(), ReplayError> {
        let (model, step) = (self.model, self.step_count);
        let mut next_state = self.compute_next_state();
        let order = match step {
            0 => model.order_initial_step().expect("initial values are acyclic"),
            _ => model.nodes().map(|(id, _)| id).collect(),
        };
        for id in order {
            let node = model.node(id);
            let to_value = |listed: Option<&Assignment>| {
                listed.map_or_else(|| Value::fill(node.sort, BigUint::ZERO), |listed| listed.to_value(node.sort))
            };
            self.values[id.index()] = match node.op {
                Op::Input(index) => to_value(frame.inputs.get(&(index as usize))),
                Op::State(index) => {
                    let (state, listed) = (index as usize, frame.states.get(&(index as usize)));
                    let determined = match step {
                        0 => model.states[state].init.map(|init| self.get_value(init).clone()),
                        _ => next_state[state].take(),
                    };
                    if listed.zip(determined.as_ref()).is_some_and(|(listed, value)| !listed.matches(value, node.sort))
                    {
                        return Err(ReplayError::Contradiction { state, step });
                    }
                    determined.unwrap_or_else(|| to_value(listed))
                }
                _ => self.evaluate_node(id),
            };
        }
        self.step_count += 1;
        Ok(())
    }

    fn evaluate_node(&self, id: NodeId) -> Value {
        if let Some(constant) = self.model.get_constant(id) {
            return Value::Bits(constant.clone());
        }
        let node = self.model.node(id);
        let [a, b, c] = node.operands.map(|operand| self.get_value(operand));
        match node.op {
            Op::Fill(index_width) => a.clone().into_constant_array(index_width),
            Op::Ite => if a.is_true() { b } else { c }.clone(),
            Op::Read => a.as_array().read(b.as_bits()).clone(),
            Op::Write => a.write(b.as_bits().clone(), c.clone()),
            Op::Eq | Op::Neq => Value::Bits(((a == b) == (node.op == Op::Eq)).into()),
            op => {
                let get_operand = |id: NodeId| (self.get_value(id).as_bits(), self.model.get_sort(id).width());
                Value::Bits(evaluate(op, get_operand(node.operands[0]), get_operand(node.operands[op.arity() - 1])))
            }
        }
    }

    /// As [`simulate_step`](Self::simulate_step), and fails if a constraint is false.
    fn simulate_constrained_step(&mut self, frame: &Frame) -> Result<(), ReplayError> {
        self.simulate_step(frame)?;
        let violated = self.model.constraints.iter().position(|constraint| !self.get_value(constraint.node).is_true());
        violated.map_or(Ok(()), |constraint| Err(ReplayError::Constraint { constraint, step: self.step_count - 1 }))
    }
}

impl Witness {
    /// Checks that the frames violate `property` of `model`. Returns the first failing step of a bad-state
    /// property, or the first step of the loop of a justice property.
    pub fn replay(&self, model: &Model, property: PropertyId) -> Result<usize, ReplayError> {
        match property {
            PropertyId::Bad(index) => {
                let bad = model.bad.get(index).ok_or(ReplayError::NoSuchProperty(property))?;
                let mut simulator = Simulator::new(model);
                for (step, frame) in self.frames.iter().enumerate() {
                    simulator.simulate_constrained_step(frame)?;
                    if simulator.get_value(bad.node).is_true() {
                        return Ok(step);
                    }
                }
                Err(ReplayError::NotViolated(property))
            }
            PropertyId::Justice(index) => {
                let justice = model.justice.get(index).ok_or(ReplayError::NoSuchProperty(property))?;
                let fairness = model.fairness.iter().map(|fairness| fairness.node);
                let loop_start = self.replay_lasso(model, justice.nodes.iter().copied().chain(fairness).collect())?;
                loop_start.ok_or(ReplayError::NotViolated(property))
            }
        }
    }

    /// The first step of the longest loop, if each of `unseen` is true within it.
    fn replay_lasso(&self, model: &Model, mut unseen: Vec<NodeId>) -> Result<Option<usize>, ReplayError> {
        let mut simulator = Simulator::new(model);
        self.frames.iter().try_for_each(|frame| simulator.simulate_constrained_step(frame))?;
        let successor = simulator.compute_next_state();
        let (mut simulator, mut loop_start) = (Simulator::new(model), None);
        for (step, frame) in self.frames.iter().enumerate() {
            simulator.simulate_step(frame)?;
            // A state without `next` can return to any value.
            let is_successor = (model.states.iter().zip(&successor))
                .all(|(state, next)| next.as_ref().is_none_or(|next| next == simulator.get_value(state.node)));
            loop_start = loop_start.or(is_successor.then_some(step));
            unseen.retain(|&node| loop_start.is_none() || !simulator.get_value(node).is_true());
        }
        loop_start.map(|step| unseen.is_empty().then_some(step)).ok_or(ReplayError::NoLoop)
    }
}
