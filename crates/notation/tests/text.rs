//! Invariants as text, compared with their truth tables.

use fastrand::Rng;
use latchproof_aig::{
    self as aig, Builder, Circuit, Graph, Latch, Reset, Signal, Simulator, Symbol, SymbolKind, broadcast,
};
use latchproof_engine::Invariant;
use latchproof_notation::{Design, MAX_NESTING, Maps, read_candidates, write_assertions, write_invariant};

fn create_design(names: impl IntoIterator<Item = String>) -> Design {
    let symbols: Vec<Symbol> =
        (0..).zip(names).map(|(position, name)| Symbol { kind: SymbolKind::Latch, position, name }).collect();
    let latches = vec![Latch { next: Signal::FALSE, reset: Reset::Free }; symbols.len()];
    Design::new(
        Circuit { graph: Graph::new(0, symbols.len()), latches, symbols, ..Circuit::default() },
        Maps::default(),
    )
}

/// `a` has the four low bits of a state, and `b`, which is stored inverted, the next three.
fn create_two_word_design() -> Design {
    create_design((0..4).map(|bit| format!("a[{bit}]")).chain((0..3).map(|bit| format!("!b[{bit}]"))))
}

fn read_invariant(text: &str, design: &Design) -> Invariant {
    let text = read_candidates(text, design).unwrap();
    assert_eq!(text.unresolved, []);
    text.candidates.invariant(|_| true)
}

fn compute_truth_table(invariant: &Invariant) -> Vec<bool> {
    let (graph, mut values) = (&invariant.graph, Simulator::new(&invariant.graph));
    let holds = |state: u32| {
        (0..).zip(graph.latches()).for_each(|(bit, latch)| values.set(latch, broadcast(state >> bit & 1 == 1)));
        values.evaluate(graph);
        invariant.clauses.iter().all(|clause| clause.iter().any(|&signal| values.bit(signal)))
    };
    (0..1 << graph.latch_count()).map(holds).collect()
}

#[test]
fn operators_follow_the_rules_of_verilog() {
    type Predicate = fn(u32, u32) -> bool;
    let cases: [(&str, Predicate); 22] = [
        ("a <= 9", |a, _| a <= 9),
        ("a > b && b >= 2 || a < 1", |a, b| (a > b && b >= 2) || a < 1),
        ("a + 1 == 0", |_, _| false),
        ("a + 1'b1 == 4'd0", |a, _| a == 15),
        ("a - b == 4'hf", |a, b| a + 1 == b || a == b + 15),
        ("a[1:0] - b[1:0] == a[3:2]", |a, b| (4 + a % 4 - b % 4) % 4 == a / 4),
        ("a * b == 'o14", |a, b| a * b == 12),
        ("a == ~b", |a, b| a == 15 - b),
        ("a[2:0] == ~b", |a, b| a % 8 == 7 - b),
        ("-a == {1'b0, b}", |a, b| (16 - a) % 16 == b),
        ("{a[0], b} == 4'b1_010", |a, b| a % 2 == 1 && b == 2),
        ("(a << b) == 16", |a, b| a << b == 16),
        ("a >> b == 4'd1", |a, b| a >> b == 1),
        ("a & b == 3", |a, b| a % 2 == 1 && b == 3),
        ("(a | b ^ 5 & a) != 7", |a, b| (a | (b ^ (5 & a))) != 7),
        ("a[0] -> b[0] -> a[1]", |a, b| a % 2 == 0 || b % 2 == 0 || a & 2 != 0),
        ("(a[3] ? b : 3'd2) == 2;", |a, b| a < 8 || b == 2),
        ("&a || ~|b // all or none", |a, b| a == 15 || b == 0),
        ("^a != ~^b", |a, b| a.count_ones() % 2 == b.count_ones() % 2),
        ("!a == b[0]", |a, b| (a == 0) == (b % 2 == 1)),
        ("l4 && \\a [2]", |a, b| b % 2 == 0 && a & 4 != 0),
        ("# sums\nlet sum = a + b\n\nsum[3:1] == 1", |a, b| (a + b) % 16 / 2 == 1),
    ];
    for (text, predicate) in cases {
        let expected: Vec<bool> = (0..128).map(|state| predicate(state % 16, 7 - state / 16)).collect();
        assert_eq!(compute_truth_table(&read_invariant(text, &create_two_word_design())), expected, "{text}");
    }
}

#[test]
fn written_invariant_reads_back_as_the_same_set() {
    let design = create_two_word_design();
    for seed in 0..3000 {
        let (mut random, mut builder) = (Rng::with_seed(seed), Builder::new(0, 7));
        let mut signals: Vec<Signal> =
            (0..random.usize(2..8)).map(|position| builder.graph().latch(position)).collect();
        for _ in 0..random.usize(..12).saturating_sub(4) {
            let [left, right] = [(); 2].map(|()| signals[random.usize(..signals.len())] ^ random.bool());
            signals.push(builder.and(left, right));
        }
        let mut clauses = Vec::new();
        for _ in 0..random.usize(..6) {
            let clause: Vec<Signal> =
                (0..random.usize(1..5)).map(|_| signals[random.usize(..signals.len())] ^ random.bool()).collect();
            clauses.extend(
                random.bool().then(|| (0..).zip(&clause).map(|(position, &signal)| signal ^ (position < 2)).collect()),
            );
            clauses.push(clause);
        }
        let invariant = Invariant::new(builder.graph(), &clauses);
        let text = write_invariant(&invariant, &design).join("\n");
        assert_eq!(compute_truth_table(&read_invariant(&text, &design)), compute_truth_table(&invariant), "{text}");
    }
}

#[test]
fn word_expressions_survive_a_round_trip() {
    let wide = create_design(
        (0..64).flat_map(|bit| [format!("left[{bit}]"), format!("core.right[{bit}]")]).chain(["valid".into()]),
    );
    for line in [
        "left == core.right",
        "!valid || left[7:4] == ~core.right[3:0]",
        "left == 40'h8000000001",
        "left[9:2] != 17",
        "1",
        "0",
    ] {
        assert_eq!(write_invariant(&read_invariant(line, &wide), &wide), [line]);
    }
    assert_eq!(
        write_invariant(&read_invariant("!left[63]\ninduction 3", &wide), &wide),
        ["induction 3", "left <= 63'h7fffffffffffffff"]
    );
    assert_eq!(
        write_assertions(&read_invariant("left == core.right", &wide), &wide)[1..],
        ["(* hierconn *) wire [63:0] \\core.right ;", "always @* assert (left == \\core.right );"]
    );
}

#[test]
fn a_syntax_error_has_its_line_and_cause() {
    let deep = format!("{}a", "(".repeat(100 * MAX_NESTING));
    for (text, cause) in [
        ("a = 3", "column 3: expected an operator"),
        ("a <=", "found the end of the line"),
        ("a == 2'd7", "does not fit in 2 bits"),
        ("a == 4'bx", "not a number"),
        ("a[0:3] == 1", "higher bit first"),
        ("a == 70000'd1", "wider than the limit"),
        ("(2000'd0 - a) * (2000'd1 - a)", "larger than the limit"),
        ("let a = 1", "is already defined"),
        ("induction 0", "must be from 1"),
        ("version 2", "has version 2"),
        (&deep, "nests deeper"),
    ] {
        let error = read_candidates(&format!("b != 0\n{text}"), &create_two_word_design()).unwrap_err().to_string();
        assert!(error.starts_with("line 2: ") && error.contains(cause), "{error}");
    }
    let text = read_candidates("let c = aa\nc\na[4]\nb", &create_two_word_design()).unwrap();
    assert_eq!((text.lines.len(), text.unresolved.len()), (1, 3));
    assert_eq!(text.unresolved[0].cause, "the model has no signal `aa`; did you mean `a`?");
}

#[test]
fn a_register_without_an_initial_value_is_its_input_in_step_0() {
    // Latch 0 is `r`, read only together with latch 1, which is 0 in step 0 alone.
    let model = |bad: u32| format!("aag 6 1 2 0 3 1\n2\n4 13\n6 1\n{bad}\n8 6 4\n10 7 2\n12 11 9\ni0 init:r\nl0 r\n");
    let initial = |bad| {
        Design::new(aig::read(model(bad).as_bytes()).unwrap(), Maps::default()).names.word("r").unwrap().bits[0].initial
    };
    assert_eq!(initial(13), Some([7, 2].map(Signal::from_code)));
    assert_eq!(initial(4), None, "here the latch itself is read too");
}
