//! `label-loops`: Miyamoto's figure 3. An assignment of the loop's number stands before and after each loop.

use indexmap::IndexSet;

use super::edit::{self, members, statements};
use crate::analysis::java::answer::Answer;
use crate::analysis::java::flow::flows;
use crate::analysis::java::points::numbered_loops;
use crate::analysis::java::shape;
use crate::diagnostic::Result;
use crate::ir::{Attr, Ir, Node, Tag};

pub(crate) fn run(ir: &mut Ir) -> Result<()> {
    for (file, flow) in flows(ir) {
        let mut stem = "$$loopLabel".to_owned();
        while ir
            .node(file)
            .subtree()
            .filter_map(|node| node.attr(Attr::Name))
            .any(|name| name.starts_with(&format!("{stem}_")))
        {
            stem.push('$');
        }
        let site = |(number, node): (usize, Node<'_>)| {
            let top = node.ancestors().filter(|outer| shape::is_class(*outer)).last()?;
            Some((number, node.id(), flow.is_passed(node) == Answer::Yes, top.id()))
        };
        let sites: Vec<_> = numbered_loops(ir.node(file)).into_iter().filter_map(site).collect();
        let mut classes = IndexSet::new();
        // An interface has no variables, and an enum's constructor may not touch its static ones.
        let is_plain = |class: Node<'_>| matches!(class.tag(), Tag::Class | Tag::Record);
        for (number, looping, is_passed, class) in sites {
            let owner = if is_plain(ir.node(class)) { "" } else { "$$LoopLabels." };
            let place = ir.node(looping).place();
            let marks =
                statements(ir, &format!("{owner}{stem}_s = {number}; {owner}{stem}_e = {number};"), &[], place)?;
            edit::before(ir, looping, &marks[..1]);
            edit::after(ir, looping, &marks[1..1 + usize::from(is_passed)]);
            classes.insert(class);
        }
        for class in classes {
            let fields = |access: &str| format!("{access} static int {stem}_s; {access} static int {stem}_e;");
            let text = if is_plain(ir.node(class)) {
                fields("private")
            } else {
                format!("static class $$LoopLabels {{ {} }}", fields(""))
            };
            members(ir, &text, &[], ir.node(class).place())?.into_iter().for_each(|member| ir.append(class, member));
        }
    }
    Ok(())
}
