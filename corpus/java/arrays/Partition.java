/** Moves the elements below a pivot to the front. */
class Partition {
    //@ requires a != null;
    static int run(int[] a, int p) {
        int i = 0;
        // known: (\forall int k; 0 <= k && k < i; a[k] < p)
        // known: (\forall int k; i <= k && k < j; a[k] >= p)
        for (int j = 0; j < a.length; j++) {
            if (a[j] < p) {
                int t = a[i];
                a[i] = a[j];
                a[j] = t;
                i++;
            }
        }
        return i;
    }
}
