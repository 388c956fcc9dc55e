//! Template back ends: rules chosen by element name print the tree.

mod back_end;
mod compare;
mod filters;
mod java;
mod modes;
mod names;
mod node;
mod render;
mod rules;
mod scan;
mod straight;

pub(crate) use back_end::{BackEnd, MANIFEST, TemplateFile, built_in, built_in_names};
pub(crate) use modes::unknown_modes;
pub(crate) use render::{OutputFile, render};
