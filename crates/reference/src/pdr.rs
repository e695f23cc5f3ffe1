//! PDR over explicit sets, one state at a time.

use crate::{Model, State, States};

/// What [`pdr`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PdrRun {
    /// The frames after each round, frame 0 first.
    pub rounds: Vec<Vec<States>>,
    /// The invariant, or the states of a counterexample.
    pub result: Result<States, Vec<State>>,
}

/// Runs PDR on one property.
pub fn pdr(model: &Model, property: usize) -> PdrRun {
    let bad = model.bad_states(property);
    let mut frames = vec![model.initial_states(), model.all_states()];
    let mut rounds = Vec::new();
    if let Some(&state) = frames[0].intersection(&bad).next() {
        return PdrRun { rounds, result: Err(vec![state]) };
    }
    loop {
        let top = frames.len() - 1;
        while let Some(&state) = frames[top].intersection(&bad).next() {
            if let Err(trace) = block(model, &mut frames, state, top) {
                return PdrRun { rounds, result: Err(trace) };
            }
        }
        frames.push(model.all_states());
        for index in 1..=top {
            for state in &frames[index + 1] - &frames[index] {
                if predecessor(model, &frames[index], state).is_none() {
                    frames[index + 1].remove(&state);
                }
            }
        }
        rounds.push(frames.clone());
        if let Some(index) = (1..=top).find(|&index| frames[index] == frames[index + 1]) {
            return PdrRun { rounds, result: Ok(frames.swap_remove(index)) };
        }
    }
}

/// The smallest other state of the frame that steps to `state`.
fn predecessor(model: &Model, frame: &States, state: State) -> Option<State> {
    frame.iter().copied().find(|&other| other != state && model.successors(other).contains(&state))
}

/// Removes `state` from frames 1 to `index`, or gives a run from reset to it.
fn block(model: &Model, frames: &mut [States], state: State, index: usize) -> Result<(), Vec<State>> {
    let mut path = vec![state];
    while let Some(&state) = path.last() {
        if frames[0].contains(&state) {
            return Err(path.into_iter().rev().collect());
        }
        let index = index + 1 - path.len();
        match predecessor(model, &frames[index - 1], state) {
            Some(earlier) => path.push(earlier),
            None => {
                for frame in &mut frames[1..=index] {
                    frame.remove(&state);
                }
                path.pop();
            }
        }
    }
    Ok(())
}
