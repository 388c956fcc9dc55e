/** A product, by shifts and sums. */
class Prodbin {
    //@ requires a >= 0 && b >= 0;
    static int run(int a, int b) {
        int x = a, y = b, z = 0;
        // known: z + x * y == a * b
        while (y != 0) {
            if (y % 2 == 1) {
                z += x;
                y--;
            }
            x = 2 * x;
            y = y / 2;
        }
        return z;
    }
}
