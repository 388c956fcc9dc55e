/** Binary long division. */
class Divbin {
    //@ requires x > 0 && y > 0;
    static int run(int x, int y) {
        int q = 0, r = x, b = y;
        // known: q == 0; r == x
        while (r >= b) {
            b = 2 * b;
        }
        // known: x == q * b + r
        while (b != y) {
            q = 2 * q;
            b = b / 2;
            if (r >= b) {
                q++;
                r -= b;
            }
        }
        return q;
    }
}
