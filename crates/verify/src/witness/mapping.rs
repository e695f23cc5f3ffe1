//! The two maps of a witness circuit: shared leaves, and interventions.
//!
//! Each is read from a block in the comment, else from the symbols, and otherwise has a default.

use latchproof_aig::{Circuit, Signal, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rejection::Rejection;

/// Converts the literals of an AIGER file to the signals of the circuit that was read from it.
struct FileLiterals<'a> {
    circuit: &'a Circuit,
    /// Empty unless the file's inputs and latches were renumbered.
    renumbered_leaves: FxHashMap<u32, Signal>,
}

impl FileLiterals<'_> {
    fn new(circuit: &Circuit) -> FileLiterals<'_> {
        let leaves = circuit.graph.leaves().map(|leaf| leaf.signal());
        FileLiterals { circuit, renumbered_leaves: circuit.file_literals.iter().copied().zip(leaves).collect() }
    }

    /// The signal of `literal`, if it is an input, a latch or, in a file that was not renumbered, a gate.
    fn find_signal(&self, literal: u32) -> Option<Signal> {
        if self.renumbered_leaves.is_empty() {
            (2..2 * self.circuit.graph.node_count()).contains(&(literal as usize)).then(|| Signal::from_code(literal))
        } else {
            self.renumbered_leaves.get(&(literal & !1)).map(|&leaf| leaf ^ (literal & 1 == 1))
        }
    }
}

/// The pairs of a comment block `KEYWORD n`, or else of the symbols that contain `sign` and a literal.
/// The first literal of a pair is the witness's, and the second is one of `other`.
fn read_pairs(
    witness: &Circuit,
    other: &Circuit,
    keyword: &str,
    sign: char,
) -> Result<Option<Vec<(Signal, Signal)>>, Rejection> {
    let (witness_literals, other_literals) = (FileLiterals::new(witness), FileLiterals::new(other));
    let find_signal = |literals: &FileLiterals, literal: u32| {
        let build_error = || format!("the witness's {keyword} has literal {literal}, which is constant or undefined");
        literals.find_signal(literal).ok_or_else(|| Rejection::Mismatch(build_error()))
    };
    let comment = String::from_utf8_lossy(&witness.comment);
    let (mut lines, mut pairs) = (comment.lines(), Vec::new());
    if let Some(count) = lines.find_map(|line| line.strip_prefix(keyword)?.trim().parse::<usize>().ok()) {
        for line in lines.take(count) {
            let mut numbers = line.split_whitespace().map(str::parse::<u32>);
            let (Some(Ok(first)), Some(Ok(second))) = (numbers.next(), numbers.next()) else {
                return Err(Rejection::Mismatch(format!("a line of the witness's {keyword} is not two literals")));
            };
            pairs.push((find_signal(&witness_literals, first)?, find_signal(&other_literals, second)?));
        }
        return Ok(Some(pairs));
    }
    for symbol in &witness.symbols {
        let leaf = match symbol.kind {
            SymbolKind::Input => witness.graph.input(symbol.position),
            SymbolKind::Latch => witness.graph.latch(symbol.position),
            _ => continue,
        };
        let suffix = symbol.name.split_once(sign).map_or("", |(_, suffix)| suffix.trim_start());
        if let Some(Ok(literal)) = suffix.split(|character: char| !character.is_ascii_digit()).next().map(str::parse) {
            pairs.push((leaf, find_signal(&other_literals, literal)?));
        }
    }
    Ok(Some(pairs).filter(|pairs| !pairs.is_empty()))
}

/// Pairs of a leaf of the witness and a leaf of the model. By default they are paired by index.
pub(super) fn read_shared_leaves(model: &Circuit, witness: &Circuit) -> Result<Vec<(Signal, Signal)>, Rejection> {
    let pairs = read_pairs(witness, model, "MAPPING", '=')?.unwrap_or_else(|| {
        let (inputs, latches) =
            (witness.graph.inputs().zip(model.graph.inputs()), witness.graph.latches().zip(model.graph.latches()));
        inputs.chain(latches).map(|(witness_leaf, model_leaf)| (witness_leaf.signal(), model_leaf.signal())).collect()
    });
    // A gate, or a leaf that is mapped twice, would exclude states of the model from the checks.
    let (mut witness_leaves, mut model_leaves) = (FxHashSet::default(), FxHashSet::default());
    for (witness_leaf, model_leaf) in pairs.iter().map(|(left, right)| (left.node(), right.node())) {
        if witness.graph.operands(witness_leaf).or(model.graph.operands(model_leaf)).is_some() {
            return Err(Rejection::Mismatch("the witness maps a literal that is no input or latch".into()));
        } else if !witness_leaves.insert(witness_leaf) || !model_leaves.insert(model_leaf) {
            return Err(Rejection::Mismatch("the witness maps an input or latch twice".into()));
        }
    }
    Ok(pairs)
}

/// Pairs of a source and a target in the witness. In a justice or fairness signal, the target has the
/// value of the source in the second state. By default each latch is the source of its next-state signal.
pub(super) fn read_interventions(witness: &Circuit) -> Result<Vec<(Signal, Signal)>, Rejection> {
    Ok(read_pairs(witness, witness, "INTERVENTION", '<')?.unwrap_or_else(|| {
        let pairs = witness.graph.latches().zip(&witness.latches).map(|(node, latch)| (node.signal(), latch.next));
        pairs.filter(|(_, next)| !next.is_constant()).collect()
    }))
}
