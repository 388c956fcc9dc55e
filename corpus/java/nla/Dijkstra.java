/** The integer square root, a bit at a time. */
class Dijkstra {
    //@ requires n >= 0;
    static int run(int n) {
        int p = 0, q = 1, r = n;
        // known: p == 0; r == n
        while (q <= n) {
            q = 4 * q;
        }
        // known: p * p + r * q == n * q
        while (q != 1) {
            q = q / 4;
            int h = p + q;
            p = p / 2;
            if (r >= h) {
                p += q;
                r -= h;
            }
        }
        return p;
    }
}
