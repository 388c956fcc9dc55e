/** Dijkstra's least common multiple. */
class Lcm2 {
    //@ requires a >= 1 && b >= 1;
    static int run(int a, int b) {
        int x = a, y = b, u = b, v = a;
        // known: x * u + y * v == 2 * a * b
        while (x != y) {
            if (x > y) {
                x -= y;
                v += u;
            } else {
                y -= x;
                u += v;
            }
        }
        return (u + v) / 2;
    }
}
