//! Random designs whose simulation has no races.
//!
//! The text is read with `FORMAL` defined by latchproof, and without by the simulator, for which each statement sets
//! a flag. No `x` reaches a condition or an index, where a simulator would pick one branch.

use fastrand::Rng;

use super::expression::{Operand, choose, generate_constant, generate_expression};

/// The macros that the designs use.
pub const PRELUDE: &str = "`ifdef FORMAL
`define CHECK(label, keyword, condition, action) label: keyword (condition) action;
`define UNIQUE unique
`define RUNNING 1
`else
`define CHECK(label, keyword, condition, action) label = !(condition);
`define UNIQUE
`define RUNNING ($time > 2)
`endif
module counter #(parameter STEP = 1) (input clk, input enable, output top_bit);
  reg [2:0] count = 0;
  always @(`EDGE clk) if (`RUNNING && enable) count <= count + STEP;
  assign top_bit = count[2];
endmodule
";

/// The ports of each design.
pub const PORTS: &str = "input clk, input clk2, input gate, input rst, input [15:0] data";

/// What the comparison observes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ObservationKind {
    Signal,
    /// A signal in which an `x` must be free in the circuit, such as a read out of range.
    FreeSignal,
    CombinationalStatement,
    ClockedStatement,
}

pub struct Observation {
    pub name: String,
    pub kind: ObservationKind,
}

/// Which constructs a design may use.
#[derive(Clone, Copy, Debug)]
pub struct Features {
    pub has_multiple_clocks: bool,
    /// Whether constructs that only `read_slang` reads are allowed.
    pub has_slang_constructs: bool,
}

pub struct RandomDesign {
    /// The items of its module.
    pub body: String,
    pub observations: Vec<Observation>,
}

struct Generator {
    rng: Rng,
    features: Features,
    design: RandomDesign,
    /// The signals that are never `x`.
    defined: Vec<Operand>,
    /// Those, and the signals that may be `x`.
    readable: Vec<Operand>,
}

/// Generates the design of `seed`.
pub fn generate_design(seed: u64, features: Features) -> RandomDesign {
    let design = RandomDesign { body: String::new(), observations: Vec::new() };
    let mut generator =
        Generator { rng: Rng::with_seed(seed), features, design, defined: Vec::new(), readable: Vec::new() };
    for offset in [0, 4, 8] {
        let input = generator.declare("wire", None, "");
        generator.emit(format!("assign {} = data >> {offset};", input.name));
        generator.publish(input, true);
    }
    // Registers are declared first, so that the logic can feed back.
    let registers: Vec<(Operand, bool)> =
        (0..generator.rng.usize(1..4)).map(|_| generator.declare_register()).collect();
    for _ in 0..generator.rng.usize(2..6) {
        generator.generate_item();
    }
    registers.iter().for_each(|(register, is_defined)| generator.drive_register(register, *is_defined));
    for _ in 0..generator.rng.usize(1..3) {
        generator.generate_statement();
    }
    generator.design
}

impl Generator {
    fn emit(&mut self, item: String) {
        self.design.body += &format!("  {item}\n");
    }

    fn observe(&mut self, prefix: &str, kind: ObservationKind) -> String {
        let name = format!("{prefix}{}", self.design.observations.len());
        self.design.observations.push(Observation { name: name.clone(), kind });
        name
    }

    /// Declares an observed signal with a random range, of `width` bits if that is given.
    fn declare(&mut self, keyword: &str, width: Option<u32>, initializer: &str) -> Operand {
        let width = width.unwrap_or_else(|| choose(&mut self.rng, &[1, 2, 3, 3, 4, 4, 5, 8, 35])) as i32;
        let low = choose(&mut self.rng, &[0, 0, 0, 2]);
        let range = if self.rng.u8(..5) == 0 { [low, low + width - 1] } else { [low + width - 1, low] };
        let (name, sign) = (self.observe("s", ObservationKind::Signal), choose(&mut self.rng, &["", "", "signed "]));
        // Icarus Verilog 11 takes a select of a whole signed vector for signed.
        let sign = if width > 1 { sign } else { "" };
        self.emit(format!("{keyword} {sign}[{}:{}] {name}{initializer};", range[0], range[1]));
        Operand { name, range }
    }

    /// Declares a wire that is exactly `value`, in which each `x` is free.
    fn declare_free_wire(&mut self, width: u32, value: &str) {
        let wire = self.declare("wire", Some(width), &format!(" = {value}"));
        self.design.observations.last_mut().expect("a signal was declared").kind = ObservationKind::FreeSignal;
        self.publish(wire, false);
    }

    fn publish(&mut self, signal: Operand, is_defined: bool) {
        self.defined.extend(is_defined.then(|| signal.clone()));
        self.readable.push(signal);
    }

    fn generate_value(&mut self, is_defined: bool) -> String {
        generate_expression(&mut self.rng, if is_defined { &self.defined } else { &self.readable }, 2)
    }

    fn generate_condition(&mut self) -> String {
        format!("^{}", self.generate_index())
    }

    /// A narrow defined signal, which is often out of range and may be negative.
    fn generate_index(&mut self) -> String {
        let (width, value) = (self.rng.u32(1..5), self.generate_value(true));
        self.declare("wire", Some(width), &format!(" = {value} ^ data[15:12]")).name
    }

    fn declare_register(&mut self) -> (Operand, bool) {
        let is_defined = self.rng.u8(..4) > 0;
        let initializer =
            if is_defined { format!(" = {}", generate_constant(&mut self.rng, 8)) } else { String::new() };
        let register = self.declare("reg", None, &initializer);
        self.publish(register.clone(), is_defined);
        (register, is_defined)
    }

    /// A clock event whose edges coincide with no change of data.
    fn generate_clock_event(&mut self) -> String {
        if !self.features.has_multiple_clocks {
            return "`EDGE clk".into();
        }
        let edge = choose(&mut self.rng, &["posedge", "posedge", "negedge"]);
        let clock = match self.rng.u8(..7) {
            0 => self.declare("wire", Some(1), " = clk & gate").name,
            1 => self.declare("wire", Some(1), " = ~clk2").name,
            2 => {
                let enable = self.declare("reg", Some(1), " = 0").name;
                self.emit(format!("always @* if (!clk) {enable} = data[1];"));
                self.declare("wire", Some(1), &format!(" = clk & {enable}")).name
            }
            3 => "clk2".into(),
            4 => return choose(&mut self.rng, &["posedge clk2 or negedge clk2", "posedge gate"]).into(),
            _ => "clk".into(),
        };
        format!("{edge} {clock}")
    }

    /// A statement that assigns all or part of `target` with `operator`.
    fn generate_assignment(&mut self, target: &Operand, operator: &str, is_defined: bool, depth: u32) -> String {
        let (name, value) = (&target.name, self.generate_value(is_defined));
        let generate_branch =
            |generator: &mut Generator| generator.generate_assignment(target, operator, is_defined, depth - 1);
        match self.rng.u8(..if depth == 0 { 4 } else { 9 }) {
            0 => format!("{name}[{}] {operator} {value};", self.generate_index()),
            1 if target.width() > 2 && self.features.has_slang_constructs => {
                format!(
                    "{name}[{} {} 2] {operator} {value};",
                    self.generate_index(),
                    choose(&mut self.rng, &["+:", "-:"])
                )
            }
            1..4 => format!("{name} {operator} {value};"),
            4 => format!("begin if ({}) {} end", self.generate_condition(), generate_branch(self)),
            5 => format!(
                "begin if ({}) {} else {} end",
                self.generate_condition(),
                generate_branch(self),
                generate_branch(self)
            ),
            6 => format!("begin {} {} end", generate_branch(self), generate_branch(self)),
            7 => {
                let prefix = choose(&mut self.rng, &["", "`UNIQUE", "(* parallel_case, full_case *)"]);
                let items = [(); 2].map(|()| format!("{}: {}", self.generate_condition(), generate_branch(self)));
                format!("begin {prefix} case (1'b1) {} endcase end", items.join(" "))
            }
            _ => {
                let items =
                    ["3'b1?0", "3'b?1?, 3'b001", "default"].map(|label| format!("{label}: {}", generate_branch(self)));
                format!("casez ({{{}}}) {} endcase", self.generate_index(), items.join(" "))
            }
        }
    }

    fn drive_register(&mut self, register: &Operand, is_defined: bool) {
        let (event, body) = (self.generate_clock_event(), self.generate_assignment(register, "<=", is_defined, 2));
        if self.rng.u8(..3) > 0 || event.contains(" or ") {
            return self.emit(format!("always @({event}) if (`RUNNING) {body}"));
        }
        let (reset_value, only_reset) =
            (generate_constant(&mut self.rng, 8), self.declare("reg", Some(1), " = 0").name);
        let inverse = self.declare("wire", Some(1), " = !rst").name;
        let clear = if self.features.has_slang_constructs { " || (`RUNNING && data[3:2] == 0)" } else { "" };
        let reset = choose(
            &mut self.rng,
            &[
                "posedge rst) if (rst)".into(),
                format!("posedge rst) if (rst{clear})"),
                format!("negedge {inverse}) if (!{inverse})"),
            ],
        );
        let without_reset = self.declare("reg", Some(2), " = 1").name;
        let check = format!(
            "{without_reset} <= {without_reset} + data; {}",
            self.generate_check(ObservationKind::ClockedStatement, None)
        );
        let reset_branch = format!("begin {} <= {reset_value}; {only_reset} <= 1; end", register.name);
        self.emit(format!("always @({event} or {reset} {reset_branch} else if (`RUNNING) begin {body} {check} end"));
    }

    fn generate_memory(&mut self) {
        let (width, first) = (self.rng.u32(2..5), choose(&mut self.rng, &[0, 0, 1, 4]));
        let word_count = choose(&mut self.rng, &[1, 2, 3, 4, 4, 5, 8, 8, 1100]).min(if self.rng.u8(..8) == 0 {
            u32::MAX
        } else {
            16
        });
        let (name, last) = (format!("m{}", self.design.observations.len()), first + word_count - 1);
        let [left, right] = choose(&mut self.rng, &[[first, last], [last, first]]);
        self.emit(format!("reg [{}:0] {name} [{left}:{right}]; integer {name}_i;", width - 1));
        let end = choose(&mut self.rng, &[first, first + 1, last + 1, last + 1]);
        self.emit(format!("initial for ({name}_i = {first}; {name}_i < {end}; {name}_i = {name}_i + 1) {name}[{name}_i] = {name}_i < 9 ? 3 * {name}_i : 0;"));
        let generate_write = |generator: &mut Generator| {
            let (condition, index, value) =
                (generator.generate_condition(), generator.generate_index(), generator.generate_value(true));
            // In a write to a memory with an offset, Icarus Verilog 11 takes a narrow signed index for unsigned.
            let index = if first == 0 { index } else { format!("{index} + 0") };
            format!("if ({condition}) {name}[{index}]{} <= {value};", choose(&mut generator.rng, &["", "", "[1]"]))
        };
        let writes: String = (0..self.rng.u8(..3)).map(|_| generate_write(self)).collect();
        let (event, index) = (self.generate_clock_event(), self.generate_index());
        self.emit(format!("always @({event}) if (`RUNNING) begin {writes} end"));
        self.declare_free_wire(width, &format!("{name}[{index}]"));
    }

    fn generate_item(&mut self) {
        let is_defined = self.rng.bool();
        match self.rng.u8(..if self.features.has_multiple_clocks { 14 } else { 11 }) {
            0 | 1 => {
                let value =
                    generate_expression(&mut self.rng, if is_defined { &self.defined } else { &self.readable }, 3);
                let wire = self.declare("wire", None, &format!(" = {value}"));
                self.publish(wire, is_defined);
            }
            2 | 3 => {
                let (default, variable) = (self.generate_value(is_defined), self.declare("reg", None, ""));
                let body = self.generate_assignment(&variable, "=", is_defined, 2);
                self.emit(format!("always @* begin {} = {default} ^ data; {body} end", variable.name));
                self.publish(variable, is_defined);
            }
            4 | 5 => self.generate_memory(),
            6 => {
                let (vector, index) = (choose(&mut self.rng, &self.defined).name, self.generate_index());
                let (width, selector) = choose(&mut self.rng, &[(1, ""), (2, " +: 2"), (3, " -: 3")]);
                self.declare_free_wire(width, &format!("{vector}[{index}{selector}]"));
            }
            7 => {
                let (left, right) = (self.generate_index(), self.generate_index());
                let operator = choose(&mut self.rng, &["/", "%", "/", "%", "**"]);
                // Icarus Verilog 11 takes an unsigned base for signed if the exponent is negative.
                let right = if operator == "**" { format!("{{{right}}}") } else { right };
                self.declare_free_wire(4, &format!("{left} {operator} {right}"));
            }
            8 => {
                let bus = self.declare("wire", Some(3), "");
                for _ in 0..2 {
                    let (enable, value) = (self.generate_condition(), self.generate_value(true));
                    let value = self.declare("wire", Some(3), &format!(" = {value}")).name;
                    self.emit(format!("assign {} = {enable} ? {value} : 3'bzzz;", bus.name));
                }
                self.publish(bus, false);
            }
            9 => {
                let (enable, output) = (self.generate_condition(), self.declare("wire", Some(1), ""));
                let (name, step) = (&output.name, self.rng.u8(1..4));
                self.emit(format!("counter #({step}) u_{name}(clk, {enable}, {name});"));
                let reference = Operand { name: format!("u_{name}.count"), range: [2, 0] };
                self.publish(if self.features.has_slang_constructs { reference } else { output }, true);
            }
            10 => {
                // A carry chain, which is a loop of cells but not of bits.
                let (inputs, name) = (self.generate_index(), self.observe("s", ObservationKind::Signal));
                self.emit(format!("wire [3:0] {name}; assign {name} = {{{name}[2:0] & data[2:0] | data[7:5], ^{inputs}}} ^ data[11:8];"));
                self.publish(Operand { name, range: [3, 0] }, true);
            }
            11 => {
                let (value, latch) = (self.generate_value(true), self.declare("reg", None, ""));
                let enable = choose(&mut self.rng, &["clk", "!clk2", "gate"]);
                self.emit(format!("always @* if ({enable}) {} <= {value} ^ data;", latch.name));
                self.publish(latch, false);
            }
            12 => {
                // A register on a divided clock would race with the other registers, so it reads only inputs.
                let [half, slow] = [1, 4].map(|width| self.declare("reg", Some(width), " = 0"));
                self.emit(format!("always @(posedge clk) if (`RUNNING) {0} <= !{0};", half.name));
                self.emit(format!("always @(posedge {}) if (`RUNNING) {1} <= {1} + data;", half.name, slow.name));
                self.publish(slow, true);
            }
            _ => {
                let condition = self.generate_condition();
                self.declare("wire", Some(1), &format!(" = clk ^ {condition}"));
            }
        }
    }

    /// A statement on `condition`, or on a random one.
    fn generate_check(&mut self, kind: ObservationKind, condition: Option<String>) -> String {
        let condition = condition.unwrap_or_else(|| self.generate_value(false));
        let (keyword, action) =
            choose(&mut self.rng, &[("assert", ""), ("assert", "else $error(\"failed\")"), ("cover", "")]);
        let label = self.observe("a", kind);
        self.emit(format!("`ifndef FORMAL\n  reg {label} = 0;\n  `endif"));
        // A cover's flag, like its bad state, is set where it is hit.
        match keyword {
            "cover" => {
                format!("\n`ifdef FORMAL\n {label}: cover ({condition});\n`else\n {label} = |({condition});\n`endif\n")
            }
            _ => format!("`CHECK({label}, {keyword}, {condition}, {action})"),
        }
    }

    fn generate_statement(&mut self) {
        let guard = self.generate_condition();
        if self.rng.u8(..3) == 0 {
            let check = self.generate_check(ObservationKind::CombinationalStatement, None);
            let label = &self.design.observations.last().expect("a statement was added").name;
            let default = format!("\n`ifndef FORMAL\n {label} = 0;\n`endif\n");
            return self.emit(format!("// synthesis translate_off\n  always @* begin {default} if ({guard}) {check} end\n  // synthesis translate_on"));
        }
        let (event, signal) = (self.generate_clock_event(), choose(&mut self.rng, &self.readable));
        let (name, low_bit) = (&signal.name, signal.range[1]);
        let past = format!("past{}", self.design.observations.len());
        let functions = [
            (format!("$stable({name})"), format!("{past} == {name}")),
            (format!("$past({name}) < {name}"), format!("{past} < {name}")),
            (format!("$rose({name})"), format!("!{past}[0] && {name}[{low_bit}]")),
            (format!("$fell({name})"), format!("{past}[0] && !{name}[{low_bit}]")),
        ];
        let (formal, simulated) = choose(&mut self.rng, &functions);
        let condition = self.rng.bool().then(|| format!("`{past}"));
        let is_signed = self.design.body.contains(&format!("signed [{}:{low_bit}] {name}", signal.range[0]));
        let declaration = format!("reg {} [{}:0] {past};", if is_signed { "signed" } else { "" }, signal.width() - 1);
        self.emit(format!("`ifdef FORMAL\n`define {past} ({formal})\n`else\n`define {past} ({simulated})"));
        self.emit(format!("{declaration} always @({event}) if (`RUNNING) {past} <= {name};\n`endif"));
        let check = self.generate_check(ObservationKind::ClockedStatement, condition);
        self.emit(format!("always @({event}) if (`RUNNING && {guard}) {check}"));
    }
}
