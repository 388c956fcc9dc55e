//! Proofs over objects: class invariants, and the contracts of the library.

use crate::common::{Folder, pipeline};
use crate::contracts::assert_verdicts;
use crate::logic::{claims, points};
use crate::proofs::prove;

#[test]
fn class_invariants_are_proved_by_induction_and_then_used() {
    let classes = r"
    static class Bag {
        private Object[] items = new Object[4];
        private int used;
        private java.util.function.IntConsumer listener;
        //@ invariant 0 <= used && used <= items.length; // is proved
        //@ invariant (\forall int k; used <= k && k < items.length; items[k] == null); // is proved
        //@ invariant listener != null; // is proved
        Bag(java.util.function.IntConsumer own) { listener = java.util.Objects.requireNonNull(own); own.accept(0); }
        private void grow() { Object[] more = java.util.Arrays.copyOf(items, items.length + 8); items = more; }
        void add(Object item) { if (used == items.length) grow(); items[used] = item; used++; listener.accept(used); }
        void drop() { if (used == 0) throw new IllegalStateException(); items[--used] = null; }
        void drain() { while (used > 0) items[--used] = null; }
        //@ ensures \result >= 0; // is proved
        int size() { return used; }
    }
    //@ ensures \result >= 0; // is proved
    static int sizeOf(Bag other) { return other.size(); }
    static class Pairs {
        private final java.util.List<String> keys = new java.util.ArrayList<>();
        private final java.util.List<Object> values = new java.util.ArrayList<>();
        //@ invariant keys.size() == values.size(); // is proved
        void put(String key, Object value) { keys.add(key); values.add(value); }
        void dropLast() { keys.remove(keys.size() - 1); values.remove(values.size() - 1); }
    }";
    assert_verdicts(classes, &[], 0);
}

#[test]
fn slow_an_invariant_that_some_run_breaks_is_not_proved() {
    let classes = r"
    static class Implicit { private int n;
        //@ invariant n > 0; // is not proved
    }
    static class Outside { private int n;
        //@ invariant n == 0; // is not proved
        void spoil(Outside other) { other.n = 1; }
    }
    static class Lambda { private int n;
        //@ invariant n == 0; // is not proved
        Runnable spoiler() { return () -> n++; }
    }
    static class Helper { private int n;
        //@ invariant n == 0; // is not proved
        private void spoil() { n = 1; }
        static void reach(Helper other) { other.spoil(); }
    }
    static class Reference { private int n;
        //@ invariant n == 0; // is not proved
        private void spoil() { n = 1; }
        Runnable spoiler() { return this::spoil; }
    }
    static class Deep { private int n;
        //@ invariant n == 0; // is not proved
        private void one(int k) { if (k > 0) other(k - 1); }
        private void other(int k) { if (k == 7) n = 1; one(k); }
        void run(int k) { if (k > 20) one(k); }
    }
    static class Throws { private int a, b;
        //@ invariant a == b; // is not proved
        void step(int[] log) { a++; log[0] = 1; b++; }
    }
    static class Callback { private int a, b;
        //@ invariant a == b; // is not proved
        void step(Runnable other) { a++; try { other.run(); } finally { a = b; } }
        //@ ensures \result == 0; // is not proved
        int gap() { return a - b; }
    }
    static class SelfCall { private int a, b;
        //@ invariant a == b; // is not proved
        void step() { a++; look(); b++; }
        void look() {}
    }
    static class Leaks { private int n;
        //@ invariant n == 1; // is not proved
        Leaks(java.util.function.Consumer<Leaks> other) { other.accept(this); n = 1; }
    }
    static class Base { Base() { hook(); } void hook() {} }
    static class Early extends Base { private int n = 1;
        //@ invariant n == 1; // is not proved
        void hook() {}
    }
    static class Unborn { private int n;
        //@ invariant n == 1; // is proved
        Unborn(Runnable other) { prepare(other); n = 1; }
        private void prepare(Runnable other) { other.run();
            assert n == 1; // is not proved
        }
    }
    static class Given { private final int[] a = new int[1];
        //@ invariant a[0] == 0; // is not proved
        int[] all() { return a; }
    }
    static class Taken { private final int[] a;
        //@ invariant a[0] == 0; // is not proved
        Taken(int[] own) { own[0] = 0; a = own; }
    }
    static class Sorted { private final Integer[] a = {2, null};
        //@ invariant a[1] == null; // is not proved
        void sort(java.util.Comparator<Integer> order) { java.util.Arrays.sort(a, order); }
    }
    static class Cloned implements Cloneable { private final int[] a = new int[1]; private int n;
        //@ invariant a[0] == n; // is not proved
        void step() { a[0] = ++n; }
        Object copy() throws Exception { return super.clone(); }
    }
    static class Narrow { private final Object[] a = new String[1]; private boolean has;
        //@ invariant a.length == 1 && (has ==> a[0] != null); // is not proved
        void set() { Object item = new Object(); has = true; a[0] = item; }
    }
    static class Viewed { private final java.util.List<String> all = new java.util.ArrayList<>();
        //@ invariant all.size() == 0; // is not proved
        java.util.List<String> view() { return all.subList(0, 0); }
    }
    static class Parent { int n;
        //@ invariant n == 0; // is not proved
    }
    static class Child extends Parent { void spoil() { n = 1; } }
    static class Shared { private static int count;
        //@ invariant count >= 0; // is not proved
        Shared() { count = 0; }
        static void spoil() { count = -1; }
    }
    static class Linked { private final Parent other = new Parent();
        //@ invariant other.n == 0; // is not proved
    }";
    assert_verdicts(classes, &[], 3);
}

#[test]
fn slow_the_library_has_small_contracts() {
    let methods = r"
    static void texts(String s, int[] a) {
        if (s == null) return;
        assert s.indexOf('x') < s.length(); // is proved
        assert s.indexOf('x') >= 0; // is not proved
        String rest = s.substring(1);
        assert rest.length() == s.length() - 1; // is proved
        assert s.trim().length() == s.length(); // is not proved
        int[] part = java.util.Arrays.copyOfRange(a, 1, 3);
        assert part.length == 2 && (a.length > 1 ? part[0] == a[1] : part[0] == 0); // is proved
        java.util.Arrays.fill(part, 0, 1, 7);
        assert part[0] == 7; // is proved
        assert part[1] == 7; // is not proved
    }
    static void lists(java.util.List<Object> one, java.util.List<Object> other) {
        int before = one.size(), others = other.size();
        one.add(other);
        assert one.size() == before + 1; // is proved
        assert one == other || other.size() == others; // is not proved
        one.remove(other);
        assert one.size() <= before + 1; // is not proved
    }
    static void sets(String key) {
        java.util.Set<String> all = new java.util.HashSet<>();
        all.add(key);
        all.add(key);
        assert all.size() >= 1; // is proved
        assert all.size() == 2; // is not proved
    }
    private int once, often;
    A(int n) { once = n; }
    void set(int n) { often = n; }
    //@ ensures once == \old(once); // is proved
    //@ ensures often == \old(often); // is not proved
    void call(Runnable other) { other.run(); }";
    assert_verdicts(methods, &[], 1);
    let own_list = r"
    static class Odd extends java.util.AbstractList<String> { int n; public int size() { return n++; } public String get(int i) { return null; } }
    static void twice(java.util.List<String> all) { int first = all.size();
        assert all.size() == first; // is not proved
    }";
    assert_verdicts(own_list, &[], 3);
}

#[test]
fn an_object_made_in_a_loop_may_hold_an_earlier_one() {
    let methods = r"
    static class Box { final Object item; Object spare; Box(Object own) { item = own; spare = own; } }
    static void fill() {
        Object own = new Object();
        Box box = null;
        for (int i = 0; i < 2; i++) box = new Box(own);
        assert box == null || box.item != own; // is refuted
    }
    static void fillAgain() {
        Object own = new Object();
        Box box = null;
        for (int i = 0; i < 2; i++) box = new Box(own);
        assert box == null || box.spare != own; // is refuted
    }
    static final Object USUAL = new Object();
    final Object chosen = USUAL;
    void look() {
        assert chosen != USUAL; // is refuted
    }";
    assert_verdicts(methods, &[], 1);
}

#[test]
fn slow_a_ring_buffer_gets_its_invariants_and_they_are_proved() {
    let report = prove("corpus/java/objects/Ring.java", "Ring", &[]).json();
    let object = points(&report, "class-invariant").next().unwrap();
    let proved = claims(object, Some("proved"));
    assert_eq!(claims(object, Some("observed")), [""; 0]);
    for claim in [
        "count == tail - head || count == tail - head + slots.length",
        r"(\forall int k; head <= k && k < slots.length; k - head >= count ==> slots[k] == null)",
        r"(\forall int k; 0 <= k && k < head; k - head + slots.length < count ==> slots[k] != null)",
    ] {
        assert!(proved.iter().any(|own| own == claim), "no {claim} in {proved:?}");
    }
    let ensures =
        |method| claims(points(&report, "ensures").find(|own| own["method"] == method).unwrap(), Some("proved"));
    assert!(ensures("isEmpty").contains(&r"\result <==> count == 0".to_owned()));
    assert!(ensures("take").contains(&r"\result == null <==> \old(count) == 0".to_owned()), "{:?}", ensures("take"));
}

#[test]
fn an_inferred_claim_is_refuted_only_within_the_inferred_preconditions() {
    let folder = Folder::new();
    let source = "class A {
        static int tax(int pay) {
            return pay - 1000 > 90000 ? -pay : pay;
        }
        static int size(int n) {
            return n < -50 ? -n : n;
        }
        public static void main(String[] s) { for (int i = 0; i < 60; i++) { tax(i); size(i); } }
    }";
    let path = folder.write("A.java", source);
    let run = pipeline(&["infer", &path, "--main", "A", "--prove", "--format", "json", "-o", &folder.path("out")]);
    let report = run.json();
    let of = |method| points(&report, "ensures").find(|own| own["method"] == method).unwrap();
    assert_eq!(claims(of("tax"), Some("refuted")), [r"\result == pay"]);
    assert!(of("tax")["assertions"][0]["input"].as_str().unwrap().starts_with("pay = "));
    assert_eq!(claims(of("size"), Some("observed")), [r"\result == n"]);
    assert!(!std::fs::read_to_string(folder.path("out/A.java")).unwrap().contains(r"\result == pay"));
    run.exits(0);
}
