//! The reference engine gives the tables that the docs show for the counter.

use latchproof_reference::{Model, State, States, Violation, check_interpolant, check_invariant, interpolate, pdr};
use latchproof_testkit::{SAFE, UNSAFE, counter_text, find_shortest_failure, format_states};

fn model(bad: State) -> Model {
    Model::read_independently(&counter_text(bad)).unwrap()
}

fn states(states: impl IntoIterator<Item = State>) -> States {
    states.into_iter().collect()
}

#[test]
fn the_fixtures_are_up_to_date() {
    assert_eq!(include_str!("../../../../fixtures/counter_safe.aag"), counter_text(SAFE));
    assert_eq!(include_str!("../../../../fixtures/counter_unsafe.aag"), counter_text(UNSAFE));
}

#[test]
fn the_counter_steps_as_described() {
    for state in 0..16 {
        assert_eq!(model(SAFE).successors(state), states([state, if state == 9 { 0 } else { (state + 1) % 16 }]));
    }
    assert_eq!((find_shortest_failure(&model(SAFE), 0), find_shortest_failure(&model(UNSAFE), 0)), (None, Some(9)));
}

#[test]
fn explicit_pdr_has_these_frame_sizes() {
    let run = pdr(&model(SAFE), 0);
    let sizes: Vec<Vec<usize>> = run.rounds.iter().map(|frames| frames.iter().map(States::len).collect()).collect();
    let expected: [&[usize]; 6] = [
        &[1, 15, 16],
        &[1, 14, 15, 16],
        &[1, 13, 14, 15, 16],
        &[1, 12, 13, 14, 15, 16],
        &[1, 11, 12, 13, 14, 15, 16],
        &[1, 10, 10, 10, 10, 10, 10, 10],
    ];
    assert_eq!(sizes, expected);
    assert_eq!(run.result, Ok(states(0..=9)));
    assert_eq!(pdr(&model(UNSAFE), 0).result, Err((0..=9).collect()));
}

#[test]
fn explicit_interpolation_has_these_interpolants() {
    let run = interpolate(&model(SAFE), 0);
    assert_eq!(
        run.interpolants.iter().map(format_states).collect::<Vec<_>>(),
        ["{0..13}", "{0..12}", "{0..11}", "{0..10}", "{0..9}"]
    );
    assert_eq!((run.bound, run.invariant), (5, Some(states(0..=9))));
    let run = interpolate(&model(UNSAFE), 0);
    assert_eq!((run.bound, run.invariant), (8, None));
}

#[test]
fn candidate_violations_are_reported() {
    let model = model(SAFE);
    assert_eq!(check_invariant(&model, 0, &states(0..=9)), Ok(()));
    assert_eq!(check_invariant(&model, 0, &states(0..=8)), Err(Violation::NotClosed(8, 9)));
    assert_eq!(check_invariant(&model, 0, &states((0..=9).chain([15]))), Err(Violation::ForbiddenState(15)));
    assert_eq!(check_invariant(&model, 0, &states(1..=9)), Err(Violation::MissingState(0)));

    let near = (0..3).fold(model.initial_states(), |near, _| &near | &model.image(&near));
    let far = model.compute_backward_reachable(&model.bad_states(0), 5);
    assert_eq!((&near, &far), (&states(0..=3), &states(10..=15)));
    assert_eq!(check_interpolant(&states(0..=4), &near, &far), Ok(()));
    assert_eq!(check_invariant(&model, 0, &states(0..=4)), Err(Violation::NotClosed(4, 5)));
    assert_eq!(check_interpolant(&states([0, 1, 2, 3, 10, 11]), &near, &far), Err(Violation::ForbiddenState(10)));
}
