//! Lazy unrolling: each step is encoded only in the cones that queries read.

use std::hash::BuildHasher;
use std::sync::Arc;

use latchproof_engine::{Trace, Work};
use latchproof_sat::{GateDefinitions, Literal, PerVariable, Variable, VariableOrigin};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Encoding;
use crate::function::{Cnf, GateFunction};

const WORK_PER_GATE: Work = 60;

/// Which states step 0 may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InitialState {
    /// The reset states.
    Reset,
    /// Any state.
    Unconstrained,
    /// Any state in which the latches with a constant next value have that value, as they do after step 0.
    AfterFirstStep,
    /// Any state; the origins of the variables count steps from this offset.
    AfterSteps(usize),
}

/// Copies an [`Encoding`] step by step. Constants are folded, and equal gates are shared.
#[derive(Debug)]
pub struct Unroller {
    encoding: Arc<Encoding>,
    initial_state: InitialState,
    /// For each step, the image of each variable of the encoding.
    steps: Vec<PerVariable<Option<Literal>>>,
    /// The structural hash table: gate literals by the hash of their definition clauses.
    hashed_gates: FxHashMap<u64, Literal>,
    function: GateFunction,
    work: Work,
}

impl Unroller {
    /// Creates an empty unrolling.
    pub fn new(encoding: Arc<Encoding>, initial_state: InitialState) -> Unroller {
        Unroller {
            encoding,
            initial_state,
            steps: Vec::new(),
            hashed_gates: FxHashMap::default(),
            function: GateFunction::default(),
            work: 0,
        }
    }

    /// The total work done.
    pub fn work(&self) -> Work {
        self.work
    }

    /// The estimated memory usage in bytes.
    pub fn memory(&self) -> usize {
        let tables = 8 * self.steps.len() * self.encoding.definitions.variable_count();
        tables + 24 * self.hashed_gates.len()
    }

    /// The image of a literal of the encoding in a step, if it has been encoded.
    pub fn get(&self, literal: Literal, step: usize) -> Option<Literal> {
        self.steps.get(step)?[literal.variable()].map(|image| image ^ literal.is_negated())
    }

    /// The image of a literal of the encoding in a step. `definitions` is the same in every call.
    pub fn literal(&mut self, literal: Literal, step: usize, definitions: &mut GateDefinitions) -> Literal {
        while self.steps.len() <= step {
            let mut images = PerVariable::new(self.encoding.definitions.variable_count(), None);
            images[Literal::FALSE.variable()] = Some(Literal::FALSE);
            self.work += self.encoding.definitions.variable_count() as Work / 2;
            self.steps.push(images);
        }
        let mut pending = vec![(literal.variable(), step)];
        while let Some(&(variable, step)) = pending.last() {
            if self.steps[step][variable].is_none() {
                self.steps[step][variable] = self.encode(variable, step, &mut pending, definitions);
            } else {
                pending.pop();
            }
        }
        self.get(literal, step).expect("it has just been encoded")
    }

    /// The images of literals of the encoding in a step.
    pub fn literals(&mut self, literals: &[Literal], step: usize, definitions: &mut GateDefinitions) -> Vec<Literal> {
        literals.iter().map(|&literal| self.literal(literal, step, definitions)).collect()
    }

    /// Encodes `variable` in `step`. If a fan-in is missing, pushes it on `pending` and returns `None`.
    fn encode(
        &mut self,
        variable: Variable,
        step: usize,
        pending: &mut Vec<(Variable, usize)>,
        definitions: &mut GateDefinitions,
    ) -> Option<Literal> {
        let source = &self.encoding.definitions;
        let earlier_steps = if let InitialState::AfterSteps(steps) = self.initial_state { steps } else { 0 };
        let origin = VariableOrigin { step: (earlier_steps + step) as u32, ..source.origin(variable) };
        if let Some(default) = source.default_literal(variable) {
            let latch = self.encoding.latch_index(variable).map(|index| self.encoding.latches[index]);
            return match (latch, latch.and_then(|latch| latch.reset)) {
                (Some(latch), _) if step > 0 => self.get(latch.next, step - 1).or_else(|| {
                    pending.push((latch.next.variable(), step - 1));
                    None
                }),
                (Some(latch), _) if self.initial_state == InitialState::AfterFirstStep && latch.next.is_constant() => {
                    Some(latch.next)
                }
                (_, Some(reset)) if self.initial_state == InitialState::Reset => Some(Literal::from(reset)),
                _ => Some(definitions.add_free(!default.is_negated(), origin)),
            };
        }

        let (images, pending_count) = (&self.steps[step], pending.len());
        let missing = source.fan_ins(variable).iter().filter(|&&fan_in| images[fan_in].is_none());
        pending.extend(missing.map(|&fan_in| (fan_in, step)));
        if pending.len() > pending_count {
            return None;
        }
        self.work += WORK_PER_GATE;
        let image = |literal: &Literal| images[literal.variable()].expect("fan-ins are encoded") ^ literal.is_negated();
        let is_changed = has_constant_or_repeat(source.fan_ins(variable).iter().map(|fan_in| image(&fan_in.is(true))));
        for (cnf, value) in self.function.0.iter_mut().zip([true, false]) {
            cnf.clear();
            source.definition_clauses(variable.is(value)).for_each(|clause| cnf.push(clause.iter().map(image)));
            if is_changed {
                cnf.simplify();
            }
        }
        Some(self.function.as_literal().unwrap_or_else(|| self.share_or_define(origin, definitions)))
    }

    fn share_or_define(&mut self, origin: VariableOrigin, definitions: &mut GateDefinitions) -> Literal {
        let hashes = self.function.0.each_ref().map(|cnf: &Cnf| FxBuildHasher.hash_one(cnf));
        // Normalise to the CNF with the smaller hash, so that a gate also matches its complement.
        let negate = hashes[1] < hashes[0];
        let (hash, cnf) = (hashes[usize::from(negate)], &self.function.0[usize::from(negate)]);
        match self.hashed_gates.get(&hash) {
            Some(&hashed_gates) if definitions.definition_clauses(hashed_gates).eq(cnf.clauses()) => {
                hashed_gates ^ negate
            }
            _ => {
                let gate = self.function.define(definitions, origin);
                self.hashed_gates.insert(hash, gate ^ negate);
                gate
            }
        }
    }

    /// Extracts a trace of `steps` steps from the model given by `value`.
    pub fn trace(&self, steps: usize, value: impl Fn(Literal) -> Option<bool>) -> Trace {
        let mut trace = Trace::idle(&self.encoding.circuit, steps);
        let read = |literal: Literal, step: usize| self.get(literal, step).and_then(&value);
        for (bit, latch) in trace.initial.iter_mut().zip(&self.encoding.latches) {
            *bit = read(latch.current, 0).unwrap_or(*bit);
        }
        for (step, inputs) in trace.inputs.iter_mut().enumerate() {
            for (index, bit) in inputs.iter_mut().enumerate() {
                *bit = read(Variable::new(1 + index).is(true), step) == Some(true);
            }
        }
        trace
    }
}

fn has_constant_or_repeat(literals: impl Iterator<Item = Literal> + Clone) -> bool {
    let earlier = |count: usize| literals.clone().take(count).map(Literal::variable);
    (0..)
        .zip(literals.clone())
        .any(|(count, literal)| literal.is_constant() || earlier(count).any(|other| other == literal.variable()))
}
