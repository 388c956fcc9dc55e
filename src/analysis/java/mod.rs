//! Analyses of Java: names, definite assignment, program points, and a small language that methods are lowered to.

pub(crate) mod answer;
mod completion;
pub(crate) mod flow;
pub(crate) mod literal;
pub(crate) mod lower;
pub(crate) mod points;
mod privacy;
pub(crate) mod program;
pub(crate) mod ranges;
pub(crate) mod real;
pub(crate) mod resolve;
pub(crate) mod run;
pub(crate) mod shape;
pub(crate) mod ty;
pub(crate) mod verify;
pub(crate) mod writes;

/// A program with one file for each text.
#[cfg(test)]
pub(crate) fn parsed(texts: &[&str]) -> crate::ir::Ir {
    use crate::diagnostic::{Place, Source};
    use crate::ir::{Ir, Tag};
    let mut ir = Ir::new();
    let program = ir.add_child(Ir::ROOT, Tag::JavaSourceProgram, Place::NONE, &[]);
    for text in texts {
        ir.graft(program, crate::front::java::parse_file(text, Source::file("A.java")).unwrap());
    }
    ir
}
