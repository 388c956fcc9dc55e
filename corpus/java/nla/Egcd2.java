/** Extended Euclid, with each quotient found by subtraction. */
class Egcd2 {
    //@ requires x >= 1 && y >= 1;
    static int run(int x, int y) {
        int a = x, b = y, p = 1, q = 0, r = 0, s = 1;
        // known: a == x * p + y * r; b == x * q + y * s
        while (b != 0) {
            int c = a, k = 0;
            // known: a == k * b + c; a == x * p + y * r; b == x * q + y * s
            while (c >= b) {
                c -= b;
                k++;
            }
            a = b;
            b = c;
            int t = p;
            p = q;
            q = t - q * k;
            t = r;
            r = s;
            s = t - s * k;
        }
        return a;
    }
}
