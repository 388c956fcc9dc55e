/** The sum of the first k powers of degree 4. */
class Ps5 {
    //@ requires k >= 0 && k <= 30;
    static int run(int k) {
        int x = 0, y = 0, c = 0;
        // known: 30 * x == 6 * y * y * y * y * y + 15 * y * y * y * y + 10 * y * y * y - y
        while (c < k) {
            c++;
            y++;
            x += y * y * y * y;
        }
        return x;
    }
}
