//! A program that uses every public item of the first release's library.

use std::collections::{BTreeSet, HashSet};
use std::error::Error;
use std::process::ExitCode;

use pipeline::diagnostic::{Diagnostic, Errors, Place, Result, Source};
use pipeline::ir::{Attr, Ir, Node, NodeId, Tag};
use pipeline::{Pipeline, xmltree};

const DESIGN: &str = "corpus/tables/cd-player.md";

pub fn run() -> std::result::Result<(), Box<dyn Error>> {
    let _: fn() -> ExitCode = pipeline::main;
    fn is_shareable<T: Send + Sync + std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
    is_shareable::<(Pipeline, Ir, Node<'static>, Errors, Place)>();
    places_and_errors();
    names();
    building();
    let design = Pipeline::read(&[DESIGN])?;
    let _: &[Diagnostic] = design.warnings();
    reading(design.ir())?;
    let changed = Pipeline::new(design.ir().clone())?.apply(forbid_ignoring)?;
    assert!(changed.emit("table")?.contains("| × | × | × |"));
    let json: String = design.pass("abstract")?.check()?;
    assert!(json.contains("\"verdict\": \"violated\""));
    let refused = Pipeline::read(&[DESIGN])?.apply(|_| Err(Diagnostic::error(Place::NONE, "no").into()));
    assert_eq!(refused.err().unwrap().to_string(), "no\n");
    Ok(())
}

fn forbid_ignoring(ir: &mut Ir) -> Result<()> {
    let ignored = ir.root().subtree().filter(|node| node.tag() == Tag::Cell && node.text(Attr::Kind) == "ignored");
    for cell in ignored.map(Node::id).collect::<Vec<_>>() {
        ir.set(cell, Attr::Kind, "impossible");
    }
    Ok(())
}

fn places_and_errors() {
    let sheet = Source::sheet("a.xlsx", "S");
    assert_eq!((sheet.path(), sheet.sheet_name()), ("a.xlsx", Some("S")));
    let place = Place { source: Source::file("a"), line: 1, column: 2, end_line: 1, end_column: 3 };
    assert_eq!(place, Place::point(place.source, 1, 2));
    assert_eq!(HashSet::from([Place::NONE, Place::default(), Place::whole(Source::default())]).len(), 1);
    let error = Diagnostic::error(place, "cause").hint("advice");
    assert_ne!(error, Diagnostic::warning(place, String::from("cause")));
    assert_eq!((error.place(), error.message()), (place, "cause"));
    assert_eq!(error.to_string(), format!("{place}: cause (advice)"));
    assert_eq!(Errors::from(error.clone()).clone().diagnostics(), [error]);
    assert!(Errors::default().diagnostics().is_empty());
}

fn names() {
    assert!(Tag::ALL.iter().all(|tag| Tag::from_name(tag.name()) == Some(*tag) && tag.to_string() == tag.name()));
    assert!(
        Attr::ALL.iter().all(|attr| Attr::from_name(attr.name()) == Some(*attr) && attr.to_string() == attr.name())
    );
}

fn building() {
    let mut ir = Ir::default();
    let first = ir.add(Tag::State, Place::NONE, &[(Attr::Name, "a")], []);
    let machine = ir.add(Tag::Machine, Place::NONE, &[], [first]);
    let second = ir.add_child(machine, Tag::State, Place::NONE, &[(Attr::Name, "b"), (Attr::Count, "2")]);
    let [third, fourth, fifth, sixth] = [(); 4].map(|()| ir.duplicate(second));
    ir.prepend(machine, third);
    ir.insert_before(first, fourth);
    ir.insert_after(first, fifth);
    ir.replace(fifth, sixth);
    ir.detach(second);
    ir.append(Ir::ROOT, machine);
    ir.set_tag(third, Tag::Event);
    ir.set_place(third, Place::point(Source::file("f"), 1, 1));
    ir.unset(third, Attr::Count);
    let order: Vec<NodeId> = ir.node(machine).children().map(Node::id).collect();
    assert_eq!(order, [third, fourth, first, sixth]);
    assert_eq!(BTreeSet::from_iter(order).len(), 4);
    assert_eq!([third, fourth].map(|id| ir.node(id).integer(Attr::Count)), [None, Some(2)]);
    assert!(ir.verify().is_err());
}

fn reading(ir: &Ir) -> std::result::Result<(), Box<dyn Error>> {
    let design: Node<'_> = ir.root().first().unwrap();
    let state = design.child(Tag::Machine).unwrap().all(Tag::State).next().unwrap();
    assert_eq!(state.attr(Attr::Name), Some("Empty"));
    assert!(state.attrs().any(|(name, value)| name == Attr::Name && value == "Empty"));
    assert!(!state.flag(Attr::Optional));
    assert_eq!(state.next().unwrap().previous().unwrap().id(), state.id());
    assert_eq!(state.ancestors().last().unwrap().id(), design.parent().unwrap().id());
    assert_eq!(ir.root().last().unwrap().place().source.path(), DESIGN);
    assert!(format!("{state:?}").starts_with("<state>"));

    let mut dump = Vec::new();
    ir.write_xml(&mut dump)?;
    Ir::from_xml(str::from_utf8(&dump)?, Source::file("dump"))?.verify()?;
    let element: xmltree::Element = design.to_element();
    let mut copy = Ir::new();
    let ids = [copy.add_element(&element)?, copy.import(design)];
    assert_eq!(ids.map(|id| copy.node(id).subtree().count()), [design.subtree().count(); 2]);
    Ok(())
}
