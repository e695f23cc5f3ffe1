//! Which arrays are abstracted and which addresses are tracked, as data and as text.

use std::fmt;

use num_bigint::BigUint;
use rustc_hash::FxHashSet;

use crate::model::{Model, NodeId};
use crate::op::Op;
use crate::parse::{ParseError, quote};
use crate::sort::{MAX_INDEX_WIDTH, Sort};

/// Arrays of at most this many bits are expanded by default.
pub const DEFAULT_MAX_EXPANDED_BITS: u64 = 512;

/// The maximum [`Prophecy::delay`].
pub const MAX_DELAY: usize = 64;

const MAX_ADDRESS_COUNT: usize = 256;

/// What each line of the text form starts with. It is a comment to the parser of invariants.
const LINE_PREFIX: &str = "# arrays:";

/// A prophecy variable: a constant of the run that guesses the index of one particular access.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prophecy {
    /// A read, whose index is guessed; or an equality of arrays, for which an index of a difference is guessed.
    pub access: NodeId,
    /// One-bit nodes with their values. The guess is about the last step in which all have them.
    pub trigger: Vec<(NodeId, bool)>,
    /// That step is at least this many steps before the failure.
    pub delay: usize,
}

/// An index that is constant throughout a run. It applies to each one-dimensional abstracted array of its width.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TrackedAddress {
    /// A number.
    Constant {
        /// The index width.
        width: u32,
        /// The index.
        value: BigUint,
    },
    /// A node that [never changes](Model::mark_frozen_nodes).
    Frozen(NodeId),
    /// A prophecy variable.
    Prophecy(Prophecy),
}

/// An abstraction of a [simplified](Model::simplify) model, whose nodes it refers to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Abstraction {
    /// Arrays of more bits than this are abstracted.
    pub max_expanded_bits: u64,
    /// The tracked addresses. Where several are equal, a read takes the word of the first.
    pub addresses: Vec<TrackedAddress>,
}

impl Default for Abstraction {
    fn default() -> Abstraction {
        Abstraction { max_expanded_bits: DEFAULT_MAX_EXPANDED_BITS, addresses: Vec::new() }
    }
}

impl Model {
    /// Marks, by node index, the bit-vectors that read only constants and states that are their own `next`.
    pub fn mark_frozen_nodes(&self) -> Vec<bool> {
        let mut is_frozen = Vec::with_capacity(self.node_count());
        for (id, node) in self.nodes() {
            is_frozen.push(match node.op {
                _ if node.sort.is_array() => false,
                Op::Input(_) => false,
                Op::State(index) => self.states[index as usize].next == Some(id),
                _ => node.operands().iter().all(|operand| is_frozen[operand.index()]),
            });
        }
        is_frozen
    }
}

impl Abstraction {
    /// The abstraction that expands every array, and so is exact.
    pub const EXACT: Abstraction = Abstraction { max_expanded_bits: u64::MAX, addresses: Vec::new() };

    /// Marks the abstracted array nodes, by node index. The rows of a nested array are abstracted with it.
    pub fn mark_abstracted_nodes(&self, model: &Model) -> Vec<bool> {
        let get_row_shape = |sort: Sort| Some((sort.index_widths().next_back()?, sort.width()));
        let sorts = || model.nodes().map(|(_, node)| node.sort);
        let large_shapes: FxHashSet<(u32, u32)> =
            sorts().filter(|sort| sort.bit_count() > self.max_expanded_bits).filter_map(get_row_shape).collect();
        sorts().map(|sort| get_row_shape(sort).is_some_and(|shape| large_shapes.contains(&shape))).collect()
    }

    /// Whether `address` refers to nodes of `model` of the required kinds.
    pub fn is_applicable(&self, model: &Model, address: &TrackedAddress) -> bool {
        let exists = |node: NodeId| node.index() < model.node_count();
        match address {
            TrackedAddress::Constant { width, .. } => (1..=MAX_INDEX_WIDTH).contains(width),
            TrackedAddress::Frozen(node) => exists(*node) && model.mark_frozen_nodes()[node.index()],
            TrackedAddress::Prophecy(Prophecy { access, trigger, delay }) => {
                let is_tracked_array = |array: NodeId| {
                    self.mark_abstracted_nodes(model)[array.index()] && model.get_sort(array).dimension_count() == 1
                };
                (exists(*access) && matches!(model.node(*access).op, Op::Read | Op::Eq))
                    && is_tracked_array(model.node(*access).operands[0])
                    && trigger.iter().all(|&(node, _)| exists(node) && model.get_sort(node) == Sort::BOOLEAN)
                    && *delay <= MAX_DELAY
            }
        }
    }

    /// Reads the abstraction from the `# arrays:` lines of `text`, if it has any.
    pub fn parse(text: &str, model: &Model) -> Result<Option<Abstraction>, ParseError> {
        let mut parsed: Option<Abstraction> = None;
        for (content, line) in text.lines().zip(1..) {
            // In an AIGER trace, the line is inside a comment of that format.
            let Some(content) = content.trim().trim_start_matches("c ").strip_prefix(LINE_PREFIX) else { continue };
            let abstraction = parsed.get_or_insert_default();
            if abstraction.parse_line(&content.split_whitespace().collect::<Vec<_>>(), model).is_none() {
                let cause = format!("{} does not describe an array abstraction of this model", quote(content.trim()));
                return Err(ParseError { line, cause });
            }
        }
        Ok(parsed)
    }

    fn parse_line(&mut self, tokens: &[&str], model: &Model) -> Option<()> {
        let parse_node = |token: &str| Some(NodeId::new(token.strip_prefix('n')?.parse::<u32>().ok()? as usize));
        let parse_literal = |token: &&str| Some((parse_node(token.trim_start_matches('!'))?, !token.starts_with('!')));
        let address = match *tokens {
            ["expand", bits] if self.addresses.is_empty() => {
                self.max_expanded_bits = bits.parse().ok()?;
                return Some(());
            }
            ["constant", value, "width", width] if value.len() <= MAX_INDEX_WIDTH as usize => {
                TrackedAddress::Constant { width: width.parse().ok()?, value: value.parse().ok()? }
            }
            ["frozen", node] => TrackedAddress::Frozen(parse_node(node)?),
            ["prophecy", access, "delay", delay, ref trigger @ ..] => TrackedAddress::Prophecy(Prophecy {
                access: parse_node(access)?,
                trigger: trigger.iter().map(parse_literal).collect::<Option<_>>()?,
                delay: delay.parse().ok()?,
            }),
            _ => return None,
        };
        (self.addresses.len() < MAX_ADDRESS_COUNT && self.is_applicable(model, &address))
            .then(|| self.addresses.push(address))
    }
}

/// The lines that [`Abstraction::parse`] reads.
impl fmt::Display for Abstraction {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{LINE_PREFIX} expand {}", self.max_expanded_bits)?;
        self.addresses.iter().try_for_each(|address| writeln!(formatter, "{LINE_PREFIX} {address}"))
    }
}

impl fmt::Display for TrackedAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TrackedAddress::Constant { width, value } => write!(formatter, "constant {value} width {width}"),
            TrackedAddress::Frozen(node) => write!(formatter, "frozen n{}", node.index()),
            TrackedAddress::Prophecy(Prophecy { access, trigger, delay }) => {
                write!(formatter, "prophecy n{} delay {delay}", access.index())?;
                (trigger.iter()).try_for_each(|(node, value)| {
                    write!(formatter, " {}n{}", if *value { "" } else { "!" }, node.index())
                })
            }
        }
    }
}
