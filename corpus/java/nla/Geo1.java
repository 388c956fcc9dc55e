/** A geometric series, with the next power. */
class Geo1 {
    static long run(long z, int k) {
        long x = 1, y = z;
        int c = 1;
        // known: x * z - x - y + 1 == 0
        while (c < k) {
            c++;
            x = x * z + 1;
            y = y * z;
        }
        return x;
    }
}
