//! The text formats: models, witnesses and abstractions.

use latchproof_aig::PropertyId;
use latchproof_btor::{
    Abstraction, BigUint, BlastError, Lowered, ReplayError, bit_blast, is_btor2, parse, parse_witnesses,
};

/// Lines 1 to 6.
const PRELUDE: &str = "1 sort bitvec 1\n2 sort bitvec 4\n3 sort array 2 2\n4 input 2 in\n5 state 2 s\n6 state 3 m\n";

const MEMORY: &str = "; A word of the memory equals the counter in step 1.
1 sort bitvec 1
2 sort bitvec 4
3 sort array 2 2
4 input 2 address
5 ones 2
6 state 2 count;er
7 init 2 6 -5
8 inc 2 6
9 next 2 6 8
10 state 3 memory
11 next 3 10 10
12 read 2 10 4 word
13 eq 1 12 6
14 redor 1 6
15 and 1 13 14
16 bad 15 is_equal ; top.sv:3.5-3.20
17 redand 1 4
18 constraint -17
19 justice 1 14
";

#[test]
fn malformed_models_get_a_line_and_a_cause() {
    for (lines, expected_line, expected_cause) in [
        ("x sort bitvec 1", 7, "expected an id"),
        ("6 zero 2", 7, "not greater than the previous id 6"),
        ("1099511627776 zero 2", 7, "out of range"),
        ("7", 7, "expected a keyword"),
        ("7 udivo 1 4 4", 7, "unknown keyword `udivo`"),
        ("7 sort bitvec 0", 7, "the width is 0"),
        ("7 sort bitvec 2147483646", 7, "the limit is 1048576"),
        ("7 sort array 3 2", 7, "the index sort is array"),
        ("7 add 2 4", 7, "ends early"),
        ("7 add 2 4 8", 7, "id 8 is not defined"),
        ("7 add 2 4 2", 7, "cannot be an operand"),
        ("7 add 4 4 4", 7, "id 4 is not a sort"),
        ("7 add 1 4 4", 7, "the result is bitvec 4"),
        ("7 add 2 4 6", 7, "expected bit-vectors"),
        ("7 eq 1 6 -6", 7, "cannot be complemented"),
        ("7 slice 1 4 4 4", 7, "not a slice of bitvec 4"),
        ("7 ite 2 4 4 4", 7, "expected one bit"),
        ("7 write 2 6 4 4", 7, "the result is array"),
        ("7 const 2 101", 7, "3 digits; expected 4"),
        ("7 constd 2 16", 7, "does not fit in 4 bits"),
        ("7 constd 2 -9", 7, "does not fit in 4 bits"),
        ("7 consth 2 0x1", 7, "base 16"),
        ("7 bad 4", 7, "expected bitvec 1"),
        ("7 justice 4000000000", 7, "ends early"),
        ("7 zero 2 name extra", 7, "unexpected `extra`"),
        ("7 next 2 4 4", 7, "not a state"),
        ("7 next 3 6 4", 7, "the value is bitvec 4"),
        ("7 next 2 5 4\n8 next 2 5 5", 8, "a second `next`"),
        ("7 init 2 5 -4", 7, "reads an input"),
        ("7 read 2 6 5\n8 init 2 5 7", 8, "depends on its own state"),
    ] {
        let error = parse(format!("{PRELUDE}{lines}").as_bytes()).unwrap_err();
        assert!(error.line == expected_line && error.cause.contains(expected_cause), "{lines}: {error}");
    }
}

#[test]
fn constants_are_read_in_each_base() {
    let model = parse(format!("{PRELUDE}7 constd 2 -8 a\n8 consth 2 000F b\n9 const 2 0101 c").as_bytes()).unwrap();
    let values: Vec<&BigUint> = model.wires.iter().filter_map(|wire| model.get_constant(wire.node)).collect();
    assert_eq!(values, [&BigUint::from(8u8), &BigUint::from(15u8), &BigUint::from(5u8)]);
}

#[test]
fn line_endings_and_tabs_change_nothing() {
    let expected = parse(MEMORY.as_bytes()).unwrap();
    assert_eq!(expected.states[0].name.as_deref(), Some("count;er"));
    for variant in [MEMORY.replace('\n', " \r\n\r\n"), MEMORY.replace(' ', "\t"), MEMORY.trim_end().into()] {
        assert!(is_btor2(variant.as_bytes()));
        assert_eq!(parse(variant.as_bytes()).unwrap(), expected);
    }
    assert!(![&b"aag 0 0 0 0 0\n"[..], b"module top;", b""].into_iter().any(is_btor2));
}

#[test]
fn oversized_circuits_are_refused() {
    for text in
        ["1 sort bitvec 100000\n2 input 1\n3 mul 1 2 2\n4 output 3", "1 sort bitvec 64\n2 sort array 1 1\n3 state 2"]
    {
        assert_eq!(bit_blast(&parse(text.as_bytes()).unwrap()).unwrap_err(), BlastError::TooLarge);
    }
}

#[test]
fn oversized_files_are_refused_before_constant_folding() {
    let lines: String = (3..2000).map(|id| format!("{id} inc 1 {}\n", id - 1)).collect();
    let error = parse(format!("1 sort bitvec 1048576\n2 ones 1\n{lines}").as_bytes()).unwrap_err();
    assert!(error.line == 1026 && error.cause.contains("limit"), "{error}");
}

#[test]
fn witnesses_are_replayed() {
    let model = parse(MEMORY.as_bytes()).unwrap();
    let text = "sat\nb0\n#0\n1 [0011] 0001 memory#0\n@0\n0 0000 address@0\n@1\n0 0011 address@1\n.\n";
    let replay = |text: &str| parse_witnesses(text, &model).unwrap()[0].replay(&model, PropertyId::Bad(0));
    assert_eq!(parse_witnesses(text, &model).unwrap()[0].format(&model), text);
    assert_eq!(replay(text), Ok(1));
    assert_eq!(replay(&text.replace("[0011]", "[*]")), Ok(1));
    assert_eq!(replay(&text.replace("[0011]", "[0010]")), Err(ReplayError::NotViolated(PropertyId::Bad(0))));
    assert_eq!(replay(&text.replace("0 0000", "0 1111")), Err(ReplayError::Constraint { constraint: 0, step: 0 }));
    assert_eq!(replay(&text.replace("#0\n1", "#0\n0 0001\n1")), Err(ReplayError::Contradiction { state: 0, step: 0 }));
    for (from, to, expected_line) in [("b0", "x", 2), ("[0011]", "[11]", 4), ("@1\n", "@2\n", 7), ("\n.\n", "\n", 8)] {
        assert_eq!(parse_witnesses(&text.replace(from, to), &model).unwrap_err().line, expected_line, "{to}");
    }

    let replay_lasso = |frame_count: usize| {
        let frames: String = (0..frame_count).map(|step| format!("@{step}\n")).collect();
        parse_witnesses(&format!("sat\nj0\n{frames}."), &model).unwrap()[0].replay(&model, PropertyId::Justice(0))
    };
    assert_eq!((replay_lasso(15), replay_lasso(17)), (Err(ReplayError::NoLoop), Ok(1)));
}

#[test]
fn damaged_files_cause_no_panic() {
    let model = parse(MEMORY.as_bytes()).unwrap();
    let witness = "sat\nb0\n#0\n1 [0011] 0001\n1 [*] 0000\n@0\n0 0000\n#1\n@1\n0 0011\n.\n";
    let abstraction = "# arrays: expand 0\n# arrays: constant 3 width 4\n# arrays: prophecy n4 delay 2 !n5\n";
    assert_eq!(Abstraction::parse(abstraction, &model.simplify()).unwrap_err().line, 3);
    let replacements =
        ["", "0", "1", "2", "3", "-6", "10", "n1", "n6", "n7", "64", "\n", ";", "é", "99999999999999999999"];
    let mut random = fastrand::Rng::with_seed(2);
    let mut damage = |text: &str| {
        let mut tokens: Vec<&str> = text.split(' ').collect();
        for _ in 0..random.usize(1..3) {
            let (target, source) = (random.usize(..tokens.len()), random.usize(..tokens.len()));
            tokens[target] = if random.bool() { tokens[source] } else { random.choice(replacements).unwrap() };
        }
        tokens.join(" ")
    };
    let mut accepted_counts = [0; 3];
    for _ in 0..5000 {
        if let Ok(model) = parse(damage(MEMORY).as_bytes()) {
            accepted_counts[0] += usize::from(Lowered::new(model).is_ok());
        }
        for witness in parse_witnesses(&damage(witness), &model).unwrap_or_default() {
            accepted_counts[1] += usize::from(witness.replay(&model, PropertyId::Bad(0)).is_ok());
        }
        if let Ok(Some(abstraction)) = Abstraction::parse(&damage(abstraction), &model.simplify()) {
            accepted_counts[2] += usize::from(Lowered::with_abstraction(model.clone(), abstraction).is_ok());
        }
    }
    assert!(accepted_counts.iter().all(|&count| count > 0), "{accepted_counts:?}");
}
