//! Tests of the parser, the simulator and the bit-blaster.

mod format;
mod operators;
