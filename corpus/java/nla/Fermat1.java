/** Fermat's factorisation, with inner loops. */
class Fermat1 {
    //@ requires n >= 1 && n % 2 == 1;
    //@ requires (root - 1) * (root - 1) < n && n <= root * root;
    static int run(int n, int root) {
        int u = 2 * root + 1, v = 1, r = root * root - n;
        // known: 4 * (n + r) == u * u - v * v - 2 * u + 2 * v
        while (r != 0) {
            // known: 4 * (n + r) == u * u - v * v - 2 * u + 2 * v
            while (r > 0) {
                r -= v;
                v += 2;
            }
            // known: 4 * (n + r) == u * u - v * v - 2 * u + 2 * v
            while (r < 0) {
                r += u;
                u += 2;
            }
        }
        return (u - v) / 2;
    }
}
