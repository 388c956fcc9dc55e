/** Extended Euclid, with each quotient found by doubling. */
class Egcd3 {
    //@ requires x >= 1 && y >= 1;
    static int run(int x, int y) {
        int a = x, b = y, p = 1, q = 0, r = 0, s = 1;
        // known: a == x * p + y * r; b == x * q + y * s
        while (b != 0) {
            int c = a, k = 0;
            // known: a == k * b + c; a == x * p + y * r; b == x * q + y * s
            while (c >= b) {
                int d = 1, v = b;
                // known: v == b * d; a == k * b + c; a == x * p + y * r; b == x * q + y * s
                while (c >= 2 * v) {
                    d = 2 * d;
                    v = 2 * v;
                }
                c -= v;
                k += d;
            }
            a = b;
            b = c;
            int t = p;
            p = q;
            q = t - q * k;
            t = r;
            r = s;
            s = t - s * k;
        }
        return a;
    }
}
