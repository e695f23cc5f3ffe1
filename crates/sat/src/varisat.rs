//! The varisat backend: the oracle for the built-in solvers' tests.
//!
//! varisat has no budget, so each query runs to completion. A stop request interrupts it through a proof writer that
//! returns an error. The solver is then unusable, and every later query returns `Unknown`.

use std::io;

use latchproof_engine::{Stop, Work};
use self_cell::MutBorrow;
use varisat::checker::{CheckedProofStep, CheckerData, ProofProcessor};
use varisat::{ExtendFormula, Lit, ProofFormat};

use crate::cnf_solver::CnfSolver;
use crate::proof::SharedRecorder;
use crate::{Literal, PerLiteral, SolveResult, Variable};

/// varisat keeps no statistics, so a query is charged by the size of the formula.
const WORK_PER_LITERAL: Work = 4;

pub(crate) struct Varisat {
    solver: Option<SolverCell>,
    stop: Stop,
    /// The literals of the last model or core.
    marked: PerLiteral<bool>,
    /// Literals that are known to be true. When an assumption is false at the root, varisat 0.2.2 leaves a
    /// mark on its variable, and cuts a later core short once that variable is reused for another. It does
    /// not reuse one that is assumed, so these go with every query.
    pinned: Vec<Literal>,
    literal_count: usize,
    work: Work,
}

type Inner<'processor> = varisat::Solver<'processor>;

self_cell::self_cell!(
    /// A solver together with the proof processor that it borrows.
    struct SolverCell {
        owner: MutBorrow<Option<Processor>>,
        #[not_covariant]
        dependent: Inner,
    }
);

struct FailOnStop(Stop);

impl io::Write for FailOnStop {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.is_requested() { Err(io::Error::other("a stop was requested")) } else { Ok(bytes.len()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Varisat {
    pub fn new(stop: Stop, recorder: Option<SharedRecorder>) -> Varisat {
        let solver = SolverCell::new(MutBorrow::new(recorder.map(Processor)), |processor| {
            let mut solver = varisat::Solver::new();
            solver.write_proof(FailOnStop(stop.clone()), ProofFormat::Varisat);
            if let Some(processor) = processor.borrow_mut() {
                solver.add_proof_processor(processor);
            }
            solver
        });
        Varisat {
            solver: Some(solver),
            stop,
            marked: PerLiteral::default(),
            pinned: Vec::new(),
            literal_count: 0,
            work: 0,
        }
    }

    fn is_marked(&self, literal: Literal) -> bool {
        self.marked.get(literal) == Some(&true)
    }
}

fn to_varisat(literals: &[Literal]) -> Vec<Lit> {
    literals.iter().map(|literal| Lit::from_index(literal.variable().index(), !literal.is_negated())).collect()
}

impl CnfSolver for Varisat {
    fn add_clause(&mut self, clause: &[Literal]) {
        self.literal_count += clause.len();
        if let Some(solver) = &mut self.solver {
            solver.with_dependent_mut(|_, solver| solver.add_clause(&to_varisat(clause)));
        }
    }

    fn solve(
        &mut self,
        assumptions: &[Literal],
        temporary: Option<(&[Literal], Variable)>,
        _budget: Work,
    ) -> SolveResult {
        let mut assumptions = [assumptions, &self.pinned].concat();
        if let Some((clause, activation)) = temporary {
            self.add_clause(&[clause, &[activation.is(false)]].concat());
            assumptions.insert(0, activation.is(true));
        }
        self.work += WORK_PER_LITERAL * self.literal_count as Work;
        let Some(solver) = self.solver.as_mut().filter(|_| !self.stop.is_requested()) else {
            return SolveResult::Unknown;
        };
        let result = solver.with_dependent_mut(|_, solver| {
            solver.assume(&to_varisat(&assumptions));
            solver.solve().map(|is_satisfiable| match is_satisfiable {
                true => (SolveResult::Satisfiable, solver.model()),
                false => (SolveResult::Unsatisfiable, solver.failed_core().map(<[Lit]>::to_vec)),
            })
        });
        let Ok((answer, literals)) = result else {
            self.solver = None;
            return SolveResult::Unknown;
        };
        self.marked.values_mut().fill(false);
        let literals = Vec::from_iter(
            literals.into_iter().flatten().map(|literal| Variable::new(literal.index()).is(literal.is_positive())),
        );
        for &literal in &literals {
            self.marked.grow(literal.variable().index() + 1, false);
            self.marked[literal] = true;
        }
        if let (SolveResult::Unsatisfiable, &[only]) = (answer, &literals[..])
            && !self.pinned.contains(&!only)
        {
            self.pinned.push(!only);
        }
        if let Some((_, activation)) = temporary {
            self.add_clause(&[activation.is(false)]);
        }
        answer
    }

    fn value(&self, literal: Literal) -> Option<bool> {
        (self.is_marked(literal) || self.is_marked(!literal)).then(|| self.is_marked(literal))
    }

    fn in_core(&self, assumption: Literal) -> bool {
        self.is_marked(assumption)
    }

    fn work(&self) -> Work {
        self.work
    }

    fn memory(&self) -> usize {
        40 * self.literal_count
    }
}

struct Processor(SharedRecorder);

impl ProofProcessor for Processor {
    fn process_step(&mut self, step: &CheckedProofStep, data: CheckerData) -> anyhow::Result<()> {
        let literal = |literal: &Lit| {
            let variable = data.user_from_proof_var(literal.var()).expect("no variable is hidden");
            Variable::new(variable.index()).is(literal.is_positive())
        };
        let mut recorder = self.0.borrow_mut();
        match *step {
            CheckedProofStep::AddClause { id, clause } => recorder.record_original(id, clause.iter().map(literal)),
            CheckedProofStep::AtClause { id, clause, propagations, .. } => {
                recorder.record_derived(Some(id), clause.iter().map(literal), propagations.iter().copied());
            }
            CheckedProofStep::FailedAssumptions { failed_core, propagations } => {
                recorder.record_conclusion(
                    failed_core.iter().map(|assumption| !literal(assumption)),
                    propagations.iter().copied(),
                );
            }
            _ => {}
        }
        Ok(())
    }
}
