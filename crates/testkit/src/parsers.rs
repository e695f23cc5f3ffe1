//! Mutation fuzzing of the parsers.

use std::path::Path;
use std::sync::LazyLock;

use fastrand::Rng;
use latchproof::aig::{self, Circuit, Format};
use latchproof::frontend::{LoadOptions, load_btor2};
use latchproof::notation::{Design, Maps, read_candidates};
use latchproof::verify::{check_lasso, check_trace, read_traces};
use latchproof_suite::Baseline;

use crate::{Shape, random_circuit};

/// The parsers, by name.
pub const PARSERS: [&str; 6] = ["aiger", "btor2", "trace", "invariant", "map", "baseline"];

const INVARIANT: &str = "version 1\ninduction 2\nlet $1 = (head + count[1:0]) ^ ~tail; // why\n$initstate || memory[2] != 4'hf\n\
    !idle -> {head, l3, i2} <= 'b101 << count * 3\n\\memory[0] [3:2] == (&$1 ? -1 : $1[1])\n";
/// What the formats give a meaning to, and numbers at the edges of their types.
const TOKENS: &str = "0 1 2 9 31 65535 65536 4294967295 4294967296 49999999 18446744073709551615 99999999999999999999 - \
    \n \r\n \t . c x b0 j0 i0 l0 o0 aag aig ( ) [ ] { } : ? ! ~ \\ $ ' 'h << * let = \" , null latch init é \u{feff} \0";

/// Valid files to mutate.
pub struct Samples {
    design: Design,
    maps: [String; 2],
    baseline: String,
    btor2_model: String,
}

fn mutate_bytes(random: &mut Rng, mut bytes: Vec<u8>) -> Vec<u8> {
    static PIECES: LazyLock<Vec<&str>> = LazyLock::new(|| TOKENS.split(' ').chain([" "]).collect());
    for _ in 0..1 << random.u8(..4) {
        let start = random.usize(..=bytes.len());
        let length = random.usize(..20) >> random.u8(..5);
        let end = bytes.len().min(start + length);
        let piece = match random.u8(..8) {
            0 => vec![random.u8(..)],
            1 => bytes[start..end].repeat(1 << random.u8(..9)),
            2 => bytes.iter().skip(random.usize(..=bytes.len())).take(random.usize(..40)).copied().collect(),
            3 => Vec::new(),
            _ => PIECES[random.usize(..PIECES.len())].into(),
        };
        bytes.splice(start..end, piece);
    }
    bytes
}

impl Samples {
    /// Reads the samples from the repository's `fixtures` directory.
    pub fn read(fixtures: &Path) -> Result<Samples, Box<dyn std::error::Error + Send + Sync>> {
        let text = |name: &str| std::fs::read_to_string(fixtures.join(name));
        let circuit = aig::read(&std::fs::read(fixtures.join("yosys/fifo.aig"))?)?;
        let (maps, mut names) = ([text("yosys/fifo.aim")?, text("yosys/fifo.ywa")?], Maps::default());
        maps.iter().try_for_each(|map| names.read(map, &circuit))?;
        Ok(Samples {
            design: Design::new(circuit, names),
            maps,
            baseline: text("formats/1/models.baseline")?,
            btor2_model: text("btor2/register_file.btor2")?,
        })
    }

    /// Runs one of the [`PARSERS`] on a mutated file, and uses the result. Returns whether the file was accepted.
    pub fn parse_mutated(&self, parser: &str, seed: u64) -> bool {
        let random = &mut Rng::with_seed(seed);
        let text =
            |random: &mut Rng, valid: &str| String::from_utf8_lossy(&mutate_bytes(random, valid.into())).into_owned();
        let written = |circuit: &Circuit, format| {
            let mut bytes = Vec::new();
            aig::write(circuit, format, &mut bytes).map(|()| bytes).expect("memory can be written")
        };
        match parser {
            "aiger" => {
                let mut bytes = written(
                    &random_circuit(random, Shape::ANY),
                    if seed.is_multiple_of(2) { Format::Ascii } else { Format::Binary },
                );
                bytes.extend(b"b0 name[3] !other\nc\nYosys\n");
                let Ok(circuit) = aig::read(&mutate_bytes(random, bytes)) else { return false };
                let again = aig::read(&written(&circuit, Format::Binary)).expect("what is written can be read");
                assert_eq!((&again.graph, &again.latches), (&circuit.graph, &circuit.latches));
                Design::new(circuit, Maps::default());
                true
            }
            "btor2" => {
                let options = LoadOptions { abstract_arrays: true, ..LoadOptions::default() };
                load_btor2(Path::new("model"), &mutate_bytes(random, self.btor2_model.clone().into()), &options).is_ok()
            }
            "trace" => {
                let circuit = random_circuit(random, Shape::ANY);
                let valid = latchproof_report::format_trace_block(
                    aig::PropertyId::Bad(0),
                    &latchproof::engine::Trace::idle(&circuit, 3),
                );
                let Ok(claims) = read_traces(&text(random, &valid.repeat(2)), &circuit) else { return false };
                for claim in claims {
                    let _ = check_trace(&circuit, &claim.trace, &[0]);
                    (0..circuit.justice.len()).for_each(|property| drop(check_lasso(&circuit, &claim.trace, property)));
                }
                true
            }
            "invariant" => read_candidates(&text(random, INVARIANT), &self.design)
                .map(|text| text.candidates.invariant(|_| true))
                .is_ok(),
            "map" => {
                let (mut maps, circuit) = (Maps::default(), &self.design.circuit);
                maps.read(&text(random, &self.maps[seed as usize % 2]), circuit)
                    .map(|()| Design::new(Circuit::clone(circuit), maps))
                    .is_ok()
            }
            "baseline" => {
                let Ok(baseline) = Baseline::parse(&text(random, &self.baseline)) else {
                    return false;
                };
                assert_eq!(
                    Baseline::parse(&baseline.to_string()).ok().map(|again| baseline.find_changes(&again)),
                    Some(Vec::new())
                );
                true
            }
            _ => panic!("there is no parser `{parser}`"),
        }
    }
}
