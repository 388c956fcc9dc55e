/** The sum of the first k powers of degree 1. */
class Ps2 {
    //@ requires k >= 0 && k <= 30;
    static int run(int k) {
        int x = 0, y = 0, c = 0;
        // known: 2 * x == y * y + y
        while (c < k) {
            c++;
            y++;
            x += y;
        }
        return x;
    }
}
