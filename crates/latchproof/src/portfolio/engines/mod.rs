//! The constructors that the engine registry refers to. Each builds an engine from an `EngineContext`.

pub(super) mod bdd;
pub(super) mod bmc;
pub(super) mod constant_inputs;
pub(super) mod explicit;
pub(super) mod interpolation;
pub(super) mod mining;
pub(super) mod pdr;
mod per_property_pdr;
pub(super) mod shortening;
pub(super) mod simulation;
