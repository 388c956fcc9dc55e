/** A geometric series that starts at a. */
class Geo3 {
    static long run(long z, long a, int k) {
        long x = a, y = 1;
        int c = 1;
        // known: z * x - x + a - a * z * y == 0
        while (c < k) {
            c++;
            x = x * z + a;
            y = y * z;
        }
        return x;
    }
}
