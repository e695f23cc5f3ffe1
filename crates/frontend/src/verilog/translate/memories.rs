//! Memories. A large one is an array; a small one has a register for each word, and a ROM is a table of constants.
//!
//! A read outside the declared range gives any value, and a write there is ignored.

use std::collections::BTreeMap;

use latchproof_btor::{NodeId, Op, Sort};

use super::{Translator, to_integer};
use crate::verilog::location::SourceError;
use crate::verilog::netlist::clocking::Trigger;
use crate::verilog::netlist::{Bit, Cell, MEMORY_CELL, Memory, to_number};

/// A memory of at most this many bits has a register for each word.
const MAX_EXPANDED_BIT_COUNT: usize = 2048;
/// With `prefers_arrays`, it must also have at most this many words.
const MAX_EXPANDED_WORD_COUNT: usize = 64;
/// The depth to which multiplexers are followed to find that all bits of a write enable are equal.
const MAX_ENABLE_DEPTH: usize = 8;

/// One write, with an address that is relative to the memory's first word.
#[derive(Clone, Copy)]
struct Write {
    is_enabled: NodeId,
    index: NodeId,
    data: NodeId,
    /// The bits that are written; `None` for all.
    mask: Option<NodeId>,
}

#[derive(Clone)]
pub struct MemoryState {
    pub memory_index: usize,
    /// The states: one array, or one for each word. A ROM has none.
    pub states: Vec<NodeId>,
    /// The contents in the current step, in the same form.
    pub contents: Vec<NodeId>,
    /// For each write port with a sampled clock, the states that hold its inputs of the previous step.
    sampled_writes: Vec<Option<Write>>,
}

fn get_index_width(memory: &Memory) -> u32 {
    memory.word_count.next_power_of_two().ilog2().max(1)
}

impl Translator<'_> {
    /// The initial bits of each word that has any, by index.
    fn collect_initial_words(&self, memory: &Memory) -> BTreeMap<usize, Vec<Bit>> {
        let mut words = BTreeMap::new();
        for cell in memory.initializers.iter().map(|&index| &self.netlist.cells[index]) {
            let first_index = i64::from(to_number(cell.get_port("ADDR")) as i32) - memory.first_address;
            for (index, data) in (first_index..).zip(cell.get_port("DATA").chunks(memory.width)) {
                let Some(index) = usize::try_from(index).ok().filter(|&index| index < memory.word_count) else {
                    continue;
                };
                let word = words.entry(index).or_insert_with(|| vec![Bit::Unknown; memory.width]);
                let is_written = |&offset: &usize| cell.get_port("EN").get(offset) != Some(&Bit::Constant(false));
                (0..data.len()).filter(is_written).for_each(|offset| word[offset] = data[offset]);
            }
        }
        words
    }

    fn add_array_state(&mut self, memory: &Memory, words: &BTreeMap<usize, Vec<Bit>>) -> NodeId {
        let (index_width, width) = (get_index_width(memory), memory.width as u32);
        let sort = Sort::array(index_width, Sort::bit_vector(width));
        // An array's words are numbered from 0, so it has the memory's name only if the addresses are too.
        let name = format!("{}{}", memory.name, if memory.first_address == 0 { "" } else { "$from_0" });
        let state = self.builder.add_state(sort, Some(name));
        let mut occurrence_counts: BTreeMap<&[Bit], usize> = BTreeMap::new();
        words.values().for_each(|word| *occurrence_counts.entry(word).or_default() += 1);
        let is_constant = |word: &[Bit]| word.iter().all(|bit| bit.as_constant().is_some());
        let Some((&most_common, _)) = occurrence_counts.iter().max_by_key(|entry| entry.1) else { return state };
        let default = Some(most_common).filter(|word| words.len() == memory.word_count && is_constant(word));
        let mut initial_value = match default {
            Some(word) => {
                let element = self.builder.constant(width, to_integer(word));
                self.builder.apply(Op::Fill(index_width), &[element])
            }
            None => self.builder.add_state(sort, None),
        };
        for (&index, word) in words.iter().filter(|(_, word)| Some(&word[..]) != default) {
            let (index, data) = (self.builder.constant(index_width, index), self.assemble_word(word));
            initial_value = self.builder.apply(Op::Write, &[initial_value, index, data]);
        }
        self.builder.set_init(state, initial_value);
        state
    }

    /// Creates the state of the memory of the cell `cell_index`. The result only orders the read ports after it.
    pub(super) fn translate_memory(&mut self, cell_index: usize) -> NodeId {
        let netlist = self.netlist;
        let memory_index = self.memory_indices[netlist.cells[cell_index].name.as_str()];
        let memory = &netlist.memories[memory_index];
        let words = self.collect_initial_words(memory);
        let is_rom = memory.write_ports.is_empty()
            && words.len() == memory.word_count
            && words.values().flatten().all(|bit| bit.as_constant().is_some());
        let unknown_word = vec![Bit::Unknown; memory.width];
        let states: Vec<NodeId> = if is_rom {
            Vec::new()
        } else if memory.word_count * memory.width <= MAX_EXPANDED_BIT_COUNT
            && (memory.word_count <= MAX_EXPANDED_WORD_COUNT || !self.setup.prefers_arrays)
        {
            (0..memory.word_count)
                .map(|index| self.add_initialized_state(words.get(&index).unwrap_or(&unknown_word)))
                .collect()
        } else {
            vec![self.add_array_state(memory, &words)]
        };
        let mut contents =
            if is_rom { words.values().map(|word| self.assemble_word(word)).collect() } else { states.clone() };

        let (mut sampled_writes, mut writes) = (Vec::new(), Vec::new());
        for port in memory.write_ports.iter().map(|&index| &netlist.cells[index]) {
            let trigger = netlist.find_trigger(port).filter(|&trigger| self.is_sampled(trigger));
            let mask_width = (!self.has_uniform_bits(port.get_port("EN"), MAX_ENABLE_DEPTH)).then_some(memory.width);
            let mut add_state = |width: usize| self.add_initialized_state(&vec![Bit::Constant(false); width]);
            let write = trigger.map(|_| Write {
                is_enabled: add_state(1),
                index: add_state(get_index_width(memory) as usize),
                data: add_state(memory.width),
                mask: mask_width.map(add_state),
            });
            sampled_writes.push(write);
            writes.push(write.zip(trigger).map(|(write, trigger)| {
                let tick = self.get_tick(trigger);
                Write { is_enabled: self.builder.and(tick, write.is_enabled), ..write }
            }));
        }
        self.apply_writes(memory, &mut contents, &writes);
        self.memories.insert(cell_index, MemoryState { memory_index, states, contents, sampled_writes });
        self.pending_memories.push(cell_index);
        self.builder.zero(1)
    }

    /// Connects the write ports of the memory of the cell `cell_index`.
    pub(super) fn complete_memory(&mut self, cell_index: usize) {
        let MemoryState { memory_index, states, mut contents, sampled_writes } = self.memories[&cell_index].clone();
        let (netlist, mut writes) = (self.netlist, Vec::new());
        let memory = &netlist.memories[memory_index];
        for (port, sampled) in memory.write_ports.iter().map(|&index| &netlist.cells[index]).zip(sampled_writes) {
            let write = self.evaluate_write_port(memory, port);
            if let Some(sampled) = sampled {
                let pairs =
                    [(sampled.is_enabled, write.is_enabled), (sampled.index, write.index), (sampled.data, write.data)];
                pairs
                    .into_iter()
                    .chain(sampled.mask.zip(write.mask))
                    .for_each(|(state, value)| self.builder.set_next(state, value));
            }
            writes
                .push(Some(write).filter(|_| sampled.is_none() && netlist.find_trigger(port) != Some(Trigger::Never)));
        }
        self.apply_writes(memory, &mut contents, &writes);
        states.into_iter().zip(contents).for_each(|(state, next)| self.set_next_value(state, next));
    }

    /// Whether all `bits` are equal by structure, following at most `depth` multiplexers.
    fn has_uniform_bits(&self, bits: &[Bit], depth: usize) -> bool {
        let drivers: Vec<_> = bits.iter().map(|&bit| self.netlist.find_driving_cell(bit)).collect();
        let is_from_uniform_multiplexer = |(index, _): (usize, usize)| {
            let cell = &self.netlist.cells[index];
            (cell.kind == "$mux" && drivers.iter().all(|driver| driver.is_some_and(|driver| driver.0 == index)))
                && ["A", "B"].iter().all(|port| self.has_uniform_bits(cell.get_port(port), depth - 1))
        };
        bits.iter().all(|&bit| bit == bits[0]) || (depth > 0 && drivers[0].is_some_and(is_from_uniform_multiplexer))
    }

    /// `address` without the bits that no word of `memory` needs, if the project's script removes them.
    fn truncate_address(&mut self, memory: &Memory, address: NodeId) -> NodeId {
        let Some(first_address) = usize::try_from(memory.first_address).ok().filter(|_| self.setup.truncates_addresses)
        else {
            return address;
        };
        let (width, needed_width) =
            (self.get_width(address), (first_address + memory.word_count).next_power_of_two().ilog2().max(1));
        if width <= needed_width {
            return address;
        }
        let removed_bits = self.builder.slice(address, width - 1, needed_width);
        if self.builder.model().get_constant(removed_bits).is_none_or(|value| value.bits() > 0) {
            let message = format!(
                "as `prep` specifies, addresses of `{}` are truncated to {needed_width} bits; with `prep -memx` a read out of range gives any value",
                memory.name
            );
            self.warnings.push(SourceError::new(memory.location, message));
        }
        self.builder.slice(address, needed_width - 1, 0)
    }

    /// The index of the word at `address`, and whether `memory` has that word.
    fn decode_address(&mut self, memory: &Memory, address: NodeId) -> (NodeId, NodeId) {
        let address = self.truncate_address(memory, address);
        let address_width = self.get_width(address);
        let mut index = address;
        if memory.first_address != 0 {
            // An address below the first wraps to an index above the last.
            let width = address_width.max(i64::BITS);
            let extended = self.resize(address, width, memory.first_address < 0 && address_width >= i32::BITS);
            let offset = self.builder.constant(width, memory.first_address.unsigned_abs());
            index = self.builder.apply(if memory.first_address < 0 { Op::Add } else { Op::Sub }, &[extended, offset]);
        }
        let width = self.get_width(index);
        let is_in_range = if width < usize::BITS && 1 << width <= memory.word_count {
            self.builder.ones(1)
        } else {
            let word_count = self.builder.constant(width, memory.word_count);
            self.builder.apply(Op::Ult, &[index, word_count])
        };
        (self.resize(index, get_index_width(memory), false), is_in_range)
    }

    fn evaluate_write_port(&mut self, memory: &Memory, port: &Cell) -> Write {
        let [address, data, enables] = ["ADDR", "DATA", "EN"].map(|name| self.evaluate_bits(port.get_port(name)));
        let (index, is_in_range) = self.decode_address(memory, address);
        let mask = Some(enables).filter(|_| !self.has_uniform_bits(port.get_port("EN"), MAX_ENABLE_DEPTH));
        let mut is_enabled = if mask.is_some() { self.is_nonzero(enables) } else { self.builder.slice(enables, 0, 0) };
        if self.netlist.find_trigger(port).is_none() {
            let message = format!("a write to the memory `{}` without a clock cannot be modelled", memory.name);
            is_enabled = self.add_unmodelled_value(1, SourceError::new(port.location, message));
        }
        Write { is_enabled: self.builder.and(is_enabled, is_in_range), index, data, mask }
    }

    /// Applies `writes`, one for each port, in order. Ports of different processes race, so either may win.
    fn apply_writes(&mut self, memory: &Memory, contents: &mut [NodeId], writes: &[Option<Write>]) {
        for (port_index, write) in writes.iter().enumerate() {
            let Some(mut write) = *write else { continue };
            let priorities = self.netlist.cells[memory.write_ports[port_index]].parameters.get_bits("PRIORITY_MASK");
            let racing_ports = (0..port_index).filter(|&earlier| priorities.get(earlier) != Some(&Bit::Constant(true)));
            for rival in racing_ports.filter_map(|earlier| writes[earlier]) {
                let is_same_word = self.builder.eq(rival.index, write.index);
                let is_collision = self.builder.and(is_same_word, rival.is_enabled);
                if self.get_constant_bit(is_collision) != Some(false) {
                    let does_rival_win = self.add_free_value(1);
                    let is_overwritten = self.builder.and(is_collision, does_rival_win);
                    let merged = rival.mask.map_or(rival.data, |mask| self.select_bits(mask, rival.data, write.data));
                    write.data = self.builder.ite(is_overwritten, merged, write.data);
                }
            }
            for (index, element) in contents.iter_mut().enumerate() {
                let is_array = self.builder.model().get_sort(*element).is_array();
                let (mut is_written, mut updated) = (write.is_enabled, write.data);
                if let Some(mask) = write.mask {
                    let old_word =
                        if is_array { self.builder.apply(Op::Read, &[*element, write.index]) } else { *element };
                    updated = self.select_bits(mask, write.data, old_word);
                }
                if is_array {
                    updated = self.builder.apply(Op::Write, &[*element, write.index, updated]);
                } else {
                    let index = self.builder.constant(get_index_width(memory), index);
                    let is_addressed = self.builder.eq(write.index, index);
                    is_written = self.builder.and(is_written, is_addressed);
                }
                *element = self.builder.ite(is_written, updated, *element);
            }
        }
    }

    /// The data of an asynchronous read port; `None` for a clocked one, or one that clocks its own memory.
    pub(super) fn translate_read_port(&mut self, port: &Cell) -> Option<NodeId> {
        let (cell_index, _) = self.netlist.find_driving_cell(*port.get_port(MEMORY_CELL).first()?)?;
        let state = self.memories.get(&cell_index).filter(|_| !port.parameters.is_set("CLK_ENABLE"))?;
        let (memory, contents) = (&self.netlist.memories[state.memory_index], state.contents.clone());
        let address = self.assemble_word(port.get_port("ADDR"));
        let (index, is_in_range) = self.decode_address(memory, address);
        let constant_index = self.builder.model().get_constant(index).and_then(|index| usize::try_from(index).ok());
        let word = match (&contents[..], constant_index) {
            (&[array], _) if self.builder.model().get_sort(array).is_array() => {
                self.builder.apply(Op::Read, &[array, index])
            }
            (_, Some(index)) => contents[index.min(contents.len() - 1)],
            _ => self.select_word(contents, index),
        };
        Some(self.define_only_if(is_in_range, word))
    }
}
