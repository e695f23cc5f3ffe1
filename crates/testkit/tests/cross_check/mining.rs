//! Invariant mining against explicit sets of states, and on circuits that need word-level invariants.

use latchproof::aig::{Builder, Latch, Node, Reset, Signal};
use latchproof::engine::Invariant;
use latchproof_btor::bits;
use latchproof_mining::{Miner, MinerOptions, Word};
use latchproof_predicate::make_constant_word;
use latchproof_testkit::{SAFE, enumerate_states};

use crate::*;

type SharedInvariants = Rc<RefCell<Vec<Invariant>>>;

fn create_miner(
    circuit: &Arc<Circuit>,
    words: Vec<Word>,
    invariants: &SharedInvariants,
) -> Miner<CircuitSolver, CnfSolverAdapter> {
    let invariants = invariants.clone();
    let on_invariant = Box::new(move |invariant| invariants.borrow_mut().push(invariant));
    let options = MinerOptions { words, seed: 0, stop: Stop::default(), on_invariant };
    Miner::new(
        circuit.clone(),
        options,
        Rc::new(create_circuit_solver),
        Rc::new(|| CnfSolverAdapter::cdcl(Stop::default())),
    )
}

/// Mines without known words, and returns the verified proof.
fn prove_without_names(circuit: Circuit) -> Invariant {
    let circuit = Arc::new(circuit);
    let outcome = create_miner(&circuit, Vec::new(), &Rc::default()).run(2_000_000_000, &mut |_| {});
    let Outcome::Proved { invariant, .. } = outcome else { panic!("not proved: {outcome:?}") };
    assert_eq!(check_invariant(&circuit, &invariant, &circuit.bad, &Resources::default()), Ok(()));
    invariant
}

/// A circuit of registers whose latches are in a random order. `define` gets the inputs and the registers, and returns
/// their next values and the bad signal.
fn build_registers(
    input_count: usize,
    width: usize,
    initial_values: &[u64],
    define: impl FnOnce(&mut Builder, &[Signal], &[Word]) -> (Vec<Word>, Signal),
) -> Circuit {
    let mut builder = Builder::new(input_count, width * initial_values.len());
    let inputs = Vec::from_iter(builder.graph().inputs().map(Node::signal));
    let mut indices = Vec::from_iter(0..builder.graph().latch_count());
    fastrand::Rng::with_seed(7).shuffle(&mut indices);
    let words = Vec::from_iter(
        indices.chunks(width).map(|word| word.iter().map(|&index| builder.graph().latch(index)).collect()),
    );
    let (next_words, bad) = define(&mut builder, &inputs, &words);
    let mut latches = vec![Latch { next: Signal::FALSE, reset: Reset::Free }; indices.len()];
    for (bit, (&index, &next)) in indices.iter().zip(next_words.iter().flatten()).enumerate() {
        latches[index] =
            Latch { next, reset: Reset::To(Signal::from(initial_values[bit / width] >> (bit % width) & 1 == 1)) };
    }
    Circuit { graph: builder.finish(), latches, bad: vec![bad], ..Circuit::default() }
}

#[test]
fn the_counter_gets_its_one_invariant() {
    let circuit = counter(SAFE);
    assert_eq!(enumerate_states(&prove_without_names(circuit)), (0..=9).collect());
}

#[test]
fn proofs_and_partial_invariants_of_random_circuits_are_valid() {
    let (invariants, mut proved_count) = (SharedInvariants::default(), 0);
    for (encoding, audit) in generate_audited_circuits(0..200) {
        let circuit = &encoding.circuit;
        let latches = Vec::from_iter(circuit.graph.latches().map(Node::signal));
        let mut miner = create_miner(circuit, latches.chunks(3).map(<[_]>::to_vec).collect(), &invariants);
        proved_count += circuit.bad.len() - solve_all_properties(&mut miner, circuit, &audit, |_, _, _| {}).0.len();
        for invariant in invariants.take() {
            assert_eq!(check_invariant(circuit, &invariant, &[], &Resources::default()), Ok(()));
        }
    }
    assert!(proved_count > 50, "{proved_count}");
}

#[test]
fn an_affine_equality_with_a_factor_is_found() {
    // `fast` rises by 3 whenever `slow` rises by 1, modulo 2^12.
    let circuit = build_registers(1, 12, &[5, 0], |builder, inputs, words| {
        let advance = |builder: &mut Builder, word: &Word, step| {
            let sum = bits::add(builder, word, &make_constant_word(step, 12));
            bits::select(builder, inputs[0], &sum, word)
        };
        let next = vec![advance(builder, &words[0], 3), advance(builder, &words[1], 1)];
        let is_bad = [
            bits::is_equal(builder, &words[0], &make_constant_word(5 + 2048, 12)),
            bits::is_equal(builder, &words[1], &make_constant_word(0, 12)),
        ];
        (next, builder.all(is_bad))
    });
    assert!(prove_without_names(circuit).clauses.len() <= 3);
}

#[test]
fn a_retimed_multiplier_is_proved() {
    let circuit = build_registers(13, 6, &[0; 5], |builder, inputs, words| {
        let [left, right, early, early_delayed, late] = words else { unreachable!() };
        let (enable, new_left, new_right) = (inputs[0], &inputs[1..7], &inputs[7..]);
        let products = [bits::multiply(builder, new_left, new_right), bits::multiply(builder, left, right)];
        let loaded = [new_left, new_right, &products[0], early, &products[1]];
        let next = loaded.iter().zip(words).map(|(loaded, word)| bits::select(builder, enable, loaded, word)).collect();
        (next, !bits::is_equal(builder, early_delayed, late))
    });
    prove_without_names(circuit);
}
