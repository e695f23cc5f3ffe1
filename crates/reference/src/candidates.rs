//! Checks whether a set of states is an inductive invariant or an interpolant.

use crate::{Model, State, States};

/// The condition that a candidate violates, with the smallest state that shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Violation {
    /// It lacks an initial state or, as an interpolant, a state of `required`.
    MissingState(State),
    /// It contains a bad state or, as an interpolant, a state of `forbidden`.
    ForbiddenState(State),
    /// Consecution fails: the first state is in the candidate, and its successor, the second, is not.
    NotClosed(State, State),
}

/// Checks that `candidate` contains `required` and is disjoint from `forbidden`.
pub fn check_interpolant(candidate: &States, required: &States, forbidden: &States) -> Result<(), Violation> {
    let missing = required.difference(candidate).next().map(|&state| Violation::MissingState(state));
    let included = forbidden.intersection(candidate).next().map(|&state| Violation::ForbiddenState(state));
    missing.or(included).map_or(Ok(()), Err)
}

/// Checks initiation, safety and consecution.
pub fn check_invariant(model: &Model, property: usize, candidate: &States) -> Result<(), Violation> {
    check_interpolant(candidate, &model.initial_states(), &model.bad_states(property))?;
    let escape = |&state: &State| {
        model.successors(state).difference(candidate).next().map(|&next| Violation::NotClosed(state, next))
    };
    candidate.iter().find_map(escape).map_or(Ok(()), Err)
}
