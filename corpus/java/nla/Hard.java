/** Division as hardware does it. */
class Hard {
    //@ requires x >= 0 && y >= 1;
    static int run(int x, int y) {
        int r = x, d = y, p = 1, q = 0;
        // known: q == 0; r == x; d == y * p
        while (r >= d) {
            d = 2 * d;
            p = 2 * p;
        }
        // known: x == q * y + r; d == y * p
        while (p != 1) {
            d = d / 2;
            p = p / 2;
            if (r >= d) {
                r -= d;
                q += p;
            }
        }
        return q;
    }
}
