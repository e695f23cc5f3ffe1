//! Enumerates the cubes that PDR must block so that a frame implies an interpolant.
//!
//! For the interpolant `I` of frame `i`, these cover `F_i && !F_(i-1) && !I`. Once `F_(i-1)` has been treated in the
//! same way, none of them has a predecessor there, so each is blocked by one query. The exception is a cube that a CTG
//! has removed from `F_(i-1)` in the meantime; it is skipped.

use latchproof_aig::{Graph, Signal};
use latchproof_cnf::{Encoding, LazyEncoder};
use latchproof_engine::Work;
use latchproof_sat::{
    ClauseGroup, GateDefinitions, Literal, Query, SolveResult, Solver, SolverFactory, VariableOrigin,
};

pub(crate) enum NextCube {
    Found(Vec<Literal>),
    Done,
    Paused,
}

/// Its variables for the inputs and latches are those of the [`Encoding`].
pub(crate) struct CubeEnumerator<S> {
    definitions: GateDefinitions,
    /// Holds `F_i`.
    solver: S,
    /// Holds no clauses.
    lifter: S,
    interpolant: Literal,
    /// The latches that the interpolant reads, each as its default literal.
    support: Vec<Literal>,
    /// The cubes of `F_i && !F_(i-1)` that are still to be searched.
    regions: Vec<Vec<Literal>>,
    work: Work,
}

impl<S: Solver> CubeEnumerator<S> {
    pub fn new(
        encoding: &Encoding,
        (graph, interpolant): &(Graph, Signal),
        regions: Vec<Vec<Literal>>,
        new_solver: &SolverFactory<S>,
    ) -> CubeEnumerator<S> {
        let (mut definitions, mut encoder) = (GateDefinitions::default(), LazyEncoder::default());
        let (cone, mut support) = (graph.cone([*interpolant]), Vec::new());
        for (leaf, variable) in graph.leaves().zip(encoding.definitions.variables().skip(1)) {
            let default = encoding.definitions.default_literal(variable).expect("a leaf is a free variable");
            let origin = VariableOrigin { node: leaf.index() as u32, step: 0 };
            encoder.set(leaf, definitions.add_free(!default.is_negated(), origin));
            support.extend(cone[leaf].then_some(default));
        }
        let interpolant = encoder.literal(graph, *interpolant, &mut definitions);
        let work = 30 * definitions.variable_count() as Work;
        CubeEnumerator { definitions, solver: new_solver(), lifter: new_solver(), interpolant, support, regions, work }
    }

    /// Removes the states of `cube`, which is over latches, from the enumeration.
    pub fn exclude_cube(&mut self, cube: &[Literal]) {
        let clause = Vec::from_iter(cube.iter().map(|&literal| !literal));
        self.solver.add_clause(&self.definitions, &clause, ClauseGroup::PERMANENT);
    }

    /// Returns a cube that lies within a region and outside the interpolant, and has a state that is not excluded.
    pub fn find_next_cube(&mut self, budget: Work) -> NextCube {
        while let Some(region) = self.regions.last() {
            let assumptions = [region.as_slice(), &[!self.interpolant]].concat();
            match self.solver.solve(&self.definitions, &Query { budget, ..Query::new("outside", &assumptions) }) {
                SolveResult::Satisfiable => return self.lift_model(region.clone()),
                SolveResult::Unsatisfiable => drop(self.regions.pop()),
                SolveResult::Unknown => return NextCube::Paused,
            }
        }
        NextCube::Done
    }

    /// Adds to `cube` the literals of the model that falsify the interpolant.
    fn lift_model(&mut self, mut cube: Vec<Literal>) -> NextCube {
        let state = self.support.iter().map(|&default| default ^ (self.solver.value(default) == Some(false)));
        let assumptions = Vec::from_iter(cube.iter().copied().chain(state));
        let query = Query { temporary: Some(&[self.interpolant]), ..Query::new("lift", &assumptions) };
        if self.lifter.solve(&self.definitions, &query) != SolveResult::Unsatisfiable {
            return NextCube::Paused;
        }
        cube.extend(assumptions.iter().filter(|&&literal| self.lifter.in_core(literal)));
        cube.sort_unstable();
        cube.dedup();
        NextCube::Found(cube)
    }

    pub fn work(&self) -> Work {
        self.work + self.solver.work() + self.lifter.work()
    }

    pub fn memory(&self) -> usize {
        self.definitions.memory() + self.solver.memory() + self.lifter.memory()
    }
}
