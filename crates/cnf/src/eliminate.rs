//! Bounded variable elimination that preserves the gate structure.
//!
//! A gate is eliminated by resolving its definition clauses with the clauses that read it (elimination by substitution;
//! Eén and Biere, 2005). Each resolvent belongs to one reader, so in effect the gate is inlined into its readers. This
//! is done wherever it does not increase the number of clauses.

use latchproof_sat::{Literal, PerVariable, Variable};

use crate::function::GateFunction;

/// Limits that keep the pass linear.
const MAX_FAN_OUT: usize = 16;
const MAX_GATE_SIZE: usize = 100;

#[derive(Clone, Default)]
pub(crate) struct Gate {
    /// `None` for a leaf, and for a gate that is unused or eliminated.
    pub function: Option<GateFunction>,
    /// Whether it is a root, which must not be eliminated.
    pub is_frozen: bool,
    /// A superset of the gates that read it.
    readers: Vec<Variable>,
}

pub(crate) fn eliminate(gates: &mut PerVariable<Gate>, count: usize) {
    let variables = || (0..count).map(Variable::new);
    for variable in variables() {
        record_reader(gates, variable, variable);
    }
    let mut inliner = Inliner { results: Vec::new(), stamps: PerVariable::new(count, 0), stamp: 0 };
    // Gates with one reader go first: inlining those is almost always a gain.
    for max_fan_out in [1, MAX_FAN_OUT] {
        for variable in variables() {
            inliner.try_to_inline(gates, variable, max_fan_out);
        }
    }
}

/// Records `reader` as a reader of the fan-ins of `source`.
fn record_reader(gates: &mut PerVariable<Gate>, source: Variable, reader: Variable) {
    let Some(function) = gates[source].function.take() else { return };
    for literal in function.0[0].literals().chain(function.0[1].literals()) {
        let fan_in = &mut gates[literal.variable()];
        if fan_in.function.is_some() && !fan_in.is_frozen && fan_in.readers.last() != Some(&reader) {
            fan_in.readers.push(reader);
        }
    }
    gates[source].function = Some(function);
}

struct Inliner {
    /// Buffers for the readers' new functions.
    results: Vec<GateFunction>,
    /// Equal to `stamp` for the fan-ins of the current gate.
    stamps: PerVariable<u32>,
    stamp: u32,
}

impl Inliner {
    fn try_to_inline(&mut self, gates: &mut PerVariable<Gate>, variable: Variable, max_fan_out: usize) {
        if gates[variable].function.is_none() || gates[variable].is_frozen {
            return;
        }
        let mut readers = std::mem::take(&mut gates[variable].readers);
        readers.retain(|&reader| gates[reader].function.is_some());
        readers.sort_unstable();
        readers.dedup();
        if readers.len() > max_fan_out || !self.resolve(gates, variable, &readers) {
            gates[variable].readers = readers;
            return;
        }
        for (&reader, result) in readers.iter().zip(&mut self.results) {
            std::mem::swap(gates[reader].function.as_mut().expect("readers are gates"), result);
            record_reader(gates, variable, reader);
        }
        gates[variable].function = None;
    }

    /// Computes the new functions of `readers` into `results`. Returns whether they are within the limits.
    fn resolve(&mut self, gates: &PerVariable<Gate>, variable: Variable, readers: &[Variable]) -> bool {
        let function_of = |gate: Variable| gates[gate].function.as_ref().expect("the variable is a gate");
        let inlined = function_of(variable);
        self.stamp += 1;
        inlined.literals().for_each(|literal| self.stamps[literal.variable()] = self.stamp);
        self.results.resize_with(self.results.len().max(readers.len()), GateFunction::default);

        let mut clause_budget = inlined.clause_count() as isize;
        for (&reader, result) in readers.iter().zip(&mut self.results) {
            let old = function_of(reader);
            // Without a shared fan-in no resolvent is redundant, and their number is known beforehand.
            let overlaps = old.literals().any(|literal| self.stamps[literal.variable()] == self.stamp);
            let growth: isize = [variable.is(true), variable.is(false)]
                .into_iter()
                .map(|literal| {
                    let uses: usize = old.0.iter().map(|cnf| cnf.count_occurrences(literal)).sum();
                    uses as isize * (inlined.get_cnf(literal).clause_count() as isize - 1)
                })
                .sum();
            if growth > clause_budget + if overlaps { 16 } else { 0 } || old.size() + inlined.size() > MAX_GATE_SIZE {
                return false;
            }
            substitute(old, variable, inlined, result);
            if overlaps {
                result.0.iter_mut().for_each(|cnf| cnf.simplify());
            }
            clause_budget -= result.clause_count() as isize - old.clause_count() as isize;
            if result.size() > MAX_GATE_SIZE {
                return false;
            }
        }
        clause_budget >= 0
    }
}

fn substitute(reader: &GateFunction, variable: Variable, inlined: &GateFunction, result: &mut GateFunction) {
    for (old, new) in reader.0.iter().zip(&mut result.0) {
        new.clear();
        for clause in old.clauses() {
            let others = clause.iter().copied().filter(|literal: &Literal| literal.variable() != variable);
            match clause.iter().find(|literal| literal.variable() == variable) {
                None => new.push(others),
                Some(&used) => {
                    for clause_of_gate in inlined.get_cnf(used).clauses() {
                        new.push(others.clone().chain(clause_of_gate.iter().copied()));
                    }
                }
            }
        }
    }
}
