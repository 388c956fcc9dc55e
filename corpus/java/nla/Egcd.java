/** Extended Euclid, by subtraction. */
class Egcd {
    //@ requires x >= 1 && y >= 1;
    static int run(int x, int y) {
        int a = x, b = y, p = 1, q = 0, r = 0, s = 1;
        // known: p * s - r * q == 1; a == x * p + y * r; b == x * q + y * s
        while (a != b) {
            if (a > b) {
                a -= b;
                p -= q;
                r -= s;
            } else {
                b -= a;
                q -= p;
                s -= r;
            }
        }
        return a;
    }
}
