//! Builds a ring that passes a token round, and checks two properties of it.

use latchproof::aig::{Builder, Circuit, Latch, Reset, Signal};
use latchproof::{Options, SetupError, Verdict};

const STATIONS: usize = 8;

fn main() -> Result<(), SetupError> {
    let mut builder = Builder::new(1, STATIONS);
    let advance = builder.graph().input(0);
    let token: Vec<Signal> = (0..STATIONS).map(|station| builder.graph().latch(station)).collect();
    let latch = |station: usize| Latch {
        next: builder.select(advance, token[(station + STATIONS - 1) % STATIONS], token[station]),
        reset: Reset::To(Signal::from(station == 0)),
    };
    let latches = (0..STATIONS).map(latch).collect();
    let bad = vec![builder.and(token[2], token[5]), token[STATIONS - 1]];
    let circuit = Circuit { graph: builder.finish(), latches, bad, ..Circuit::default() };

    let report = latchproof::check(circuit, Options::default())?;
    assert!(matches!(report.properties[0].verdict, Verdict::Proved(_)), "two stations never hold the token at once");
    assert!(matches!(report.properties[1].verdict, Verdict::Failed(_)), "the token reaches the last station");
    report
        .properties
        .iter()
        .for_each(|result| println!("{}: {:?} at depth {:?}", result.id, result.engine, result.depth));
    Ok(())
}
