/** Gives every element one value. */
class Fill {
    //@ requires a != null;
    static void run(int[] a, int v) {
        // known: (\forall int k; 0 <= k && k < i; a[k] == v)
        for (int i = 0; i < a.length; i++) {
            a[i] = v;
        }
    }
}
