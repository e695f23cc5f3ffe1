//! The state variables: their next-state literals, initial values, visibility and activities.

use latchproof_cnf::{Encoding, LatchLiterals};
use latchproof_sat::{Literal, PerVariable, Variable};

use crate::options::PdrOptions;

#[derive(Clone, Copy, Default)]
struct StateVariable {
    /// The primed variable: true if the variable is true in the next state.
    next: Literal,
    /// The variable's literal that is true in every initial state, or `Literal::TRUE` if it is uninitialised.
    reset: Literal,
    /// Whether it may occur in cubes.
    is_visible: bool,
    /// The number of lemmas that it occurred in, with exponential decay.
    activity: f32,
}

pub(crate) struct StateSpace {
    variables: PerVariable<StateVariable>,
    increment: f32,
    decay: f32,
}

impl StateSpace {
    pub fn new(encoding: &Encoding, state: &[LatchLiterals], options: &PdrOptions) -> StateSpace {
        let mut variables = PerVariable::new(encoding.definitions.variable_count(), StateVariable::default());
        for latch in state {
            let reset = latch.reset.map_or(Literal::TRUE, |value| latch.current ^ !value);
            variables[latch.current.variable()] =
                StateVariable { next: latch.next, reset, is_visible: !options.abstraction, activity: 0.0 };
        }
        StateSpace { variables, increment: 1.0, decay: options.variable_activity_decay }
    }

    /// Returns `literal'`, its copy in the next state.
    pub fn prime(&self, literal: Literal) -> Literal {
        self.variables[literal.variable()].next ^ literal.is_negated()
    }

    /// Whether `literal` is false in every initial state.
    pub fn excludes_initial_states(&self, literal: Literal) -> bool {
        self.variables[literal.variable()].reset == !literal
    }

    /// The initial states are a cube too, so this test is syntactic.
    pub fn intersects_initial_states(&self, cube: &[Literal]) -> bool {
        !cube.iter().any(|&literal| self.excludes_initial_states(literal))
    }

    pub fn is_visible(&self, variable: Variable) -> bool {
        self.variables[variable].is_visible
    }

    pub fn make_visible(&mut self, variable: Variable) {
        self.variables[variable].is_visible = true;
    }

    pub fn activity(&self, literal: Literal) -> f32 {
        self.variables[literal.variable()].activity
    }

    /// Sorts `literals` by descending activity, then by index.
    pub fn sort_most_active_first(&self, literals: &mut [Literal]) {
        literals.sort_unstable_by_key(|&literal| {
            (u64::from(!self.activity(literal).to_bits()) << 32) | literal.index() as u64
        });
    }

    /// Increases the activities of a new lemma's variables, as in VSIDS.
    pub fn bump_activity(&mut self, cube: &[Literal]) {
        const RESCALE_THRESHOLD: f32 = 1e30;
        for literal in cube {
            self.variables[literal.variable()].activity += self.increment;
        }
        self.increment /= self.decay;
        if self.increment > RESCALE_THRESHOLD {
            self.increment /= RESCALE_THRESHOLD;
            for variable in self.variables.values_mut() {
                variable.activity = if variable.activity < 1.0 { 0.0 } else { variable.activity / RESCALE_THRESHOLD };
            }
        }
    }
}
