/** A product, by four cases of parity. */
class Prod4br {
    //@ requires x >= 0 && y >= 0;
    static int run(int x, int y) {
        int a = x, b = y, p = 1, q = 0;
        // known: q + a * b * p == x * y
        while (a != 0 && b != 0) {
            if (a % 2 == 0 && b % 2 == 0) {
                a = a / 2;
                b = b / 2;
                p = 4 * p;
            } else if (a % 2 == 1 && b % 2 == 0) {
                a--;
                q += b * p;
            } else if (a % 2 == 0 && b % 2 == 1) {
                b--;
                q += a * p;
            } else {
                a--;
                b--;
                q += (a + b + 1) * p;
            }
        }
        return q;
    }
}
