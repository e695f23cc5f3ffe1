//! The word-level simulator against the rewriter and against `btorsim`, on random models.

use std::process::Command;

use latchproof_arrays::btor::{self, Assignment, Frame, Simulator};

use crate::generator::{Features, generate_model};
use crate::{list_seeds, select_features};

#[test]
fn rewriting_preserves_the_values_of_states_and_properties() {
    for seed in list_seeds(500) {
        let text = generate_model(seed, Features { width: 2 + seed as usize % 3, ..select_features(seed) });
        let original = btor::parse(text.as_bytes()).unwrap();
        let (simplified, mut random) = (original.simplify(), fastrand::Rng::with_seed(seed));
        let mut simulators = [&original, &simplified].map(|model| (model, Simulator::new(model)));
        for step in 0..8 {
            let inputs = [random.u8(..2), random.u8(..4)].map(|value| Assignment::Bits(value.into()));
            let frame = Frame { inputs: inputs.into_iter().enumerate().collect(), ..Frame::default() };
            let [expected, actual] = simulators.each_mut().map(|(model, simulator)| {
                simulator.simulate_step(&frame).unwrap();
                let nodes = model.states.iter().map(|state| state.node).chain(model.list_roots());
                nodes.map(|node| simulator.get_value(node).clone()).collect::<Vec<_>>()
            });
            assert_eq!(actual, expected, "seed {seed}, step {step}\n{text}");
        }
    }
}

/// Both simulators run one witness. Ours rejects the states that `btorsim` prints if they are not its own.
#[test]
#[ignore = "needs btorsim from Btor2Tools, which no package manager provides"]
fn simulator_agrees_with_btorsim() {
    let directory = tempfile::tempdir().unwrap();
    let (model_path, witness_path) = (directory.path().join("model"), directory.path().join("witness"));
    for seed in list_seeds(300) {
        let width = 2 + seed as usize % 9;
        let text =
            generate_model(seed, Features { width, array_equality: false, nested_arrays: false, justice: false });
        let is_kept = |line: &&str| !line.contains(" constraint ") && !line.contains(" bad ");
        let text: String = text.lines().filter(is_kept).flat_map(|line| [line, "\n"]).collect();
        let (model, mut random) = (btor::parse(text.as_bytes()).unwrap(), fastrand::Rng::with_seed(seed));
        let create_frame = |_| {
            let inputs = [random.u32(..2), random.u32(..1 << width)].map(|value| Assignment::Bits(value.into()));
            Frame { inputs: inputs.into_iter().enumerate().collect(), ..Frame::default() }
        };
        let witness = btor::Witness { properties: Vec::new(), frames: (0..10).map(create_frame).collect() };
        std::fs::write(&model_path, &text).unwrap();
        std::fs::write(&witness_path, witness.format(&model)).unwrap();
        let output = Command::new("btorsim").arg("--states").args([&model_path, &witness_path]).output().unwrap();
        assert!(output.status.success(), "seed {seed}: {}", String::from_utf8_lossy(&output.stderr));
        let printed = format!("sat\nb0\n{}", String::from_utf8_lossy(&output.stdout).replace(']', "] "));
        let frames = btor::parse_witnesses(&printed, &model).unwrap().remove(0).frames;
        assert!(frames.len() == 10 && frames[1..].iter().all(|frame| frame.states.len() >= 3), "{printed}");
        let mut simulator = Simulator::new(&model);
        for frame in &frames {
            assert_eq!(simulator.simulate_step(frame), Ok(()), "seed {seed}\n{text}{printed}");
        }
    }
}
