//! The layers of `docs/architecture.md`.

use crate::common::root;

const LAYERS: [&str; 7] = [
    "diagnostic job search",
    "ir",
    "front analysis model",
    "passes emit check invariant",
    "tools report",
    "driver",
    "cli",
];

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.split(' ').any(|name| name == module))
}

/// The top-level modules that `text` names.
fn imports(text: &str) -> Vec<&str> {
    let word = |text: &str| {
        text.trim_start().split(|c: char| !c.is_ascii_lowercase()).next().unwrap_or_default().len()
            + (text.len() - text.trim_start().len())
    };
    let paths = text.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.map(|path| path[..word(path)].trim()).collect()
}

#[test]
fn imports_point_left_and_only_tools_start_processes() {
    assert_eq!(imports("use crate::{emit, ir};\ncrate::cli::main()"), ["emit", "ir", "cli"]);
    let source = root().join("src");
    for entry in walkdir::WalkDir::new(&source).min_depth(2).into_iter().map(Result::unwrap) {
        let path = entry.path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let module = path.strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap();
            let (own, text) = (layer(module).unwrap(), std::fs::read_to_string(path).unwrap());
            let code = text.split("#[cfg(test)]").next().unwrap();
            for used in imports(code) {
                assert!(layer(used).is_none_or(|used| used <= own), "{path:?} uses {used}");
            }
            assert!(module == "tools" || !code.contains("Command::new"), "{path:?} starts a process");
        }
    }
}

#[test]
fn replay_uses_nothing_that_a_search_computes_with() {
    let shared =
        [".apply(", ".constant(", ".negated(", ".invariants(", ".goal(", "never_reached", "both_ways", "at_start"];
    for entry in walkdir::WalkDir::new(root().join("src")).into_iter().map(Result::unwrap) {
        let path = entry.path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let text = std::fs::read_to_string(path).unwrap();
            let code = text.split("#[cfg(test)]").next().unwrap();
            if path.starts_with(root().join("src/model/replay")) {
                assert_eq!(shared.iter().find(|name| code.contains(**name)), None, "{path:?}");
            } else {
                assert!(!code.contains("simulate::"), "{path:?}");
            }
        }
    }
}
