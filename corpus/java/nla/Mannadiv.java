/** Manna's division, by counting. */
class Mannadiv {
    //@ requires x >= 0 && y >= 1;
    static int run(int x, int y) {
        int q = 0, r = 0, left = x;
        // known: q * y + r + left == x
        while (left != 0) {
            if (r + 1 == y) {
                q++;
                r = 0;
            } else {
                r++;
            }
            left--;
        }
        return q;
    }
}
