//! The truth table of each variable over all assignments of the free variables.

use latchproof_reference::{Model, State, StateInputPair};
use latchproof_sat::{GateDefinitions, Literal, Variable};

/// Beyond this, a query is not audited.
const MAX_FREE_VARIABLES: usize = 20;

/// A set of assignments, a bit for each. In assignment `n`, free variable `i` has bit `i` of `n`.
pub(crate) type Set = Vec<u64>;

pub(crate) struct TruthTables {
    free: Vec<Variable>,
    /// For each variable, the assignments in which it is true.
    sets: Vec<Set>,
    /// For each step, the state and input that each assignment has there.
    runs: Vec<Vec<StateInputPair>>,
}

impl TruthTables {
    /// With a model, a variable that stands for one of its nodes gets that node's value, whatever its
    /// clauses say. So a wrong encoding shows up as a wrong answer.
    pub fn new(definitions: &GateDefinitions, model: Option<&Model>) -> Option<TruthTables> {
        let free: Vec<Variable> =
            definitions.variables().skip(1).filter(|&variable| !definitions.is_gate(variable)).collect();
        if free.len() > MAX_FREE_VARIABLES {
            return None;
        }
        let mut tables = TruthTables { free, sets: Vec::new(), runs: Vec::new() };
        let steps = definitions
            .variables()
            .map(|variable| definitions.origin(variable).step as usize + 1)
            .max()
            .unwrap_or_default();
        let pairs = model.iter().flat_map(|model| model.all_states().into_iter().flat_map(|state| model.pairs(state)));
        let values: Vec<_> =
            pairs.filter_map(|pair| model.map(|model| (model.evaluate(pair), model.next_state(pair)))).collect();
        let row =
            |pair: StateInputPair| (pair.state as usize) << model.map_or(0, Model::input_count) | pair.input as usize;
        if let Some(model) = model {
            let reset = model.initial_states().first().copied().unwrap_or_default();
            for step in 0..steps {
                let states = (0..tables.count())
                    .map(|assignment| tables.runs.last().map_or(reset, |before| values[row(before[assignment])].1));
                tables.runs.push(tables.step(definitions, model, step, states));
            }
        }
        for variable in definitions.variables() {
            let origin = definitions.origin(variable);
            let set = match tables.free.iter().position(|&free| free == variable) {
                Some(bit) => tables.collect(|assignment| assignment >> bit & 1 == 1),
                None if variable.index() == 0 => tables.collect(|_| false),
                None if origin.node != 0 && model.is_some() => tables.collect(|assignment| {
                    values[row(tables.runs[origin.step as usize][assignment])].0(2 * origin.node)
                }),
                None => tables.satisfying(definitions.definition_clauses(variable.is(true))),
            };
            tables.sets.push(set);
        }
        Some(tables)
    }

    /// A leaf that has a free variable in this step takes its value from that.
    fn step(
        &self,
        definitions: &GateDefinitions,
        model: &Model,
        step: usize,
        states: impl Iterator<Item = State>,
    ) -> Vec<StateInputPair> {
        let origins = self.free.iter().map(|&variable| definitions.origin(variable)).enumerate();
        let leaves: Vec<(usize, usize)> = origins
            .filter(|(_, origin)| origin.node != 0 && origin.step as usize == step)
            .map(|(bit, origin)| (bit, origin.node as usize - 1))
            .collect();
        let pair = |(assignment, state): (usize, State)| {
            let both = (state as usize) << model.input_count();
            let both =
                leaves.iter().fold(both, |both, &(bit, leaf)| both & !(1 << leaf) | (assignment >> bit & 1) << leaf);
            StateInputPair {
                state: (both >> model.input_count()) as State,
                input: (both % (1 << model.input_count())) as u32,
            }
        };
        states.enumerate().map(pair).collect()
    }

    /// At least a word's worth, so that no set has spare bits. The surplus are repeats.
    fn count(&self) -> usize {
        1 << self.free.len().max(6)
    }

    fn collect(&self, is_member: impl Fn(usize) -> bool) -> Set {
        (0..self.count() / 64)
            .map(|word| (0..64).fold(0, |bits, bit| bits | u64::from(is_member(64 * word + bit)) << bit))
            .collect()
    }

    pub fn satisfying<'a>(&self, clauses: impl Iterator<Item = &'a [Literal]>) -> Set {
        let mut set = vec![!0; self.count() / 64];
        for clause in clauses {
            for (index, word) in set.iter_mut().enumerate() {
                let of = |literal: &Literal| {
                    self.sets[literal.variable().index()][index] ^ u64::from(literal.is_negated()).wrapping_neg()
                };
                *word &= clause.iter().fold(0, |any, literal| any | of(literal));
            }
        }
        set
    }

    pub fn members(set: &Set) -> impl Iterator<Item = usize> {
        (0..64 * set.len()).filter(|&assignment| TruthTables::has(set, assignment))
    }

    pub fn has(set: &Set, assignment: usize) -> bool {
        set[assignment / 64] >> (assignment % 64) & 1 == 1
    }

    /// The assignment in which the free variables have these values.
    pub fn assignment(&self, value: impl Fn(Variable) -> bool) -> usize {
        self.free.iter().enumerate().map(|(bit, &variable)| usize::from(value(variable)) << bit).sum()
    }

    pub fn run(&self, assignment: usize) -> Vec<StateInputPair> {
        self.runs.iter().map(|step| step[assignment]).collect()
    }

    pub fn first_state(&self, assignment: usize) -> Option<State> {
        self.runs.first().map(|step| step[assignment].state)
    }
}
