//! The pages of assembler and of Java.

use crate::browser::{Browser, DESKTOP, PHONE};
use crate::common::{assert_contains, root};

#[test]
fn a_fault_of_assembler_leads_to_its_register_its_frame_and_its_line() {
    let mut page = Browser::new(DESKTOP);
    page.open(&["check", "corpus/asm/faults/fcsr-over-ra.S"], 1);
    page.click("#message a", "fcsr-over-ra.S:19");
    page.wait_until("texts('tr.lit th') == '19'");
    page.check("seen($$('tr.lit')[0]) && $$('#values span').length == 1 && texts('#values span').startsWith('ra = ')");
    assert_eq!(page.texts("#frame .changed td"), "task0 stack[-128], undefined");
    page.picture("assembler");
    page.check("seen($$('#frame .changed')[0]) && $$('#frame tr').length > 20");
    page.press("ArrowLeft");
    assert_eq!(page.texts("#frame .cited td"), "task0 stack[-128], task0's ra");
    page.resize(PHONE);
    page.press("End");
    page.check("seen($$('tr.lit')[0])");
    page.picture("assembler-phone");
    page.print("assembler-print");
}

#[test]
fn an_instruction_that_no_run_reaches_is_hatched() {
    let mut page = Browser::new(DESKTOP);
    let port = std::fs::read_to_string(root().join("corpus/asm/itron-rv32.S")).unwrap();
    let path = page.folder.write("port.S", port + "\n    .text\nspare:\n    addi t0, t0, 77\n    ret\n");
    page.open(&["check", &path, "--level", "register"], 0);
    assert_contains(&page.texts("tr.dead td"), "addi t0, t0, 77");
    page.check("$$('tr.dead').length < 10");
}

#[test]
fn java_shows_only_the_variables_that_exist() {
    let mut page = Browser::new(DESKTOP);
    let ranges = ["--range", "a=0..3", "--range", "key=0..3", "--range", "a.length=1..2"];
    page.open(&[&["check", "corpus/java/models/Search.java", "--entry", "Search.firstAbove"], &ranges[..]].concat(), 1);
    assert_eq!(page.texts("#values span"), "");
    page.press("End");
    assert_eq!(page.texts("#values span"), "a[0] = 0, a.length = 1, key = 0, i = 1");
    page.resize(PHONE);
    ["Home", "End"].iter().for_each(|key| page.press(key));
    page.check("seen($$('tr.lit')[0])");
    page.print("java-print");
}

const SOURCE: &str = "class Half {
    //@ ensures \\result <= n;
    static int half(int n) { return n / 2; } // <b>half</b>

    //@ ensures \\result >= a;
    static int most(int a, int b) { return a < b ? b : a; }

    public static void main(String[] words) {
        for (int n = 0; n < 50; n++) most(half(n), n % 7);
    }
}
";

#[test]
fn prove_and_infer_show_each_claim_in_its_source() {
    let mut page = Browser::new(DESKTOP);
    let path = page.folder.write("Half.java", SOURCE);
    page.open(&["prove", &path], 1);
    assert_eq!(page.texts(".claim .verdict"), "refuted, proved");
    page.check("$$('.claim')[0].previousElementSibling.textContent.includes('\\\\result <= n') && $$('b').length == 0");
    assert_contains(&page.texts(".claim .input"), "It fails on the JVM for n = -");
    page.picture("prove");
    page.press("ArrowRight");
    page.check("document.activeElement.dataset.status == 'proved' && location.hash == '#' + document.activeElement.id");
    page.click("label", "proved");
    page.check("$$('.claim:not([hidden])').length == 1");

    page.resize(PHONE);
    page.open(&["infer", &path, "--main", "Half"], 0);
    assert_contains(&page.texts("[data-status=observed]"), "n >= 0");
    page.check("document.documentElement.scrollWidth <= innerWidth");
    page.picture("infer-phone");
    page.print("infer-print");
}
