//! Each source in the corpus gives what the `expect:` line of its opening comment says.

use crate::common::entries;
use crate::support::{check, read};

fn sources(folder: &str) -> impl Iterator<Item = (String, String)> {
    entries(folder).into_iter().filter(|path| path.extension().is_some_and(|end| end == "S")).map(|path| {
        let path = path.to_str().unwrap().to_owned();
        let expected = read(&path).lines().find_map(|line| Some(line.split_once("expect: ")?.1.to_owned()));
        (path, expected.expect("an `expect:` line"))
    })
}

#[test]
fn slow_the_dispatchers_hold_for_two_and_three_tasks() {
    for (path, expected) in sources("corpus/asm") {
        assert_eq!(expected, "holds");
        for tasks in ["2", "3"] {
            let report = check(&[&path, "--level", "register", "--tasks", tasks]);
            report.assert_holds();
            assert_eq!(report.0["warnings"], serde_json::json!([]));
        }
    }
}

#[test]
fn each_fault_is_found_and_is_gone_once_mended() {
    let mut kinds = Vec::new();
    for (path, expected) in sources("corpus/asm/faults") {
        let (kind, message) = expected.split_once(": ").unwrap();
        check(&[&path]).assert_violates(kind, message);
        check(&[&path, "-DMENDED"]).assert_holds();
        kinds.push(kind.to_owned());
    }
    kinds.sort();
    kinds.dedup();
    assert_eq!(kinds, ["alignment", "code", "context", "interrupt", "sleep", "stack", "stuck", "undefined"]);
}
