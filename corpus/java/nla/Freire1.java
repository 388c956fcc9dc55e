/** Freire's square root. x is twice the real number of the published algorithm. */
class Freire1 {
    static int run(int a) {
        int x = a, r = 0;
        // known: a == x + r * r - r
        while (x > 2 * r) {
            x -= 2 * r;
            r++;
        }
        return r;
    }
}
