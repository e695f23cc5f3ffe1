//! Name resolution, and the size limit of the elaborated logic.

use latchproof_aig::{Builder, MAX_NODES, Signal, Translation};
use rustc_hash::FxHashMap;

use super::{ParseError, ParseResult};
use crate::names::split_index;
use crate::{Design, MAX_WIDTH, nearest};

/// Each suggestion takes a pass over all names.
const MAX_SUGGESTION_COUNT: usize = 5;
/// A few products of wide words would take gigabytes, so the gate limit grows with the circuit and the text.
const MIN_GATE_LIMIT: usize = 2_000_000;
const GATES_PER_NODE: usize = 16;
const GATES_PER_BYTE: usize = 100;

pub(super) struct Scope<'a> {
    design: &'a Design,
    pub builder: Builder,
    translation: Translation,
    definitions: FxHashMap<String, Vec<Signal>>,
    /// The bits of all values so far, which bound both time and memory.
    total_bit_count: usize,
    max_gate_count: usize,
    unknown_name_count: usize,
}

/// The length of the plain name that a text starts with, such as `core[1].queue[3]`.
pub(crate) fn name_length(text: &str) -> usize {
    let is_letter = |byte: u8| byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'$');
    let bytes = text.as_bytes();
    if text.starts_with("$past(") {
        let mut depth = 0;
        let is_last = |&byte: &u8| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0 && byte == b')'
        };
        return bytes.iter().position(is_last).map_or(0, |index| index + 1);
    }
    let mut length = usize::from(bytes.first().is_some_and(|&byte| is_letter(byte)));
    while let Some(&byte) = bytes.get(length).filter(|_| length > 0) {
        let digits = || bytes[length + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        length += match byte {
            _ if is_letter(byte) || byte.is_ascii_digit() || byte == b'.' => 1,
            b'[' if digits() > 0 && bytes.get(length + 1 + digits()) == Some(&b']') => digits() + 2,
            _ => break,
        };
    }
    length
}

/// Splits `l12` into its letter and its index.
fn parse_leaf_index(name: &str) -> Option<(u8, usize)> {
    let digits = name.strip_prefix(['i', 'l']).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))?;
    Some((name.as_bytes()[0], digits.parse().ok()?))
}

/// Whether a signal with this name must be written as an escaped identifier.
pub(crate) fn is_reserved(name: &str) -> bool {
    (name.starts_with('$') && !name.starts_with("$past("))
        || parse_leaf_index(name).is_some()
        || matches!(name, "let" | "induction" | "version")
}

impl<'a> Scope<'a> {
    pub fn new(design: &'a Design, text_length: usize) -> Scope<'a> {
        let graph = &design.circuit.graph;
        let (builder, translation) = (Builder::with_leaves_of(graph), Translation::by_position(graph, graph));
        let max_gate_count =
            MAX_NODES.min(MIN_GATE_LIMIT + GATES_PER_NODE * graph.node_count() + GATES_PER_BYTE * text_length);
        Scope {
            design,
            builder,
            translation,
            definitions: FxHashMap::default(),
            total_bit_count: 0,
            max_gate_count,
            unknown_name_count: 0,
        }
    }

    /// Counts `values` values of `width` bits against the limits.
    pub fn reserve_bits(&mut self, values: usize, width: usize) -> ParseResult<()> {
        self.total_bit_count = self.total_bit_count.saturating_add(values.saturating_mul(width));
        if width > MAX_WIDTH {
            Err(ParseError::Syntax(format!("a value is wider than the limit of {MAX_WIDTH} bits")))
        } else if self.total_bit_count > 4 * self.max_gate_count
            || self.builder.graph().gate_count() > self.max_gate_count
        {
            Err(ParseError::Syntax(format!("the logic is larger than the limit of {} gates", self.max_gate_count)))
        } else {
            Ok(())
        }
    }

    pub fn define(&mut self, name: &str, bits: Vec<Signal>) -> ParseResult<()> {
        let is_defined = parse_leaf_index(name).is_some() || name == "$initstate" || name.contains('[');
        if is_defined
            || (self.design.names.word(name).is_some() && !is_reserved(name))
            || self.definitions.contains_key(name)
        {
            return Err(ParseError::Syntax(format!("`{name}` is already defined")));
        }
        self.definitions.insert(name.into(), bits);
        Ok(())
    }

    /// The bits of a name, or those of `range`, which has the declared left and right index. An escaped name is always the design's.
    pub fn resolve(&mut self, name: &str, is_escaped: bool, range: Option<[i64; 2]>) -> ParseResult<Vec<Signal>> {
        if let Some(found) = self.lookup_bits(name, is_escaped, range) {
            return found;
        }
        let (word, index) = split_index(name).map_or((name, None), |(word, index)| (word, Some([index as i64; 2])));
        if let Some(found) = index.filter(|_| range.is_none()).and_then(|_| self.lookup_bits(word, is_escaped, index)) {
            return found;
        }
        self.unknown_name_count += 1;
        let names = self.design.names.words().iter().map(|word| word.name.as_str());
        let hint = if self.unknown_name_count <= MAX_SUGGESTION_COUNT { nearest(word, names) } else { String::new() };
        Err(ParseError::UnknownName(format!("the model has no signal `{name}`{hint}")))
    }

    pub fn has_word(&self, name: &str) -> bool {
        self.design.names.word(name).is_some()
    }

    /// The words `name[0]`, `name[1]` and so on of an expanded memory, or the bits of the word `name`.
    pub fn resolve_elements(
        &mut self,
        name: &str,
        is_escaped: bool,
        range: Option<[i64; 2]>,
    ) -> ParseResult<Vec<Vec<Signal>>> {
        let is_renumbered = |word: &crate::Word| word.to_bit_index(0) != Some(0);
        if self.design.names.word(name).is_some_and(is_renumbered) {
            return Err(ParseError::Syntax(format!("`{name}` does not end at bit 0, and so needs a constant index")));
        }
        let names = (0..).map(|index| format!("{name}[{index}]")).take_while(|word| self.has_word(word));
        let names: Vec<String> = names.collect();
        let is_expanded = self.design.lowered.as_ref().is_none_or(|lowered| !lowered.is_abstracted_memory(name));
        let elements: Vec<Vec<Signal>> = if !is_expanded {
            let cause = format!("memory `{name}` is abstracted; index it by a signal that the design reads it at");
            return Err(ParseError::UnknownName(cause));
        } else if !names.is_empty() {
            names.iter().map(|word| self.resolve(word, true, range)).collect::<ParseResult<_>>()?
        } else if range.is_none() {
            self.resolve(name, is_escaped, None)?.into_iter().map(|bit| vec![bit]).collect()
        } else {
            return Err(ParseError::UnknownName(format!("the model has no memory `{name}`")));
        };
        elements.iter().try_for_each(|element| self.reserve_bits(16, element.len()))?;
        Ok(elements)
    }

    fn lookup_bits(
        &mut self,
        name: &str,
        is_escaped: bool,
        range: Option<[i64; 2]>,
    ) -> Option<ParseResult<Vec<Signal>>> {
        let Design { circuit, names, .. } = self.design;
        let graph = &circuit.graph;
        let missing = |[left, right]: [i64; 2]| {
            ParseError::UnknownName(format!("the model lacks bits of `{name}[{left}:{right}]`"))
        };
        let reversed = |[left, right]: [i64; 2]| {
            ParseError::Syntax(format!("`{name}[{left}:{right}]` must have its higher bit first"))
        };
        let leaf = match parse_leaf_index(name) {
            Some((b'i', index)) if index < graph.input_count() => Some(graph.input(index)),
            Some((b'l', index)) if index < graph.latch_count() => Some(graph.latch(index)),
            _ => names.first_step().filter(|_| name == "$initstate"),
        };
        let local_bits =
            leaf.as_ref().map(std::slice::from_ref).or_else(|| self.definitions.get(name).map(Vec::as_slice));
        if let Some(bits) = local_bits.filter(|_| !is_escaped) {
            let range @ [high, low] = range.unwrap_or([bits.len() as i64 - 1, 0]);
            let selected = usize::try_from(low).ok().and_then(|low| bits.get(low..=high as usize));
            return Some(if low > high {
                Err(reversed(range))
            } else {
                selected.map(Vec::from).ok_or_else(|| missing(range))
            });
        }
        let word = names.word(name)?;
        let range = range
            .unwrap_or_else(|| [word.bits[word.bits.len() - 1].index, 0].map(|index| word.to_declared_index(index)));
        let mut copy = |signal: Signal, builder: &mut Builder| self.translation.copy(graph, signal, builder);
        let bits = match range.map(|index| word.to_bit_index(index)) {
            [Some(high), Some(low)] if low > high => Err(reversed(range)),
            [Some(high), Some(low)] => word.slice(low, high).ok_or_else(|| missing(range)),
            // Stored invariants number the bits of `reg [7:4] r` from 0, which no declared index can be taken for.
            [None, None] if range[1] >= 0 => {
                word.slice(range[1] as usize, range[0].max(0) as usize).ok_or_else(|| missing(range))
            }
            _ => Err(missing(range)),
        };
        Some(bits.map(|bits| bits.iter().map(|bit| bit.build(&mut self.builder, &mut copy)).collect()))
    }
}
