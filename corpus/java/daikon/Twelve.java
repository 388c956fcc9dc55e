// The loops of twelve-head.dtrace, fill-mixed.dtrace and types.dtrace, with the names that those traces use.

class Sum {
    static void run(int n) {
        int i = n, sum = 0;
        while (i > 0) { sum += i; i--; }
    }
}

class Gcd {
    static void run(int x, int y) {
        int a = x, b = y;
        while (a != b) { if (a > b) a -= b; else b -= a; }
    }
}

class Egcd {
    static void run(int x, int y) {
        int a = x, b = y, p = 1, q = 0, r = 0, s = 1;
        while (a != b) { if (a > b) { a -= b; p -= q; r -= s; } else { b -= a; q -= p; s -= r; } }
    }
}

class Cohencu {
    static void run(int a) {
        int n = 0, x = 0, y = 1, z = 6;
        while (n <= a) { n++; x += y; y += z; z += 6; }
    }
}

class Sqrt {
    static void run(int n) {
        int a = 0, s = 1, t = 1;
        while (s <= n) { a++; t += 2; s += t; }
    }
}

class Ps2 {
    static void run(int k) {
        int y = 0, x = 0, c = 0;
        while (c < k) { c++; y++; x += y; }
    }
}

class BinSearch {
    static void run(int[] a, int key) {
        int lo = 0, hi = a.length;
        while (lo < hi) { int mid = (lo + hi) / 2; if (a[mid] < key) lo = mid + 1; else if (a[mid] > key) hi = mid; else return; }
    }
}

class ArrMax {
    static void run(int[] a) {
        int i = 1, m = a[0];
        while (i < a.length) { if (a[i] > m) m = a[i]; i++; }
    }
}

class Fill {
    static void run(int[] a, int v) {
        int i = 0;
        while (i < a.length) a[i++] = v;
    }
}

class Copy {
    static void run(int[] a) {
        int[] b = new int[a.length];
        int i = 0;
        while (i < a.length) { b[i] = a[i]; i++; }
    }
}

class Partition {
    static void run(int[] a, int p) {
        int i = 0, j = 0;
        while (j < a.length) { if (a[j] < p) { int t = a[i]; a[i++] = a[j]; a[j] = t; } j++; }
    }
}

class InsSort {
    static void run(int[] a) {
        int i = 1;
        while (i < a.length) { java.util.Arrays.sort(a, 0, ++i); }
    }
}

class T {
    static void run(long big, double d, boolean ok, String s, int late) {
        while (ok) { big = ~big; d = 1 / d; s += ""; late = 7; ok = s.isEmpty(); }
    }
}
