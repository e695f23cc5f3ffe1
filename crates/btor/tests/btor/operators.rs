//! The bit-blaster and the rewriter against the simulator, operator by operator.

use latchproof_aig as aig;
use latchproof_btor::{Assignment, BigUint, Builder, Frame, Model, NodeId, Op, Simulator, Sort, Statement, bit_blast};

fn list_operators(width: u32) -> impl Iterator<Item = Op> {
    let parameterised = [Op::Uext(3), Op::Sext(2), Op::Slice { high: width - 1, low: width / 2 }];
    let plain = Op::KEYWORDS.iter().map(|&(_, op)| op).filter(|op| !matches!(op, Op::Ite | Op::Read | Op::Write));
    plain.chain(parameterised).filter(move |op| width == 1 || !matches!(op, Op::Iff | Op::Implies))
}

/// A model with two inputs and an output for each operator. `select_operands` may replace the inputs.
fn build_model(width: u32, select_operands: impl Fn(&mut Builder, [NodeId; 2]) -> [NodeId; 2]) -> Model {
    let mut builder = Builder::verbatim();
    let inputs = [(); 2].map(|()| builder.add_input(Sort::bit_vector(width), None));
    let operands = select_operands(&mut builder, inputs);
    for op in list_operators(width) {
        let node = builder.apply(op, &operands[..op.arity()]);
        builder.model_mut().outputs.push(Statement { name: Some(format!("{op:?}")), ..Statement::new(node) });
    }
    builder.finish()
}

fn simulate<'a>(model: &'a Model, values: &[BigUint; 2]) -> Simulator<'a> {
    let mut simulator = Simulator::new(model);
    let inputs = values.iter().cloned().map(Assignment::Bits).enumerate().collect();
    simulator.simulate_step(&Frame { inputs, ..Frame::default() }).unwrap();
    simulator
}

/// Compares the circuits of `model` and of its simplified form with the simulator, on at most 64 cases at once.
fn assert_circuits_agree(model: &Model, cases: &[[BigUint; 2]]) {
    for variant in [model, &model.simplify()] {
        let blasted = bit_blast(variant).unwrap();
        let mut gates = aig::Simulator::new(&blasted.circuit.graph);
        for chunk in cases.chunks(64) {
            for (operand, input) in variant.inputs.iter().enumerate() {
                for (signal, bit) in blasted.get_bits(input.node).iter().zip(0..) {
                    let lanes = chunk.iter().zip(0..).map(|(case, lane)| u64::from(case[operand].bit(bit)) << lane);
                    gates.set(signal.node(), lanes.sum());
                }
            }
            gates.evaluate(&blasted.circuit.graph);
            for (case, lane) in chunk.iter().zip(0..) {
                let simulator = simulate(model, case);
                for (original, output) in model.outputs.iter().zip(&variant.outputs) {
                    let mut actual = BigUint::ZERO;
                    for (&signal, bit) in blasted.get_bits(output.node).iter().zip(0..) {
                        actual.set_bit(bit, gates.word(signal) >> lane & 1 == 1);
                    }
                    assert_eq!(&actual, simulator.get_value(original.node).as_bits(), "{:?} on {case:?}", output.name);
                }
            }
        }
    }
}

/// Tests variable operands, equal operands, and each of `constants` on either side.
fn assert_operators_agree(width: u32, cases: &[[BigUint; 2]], constants: &[BigUint]) {
    assert_circuits_agree(&build_model(width, |_, inputs| inputs), cases);
    assert_circuits_agree(&build_model(width, |_, [first, _]| [first, first]), cases);
    for constant in constants {
        let create_constant = |builder: &mut Builder| builder.constant(width, constant.clone());
        assert_circuits_agree(&build_model(width, |builder, [first, _]| [first, create_constant(builder)]), cases);
        assert_circuits_agree(&build_model(width, |builder, [first, _]| [create_constant(builder), first]), cases);
    }
}

#[test]
fn operators_agree_exhaustively_up_to_4_bits() {
    for width in 1..=4 {
        let values: Vec<BigUint> = (0..1u32 << width).map(BigUint::from).collect();
        let pair_with_all =
            |first: &BigUint| values.iter().map(|second| [first.clone(), second.clone()]).collect::<Vec<_>>();
        let cases: Vec<_> = values.iter().flat_map(pair_with_all).collect();
        assert_operators_agree(width, &cases, &[]);
        assert_operators_agree(
            width,
            &values.iter().map(|value| [value.clone(), BigUint::ZERO]).collect::<Vec<_>>(),
            &values,
        );
    }
}

#[test]
fn operators_agree_on_random_values_up_to_130_bits() {
    let mut random = fastrand::Rng::with_seed(1);
    for width in [5, 7, 8, 13, 32, 65, 130] {
        // Short values and their complements reach the shift amounts and the overflow boundaries.
        let mut draw_value = || {
            let (length, is_inverted) =
                (if random.bool() { width } else { random.u32(..=width.min(9)) }, random.bool());
            let mut value = BigUint::ZERO;
            (0..width).for_each(|bit| value.set_bit(bit.into(), (bit < length && random.bool()) != is_inverted));
            value
        };
        let cases: Vec<_> = (0..128).map(|_| [draw_value(), draw_value()]).collect();
        if width <= 32 {
            assert_operators_agree(width, &cases, &[draw_value(), draw_value()]);
        } else {
            assert_circuits_agree(&build_model(width, |_, inputs| inputs), &cases);
        }
    }
}

#[test]
fn simulator_has_the_corner_cases_of_the_format() {
    let model = build_model(3, |_, inputs| inputs);
    for (name, a, b, expected) in [
        ("Udiv", 5u8, 0u8, 7u8),
        ("Urem", 5, 0, 5),
        ("Sdiv", 5, 0, 1),
        ("Sdiv", 3, 0, 7),
        ("Sdiv", 4, 7, 4),
        ("Srem", 5, 2, 7),
        ("Smod", 5, 2, 1),
        ("Smod", 3, 6, 7),
        ("Sra", 4, 7, 7),
        ("Rol", 1, 4, 2),
        ("Ror", 1, 4, 4),
        ("Sdivo", 4, 7, 1),
        ("Sdivo", 4, 0, 0),
        ("Smulo", 6, 2, 0),
        ("Smulo", 2, 2, 1),
        ("Ssubo", 0, 4, 1),
        ("Saddo", 3, 1, 1),
        ("Umulo", 4, 2, 1),
    ] {
        let output = model.outputs.iter().find(|output| output.name.as_deref() == Some(name)).unwrap();
        let simulator = simulate(&model, &[a.into(), b.into()]);
        assert_eq!(simulator.get_value(output.node).as_bits(), &BigUint::from(expected), "{name} {a} {b}");
    }
}
