//! The flat word-level netlist of an elaborated design, in which each net has one driver.

pub mod clocking;
mod drivers;
mod flatten;
mod loops;
pub mod rtlil;
mod unknowns;

pub use self::flatten::build_netlist;
use super::location::Location;

/// One bit of a wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Net(u32);

impl Net {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Bit {
    Constant(bool),
    /// `x`
    Unknown,
    /// `z`
    HighImpedance,
    Net(Net),
}

impl Bit {
    pub fn as_constant(self) -> Option<bool> {
        if let Bit::Constant(value) = self { Some(value) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Driver {
    /// High impedance.
    None,
    /// Any value in each step.
    Free,
    /// Any value, the same in all steps.
    FreeConstant,
    /// Another bit. After [`build_netlist`], no cell input or [`Wire::bits`] refers to such a net.
    Bit(Bit),
    /// Bit `offset` of the output of the cell with this index.
    Cell { index: usize, offset: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Input,
    Output,
    Inout,
}

/// Names with their RTLIL constants, without the leading backslash.
#[derive(Clone, Debug, Default)]
pub struct Constants<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Constants<'a> {
    pub fn get_text(&self, name: &str) -> Option<&'a str> {
        self.0.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    pub fn get_bits(&self, name: &str) -> Vec<Bit> {
        self.get_text(name).and_then(rtlil::parse_constant).unwrap_or_default()
    }

    /// The low 64 bits as an unsigned number; 0 if absent.
    pub fn get_number(&self, name: &str) -> usize {
        to_number(&self.get_bits(name))
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.get_bits(name).contains(&Bit::Constant(true))
    }
}

/// The low 64 of `bits` as an unsigned number, with each non-constant bit as 0.
pub fn to_number(bits: &[Bit]) -> usize {
    bits.iter().rev().fold(0, |number, &bit| number << 1 | usize::from(bit == Bit::Constant(true)))
}

/// Truncates or extends `bits` to `width`.
pub fn resize_bits(bits: &[Bit], width: usize, is_signed: bool) -> Vec<Bit> {
    let fill = bits.last().copied().filter(|_| is_signed).unwrap_or(Bit::Constant(false));
    bits.iter().copied().chain(std::iter::repeat(fill)).take(width).collect()
}

#[derive(Clone, Debug, Default)]
pub struct Wire<'a> {
    /// The hierarchical name.
    pub name: String,
    /// Whether the source declares it.
    pub is_declared: bool,
    /// The wire's own nets, from the least significant.
    pub nets: Vec<Net>,
    /// The bits that give their values.
    pub bits: Vec<Bit>,
    /// The declared indices of the most and the least significant bit.
    pub range: [i64; 2],
    /// In a flat netlist, set only for the ports of the top module.
    pub direction: Option<Direction>,
    pub attributes: Constants<'a>,
    pub location: Option<Location>,
}

impl Wire<'_> {
    /// Whether it is universally quantified.
    pub fn is_universal(&self) -> bool {
        self.attributes.is_set("allconst") || self.attributes.is_set("allseq")
    }
}

/// An instance of a Yosys cell type, or one of the types that are defined here.
#[derive(Clone, Debug, Default)]
pub struct Cell<'a> {
    pub kind: &'a str,
    pub name: String,
    pub parameters: Constants<'a>,
    /// The inputs by port name. In a parsed module, the outputs too.
    pub ports: Vec<(&'a str, Vec<Bit>)>,
    pub output: Vec<Net>,
    pub location: Option<Location>,
}

/// The cell type of a net with conflicting drivers. Its name is the wire's.
pub const CONFLICT_CELL: &str = "conflict";
/// The cell type that stands for the contents of the [`Memory`] with its name. Its inputs are the write clocks.
pub const MEMORY_CELL: &str = "memory";
/// The cell type of a register behind `$past`.
pub const PAST_CELL: &str = "past";
/// The cell type that copies a clock for the registers that use both of its edges.
pub const DUAL_EDGE_CELL: &str = "dual edge";
/// The cell types with a clock.
pub const FLIP_FLOP_CELLS: &[&str] = &["$dff", "$dffe", "$adff", "$aldff", "$dffsr", "$ff", "$anyinit", PAST_CELL];
/// The cell types that are level-sensitive state.
pub const LATCH_CELLS: &[&str] = &["$dlatch", "$adlatch", "$dlatchsr"];
/// The cell types of probes and of Yosys's own assertions.
pub const STATEMENT_CELLS: &[&str] = &["$print", "$check", "$assert", "$assume", "$cover", "$live", "$fair"];

impl Cell<'_> {
    /// The bits of the input `port`; empty if the cell has none.
    pub fn get_port(&self, port: &str) -> &[Bit] {
        self.ports.iter().find(|entry| entry.0 == port).map_or(&[], |entry| &entry.1)
    }

    /// The input bits on which the output depends within one step.
    pub fn list_combinational_inputs(&self) -> impl Iterator<Item = Bit> {
        let is_delayed = FLIP_FLOP_CELLS.contains(&self.kind) && self.kind != PAST_CELL;
        self.ports
            .iter()
            .filter(move |entry| !is_delayed || !matches!(entry.0, "D" | "EN"))
            .flat_map(|entry| entry.1.iter().copied())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub name: String,
    pub width: usize,
    pub word_count: usize,
    pub first_address: i64,
    pub location: Option<Location>,
    /// The indices of its `$memwr` cells, by increasing priority.
    pub write_ports: Vec<usize>,
    /// The indices of its `$meminit` cells, by increasing priority.
    pub initializers: Vec<usize>,
}

#[derive(Debug, Default)]
pub struct Netlist<'a> {
    pub wires: Vec<Wire<'a>>,
    pub cells: Vec<Cell<'a>>,
    pub memories: Vec<Memory>,
    /// Indexed by net.
    drivers: Vec<Driver>,
    /// Indexed by net: the index of the wire that it belongs to, and its offset there.
    owners: Vec<Option<(u32, u32)>>,
    /// Indexed by net: the line that assigns it.
    assignment_locations: Vec<Option<Location>>,
    /// Whether a net has several tri-state drivers.
    pub has_tristate_bus: bool,
    /// The nets of each signal of `--cutpoint`.
    pub cut_nets: Vec<(String, Vec<Net>)>,
}

impl<'a> Netlist<'a> {
    pub fn get_driver(&self, net: Net) -> &Driver {
        &self.drivers[net.index()]
    }

    /// The index of the cell that drives `bit`, and the bit's offset in its output.
    pub fn find_driving_cell(&self, bit: Bit) -> Option<(usize, usize)> {
        let Bit::Net(net) = bit else { return None };
        if let Driver::Cell { index, offset } = *self.get_driver(net) { Some((index, offset as usize)) } else { None }
    }

    /// The wire that `net` belongs to, and its offset there.
    pub fn find_owner(&self, net: Net) -> Option<(&Wire<'a>, usize)> {
        self.owners[net.index()].map(|(index, offset)| (&self.wires[index as usize], offset as usize))
    }

    /// The line that assigns `net`, or else the line of the cell that computes `bit`.
    pub fn find_assignment_location(&self, net: Net, bit: Bit) -> Option<Location> {
        self.assignment_locations[net.index()].or_else(|| self.cells[self.find_driving_cell(bit)?.0].location)
    }

    fn add_net(&mut self, driver: Driver) -> Net {
        self.drivers.push(driver);
        self.owners.push(None);
        self.assignment_locations.push(None);
        Net(self.drivers.len() as u32 - 1)
    }

    /// Appends `cell` as the only driver of its output nets.
    fn add_cell(&mut self, cell: Cell<'a>) {
        for (offset, net) in (0..).zip(&cell.output) {
            self.drivers[net.index()] = Driver::Cell { index: self.cells.len(), offset };
        }
        self.cells.push(cell);
    }

    /// Appends a cell of one-bit operands, and returns its output.
    fn add_gate(&mut self, kind: &'a str, operands: &[Bit]) -> Bit {
        let output = self.add_net(Driver::None);
        let ports = ["A", "B", "S"].into_iter().zip(operands).map(|(port, &bit)| (port, vec![bit])).collect();
        self.add_cell(Cell { kind, ports, output: vec![output], ..Cell::default() });
        Bit::Net(output)
    }
}
