//! Delta debugging on the steps of a counterexample. One bit-parallel simulation tests 64 deletions.

use latchproof_aig::{Circuit, Signal, Simulator, Word, broadcast};
use latchproof_engine::{Trace, Work};

const RUN_COUNT: usize = Word::BITS as usize;

/// The work of simulating `trace` once.
pub(crate) fn estimate_simulation_work(circuit: &Circuit, trace: &Trace) -> Work {
    (trace.inputs.len() * (circuit.graph.node_count() / 2 + 2 * circuit.graph.leaves().len() + 10)) as Work
}

/// Deletes ranges of steps from `trace` while each of `bad` is still true in some step. Returns the work done.
pub(crate) fn delete_steps(circuit: &Circuit, trace: &mut Trace, bad: &[Signal], budget: Work) -> Work {
    let (mut work, mut length, mut first) = (0, trace.inputs.len() / 2, 0);
    while length > 0 && work + estimate_simulation_work(circuit, trace) <= budget {
        work += estimate_simulation_work(circuit, trace);
        let stride = length.div_ceil(8);
        let starts = Vec::from_iter((first..trace.inputs.len().saturating_sub(length)).step_by(stride).take(RUN_COUNT));
        match test_deletions(circuit, trace, bad, &starts, length) {
            Some((start, step_count)) => {
                trace.inputs.drain(start..start + length);
                trace.inputs.truncate(step_count);
                first = start;
            }
            None if starts.len() == RUN_COUNT => first += RUN_COUNT * stride,
            None => (length, first) = (length / 2, 0),
        }
    }
    work
}

/// Simulates `trace` without `length` steps from each of the sorted `starts`. Returns a start with which all of `bad`
/// become true earliest, and the number of steps until then.
fn test_deletions(
    circuit: &Circuit,
    trace: &Trace,
    bad: &[Signal],
    starts: &[usize],
    length: usize,
) -> Option<(usize, usize)> {
    let get_low_bits = |count: usize| Word::MAX.unbounded_shr((RUN_COUNT - count) as u32);
    let mut simulator = Simulator::new(&circuit.graph);
    simulator.set_all(circuit.graph.latches(), &trace.initial);
    let (mut valid_runs, mut seen) = (get_low_bits(starts.len()), vec![0; bad.len()]);
    for (step, (original, shifted)) in trace.inputs.iter().zip(trace.inputs.get(length..)?).enumerate() {
        let shifted_runs = get_low_bits(starts.partition_point(|&start| start <= step));
        for ((input, &original), &shifted) in circuit.graph.inputs().zip(original).zip(shifted) {
            simulator.set(input, (broadcast(original) & !shifted_runs) | (broadcast(shifted) & shifted_runs));
        }
        simulator.evaluate(&circuit.graph);
        valid_runs &= simulator.all(&circuit.constraints);
        seen.iter_mut().zip(bad).for_each(|(runs, &signal)| *runs |= simulator.word(signal));
        match seen.iter().fold(valid_runs, |failing, runs| failing & runs) {
            0 if valid_runs == 0 => break,
            0 => simulator.advance(circuit),
            failing_runs => return Some((starts[failing_runs.trailing_zeros() as usize], step + 1)),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use latchproof_aig::{Builder, Latch, Reset};

    use super::*;

    /// A shift register of 3 latches with an enable input. It is bad when all are 1.
    fn create_circuit() -> Circuit {
        let mut builder = Builder::new(1, 3);
        let (enable, bits) = (builder.graph().input(0), [0, 1, 2].map(|index| builder.graph().latch(index)));
        let create_latch =
            |(source, own)| Latch { next: builder.select(enable, source, own), reset: Reset::To(false.into()) };
        let latches = [Signal::TRUE, bits[0], bits[1]].into_iter().zip(bits).map(create_latch).collect();
        Circuit { latches, bad: vec![builder.all(bits)], graph: builder.finish(), ..Circuit::default() }
    }

    #[test]
    fn idle_steps_are_deleted_within_the_budget() {
        let circuit = create_circuit();
        let mut trace = Trace::idle(&circuit, 1000);
        for step in [3, 500, 998] {
            trace.inputs[step][0] = true;
        }
        assert_eq!((delete_steps(&circuit, &mut trace, &circuit.bad, 100), trace.inputs.len()), (0, 1000));
        delete_steps(&circuit, &mut trace, &circuit.bad, Work::MAX);
        assert_eq!(trace.inputs, [[true], [true], [true], [false]]);
    }
}
