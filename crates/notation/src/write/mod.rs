//! Writing an invariant in a design's names. The text is exact: it parses to an equivalent invariant.
//!
//! Clauses that are equivalent to [`equalities`] or [`ranges`] of words are written as those, and so are the gates of
//! [`arithmetic`] predicates. What is left is one line for each clause. Gates get definitions, in the [`formatter`] of the text or of SystemVerilog.

mod arithmetic;
mod equalities;
mod formatter;
mod ranges;

use std::collections::BTreeSet;

use latchproof_aig::Signal;
use latchproof_engine::{Clause, Invariant};

use self::formatter::{Dialect, Formatter, UNNAMED_PREFIX};
use crate::{Design, Names};

/// The lines of an invariant, which [`read_candidates`](crate::read_candidates) reads.
pub fn write_invariant(invariant: &Invariant, design: &Design) -> Vec<String> {
    let formatter = Formatter::new(invariant, &design.names, Dialect::Text);
    let induction = (invariant.induction > 1).then(|| format!("induction {}", invariant.induction));
    let definitions = formatter.format_definitions().map(|(name, value)| format!("let {name} = {value}"));
    induction.into_iter().chain(definitions).chain(format_claims(invariant, &formatter)).collect()
}

/// The same as assertions, to be included at the end of the top module.
pub fn write_assertions(invariant: &Invariant, design: &Design) -> Vec<String> {
    let formatter = Formatter::new(invariant, &design.names, Dialect::SystemVerilog);
    let mut lines = vec!["// An invariant that latchproof has proved. Include it at the end of the top module.".into()];
    lines.extend((invariant.induction > 1).then(|| format!("// It is inductive over {} steps.", invariant.induction)));
    lines.extend(formatter.format_declarations());
    // `$past` is legal only in a clocked block.
    let clock = formatter.find_past_clock();
    lines.extend(clock.iter().map(|clock| format!("always @({clock}) begin")));
    let [net_type, process] = if clock.is_some() { ["  automatic logic", " "] } else { ["wire", "always @*"] };
    let guard: String = formatter.list_resets().iter().map(|reset| format!(" if (!({reset}))")).collect();
    let wires = formatter.format_definitions().map(|(name, value)| format!("{net_type} {name} = {value};"));
    let assertions =
        format_claims(invariant, &formatter).into_iter().map(|claim| format!("{process}{guard} assert ({claim});"));
    lines.extend(wires.chain(assertions).map(|line| match line.contains(UNNAMED_PREFIX) {
        true => format!("// Reads a signal that has no name in the design: {}", line.replace(UNNAMED_PREFIX, "")),
        false => line,
    }));
    lines.extend(clock.map(|_| "end".into()));
    lines
}

fn format_claims(invariant: &Invariant, formatter: &Formatter) -> Vec<String> {
    let mut clauses: BTreeSet<Clause> =
        invariant.clauses.iter().flat_map(|clause| rewrite_masked_latches(clause, formatter.names)).collect();
    let mut lines = ranges::extract_ranges(&mut clauses, formatter, false);
    lines.extend(equalities::extract_equalities(&mut clauses, formatter));
    lines.extend(ranges::extract_ranges(&mut clauses, formatter, true));
    let mut rest = Vec::from_iter(clauses);
    rest.sort_by_key(Vec::len);
    lines.extend(rest.iter().map(|clause| formatter.format_clause(clause, None)));
    if lines.is_empty() { vec!["1".into()] } else { lines }
}

/// The latch of an uninitialised register is 0 in step 0, and equals the register afterwards. Returns sorted clauses
/// that are equivalent to `clause` when each such latch is read as its register.
fn rewrite_masked_latches(clause: &[Signal], names: &Names) -> Vec<Clause> {
    let is_masked = |signal: &Signal| names.home(signal.node()).is_some_and(|(_, bit)| bit.initial.is_some());
    let mut clauses = vec![clause.to_vec()];
    if let Some(is_first) = names.first_step().filter(|_| clause.iter().any(is_masked)) {
        clauses[0].push(is_first);
        if !clause.iter().any(|signal| is_masked(signal) && signal.is_inverted()) {
            clauses.push(clause.iter().copied().filter(|signal| !is_masked(signal)).chain([!is_first]).collect());
        }
    }
    clauses.retain_mut(|clause| {
        clause.sort_unstable();
        clause.dedup();
        clause.windows(2).all(|pair| pair[0] != !pair[1])
    });
    clauses
}
