/** The sum of the first k powers of degree 2. */
class Ps3 {
    //@ requires k >= 0 && k <= 30;
    static int run(int k) {
        int x = 0, y = 0, c = 0;
        // known: 6 * x == 2 * y * y * y + 3 * y * y + y
        while (c < k) {
            c++;
            y++;
            x += y * y;
        }
        return x;
    }
}
