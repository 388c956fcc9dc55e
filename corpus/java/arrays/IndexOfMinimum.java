/** Where the least element is. */
class IndexOfMinimum {
    //@ requires a != null && a.length > 0;
    static int run(int[] a) {
        int best = 0;
        // known: (\forall int k; 0 <= k && k < i; a[k] >= a[best])
        for (int i = 1; i < a.length; i++) {
            if (a[i] < a[best]) {
                best = i;
            }
        }
        return best;
    }
}
