//! Template back ends: rules chosen by element name print the tree.

mod attributes;
mod back_end;
mod compare;
mod expression;
mod filters;
mod imports;
mod java;
mod messages;
mod modes;
mod names;
mod node;
mod render;
mod rules;
mod scan;
mod straight;

pub(crate) use back_end::{BackEnd, MANIFEST, TemplateFile, built_in, built_in_names, library};
pub(crate) use java::encoded;
pub(crate) use modes::unknown_modes;
pub(crate) use render::{OutputFile, render};
