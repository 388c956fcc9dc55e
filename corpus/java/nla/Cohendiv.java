/** Division by doubling the divisor. */
class Cohendiv {
    //@ requires x > 0 && y > 0;
    static int run(int x, int y) {
        int q = 0, r = x;
        // known: x == q * y + r
        while (r >= y) {
            int a = 1, b = y;
            // known: b == y * a; x == q * y + r
            while (r >= 2 * b) {
                a = 2 * a;
                b = 2 * b;
            }
            r -= b;
            q += a;
        }
        return q;
    }
}
