/** The sum of the first k powers of degree 5. */
class Ps6 {
    //@ requires k >= 0 && k <= 30;
    static int run(int k) {
        int x = 0, y = 0, c = 0;
        // known: 12 * x == 2 * y * y * y * y * y * y + 6 * y * y * y * y * y + 5 * y * y * y * y - y * y
        while (c < k) {
            c++;
            y++;
            x += y * y * y * y * y;
        }
        return x;
    }
}
