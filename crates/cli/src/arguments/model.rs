//! The arguments that select a model and say how to load it.

use std::path::PathBuf;

use clap::Args;
use latchproof::frontend::LoadOptions;

#[derive(Args, Clone, Default)]
pub struct ModelArguments {
    /// An AIGER file, ASCII or binary, plain or gzipped; - for standard input; a .sv or .v design; a .f file list;
    /// or a SymbiYosys project (.sby)
    pub model: PathBuf,
    /// The task of a .sby project [default: all, or those with the tag `default`]
    #[arg(long, value_name = "NAME", help_heading = "Verilog")]
    pub task: Option<String>,
    /// The top module [default: the one that no other uses]
    #[arg(long, value_name = "NAME", help_heading = "Verilog")]
    pub top: Option<String>,
    /// Define a macro; may be repeated
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]", help_heading = "Verilog")]
    pub define: Vec<String>,
    /// Read another source file too; may be repeated
    #[arg(long, value_name = "FILE", help_heading = "Verilog")]
    pub source: Vec<PathBuf>,
    /// Look for included files here too; may be repeated
    #[arg(short = 'I', long, value_name = "DIRECTORY", help_heading = "Verilog")]
    pub include: Vec<PathBuf>,
    /// Set a parameter of the top module; may be repeated
    #[arg(short = 'G', long, value_name = "NAME=VALUE", help_heading = "Verilog")]
    pub parameter: Vec<String>,
    /// An expression that is true in the first --reset-steps steps and free afterwards; assertions and covers are not
    /// checked in those steps
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, help_heading = "Verilog")]
    pub reset: Option<String>,
    /// The number of steps in which --reset is true [default: 1]
    #[arg(long, value_name = "N", requires = "reset", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Verilog")]
    pub reset_steps: Option<u32>,
    /// Make the outputs of this module free; may be repeated
    #[arg(long, value_name = "MODULE", help_heading = "Verilog")]
    pub blackbox: Vec<String>,
    /// Make this signal free, by its hierarchical name; may be repeated
    #[arg(long, value_name = "SIGNAL", help_heading = "Verilog")]
    pub cutpoint: Vec<String>,
}

impl ModelArguments {
    pub fn to_load_options(&self) -> LoadOptions {
        LoadOptions {
            task: self.task.clone(),
            top: self.top.clone(),
            defines: self.define.clone(),
            sources: self.source.clone(),
            include_directories: self.include.clone(),
            parameters: self.parameter.clone(),
            reset: self.reset.clone(),
            reset_step_count: self.reset_steps.unwrap_or(1),
            blackboxes: self.blackbox.clone(),
            cutpoints: self.cutpoint.clone(),
            ..LoadOptions::default()
        }
    }
}
