/** The least common multiple, with inner loops. */
class Lcm1 {
    //@ requires a >= 1 && b >= 1;
    static int run(int a, int b) {
        int x = a, y = b, u = b, v = 0;
        // known: x * u + y * v == a * b
        while (x != y) {
            // known: x * u + y * v == a * b
            while (x > y) {
                x -= y;
                v += u;
            }
            // known: x * u + y * v == a * b
            while (x < y) {
                y -= x;
                u += v;
            }
        }
        return u + v;
    }
}
