//! And-inverter graphs, sequential circuits over them, and the AIGER 1.9 format.
//!
//! Every [`Graph`] is numbered as binary AIGER numbers it: the constant, the inputs, the latches,
//! then the gates, each after the nodes that it reads. A pass over a circuit is therefore a plain
//! loop, however deep the logic is.

mod builder;
mod circuit;
mod graph;
mod read;
mod signal;
mod simulate;
mod table;
mod write;

pub use builder::{Builder, Translation};
pub use circuit::{Circuit, Latch, PropertyId, Reset, Symbol, SymbolKind};
pub use graph::{Graph, NodeKind};
pub use read::{MAX_NODES, MAX_UNPACKED_BYTES, Place, ReadError, is_aiger, read, unpack};
pub use signal::{Node, PerNode, Signal};
pub use simulate::{Simulator, Word, broadcast};
pub use table::{Table, TableKey};
pub use write::{Format, write};
