/** The integer square root, by odd numbers. */
class Sqrt1 {
    //@ requires n >= 0;
    static int run(int n) {
        int a = 0, s = 1, t = 1;
        // known: t == 2 * a + 1; s == (a + 1) * (a + 1)
        while (s <= n) {
            a++;
            t += 2;
            s += t;
        }
        return a;
    }
}
