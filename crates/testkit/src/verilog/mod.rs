//! Differential testing of the Verilog front end against Icarus Verilog.
//!
//! A batch of random designs shares one top module, so that Yosys and the simulator each start once. Both the
//! simulator and the circuit run one random stimulus, and each signal and statement is compared in each step.

mod design;
mod expression;

use std::fmt::Write;
use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use latchproof::aig::{PropertyId, Signal, Simulator, broadcast};
use latchproof::frontend::{self, LoadOptions};
use latchproof::notation::{Clocking, Design};

use self::design::{Features, ObservationKind, PORTS, PRELUDE, RandomDesign, generate_design};

const STEP_COUNT: usize = 40;
const CONTROL_NAMES: [&str; 4] = ["clk", "clk2", "gate", "rst"];

/// The inputs of one step.
#[derive(Clone, Copy, Default)]
struct Inputs {
    /// In the order of [`CONTROL_NAMES`].
    controls: [bool; 4],
    data: u16,
}

/// What a comparison has covered.
#[derive(Clone, Copy, Debug, Default)]
pub struct ComparedBits {
    /// The bits to which the simulator gave 0 or 1.
    pub defined_count: u64,
    /// The bits to which it gave `x` or `z`.
    pub unknown_count: u64,
}

struct Batch {
    features: Features,
    /// Whether the one clock of a single-clock batch is active on its rising edge.
    is_rising: bool,
    designs: Vec<(u64, RandomDesign)>,
    stimulus: Vec<Inputs>,
}

impl Batch {
    /// The batch's clocking and reader follow from its first seed.
    fn new(seeds: Range<u64>) -> Batch {
        let mut rng = Rng::with_seed(seeds.start);
        let variant = seeds.start / (seeds.end - seeds.start).max(1);
        let features = Features { has_multiple_clocks: variant % 2 == 1, has_slang_constructs: variant % 8 / 2 != 1 };
        let mut inputs = Inputs { data: rng.u16(..), ..Inputs::default() };
        let mut generate_step = |_| {
            // With several clocks, data never changes together with a control, since that would be a race.
            match rng.usize(..7) {
                _ if !features.has_multiple_clocks => {
                    (inputs.controls[3], inputs.data) = (rng.u8(..6) == 0, rng.u16(..))
                }
                choice @ 0..3 => inputs.controls[choice] ^= true,
                3 => inputs.controls[3] = !inputs.controls[3] && rng.bool(),
                4 => (0..2).for_each(|index| inputs.controls[index] ^= true),
                _ => inputs.data = rng.u16(..),
            }
            inputs
        };
        let stimulus =
            (0..STEP_COUNT * (1 + usize::from(features.has_multiple_clocks))).map(&mut generate_step).collect();
        let designs = seeds.map(|seed| (seed, generate_design(seed, features))).collect();
        Batch { features, is_rising: variant % 8 != 4, designs, stimulus }
    }

    fn write_designs(&self) -> String {
        let mut text = format!("`define EDGE {}\n{PRELUDE}", if self.is_rising { "posedge" } else { "negedge" });
        let mut instances = String::new();
        for (seed, design) in &self.designs {
            text += &format!("module design{seed}({PORTS});\n{}endmodule\n", design.body);
            instances += &format!("  design{seed} d{seed}(clk, clk2, gate, rst, data);\n");
        }
        if self.features.has_multiple_clocks {
            instances +=
                "  reg rose = 0, fell = 0; always @(posedge clk) rose <= 1; always @(negedge clk) fell <= 1;\n";
        }
        if !self.features.has_slang_constructs {
            instances +=
                "  // Only read_verilog accepts this.\n  reg unused; initial begin unused <= 1; unused <= 0; end\n";
        }
        text + &format!("module top({PORTS});\n{instances}endmodule\n")
    }

    /// Each observation's name and kind, with the seed of its design.
    fn list_observations(&self) -> impl Iterator<Item = (u64, String, ObservationKind)> {
        self.designs.iter().flat_map(|(seed, design)| {
            design.observations.iter().map(move |of| (*seed, format!("d{seed}.{}", of.name), of.kind))
        })
    }

    /// The testbench prints one line for each step: the other observations, and then the clocked statements.
    fn write_testbench(&self) -> String {
        let (mut tasks, mut clear_flags) = ([String::new(), String::new()], String::new());
        for (_, name, kind) in self.list_observations() {
            let is_clocked = kind == ObservationKind::ClockedStatement;
            writeln!(tasks[usize::from(is_clocked)], "$write(\"%b \", dut.{name});")
                .expect("a string accepts any text");
            clear_flags.extend(is_clocked.then(|| format!("dut.{name} = 0;\n")));
        }
        let mut steps = String::new();
        for (step, Inputs { controls, data }) in self.stimulus.iter().enumerate() {
            let [clk, clk2, gate, rst] = controls.map(u8::from);
            let (clk, edge) = match self.features.has_multiple_clocks {
                true => (clk, String::new()),
                false => (u8::from(!self.is_rising), "clk = !clk;".into()),
            };
            // The initial transitions from `x` are no edges, but a reset that starts active does reset.
            let reset = format!("{} rst = {rst};", if step == 0 { "rst = 0; #1" } else { "" });
            let values = format!("clk = {clk}; clk2 = {clk2}; gate = {gate}; data = {data}; {reset}");
            steps += &format!("#1 {values} #1 print_signals; {edge} #1 print_flags;\n");
        }
        format!(
            "module testbench; reg clk, clk2, gate, rst; reg [15:0] data; top dut(clk, clk2, gate, rst, data);
            task print_signals; begin {} end endtask
            task print_flags; begin {} $write(\"\\n\"); {clear_flags} end endtask
            initial begin {steps} end endmodule",
            tasks[0], tasks[1]
        )
    }

    fn simulate(&self, directory: &Path) -> Result<String, String> {
        fs::write(directory.join("testbench.sv"), self.write_testbench()).map_err(|error| error.to_string())?;
        let run = |program: &str, arguments: &[&str]| {
            let output = Command::new(program)
                .args(arguments)
                .current_dir(directory)
                .output()
                .map_err(|error| format!("{program}: {error}"))?;
            let [stdout, stderr] =
                [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
            if output.status.success() { Ok(stdout) } else { Err(format!("{program} has failed: {stderr}")) }
        };
        run(
            "iverilog",
            &["-g2012", "-gstrict-expr-width", "-s", "testbench", "-o", "simulation", "designs.sv", "testbench.sv"],
        )?;
        run("vvp", &["-n", "simulation"])
    }
}

/// The signals of an observation, from the most significant bit.
fn find_signals(design: &Design, name: &str, kind: ObservationKind) -> Option<Vec<Signal>> {
    if matches!(kind, ObservationKind::Signal | ObservationKind::FreeSignal) {
        return Some(design.names.word(name)?.bits.iter().rev().map(|bit| bit.signal).collect());
    }
    match design.find_properties(name).ok()?[..] {
        [PropertyId::Bad(index)] => Some(vec![design.circuit.bad[index]]),
        _ => None,
    }
}

/// Whether `program` is on the PATH. If not, prints a notice that the test is skipped, or panics if `CI` is set.
pub fn is_tool_installed(program: &str) -> bool {
    let is_installed = Command::new(program).arg("-V").output().is_ok();
    assert!(is_installed || std::env::var_os("CI").is_none(), "CI is set, and `{program}` is not on the PATH");
    if !is_installed {
        // The test harness would capture `eprintln!`.
        let notice = format!("notice: skipping a test, since `{program}` is not on the PATH\n");
        let _ = std::io::Write::write_all(&mut std::io::stderr(), notice.as_bytes());
    }
    is_installed
}

/// Compares the designs of `seeds`, writing the files in `directory`. The error has the first design that differs.
pub fn compare_with_icarus(seeds: Range<u64>, directory: &Path) -> Result<ComparedBits, String> {
    let (mut rng, batch, path) = (Rng::with_seed(seeds.start), Batch::new(seeds), directory.join("designs.sv"));
    fs::write(&path, batch.write_designs()).map_err(|error| error.to_string())?;
    let options = LoadOptions { top: Some("top".into()), ..LoadOptions::default() };
    let design = frontend::load(&path, &options).map_err(|error| error.to_string())?.design;
    let expected_clocking = if batch.features.has_multiple_clocks { Clocking::Multiple } else { Clocking::Single };
    if design.elaboration.as_ref().is_none_or(|elaboration| elaboration.clocking != expected_clocking) {
        return Err(format!("expected the clocking {expected_clocking:?}"));
    }
    let mut observations = Vec::new();
    for (seed, name, kind) in batch.list_observations() {
        let signals = find_signals(&design, &name, kind).ok_or_else(|| format!("the circuit has no `{name}`"))?;
        observations.push((seed, name, kind, signals));
    }
    observations.sort_by_key(|observation| observation.2 == ObservationKind::ClockedStatement);
    let log = batch.simulate(directory)?;
    if log.lines().count() != batch.stimulus.len() {
        return Err(format!(
            "the simulator has printed {} lines; expected {}",
            log.lines().count(),
            batch.stimulus.len()
        ));
    }

    // Each of the 64 runs gives other values to the free latches and inputs.
    let (circuit, mut compared) = (&design.circuit, ComparedBits::default());
    let mut simulator = Simulator::new(&circuit.graph);
    circuit.graph.latches().for_each(|latch| simulator.set(latch, rng.u64(..)));
    for (step, (inputs, line)) in batch.stimulus.iter().zip(log.lines()).enumerate() {
        circuit.graph.inputs().for_each(|input| simulator.set(input, rng.u64(..)));
        for (name, value) in
            CONTROL_NAMES.into_iter().zip(inputs.controls.map(u16::from)).chain([("data", inputs.data)])
        {
            let bits = design
                .names
                .word(name)
                .iter()
                .flat_map(|word| &word.bits)
                .filter(|bit| !bit.signal.is_constant())
                .copied()
                .collect::<Vec<_>>();
            bits.iter().for_each(|bit| simulator.set(bit.signal.node(), broadcast(value >> bit.index & 1 == 1)));
        }
        if step == 0 {
            simulator.reset(circuit)
        } else {
            simulator.evaluate(&circuit.graph)
        }
        for ((seed, name, kind, signals), expected) in observations.iter().zip(line.split(' ')) {
            let to_digit = |&signal: &Signal| match simulator.word(signal) {
                0 => '0',
                u64::MAX => '1',
                _ => 'x',
            };
            let actual: String = signals.iter().map(to_digit).collect();
            let agrees = |(expected, actual): (char, char)| match expected {
                '0' | '1' => expected == actual,
                _ => *kind != ObservationKind::FreeSignal || actual == 'x',
            };
            if expected.len() != actual.len() || !expected.chars().zip(actual.chars()).all(agrees) {
                let body = batch.designs.iter().find(|design| design.0 == *seed).map_or("", |design| &design.1.body);
                return Err(format!(
                    "step {step}: `{name}` is {actual}; expected {expected}. {:?}\n{body}",
                    batch.features
                ));
            }
            let unknown_count = expected.matches(['x', 'z']).count() as u64;
            compared.unknown_count += unknown_count;
            compared.defined_count += expected.len() as u64 - unknown_count;
        }
        simulator.advance(circuit);
    }
    Ok(compared)
}
