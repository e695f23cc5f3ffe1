//! A BMC formula over a suffix of PDR's frames, and its sequence interpolant.
//!
//! ```text
//! F_k && T   &&   F_(k+1) && T   &&   ...   &&   F_top && !P
//!          cut k+1             cut k+2   cut top
//! ```
//!
//! Each step has its own latch variables, which are the only ones that it shares with the previous step. Steps are
//! added backwards, so one incremental solver finds a short unsatisfiable suffix.

use std::collections::BTreeSet;
use std::sync::Arc;

use latchproof_aig::{Graph, Signal};
use latchproof_cnf::{Encoding, InitialState, Unroller};
use latchproof_engine::{Trace, Work};
use latchproof_sat::{ClauseGroup, GateDefinitions, Literal, PerVariable, ProofProducingSolver, Query, SolveResult};

use crate::InterpolantKind;
use crate::labelling::{Cut, Labelling};

struct Step {
    unroller: Unroller,
    /// The numbers of variables and clauses in this step and all later ones.
    variable_count: usize,
    clause_count: usize,
}

pub(crate) struct SuffixFormula<R> {
    encoding: Arc<Encoding>,
    solver: R,
    definitions: GateDefinitions,
    /// The step of the top frame, then those of the frames below it.
    steps: Vec<Step>,
    top: usize,
    /// The bad literals of the encoding, of which one must be true in the last step.
    bad: Vec<Literal>,
    latches: PerVariable<Option<Signal>>,
    clause_count: usize,
    /// The work that the solver does not count.
    work: Work,
}

impl<R: ProofProducingSolver> SuffixFormula<R> {
    /// Creates a formula without steps, for a failure of one of `properties` in step `top`.
    pub fn new(encoding: Arc<Encoding>, properties: &BTreeSet<usize>, top: usize, solver: R) -> SuffixFormula<R> {
        SuffixFormula {
            bad: properties.iter().map(|&property| encoding.bad[property]).collect(),
            encoding,
            solver,
            definitions: GateDefinitions::default(),
            steps: Vec::new(),
            top,
            latches: PerVariable::new(1, Some(Signal::FALSE)),
            clause_count: 0,
            work: 0,
        }
    }

    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    /// The frame of the next step to prepend; `None` if the formula starts in the initial states.
    pub fn get_next_frame(&self) -> Option<usize> {
        self.top.checked_sub(self.steps.len())
    }

    fn add_clause(&mut self, clause: &[Literal]) {
        self.clause_count += 1;
        self.solver.add_clause(&self.definitions, clause, ClauseGroup::PERMANENT);
    }

    /// Prepends a step whose state is outside each of `blocked_cubes`. Step 0 is in the initial states.
    pub fn prepend_step<'a>(&mut self, blocked_cubes: impl Iterator<Item = &'a [Literal]>) {
        let encoding = self.encoding.clone();
        let initial_state = match self.get_next_frame().expect("step 0 has no predecessor") {
            0 => InitialState::Reset,
            frame => InitialState::AfterSteps(frame),
        };
        let mut unroller = Unroller::new(encoding.clone(), initial_state);
        for constraint in unroller.literals(&encoding.constraints, 0, &mut self.definitions) {
            self.add_clause(&[constraint]);
        }
        for cube in blocked_cubes {
            let lemma =
                Vec::from_iter(cube.iter().map(|&literal| !unroller.literal(literal, 0, &mut self.definitions)));
            self.add_clause(&lemma);
        }
        if self.steps.is_empty() {
            let bad = unroller.literals(&self.bad, 0, &mut self.definitions);
            self.add_clause(&bad);
        }
        self.latches.grow(self.definitions.variable_count(), None);
        for latch in &encoding.latches {
            let Some(shared) = self.steps.last().and_then(|later| later.unroller.get(latch.current, 0)) else {
                continue;
            };
            self.latches[shared.variable()] = Some(encoding.signal(latch.current));
            let next = unroller.literal(latch.next, 0, &mut self.definitions);
            self.add_clause(&[shared, !next]);
            self.add_clause(&[!shared, next]);
        }
        self.work += unroller.work();
        let (variable_count, clause_count) = (self.definitions.variable_count(), self.clause_count);
        self.steps.push(Step { unroller, variable_count, clause_count });
    }

    pub fn solve(&mut self, budget: Work) -> SolveResult {
        self.solver.solve(&self.definitions, &Query { budget, ..Query::new("suffix", &[]) })
    }

    /// Extracts the model of a formula that starts in the initial states.
    pub fn extract_trace(&self) -> Trace {
        let mut steps =
            self.steps.iter().rev().map(|step| step.unroller.trace(1, |literal| self.solver.value(literal)));
        let mut trace = steps.next().expect("the formula has a step");
        trace.inputs.extend(steps.flat_map(|step| step.inputs));
        trace
    }

    /// Returns the interpolant at the cut before the step of `frame`, which is not the first step.
    ///
    /// All are computed from one refutation, so they form a sequence: `I_i && F_i && T => I_(i+1)'`.
    pub fn compute_interpolant(&mut self, frame: usize, kind: InterpolantKind) -> (Graph, Signal) {
        let index = self.top - frame;
        let first_variable = index.checked_sub(1).map_or(0, |later| self.steps[later].variable_count);
        let cut = Cut {
            latches: &self.latches,
            shared_variables: first_variable..self.steps[index].variable_count,
            b_clause_count: self.steps[index].clause_count,
            a_assumption: None,
            variable_count: self.definitions.variable_count(),
        };
        let mut labelling = Labelling::new(&self.encoding.circuit.graph, kind);
        let interpolant = labelling.compute_interpolant(&self.solver, &cut);
        self.work += labelling.work() + self.clause_count as Work;
        interpolant
    }

    pub fn work(&self) -> Work {
        self.work + self.solver.work()
    }

    pub fn memory(&self) -> usize {
        let unrollers: usize = self.steps.iter().map(|step| step.unroller.memory()).sum();
        self.solver.memory() + self.definitions.memory() + unrollers
    }
}
