//! Reducing each net to one driver: tri-state buses become logic, and connections are bypassed.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Bit, CONFLICT_CELL, Cell, Driver, Net, Netlist};

/// The drivers of the nets that have several.
#[derive(Default)]
pub struct DriverTable {
    shared_nets: BTreeMap<Net, Vec<Driver>>,
    /// For each net that was analysed, the bit that is true where it is not `z`.
    enables: FxHashMap<Net, Bit>,
}

impl DriverTable {
    pub fn add_driver(&mut self, netlist: &mut Netlist, net: Net, driver: Driver) {
        match &mut netlist.drivers[net.index()] {
            first @ Driver::None => *first = driver,
            first if *first == driver => {}
            first => self.shared_nets.entry(net).or_insert_with(|| vec![first.clone()]).push(driver),
        }
    }

    pub fn replace_drivers(&mut self, netlist: &mut Netlist, net: Net, driver: Driver) {
        self.shared_nets.remove(&net);
        netlist.drivers[net.index()] = driver;
    }

    /// The bits through which `z` can reach `net`, and the select bit if they are the two inputs of a multiplexer.
    fn list_tristate_sources(
        netlist: &Netlist,
        sources: &BTreeMap<Net, Vec<Bit>>,
        net: Net,
    ) -> (Vec<Bit>, Option<Bit>) {
        match *netlist.get_driver(net) {
            _ if sources.contains_key(&net) => (sources[&net].clone(), None),
            Driver::None => (vec![Bit::HighImpedance], None),
            Driver::Bit(bit) => (vec![bit], None),
            Driver::Cell { index, offset } if netlist.cells[index].kind == "$mux" => {
                let cell = &netlist.cells[index];
                (["A", "B"].map(|port| cell.get_port(port)[offset as usize]).into(), Some(cell.get_port("S")[0]))
            }
            Driver::Cell { index, offset } if netlist.cells[index].kind == "$pmux" => {
                let cell = &netlist.cells[index];
                let cases = cell.get_port("B").iter().skip(offset as usize).step_by(cell.output.len());
                (std::iter::once(&cell.get_port("A")[offset as usize]).chain(cases).copied().collect(), None)
            }
            _ => (vec![Bit::Constant(true)], None),
        }
    }

    fn get_enable(&self, bit: Bit) -> Bit {
        match bit {
            Bit::HighImpedance => Bit::Constant(false),
            Bit::Net(net) => self.enables.get(&net).copied().unwrap_or(Bit::Constant(true)),
            _ => Bit::Constant(true),
        }
    }

    /// Builds the logic that is true where `root` is not `z`.
    fn build_enable(&mut self, netlist: &mut Netlist, sources: &BTreeMap<Net, Vec<Bit>>, root: Net) -> Bit {
        let mut stack = vec![(root, false)];
        while let Some((net, is_expanded)) = stack.pop() {
            let (bits, select) = Self::list_tristate_sources(netlist, sources, net);
            if !is_expanded {
                // The provisional entry ends a cycle.
                if let std::collections::hash_map::Entry::Vacant(entry) = self.enables.entry(net) {
                    entry.insert(Bit::Constant(true));
                    stack.push((net, true));
                    stack.extend(
                        bits.iter().filter_map(|&bit| if let Bit::Net(net) = bit { Some((net, false)) } else { None }),
                    );
                }
                continue;
            }
            let enables: Vec<Bit> = bits.iter().map(|&bit| self.get_enable(bit)).collect();
            let enable = match (select, netlist.find_driving_cell(Bit::Net(net))) {
                _ if enables.iter().all(|&enable| enable == enables[0]) => enables[0],
                (Some(select), _) => netlist.add_gate("$mux", &[enables[0], enables[1], select]),
                (None, Some((index, _))) if !sources.contains_key(&net) => {
                    let cases = netlist.cells[index].get_port("S").to_vec().into_iter().zip(&enables[1..]);
                    cases.fold(enables[0], |rest, (select, &enable)| netlist.add_gate("$mux", &[rest, enable, select]))
                }
                _ => enables[1..].iter().fold(enables[0], |rest, &enable| netlist.add_gate("$or", &[rest, enable])),
            };
            self.enables.insert(net, enable);
        }
        self.get_enable(Bit::Net(root))
    }

    /// A shared net has the value on which its enabled drivers agree, and otherwise any value. Two drivers that are
    /// always enabled are a conflict, which is refused if a property depends on it.
    pub fn resolve_shared_nets(mut self, netlist: &mut Netlist) {
        let mut sources: BTreeMap<Net, Vec<Bit>> = BTreeMap::new();
        for (net, drivers) in std::mem::take(&mut self.shared_nets) {
            sources.insert(net, drivers.into_iter().map(|driver| Bit::Net(netlist.add_net(driver))).collect());
        }
        for (&net, bits) in &sources {
            self.build_enable(netlist, &sources, net);
            let owner = netlist.find_owner(net).map(|(wire, _)| (wire.name.clone(), wire.location));
            let (name, declaration_location) = owner.unwrap_or_default();
            let location = netlist.assignment_locations[net.index()].or(declaration_location);
            if bits.iter().filter(|&&bit| self.get_enable(bit) == Bit::Constant(true)).count() > 1 {
                netlist.add_cell(Cell { kind: CONFLICT_CELL, name, output: vec![net], location, ..Cell::default() });
                continue;
            }
            netlist.has_tristate_bus = true;
            let [mut drives_zero, mut drives_one] = [Bit::Constant(false); 2];
            for &bit in bits {
                let (enable, inverse) = (self.get_enable(bit), netlist.add_gate("$not", &[bit]));
                for (drives_value, has_value) in [(&mut drives_zero, inverse), (&mut drives_one, bit)] {
                    let is_driving = netlist.add_gate("$and", &[enable, has_value]);
                    *drives_value = netlist.add_gate("$or", &[*drives_value, is_driving]);
                }
            }
            let is_determined = netlist.add_gate("$xor", &[drives_zero, drives_one]);
            let value = netlist.add_gate("$mux", &[Bit::Unknown, drives_one, is_determined]);
            netlist.drivers[net.index()] = Driver::Bit(value);
        }
    }
}

impl Netlist<'_> {
    /// Makes cells and wires refer to constants, cell outputs and free nets only. A net that is tied to `x` or `z`
    /// becomes free, so that all its readers see one value.
    pub(super) fn bypass_connections(&mut self) {
        for wire in &self.wires {
            for (net, initial_bit) in wire.nets.iter().zip(wire.attributes.get_bits("init")) {
                if self.drivers[net.index()] == Driver::None {
                    self.drivers[net.index()] = Driver::Bit(initial_bit);
                }
            }
        }
        let mut origins: Vec<Option<Bit>> = vec![None; self.drivers.len()];
        let mut path = Vec::new();
        for start in 0..self.drivers.len() {
            let mut net = Net(start as u32);
            let origin = loop {
                if let Some(origin) = origins[net.index()] {
                    break origin;
                }
                // The provisional origin ends a cycle of connections, which nothing drives.
                origins[net.index()] = Some(Bit::Net(net));
                path.push(net);
                match self.drivers[net.index()] {
                    Driver::Bit(Bit::Net(source)) => net = source,
                    Driver::Bit(constant @ Bit::Constant(_)) => break constant,
                    _ => break Bit::Net(net),
                }
            };
            path.drain(..).for_each(|net| origins[net.index()] = Some(origin));
            if let Bit::Net(net) = origin
                && matches!(self.drivers[net.index()], Driver::Bit(_))
            {
                self.drivers[net.index()] = Driver::Free;
            }
        }
        let get_origin = |net: Net| origins[net.index()].unwrap_or(Bit::Unknown);
        for bit in self.cells.iter_mut().flat_map(|cell| &mut cell.ports).flat_map(|port| &mut port.1) {
            if let Bit::Net(net) = *bit {
                *bit = get_origin(net);
            }
        }
        self.wires.iter_mut().for_each(|wire| wire.bits = wire.nets.iter().copied().map(get_origin).collect());
    }
}
