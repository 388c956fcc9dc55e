//! `--keep-layout` and `resolve`: what a filter does not change stays as it was.

use crate::common::{Folder, assert_contains, pipeline, root};
use crate::jdk;

const ODD: &str = "import java.util.*;;\r\n\r\nclass A\r\n{\r\n\tfinal static int K[] = { 1,2, } ;  \r\n\r\n\
    \tint f( int a,\r\n\t       int b )\r\n\t{\r\n\t\tif (a>b) for (;;) g(a /* first */ +b);\r\n\t\tg( 1 );\r\n\t\tg( 2 ); // two\r\n\
    \t\treturn a>>b;\r\n\t}\r\n\tstatic public void g(int \\u0078) {}\r\n}";

/// The bytes that `source` becomes after `sed` has edited its dump.
fn edited(source: &[u8], script: &str, flags: &[&str]) -> Vec<u8> {
    let folder = Folder::new();
    let filter = format!("sed -f {}", folder.write("edit.sed", script));
    let words = [
        "run",
        &folder.write("A.java", source),
        "--keep-layout",
        "--filter",
        &filter,
        "--emit",
        "java",
        "-o",
        &folder.path("out"),
    ];
    let found = pipeline(&[&words, flags].concat());
    assert_eq!((found.code, found.stderr.as_str()), (0, ""));
    std::fs::read(folder.path("out/A.java")).unwrap()
}

#[test]
fn each_kind_of_edit_changes_only_its_own_bytes() {
    let call = r#"<send message="h"><arguments/></send>"#;
    for (script, from, to) in [
        (String::new(), "", ""),
        (r#"s/method name="f"/method name="aMuchLongerName"/"#.into(), "f(", "aMuchLongerName("),
        (r#"s/field name="K"/field name="L"/"#.into(), "K[]", "L[]"),
        (r#"s/op="&gt;&gt;"/op="-"/"#.into(), "a>>b", "a-b"),
        (r#"s/method name="f"/& visibility="private"/"#.into(), "\tint f", "\tprivate int f"),
        (r#"s/formal-argument name="b"/& final="true"/"#.into(), "int b", "final int b"),
        (r#"/method name="f"/a <annotation name="Test"/>"#.into(), "\tint f", "\t@Test\r\n\tint f"),
        (r#"s/text=" two"/text=" deux"/"#.into(), "// two", "// deux"),
        (format!("s|<return |{call}&|"), "\t\treturn", "\t\th();\r\n\t\treturn"),
        (r#"/<send message="g" at="11:/,/<\/send>/d"#.into(), "\t\tg( 1 );\r\n", ""),
        (format!("/<return /,/<.return>/c <return>{call}</return>"), "a>>b", "h()"),
        (r#"/method name="g"/s/ static="true"//"#.into(), "static public", "public"),
    ] {
        let found = String::from_utf8(edited(ODD.as_bytes(), &script, &[])).unwrap();
        assert_eq!(found, ODD.replacen(from, to, 1), "{script}");
    }
}

#[test]
fn the_encoding_and_its_mark_come_back() {
    let text = "class A { int n; } // 再生\n";
    let forms = |text: &str| {
        let wide = format!("\u{FEFF}{text}");
        let japanese = encoding_rs::SHIFT_JIS.encode(text).0.into_owned();
        [wide.clone().into_bytes(), wide.encode_utf16().flat_map(u16::to_be_bytes).collect(), japanese]
    };
    for (source, renamed) in forms(text).iter().zip(forms(&text.replace(" n;", " 数;"))) {
        assert_eq!(edited(source, "", &["--encoding", "shift_jis"]), *source);
        assert_eq!(edited(source, r#"s/name="n"/name="数"/"#, &["--encoding", "shift_jis"]), renamed);
    }
    let escaped = edited(b"class A { int n; }", r#"s/name="n"/name="数"/"#, &["--encoding", "windows-1252"]);
    assert_eq!(escaped, b"class A { int \\u6570; }");
    let refused = pipeline(&["run", "tests/kit/version-1/java.xml", "--keep-layout", "--emit", "java"]).refused();
    assert_contains(&refused, "no layout to keep");
}

#[test]
fn whatever_a_pass_does_the_program_is_the_one_that_the_tree_has() {
    let folder = Folder::new();
    for (input, pass) in [
        ("corpus/java/loops/LoopTorture.java", "extract-loops"),
        ("corpus/java/loops/LoopTorture.java", "label-loops"),
        ("corpus/java/syntax/Corners.java", "instrument"),
        ("corpus/java/proofs/Sound.java", "assertions-to-checks"),
    ] {
        let tokens = |name: &str, flags: &[&str]| {
            let out = folder.path(&format!("{pass}-{name}"));
            pipeline(&[&["run", input, "--pass", pass, "--emit", "java", "-o", &out], flags].concat()).exits(0);
            let printed = pipeline(&["run", &out, "--emit", "java"]).exits(0);
            crate::round_trip::scan(&printed).0.concat()
        };
        assert!(tokens("kept", &["--keep-layout", "--pass", "resolve"]) == tokens("plain", &[]), "{input} {pass}");
    }
}

#[test]
fn resolve_tells_namesakes_apart_and_is_silent_where_it_is_unsure() {
    let folder = Folder::new();
    let source = "package p; interface I<T> { T m(T t); } class A implements I<String> { long x, y; String n(String s) { return s; } \
        public String m(String x) { { int i; } { int i = 0; y = i + y; } I<String> r = this::n; Other.m(x); return x; } }";
    let dump = pipeline(&["run", &folder.write("A.java", source), "--pass", "resolve"]).exits(0);
    for part in [
        r#"declares="p.A#m(java.lang.String)" overrides="p.I#m(T)""#,
        r#"<var-ref name="x" refers-to="p.A#m(java.lang.String)/x" has-type="java.lang.String""#,
        r#"<var-ref name="i" refers-to="p.A#m(java.lang.String)/i~2""#,
        r#"<var-set name="y" refers-to="p.A#y" has-type="long""#,
        r#"<binary-expr op="+" has-type="long""#,
        r#"<method-ref name="n" refers-to="p.A#n(java.lang.String)""#,
        r#"<type name="T" refers-to="p.I/T""#,
        r#"<send message="m" at="#,
    ] {
        assert_contains(&dump, part);
    }
    assert_contains(&pipeline(&["run", &folder.write("a.xml", dump), "--emit", "java"]).exits(0), "long x, y;");
}

/// Takes part of the JDK through XML and back, and then renames one of its methods with the tutorial's filter.
fn trip(pattern: &str, symbol: &str, old: &str) {
    let folder = Folder::new();
    let sources = format!("{}/{}", jdk::unpack(&folder, pattern), pattern.split('/').next().unwrap());
    let [dump, same, renamed] = ["dump.xml", "same", "renamed"].map(|name| folder.path(name));
    pipeline(&["run", &sources, "--keep-layout", "-o", &dump]).exits(0);
    pipeline(&["run", &dump, "--emit", "java", "-o", &same]).exits(0);
    let before = jdk::files(&sources, "java");
    assert!(before.len() > 10 && jdk::files(&same, "java") == before);

    let tutorial = std::fs::read_to_string(root().join("docs/tutorial.md")).unwrap();
    let script = tutorial.split_once("file:rename.py\n").unwrap().1.split_once("```").unwrap().0;
    let filter = format!("python3 {} '{symbol}' aNewName", folder.write("rename.py", script));
    pipeline(&["run", &dump, "--pass", "resolve", "--filter", &filter, "--emit", "java", "-o", &renamed]).exits(0);
    let texts = jdk::files(&renamed, "java").into_iter().map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap()));
    let mut changed = Vec::new();
    for (path, text) in texts {
        assert!(text.replace("aNewName", old).as_bytes() == before[&path], "{path:?}");
        changed.extend(text.contains("aNewName").then_some(path));
    }
    assert!(changed.len() > 1);
    let patch = format!("{}={renamed}", pattern.split('/').next().unwrap());
    let mut javac = std::process::Command::new("javac");
    javac.args(["-nowarn", "--patch-module", &patch, "-d", &folder.path("classes")]).current_dir(&renamed);
    crate::common::run(javac.args(before.keys().filter(|path| !path.ends_with("module-info.java")))).exits(0);
}

#[test]
fn slow_a_module_of_the_jdk_comes_back_and_takes_a_new_name() {
    trip("java.logging/*", "java.util.logging.LogManager#getIntProperty(java.lang.String,int)", "getIntProperty");
}

#[test]
#[ignore = "it reads and compiles all of java.base"]
fn java_base_comes_back_and_takes_a_new_name() {
    trip("java.base/*", "jdk.internal.util.ArraysSupport#newLength(int,int,int)", "newLength");
}

#[test]
fn a_switch_may_be_the_test_of_a_loop() {
    let source = b"class A { void f(int n) { for (; switch (n) { default -> true; };) {} } }";
    assert_eq!(edited(source, "", &[]), source);
}
