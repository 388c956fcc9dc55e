/** The cube of a + 1, by differences. */
class Cohencu {
    static int run(int a) {
        int n = 0, x = 0, y = 1, z = 6;
        // known: z == 6 * n + 6; y == 3 * n * n + 3 * n + 1; x == n * n * n
        while (n <= a) {
            n++;
            x += y;
            y += z;
            z += 6;
        }
        return x;
    }
}
