//! Precedence, declarations, clocks and refusals.

use latchproof_sva::{Assertion, Clock, Directive, Scope};

use crate::{parse_with, tokenise};

const DECLARATIONS: [&str; 12] = [
    "sequence twice(x); x ##1 x; endsequence",
    "sequence plain; a ##1 b; endsequence : plain",
    "property follows(x, y, n = 2); x |-> ##[1:n] y; endproperty",
    "property select(x); x[0] |-> s.x; endproperty",
    "property typed(logic [3:0] x, y, untyped z); x |-> y ##1 z; endproperty",
    "property clocked(event e, sequence s); @e disable iff (rst) s |=> b; endproperty",
    "sequence other_clock; @(posedge clk2) a; endsequence",
    "property counted; int n; (a, n = 1) |=> n == 1; endproperty",
    "property forever_a; a and nexttime forever_a; endproperty",
    "property choose; case (s) 0, 1: a; default: b; endcase endproperty",
    "clocking falling @(negedge clk); endclocking",
    "default disable iff (default_rst);",
];

fn parse(property: &str) -> Assertion {
    parse_with(Directive::Assert, &DECLARATIONS, property).unwrap_or_else(|error| panic!("{property}: {error}"))
}

fn assert_same(pairs: &[(&str, &str)]) {
    for (text, expected) in pairs {
        assert_eq!(parse(text), parse(expected), "{text}");
    }
}

#[test]
fn operators_have_the_precedence_of_the_standard() {
    assert_same(&[
        ("a && b[*2] ##1 c", "((a && b)[*2]) ##1 c"),
        ("##1 a[*2] ##2 b", "(##1 (a[*2])) ##2 b"),
        ("a throughout b ##1 c within d", "(a throughout (b ##1 c)) within d"),
        ("a within b intersect c and d or e", "(((a within b) intersect c) and d) or e"),
        ("not a ##1 b and c", "(not (a ##1 b)) and c"),
        ("nexttime a or b", "(nexttime a) or b"),
        ("a or b iff c until d implies e", "((a or b) iff c) until (d implies e)"),
        ("a or b |-> c |=> d until e", "(a or b) |-> (c |=> (d until e))"),
        ("a |-> always b or c |-> d", "a |-> (always ((b or c) |-> d))"),
        ("if (a) if (b) c else d |-> e", "if (a) (if (b) c else (d |-> e))"),
        ("eventually a", "s_eventually a"),
        ("a |=> b", "a ##1 1 |-> b"),
        ("a[*] ##[+] b[+] ##[*] c", "a[*0:$] ##[1:$] b[*1:$] ##[0:$] c"),
    ]);
}

#[test]
fn operands_and_counts_keep_their_text() {
    let assertion = parse("(a || b) && !f(c, d[1:0]) |-> ##[p::N:W ? 2 : 3] (q.and() == {x, y}) ##(W - 1) |v");
    assert_eq!(assertion.operands, ["(a || b) && !f(c, d[1:0])", "q.and() == {x, y}", "|v"]);
    assert_eq!(assertion.counts, ["p::N", "W ? 2:3", "W - 1"]);
}

#[test]
fn instances_are_replaced_by_their_bodies() {
    assert_same(&[
        ("plain[*2] |-> plain()", "(a ##1 b)[*2] |-> a ##1 b"),
        ("twice(twice(a or b))", "((a or b) ##1 (a or b)) ##1 ((a or b) ##1 (a or b))"),
        ("follows(y, x)", "y |-> ##[1:2] x"),
        ("follows(a, .n($), .y(b[*2]))", "a |-> ##[1:$] b[*2]"),
        ("follows(a, b, N + 1)", "a |-> ##[1:N + 1] b"),
        ("select(u.v[1])", "u.v[1][0] |-> s.x"),
        ("typed(a, b, c)", "type(logic [3:0])'(a) |-> type(logic [3:0])'(b) ##1 c"),
        ("clocked(negedge clk2, plain)", "@(negedge clk2) disable iff (rst) a ##1 b |=> b"),
        ("$past(a, , , @(posedge clk)) && $rose(b, @(posedge clk))", "$past(a) && $rose(b)"),
        ("choose", "if ((s) == (0) || (s) == (1)) a else b"),
    ]);
}

#[test]
fn packages_are_found_by_name_and_by_import() {
    let (mut package, mut scope) = (Scope::default(), Scope::default());
    package.declare(&tokenise(DECLARATIONS[0])).unwrap();
    package.declare(&tokenise("property pair(x); twice(x); endproperty")).unwrap();
    package.declare(&tokenise("property late(x); ##DELAY x; endproperty")).unwrap();
    scope.add_package("checks", &package, &["DELAY", "x"]);
    let parse_in = |scope: &Scope, text| {
        latchproof_sva::parse(Directive::Assert, &tokenise(text), scope, Some(&["posedge", "clk"])).unwrap()
    };
    assert_eq!(parse_in(&scope, "checks::late(a)").counts, ["checks::DELAY"]);
    assert_eq!(parse_in(&scope, "checks::pair(a)").property, parse("a ##1 a").property);
    scope.import("checks", "pair");
    assert_eq!(parse_in(&scope, "pair(a)").property, parse("a ##1 a").property);
}

#[test]
fn explicit_clocks_and_disable_conditions_override_the_defaults() {
    let get_context = |text| {
        let Assertion { clock, clock_enable, disable, .. } = parse(text);
        let Clock { is_rising, signal } = clock.unwrap();
        format!("{is_rising} {signal} {clock_enable:?} {}", disable.unwrap())
    };
    assert_eq!(get_context("a"), "true clk None (default_rst)");
    assert_eq!(get_context("@falling disable iff (!rst_n) a"), "false clk None !rst_n");
    assert_eq!(get_context("@(posedge bus.clk iff en) a"), "true bus.clk Some(1) (default_rst)");
    assert_eq!(get_context("other_clock"), "true clk2 None (default_rst)");
}

#[test]
fn unsupported_constructs_are_refused_by_name() {
    let deep = "not ".repeat(10_000) + "a";
    let exponential = "twice(".repeat(40) + "a" + &")".repeat(40);
    for (property, expected_token, expected) in [
        ("a |-> counted", 2, "local variables"),
        ("(a, v = 1) |-> b", 2, "match items"),
        ("forever_a", 0, "recursive"),
        ("@(posedge clk) a ##1 @(posedge clk2) b", 8, "several clocks"),
        ("other_clock |=> b", 1, "several clocks"),
        ("$rose(a, @falling)", 4, "several clocks"),
        ("@(clk) a", 0, "`@(clk)`"),
        ("@(posedge clk or posedge rst) a", 0, "clocking event"),
        ("plain.matched", 0, "`.matched`"),
        ("$rose(plain.triggered)", 0, "inside `$rose`"),
        ("falling.a", 0, "clocking block member"),
        ("accept_on(a) b", 0, "`accept_on`"),
        ("a dist {0, 1}", 1, "`dist`"),
        ("a |-> disable iff (r) b", 2, "whole property"),
        ("disable iff (r) clocked(posedge clk, a)", 5, "nested"),
        ("(not a) ##1 b", 4, "needs a sequence"),
        ("plain[->1]", 1, "Boolean"),
        ("!(a ##1 b)", 3, "`##`"),
        ("eventually [1:$] a", 0, "bounded range"),
        ("twice(a, b)", 0, "only 1"),
        ("follows(a)", 0, "`y`"),
        ("a |->", 1, "ends"),
        (&deep, 200, "nested operators"),
    ] {
        let error = parse_with(Directive::Assert, &DECLARATIONS, property).unwrap_err();
        assert!(error.message.contains(expected) && error.token_index == expected_token, "{property}: {error:?}");
    }
    assert!(parse_with(Directive::Assert, &DECLARATIONS, &exponential).unwrap_err().message.contains("expands"));
    let error = latchproof_sva::parse(Directive::Assert, &["a", "|=>", "b"], &Scope::default(), None).unwrap_err();
    assert!(error.message.contains("no clock"));
}

#[test]
fn a_body_does_not_capture_the_names_of_an_inner_block() {
    for (name, property, is_refused) in [
        ("b", "plain", true),
        ("x", "twice(a)", false),
        ("clk", "a", true),
        ("clk", "@(posedge clk) a", false),
        ("default_rst", "a", true),
        ("plain", "plain[->1]", false),
    ] {
        let mut scope = Scope::default();
        for item in DECLARATIONS.iter().chain(&["default clocking falling;"]) {
            scope.declare(&tokenise(item)).unwrap();
        }
        scope.hide_name(name);
        let result = latchproof_sva::parse(Directive::Assert, &tokenise(property), &scope, None);
        assert_eq!(result.is_err(), is_refused, "{name} in {property}: {result:?}");
    }
}

#[test]
fn mutated_text_gives_an_assertion_or_an_error() {
    let mut rng = fastrand::Rng::with_seed(1);
    let property = "@(posedge clk) disable iff (r) follows(a[->1], .y(##$clog2(N) b[*2:$])) or nexttime [2] choose";
    let (mut accepted_count, mut refused_count) = (0, 0);
    for _ in 0..5_000 {
        let mut texts: Vec<Vec<&str>> = DECLARATIONS.iter().chain([&property]).map(|text| tokenise(text)).collect();
        for _ in 0..2 {
            let index = if rng.bool() { DECLARATIONS.len() } else { rng.usize(..texts.len()) };
            let tokens = &mut texts[index];
            let [source, target] = [(); 2].map(|()| rng.usize(..tokens.len()));
            match rng.u32(..3) {
                0 => tokens.truncate(target + 2),
                1 => tokens.insert(target, tokens[source]),
                _ => tokens[target] = tokens[source],
            }
        }
        let (property, mut scope) = (texts.pop().unwrap(), Scope::default());
        let declared = texts.iter().try_for_each(|item| scope.declare(item));
        match declared.and_then(|()| latchproof_sva::parse(Directive::Assert, &property, &scope, None)) {
            Ok(_) => accepted_count += 1,
            Err(_) => refused_count += 1,
        }
    }
    assert!(accepted_count > 100 && refused_count > 100, "{accepted_count} accepted, {refused_count} refused");
}
