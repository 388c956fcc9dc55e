/** Freire's cube root. x and s are four times the real numbers of the published algorithm. */
class Freire2 {
    static int run(int a) {
        int x = 4 * a, r = 1, s = 13;
        // known: s == 12 * r * r + 1; 4 * r * r * r - 6 * r * r + 3 * r + x - 4 * a == 1
        while (x - s > 0) {
            x -= s;
            s += 24 * r + 12;
            r++;
        }
        return r;
    }
}
