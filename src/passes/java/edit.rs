//! The edits that the Java passes share: code from text, and hooks at loop heads and method exits.

use itertools::Itertools;

use crate::analysis::java::points::{RESULT, THROWN};
use crate::analysis::java::shape::{self, files};
use crate::analysis::java::ty::Ty;
use crate::diagnostic::{Diagnostic, Place, Result, Source, fail};
use crate::front::java::parse_file;
use crate::ir::view::{self, View};
use crate::ir::{Attr, Ir, Node, NodeId, Tag};

pub(super) fn ids<'a>(nodes: impl IntoIterator<Item = Node<'a>>) -> Vec<NodeId> {
    nodes.into_iter().map(Node::id).collect()
}

/// Members parsed from `text` and put at `place`. `$$0` stands for the first of `holes`, as an expression or a type.
pub(super) fn members(ir: &mut Ir, text: &str, holes: &[NodeId], place: Place) -> Result<Vec<NodeId>> {
    let bad = |_| Diagnostic::error(place, "a name here is not one that Java can spell");
    let parsed = parse_file(&format!("class Q {{ {text} }}"), Source::default()).map_err(bad)?;
    let class = parsed.root().first().and_then(Node::first);
    let made = class.into_iter().flat_map(Node::children).map(|member| ir.import(member)).collect_vec();
    for id in ids(made.iter().flat_map(|&id| ir.node(id).subtree())) {
        ir.set_place(id, place);
        let number = ir.node(id).attr(Attr::Name).and_then(|name| name.strip_prefix("$$")?.parse::<usize>().ok());
        if let Some(&hole) = number.and_then(|number| holes.get(number)) {
            let filler = if ir.node(hole).tag() == Tag::Type { ir.duplicate(hole) } else { hole };
            ir.replace(id, filler);
        }
    }
    Ok(made)
}

/// As [`members`], for statements.
pub(super) fn statements(ir: &mut Ir, text: &str, holes: &[NodeId], place: Place) -> Result<Vec<NodeId>> {
    let made = members(ir, &format!("{{ {text} }}"), holes, place)?;
    Ok(ids(made.iter().filter_map(|&id| ir.node(id).first()).flat_map(Node::children)))
}

/// As [`members`], for one expression.
pub(crate) fn expression(ir: &mut Ir, text: &str, holes: &[NodeId], place: Place) -> Result<NodeId> {
    let made = statements(ir, &format!("return {text};"), holes, place)?[0];
    Ok(ir.node(made).first().map_or(made, Node::id))
}

/// Puts a statement, with its labels, in a block of its own, and gives the block.
pub(super) fn enclose(ir: &mut Ir, statement: NodeId) -> NodeId {
    let labels = ids(shape::labels(ir.node(statement)));
    let block = ir.add(Tag::Block, ir.node(statement).place(), &[], []);
    ir.replace(statement, block);
    ir.append(block, statement);
    labels.into_iter().for_each(|label| ir.prepend(block, label));
    block
}

fn make_listed(ir: &mut Ir, statement: NodeId) {
    if !ir.node(statement).parent().is_some_and(|list| matches!(list.tag(), Tag::Block | Tag::SwitchBlock)) {
        let block = enclose(ir, statement);
        ir.set(block, Attr::Implicit, "true");
    }
}

/// Adds statements just before a statement and its labels.
pub(super) fn before(ir: &mut Ir, statement: NodeId, new: &[NodeId]) {
    make_listed(ir, statement);
    let first =
        shape::preamble(ir.node(statement)).filter(|node| node.tag() == Tag::Label).last().map_or(statement, Node::id);
    new.iter().for_each(|&id| ir.insert_before(first, id));
}

pub(super) fn after(ir: &mut Ir, statement: NodeId, new: &[NodeId]) {
    make_listed(ir, statement);
    new.iter().rev().for_each(|&id| ir.insert_after(statement, id));
}

pub(super) fn prepend(ir: &mut Ir, block: NodeId, new: &[NodeId]) {
    new.iter().rev().for_each(|&id| ir.prepend(block, id));
}

/// Moves the first part of a `for` header before the loop, within a block if it declares something.
pub(super) fn hoist_init(ir: &mut Ir, looping: NodeId) {
    let node = ir.node(looping);
    let inits = ids(node.all(Tag::Init).filter(|_| node.child(Tag::Iterable).is_none()));
    let moved = ids(inits.iter().flat_map(|&init| ir.node(init).children()));
    if moved.iter().any(|&id| ir.node(id).tag() == Tag::LocalVariable) {
        enclose(ir, looping);
    }
    inits.into_iter().for_each(|init| ir.detach(init));
    if !moved.is_empty() {
        before(ir, looping, &moved);
    }
}

/// The body of a loop, as a block.
pub(super) fn body_block(ir: &mut Ir, looping: NodeId) -> NodeId {
    let node = ir.node(looping);
    match shape::loop_body(node) {
        Some(body) if body.tag() == Tag::Block => body.id(),
        Some(body) => enclose(ir, body.id()),
        None => {
            let is_do = node.tag() == Tag::DoLoop;
            let block = ir.add(Tag::Block, node.place(), &[], []);
            if is_do {
                ir.prepend(looping, block)
            } else {
                ir.append(looping, block)
            }
            block
        }
    }
}

/// Makes the loop run `call` wherever its invariants must hold: before each test, or for `do` before each round.
/// The guard is left alone, since it may be a constant, assign a variable or bind a pattern.
pub(super) fn at_head(ir: &mut Ir, looping: NodeId, call: NodeId) {
    hoist_init(ir, looping);
    let node = ir.node(looping);
    let place = ir.node(looping).place();
    let is_do = node.tag() == Tag::DoLoop;
    let is_each = node.child(Tag::Iterable).is_some();
    let body = body_block(ir, looping);
    let again = ir.duplicate(call);
    if is_do || is_each {
        ir.prepend(body, call);
    } else {
        before(ir, looping, &[call]);
        let update = ir.add(Tag::Update, place, &[], [again]);
        ir.insert_before(body, update);
        ir.set(looping, Attr::Kind, "for");
    }
    if is_each {
        let breaks = ids(shape::jumps_to(ir.node(looping), Tag::Break));
        if !breaks.is_empty() {
            let name = format!("$each{}", ir.node(looping).ancestors().count());
            let block = enclose(ir, looping);
            let label = ir.add(Tag::Label, place, &[(Attr::Name, &name)], []);
            before(ir, block, &[label]);
            breaks.into_iter().for_each(|jump| ir.set(jump, Attr::Targetname, &name));
        }
        after(ir, looping, &[again]);
    }
}

/// Makes a method run `hook` when it returns, after any `finally`, with its value in [`RESULT`].
pub(super) fn at_exit(ir: &mut Ir, routine: NodeId, hook: &[NodeId]) -> Result<()> {
    let node = ir.node(routine);
    let Some(body) = node.child(Tag::Block).map(Node::id) else { return Ok(()) };
    let place = node.place();
    let ty = Ty::result(node).and(node.child(Tag::Type)).map(Node::id);
    for jump in ids(shape::jumps_to(node, Tag::Return)) {
        let value = ids(ir.node(jump).first());
        let place = ir.node(jump).place();
        let text =
            if value.is_empty() { "break $body;".to_owned() } else { format!("{{ {RESULT} = $$0; break $body; }}") };
        let new = statements(ir, &text, &value, place)?[0];
        ir.replace(jump, new);
    }
    let old = ids(ir.node(body).children());
    // After `if (true)`, Java takes the next statement as reachable even if the body never ends.
    let wrapper = statements(ir, "$body: if (true) {}", &[], place)?;
    let inner = ir.node(wrapper[1]).subtree().last().map_or(body, Node::id);
    old.into_iter().for_each(|item| ir.append(inner, item));
    let ends =
        ty.map_or(Ok(Vec::new()), |ty| statements(ir, &format!("$$0 {RESULT}; return {RESULT};"), &[ty], place))?;
    let (declaration, ending) = ends.split_at(ends.len() / 2);
    [declaration, &wrapper, hook, ending].concat().into_iter().for_each(|item| ir.append(body, item));
    Ok(())
}

/// Makes a block run `hook` when an exception leaves it, with the exception in [`THROWN`].
pub(super) fn on_throw(ir: &mut Ir, body: NodeId, hook: &[NodeId]) -> Result<()> {
    let text = format!("try {{}} catch (java.lang.Throwable {THROWN}) {{ throw {THROWN}; }}");
    let attempt = statements(ir, &text, &[], ir.node(body).place())?[0];
    let blocks = ids(ir.node(attempt).subtree().filter(|node| node.tag() == Tag::Block));
    ids(ir.node(body).children()).into_iter().for_each(|item| ir.append(blocks[0], item));
    prepend(ir, blocks[1], hook);
    ir.append(body, attempt);
    Ok(())
}

/// Keeps a copy of each file, for the passes that speak of the user's own source. A file is rewritten once.
pub(super) fn keep_originals(ir: &mut Ir, pass: &str) -> Result<()> {
    for program in ids(ir.root().all(Tag::JavaSourceProgram)) {
        if ir.node(program).child(Tag::Originals).is_none() {
            let copies =
                ids(ir.node(program).all(Tag::JavaClassFile)).into_iter().map(|file| ir.duplicate(file)).collect_vec();
            copies.iter().for_each(|&copy| ir.set_tag(copy, Tag::OriginalFile));
            let originals = ir.add(Tag::Originals, Place::NONE, &[(Attr::Passes, "")], copies);
            ir.append(program, originals);
        }
        let Some(originals) = ir.node(program).views::<view::Originals<'_>>().next() else { continue };
        let done = originals.passes().to_owned();
        let originals = originals.node_id();
        if done.split(' ').any(|earlier| earlier == pass) {
            return fail(Place::NONE, format!("the pass `{pass}` has already run on this Java"));
        }
        ir.set(originals, Attr::Passes, format!("{done} {pass}").trim());
    }
    Ok(())
}

/// Puts back the files that passes have rewritten.
pub(crate) fn restore_originals(ir: &mut Ir) {
    for originals in ids(ir.root().children().filter_map(|program| program.child(Tag::Originals))) {
        let rewritten =
            ids(files(ir).filter(|file| file.parent().map(Node::id) == ir.node(originals).parent().map(Node::id)));
        rewritten.into_iter().for_each(|file| ir.detach(file));
        for file in ids(ir.node(originals).children()) {
            ir.set_tag(file, Tag::JavaClassFile);
            ir.insert_before(originals, file);
        }
        ir.detach(originals);
    }
}

/// Adds a source file of our own to the program.
pub(super) fn add_file(ir: &mut Ir, name: &str, text: &str) -> Result<()> {
    let parsed = parse_file(text, Source::file(name))?;
    if let (Some(last), Some(file)) = (files(ir).last().map(Node::id), parsed.root().first()) {
        let file = ir.import(file);
        ir.insert_after(last, file);
    }
    Ok(())
}
