/** A geometric series, with the last power. */
class Geo2 {
    static long run(long z, int k) {
        long x = 1, y = 1;
        int c = 1;
        // known: 1 + x * z - x - z * y == 0
        while (c < k) {
            c++;
            x = x * z + 1;
            y = y * z;
        }
        return x;
    }
}
