//! Damaged dumps of Java: each is refused with its place, or goes through the passes and prints as Java.

use fastrand::Rng;
use xmltree::{Element, XMLNode};

use crate::common::{Folder, assert_contains, pipeline};

const ROUNDS: u64 = 240;
const SOURCES: [&str; 6] = [
    "syntax/Specified.java",
    "syntax/Corners.java",
    "syntax/Modern.java",
    "syntax25/Prologue.java",
    "proofs/Sound.java",
    "models/Search.java",
];
const ODD_VALUES: [&str; 12] = ["", "a b", "class", "-1", "300", "true", "==>", "++", "\\result", "ensures", "x", "1e"];

/// The path of child numbers to each element below `element`.
fn paths(element: &Element) -> Vec<Vec<usize>> {
    let below = |(index, child): (usize, &XMLNode)| {
        let inner = std::iter::once(Vec::new()).chain(paths(child.as_element().unwrap()));
        inner.map(move |path| [vec![index], path].concat())
    };
    element.children.iter().enumerate().flat_map(below).collect()
}

fn at<'a>(root: &'a mut Element, path: &[usize]) -> &'a mut Element {
    path.iter().fold(root, |element, &index| element.children[index].as_mut_element().unwrap())
}

fn damage(root: &mut Element, random: &mut Rng) {
    let path = random.choice(paths(root)).unwrap();
    let (&index, above) = path.split_last().unwrap();
    let victim = at(root, &path).clone();
    let name = random
        .choice(victim.attributes.keys().filter(|name| !["at", "source"].contains(&name.as_str())).collect::<Vec<_>>());
    match (random.u32(..5), name) {
        (0 | 1, Some(name)) => at(root, &path).attributes[name] = random.choice(ODD_VALUES).unwrap().to_owned(),
        (2, _) => at(root, above).children.insert(index, XMLNode::Element(victim)),
        (3, _) => drop(at(root, above).children.remove(index)),
        _ => {
            // Beside another element of its name, a node often fits the shape and breaks only the meaning.
            let alike = paths(root).into_iter().filter(|other| at(root, other).name == victim.name).collect::<Vec<_>>();
            let other = random.choice(alike).unwrap();
            let target = std::mem::replace(at(root, &other), victim);
            if !path.starts_with(&other) && !other.starts_with(&path) {
                *at(root, &path) = target;
            }
        }
    }
}

#[test]
fn slow_a_damaged_dump_is_refused_with_its_place_or_is_still_java() {
    let folder = Folder::new();
    let dumps = SOURCES.map(|name| pipeline(&["run", &format!("corpus/java/{name}")]).exits(0));
    let mut refused = 0;
    for seed in 0..ROUNDS {
        let mut root = Element::parse(dumps[seed as usize % dumps.len()].as_bytes()).unwrap();
        damage(&mut root, &mut Rng::with_seed(seed));
        let mut text = Vec::new();
        root.write(&mut text).unwrap();
        let dump = folder.write("damaged.xml", text);
        let printed = pipeline(&["run", &dump, "--emit", "java"]);
        if printed.code != 0 {
            let error = printed.refused();
            assert!(error.contains(".java:") || error.contains("damaged.xml:"), "seed {seed}: {error}");
            refused += 1;
            continue;
        }
        let again = pipeline(&["run", &folder.write("Printed.java", &printed.stdout)]);
        assert_eq!(again.code, 0, "seed {seed}: {}", again.stderr);
        let model =
            ["to-model", "--entry", "find", "--range", "a=0..1", "--range", "a.length=0..1", "--range", "key=0"];
        for pass in [&["extract-loops"][..], &["label-loops"], &["instrument"], &["assertions-to-checks"], &model] {
            let run = pipeline(&[&["run", &dump, "--pass"], pass].concat());
            assert!([0, 2].contains(&run.code), "seed {seed}, {pass:?}: {}", run.stderr);
        }
    }
    assert!((ROUNDS / 5..ROUNDS * 4 / 5).contains(&refused), "{refused} were refused");
}

#[test]
fn a_filter_cannot_bring_in_what_java_lacks() {
    for (edit, said) in [
        (r#"s/op="&gt;"/op="banana"/"#, "banana"),
        (r#"s/op="&gt;"/op="==\&gt;"/"#, "is JML"),
        (r#"s/<var-ref name="i"/<inbox-length inbox="i"/"#, "Java has no"),
    ] {
        let filter = format!("sed '{edit}'");
        let error =
            pipeline(&["run", "corpus/java/summation/Sum.java", "--filter", &filter, "--emit", "java"]).refused();
        assert_contains(&error, said);
    }
}

#[test]
fn the_dumps_of_valid_java_are_accepted() {
    let folder = Folder::new();
    let library = crate::jdk::unpack(&folder, "java.base/java/util/[a-z]*");
    for source in ["corpus/java", &library] {
        pipeline(&["run", source, "--filter", "cat", "-o", &folder.path("dump.xml")]).exits(0);
    }
}
