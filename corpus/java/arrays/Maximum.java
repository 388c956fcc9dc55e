/** The greatest element. */
class Maximum {
    //@ requires a != null && a.length > 0;
    static int run(int[] a) {
        int m = a[0];
        // known: (\forall int k; 0 <= k && k < i; a[k] <= m)
        for (int i = 1; i < a.length; i++) {
            if (a[i] > m) {
                m = a[i];
            }
        }
        return m;
    }
}
