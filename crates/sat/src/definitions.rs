//! A circuit in CNF, with the clauses grouped by the gate that they define.
//!
//! Each gate is a total function of earlier variables, so every assignment of the free variables extends to a model. A
//! solver may therefore restrict a query to one cone of influence.

use crate::{Literal, Variable};

/// The circuit node and time step that a variable encodes. Solvers ignore it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VariableOrigin {
    /// The node's index, or 0 if the variable stands for none.
    pub node: u32,
    /// The step.
    pub step: u32,
}

/// Free variables and gates. Variable 0 is the constant false.
#[derive(Clone, Debug)]
pub struct GateDefinitions {
    /// For each literal, the offset of its definition clauses in `clauses`; then the end offset.
    clause_starts: Vec<u32>,
    /// Clauses, each preceded by its length.
    clauses: Vec<Literal>,
    fan_in_starts: Vec<u32>,
    fan_ins: Vec<Variable>,
    /// The default value of each free variable; `None` for a gate.
    defaults: Vec<Option<bool>>,
    origins: Vec<VariableOrigin>,
}

impl Default for GateDefinitions {
    fn default() -> GateDefinitions {
        let mut definitions = GateDefinitions {
            clause_starts: vec![0],
            clauses: Vec::new(),
            fan_in_starts: vec![0],
            fan_ins: Vec::new(),
            defaults: Vec::new(),
            origins: Vec::new(),
        };
        definitions.add_free(false, VariableOrigin::default());
        definitions
    }
}

impl GateDefinitions {
    /// The number of variables, the constant included.
    pub fn variable_count(&self) -> usize {
        self.defaults.len()
    }

    /// Every variable, in order.
    pub fn variables(&self) -> impl DoubleEndedIterator<Item = Variable> + use<> {
        (0..self.variable_count()).map(Variable::new)
    }

    /// Adds a free variable. Queries are cheapest if most clauses hold at the defaults.
    pub fn add_free(&mut self, default: bool, origin: VariableOrigin) -> Literal {
        self.clause_starts.extend([self.clauses.len() as u32; 2]);
        self.finish_variable(Some(default), origin)
    }

    /// Adds a gate, given as a CNF of its function (`when_true`) and a CNF of its negation (`when_false`).
    ///
    /// No clause may contain a variable twice, and the two CNFs must be complementary.
    pub fn add_gate<'a, Clauses>(&mut self, when_true: Clauses, when_false: Clauses, origin: VariableOrigin) -> Literal
    where
        Clauses: IntoIterator<Item = &'a [Literal]>,
    {
        let first_fan_in = self.fan_ins.len();
        for clauses in [when_true, when_false] {
            for clause in clauses {
                self.clauses.push(Literal(clause.len() as u32));
                self.clauses.extend_from_slice(clause);
                self.fan_ins.extend(clause.iter().map(|literal| literal.variable()));
            }
            self.clause_starts.push(self.clauses.len() as u32);
        }
        self.fan_ins[first_fan_in..].sort_unstable();
        let mut end = first_fan_in;
        for index in first_fan_in..self.fan_ins.len() {
            if end == first_fan_in || self.fan_ins[end - 1] != self.fan_ins[index] {
                self.fan_ins[end] = self.fan_ins[index];
                end += 1;
            }
        }
        self.fan_ins.truncate(end);
        let reads_earlier = self.fan_ins.last().is_none_or(|last| last.index() < self.variable_count());
        assert!(reads_earlier, "a gate's fan-ins must be defined before the gate");
        self.finish_variable(None, origin)
    }

    /// Returns a literal for the conjunction of `literals`. Trivial cases add no gate.
    pub fn add_and(&mut self, literals: impl IntoIterator<Item = Literal>) -> Literal {
        let mut negated: Vec<Literal> =
            literals.into_iter().filter(|&literal| literal != Literal::TRUE).map(|literal| !literal).collect();
        negated.sort_unstable();
        negated.dedup();
        match negated[..] {
            [] => Literal::TRUE,
            [only] => !only,
            [Literal::TRUE, ..] => Literal::FALSE,
            _ if negated.windows(2).any(|pair| pair[0] == !pair[1]) => Literal::FALSE,
            _ => {
                let each: Vec<Literal> = negated.iter().map(|&literal| !literal).collect();
                self.add_gate(each.chunks(1), negated.chunks(negated.len()), VariableOrigin::default())
            }
        }
    }

    /// Returns a literal for the disjunction of `literals`.
    pub fn add_or(&mut self, literals: impl IntoIterator<Item = Literal>) -> Literal {
        !self.add_and(literals.into_iter().map(|literal| !literal))
    }

    fn finish_variable(&mut self, default: Option<bool>, origin: VariableOrigin) -> Literal {
        self.fan_in_starts.push(self.fan_ins.len() as u32);
        self.defaults.push(default);
        self.origins.push(origin);
        Variable::new(self.defaults.len() - 1).is(true)
    }

    /// The clauses over a gate's fan-ins that hold exactly when `literal` does. A free variable has none.
    pub fn definition_clauses(&self, literal: Literal) -> DefinitionClauses<'_> {
        let (start, end) = (self.clause_starts[literal.index()], self.clause_starts[literal.index() + 1]);
        DefinitionClauses(&self.clauses[start as usize..end as usize])
    }

    /// The variables that a gate reads, in order.
    pub fn fan_ins(&self, variable: Variable) -> &[Variable] {
        &self.fan_ins[self.fan_in_starts[variable.index()] as usize..self.fan_in_starts[variable.index() + 1] as usize]
    }

    /// The literal of a free variable that is true by default; `None` for a gate.
    pub fn default_literal(&self, variable: Variable) -> Option<Literal> {
        self.defaults[variable.index()].map(|default| variable.is(default))
    }

    /// Whether the variable is a gate.
    pub fn is_gate(&self, variable: Variable) -> bool {
        self.defaults[variable.index()].is_none()
    }

    /// What the variable stands for.
    pub fn origin(&self, variable: Variable) -> VariableOrigin {
        self.origins[variable.index()]
    }

    /// Calls `visit` with each clause of a gate's definition, the gate's own literal first.
    pub fn for_each_clause(&self, gate: Variable, buffer: &mut Vec<Literal>, mut visit: impl FnMut(&mut Vec<Literal>)) {
        for literal in [gate.is(true), gate.is(false)] {
            for clause in self.definition_clauses(literal) {
                buffer.clear();
                buffer.push(!literal);
                buffer.extend_from_slice(clause);
                visit(buffer);
            }
        }
    }

    /// The estimated memory usage in bytes.
    pub fn memory(&self) -> usize {
        4 * (self.clauses.len() + self.fan_ins.len()) + 21 * self.variable_count()
    }
}

/// The clauses of [`GateDefinitions::definition_clauses`].
#[derive(Clone, Debug)]
pub struct DefinitionClauses<'a>(&'a [Literal]);

impl<'a> Iterator for DefinitionClauses<'a> {
    type Item = &'a [Literal];

    fn next(&mut self) -> Option<&'a [Literal]> {
        let (length, rest) = self.0.split_first()?;
        let (clause, rest) = rest.split_at(length.index());
        self.0 = rest;
        Some(clause)
    }
}
