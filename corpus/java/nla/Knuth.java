/** A search for a divisor from a up to s, the square root of n, with no division in the loop. */
class Knuth {
    //@ requires a > 2 && a % 2 == 1 && n % 2 == 1;
    static long run(long n, long a, long s) {
        long d = a, r = n % d, k = n % (d - 2), q = 4 * (n / (d - 2) - n / d);
        // known: d * d * q - 4 * r * d + 4 * k * d - 2 * q * d + 8 * r == 8 * n
        while (s >= d && r != 0) {
            long t = r;
            if (2 * r - k + q < 0) {
                r = 2 * r - k + q + d + 2;
                q += 4;
            } else if (2 * r - k + q < d + 2) {
                r = 2 * r - k + q;
            } else if (2 * r - k + q < 2 * d + 4) {
                r = 2 * r - k + q - d - 2;
                q -= 4;
            } else {
                r = 2 * r - k + q - 2 * d - 4;
                q -= 8;
            }
            k = t;
            d += 2;
        }
        return d;
    }
}
