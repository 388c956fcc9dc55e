/** The sum of the first k powers of degree 3. */
class Ps4 {
    //@ requires k >= 0 && k <= 30;
    static int run(int k) {
        int x = 0, y = 0, c = 0;
        // known: 4 * x == y * y * y * y + 2 * y * y * y + y * y
        while (c < k) {
            c++;
            y++;
            x += y * y * y;
        }
        return x;
    }
}
