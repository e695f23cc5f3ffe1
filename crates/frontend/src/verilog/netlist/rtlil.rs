//! A parser for the RTLIL text that Yosys writes after `proc`.

use std::iter::Peekable;
use std::str::SplitAsciiWhitespace;

use rustc_hash::FxHashMap;

use super::{Bit, Cell, Constants, Direction, Memory, Net, Wire};
use crate::verilog::location::{Location, Result, SourceError};
use crate::verilog::source::instrument::HIGH_IMPEDANCE_ATTRIBUTE;

/// A module, whose nets are numbered from 0.
#[derive(Debug, Default)]
pub struct Module<'a> {
    pub attributes: Constants<'a>,
    pub wires: Vec<Wire<'a>>,
    pub wire_indices: FxHashMap<&'a str, usize>,
    pub net_count: usize,
    pub cells: Vec<Cell<'a>>,
    pub memories: Vec<Memory>,
    /// Each pair is a target and its source.
    pub connections: Vec<[Vec<Bit>; 2]>,
}

pub type Modules<'a> = FxHashMap<&'a str, Module<'a>>;
type Words<'a> = Peekable<SplitAsciiWhitespace<'a>>;

/// The bits of `4'01xz` or of a decimal 32-bit integer, from the least significant.
pub fn parse_constant(text: &str) -> Option<Vec<Bit>> {
    let Some((width, digits)) = text.split_once('\'') else {
        let value: i64 = text.parse().ok()?;
        return Some((0..32).map(|index| Bit::Constant(value >> index & 1 == 1)).collect());
    };
    let parse_digit = |digit: u8| match digit {
        b'0' | b'1' => Bit::Constant(digit == b'1'),
        b'z' => Bit::HighImpedance,
        _ => Bit::Unknown,
    };
    let mut bits: Vec<Bit> = digits.trim_start_matches('s').bytes().rev().map(parse_digit).collect();
    let fill = bits.last().copied().filter(|bit| bit.as_constant().is_none()).unwrap_or(Bit::Constant(false));
    bits.resize(width.parse().ok()?, fill);
    Some(bits)
}

/// A name from the source starts with a backslash, and one that Yosys has generated with `$`.
pub fn unescape_name(name: &str) -> &str {
    name.strip_prefix('\\').unwrap_or(name)
}

/// Splits `\NAME value` at the start of `text`, skipping the flags of a parameter.
fn split_entry(text: &str) -> (&str, &str) {
    let text = ["signed ", "unsized ", "real "].iter().fold(text, |text, flag| text.strip_prefix(flag).unwrap_or(text));
    let (name, value) = text.split_once(' ').unwrap_or((text, ""));
    (unescape_name(name), value)
}

impl<'a> Module<'a> {
    fn parse_signal(&self, words: &mut Words) -> Option<Vec<Bit>> {
        let word = words.next()?;
        if word == "{" {
            let mut parts = Vec::new();
            while words.next_if_eq(&"}").is_none() {
                parts.push(self.parse_signal(words)?);
            }
            return Some(parts.into_iter().rev().flatten().collect());
        }
        if !word.starts_with(['\\', '$']) {
            return parse_constant(word);
        }
        let wire = &self.wires[*self.wire_indices.get(word)?];
        if wire.attributes.get_text(HIGH_IMPEDANCE_ATTRIBUTE).is_some() {
            return Some(vec![Bit::HighImpedance]);
        }
        let mut nets = &wire.nets[..];
        if let Some(selector) = words.next_if(|word| word.starts_with('[')) {
            let selector = selector.trim_matches(['[', ']']);
            let (high, low) = selector.split_once(':').unwrap_or((selector, selector));
            nets = nets.get(low.parse().ok()?..=high.parse().ok()?)?;
        }
        Some(nets.iter().copied().map(Bit::Net).collect())
    }

    /// Parses the rest of a `wire` or `memory` line. Returns `None` if it is malformed or too wide.
    fn parse_declaration(&mut self, is_memory: bool, mut words: Words<'a>, mut wire: Wire<'a>) -> Option<()> {
        let (mut width, mut offset, mut word_count, mut is_ascending) = (1, 0, 0, false);
        let name = loop {
            let word = words.next()?;
            let mut take_number = || words.next()?.parse::<i64>().ok();
            match word {
                "width" => width = take_number().filter(|&width| width <= latchproof_btor::MAX_WIDTH.into())?,
                "offset" => offset = take_number()?,
                "size" => word_count = take_number()? as usize,
                "input" => wire.direction = take_number().map(|_| Direction::Input),
                "output" => wire.direction = take_number().map(|_| Direction::Output),
                "inout" => wire.direction = take_number().map(|_| Direction::Inout),
                "upto" => is_ascending = true,
                "signed" => {}
                name => break name,
            }
        };
        wire.name = unescape_name(name).into();
        if is_memory {
            let (name, width, location) = (wire.name, width as usize, wire.location);
            self.memories.push(Memory {
                name,
                width,
                word_count,
                first_address: offset,
                location,
                ..Memory::default()
            });
            return Some(());
        }
        wire.is_declared =
            name.starts_with('\\') && !["$func$", "$mem2", "latchproof$"].iter().any(|part| name.contains(part));
        wire.range = if is_ascending { [offset, offset + width - 1] } else { [offset + width - 1, offset] };
        wire.nets = (self.net_count..self.net_count + width as usize).map(|index| Net(index as u32)).collect();
        self.net_count += width as usize;
        self.wire_indices.insert(name, self.wires.len());
        self.wires.push(wire);
        Some(())
    }
}

/// Parses `text`. `find_location` maps the value of a `src` attribute to the user's file and line.
pub fn parse_modules<'a>(text: &'a str, find_location: impl Fn(&str) -> Option<Location>) -> Result<Modules<'a>> {
    let (mut modules, mut module, mut module_name) = (Modules::default(), Module::default(), "");
    let (mut pending_attributes, mut cell) = (Constants::default(), None::<Cell>);
    for line in text.lines().map(str::trim) {
        let (keyword, rest) = line.split_once(' ').unwrap_or((line, ""));
        if keyword == "attribute" {
            pending_attributes.0.push(split_entry(rest));
            continue;
        }
        let attributes = std::mem::take(&mut pending_attributes);
        let location = attributes.get_text("src").and_then(&find_location);
        let mut words = rest.split_ascii_whitespace().peekable();
        let parse_line = || {
            match (keyword, &mut cell) {
                ("module", None) => (module_name, module.attributes) = (rest, attributes),
                ("wire" | "memory", None) => {
                    module.parse_declaration(
                        keyword == "memory",
                        words,
                        Wire { attributes, location, ..Wire::default() },
                    )?;
                }
                ("cell", None) => {
                    let (kind, name) = (words.next()?, unescape_name(words.next()?).into());
                    cell = Some(Cell { kind, name, location, ..Cell::default() });
                }
                ("parameter", Some(cell)) => cell.parameters.0.push(split_entry(rest)),
                ("connect", Some(cell)) => {
                    cell.ports.push((unescape_name(words.next()?), module.parse_signal(&mut words)?))
                }
                ("connect", None) => {
                    let connection = [module.parse_signal(&mut words)?, module.parse_signal(&mut words)?];
                    module.connections.push(connection);
                }
                ("end", Some(_)) => module.cells.extend(cell.take()),
                ("end", None) => drop(modules.insert(module_name, std::mem::take(&mut module))),
                ("parameter" | "autoidx" | "#" | "", None) => {}
                _ => return None,
            }
            Some(())
        };
        parse_line().ok_or_else(|| match keyword {
            "wire" => SourceError::new(
                location,
                format!("a signal is wider than the limit of {} bits", latchproof_btor::MAX_WIDTH),
            ),
            _ => SourceError::new(location, format!("unexpected line in the netlist from Yosys: `{line:.100}`")),
        })?;
    }
    Ok(modules)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_ranges_slices_and_concatenations() {
        let text =
            "module \\m\n wire width 4 upto offset 2 input 1 \\a\n wire width 4 $b\n connect $b { 2'z \\a [2:1] }\nend";
        let modules = parse_modules(text, |_| None).unwrap();
        let module = &modules["\\m"];
        assert_eq!((module.wires[0].range, module.wires[1].is_declared), ([2, 5], false));
        assert_eq!(
            module.connections[0][1],
            [Bit::Net(Net(1)), Bit::Net(Net(2)), Bit::HighImpedance, Bit::HighImpedance]
        );
    }
}
