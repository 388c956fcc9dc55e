//! Verifies what a tree means, by each dialect's own rules. [`Ir::verify`] has checked its shape.

use super::{asm, java};
use crate::diagnostic::Result;
use crate::ir::Ir;
use crate::ir::view::Unit;
use crate::model::{Model, shaped};
use crate::passes::tables;

pub(crate) fn meaning(ir: &Ir) -> Result<()> {
    ir.root().views().try_for_each(|unit| match unit {
        Unit::JavaSourceProgram(program) => java::verify(program),
        Unit::Assembly(assembly) => asm::verify(assembly),
        Unit::Results(_) | Unit::Program(_) | Unit::TestSuite(_) => Ok(()),
        Unit::Code(code) => asm::verify_code(code),
        Unit::Tables(design) => tables::verify::verify(design),
        Unit::Model(model) if model.shaped_for().is_some() => shaped::verify(model),
        Unit::Model(model) => Model::read(model).and_then(|_| model.assemblies().try_for_each(asm::verify)),
    })
}
