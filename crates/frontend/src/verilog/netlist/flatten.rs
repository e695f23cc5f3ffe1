//! Inlining the module hierarchy. Connections keep their direction, so that a second driver is never merged away.

use latchproof_notation::nearest;
use rustc_hash::FxHashMap;

use super::drivers::DriverTable;
use super::rtlil::{Module, Modules, unescape_name};
use super::{Bit, Cell, DUAL_EDGE_CELL, Direction, Driver, MEMORY_CELL, Memory, Net, Netlist, PAST_CELL, Wire, loops};
use crate::verilog::location::{Result, SourceError};
use crate::verilog::source::instrument::{MARKER_ATTRIBUTE, Marker};

/// The maximum number of nets in a flat netlist.
const MAX_NET_COUNT: usize = 1 << 27;

/// A module instance that has not been inlined yet.
struct Instance<'m, 'a> {
    module: &'m Module<'a>,
    /// The instance path, with a trailing dot; empty for the top module.
    prefix: String,
    ports: Vec<(&'a str, Vec<Bit>)>,
}

struct Flattener<'m, 'a> {
    modules: &'m Modules<'a>,
    netlist: Netlist<'a>,
    drivers: DriverTable,
    pending_instances: Vec<Instance<'m, 'a>>,
}

/// Flattens the hierarchy below the module `top`, and frees the signals named by `cutpoints`.
pub fn build_netlist<'a>(
    modules: &Modules<'a>,
    top: &str,
    markers: &[Marker],
    cutpoints: &[String],
) -> Result<Netlist<'a>> {
    let module =
        modules.values().find(|module| module.attributes.is_set("top")).or_else(|| modules.get(&*format!("\\{top}")));
    let module =
        module.ok_or_else(|| SourceError::new(None, format!("Yosys has not elaborated the module `{top}`")))?;
    let pending_instances = vec![Instance { module, prefix: String::new(), ports: Vec::new() }];
    let mut flattener =
        Flattener { modules, netlist: Netlist::default(), drivers: DriverTable::default(), pending_instances };
    while let Some(instance) = flattener.pending_instances.pop() {
        flattener.inline_instance(&instance)?;
    }
    flattener.apply_attributes(markers)?;
    flattener.apply_cutpoints(cutpoints)?;
    let Flattener { mut netlist, drivers, .. } = flattener;
    drivers.resolve_shared_nets(&mut netlist);
    netlist.bypass_connections();
    loops::split_cells_in_loops(&mut netlist);
    Ok(netlist)
}

impl<'m, 'a> Flattener<'m, 'a> {
    /// Adds the wires of `instance` and connects its ports. Returns the flat net of each of the module's nets.
    fn inline_wires(&mut self, instance: &Instance<'m, 'a>) -> Vec<Net> {
        let (is_top, is_blackbox) = (instance.prefix.is_empty(), instance.module.attributes.is_set("blackbox"));
        let mut flat_nets = Vec::with_capacity(instance.module.net_count);
        for wire in &instance.module.wires {
            let port = wire.direction.and_then(|_| instance.ports.iter().find(|port| port.0 == wire.name));
            let outer_bits = port.map_or(&[][..], |port| &port.1);
            for offset in 0..wire.nets.len() {
                let outer_bit = outer_bits.get(offset).copied();
                if let (Some(Direction::Inout), Some(Bit::Net(shared_net))) = (wire.direction, outer_bit) {
                    flat_nets.push(shared_net);
                    continue;
                }
                let net = self.netlist.add_net(Driver::None);
                self.netlist.owners[net.index()] = Some((self.netlist.wires.len() as u32, offset as u32));
                flat_nets.push(net);
                match (wire.direction, outer_bit) {
                    (Some(Direction::Input), _) if is_top => self.add_driver(net, Driver::Free),
                    (Some(Direction::Output), Some(Bit::Net(outer_net))) => {
                        self.add_driver(outer_net, Driver::Bit(Bit::Net(net)))
                    }
                    (Some(Direction::Input | Direction::Inout), Some(bit)) => self.add_driver(net, Driver::Bit(bit)),
                    _ => {}
                }
            }
            let nets = flat_nets[flat_nets.len() - wire.nets.len()..].to_vec();
            if is_blackbox && wire.direction != Some(Direction::Input) {
                nets.iter().for_each(|&net| self.add_driver(net, Driver::Free));
            }
            let (name, direction) = (format!("{}{}", instance.prefix, wire.name), wire.direction.filter(|_| is_top));
            // Yosys gives a black box one set of ports, whatever the parameters of the instance.
            let is_declared = wire.is_declared && !is_blackbox;
            self.netlist.wires.push(Wire { name, nets, direction, is_declared, ..wire.clone() });
        }
        flat_nets
    }

    fn add_driver(&mut self, net: Net, driver: Driver) {
        self.drivers.add_driver(&mut self.netlist, net, driver);
    }

    fn connect(&mut self, targets: &[Bit], sources: &[Bit]) {
        for (&target, &source) in targets.iter().zip(sources) {
            if let Bit::Net(net) = target {
                self.add_driver(net, Driver::Bit(source));
            }
        }
    }

    fn inline_instance(&mut self, instance: &Instance<'m, 'a>) -> Result<()> {
        let Instance { module, prefix, .. } = instance;
        if self.netlist.drivers.len() + module.net_count > MAX_NET_COUNT {
            return Err(SourceError::new(
                None,
                format!("the design has more than the limit of {MAX_NET_COUNT} signal bits"),
            ));
        }
        let flat_nets = self.inline_wires(instance);
        let map_bits = |bits: &[Bit]| -> Vec<Bit> {
            bits.iter()
                .map(|&bit| if let Bit::Net(net) = bit { Bit::Net(flat_nets[net.index()]) } else { bit })
                .collect()
        };
        for [targets, sources] in &module.connections {
            self.connect(&map_bits(targets), &map_bits(sources));
        }
        let mut memories: FxHashMap<String, (Memory, Net)> = FxHashMap::default();
        for memory in &module.memories {
            let flat_memory = Memory { name: format!("{prefix}{}", memory.name), ..memory.clone() };
            memories.insert(memory.name.clone(), (flat_memory, self.netlist.add_net(Driver::None)));
        }
        for cell in &module.cells {
            let ports = cell.ports.iter().map(|(port, bits)| (*port, map_bits(bits))).collect();
            let mut cell = Cell {
                name: format!("{prefix}{}", cell.name),
                ports,
                parameters: cell.parameters.clone(),
                output: Vec::new(),
                ..*cell
            };
            if let Some(module) = self.modules.get(cell.kind) {
                self.pending_instances.push(Instance { module, prefix: format!("{}.", cell.name), ports: cell.ports });
                continue;
            } else if !cell.kind.starts_with('$') {
                return Err(SourceError::new(
                    cell.location,
                    format!("the module `{}` is not defined", unescape_name(cell.kind)),
                ));
            }
            let memory_id = cell.parameters.get_text("MEMID").map(|id| id.trim_matches('"').replace("\\\\", "\\"));
            if let Some((memory, net)) = memory_id.and_then(|id| memories.get_mut(unescape_name(&id))) {
                match cell.kind {
                    "$memrd" | "$memrd_v2" => cell.ports.push((MEMORY_CELL, vec![Bit::Net(*net)])),
                    "$meminit" | "$meminit_v2" => memory.initializers.push(self.netlist.cells.len()),
                    _ => memory.write_ports.push(self.netlist.cells.len()),
                }
            }
            self.add_primitive_cell(cell);
        }
        for (memory, net) in module.memories.iter().filter_map(|memory| memories.remove(&memory.name)) {
            self.add_memory(memory, net);
        }
        Ok(())
    }

    fn add_primitive_cell(&mut self, mut cell: Cell<'a>) {
        let is_output = |port: &str| matches!(port, "Y" | "Q") || (port == "DATA" && cell.kind.starts_with("$memrd"));
        let output_index = cell.ports.iter().position(|entry| is_output(entry.0));
        let output_bits = output_index.map(|index| cell.ports.remove(index).1).unwrap_or_default();
        for bit in &output_bits {
            let net = if let Bit::Net(net) = *bit { net } else { self.netlist.add_net(Driver::None) };
            self.netlist.assignment_locations[net.index()] = cell.location;
            cell.output.push(net);
        }
        let output_owner = cell.output.first().and_then(|&net| self.netlist.find_owner(net));
        let is_past = output_owner.is_some_and(|(wire, _)| !wire.is_declared && wire.name.contains("$past$"));
        match cell.kind {
            "$buf" | "$_BUF_" => return self.connect(&output_bits, cell.get_port("A")),
            "$anyseq" | "$anyconst" => {
                let driver = if cell.kind == "$anyseq" { Driver::Free } else { Driver::FreeConstant };
                return cell.output.iter().for_each(|&net| self.add_driver(net, driver.clone()));
            }
            "$tribuf" => {
                let (data, enable) = (cell.get_port("A").to_vec(), cell.get_port("EN").to_vec());
                cell.ports = vec![("A", vec![Bit::HighImpedance; data.len()]), ("B", data), ("S", enable)];
                cell.kind = "$mux";
            }
            "$dff" | "$ff" if is_past => cell.kind = PAST_CELL,
            _ => {}
        }
        for (offset, &net) in (0..).zip(&cell.output) {
            self.add_driver(net, Driver::Cell { index: self.netlist.cells.len(), offset });
        }
        self.netlist.cells.push(cell);
    }

    fn add_memory(&mut self, mut memory: Memory, net: Net) {
        let cells = &self.netlist.cells;
        memory.write_ports.sort_by_key(|&index| cells[index].parameters.get_number("PORTID"));
        memory.initializers.sort_by_key(|&index| cells[index].parameters.get_number("PRIORITY"));
        let clocks = memory.write_ports.iter().flat_map(|&index| cells[index].get_port("CLK")).copied().collect();
        let (name, ports) = (memory.name.clone(), vec![("CLK", clocks)]);
        self.netlist.add_cell(Cell {
            kind: MEMORY_CELL,
            name,
            ports,
            output: vec![net],
            location: memory.location,
            ..Cell::default()
        });
        self.netlist.memories.push(memory);
    }

    /// Gives their drivers to the marker variables and to the signals with Yosys's formal attributes.
    fn apply_attributes(&mut self, markers: &[Marker]) -> Result<()> {
        for index in 0..self.netlist.wires.len() {
            let Wire { attributes, nets, .. } = &self.netlist.wires[index];
            let marker = attributes
                .get_text(MARKER_ATTRIBUTE)
                .and_then(|_| markers.get(attributes.get_number(MARKER_ATTRIBUTE)));
            let driver = match marker {
                Some(Marker::Unsupported(error)) => return Err(error.clone()),
                _ if self.netlist.wires[index].is_universal() => Driver::Free,
                _ if attributes.is_set("gclk") => Driver::Free,
                Some(Marker::Zero) => Driver::Bit(Bit::Constant(false)),
                Some(Marker::DualEdgeClock) => {
                    let (output, driver) = (nets.clone(), self.netlist.get_driver(nets[0]).clone());
                    let ports = vec![("A", vec![Bit::Net(self.netlist.add_net(driver))])];
                    self.netlist.add_cell(Cell { kind: DUAL_EDGE_CELL, ports, output, ..Cell::default() });
                    continue;
                }
                Some(Marker::InitialStep) => {
                    let output = nets.clone();
                    self.netlist.add_cell(Cell { kind: "$initstate", output, ..Cell::default() });
                    continue;
                }
                Some(Marker::FreeValue { is_constant: true, .. }) => Driver::FreeConstant,
                Some(_) => Driver::Free,
                None if attributes.is_set("anyconst") => Driver::FreeConstant,
                None if attributes.is_set("anyseq") => Driver::Free,
                None => continue,
            };
            for net in nets {
                // `read_slang` ties a variable that nothing assigns to its initial value.
                match self.netlist.drivers[net.index()] {
                    Driver::Cell { .. } | Driver::Bit(Bit::Net(_)) if !attributes.is_set("gclk") => {}
                    _ => self.netlist.drivers[net.index()] = driver.clone(),
                }
            }
        }
        Ok(())
    }

    fn apply_cutpoints(&mut self, cutpoints: &[String]) -> Result<()> {
        for name in cutpoints {
            let declared_wires = || self.netlist.wires.iter().filter(|wire| wire.is_declared);
            let mut nets: Vec<Net> =
                declared_wires().filter(|wire| wire.name == *name).flat_map(|wire| wire.nets.clone()).collect();
            if let Some(memory) = self.netlist.cells.iter().find(|cell| cell.kind == MEMORY_CELL && cell.name == *name)
            {
                let read_ports =
                    self.netlist.cells.iter().filter(|cell| cell.get_port(MEMORY_CELL) == [Bit::Net(memory.output[0])]);
                nets.extend(read_ports.flat_map(|cell| &cell.output));
            } else if nets.is_empty() {
                let hint = nearest(name, declared_wires().map(|wire| wire.name.as_str()));
                return Err(SourceError::new(
                    None,
                    format!("--cutpoint {name}: the design has no signal `{name}`{hint}"),
                ));
            }
            for &net in &nets {
                self.drivers.replace_drivers(&mut self.netlist, net, Driver::Free);
            }
            self.netlist.cut_nets.push((name.clone(), nets));
        }
        Ok(())
    }
}
