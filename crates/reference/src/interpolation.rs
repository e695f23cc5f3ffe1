//! Interpolation over explicit sets, with the weakest interpolant.

use crate::{Model, States};

/// What [`interpolate`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InterpolationRun {
    /// The interpolant at each bound from 1 that had one.
    pub interpolants: Vec<States>,
    /// The last bound. Each one before it ended in a spurious trace and a restart.
    pub bound: usize,
    /// The invariant, or `None` if there is a counterexample.
    pub invariant: Option<States>,
}

/// Runs the interpolation loop on one property, with the bound rising by 1 from 1.
pub fn interpolate(model: &Model, property: usize) -> InterpolationRun {
    let (reset, bad) = (model.initial_states(), model.bad_states(property));
    let mut run = InterpolationRun { interpolants: Vec::new(), bound: 0, invariant: None };
    if !reset.is_disjoint(&bad) {
        return run;
    }
    loop {
        run.bound += 1;
        let backward_reachable = model.compute_backward_reachable(&bad, run.bound);
        let interpolant = &model.all_states() - &backward_reachable;
        let is_satisfiable = |start: &States| !model.image(start).is_disjoint(&backward_reachable);
        if is_satisfiable(&reset) {
            return run;
        }
        run.interpolants.push(interpolant.clone());
        let mut start = reset.clone();
        while !is_satisfiable(&start) {
            if interpolant.is_subset(&start) {
                return InterpolationRun { invariant: Some(start), ..run };
            }
            start.extend(&interpolant);
        }
    }
}
