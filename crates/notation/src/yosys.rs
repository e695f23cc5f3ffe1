//! The files that Yosys writes beside a model: `.aim` for signals, and `.ywa` for assertions.

use std::path::{Path, PathBuf};

use latchproof_aig::{Circuit, ReadError, Signal, Symbol, SymbolKind};
use serde_json::Value;

use crate::names::Label;

/// The names that have been read from maps.
#[derive(Clone, Debug, Default)]
pub struct Maps {
    pub(crate) signals: Vec<Label>,
    /// The names of properties and constraints.
    pub statements: Vec<Symbol>,
}

/// The maps that exist beside a model.
pub fn map_files(model: &Path) -> Vec<PathBuf> {
    let is_compressed = model.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let uncompressed_path = if is_compressed { model.with_extension("") } else { model.into() };
    let find = |extensions: [&str; 2]| {
        extensions
            .map(|extension| uncompressed_path.with_extension(extension))
            .into_iter()
            .find(|path| path.is_file() && path != model)
    };
    [["aim", "AIM"], ["ywa", "YWA"]].into_iter().filter_map(find).collect()
}

const STALE_MAP_ADVICE: &str = "the map does not match the model; export both again, or remove the map";

impl Maps {
    /// Reads a map of either kind, detected from its content.
    pub fn read(&mut self, text: &str, circuit: &Circuit) -> Result<(), ReadError> {
        if text.trim_start().starts_with('{') {
            self.read_witness_map(text, circuit)
        } else {
            self.read_lines(text, circuit)
        }
    }

    fn read_lines(&mut self, text: &str, circuit: &Circuit) -> Result<(), ReadError> {
        let graph = &circuit.graph;
        for (number, line) in (1..).zip(text.lines()) {
            let fields: Vec<&str> = line.split_whitespace().collect();
            // Other kinds, such as `wire` and `ninitff`, are not needed.
            let Some(&kind @ ("input" | "init" | "latch" | "invlatch" | "output")) = fields.first() else { continue };
            let numbers = [1, 2].map(|field| fields.get(field).and_then(|digits| digits.parse::<usize>().ok()));
            let ([Some(position), Some(index)], 4..) = (numbers, fields.len()) else {
                return Err(ReadError::on_line(number, format!("expected `{kind} POSITION BIT NAME`")));
            };
            let signal: Option<Signal> = match kind {
                "input" | "init" => (position < graph.input_count()).then(|| graph.input(position)),
                "output" => circuit.outputs.get(position).copied(),
                _ => (position < graph.latch_count()).then(|| graph.latch(position) ^ (kind == "invlatch")),
            };
            let signal = signal.ok_or_else(|| {
                ReadError::on_line(number, format!("there is no {kind} {position}, so {STALE_MAP_ADVICE}"))
            })?;
            self.signals.push(Label { word: fields[3..].join(" "), index, signal, is_initial: kind == "init" });
        }
        Ok(())
    }

    fn read_witness_map(&mut self, text: &str, circuit: &Circuit) -> Result<(), ReadError> {
        let map: Value = serde_json::from_str(text)
            .map_err(|error| ReadError::on_line(error.line(), format!("invalid JSON: {error}")))?;
        let create_stale_error = |key: &str| {
            let line = text.lines().position(|line| line.contains(&format!("\"{key}\""))).unwrap_or_default();
            ReadError::on_line(line + 1, format!("`{key}` does not fit, so {STALE_MAP_ADVICE}"))
        };
        let list = |key: &str| map[key].as_array().map_or(&[][..], Vec::as_slice);
        let number = |value: &Value| value.as_u64().map(|number| number as usize);
        if number(&map["input_count"]).is_some_and(|count| count > circuit.graph.input_count()) {
            return Err(create_stale_error("input_count"));
        }
        for (key, kind, count) in [
            ("asserts", SymbolKind::Bad, circuit.bad.len()),
            ("assumes", SymbolKind::Constraint, circuit.constraints.len()),
        ] {
            if !list(key).is_empty() && list(key).len() != count {
                return Err(create_stale_error(key));
            }
            let named = list(key).iter().map(format_witness_path).enumerate().filter(|(_, name)| !name.is_empty());
            self.statements.extend(named.map(|(position, name)| Symbol { kind, position, name }));
        }
        for key in ["inputs", "seqs"] {
            for entry in list(key) {
                let position = number(&entry["input"]).filter(|&position| position < circuit.graph.input_count());
                let (position, index) =
                    position.zip(number(&entry["offset"])).ok_or_else(|| create_stale_error(key))?;
                let signal = circuit.graph.input(position);
                self.signals.push(Label {
                    word: format_witness_path(&entry["path"]),
                    index,
                    signal,
                    is_initial: false,
                });
            }
        }
        Ok(())
    }
}

/// `["\\fifo", "\\memory", "\\[2]"]` is `fifo.memory[2]`.
fn format_witness_path(path: &Value) -> String {
    let mut name = String::new();
    for part in path.as_array().into_iter().flatten().filter_map(Value::as_str) {
        let part = part.strip_prefix('\\').unwrap_or(part);
        if !name.is_empty() && !part.starts_with('[') {
            name.push('.');
        }
        name += part;
    }
    name
}
